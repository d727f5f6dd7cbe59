"""Approve plans, and carry one invocation of a run from its lock to its evidence."""

import secrets
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock, Timeout

from lineal.files.folders import relative
from lineal.model.answers import Verification
from lineal.model.errors import RefusedError
from lineal.model.plans import Plan
from lineal.model.runs import Approval, PlanRecord, Run, RunRecord, RunStatus, StepResult
from lineal.plans import evidence
from lineal.plans.actions import Action
from lineal.plans.documents import complete_id, load_plan, plan_document
from lineal.plans.executor import Executor
from lineal.plans.ledger import Ledger
from lineal.store.database import Store
from lineal.store.records import Records

# Completes a run with what only its kind of plan knows, and gives more files for its evidence.
Conclude = Callable[[Run], tuple[Run, Mapping[str, str]]]


@dataclass(frozen=True, slots=True)
class Runs:
    store: Store
    root: Path
    state: Path

    def approve(self, plan: Plan, by: str, *, afresh: bool) -> Approval:
        """An approval that is still open is returned as it is, unless `afresh`."""
        with self._lock(plan.id), self.store.writing() as connection:
            records = Records(connection)
            approval, run = records.approval(plan.id)
            if approval is None or afresh or (run and run.status == "succeeded"):
                return records.approve(plan.id, by)
            return approval

    def run(
        self,
        plan: Plan,
        prepare: Callable[[], Mapping[str, Action]],
        confirmed: Collection[str],
        by: str,
        jobs: int | None,
        report: Callable[[StepResult], None],
        conclude: Conclude = lambda run: (run, {}),
    ) -> Run:
        """`prepare` raises if the plan is stale, and otherwise gives each site its action."""
        with self._lock(plan.id):
            approval, earlier = self._open_approval(plan)
            actions = prepare()
            id = earlier.id if earlier else secrets.token_hex(6)
            with self.store.writing() as connection:
                if earlier is None:
                    Records(connection).open_run(id, approval)
                Records(connection).set_status(id, "running")
            ledger = Ledger(self.store, id)
            for step in confirmed:
                ledger.confirm(step, by)
            executor = Executor(plan, actions, ledger, jobs, report)
            try:
                executor.run()
            except KeyboardInterrupt:
                self._close(plan, approval, ledger, executor, conclude)
                raise
            return self._close(plan, approval, ledger, executor, conclude)

    def plans(self) -> tuple[PlanRecord, ...]:
        listed = []
        with self.store.reading() as connection:
            records = Records(connection)
            for id in records.plan_ids():
                plan, (approval, run) = load_plan(records, id), records.approval(id)
                status = self._status(run) if run else "approved" if approval else "saved"
                about = (s.asset or "" for s in plan.all_steps if s.role == "damaged" or s.fault)
                assets = tuple(dict.fromkeys(about))
                created = records.plan(id)[1]
                listed.append(PlanRecord(id, plan.kind, created, status, assets, len(plan.steps)))
        return tuple(listed)

    def runs(self) -> tuple[RunRecord, ...]:
        with self.store.reading() as connection:
            runs = Records(connection).runs()
        return tuple(replace(run, status=self._status(run)) for run in runs)

    def verify(self, text: str) -> Verification:
        with self.store.reading() as connection:
            records = Records(connection)
            id = complete_id(text, [run.id for run in records.runs()], "run")
            seals = records.seals(id)
        problems = [
            f"{folder}/{problem}"
            for folder, sealed in seals.items()
            for problem in evidence.problems(self.root / folder, sealed)
        ]
        if not seals:
            problems.append("no evidence was sealed: the run is under way, or was killed")
        return Verification(id, tuple(seals), tuple(problems))

    def _open_approval(self, plan: Plan) -> tuple[Approval, RunRecord | None]:
        with self.store.reading() as connection:
            approval, run = Records(connection).approval(plan.id)
        hint = f"Read it with `lineal plans {plan.id}`, then `lineal approve {plan.id}`."
        if approval is None:
            raise RefusedError(f"Plan {plan.id} is not approved.", hint)
        if run and run.status == "succeeded":
            message = f"Plan {plan.id} is no longer approved: run {run.id} succeeded."
            raise RefusedError(message, hint)
        return approval, run

    def _close(
        self, plan: Plan, approval: Approval, ledger: Ledger, executor: Executor, conclude: Conclude
    ) -> Run:
        results = {
            step.id: executor.results.get(step.id)
            or StepResult(
                step.id, step.asset, step.role, "blocked", ledger.attempts[step.id], "interrupted"
            )
            for step in plan.all_steps
        }
        statuses = {result.status for result in results.values()}
        status: RunStatus = "succeeded"
        if "failed" in statuses or len(executor.results) < len(results):
            status = "failed"
        elif "waiting" in statuses:
            status = "waiting"
        unlisted = [results[step.id] for step in plan.all_steps if not step.listed]
        causes = [result for result in unlisted if result.status == "failed"]
        home = self.state / "evidence" / ledger.run
        numbers = [int(path.name) for path in home.glob("*") if path.name.isdigit()]
        with self.store.writing() as connection:
            records = Records(connection)
            folder = home / str(max([*numbers, len(records.seals(ledger.run))]) + 1)
            run = Run(
                id=ledger.run,
                plan=plan.id,
                status=status,
                evidence=str(folder),
                steps=(*causes, *(results[step.id] for step in plan.steps)),
                kept=tuple(results[step.id] for step in plan.kept),
                warnings=tuple(executor.warnings),
            )
            (run, reports), document = conclude(run), plan_document(records, plan.id)
            sealed = evidence.seal(folder, run, document, approval, ledger.entries, reports)
            records.add_seal(run.id, relative(folder, self.root), sealed)
            records.set_status(run.id, status)
        return run

    def _status(self, run: RunRecord) -> RunStatus:
        """A run that was killed could not record it, but its lock is free."""
        if run.status != "running":
            return run.status
        try:
            with self._lock(run.plan):
                return "failed"
        except RefusedError:
            return "running"

    @contextmanager
    def _lock(self, plan: str) -> Iterator[None]:
        """The operating system holds it, and so frees it when its holder dies."""
        (self.state / "locks").mkdir(exist_ok=True)
        lock = FileLock(self.state / "locks" / f"{plan}.lock")
        try:
            lock.acquire(timeout=0.2)
        except Timeout:
            message = f"Plan {plan} is already running in another process."
            raise RefusedError(message, "Wait for it; `lineal runs` shows how it ends.") from None
        try:
            yield
        finally:
            lock.release()
