"""Be a worker for Temporal. It is no part of the Python API."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial

from lineal.config import load_config
from lineal.model.plans import Plan
from lineal.model.runs import Run
from lineal.plans.runs import Handing, Opener, Runs
from lineal.plans.temporal.link import Link, linked
from lineal.plans.temporal.messages import Order
from lineal.plans.temporal.worker import working
from lineal.workspace.plans import PlanOperations


class WorkerProject(PlanOperations):
    """A `Project` for the worker's activities."""

    @property
    def own_runs(self) -> Runs:
        return self._runs()

    def prepare(self, plan: Plan) -> Opener:
        return self._prepare(plan)

    def conduct(
        self, plan: Plan, order: Order, handing: Handing, started: Callable[[str], None]
    ) -> Run:
        request = self._request(plan, order.by.name, order.jobs, order.done, order.step)
        recording = self._act_as(order.by)._recording_run(plan, started)
        with nullcontext(started) if handing.takes_over else recording as told:
            return self._carry(plan, replace(request, handing=handing, started=told))

    @contextmanager
    def working(
        self, queues: Collection[str], jobs: int, grace: float, metrics: str | None
    ) -> Iterator[tuple[Link, Callable[[], None]]]:
        """The function waits for as long as the worker works."""
        with linked(load_config(self.root).temporal, metrics) as link:
            opened = partial(WorkerProject, self.root)
            with working(link, self._store(create=True), opened, queues, jobs, grace) as wait:
                yield link, wait
