"""Carry one invocation of a run from its lock to its evidence."""

import secrets
from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import Future
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from lineal.model.errors import RefusedError
from lineal.model.plans import WRITE_BACK, Plan
from lineal.model.runs import Approval, PlanRecord, Run, RunRecord, StepResult
from lineal.plans.actions import Action, Catalogs, Delegate
from lineal.plans.approvals import Approvals
from lineal.plans.documents import complete_id, load_plan
from lineal.plans.executor import Executor
from lineal.plans.leases import end_lease, is_leased
from lineal.plans.ledger import Ledger
from lineal.plans.locks import Locks
from lineal.plans.notices import Notices
from lineal.plans.portions import portion
from lineal.plans.summary import summary
from lineal.plans.vault import Vault
from lineal.store.database import Store
from lineal.store.records import Records

# Completes a run with what only its kind of plan knows, and gives more files for its evidence.
# It is called again once the write-back has ended, if there is one.
Conclude = Callable[[Run], tuple[Run, Mapping[str, str]]]
# Gives the actions of some of a plan's sites, for a run with this ledger and so many jobs.
Opener = Callable[[Collection[str], Ledger, int | None], Mapping[str, Action]]


@dataclass(frozen=True, slots=True)
class Handing:
    """What a worker adds to a request. `takes_over` is the run, if another worker began on it."""

    halt: Future[None]
    # What stands for the actions of a plan's work. With none, it is all done in this process.
    delegates: Callable[[Plan, Ledger, int | None], Mapping[str, Delegate]] | None
    takes_over: str = ""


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
    handing: Handing | None = None


@dataclass(frozen=True, slots=True)
class Runs:
    store: Store
    root: Path
    state: Path

    @property
    def locks(self) -> Locks:
        return Locks(self.store, self.state)

    @property
    def approvals(self) -> Approvals:
        return Approvals(self.store, self.root, self.locks)

    @property
    def vault(self) -> Vault:
        return Vault(self.store, self.root, self.state)

    def run(
        self,
        plan: Plan,
        request: Request,
        prepare: Callable[[], Opener],
        conclude: Conclude = lambda run: (run, {}),
        notices: Notices | None = None,
    ) -> Run:
        """`prepare` raises if the plan is stale, and else gives what opens its work's sites.

        A write-back tells of the work's evidence, which is sealed first. From then on the work is
        neither checked nor done again: a tag that failed is no reason to touch the data.
        """
        # An orchestrator starts several steps at once. They queue, and keep any other runner out.
        queue = self.locks.turn(f"{plan.id}.steps") if request.step else nullcontext()
        handing = request.handing
        with queue, self.locks.running(plan.id) if handing else self.locks.alone(plan.id):
            approval, ledger, actions = self._open(plan, request, prepare)
            id, only = ledger.run, None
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
                    self.vault.seal(plan.work, *conclude(work), approval, ledger, is_last=False)
                request.report(result)
                if notices and result.role != WRITE_BACK:
                    notices.take(result, ledger)

            def close() -> Run:
                # With --done it is a person who asks, and the step's own task is yet to come back.
                if request.step and request.step in ledger.done and not request.confirmed:
                    ledger.ask(request.step)
                warnings = (*said, *executor.warnings, *(notices.warnings if notices else ()))
                run = summary(plan, ledger, executor.results, warnings, request.step)
                return self.vault.seal(plan, *conclude(run), approval, ledger)

            halt = handing.halt if handing else None
            executor = Executor(plan, actions, ledger, request.jobs, report, only, halt)
            try:
                request.started(id)
                executor.run()
            except KeyboardInterrupt:
                ledger.stop()
                close()
                raise
            return close()

    def latest(self, plan: str) -> RunRecord | None:
        """The run under the plan's newest approval, as it is recorded."""
        with self.store.reading() as connection:
            return Records(connection).approval(plan)[1]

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
                is_approved = approval and not run and not self.approvals.review(plan).needs
                status = (
                    self._current(run).status if run else "approved" if is_approved else "saved"
                )
                created, stopped = records.plan(id)[1], bool(run and run.stopped)
                listed.append(
                    PlanRecord(id, plan.kind, created, status, plan.about, len(plan.steps), stopped)
                )
        return tuple(listed)

    def runs(self) -> tuple[RunRecord, ...]:
        return tuple(map(self._current, self._recorded().values()))

    def _open(
        self, plan: Plan, request: Request, prepare: Callable[[], Opener]
    ) -> tuple[Approval, Ledger, dict[str, Action | Delegate]]:
        """Refuse the invocation, or else record its start."""
        handing = request.handing
        delegates, takes_over = (handing.delegates, handing.takes_over) if handing else (None, "")
        # Once its lease has run out the run has shown as failed, and anything may have been done.
        goes_on = bool(takes_over and delegates) and is_leased(self.store, plan.id)
        approval, earlier = self.approvals.in_force(plan, under_way=goes_on)
        id = earlier.id if earlier else secrets.token_hex(6)
        if takes_over not in ("", id):
            message = f"Plan {plan.id} was approved afresh while no worker had run {takes_over}."
            raise RefusedError(message, f"Start the new run with `lineal run {plan.id}`.")
        ledger, work, jobs = Ledger(self.store, id), plan.work, request.jobs
        actions: dict[str, Action | Delegate] = dict(request.catalogs.actions(plan))
        if delegates and goes_on:
            # What workers have done stands, and each has seen for itself that its code is fresh.
            return approval, ledger, {**delegates(work, ledger, jobs), **actions}
        if not handing:
            self._dismiss_workers(plan, ledger)
        if not ledger.sealed:
            request.catalogs.ensure_fresh(plan)
            self.locks.wait_for_the_way()
            opener = prepare()
            own = delegates(work, ledger, jobs) if delegates else opener(work.sites, ledger, jobs)
            actions = {**own, **actions}
        with self.store.writing() as connection:
            if earlier is None:
                Records(connection).open_run(id, approval)
            Records(connection).set_status(id, "running")
        if earlier:
            ledger.resume()
        for step in request.confirmed:
            ledger.confirm(step, request.by)
        return approval, ledger, actions

    def _dismiss_workers(self, plan: Plan, ledger: Ledger) -> None:
        """Some may still be at the steps of a run that has lost its conductor."""
        if end_lease(self.store, plan.id):
            for step in [id for id, result in ledger.recent.items() if result is None]:
                with self.locks.acting(ledger.run, step):
                    ledger.catch_up()

    def _recorded(self) -> dict[str, RunRecord]:
        with self.store.reading() as connection:
            return {run.id: run for run in Records(connection).runs()}

    def _current(self, run: RunRecord) -> RunRecord:
        """A run that was killed could not record it, but its lock is free."""
        if run.status != "running":
            return run
        if (latest := self.latest(run.plan)) and latest.id != run.id:
            return replace(run, status="failed")
        try:
            with self.locks.alone(run.plan):
                run = self._recorded()[run.id]  # It may have ended while we waited for the lock.
        except RefusedError:
            return run
        return replace(run, status="failed") if run.status == "running" else run
