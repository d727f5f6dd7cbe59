"""Hand tasks to actions: within their room and their resources."""

import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Any

from lineal.model.plans import Site
from lineal.model.runs import Outcome
from lineal.plans.actions import Action, Attempt, Delegate
from lineal.plans.calling import call_action
from lineal.plans.progress import Progress, Task


@dataclass(frozen=True, slots=True)
class _Call:
    progress: Progress
    task: Task
    attempt: Attempt


class Dispatcher:
    """`begin` is told of each task just before it starts, and gives its attempt.

    Once `halt` has an exception, that is raised in the place of any more work.
    """

    def __init__(
        self,
        sites: Mapping[str, Site],
        actions: Mapping[str, Action | Delegate],
        jobs: int | None,
        begin: Callable[[Progress, Task], Attempt],
        halt: Future[Any],
    ) -> None:
        self._sites, self._actions, self._begin, self._halt = sites, actions, begin, halt
        self._jobs = jobs or max(1, sum(action.capacity for action in actions.values()))
        self._pool = ThreadPoolExecutor(self._jobs)
        self._ready: dict[str, deque[Progress]] = {site: deque() for site in actions}
        self._later: list[tuple[float, Progress]] = []
        self._running: dict[Future[Outcome], _Call] = {}
        self._busy: Counter[str] = Counter()
        self._holders: dict[str, str] = {}
        self.warnings: list[str] = []

    def add(self, progress: Progress, delay: float = 0) -> None:
        """Queue the first of its tasks."""
        if delay:
            self._later.append((time.monotonic() + delay, progress))
        else:
            self._ready[progress.tasks[0].site].append(progress)

    def start(self) -> bool:
        """Start all that can start, and say whether any task is under way or waits to be."""
        self._heed_halt()
        now, later, self._later = time.monotonic(), self._later, []
        for due, progress in later:
            self.add(progress, max(0, due - now))
        free = [site for site in self._ready if not self._sites[site].resources]
        for site in self._ready:
            if site not in free:
                self._fill(site)
        # What takes no turns may take hours, and others may want the warehouse meanwhile.
        if self._later or any(self._ready[site] or self._busy[site] for site in free):
            for site in set(self._holders.values()):
                if self._is_idle(site):
                    self._release(site)
        for site in free:
            self._fill(site)
        return bool(self._running or self._later)

    def finished(self) -> Iterator[tuple[Progress, Task, Outcome]]:
        """Wait until a task ends, or it is time for something."""
        due = min((due for due, _ in self._later), default=None)
        seconds = None if due is None else max(0, due - time.monotonic())
        for future in wait([*self._running, self._halt], seconds, FIRST_COMPLETED).done:
            self._heed_halt()
            call = self._running.pop(future)
            self._busy[call.task.site] -= 1
            yield call.progress, call.task, future.result()

    def close(self) -> None:
        self._pool.shutdown()
        for action in self._actions.values():
            self.warnings += action.release()

    def interrupt(self) -> None:
        for action in self._actions.values():
            action.interrupt()
        for call in self._running.values():
            call.attempt.stop()
        self._pool.shutdown()

    def _fill(self, site: str) -> None:
        queue = self._ready[site]
        while queue and self._has_room(site) and self._hold(site):
            progress = queue.popleft()
            task, step = progress.tasks.popleft(), progress.step
            attempt = self._begin(progress, task)
            self._busy[site] += 1
            if isinstance(action := self._actions[site], Delegate):
                future = self._pool.submit(action.call, step, task)
            else:
                future = self._pool.submit(call_action, action, step, task, attempt)
            self._running[future] = _Call(progress, task, attempt)

    def _heed_halt(self) -> None:
        if self._halt.done():
            self._halt.result()

    def _has_room(self, site: str) -> bool:
        return len(self._running) < self._jobs and self._busy[site] < self._actions[site].capacity

    def _is_idle(self, site: str) -> bool:
        return not (self._busy[site] or self._ready[site])

    def _hold(self, site: str) -> bool:
        """Give the site its resources. A holder keeps them while it has work: starting is slow."""
        resources = self._sites[site].resources
        others = {self._holders.get(resource, site) for resource in resources} - {site}
        if not all(map(self._is_idle, others)):
            return False
        for other in sorted(others):
            self._release(other)
        self._holders |= dict.fromkeys(resources, site)
        return True

    def _release(self, site: str) -> None:
        self.warnings += self._actions[site].release()
        self._holders = {name: holder for name, holder in self._holders.items() if holder != site}
