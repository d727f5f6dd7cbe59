"""Run a plan's steps, each as soon as its own parents are done."""

import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import replace

from lineal.model.errors import LinealError
from lineal.model.plans import MANUAL, Plan, Step
from lineal.model.runs import Outcome, StepResult, StepStatus
from lineal.model.secrets import scrub
from lineal.plans.actions import Action
from lineal.plans.ledger import Ledger
from lineal.plans.progress import Progress, Task


class Executor:
    """Only actions run on other threads. Decisions and ledger writes stay on the caller's."""

    def __init__(
        self,
        plan: Plan,
        actions: Mapping[str, Action],
        ledger: Ledger,
        jobs: int | None = None,
        report: Callable[[StepResult], None] = lambda _: None,
    ) -> None:
        self._plan, self._actions, self._ledger, self._report = plan, actions, ledger, report
        self._jobs = jobs or max(1, sum(action.capacity for action in actions.values()))
        self._steps = {step.id: step for step in plan.all_steps}
        self._children: dict[str, list[str]] = defaultdict(list)
        for step in plan.all_steps:
            for parent in step.parents:
                self._children[parent].append(step.id)
        self._unsettled = Counter({step.id: len(step.parents) for step in plan.all_steps})
        self._due = deque(step for step in plan.all_steps if not step.parents)
        self._ready: dict[str, deque[Progress]] = {site: deque() for site in actions}
        self._running: dict[Future[Outcome], tuple[Progress, Task]] = {}
        self._busy: Counter[str] = Counter()
        self._holders: dict[str, str] = {}
        # Whether each step's table is there to be read, once that is known; and who waits to know.
        self._built: dict[str, bool] = {}
        self._watching: dict[str, list[Progress]] = defaultdict(list)
        # The last place in the ledger at which a step, or anything upstream of it, was changed.
        self._changed: dict[str, int] = {}
        self._causes: dict[str, StepResult] = {}
        self.results: dict[str, StepResult] = {}
        self.warnings: list[str] = []

    def run(self) -> None:
        with ThreadPoolExecutor(self._jobs) as pool:
            try:
                while self._advance(pool):
                    finished, _ = wait(self._running, return_when=FIRST_COMPLETED)
                    for future in finished:
                        progress, task = self._running.pop(future)
                        self._busy[task.site] -= 1
                        self._take(progress, future.result())
                for site in self._holders.values():
                    self.warnings += self._actions[site].release()
            except BaseException:
                for action in self._actions.values():
                    action.interrupt()
                raise

    def _advance(self, pool: ThreadPoolExecutor) -> bool:
        """Start all that can start, and say whether anything is under way."""
        while self._due:
            self._open(self._due.popleft())
        for site, queue in self._ready.items():
            while queue and self._has_room(site) and self._hold(site):
                progress = queue.popleft()
                task, step = progress.tasks.popleft(), progress.step
                if not progress.was_checked:
                    progress.started = time.monotonic()
                if task.acts:
                    self._ledger.begin(step.id)
                self._report(progress.result("running", self._ledger.attempts[step.id]))
                self._busy[site] += 1
                self._running[pool.submit(self._call, step, task)] = (progress, task)
        return bool(self._running)

    def _has_room(self, site: str) -> bool:
        return len(self._running) < self._jobs and self._busy[site] < self._actions[site].capacity

    def _hold(self, site: str) -> bool:
        """Give the site its resource. Its holder keeps it while it has work: starting is slow."""
        resource = self._plan.sites[site].resource
        holder = self._holders.get(resource, site)
        if holder != site:
            if self._busy[holder] or self._ready[holder]:
                return False
            self.warnings += self._actions[holder].release()
        self._holders[resource] = site
        return True

    def _call(self, step: Step, task: Task) -> Outcome:
        action = self._actions[task.site]
        try:
            if task.acts:
                return action.perform(step, task.gates, self._ledger.key(step.id))
            return action.inspect(step, task.gates)
        except (LinealError, OSError) as error:
            return Outcome(error=scrub(str(error)))

    def _open(self, step: Step) -> None:
        """All the step's parents are settled."""
        stopped = [self._causes[parent] for parent in step.parents if parent in self._causes]
        if stopped:
            cause = min(stopped, key=lambda result: result.status)
            self._causes[step.id] = cause
            state = "failed" if cause.status == "failed" else "is waiting"
            self._settle(Progress(step), "blocked", f"needs {cause.name}, which {state}")
        elif step.confirm and step.id not in self._ledger.confirmed:
            self._settle(Progress(step), "waiting", step.note)
        else:
            # A view holds no rows, and so cannot be out of date.
            began = self._ledger.began.get(step.id, 0)
            is_current = began > (0 if step.is_view else self._inputs_changed(step))
            self._next(Progress(step, self._ledger.done.get(step.id) if is_current else None))

    def _take(self, progress: Progress, outcome: Outcome) -> None:
        progress.add(outcome)
        step, earlier = progress.step, progress.earlier
        # A table that has lost rows since it was verified can pass every check.
        shrunk = earlier and outcome.rows is not None and outcome.rows < (earlier.rows or 0)
        if earlier and (outcome.failed or (shrunk and not step.is_view)):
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
                self._ready[task.site].append(progress)
                return
            progress.tasks.popleft()
        message = "still holds" if progress.earlier else ""
        self._settle(progress, "verified" if progress.was_checked else "unchecked", message)

    def _mark_built(self, id: str, built: bool) -> None:
        if id not in self._built:
            self._built[id] = built
            for progress in self._watching.pop(id, ()):
                self._next(progress)

    def _settle(self, progress: Progress, status: StepStatus, message: str) -> None:
        step = progress.step
        result = progress.result(status, self._ledger.attempts[step.id], message)
        self._ledger.end(result)
        self.results[step.id] = result
        self._report(result)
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
