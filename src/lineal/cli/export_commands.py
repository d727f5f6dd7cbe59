"""The command that writes the graph, or a plan, for another tool."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lineal.cli.options import Json, Output, asset_argument, deliver, open_workspace
from lineal.model.errors import InputError

if TYPE_CHECKING:
    from lineal.workspace import Workspace

_FORMATS = (
    "json, csv, dot, mermaid, graphml, svg, neo4j, openlineage, lineage_events or arrow; "
    "for a PLAN, airflow, dagster or prefect. By default, as FILE's extension says, else json."
)


def export(
    context: typer.Context,
    names: Annotated[
        list[str] | None,
        asset_argument(
            "Assets, columns or globs, with their lineage; or an approved PLAN. "
            "By default, the whole graph."
        ),
    ] = None,
    format: Annotated[str | None, typer.Option(metavar="F", help=_FORMATS)] = None,
    output: Output = None,
    upstream: Annotated[
        bool, typer.Option("--upstream", help="Only what ASSET comes from.")
    ] = False,
    downstream: Annotated[
        bool, typer.Option("--downstream", help="Only what comes from ASSET.")
    ] = False,
    depth: Annotated[
        int | None, typer.Option(metavar="N", help="Go no further than N hops.")
    ] = None,
    json: Json = False,
) -> None:
    """Write the graph or a part of it, as data or a picture; or a plan, for an orchestrator."""
    from lineal.explore.exports import format_named, format_of
    from lineal.plans.orchestrators import FORMATS as ORCHESTRATORS

    workspace, names = open_workspace(context), names or []
    if format and format.lower() in ORCHESTRATORS:
        if len(names) != 1 or upstream or downstream or depth is not None:
            hint = f"Name one that `lineal plans` lists: `lineal export PLAN --format {format}`."
            raise InputError(f"Only a plan, whole, can be exported for {format}.", hint)
        content = workspace.export_plan(names[0], format).encode()
        about = {"plan": workspace.plan(names[0]).id, "format": format.lower()}
        deliver(workspace, content, about, output, json)
        return
    try:
        chosen = format_named(format, output) if format else format_of(output or Path())
        if chosen.is_binary and output is None and (json or sys.stdout.isatty()):
            hint = f"Give a file: -o lineage{chosen.extension}"
            raise InputError(f"The {chosen.name} format is not text.", hint)
        content = workspace.export_as(
            chosen.name, *names, upstream=upstream, downstream=downstream, depth=depth
        )
    except InputError:
        if len(names) == 1 and _is_plan(workspace, names[0]):
            choice = f"--format {'|'.join(ORCHESTRATORS)}"
            hint = f"Give {choice}. For the plan as JSON: `lineal plans PLAN --json`."
            message = f"A plan is exported for an orchestrator, not as {format or 'a graph'}."
            raise InputError(message, hint) from None
        raise
    is_the_document = chosen.name == "json" and output is None
    deliver(workspace, content, {"format": chosen.name}, output, json and not is_the_document)


def _is_plan(workspace: "Workspace", name: str) -> bool:
    return len(name) > 3 and any(plan.id.startswith(name.lower()) for plan in workspace.plans())


COMMANDS = (export,)
