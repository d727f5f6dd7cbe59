"""Files of the Arrow table `lineage_events`: Parquet, and Arrow IPC."""

import os
from pathlib import Path

from lineal.model.assets import Finding, Origin
from lineal.model.errors import InputError
from lineal.sources.base import Context
from lineal.sources.feed.arrow import FROM_CODE, IPC_FILE, IPC_STREAM, PARQUET, read_writes
from lineal.sources.logs import LogSource, UnreadableError

_SCHEMA_BYTES = 1 << 16


class FeedSource(LogSource):
    suffixes = (".parquet", ".pq", ".arrow", ".arrows", ".feather", ".ipc")

    def is_log(self, path: Path, *, named: bool) -> bool:
        """Without pyarrow, which most folders of Parquet have no need of."""
        ends = _ends(path)
        is_arrow = ends.startswith((PARQUET, IPC_FILE, IPC_STREAM))
        if named:
            return is_arrow or path.name.lower().endswith(self.suffixes)
        return is_arrow and b"output_table" in (lower := ends.lower()) and b"event_id" in lower

    def is_export(self, path: Path) -> bool:
        return FROM_CODE in _ends(path)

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


def _ends(path: Path) -> bytes:
    """The schema is at one or the other."""
    try:
        with path.open("rb") as file:
            head = file.read(_SCHEMA_BYTES)
            file.seek(max(0, os.fstat(file.fileno()).st_size - _SCHEMA_BYTES))
            return head + file.read()
    except OSError:
        return b""
