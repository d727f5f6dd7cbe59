"""Carry one invocation of a run in a worker, or take it over from one that was lost."""

import logging
import threading
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace

from temporalio.service import RPCError

from lineal.config import load_config
from lineal.model.access import Identity
from lineal.model.errors import (
    AlreadyRunningError,
    ErrorInTransit,
    LinealError,
    RefusedError,
    StoreError,
)
from lineal.plans.leases import end_lease, is_leased_to, take_lease
from lineal.plans.ledger import Ledger
from lineal.plans.runs import Handing
from lineal.plans.standing import standing
from lineal.plans.temporal import messages
from lineal.plans.temporal.delegates import Delegation
from lineal.plans.temporal.hosting import Project
from lineal.plans.temporal.link import Link
from lineal.plans.temporal.messages import Ending, Invocation, Order, ending_name, order_name
from lineal.plans.temporal.queues import Routes
from lineal.store.handovers import Handovers

log = logging.getLogger("lineal.worker")

# Whoever can signal a workflow is known to Temporal, and not to Lineal.
_SIGNALLER = Identity("a signal in Temporal", ("operator",), "temporal")
# In units of a worker's patience: one to be missed, and the rest for the next to start.
_LEASE = 3
_KEPT_SECONDS = 30 * 24 * 3600


class HandedOnError(Exception):
    """This worker leaves the run as it is, for another."""


class Conductor:
    def __init__(self, link: Link, project: Project, invocation: Invocation) -> None:
        self._link, self._project, self._invocation = link, project, invocation
        self._store = project.own_runs.store
        self._handovers = Handovers(self._store, invocation.plan)
        self._is_over, self._leasing = threading.Event(), threading.Lock()

    def conduct(self, halt: Future[None]) -> bool:
        """Says whether a manual step waits. It raises only what another try may get past."""
        id = self._invocation.id
        if not self._handovers.get(ending_name(id), Ending):
            try:
                ending = self._ending(halt)
            finally:
                with self._leasing:
                    self._is_over.set()
            self._handovers.put(ending_name(id), ending)
        if self._has_lease():
            end_lease(self._store, self._invocation.plan)
        self._handovers.remove(messages.working_name(id))
        old = messages.invocation_id(int(id[:10]) - _KEPT_SECONDS, "")
        for name in (order_name, ending_name, messages.working_name):
            self._handovers.remove_between(name("0"), name(old))
        return self._is_waiting()

    def _ending(self, halt: Future[None]) -> Ending:
        invocation, project = self._invocation, self._project
        done = (invocation.done,) if invocation.done else ()
        self._handovers.put(messages.taken_name(invocation.id), invocation)
        order = self._handovers.get(order_name(invocation.id), Order)
        try:
            if not (order or done) or (order and order.run and not self._has_lease()):
                raise RefusedError(
                    f"Plan {invocation.plan} was stopped, undone or run elsewhere meanwhile.",
                    "`lineal runs` shows how it stands.",
                )
            order = order or Order(_SIGNALLER, invocation.jobs, done)
            plan, root = project.plan(invocation.plan), project.own_runs.root
            record = project.own_runs.latest(plan.id)
            if record and (record.id, record.status) == (order.run, "succeeded"):
                # The worker before was lost just as it had sealed the evidence.
                ended = standing(project.own_runs, record, plan)
                return Ending(ended.as_run(record.evidence or ""))
            routes = Routes(plan, load_config(root), root)
            delegation = Delegation(self._link, self._store, invocation, routes, halt)
            delegates = None if plan.kind == "drill" else delegation.delegates
            handing = Handing(halt, delegates, order.run)
            try:
                run = project.conduct(plan, order, handing, lambda id: self._started(id, order))
            except KeyboardInterrupt:
                delegation.release("")  # The warehouse is free when the run has stopped.
                raise
        except KeyboardInterrupt:
            log.info("The run of plan %s was stopped.", invocation.plan)
            return Ending()
        except (HandedOnError, RPCError, StoreError):
            raise
        except LinealError as error:
            # Of two workers, one may not yet know that it is taken for lost.
            if isinstance(error, AlreadyRunningError) and self._has_lease():
                raise
            log.warning("Plan %s was not run. %s", invocation.plan, error.message)
            return Ending(failure=ErrorInTransit.of(error))
        except Exception as error:
            log.exception("The run of plan %s met a fault in Lineal.", invocation.plan)
            hint = "The worker's log says where. Please report it. The run can be resumed."
            fault = LinealError(f"The run met a fault in Lineal: {type(error).__name__}.", hint)
            return Ending(failure=ErrorInTransit.of(fault))
        log.info("Run %s has ended: %s.", run.id, run.status)
        return Ending(run)

    def _started(self, run: str, order: Order) -> None:
        invocation = self._invocation
        log.info("%s run %s.", "Taking over" if order.run else "Conducting", run)
        self._renew()
        if not order.run:
            since = Ledger(self._store, run).place
            self._handovers.put(order_name(invocation.id), replace(order, run=run, since=since))

        def keep() -> None:
            while not self._is_over.wait(invocation.patience / 2):
                with self._leasing, suppress(LinealError):  # The store may be back next time.
                    if not self._is_over.is_set() and self._has_lease():
                        self._renew()

        threading.Thread(target=keep, name="lease", daemon=True).start()

    def _renew(self) -> None:
        invocation = self._invocation
        take_lease(self._store, invocation.plan, invocation.id, _LEASE * invocation.patience)

    def _has_lease(self) -> bool:
        return is_leased_to(self._store, self._invocation.plan, self._invocation.id)

    def _is_waiting(self) -> bool:
        run = self._project.own_runs.latest(self._invocation.plan)
        if run is None or run.status == "succeeded":
            return False
        return any(one.status == "waiting" for one in Ledger(self._store, run.id).last.values())
