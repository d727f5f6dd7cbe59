"""The locks that keep runs apart, from each other and from whoever looks at the warehouse.

The operating system holds each, and so frees it when its holder dies.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from lineal.model.errors import RefusedError
from lineal.store.database import Store

_OF_A_PLAN = "[0-9a-f]" * 16 + ".lock"


class AlreadyRunningError(RefusedError):
    """Another process has the plan."""


@dataclass(frozen=True, slots=True)
class Locks:
    store: Store
    state: Path

    def turn(self, name: str) -> AbstractContextManager[object]:
        """A lock that is waited for."""
        return self._file(name)

    @contextmanager
    def running(self, plan: str) -> Iterator[None]:
        lock = self._file(plan)
        try:
            lock.acquire(timeout=0.2)
        except Timeout:
            message = f"Plan {plan} is already running in another process."
            hint = "Wait for it; `lineal runs` shows how it ends."
            raise AlreadyRunningError(message, hint) from None
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def between_runs(self, give_way: Callable[[], None] | None = None) -> Iterator[None]:
        """Refuses if a run is under way. One that starts meanwhile waits, in `wait_for_the_way`.

        `give_way` is then called, from another thread.
        """
        over = threading.Event()

        def watch(tell: Callable[[], None]) -> None:
            while not over.wait(0.25):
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

    def _file(self, name: str) -> FileLock:
        (self.state / "locks").mkdir(exist_ok=True)
        return FileLock(self.state / "locks" / f"{name}.lock")

    def _under_way(self) -> str | None:
        for path in (self.state / "locks").glob(_OF_A_PLAN):
            try:
                with self.running(path.stem):
                    pass
            except AlreadyRunningError:
                return path.stem
        return None
