"""Approve plans, and carry one invocation of a run from its lock to its evidence."""

import secrets
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from lineal.files.folders import relative
from lineal.model.answers import Verification
from lineal.model.errors import RefusedError
from lineal.model.plans import WRITE_BACK, Plan
from lineal.model.runs import Approval, PlanRecord, Run, RunRecord, StepResult
from lineal.plans import evidence, locks
from lineal.plans.actions import Action, Catalogs
from lineal.plans.documents import complete_id, load_plan, plan_document
from lineal.plans.executor import Executor
from lineal.plans.ledger import Ledger
from lineal.plans.notices import Notices
from lineal.plans.portions import portion
from lineal.plans.report import HTML, html
from lineal.plans.summary import summary
from lineal.store.database import Store
from lineal.store.records import Records

# Completes a run with what only its kind of plan knows, and gives more files for its evidence.
# It is called again once the write-back has ended, if there is one.
Conclude = Callable[[Run], tuple[Run, Mapping[str, str]]]


@dataclass(frozen=True, slots=True)
class Request:
    """What one invocation is asked to do. `confirmed` are manual steps that are now done."""

    by: str
    catalogs: Catalogs
    jobs: int | None = None
    confirmed: Collection[str] = ()
    # The one step to run; by default, all.
    step: str | None = None
    report: Callable[[StepResult], None] = lambda _: None
    # Is told the run's id, once nothing can refuse it.
    started: Callable[[str], None] = lambda _: None


@dataclass(frozen=True, slots=True)
class Runs:
    store: Store
    root: Path
    state: Path

    def approve(self, plan: Plan, by: str, *, afresh: bool) -> Approval:
        """An approval whose work is not yet done is returned as it is, unless `afresh`."""
        with self.lock(plan.id):
            with self.store.reading() as connection:
                approval, run = Records(connection).approval(plan.id)
            is_done = run and (run.status == "succeeded" or Ledger(self.store, run.id).sealed)
            if approval and not (afresh or is_done):
                return approval
            with self.store.writing() as connection:
                return Records(connection).approve(plan.id, by)

    def run(
        self,
        plan: Plan,
        request: Request,
        prepare: Callable[[], Mapping[str, Action]],
        conclude: Conclude = lambda run: (run, {}),
        notices: Notices | None = None,
    ) -> Run:
        """`prepare` raises if the plan is stale, and else gives its work's sites their actions.

        A write-back tells of the work's evidence, which is sealed first. From then on the work is
        neither checked nor done again: a tag that failed is no reason to touch the data.
        """
        # An orchestrator starts several steps at once. They queue, and keep any other runner out.
        queue = locks.turn(self.state, f"{plan.id}.steps") if request.step else nullcontext()
        with queue, self.lock(plan.id):
            approval, earlier = self.open_approval(plan)
            id = earlier.id if earlier else secrets.token_hex(6)
            ledger, only = Ledger(self.store, id), None
            actions = dict(request.catalogs.actions(plan))
            if not ledger.sealed:
                request.catalogs.ensure_fresh(plan)
                locks.wait_for_the_way(self.state)
                actions = {**prepare(), **actions}
            with self.store.writing() as connection:
                if earlier is None:
                    Records(connection).open_run(id, approval)
                Records(connection).set_status(id, "running")
            if earlier:
                ledger.resume()
            for step in request.confirmed:
                ledger.confirm(step, request.by)
            if request.step:
                only = portion(plan, request.step, ledger.asked | {request.step}, ledger.done)
            told = {step.id for step in plan.write_backs}
            after_work = {step.id for step in plan.write_backs if set(step.parents) - told}
            said: tuple[str, ...] = ()
            if ledger.sealed:
                only = told if only is None else told & only
                at = ledger.sealed.at[:16].replace("T", " ")
                note = f"Only the write-back was resumed. The data was checked at {at} UTC."
                said = () if request.step else (note,)

            def report(result: StepResult) -> None:
                if result.status == "running" and result.id in after_work and not ledger.sealed:
                    work = summary(plan.work, ledger, executor.results, (), None)
                    self._seal(plan.work, *conclude(work), approval, ledger, is_last=False)
                request.report(result)
                if notices and result.role != WRITE_BACK:
                    notices.take(result, ledger)

            def close() -> Run:
                # With --done it is a person who asks, and the step's own task is yet to come back.
                if request.step and request.step in ledger.done and not request.confirmed:
                    ledger.ask(request.step)
                warnings = (*said, *executor.warnings, *(notices.warnings if notices else ()))
                run = summary(plan, ledger, executor.results, warnings, request.step)
                return self._seal(plan, *conclude(run), approval, ledger)

            executor = Executor(plan, actions, ledger, request.jobs, report, only)
            try:
                request.started(id)
                executor.run()
            except KeyboardInterrupt:
                ledger.stop()
                close()
                raise
            return close()

    def open_plans(self) -> Iterator[Plan]:
        """Those that may yet run: all but the ones that have succeeded since they were made."""
        with self.store.reading() as connection:
            records = Records(connection)
            for id in records.plan_ids():
                run, made = records.approval(id)[1], records.plan(id)[1]
                if not (run and run.status == "succeeded" and (run.ended or "") > made):
                    yield load_plan(records, id)

    def find(self, text: str) -> RunRecord:
        """The run whose id is `text`, or starts with it."""
        runs = self._recorded()
        return self._current(runs[complete_id(text, list(runs), "run")])

    def plans(self) -> tuple[PlanRecord, ...]:
        listed = []
        with self.store.reading() as connection:
            records = Records(connection)
            for id in records.plan_ids():
                plan, (approval, run) = load_plan(records, id), records.approval(id)
                status = self._current(run).status if run else "approved" if approval else "saved"
                created, stopped = records.plan(id)[1], bool(run and run.stopped)
                listed.append(
                    PlanRecord(id, plan.kind, created, status, plan.about, len(plan.steps), stopped)
                )
        return tuple(listed)

    def runs(self) -> tuple[RunRecord, ...]:
        return tuple(map(self._current, self._recorded().values()))

    def seals(self, id: str) -> dict[str, str]:
        with self.store.reading() as connection:
            return Records(connection).seals(id)

    def verify(self, text: str) -> Verification:
        id = self.find(text).id
        seals = self.seals(id)
        problems = [
            f"{folder}/{problem}"
            for folder, sealed in seals.items()
            for problem in evidence.problems(self.root / folder, sealed)
        ]
        beside = (relative(path, self.root) for path in evidence.folders(self._home(id)))
        problems += (f"{path} is added" for path in beside if path not in seals)
        if not seals:
            problems.append("no evidence was sealed: the run is under way, or was killed")
        return Verification(id, tuple(seals), tuple(problems), tuple(seals.values()))

    def open_approval(self, plan: Plan) -> tuple[Approval, RunRecord | None]:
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

    def _seal(
        self,
        plan: Plan,
        run: Run,
        reports: Mapping[str, str],
        approval: Approval,
        ledger: Ledger,
        *,
        is_last: bool = True,
    ) -> Run:
        home = self._home(run.id)
        numbers = [int(path.name) for path in home.glob("*") if path.name.isdigit()]
        with self.store.writing() as connection:
            records = Records(connection)
            folder = home / str(max([*numbers, len(records.seals(run.id))]) + 1)
            run, document = replace(run, evidence=str(folder)), plan_document(records, plan.id)
            if HTML not in reports:
                reports = {**reports, HTML: html(plan, run, approval)}
            sealed = evidence.seal(folder, run, document, approval, ledger.entries, reports)
            records.add_seal(run.id, relative(folder, self.root), sealed)
            if is_last:
                records.set_status(run.id, run.status)
        if not is_last:
            ledger.seal(relative(folder, self.root), sealed)
        return run

    def _home(self, run: str) -> Path:
        return self.state / "evidence" / run

    def _recorded(self) -> dict[str, RunRecord]:
        with self.store.reading() as connection:
            return {run.id: run for run in Records(connection).runs()}

    def _current(self, run: RunRecord) -> RunRecord:
        """A run that was killed could not record it, but its lock is free."""
        if run.status != "running":
            return run
        try:
            with self.lock(run.plan):
                run = self._recorded()[run.id]  # It may have ended while we waited for the lock.
        except RefusedError:
            return run
        return replace(run, status="failed") if run.status == "running" else run

    def lock(self, plan: str) -> AbstractContextManager[None]:
        return locks.running(self.state, plan)
