"""Take in lineage events, and tell what they recorded."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from lineal.explore.lookup import find_asset
from lineal.model.errors import InputError
from lineal.model.history import IngestReport, RecordedRun, StoredEvent, Summary
from lineal.store.graph import GraphReader
from lineal.store.history import HistoryReader
from lineal.workspace.folder import Folder


class EventOperations(Folder):
    def ingest(self, events: Any) -> IngestReport:
        """Store OpenLineage events, each a dictionary or its JSON; or an Arrow `lineage_events`.

        A bad OpenLineage event is rejected, and the rest are stored. A bad table raises.
        """
        from lineal.scan.recorder import ingest

        if hasattr(events, "__arrow_c_stream__"):
            return self.ingest_lineage_events(events)
        is_one = isinstance(events, (Mapping, str, bytes))
        return ingest(partial(self._store, create=True), [events] if is_one else events)

    def ingest_lineage_events(self, table: Any) -> IngestReport:
        """Store an Arrow table or data frame, or the bytes of a Parquet or Arrow IPC file."""
        from lineal.scan.recorder import StoreRecorder
        from lineal.sources.feed.arrow import read_writes

        recorder, received, new = StoreRecorder(partial(self._store, create=True)), 0, 0
        for writes in read_writes(table, "The table"):
            received, new = received + len(writes), new + recorder.writes(writes)
        return IngestReport(received, new)

    def lineage_events(self, *assets: str) -> Any:
        """The Arrow table that the export of this name holds."""
        from lineal.explore.exports.lineage_events import table
        from lineal.explore.selection import Selection

        with self._store().reading() as connection:
            return table(Selection(connection, assets))

    def summary(self) -> Summary:
        """What all the events add up to."""
        with self._store().reading() as connection:
            return HistoryReader(connection).summary()

    def recorded_runs(
        self,
        asset: str | None = None,
        *,
        source: str | None = None,
        limit: int | None = 100,
        offset: int = 0,
    ) -> tuple[RecordedRun, ...]:
        """Newest first: all, or an asset's, or those that led from `source` to it."""
        if source is not None and asset is None:
            raise InputError(f"There is no asset for {source} to lead to.", "Name both ends.")
        with self._store().reading() as connection:
            graph = GraphReader(connection)
            target, start = (one and find_asset(graph, one).id for one in (asset, source))
            return tuple(HistoryReader(connection).runs(target, start, limit, offset))

    def events(
        self, *, run: str | None = None, after: int = 0, limit: int | None = 100
    ) -> tuple[StoredEvent, ...]:
        """OpenLineage events in the order in which they came: all, or one run's."""
        with self._store().reading() as connection:
            return tuple(HistoryReader(connection).events(run, after, limit))
