"""What the routes work with, from the server's start to its end."""

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, TypeVar

from fastapi import Depends, Request
from starlette.concurrency import run_in_threadpool

from lineal.model.access import Action, Identity
from lineal.model.history import IngestReport, Rejection
from lineal.server.callers import Callers
from lineal.server.console.lookout import Lookout
from lineal.server.metrics import Metrics
from lineal.server.runners import Runners
from lineal.server.writer import Writer
from lineal.workspace import Workspace
from lineal.workspace.oversight import Oversight
from lineal.workspace.views import GraphViews

T = TypeVar("T")

_QUERIES_AT_ONCE = 4


class Services:
    def __init__(self, root: Path, *, is_exposed: bool = False) -> None:
        self.is_exposed, self.is_stopping = is_exposed, False
        self.callers, self.metrics = Callers(root, is_exposed=is_exposed), Metrics()
        # Ingest has connections of its own, so that it never waits for a question's.
        self._root, self._ingesting = root, Workspace(root)
        # For questions, from any thread.
        self.workspace = Workspace(root)
        self.views = GraphViews(root)
        self.writer = Writer(self._ingesting.ingest)
        self.runners = Runners(root)
        self.oversight = Oversight(root)
        self.lookout = Lookout(self.oversight)
        self._turn, self._table_turn = asyncio.Lock(), asyncio.Lock()
        self._query_room = asyncio.Semaphore(_QUERIES_AT_ONCE)

    def own_workspace(
        self, caller: Identity, on_message: Callable[[str], None] | None = None
    ) -> Workspace:
        """For work that is done in someone's name, or keeps state such as a campaign's copy."""
        return Workspace(self._root, on_message=on_message)._act_as(caller)

    def note(self, caller: Identity, action: Action, subject: str = "", detail: str = "") -> None:
        """Add to the audit log."""
        self.callers.doorway.note(caller, action, subject, detail)

    async def in_turn(
        self,
        caller: Identity,
        work: Callable[[Workspace], T],
        on_message: Callable[[str], None] | None = None,
    ) -> T:
        """Work that reads the project or the warehouse queues, and holds no thread as it waits."""

        def alone() -> T:
            with self.own_workspace(caller, on_message) as workspace:
                return work(workspace)

        async with self._turn:
            return await run_in_threadpool(alone)

    async def ingest(self, events: Sequence[bytes]) -> list[Rejection]:
        self.metrics.waiting.inc(len(events))
        try:
            rejected = await self.writer.store(events)
        finally:
            self.metrics.waiting.dec(len(events))
        self.metrics.count_events(len(events), len(rejected))
        return rejected

    async def ingest_table(self, file: bytes) -> IngestReport:
        """A table is a transaction of its own size already, and gains nothing from the writer."""
        async with self._table_turn:
            report = await run_in_threadpool(self._ingesting.ingest_lineage_events, file)
        self.metrics.count_events(report.received, 0)
        return report

    async def as_a_query(self, work: Callable[[Workspace], T]) -> T:
        """Each query has an engine of its own, which may take gigabytes."""
        async with self._query_room:
            return await run_in_threadpool(work, self.workspace)

    def close(self) -> None:
        self.lookout.close()
        self.runners.close()
        self.writer.close()
        self.callers.close()
        self._ingesting.close()
        self.workspace.close()
        self.views.close()
        self.oversight.close()


def services_of(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


# FastAPI would give a plain function a thread of its own for each request.
async def _services(request: Request) -> Services:
    return services_of(request)


Served = Annotated[Services, Depends(_services)]
