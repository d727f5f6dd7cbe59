"""The columns of a local data file, as DuckDB would read it."""

import glob
import re
from pathlib import Path

from lineal.model.assets import Schema

_READERS = {"csv": "csv", "tsv": "csv", "parquet": "parquet"} | dict.fromkeys(
    ("json", "jsonl", "ndjson"), "json"
)
_EXTENSION = re.compile(r"\.(\w+)(?:\.gz|\.zst)?$")


def file_schema(path: Path) -> Schema:
    """`path` may be a glob. Only the start of the first file is read."""
    extension = _EXTENSION.search(path.name.lower())
    reader = _READERS.get(extension[1]) if extension else None
    first = path if path.exists() else Path(min(glob.iglob(str(path), recursive=True), default=""))  # noqa: PTH207
    # To open a named pipe would wait for a writer, and take its rows.
    if reader is None or not first.is_file():
        return Schema()
    import duckdb

    try:
        with duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1}) as db:
            rows = db.execute(f"describe from read_{reader}(?)", [str(first)]).fetchall()
    except duckdb.Error:
        return Schema()
    return Schema(tuple(row[0] for row in rows), tuple(row[1] for row in rows), True)
