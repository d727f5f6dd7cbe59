"""The commands that write to DataHub, and take that back."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lineal.cli import completion, documents
from lineal.cli.options import Json, PlanOnly, Yes, asset_argument, open_workspace
from lineal.cli.terminal import Screen, print_json
from lineal.model.errors import InputError

if TYPE_CHECKING:
    from lineal.model.plans import Plan
    from lineal.workspace import Workspace


def publish(
    context: typer.Context,
    assets: Annotated[
        list[str] | None, asset_argument("Only the lineage of these. By default, all.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="FILE", help="Write a file for `datahub ingest`."),
    ] = None,
    platform: Annotated[
        str, typer.Option(metavar="NAME", help="Of tables whose source does not say.")
    ] = "",
    env: Annotated[
        str, typer.Option(metavar="NAME", help="Of datasets that are new to DataHub; else PROD.")
    ] = "",
    yes: Yes = False,
    plan_only: PlanOnly = False,
    json: Json = False,
) -> None:
    """Add the graph's table and column lineage to DataHub."""
    workspace, names = open_workspace(context), assets or ()
    if output is None:
        plan = workspace.publish(*names, platform=platform, env=env)
        _see_through(workspace, plan, "DataHub has all of this lineage.", yes, plan_only, json)
        return
    if plan_only or output.suffix.lower() != ".json":
        hint = "For a file, give -o lineage.json. For a plan that writes to DataHub, leave out -o."
        raise InputError(
            "A file needs no plan." if plan_only else f"{output} is no .json file.", hint
        )
    file = workspace.root / output
    file.write_bytes(workspace.publish_as_file(*names, platform=platform, env=env))
    if json:
        print_json({"format": "datahub", "file": str(file)})
    else:
        Screen().line(f"Wrote {output}. It is for a recipe whose source has the type `file`.")


def retract(
    context: typer.Context,
    runs: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="RUN",
            autocompletion=completion.runs,
            help="Only what these runs wrote. By default, all.",
        ),
    ] = None,
    yes: Yes = False,
    plan_only: PlanOnly = False,
    json: Json = False,
) -> None:
    """Take back what was written to DataHub."""
    workspace = open_workspace(context)
    plan = workspace.retract(*runs or ())
    _see_through(workspace, plan, "There is nothing in DataHub to take back.", yes, plan_only, json)


def _see_through(
    workspace: "Workspace", plan: "Plan | None", none: str, yes: bool, plan_only: bool, json: bool
) -> None:
    from lineal.cli import running

    if plan is None:
        Screen(sys.stderr if json else None).line((none, "bold"))
        if json:
            print_json(documents.NO_RUN)
        return
    running.offer(workspace, plan, yes=yes, plan_only=plan_only, json=json)
    running.carry_out(workspace, plan, json)


COMMANDS = (publish, retract)
