"""Take work from Temporal's queues until told to stop, and then hand on what is left."""

import asyncio
import secrets
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import timedelta
from typing import Any

from temporalio.worker import Worker

from lineal.model.errors import UnreachableError
from lineal.plans.temporal.activities import BEAT_SECONDS, Activities
from lineal.plans.temporal.hosting import OpenProject
from lineal.plans.temporal.link import Link
from lineal.plans.temporal.queues import Queue
from lineal.plans.temporal.workflows import CallWorkflow, RunWorkflow
from lineal.store.database import Store

# For activities that only wait, or that limit themselves.
_AMPLE = 1000
_TEND_SECONDS = 1


@contextmanager
def working(
    link: Link, store: Store, opened: OpenProject, queues: Collection[str], jobs: int, grace: float
) -> Iterator[Callable[[], None]]:
    """Gives a function that waits for as long as it works. Steps get `grace` seconds at the end."""
    named = [Queue(store.id, name) for name in dict.fromkeys(queues)]
    own = f"lineal/{store.id}/worker/{secrets.token_hex(6)}"

    def worker(queue: str, slots: int, does: Sequence[Any], flows: Sequence[type] = ()) -> Worker:
        return Worker(
            link.client,
            task_queue=queue,
            activities=does,
            workflows=flows,
            max_concurrent_activities=slots,
            max_concurrent_activity_task_polls=min(slots, 4),
            graceful_shutdown_timeout=timedelta(seconds=grace),
            # A cancellation reaches an activity in the answer to a heartbeat.
            max_heartbeat_throttle_interval=timedelta(seconds=2 * BEAT_SECONDS),
            # A workflow is short to replay, and so need never wait for the worker that last had it.
            max_cached_workflows=0,
        )

    async def make() -> list[Worker]:
        made = [worker(own, _AMPLE, [activities.work, activities.release])]
        for queue in named:
            made += (
                worker(queue.runs, _AMPLE, [activities.conduct], [RunWorkflow, CallWorkflow]),
                worker(queue.steps, jobs, [activities.work, activities.claim]),
                # A fault needs the worker's copy of the data to itself.
                worker(queue.faults, 1, [activities.work]),
            )
        return made

    async def run() -> None:
        async def tend() -> None:
            while True:
                await asyncio.to_thread(activities.tend)
                await asyncio.sleep(_TEND_SECONDS)

        tending = asyncio.create_task(tend())
        try:
            await asyncio.gather(*(one.run() for one in workers))
        finally:
            tending.cancel()

    async def shut_down() -> None:
        await asyncio.gather(*(one.shutdown() for one in workers if not one.is_shutdown))

    def wait() -> None:
        try:
            running.result()
        except RuntimeError as error:
            message = f"Temporal gives this worker no more work: {error.__cause__ or error}."
            raise UnreachableError(message, "Start it again.") from None

    with closing(Activities(link, store, opened, own, jobs)) as activities:
        workers = link.wait(make())
        running = link.submit(run())
        try:
            yield wait
        finally:
            activities.is_leaving = True
            link.wait(shut_down())
