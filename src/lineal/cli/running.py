"""Show a plan, ask about it, run it and show how it went, whatever kind of plan it is."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import typer

from lineal.cli import documents, fuzz_views, plan_views, run_views
from lineal.cli.live import watching
from lineal.cli.terminal import Screen, agrees, print_json
from lineal.fuzz.reports import HTML, report_for
from lineal.model.access import NotPermittedError
from lineal.model.errors import InputError, RefusedError
from lineal.model.plans import Plan

if TYPE_CHECKING:
    from lineal.workspace import Workspace


def offer(workspace: "Workspace", plan: Plan, *, yes: bool, plan_only: bool, json: bool) -> None:
    """Returns only if the plan is now approved."""
    screen = Screen(sys.stderr if json else None)
    (fuzz_views if plan.fuzz else plan_views).plan(screen, plan)
    plan_views.review(screen, workspace.review(plan))
    asks = not yes and not plan_only and sys.stdin.isatty()
    if not plan_only and (yes or (asks and agrees(f"\nApprove and run plan {plan.id}?"))):
        try:
            workspace.approve(plan, afresh=True)
        except NotPermittedError as error:
            hint = f"Plan {plan.id} is saved. Whoever may approve it: `lineal approve {plan.id}`."
            needs = "; and ".join(workspace.review(plan).needs)
            raise RefusedError(error.message + f" It needs {needs}." * bool(needs), hint) from None
        workspace._ensure_ready(plan)
        return
    screen.line()
    screen.line("The plan is saved. Nothing has been changed.")
    screen.next(["approve", plan.id], ["run", plan.id])
    if json:
        print_json(documents.plan(plan))
    raise typer.Exit(3 if asks else 0)


def wanted_reports(root: Path, files: Sequence[Path]) -> dict[Path, str]:
    """Which file of the evidence each is a copy of. Asked first, so that a slip costs no run."""
    return {root / file: report_for(file) for file in files}


def carry_out(
    workspace: "Workspace",
    plan: Plan,
    json: bool,
    jobs: int | None = None,
    done: Sequence[str] = (),
    reports: dict[Path, str] | None = None,
    step: str | None = None,
    engine: str | None = None,
) -> NoReturn:
    if not plan.fuzz and set((reports or {}).values()) - {HTML}:
        raise InputError(f"Plan {plan.id} is not a campaign, so its only report is an .html file.")
    try:
        with watching(plan) as on_step:
            run = workspace.run(
                plan, jobs=jobs, done=done, step=step, on_step=on_step, engine=engine
            )
    except KeyboardInterrupt:
        Screen(sys.stderr).line(("Interrupted. The run can be resumed.", "warn"))
        Screen(sys.stderr).next(["run", plan.id])
        if json:
            hint = f"Resume with `lineal run {plan.id}`."
            print_json({"error": {"message": "Interrupted.", "hint": hint, "status": 130}})
        raise
    for path, name in (reports or {}).items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(workspace.report(run, name))
    screen, campaign = Screen(sys.stderr if json else None), run.campaign
    if campaign:
        fuzz_views.report(screen, run, workspace.root)
    else:
        run_views.run(screen, plan, run, workspace.root)
    if json:
        print_json(documents.run(run))
    is_good = run.status == "succeeded" and (campaign is None or campaign.meets_minimum)
    if run.asked:
        is_good = next(result for result in run.steps if result.id == run.asked).done
    raise typer.Exit(0 if is_good else 1)
