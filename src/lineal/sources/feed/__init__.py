"""Files of the Arrow table `lineage_events`: Parquet, and Arrow IPC."""

import os
from pathlib import Path

from lineal.model.assets import Finding, Origin
from lineal.model.errors import InputError
from lineal.sources.base import Context
from lineal.sources.feed.arrow import IPC_FILE, IPC_STREAM, PARQUET, read_writes
from lineal.sources.logs import LogSource, UnreadableError

_SCHEMA_BYTES = 1 << 16


class FeedSource(LogSource):
    suffixes = (".parquet", ".pq", ".arrow", ".arrows", ".feather", ".ipc")

    def is_log(self, path: Path, *, named: bool) -> bool:
        """Without pyarrow, which most folders of Parquet have no need of."""
        try:
            with path.open("rb") as file:
                head = file.read(_SCHEMA_BYTES)
                file.seek(max(0, os.fstat(file.fileno()).st_size - _SCHEMA_BYTES))
                ends = (head + file.read()).lower()
        except OSError:
            return named and path.name.lower().endswith(self.suffixes)
        is_arrow = head.startswith((PARQUET, IPC_FILE, IPC_STREAM))
        if named:
            return is_arrow or path.name.lower().endswith(self.suffixes)
        return is_arrow and b"output_table" in ends and b"event_id" in ends

    def load(self, path: Path, file: str, context: Context) -> tuple[int, int, list[Finding]]:
        held, new, batches = 0, 0, read_writes(path, file)
        while True:
            try:
                writes = next(batches, None)
            except InputError as error:
                raise UnreadableError(Origin(file), error.message, error.hint) from None
            if writes is None:
                return held, new, []
            held, new = held + len(writes), new + context.record.writes(writes)
