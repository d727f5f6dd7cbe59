"""The commands that back up an estate, recover it, rehearse that, and take it back."""

import sys
from typing import Annotated

import typer

from lineal.cli import documents
from lineal.cli.options import (
    Engine,
    Jobs,
    Json,
    PlanOnly,
    RunId,
    Target,
    Yes,
    asset_argument,
    asset_option,
    open_workspace,
)
from lineal.cli.terminal import Screen, print_json

AllowEmpty = Annotated[list[str] | None, asset_option("This table may have no rows.")]
SkipCheck = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="Do not run checks of this name.")
]
FromSnapshot = Annotated[
    str | None, typer.Option(metavar="ID", help="Go by this snapshot, and not the newest.")
]
Before = Annotated[
    str | None, typer.Option(metavar="TIME", help="Go by the last healthy snapshot before then.")
]


def snapshot(
    context: typer.Context,
    assets: Annotated[
        list[str] | None, asset_argument("Only these, and what they are made from.")
    ] = None,
    allow_empty: AllowEmpty = None,
    skip_check: SkipCheck = None,
    target: Target = None,
    json: Json = False,
) -> None:
    """Back up what cannot be rebuilt, and record the healthy state."""
    from lineal.cli import snapshot_views

    taken = open_workspace(context).snapshot(
        *assets or (), target=target, allow_empty=allow_empty or (), skip_checks=skip_check or ()
    )
    snapshot_views.taken(Screen(sys.stderr if json else None), taken)
    if json:
        print_json(documents.snapshot(taken))
    raise typer.Exit(0 if taken.healthy else 1)


def snapshots(context: typer.Context, json: Json = False) -> None:
    """List the snapshots."""
    from lineal.cli import snapshot_views

    listed = open_workspace(context).snapshots()
    if json:
        print_json({"snapshots": [documents.snapshot(one) for one in listed]})
    else:
        snapshot_views.listing(Screen(), listed)


def recover(
    context: typer.Context,
    assets: Annotated[
        list[str] | None, asset_argument("What is damaged. By default, it is looked for.")
    ] = None,
    yes: Yes = False,
    plan_only: PlanOnly = False,
    snapshot: FromSnapshot = None,
    before: Before = None,
    keep: Annotated[
        list[str] | None, asset_option("Leave this history downstream as it is.")
    ] = None,
    allow_empty: AllowEmpty = None,
    skip_check: SkipCheck = None,
    target: Target = None,
    jobs: Jobs = None,
    engine: Engine = None,
    json: Json = False,
) -> None:
    """Plan the recovery of damaged assets and all downstream, and ask."""
    from lineal.cli import plan_views, running

    workspace = open_workspace(context)
    plan = workspace.recover(
        *assets or (),
        target=target,
        allow_empty=allow_empty or (),
        skip_checks=skip_check or (),
        snapshot=snapshot,
        before=before,
        keep=keep or (),
    )
    if plan is None:
        plan_views.no_damage(Screen(sys.stderr if json else None))
        if json:
            print_json(documents.NO_RUN)
        return
    running.offer(workspace, plan, yes=yes, plan_only=plan_only, json=json)
    running.carry_out(workspace, plan, json, jobs, engine=engine)


def drill(
    context: typer.Context,
    assets: Annotated[
        list[str] | None, asset_argument("What to destroy. By default, every table.")
    ] = None,
    yes: Yes = False,
    plan_only: PlanOnly = False,
    snapshot: FromSnapshot = None,
    before: Before = None,
    allow_empty: AllowEmpty = None,
    skip_check: SkipCheck = None,
    target: Target = None,
    jobs: Jobs = None,
    engine: Engine = None,
    json: Json = False,
) -> None:
    """Destroy assets in a copy, and rehearse their recovery there."""
    from lineal.cli import running

    workspace = open_workspace(context)
    plan = workspace.drill(
        *assets or (),
        target=target,
        allow_empty=allow_empty or (),
        skip_checks=skip_check or (),
        snapshot=snapshot,
        before=before,
    )
    running.offer(workspace, plan, yes=yes, plan_only=plan_only, json=json)
    running.carry_out(workspace, plan, json, jobs, engine=engine)


def undo(
    context: typer.Context,
    run: RunId,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask, in a terminal.")] = False,
    plan_only: PlanOnly = False,
    engine: Engine = None,
    json: Json = False,
) -> None:
    """Put back the rows that a run set aside."""
    from lineal.cli import running

    workspace = open_workspace(context)
    plan = workspace.undo(run)
    if plan is None:
        screen = Screen(sys.stderr if json else None)
        screen.line(("That run set nothing aside, so there is nothing to put back.", "bold"))
        screen.paragraph("What it made was missing before, or follows from other tables.")
        if json:
            print_json(documents.NO_RUN)
        return
    # The run's id says exactly what is to be done, and what that overwrites is set aside in turn.
    agreed = yes or not sys.stdin.isatty()
    running.offer(workspace, plan, yes=agreed, plan_only=plan_only, json=json)
    running.carry_out(workspace, plan, json, engine=engine)


COMMANDS = (snapshot, snapshots, recover, drill, undo)
