"""Describe the runs of plans as lineage events describe those of other jobs."""

from collections.abc import Iterator

from lineal.model.history import Assertion, RecordedRun, RecordedStatus, Use
from lineal.model.runs import RunStatus, StepResult
from lineal.plans.documents import load_plan
from lineal.plans.ledger import Ledger
from lineal.store.database import Store
from lineal.store.records import Records

_STATUSES: dict[RunStatus, RecordedStatus] = {
    "running": "running",
    "waiting": "running",
    "succeeded": "complete",
    "failed": "failed",
}


def recorded_runs(store: Store, records: Records) -> Iterator[RecordedRun]:
    """Oldest first. Outputs are the assets that a run acted on; one on a copy has none."""
    for run in reversed(records.runs()):
        plan, ledger = load_plan(records, run.plan), Ledger(store, run.id)
        acted = [result for id, result in ledger.last.items() if ledger.attempts[id]]
        failures = [f"{one.name}: {one.message}" for one in acted if one.status == "failed"]
        yield RecordedRun(
            id=run.id,
            job=None,
            actor=run.approved_by,
            status="aborted" if run.stopped else _STATUSES[run.status],
            started=run.started,
            ended=None if run.status == "waiting" else run.ended,
            outputs=() if plan.is_on_a_copy else tuple(_use(one) for one in acted if one.asset),
            operation=f"lineal {plan.kind}",
            error="\n".join(failures) or None,
        )


def _use(result: StepResult) -> Use:
    judged = (check for check in result.checks if check.status in ("passed", "failed"))
    assertions = tuple(Assertion(one.name, None, one.status == "passed") for one in judged)
    return Use(result.id, result.name, rows=result.rows, assertions=assertions)
