"""The commands that copy and prune the store."""

import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from lineal.cli.options import Json, open_workspace
from lineal.cli.terminal import Screen, agrees, local_time, print_json
from lineal.model.words import count

if TYPE_CHECKING:
    from lineal.model.upkeep import Pruned

GROUP = typer.Typer(name="store", help="Copy the store, or remove its old events.")


@GROUP.command()
def copy(
    context: typer.Context,
    target: Annotated[
        str,
        typer.Argument(metavar="TARGET", help="A PostgreSQL URL, or sqlite for .lineal's file."),
    ],
    json: Json = False,
) -> None:
    """Copy the store in use, whole, to an empty one."""
    copied = open_workspace(context).copy_store(target)
    rows = sum(copied.tables.values())
    if json:
        print_json({**asdict(copied), "rows": rows})
        return
    screen = Screen()
    screen.line((f"Copied {count(rows, 'row')}, and read them back.", "good"))
    screen.table([[("from", "dim"), copied.source], [("to", "dim"), copied.target]])
    screen.line()
    how = "set LINEAL_STORE to its URL" if "://" in target else "unset LINEAL_STORE"
    screen.line(("Next: ", "dim"), (f"{how}, and restart any server", "bold"))


@GROUP.command()
def prune(
    context: typer.Context,
    before: Annotated[
        str, typer.Option(metavar="TIME", help="A time, or an age such as 90d.", show_default=False)
    ],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Remove them without asking.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")] = False,
    json: Json = False,
) -> None:
    """Remove old lineage events and the runs that they record. The graph stays as it is."""
    workspace, screen = open_workspace(context), Screen(sys.stderr if json else None)
    pruned = workspace.prune_store(before, dry_run=dry_run or not yes)
    _tell(screen, pruned)
    is_due = pruned.dry_run and bool(pruned.events or pruned.runs)
    asks = is_due and not dry_run and sys.stdin.isatty()
    if asks and agrees("Remove them for good?"):
        _tell(screen, pruned := workspace.prune_store(pruned.before))
    elif is_due:
        screen.line("Nothing has been changed.")
        screen.next(["store", "prune", "--before", before, "--yes"])
    if json:
        print_json(asdict(pruned))
    raise typer.Exit(3 if asks and pruned.dry_run else 0)


def _tell(screen: Screen, pruned: "Pruned") -> None:
    what = f"{count(pruned.events, 'event')} and {count(pruned.runs, 'recorded run')}"
    if not (pruned.events or pruned.runs):
        what = "nothing"
    verb = "Would remove" if pruned.dry_run else "Removed"
    screen.line(f"{verb} {what} from before {local_time(pruned.before)[0]}.")
    if pruned.kept:
        screen.line(f"Kept, since the graph rests on them: {count(pruned.kept, 'older event')}.")
