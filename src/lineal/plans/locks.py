"""The locks that keep runs apart, from each other and from whoever looks at the warehouse.

The operating system holds each, or else the PostgreSQL that has the store, and so frees it when
its holder dies.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, cast

from filelock import FileLock, Timeout

from lineal.model.errors import AlreadyRunningError, RefusedError, StoreError
from lineal.model.stamps import digest
from lineal.plans.leases import is_leased, leased_plans
from lineal.store.database import Store

if TYPE_CHECKING:
    from lineal.store.postgres.database import PostgresStore

_OF_A_PLAN = "[0-9a-f]" * 16 + ".lock"
# Whoever only asks whether a plan is running holds its lock for less than this.
_GLANCE_SECONDS = 0.2


@dataclass(frozen=True, slots=True)
class Locks:
    store: Store
    state: Path

    def turn(self, name: str) -> AbstractContextManager[object]:
        """A lock that is waited for. It keeps out other threads too, and is not reentrant."""
        return self._server.turn(name) if self._server else self._file(name)

    @contextmanager
    def running(self, plan: str) -> Iterator[None]:
        server = self._server
        with server.running(plan, _GLANCE_SECONDS) if server else self._try(plan) as is_had:
            if not is_had:
                message = f"Plan {plan} is already running in another process."
                hint = "Wait for it; `lineal runs` shows how it ends."
                raise AlreadyRunningError(message, hint)
            yield

    @contextmanager
    def alone(self, plan: str) -> Iterator[None]:
        """As `running`, and it also refuses while Temporal has the plan with no worker."""
        with self.running(plan):
            if is_leased(self.store, plan):
                raise AlreadyRunningError(
                    f"Plan {plan} is already running on Temporal, and is between two workers.",
                    f"Follow it with `lineal run {plan} --engine temporal`.",
                )
            yield

    def acting(self, run: str, step: str) -> AbstractContextManager[object]:
        """A worker holds it at a step, since one that is taken for lost may only be slow."""
        return self.turn(f"step-{digest(run, step)[:12]}")

    @contextmanager
    def between_runs(self, give_way: Callable[[], None] | None = None) -> Iterator[None]:
        """Refuses if a run is under way. One that starts meanwhile waits, in `wait_for_the_way`.

        `give_way` is then called, from another thread.
        """
        over = threading.Event()

        def watch(tell: Callable[[], None]) -> None:
            while not over.wait(0.25):
                with suppress(StoreError):  # The store may be restarting.
                    if self._under_way() and not over.is_set():
                        tell()
                        break

        with self.turn("between"):
            if plan := self._under_way():
                message = f"A run of plan {plan} is under way."
                raise RefusedError(message, "Wait for it to end, or stop it.")
            if give_way:
                threading.Thread(target=watch, args=(give_way,), daemon=True).start()
            try:
                yield
            finally:
                over.set()

    def wait_for_the_way(self) -> None:
        """For a run that holds its plan's lock: a reader would keep it out of a DuckDB file."""
        with self.turn("between"):
            pass

    @property
    def _server(self) -> "PostgresStore | None":
        return cast("PostgresStore", self.store) if self.store.is_shared else None

    @contextmanager
    def _try(self, name: str) -> Iterator[bool]:
        lock = self._file(name)
        with suppress(Timeout):
            lock.acquire(timeout=_GLANCE_SECONDS)
        try:
            yield lock.is_locked
        finally:
            lock.release()

    def _file(self, name: str) -> FileLock:
        (self.state / "locks").mkdir(exist_ok=True)
        return FileLock(self.state / "locks" / f"{name}.lock")

    def _under_way(self) -> str | None:
        files = (path.stem for path in (self.state / "locks").glob(_OF_A_PLAN))
        for plan in self._server.claimed_plans() if self._server else files:
            try:
                with self.running(plan):
                    pass
            except AlreadyRunningError:
                return plan
        return next(leased_plans(self.store), None)
