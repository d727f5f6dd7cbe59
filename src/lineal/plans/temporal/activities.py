"""What a worker does for Temporal: each on a thread of its own, with a heartbeat."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

from temporalio import activity
from temporalio.exceptions import ApplicationError
from temporalio.service import RPCError

from lineal.model.errors import LinealError, StoreError
from lineal.model.runs import Outcome
from lineal.plans.temporal import messages
from lineal.plans.temporal.conducting import Conductor, HandedOnError
from lineal.plans.temporal.hosting import CutShortError, Hosted, OpenProject, Stopper
from lineal.plans.temporal.link import Link
from lineal.plans.temporal.messages import Call, Invocation, working_name
from lineal.store.database import Store
from lineal.store.handovers import Handovers

T = TypeVar("T")

log = logging.getLogger("lineal.worker")

BEAT_SECONDS = 0.5
# Work that is done is not done again only because the store is restarting.
_STORE_SECONDS = 120


class Activities:
    """`own_queue` is one that no other worker takes from."""

    def __init__(
        self, link: Link, store: Store, opened: OpenProject, own_queue: str, jobs: int
    ) -> None:
        self._link, self._store, self._opened = link, store, opened
        self._own_queue, self._jobs = own_queue, jobs
        self._hosted: dict[str, Hosted] = {}
        self._hosting = threading.Lock()
        self.is_leaving = False

    @activity.defn(name=messages.CONDUCT)
    async def conduct(self, invocation: Invocation) -> bool:
        halt: Future[None] = Future()

        def stop(is_asked: bool) -> None:
            if not halt.done():
                halt.set_exception(KeyboardInterrupt() if is_asked else HandedOnError())

        def conduct() -> bool:
            with self._opened() as project:
                return Conductor(self._link, project, invocation).conduct(halt)

        return await _beating(conduct, stop, lambda: self.is_leaving)

    @activity.defn(name=messages.WORK)
    async def work(self, call: Call) -> str:
        stopper, handovers = Stopper(), Handovers(self._store, call.invocation.plan)
        name = working_name(call.invocation.id, call.name)

        def stop(is_asked: bool) -> None:
            # A campaign's fault can only be stopped with its copy.
            if is_asked or self.is_leaving:
                self._drop(call.invocation.id)
            stopper.stop()

        def work() -> str:
            hosted = self._host(call.invocation)
            with hosted.alone_at(call):
                if handovers.get(name, Outcome) is None:
                    outcome = _outcome(hosted, call, stopper)
                    _persistently(lambda: handovers.put(name, outcome))
            if self.is_leaving:
                hosted.release_idle()
            return ""

        return await _beating(work, stop)

    @activity.defn(name=messages.CLAIM)
    async def claim(self, _call: Call) -> str:
        return self._own_queue

    @activity.defn(name=messages.RELEASE)
    async def release(self, call: Call) -> str:
        def release() -> str:
            hosted = self._hosted.get(call.invocation.id)
            if not call.site:
                self._drop(call.invocation.id)
            elif warnings := hosted and hosted.release(call.site):
                name = working_name(call.invocation.id, call.name)
                said = Outcome(output={"warnings": warnings})
                Handovers(self._store, call.invocation.plan).put(name, said)
            return ""

        return await _beating(release, lambda _: None)

    def tend(self) -> None:
        """Let go of what invocations that are over have left."""
        for id, hosted in list(self._hosted.items()):
            with suppress(LinealError):  # The store may be back next time.
                if hosted.tend():
                    self._drop(id)
                elif self.is_leaving:
                    hosted.release_idle()

    def close(self) -> None:
        for id in list(self._hosted):
            self._drop(id)

    def _host(self, invocation: Invocation) -> Hosted:
        with self._hosting:
            if invocation.id not in self._hosted:
                name = self._link.client.identity
                self._hosted[invocation.id] = Hosted(self._opened, invocation, name, self._jobs)
            return self._hosted[invocation.id]

    def _drop(self, invocation: str) -> None:
        with self._hosting:
            hosted = self._hosted.pop(invocation, None)
        if hosted:
            hosted.close()


def _outcome(hosted: Hosted, call: Call, stopper: Stopper) -> Outcome:
    try:
        outcome = hosted.work(call, stopper)
    except (LinealError, CutShortError):
        raise
    except Exception as error:
        log.exception("A step met a fault in Lineal. Please report it.")
        said = f"It met a fault in Lineal: {type(error).__name__}. The worker's log says where."
        return Outcome(error=said)
    if call.acts:
        how = "has failed" if outcome.failed else "is done"
        log.info("Step %s of plan %s %s.", call.step, call.invocation.plan, how)
    return outcome


def _persistently(write: Callable[[], None]) -> None:
    deadline = time.monotonic() + _STORE_SECONDS
    while True:
        try:
            return write()
        except StoreError:
            if time.monotonic() > deadline:
                raise
            time.sleep(1)


async def _beating(
    work: Callable[[], T],
    stop: Callable[[bool], None],
    is_unwanted: Callable[[], bool] = lambda: False,
) -> T:
    """`stop` is told whether someone asked for that. Even so, it returns only once `work` has."""
    done, cancelled, is_stopped = _on_a_thread(work), False, False
    while not done.done():
        activity.heartbeat()
        try:
            await asyncio.wait([done], timeout=BEAT_SECONDS)
        except asyncio.CancelledError:
            cancelled = True
        if (cancelled or is_unwanted()) and not is_stopped:
            is_stopped = True
            threading.Thread(target=stop, args=(_is_asked(),), daemon=True).start()
    error = done.exception()
    if cancelled and _is_asked():
        raise asyncio.CancelledError
    if error is None:
        return done.result()
    # Temporal's history is no place for a traceback, which may quote data.
    if isinstance(error, LinealError | RPCError):
        log.warning("Work is left for another try. %s", error.message)
        is_final = isinstance(error, LinealError) and not isinstance(error, StoreError)
        is_conduct = activity.info().activity_type == messages.CONDUCT
        raise ApplicationError(error.message[:1000], non_retryable=is_final and not is_conduct)
    if not isinstance(error, HandedOnError | CutShortError):
        log.error("A worker met a fault in Lineal. Please report it.", exc_info=error)
        raise ApplicationError(f"its worker met a fault: {type(error).__name__}")
    raise ApplicationError("its worker stopped it")


def _is_asked() -> bool:
    details = activity.cancellation_details()
    return bool(details and details.cancel_requested)


def _on_a_thread(work: Callable[[], T]) -> "asyncio.Future[T]":
    future: Future[Any] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return asyncio.wrap_future(future)
