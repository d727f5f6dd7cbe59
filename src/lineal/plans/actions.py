"""What the executor needs of whatever does a step's work."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Protocol

from lineal.model.plans import Gate, Plan, Step
from lineal.model.runs import Outcome
from lineal.plans.progress import Task


class Attempt:
    """One call of an action. `key` is the step's idempotency key, and `number` counts from 1."""

    def __init__(self, run: str, key: str, number: int) -> None:
        self.run, self.key, self.number = run, key, number
        # Set once its time is up, or the run is interrupted.
        self.stopped = threading.Event()
        self.timed_out = False
        self._lock = threading.Lock()
        self._stoppers: list[Callable[[], None]] = []

    @contextmanager
    def stopping(self, stop: Callable[[], None]) -> Iterator[None]:
        """If the attempt is stopped meanwhile, `stop` is called, from another thread."""
        with self._lock:
            self._stoppers.append(stop)
            is_late = self.stopped.is_set()
        try:
            if is_late:
                stop()
            yield
        finally:
            with self._lock:
                self._stoppers.remove(stop)

    def stop(self) -> None:
        with self._lock:
            self.stopped.set()
            stoppers = list(self._stoppers)
        for stop in stoppers:
            stop()


class Action(Protocol):
    """Serves one site of one plan. Up to `capacity` threads call it at once."""

    capacity: int

    def perform(self, step: Step, gates: Sequence[Gate], attempt: Attempt) -> Outcome:
        """Do the step's work, then run `gates`. It must be safe to repeat under the same key."""

    def inspect(self, step: Step, gates: Sequence[Gate], attempt: Attempt) -> Outcome:
        """Run `gates`, and change nothing."""

    def release(self) -> Sequence[str]:
        """Let go of the site's resources, and return any warnings. More steps may follow."""

    def interrupt(self) -> None:
        """Let go at once, as the run is ending. Each attempt under way is stopped as well."""


class Delegate(ABC):
    """Stands for an action in a worker, which records and times each attempt as it starts it."""

    capacity: int

    @abstractmethod
    def call(self, step: Step, task: Task) -> Outcome: ...

    @abstractmethod
    def release(self) -> Sequence[str]: ...

    @abstractmethod
    def interrupt(self) -> None:
        """Every call under way returns."""


class Catalogs(Protocol):
    """The catalogs that a plan of any kind may be bound to, and write back to."""

    def ensure_fresh(self, plan: Plan) -> None:
        """Raise if what the plan was compiled from has changed there."""

    def actions(self, plan: Plan) -> Mapping[str, Action]:
        """For the sites of its write-backs."""
