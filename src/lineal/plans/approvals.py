"""Approve plans, and say whether an approval is in force."""

from dataclasses import dataclass
from pathlib import Path

from lineal.model.errors import RefusedError
from lineal.model.plans import Plan
from lineal.model.runs import Approval, RunRecord
from lineal.plans.documents import load_plan
from lineal.plans.ledger import Ledger
from lineal.plans.locks import Locks
from lineal.store.database import Store
from lineal.store.records import Records


@dataclass(frozen=True, slots=True)
class Approvals:
    store: Store
    root: Path
    locks: Locks

    def approve(self, plan: Plan, by: str, *, afresh: bool) -> Approval:
        """An approval whose work is not yet done is returned as it is, unless `afresh`."""
        with self.locks.running(plan.id):
            with self.store.reading() as connection:
                approval, run = Records(connection).approval(plan.id)
            is_done = run and (run.status == "succeeded" or Ledger(self.store, run.id).sealed)
            if approval and not (afresh or is_done):
                return approval
            with self.store.writing() as connection:
                return Records(connection).approve(plan.id, by)

    def in_force(self, plan: Plan) -> tuple[Approval, RunRecord | None]:
        """The approval that lets the plan run, and the run begun under it. Else it refuses."""
        with self.store.reading() as connection:
            approval, run = Records(connection).approval(plan.id)
        hint = f"Read it with `lineal plans {plan.id}`, then `lineal approve {plan.id}`."
        if approval is None:
            raise RefusedError(f"Plan {plan.id} is not approved.", hint)
        if run and run.status == "succeeded":
            message = f"Plan {plan.id} is no longer approved: run {run.id} succeeded."
            raise RefusedError(message, hint)
        if run and (why := self._overtaken(run)):
            message = f"Plan {plan.id} is no longer approved: run {run.id} did its work, and {why}."
            raise RefusedError(message, hint)
        return approval, run

    def _overtaken(self, run: RunRecord) -> str:
        """Why it would be untrue to resume only the write-back of a run, if that is all it has."""
        if not (sealed := Ledger(self.store, run.id).sealed):
            return ""
        with self.store.reading() as connection:
            records = Records(connection)
            if records.plan(run.plan)[1] > sealed.at:
                return "the same plan has since been made again"
            later = (one for one in records.runs() if one.started > run.started)
            undone = (one.id for one in later if load_plan(records, one.plan).undoes == run.id)
            return next((f"run {id} undid that" for id in undone), "")
