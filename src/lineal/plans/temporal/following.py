"""Hand a plan to Temporal, and follow its run in the store."""

import secrets
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from temporalio.client import WorkflowExecutionStatus, WorkflowHandle
from temporalio.service import RPCError, RPCStatusCode

from lineal.config import Config
from lineal.model.access import Identity
from lineal.model.errors import InputError, LinealError, StoreError
from lineal.model.plans import Plan
from lineal.model.runs import Run
from lineal.model.words import command, some, span
from lineal.plans.leases import end_lease, lease_of
from lineal.plans.ledger import Ledger
from lineal.plans.runs import Request, Runs
from lineal.plans.temporal import messages
from lineal.plans.temporal.link import Link
from lineal.plans.temporal.messages import Ending, Invocation, Order, Start, ending_name, order_name
from lineal.plans.temporal.queues import DEFAULT, Queue, Routes
from lineal.store.handovers import Handovers

_LOOK_SECONDS = 0.1
# Between two questions to Temporal about the workflow and its workers.
_ASK_SECONDS = 3


class Follower:
    def __init__(
        self, link: Link, runs: Runs, plan: Plan, config: Config, say: Callable[[str], None]
    ) -> None:
        self._link, self._runs, self._plan, self._say = link, runs, plan, say
        self._routes, self._patience = Routes(plan, config, runs.root), config.temporal.timeout
        self._handovers = Handovers(runs.store, plan.id)
        self._steps = {step.id: step for step in plan.all_steps}
        self._workflow: WorkflowHandle[Any, Any] = link.client.get_workflow_handle(
            f"lineal/{runs.store.id}/{plan.id}"
        )
        self._said: set[str] = set()

    def run(self, request: Request, who: Identity) -> Run:
        """If Temporal has the run already, and nothing more is asked, it is only followed."""
        invocation = self._under_way()
        if invocation and not (request.confirmed or request.step):
            self._say("The run is under way on Temporal. Following it.")
        else:
            invocation = self._order(request, who, is_next=bool(invocation))
        try:
            ending = self._follow(invocation, request)
        except KeyboardInterrupt:
            if not self._withdraw(invocation):
                self._say("Stopping the run on Temporal.")
                self._cancel()
            raise
        if ending.failure:
            raise ending.failure.error
        if ending.run is None:
            hint = f"Resume it with `lineal run {self._plan.id} --engine temporal`."
            raise LinealError("The run was stopped.", hint)
        return self._with_evidence_here(ending.run)

    def stop(self) -> bool:
        """Says whether Temporal had the run."""
        if not self._under_way():
            return False
        self._cancel()
        return True

    def _with_evidence_here(self, run: Run) -> Run:
        vault = self._runs.vault
        name = Path(run.evidence).name
        (folder,) = (one for one in vault.seals(run.id) if Path(one).name == name)
        try:
            return replace(run, evidence=str(vault.local(folder)))
        except InputError as error:
            return replace(run, warnings=(*run.warnings, error.with_hint))

    def _order(self, request: Request, who: Identity, *, is_next: bool) -> str:
        plan = self._plan
        if not is_next:
            # An orchestrator starts several steps at once, and the workflow takes them in turn.
            with nullcontext() if request.step else self._runs.locks.running(plan.id):
                self._runs.approvals.in_force(plan)
        self._await_workers()
        id = messages.invocation_id(time.time(), secrets.token_hex(4))
        order = Order(who, request.jobs, tuple(request.confirmed), request.step)
        self._handovers.put(order_name(id), order)
        self._link.wait(
            self._link.client.start_workflow(
                messages.RUN,
                Start(plan.id, self._patience),
                id=self._workflow.id,
                task_queue=Queue(self._runs.store.id, self._routes.conductor).runs,
                start_signal=messages.RESUME,
                start_signal_args=[Invocation(plan.id, id, self._patience, request.jobs)],
                static_summary=f"lineal {plan.kind}",
            )
        )
        return id

    def _follow(self, invocation: str, request: Request) -> Ending:
        ledger: Ledger | None = None
        place, is_open = 0, True
        asked = busy = time.monotonic()
        while True:
            try:
                ending = self._handovers.get(ending_name(invocation), Ending)
                lease = lease_of(self._runs.store, self._plan.id)
                order = None if ledger else self._handovers.get(order_name(invocation), Order)
                if order and order.run:
                    ledger, place = Ledger(self._runs.store, order.run), order.since
                    request.started(order.run)
                if ledger:
                    ledger.catch_up()
                    self._report(ledger, place, request)
                    place = ledger.place
            except StoreError as error:
                self._say_once(f"{error.message} Waiting for it.")
                time.sleep(1)
                continue
            # Until its lease has ended, the plan could not be run again.
            if (ending and not (lease and lease.invocation == invocation)) or not is_open:
                return ending or Ending()
            if time.monotonic() - asked > _ASK_SECONDS:
                is_open, asked = self._look_at_temporal(), time.monotonic()
                if ledger or lease:
                    busy = asked
                elif asked - busy > 2 * self._patience and self._withdraw(invocation):
                    raise self._unattended([self._routes.conductor])
            time.sleep(_LOOK_SECONDS)

    def _withdraw(self, invocation: str) -> bool:
        """Take an order back, unless a worker has it."""
        if self._is_taken(invocation):
            return False
        self._handovers.remove(order_name(invocation))
        return not self._is_taken(invocation)

    def _is_taken(self, invocation: str) -> bool:
        return self._handovers.get(messages.taken_name(invocation), Invocation) is not None

    def _unattended(self, queues: list[str]) -> InputError:
        options = [word for name in queues if queues != [DEFAULT] for word in ("--queue", name)]
        return InputError(
            f"{_no_worker(queues)} Nothing was run.",
            f"Start `{command('worker', *options)}` in a checkout that has the same store.",
        )

    def _look_at_temporal(self) -> bool:
        """Says whether the workflow may still be open."""
        try:
            if unserved := self._unserved():
                self._say_once(f"{_no_worker(unserved)} The run waits for one.")
            return self._is_open()
        except RPCError:
            self._say_once("Temporal does not answer. The run goes on when it is back.")
            return True

    def _report(self, ledger: Ledger, since: int, request: Request) -> None:
        for id in ledger.changed_since(since):
            request.report(ledger.recent[id] or ledger.unsettled(self._steps[id], "running"))

    def _await_workers(self) -> None:
        """A recovery must not start by surprise, hours later, when a worker turns up."""
        started = time.monotonic()
        while unserved := self._unserved():
            waited = time.monotonic() - started
            if waited > self._patience:
                raise self._unattended(unserved)
            if waited > _ASK_SECONDS:
                self._say_once(f"{_no_worker(unserved)} Waiting up to {span(self._patience)}.")
            time.sleep(0.25)

    def _unserved(self) -> list[str]:
        queues = (Queue(self._runs.store.id, name) for name in sorted(self._routes.needed))
        return [queue.name for queue in queues if not self._link.has_workers(queue.runs)]

    def _cancel(self) -> None:
        try:
            self._link.wait(self._workflow.cancel())
        except RPCError as error:
            if error.status != RPCStatusCode.NOT_FOUND:
                raise
        deadline = time.monotonic() + 3 * self._patience
        while self._is_open():
            if time.monotonic() > deadline:
                self._say("No worker has answered, so the run's evidence is not sealed.")
                break
            time.sleep(_LOOK_SECONDS)
        # If no worker was conducting it, this is how those at its steps learn of it.
        end_lease(self._runs.store, self._plan.id)

    def _under_way(self) -> str | None:
        lease = lease_of(self._runs.store, self._plan.id)
        return lease.invocation if lease and self._is_open() else None

    def _is_open(self) -> bool:
        try:
            described = self._link.wait(self._workflow.describe())
        except RPCError as error:
            if error.status != RPCStatusCode.NOT_FOUND:
                raise
            return False
        return described.status == WorkflowExecutionStatus.RUNNING

    def _say_once(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._say(text)


def _no_worker(queues: list[str]) -> str:
    return f"No worker serves the queue{'s' * (len(queues) > 1)} {some(queues)}."
