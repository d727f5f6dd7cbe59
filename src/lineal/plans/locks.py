"""The locks that keep runs apart, from each other and from whoever looks at the warehouse.

The operating system holds each, and so frees it when its holder dies.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from lineal.model.errors import RefusedError

_OF_A_PLAN = "[0-9a-f]" * 16 + ".lock"


def turn(state: Path, name: str) -> FileLock:
    """A lock that is waited for."""
    (state / "locks").mkdir(exist_ok=True)
    return FileLock(state / "locks" / f"{name}.lock")


@contextmanager
def running(state: Path, plan: str) -> Iterator[None]:
    lock = turn(state, plan)
    try:
        lock.acquire(timeout=0.2)
    except Timeout:
        message = f"Plan {plan} is already running in another process."
        raise RefusedError(message, "Wait for it; `lineal runs` shows how it ends.") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def between_runs(state: Path, give_way: Callable[[], None] | None = None) -> Iterator[None]:
    """Refuses if a run is under way. One that starts meanwhile waits, in `wait_for_the_way`.

    `give_way` is then called, from another thread.
    """
    over = threading.Event()

    def watch(tell: Callable[[], None]) -> None:
        while not over.wait(0.25):
            if _under_way(state) and not over.is_set():
                tell()
                break

    with turn(state, "between"):
        if plan := _under_way(state):
            message = f"A run of plan {plan} is under way."
            raise RefusedError(message, "Wait for it to end, or stop it.")
        if give_way:
            threading.Thread(target=watch, args=(give_way,), daemon=True).start()
        try:
            yield
        finally:
            over.set()


def wait_for_the_way(state: Path) -> None:
    """For a run that holds its plan's lock: a reader would keep it out of a DuckDB file."""
    with turn(state, "between"):
        pass


def _under_way(state: Path) -> str | None:
    for path in (state / "locks").glob(_OF_A_PLAN):
        try:
            with running(state, path.stem):
                pass
        except RefusedError:
            return path.stem
    return None
