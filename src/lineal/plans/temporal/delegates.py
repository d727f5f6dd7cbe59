"""Stand in for a plan's actions, and have workers do what the executor asks of them."""

import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from temporalio.client import WorkflowFailureError, WorkflowHandle
from temporalio.common import WorkflowIDConflictPolicy
from temporalio.exceptions import CancelledError
from temporalio.service import RPCError

from lineal.model.plans import Plan, Step
from lineal.model.runs import Outcome
from lineal.model.stamps import digest
from lineal.plans.actions import Delegate
from lineal.plans.ledger import Ledger
from lineal.plans.progress import Task
from lineal.plans.temporal import messages
from lineal.plans.temporal.link import Link
from lineal.plans.temporal.messages import MOST_TRIES, Call, Invocation, Resident, working_name
from lineal.plans.temporal.queues import Queue, Routes, stays_put
from lineal.store.database import Store
from lineal.store.handovers import Handovers

# Calls of one site that may be with Temporal at once. Workers decide how many of them run.
_OUTSTANDING = 64
# Beyond a step's own time: to open its site, and to wait for its turn there.
_SLACK_SECONDS = 7 * 24 * 3600
_STOPPED = Outcome(error="The run was interrupted.")


class _UnansweredError(Exception):
    """The call was cancelled, or its workers were lost."""


class Delegation:
    """The calls of one invocation. They are cancelled only if `halt` is a `KeyboardInterrupt`.

    Otherwise they go on, for the worker that takes the run over.
    """

    def __init__(
        self, link: Link, store: Store, invocation: Invocation, routes: Routes, halt: Future[None]
    ) -> None:
        self._link, self._store, self._invocation = link, store, invocation
        self._routes, self._halt = routes, halt
        self._handovers = Handovers(store, invocation.plan)
        self._over: Future[None] = Future()
        # The calls that are with each resident, by the name under which the store has it.
        self._outstanding: Counter[str] = Counter()
        self._changed = threading.Condition()

    def delegates(self, plan: Plan, ledger: Ledger, jobs: int | None) -> dict[str, Delegate]:
        return {id: _Site(self, plan, id, ledger, jobs) for id in plan.sites}

    def work(self, plan: Plan, step: Step, task: Task, name: str) -> Outcome:
        started, queue = time.monotonic(), Queue(self._store.id, self._routes.of(task.site, step))
        call = Call(
            messages.WORK,
            queue.faults if plan.fuzz else queue.steps,
            MOST_TRIES,
            self._invocation,
            name,
            task.site,
            step.id,
            task.acts,
            tuple(place for place, gate in enumerate(step.gates) if gate in task.gates),
            min(step.limits.timeout, _SLACK_SECONDS * 50) + _SLACK_SECONDS,
        )
        try:
            if stays_put(plan.sites[task.site]):
                self._ask_resident(call, queue)
            else:
                self._ask(call)
        except _UnansweredError as error:
            return Outcome(error=str(error))
        outcome = self._handovers.get(working_name(self._invocation.id, name), Outcome) or _STOPPED
        # The worker's `waited` is the time that was the step's own, negated.
        return replace(outcome, waited=outcome.waited + time.monotonic() - started)

    def release(self, site: str) -> list[str]:
        """With no site, all of them, for good. Gives any warnings."""
        warnings: list[str] = []
        residents = (self._handovers.get(name, Resident) for name in list(self._outstanding))
        for resident in filter(None, residents):
            name = digest(site, resident.queue, time.time())[:16]
            call = Call(messages.RELEASE, resident.queue, 1, self._invocation, name, site)
            with suppress(_UnansweredError):  # A worker that is gone holds nothing.
                self._ask(call)
                said = self._handovers.get(working_name(self._invocation.id, name), Outcome)
                warnings += said.output["warnings"] if said else ()
        return warnings

    def end(self) -> None:
        if not self._over.done():
            self._over.set_result(None)

    def _ask_resident(self, call: Call, queue: Queue) -> None:
        name = working_name(self._invocation.id, f"resident {queue.name} ")
        for left in reversed(range(MOST_TRIES)):
            with self._resident(name, queue) as resident:
                try:
                    self._ask(replace(call, queue=resident.queue, tries=1, resident=name))
                    return
                except _UnansweredError:
                    if not left or self._over.done():
                        raise
                    with self._changed:
                        if self._handovers.get(name, Resident) == resident:
                            self._handovers.remove(name)

    @contextmanager
    def _resident(self, name: str, queue: Queue) -> Iterator[Resident]:
        with self._changed:
            # One that is shutting down takes no more, but has the warehouse until its calls end.
            while not (resident := self._handovers.get(name, Resident)) and self._outstanding[name]:
                self._changed.wait()
            if resident is None:
                unique = digest(name, time.time())[:16]
                claim = Call(messages.CLAIM, queue.steps, MOST_TRIES, self._invocation, unique)
                self._handovers.put(name, resident := Resident(self._ask(claim)))
            self._outstanding[name] += 1
        try:
            yield resident
        finally:
            with self._changed:
                self._outstanding[name] -= 1
                self._changed.notify_all()

    def _ask(self, call: Call) -> str:
        over = Future[None]() if call.activity == messages.RELEASE else self._over
        if over.done():
            raise _UnansweredError(_STOPPED.error)
        link = self._link
        handle: WorkflowHandle[Any, Any] = link.wait(
            link.client.start_workflow(
                messages.CALL,
                call,
                id=f"lineal/{call.invocation.id}/{call.name}",
                task_queue=Queue(self._store.id, self._routes.conductor).runs,
                id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
                static_summary=f"{call.activity} {call.step or call.site}"[:200],
            )
        )
        answer = link.submit(handle.result())
        either: list[Future[Any]] = [answer, over]
        wait(either, return_when=FIRST_COMPLETED)
        if not answer.done() and self._is_cancelled():
            with suppress(RPCError):  # It may just have ended.
                link.wait(handle.cancel())
            wait([answer], 2 * call.invocation.patience)
        if not answer.done():
            answer.cancel()
            raise _UnansweredError(_STOPPED.error)
        try:
            return str(answer.result())
        except WorkflowFailureError as error:
            raise _UnansweredError(_why(error)) from None

    def _is_cancelled(self) -> bool:
        return self._halt.done() and isinstance(self._halt.exception(), KeyboardInterrupt)


class _Site(Delegate):
    def __init__(
        self, delegation: Delegation, plan: Plan, id: str, ledger: Ledger, jobs: int | None
    ) -> None:
        self._delegation, self._plan, self._id, self._ledger = delegation, plan, id, ledger
        site = plan.sites[id]
        self.capacity = jobs or (1 if stays_put(site) and site.action != "dbt" else _OUTSTANDING)
        self._is_held = False

    def call(self, step: Step, task: Task) -> Outcome:
        # A worker that takes the run over comes to the same name, and so to the same answer.
        ledger, own = self._ledger, task.name
        began = 0 if task.acts else ledger.began.get(step.id, 0)
        name = digest(step.id, own, began, ledger.resumes, ledger.retries[step.id][own])[:24]
        self._is_held = stays_put(self._plan.sites[self._id])
        return self._delegation.work(self._plan, step, task, name)

    def release(self) -> Sequence[str]:
        was_held, self._is_held = self._is_held, False
        return self._delegation.release(self._id) if was_held else []

    def interrupt(self) -> None:
        self._delegation.end()


def _why(failure: WorkflowFailureError) -> str:
    cause: BaseException = failure
    while cause.__cause__:
        cause = cause.__cause__
    if isinstance(cause, CancelledError):
        return "It was cancelled in Temporal."
    return f"No worker saw it through, in up to {MOST_TRIES} tries. The last ended: {cause}"
