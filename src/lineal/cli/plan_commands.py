"""The commands that make, approve and run plans."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from lineal.cli import completion, documents
from lineal.cli.options import (
    Engine,
    Jobs,
    Json,
    PlanOnly,
    RunId,
    Target,
    Yes,
    asset_option,
    open_workspace,
)
from lineal.cli.terminal import Screen, print_json

PlanId = Annotated[
    str,
    typer.Argument(
        metavar="PLAN", autocompletion=completion.plans, help="A plan's id, or the start of it."
    ),
]
Reports = Annotated[
    list[Path] | None,
    typer.Option(metavar="FILE", help="Save a campaign's report as .html, .md, .xml or .json."),
]


def fuzz(
    context: typer.Context,
    seed: Annotated[int, typer.Option(metavar="N", help="Another gives other rows and sizes.")] = 0,
    select: Annotated[
        list[str] | None, asset_option("Only faults in, or upstream of, this table or column.")
    ] = None,
    fault: Annotated[
        list[str] | None, typer.Option(metavar="KIND", help="Only faults of this kind.")
    ] = None,
    max_faults: Annotated[
        int | None, typer.Option(metavar="N", help="Only the N most critical. By default, 1,000.")
    ] = None,
    write_tests: Annotated[
        bool, typer.Option("--write-tests", help="Add the new tests to the project.")
    ] = False,
    min_score: Annotated[
        float | None, typer.Option(metavar="PERCENT", help="Exit with 1 if the score is lower.")
    ] = None,
    sample: Annotated[
        int | None,
        typer.Option(metavar="ROWS", help="Cut larger tables down, keeping joins whole."),
    ] = None,
    sandbox_tag: Annotated[
        str | None, typer.Option(metavar="TAG", help="Only in datasets with this tag in DataHub.")
    ] = None,
    report: Reports = None,
    yes: Yes = False,
    plan_only: PlanOnly = False,
    target: Target = None,
    engine: Engine = None,
    json: Json = False,
) -> None:
    """Make faults in a copy of the data, and see which the tests notice."""
    from lineal.cli import running

    workspace = open_workspace(context)
    reports = running.wanted_reports(workspace.root, report or ())
    plan = workspace.fuzz(
        seed=seed,
        select=select or (),
        faults=fault or (),
        max_faults=max_faults,
        write_tests=write_tests,
        min_score=min_score,
        sample=sample,
        sandbox_tag=sandbox_tag,
        target=target,
    )
    running.offer(workspace, plan, yes=yes, plan_only=plan_only, json=json)
    running.carry_out(workspace, plan, json, reports=reports, engine=engine)


def run(
    context: typer.Context,
    plan: PlanId,
    jobs: Jobs = None,
    done: Annotated[list[str] | None, asset_option("This manual step has been done.")] = None,
    step: Annotated[str | None, asset_option("Only this step, as an orchestrator asks.")] = None,
    report: Reports = None,
    engine: Engine = None,
    json: Json = False,
) -> None:
    """Run an approved plan, or resume its run."""
    from lineal.cli import running

    workspace = open_workspace(context)
    reports = running.wanted_reports(workspace.root, report or ())
    running.carry_out(
        workspace, workspace.plan(plan), json, jobs, done or (), reports, step, engine
    )


def plans(
    context: typer.Context,
    plan: Annotated[
        str | None,
        typer.Argument(
            metavar="PLAN",
            autocompletion=completion.plans,
            help="Show this one, with what each step runs.",
        ),
    ] = None,
    json: Json = False,
) -> None:
    """List the saved plans, or show one in full."""
    from lineal.cli import fuzz_views, plan_views

    workspace = open_workspace(context)
    if plan is not None and json:
        print_json(documents.plan(workspace.plan(plan)))
    elif plan is not None:
        saved = workspace.plan(plan)
        (fuzz_views if saved.fuzz else plan_views).plan_in_full(Screen(), saved)
        plan_views.review(Screen(), workspace.review(saved))
        Screen().next(["approve", saved.id], ["run", saved.id])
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
    run: RunId,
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


COMMANDS = (fuzz, run, plans, runs, verify)
