"""Run a plan's steps, each as soon as its own parents are done."""

import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import Future
from dataclasses import replace

from lineal.graph.order import children_of
from lineal.model.plans import MANUAL, Plan, Step
from lineal.model.runs import Outcome, StepResult, StepStatus
from lineal.model.words import span
from lineal.plans.actions import Action, Attempt, Delegate
from lineal.plans.dispatch import Dispatcher
from lineal.plans.ledger import Ledger
from lineal.plans.progress import Progress, Task

_LONGEST_BACKOFF = 600


class Executor:
    """Only actions run on other threads. Decisions and ledger writes stay on the caller's.

    With `only`, every other step is taken as the ledger has it, and is neither run nor checked.
    """

    def __init__(
        self,
        plan: Plan,
        actions: Mapping[str, Action | Delegate],
        ledger: Ledger,
        jobs: int | None = None,
        report: Callable[[StepResult], None] = lambda _: None,
        only: Collection[str] | None = None,
        halt: Future[None] | None = None,
    ) -> None:
        self._ledger, self._report, self._only = ledger, report, only
        self._dispatcher = Dispatcher(plan.sites, actions, jobs, self._begin, halt or Future())
        self._delegated = {site for site, one in actions.items() if isinstance(one, Delegate)}
        self._steps = {step.id: step for step in plan.all_steps}
        self._children = children_of({step.id: step.parents for step in plan.all_steps})
        self._unsettled = Counter({step.id: len(step.parents) for step in plan.all_steps})
        self._due = deque(step for step in plan.all_steps if not step.parents)
        # Whether each step's table is there to be read, once that is known; and who waits to know.
        self._built: dict[str, bool] = {}
        self._watching: dict[str, list[Progress]] = defaultdict(list)
        # The last place in the ledger at which a step, or anything upstream of it, was changed.
        self._changed: dict[str, int] = {}
        self._causes: dict[str, StepResult] = {}
        self.results: dict[str, StepResult] = {}
        self.warnings = self._dispatcher.warnings

    def run(self) -> None:
        try:
            while self._advance():
                for progress, task, outcome in self._dispatcher.finished():
                    self._take(progress, task, outcome)
            self._dispatcher.close()
        except BaseException:
            self._dispatcher.interrupt()
            raise

    def _advance(self) -> bool:
        while self._due:
            self._open(self._due.popleft())
        return self._dispatcher.start()

    def _begin(self, progress: Progress, task: Task) -> Attempt:
        id, ledger = progress.step.id, self._ledger
        progress.called = time.monotonic()
        if task.acts and task.site not in self._delegated:
            ledger.begin(id)
        self._report(progress.result("running", ledger.attempts[id]))
        return ledger.attempt(id)

    def _open(self, step: Step) -> None:
        """All the step's parents are settled."""
        stopped = [self._causes[parent] for parent in step.parents if parent in self._causes]
        # A view holds no rows, and so cannot be out of date.
        since = 0 if step.is_view else self._inputs_changed(step)
        is_current = not step.acts or self._ledger.began.get(step.id, 0) > since
        earlier = self._ledger.done.get(step.id) if is_current else None
        if self._only is not None and step.id not in self._only:
            self._pass_over(step, None if stopped else earlier)
        elif stopped:
            cause = min(stopped, key=lambda result: (result.status == "blocked", result.status))
            self._causes[step.id] = cause
            states = {"failed": "failed", "waiting": "is waiting"}
            state = states.get(cause.status, "has not been run")
            self._settle(Progress(step), "blocked", f"needs {cause.name}, which {state}")
        elif settled := self._ledger.recent.get(step.id):
            self._conclude(step, settled)  # By the worker that had this invocation before.
        elif step.confirm and step.id not in self._ledger.confirmed:
            self._settle(Progress(step), "waiting", step.note)
        else:
            self._next(Progress(step, earlier if step.acts else None))

    def _pass_over(self, step: Step, earlier: StepResult | None) -> None:
        last = self._ledger.last.get(step.id)
        not_run = self._ledger.unsettled(step, "blocked", "not run yet")
        stopped = last if last and last.status in ("failed", "waiting") else not_run
        self._conclude(step, earlier or stopped)

    def _take(self, progress: Progress, task: Task, outcome: Outcome) -> None:
        step = progress.step
        if task.site in self._delegated:
            self._ledger.catch_up()
        if outcome.spent:
            self._ledger.spend(step.id)
        # A check that failed would fail again. An error may pass.
        may_pass = outcome.error and all(check.status != "failed" for check in outcome.checks)
        retries = self._ledger.retries[step.id].total()
        if may_pass and not progress.earlier and retries < step.limits.retries:
            delay = min(step.limits.backoff * 2 ** min(retries, 20), _LONGEST_BACKOFF)
            self._ledger.retry(step.id, task.name)
            said = f"{outcome.error}\nTrying again in {span(delay)}."
            progress.retry(task, "\n".join(filter(None, [outcome.log, said])))
            self._dispatcher.add(progress, delay)
            return
        progress.add(outcome)
        # If it could not even be looked at, nothing says that it has to be done again.
        if progress.earlier and not outcome.error and not progress.still_holds(outcome):
            self._next(Progress(step))
        elif not outcome.failed:
            self._mark_built(step.id, True)
            self._next(progress)
        elif step.action == MANUAL and step.id not in self._ledger.confirmed:
            self._settle(progress, "waiting", f"{step.note}\n{progress.reason}")
        else:
            self._settle(progress, "failed", progress.reason)

    def _next(self, progress: Progress) -> None:
        while progress.tasks:
            task = progress.tasks[0]
            if not task.acts and task.after:
                self._mark_built(progress.step.id, True)
            if unknown := next((id for id in task.after if id not in self._built), None):
                self._watching[unknown].append(progress)
                return
            runnable = []
            for gate in task.gates:
                if absent := next((id for id in gate.after if not self._built[id]), None):
                    progress.skip(gate, f"it reads {self._steps[absent].asset}, which is not back")
                else:
                    runnable.append(gate)
            if runnable or task.acts:
                progress.tasks[0] = replace(task, gates=tuple(runnable))
                self._dispatcher.add(progress)
                return
            progress.tasks.popleft()
        earlier, message = progress.earlier, ""
        if earlier and progress.was_checked:
            has_grown = (progress.outcome.rows or 0) > (earlier.rows or 0)
            message = "has grown since, and passes its checks" if has_grown else "still holds"
        self._settle(progress, "verified" if progress.was_checked else "unchecked", message)

    def _mark_built(self, id: str, built: bool) -> None:
        if id not in self._built:
            self._built[id] = built
            for progress in self._watching.pop(id, ()):
                self._next(progress)

    def _settle(self, progress: Progress, status: StepStatus, message: str) -> None:
        step = progress.step
        result = progress.result(status, self._ledger.attempts[step.id], message)
        self._ledger.end(result, is_in_doubt=bool(progress.earlier and status == "failed"))
        self._report(result)
        self._conclude(step, result)

    def _conclude(self, step: Step, result: StepResult) -> None:
        self.results[step.id] = result
        if not result.done:
            self._causes.setdefault(step.id, result)
        own = self._ledger.began.get(step.id, 0), self._ledger.altered.get(step.id, 0)
        self._changed[step.id] = max(*own, self._inputs_changed(step))
        self._mark_built(step.id, result.done)
        for child in self._children[step.id]:
            self._unsettled[child] -= 1
            if not self._unsettled[child]:
                self._due.append(self._steps[child])

    def _inputs_changed(self, step: Step) -> int:
        return max((self._changed[parent] for parent in step.parents), default=0)
