"""Commit events: a request's with its share of the graph, a file's batch by batch."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from lineal.model.history import IngestReport, Rejection, Write
from lineal.scan.collector import Collector
from lineal.sources.openlineage.events import BadEventError, Event, read_event
from lineal.store.database import Store
from lineal.store.events import EventLog

_SUBJECTS_AT_ONCE = 2_000


class StoreRecorder:
    """Events are durable at once. The graph follows on `settle`, or after a crash on the next."""

    def __init__(self, open_store: Callable[[], Store]) -> None:
        self._open_store = open_store

    def events(self, events: Sequence[Event]) -> int:
        with self._open_store().writing_graph() as connection:
            collector = Collector(connection)
            new = collector.add_events(events)
            collector.postpone()
            return new

    def writes(self, writes: Sequence[Write]) -> int:
        with self._open_store().writing_graph() as connection:
            return Collector(connection).add_writes(writes)

    def settle(self, progress: Callable[[str, int, int], None]) -> None:
        store, done = self._open_store(), 0
        with store.reading() as connection:
            total = taken = EventLog(connection).count_pending()
        while taken:
            with store.writing_graph() as connection:
                done += (taken := Collector(connection).derive_pending(_SUBJECTS_AT_ONCE))
            progress("Joining jobs and datasets", min(done, total), total)


def ingest(
    open_store: Callable[[], Store], given: Iterable[Mapping[str, Any] | str | bytes]
) -> IngestReport:
    """In one transaction, so that the graph has an event as soon as the log does."""
    events, rejected, new = list[Event](), list[Rejection](), 0
    for index, one in enumerate(given):
        try:
            events.append(read_event(one))
        except BadEventError as error:
            rejected.append(Rejection(index, str(error)))
    if events:
        with open_store().writing_graph() as connection:
            collector = Collector(connection)
            new = collector.add_events(events)
            collector.derive()
    return IngestReport(len(events) + len(rejected), new, tuple(rejected))
