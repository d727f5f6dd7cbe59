"""The command that orders a migration."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from lineal.cli import documents
from lineal.cli.options import Json, PlanOnly, Yes, asset_option, open_workspace
from lineal.cli.terminal import Screen, print_json
from lineal.model.errors import InputError


def migrate(
    context: typer.Context,
    start: Annotated[
        str | None, asset_option("Only all that goes with moving this.", "--from")
    ] = None,
    owner: Annotated[str | None, typer.Option(metavar="NAME", help="Only this owner's.")] = None,
    mapping: Annotated[
        Path | None,
        typer.Option(metavar="CSV", help="Old tables and their new names: show what is ready."),
    ] = None,
    every: Annotated[
        bool, typer.Option("--all", help="List every asset, and each of its failures.")
    ] = False,
    outputs: Annotated[
        list[Path] | None,
        typer.Option(
            "-o",
            "--output",
            metavar="FILE",
            help="Write the order as .csv, or the lineage table as .parquet.",
        ),
    ] = None,
    table: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Plan to write the lineage table into the warehouse."),
    ] = None,
    yes: Yes = False,
    plan_only: PlanOnly = False,
    json: Json = False,
) -> None:
    """Show every asset in the order to move it, in waves, with what must change in each."""
    from lineal.cli import migration_views

    if table is None and (yes or plan_only):
        message = "--yes and --plan-only are for a plan, and without --table there is none."
        raise InputError(message, "Add --table lineage, or leave them out: nothing is moved.")
    workspace = open_workspace(context)
    migration = workspace.migrate(start, owner=owner, mapping=mapping)
    files = {path: workspace.export_migration(migration, path.suffix) for path in outputs or ()}
    for path, content in files.items():
        file = workspace.root / path
        if mapping and file.exists() and file.samefile(workspace.root / mapping):
            raise InputError(f"{path} is the mapping, and would be lost.", "Name another file.")
        file.write_bytes(content)
        Screen(sys.stderr).line(f"Wrote {path}")
    if json or table is not None:
        migration_views.remarks(Screen(sys.stderr), migration)
    if table is not None:
        from lineal.cli import running

        plan = workspace.plan_lineage_table(migration, table)
        running.offer(workspace, plan, yes=yes, plan_only=plan_only, json=json)
        running.carry_out(workspace, plan, json)
    elif json:
        print_json(documents.migration(migration))
    else:
        given = {"--from": start, "--owner": owner, "--mapping": mapping}
        words = [str(word) for pair in given.items() if pair[1] is not None for word in pair]
        migration_views.migration(Screen(), migration, owner, words, every=every)
