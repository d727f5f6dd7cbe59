"""Keep, in a worker, the actions of the runs that it works for."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from typing import Protocol

from lineal.model.errors import LinealError, RefusedError, StoreError
from lineal.model.plans import Plan
from lineal.model.runs import Outcome, Run
from lineal.plans.actions import Action, Attempt
from lineal.plans.calling import call_action
from lineal.plans.leases import is_leased, is_leased_to
from lineal.plans.ledger import Ledger
from lineal.plans.progress import Task
from lineal.plans.runs import Handing, Opener, Runs
from lineal.plans.temporal.messages import Call, Invocation, Order, Resident, order_name
from lineal.plans.temporal.queues import stays_put
from lineal.store.handovers import Handovers


class Project(Protocol):
    """A worker's own checkout, opened for one invocation."""

    @property
    def own_runs(self) -> Runs: ...

    def plan(self, id: str) -> Plan: ...

    def prepare(self, plan: Plan) -> Opener:
        """Raises if the plan is stale here."""

    def conduct(
        self, plan: Plan, order: Order, handing: Handing, started: Callable[[str], None]
    ) -> Run: ...


OpenProject = Callable[[], AbstractContextManager[Project]]


class CutShortError(Exception):
    """The call was stopped, and has no outcome."""


@dataclass(slots=True)
class Stopper:
    """Stops one call, from another thread, whether or not it has begun."""

    is_stopped: bool = False
    attempt: Attempt | None = None

    def stop(self) -> None:
        self.is_stopped = True
        if self.attempt:
            self.attempt.stop()


class Hosted:
    """One invocation's actions. `jobs` is how many steps this worker takes at a time."""

    def __init__(self, opened: OpenProject, invocation: Invocation, worker: str, jobs: int) -> None:
        self._invocation, self._worker, self._jobs = invocation, worker, jobs
        self._stack = ExitStack()
        project = self._project = self._stack.enter_context(opened())
        try:
            self._runs, self._plan = project.own_runs, project.plan(invocation.plan).work
            self._handovers = Handovers(self._runs.store, self._plan.id)
            self._order = self._authorised()
            self._ledger = Ledger(self._runs.store, self._order.run)
        except BaseException:
            self._stack.close()
            raise
        self._steps = {step.id: step for step in self._plan.all_steps}
        self._opener: Opener | None = None
        self._actions: dict[str, Action] = {}
        self._holding: set[str] = set()
        self._busy: Counter[str] = Counter()
        self._stoppers: list[Stopper] = []
        self._warnings: list[str] = []
        self._residences: dict[str, Resident] = {}
        self._is_closed = False
        self._changed, self._recording = threading.Condition(), threading.Lock()

    def work(self, call: Call, stopper: Stopper) -> Outcome:
        """Its `waited` is the time that the step took, negated: the caller adds its own wait."""
        step = self._steps[call.step]
        if call.resident:
            self._residences[call.resident] = Resident(call.queue)
        task = Task(call.site, tuple(step.gates[place] for place in call.gates), call.acts)
        with ExitStack() as stack:
            try:
                action = stack.enter_context(self._turn(call.site, stopper))
            except StoreError:
                raise
            except LinealError as error:
                return Outcome(error=f"Worker {self._worker} cannot do it. {error}")
            attempt = stopper.attempt = self._begin(step.id, task)
            if stopper.is_stopped:
                raise CutShortError
            started = time.monotonic()
            outcome = call_action(action, step, task, attempt)
            if stopper.is_stopped and outcome.failed:
                raise CutShortError
            return replace(outcome, waited=outcome.waited - (time.monotonic() - started))

    def alone_at(self, call: Call) -> AbstractContextManager[object]:
        return self._runs.locks.acting(self._order.run, call.step) if call.acts else nullcontext()

    def release(self, site: str) -> list[str]:
        """Gives the warnings of every release so far."""
        with self._changed:
            self._changed.wait_for(lambda: not self._busy[site])
            self._release(site)
            warnings, self._warnings = self._warnings, []
            return warnings

    def release_idle(self) -> None:
        with self._changed:
            for site in [site for site in self._holding if not self._busy[site]]:
                self._release(site)

    def tend(self) -> bool:
        """Let go of what is no longer needed. Says whether the invocation is over."""
        is_replaced = len(self._held_residences()) < len(self._residences)
        if is_replaced or not is_leased(self._runs.store, self._plan.id):
            self.release_idle()
        return self._is_over()

    def interrupt(self) -> None:
        """Stop every call, and take no more."""
        self._is_closed = True
        for stopper in list(self._stoppers):
            stopper.is_stopped = True
        for site, action in list(self._actions.items()):
            if self._busy[site]:
                action.interrupt()
        for stopper in list(self._stoppers):
            stopper.stop()

    def close(self) -> None:
        self.interrupt()
        with self._changed:
            self._changed.wait_for(lambda: not any(self._busy.values()))
            self.release_idle()
        # So that another worker is found without a wait for this one.
        with self._stack, suppress(StoreError):
            if held := self._held_residences():
                self._handovers.remove(*held)

    def _is_over(self) -> bool:
        return not is_leased_to(self._runs.store, self._plan.id, self._invocation.id)

    def _held_residences(self) -> list[str]:
        claimed = list(self._residences.items())
        return [name for name, own in claimed if self._handovers.get(name, Resident) == own]

    def _authorised(self) -> Order:
        """Whoever can reach Temporal can ask. Only the store says what was approved."""
        order = self._handovers.get(order_name(self._invocation.id), Order)
        if order is None or not order.run or self._is_over():
            raise RefusedError(f"Plan {self._plan.id} is not being run by this invocation.")
        return order

    def _begin(self, step: str, task: Task) -> Attempt:
        ledger = self._ledger
        with self._recording:
            ledger.catch_up()
            if task.acts:
                if self._is_over():
                    raise CutShortError
                ledger.begin(step, self._worker)
            return ledger.attempt(step)

    @contextmanager
    def _turn(self, id: str, stopper: Stopper) -> Iterator[Action]:
        """The conductor gives sites their turns too, but a new one knows nothing of the last's."""
        site = self._plan.sites[id]
        sharing = (o for o, one in self._plan.sites.items() if {*one.resources} & {*site.resources})
        rivals = set(sharing) - {id}

        def has_room() -> bool:
            is_full = id in self._actions and self._busy[id] >= self._actions[id].capacity
            return not (is_full or any(self._busy[rival] for rival in rivals))

        with self._changed:
            while not (self._is_closed or stopper.is_stopped or has_room()):
                self._changed.wait(1)
            if self._is_closed or stopper.is_stopped:
                raise CutShortError
            for rival in rivals:
                self._release(rival)
            if id not in self._actions:
                jobs = self._order.jobs if stays_put(site) else self._jobs
                self._actions |= self._prepared()([id], self._ledger, jobs)
            self._holding.add(id)
            self._busy[id] += 1
            self._stoppers.append(stopper)
        try:
            yield self._actions[id]
        finally:
            with self._changed:
                self._busy[id] -= 1
                self._stoppers = [one for one in self._stoppers if one is not stopper]
                self._changed.notify_all()

    def _prepared(self) -> Opener:
        if self._opener is None:
            # A worker with other code scans that into the store, and must not while another looks.
            with self._runs.locks.turn("fresh"):
                self._opener = self._project.prepare(self._plan)
        return self._opener

    def _release(self, site: str) -> None:
        if site in self._holding:
            self._holding.remove(site)
            self._warnings += self._actions[site].release()
