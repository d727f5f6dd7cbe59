"""The commands that ask what has happened, why, what a change would do, and where data goes."""

from dataclasses import asdict
from typing import Annotated

import typer

from lineal.cli import inquiry_views
from lineal.cli.graph_commands import AssetName
from lineal.cli.options import At, Json, Output, asset_argument, deliver, open_workspace
from lineal.cli.terminal import Screen, print_json
from lineal.model.errors import InputError

Since = Annotated[
    str | None,
    typer.Option(metavar="TIME", help="Look no further back: a time, or an age such as 3d."),
]
# For each --fail-on, the effects downstream that fail.
_FAILING = {
    "breaks": ("breaks",),
    "may-break": ("breaks", "may_break"),
    "changes": ("breaks", "may_break", "changes"),
    "never": (),
}


def why(
    context: typer.Context,
    asset: AssetName,
    since: Since = None,
    at: At = None,
    no_checks: Annotated[
        bool, typer.Option("--no-checks", help="Go by what is recorded, and look at no table.")
    ] = False,
    json: Json = False,
) -> None:
    """Rank the likely root causes of trouble in an asset or in ASSET.column."""
    found = open_workspace(context).why(asset, since=since, at=at, look=not no_checks)
    if json:
        print_json(asdict(found))
    else:
        inquiry_views.diagnosis(Screen(), found)


def history(
    context: typer.Context,
    asset: Annotated[str, asset_argument("An asset, or a commit's hash.")],
    since: Since = None,
    at: At = None,
    limit: Annotated[int, typer.Option(metavar="N", help="Show the newest N.")] = 50,
    json: Json = False,
) -> None:
    """Show an asset's runs, commits and schema changes on one timeline."""
    found = open_workspace(context).history(asset, since=since, at=at, limit=limit)
    if json:
        print_json(asdict(found))
    else:
        inquiry_views.timeline(Screen(), found)


def diff(
    context: typer.Context,
    ref: Annotated[
        str,
        typer.Argument(metavar="GIT_REF", help="The branch or commit to compare with, or A..B."),
    ],
    fail_on: Annotated[
        str, typer.Option(metavar="EFFECT", help=f"When to exit 1: {', '.join(_FAILING)}.")
    ] = "may-break",
    output: Output = None,
    json: Json = False,
) -> None:
    """Write, in Markdown, which columns a change removes or alters, and who and what it breaks."""
    from lineal.explore.diff.markdown import markdown

    failing = _FAILING.get(fail_on.replace("_", "-"))
    if failing is None:
        raise InputError(f"--fail-on cannot be {fail_on}.", f"Give one of: {', '.join(_FAILING)}.")
    workspace = open_workspace(context)
    found = workspace.diff(ref)
    failed = bool(failing and found.problem) or any(a.effect in failing for a in found.assets)
    about = {**asdict(found), "failed": failed}
    deliver(workspace, markdown(found).encode(errors="replace"), about, output, json)
    raise typer.Exit(int(failed))


def audit(
    context: typer.Context,
    column: Annotated[
        str | None, asset_argument("A column, an asset or a tag.", "ASSET.column|TAG")
    ] = None,
    tag: Annotated[str | None, typer.Option(metavar="T", help="A tag, such as pii.")] = None,
    format: Annotated[
        str | None,
        typer.Option(metavar="F", help="html or csv. By default, as FILE's extension says."),
    ] = None,
    output: Output = None,
    json: Json = False,
) -> None:
    """Show everywhere a column or a tag flows, from entry to exit, or write it as HTML or CSV."""
    from lineal.explore.audit.reports import write

    workspace = open_workspace(context)
    found = workspace.audit(column, tag=tag)
    if format or output:
        content = write(found, format or (output and output.suffix[1:]) or "html")
        deliver(workspace, content.encode(errors="replace"), asdict(found), output, json)
    elif json:
        print_json(asdict(found))
    else:
        inquiry_views.audit(Screen(), found)


COMMANDS = (why, history, diff, audit)
