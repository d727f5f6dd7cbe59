"""The commands that make, approve and run plans."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lineal.cli import documents
from lineal.cli.options import Json, Target, open_workspace
from lineal.cli.terminal import Screen, print_json

if TYPE_CHECKING:
    from lineal.model.plans import Plan
    from lineal.workspace import Workspace

PlanId = Annotated[str, typer.Argument(metavar="PLAN", help="A plan's id, or the start of it.")]
Jobs = Annotated[
    int | None, typer.Option(metavar="N", help="Steps at a time. By default, dbt's threads.")
]


def recover(
    context: typer.Context,
    assets: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="ASSET", help="What is damaged. By default, what is missing or emptied."
        ),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Approve the plan and run it.")] = False,
    plan_only: Annotated[bool, typer.Option("--plan-only", help="Save the plan and stop.")] = False,
    allow_empty: Annotated[
        list[str] | None, typer.Option(metavar="ASSET", help="This table may have no rows.")
    ] = None,
    skip_check: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Do not run checks of this name.")
    ] = None,
    target: Target = None,
    jobs: Jobs = None,
    json: Json = False,
) -> None:
    """Plan the recovery of damaged assets and all downstream, and ask."""
    from lineal.cli import plan_views

    workspace, screen = open_workspace(context), Screen(sys.stderr if json else None)
    plan = workspace.recover(
        *assets or (), target=target, allow_empty=allow_empty or (), skip_checks=skip_check or ()
    )
    if plan is None:
        plan_views.no_damage(screen)
        if json:
            print_json(
                {"plan": None, "run": None, "status": "succeeded", "evidence": None, "steps": []}
            )
        return
    plan_views.plan(screen, plan)
    asks = not yes and not plan_only and sys.stdin.isatty()
    if not plan_only and (yes or (asks and _agrees(plan))):
        workspace.approve(plan, afresh=True)
        _run(workspace, plan, jobs, [], json)
        return
    screen.line()
    screen.line("The plan is saved. Nothing has been changed.")
    screen.next(["approve", plan.id], ["run", plan.id])
    if json:
        print_json(documents.plan(plan))
    raise typer.Exit(3 if asks else 0)


def _agrees(plan: "Plan") -> bool:
    sys.stderr.write(f"\nApprove and run plan {plan.id}? [y/N] ")
    sys.stderr.flush()
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def approve(context: typer.Context, plan: PlanId, json: Json = False) -> None:
    """Approve one run of a saved plan."""
    approval = open_workspace(context).approve(plan)
    if json:
        print_json({"plan": approval.plan, "approved_by": approval.by, "approved_at": approval.at})
    else:
        Screen().line((f"Plan {approval.plan} is approved by {approval.by}, for one run.", "bold"))
        Screen().next(["run", approval.plan])


def run(
    context: typer.Context,
    plan: PlanId,
    jobs: Jobs = None,
    done: Annotated[
        list[str] | None, typer.Option(metavar="ASSET", help="This manual step has been done.")
    ] = None,
    json: Json = False,
) -> None:
    """Run an approved plan, or resume its run."""
    workspace = open_workspace(context)
    _run(workspace, workspace.plan(plan), jobs, done or [], json)


def _run(
    workspace: "Workspace", plan: "Plan", jobs: int | None, done: list[str], json: bool
) -> None:
    from lineal.cli import plan_views
    from lineal.cli.live import watching
    from lineal.plans.evidence import run_document

    try:
        with watching(plan) as on_step:
            finished = workspace.run(plan, jobs=jobs, done=done, on_step=on_step)
    except KeyboardInterrupt:
        Screen(sys.stderr).line(("Interrupted. The run can be resumed.", "warn"))
        Screen(sys.stderr).next(["run", plan.id])
        raise
    plan_views.run(Screen(sys.stderr if json else None), plan, finished, workspace.root)
    if json:
        print_json(run_document(finished))
    raise typer.Exit(0 if finished.status == "succeeded" else 1)


def plans(
    context: typer.Context,
    plan: Annotated[
        str | None, typer.Argument(metavar="PLAN", help="Show this one, with what each step runs.")
    ] = None,
    json: Json = False,
) -> None:
    """List the saved plans, or show one in full."""
    from lineal.cli import plan_views

    workspace = open_workspace(context)
    if plan is not None and json:
        print_json(documents.plan(workspace.plan(plan)))
    elif plan is not None:
        plan_views.plan_in_full(Screen(), workspace.plan(plan))
    elif json:
        print_json({"plans": [{"plan": one.id, **asdict(one)} for one in workspace.plans()]})
    else:
        plan_views.plans(Screen(), workspace.plans())


def runs(context: typer.Context, json: Json = False) -> None:
    """List the runs."""
    from lineal.cli import plan_views

    listed = open_workspace(context).runs()
    if json:
        print_json({"runs": [{"run": one.id, **asdict(one)} for one in listed]})
    else:
        plan_views.runs(Screen(), listed)


def verify(
    context: typer.Context,
    run: Annotated[str, typer.Argument(metavar="RUN", help="A run's id, or the start of it.")],
    json: Json = False,
) -> None:
    """Check that a run's evidence is as it was sealed."""
    from lineal.cli import plan_views

    result = open_workspace(context).verify(run)
    if json:
        print_json({**asdict(result), "intact": not result.problems})
    else:
        plan_views.verification(Screen(), result)
    raise typer.Exit(1 if result.problems else 0)


def demo(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")] = Path(
        "lineal-demo"
    ),
    no_serve: Annotated[
        bool, typer.Option("--no-serve", help="Exit at the end, and start no server.")
    ] = False,
    seed: Annotated[int, typer.Option(metavar="N", help="The seed of the made-up data.")] = 1,
    json: Json = False,
) -> None:
    """Make a small shop's warehouse, break it, and recover it."""
    from lineal.cli.demo_story import tell

    raise typer.Exit(0 if tell(context.obj / folder, seed, json) else 1)


COMMANDS = (recover, approve, run, plans, runs, verify, demo)
