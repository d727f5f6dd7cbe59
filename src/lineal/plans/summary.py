"""Say how a run stands at the end of an invocation."""

from collections.abc import Mapping

from lineal.model.plans import Plan
from lineal.model.runs import Run, RunStatus, StepResult
from lineal.plans.ledger import Ledger


def summary(
    plan: Plan,
    ledger: Ledger,
    settled: Mapping[str, StepResult],
    warnings: tuple[str, ...],
    only: str | None,
) -> Run:
    results = {
        step.id: settled.get(step.id) or ledger.unsettled(step, "blocked", "interrupted")
        for step in plan.all_steps
    }
    statuses = {result.status for result in results.values()}
    # Its approval must last until the orchestrator has seen every step done.
    more_to_ask = only and any(step.id not in ledger.asked for step in plan.steps)
    status: RunStatus = "succeeded"
    if "failed" in statuses or results.keys() - settled.keys():
        status = "failed"
    elif statuses & {"waiting", "blocked"} or more_to_ask:
        status = "waiting"
    return Run(
        id=ledger.run,
        plan=plan.id,
        status=status,
        evidence="",
        steps=shown_steps(plan, results),
        kept=tuple(results[step.id] for step in plan.kept),
        warnings=warnings,
        asked=only or "",
    )


def shown_steps(plan: Plan, results: Mapping[str, StepResult]) -> tuple[StepResult, ...]:
    """The results of a plan's work, after those of whatever was only checked, and failed."""
    unlisted = (results[step.id] for step in plan.all_steps if not step.listed)
    causes = (result for result in unlisted if result.status == "failed")
    return *causes, *(results[step.id] for step in plan.steps)
