"""Keep what a source has worked out, between scans. It can be deleted at any time."""

import io
import pickle
import sqlite3
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from lineal.model.errors import InputError
from lineal.model.stamps import digest

_WAITING_SECONDS = 24 * 60 * 60
# The modules whose plain data may be in a cache, or come from a worker.
_DATA = frozenset(
    f"lineal.{module}"
    for module in (
        "model.assets model.recipes sources.dbt.models sources.sql.index sql.effects"
        " pycode.trace pycode.tracing sql.outline.parts sql.reads sql.scripts sql.steps".split()
    )
)


class Cache:
    """Values by kind and name. Changes are kept only if its `with` block ends well."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def get(self, kind: str, name: str = "") -> Any:
        """None if there is no such value, or if it is damaged."""
        query = "select data from entries where kind = ? and name = ?"
        row = self._connection.execute(query, (kind, name)).fetchone()
        try:
            return unpack(row[0]) if row else None
        except Exception:  # Damaged bytes can make unpickling fail with any error.
            return None

    def put(self, kind: str, packed: Mapping[str, bytes]) -> None:
        rows = ((kind, name, data) for name, data in packed.items())
        self._connection.executemany("insert or replace into entries values (?, ?, ?)", rows)

    def forget(self, kind: str, names: Collection[str]) -> None:
        rows = ((kind, name) for name in names)
        self._connection.executemany("delete from entries where kind = ? and name = ?", rows)

    def names(self, kind: str) -> set[str]:
        rows = self._connection.execute("select name from entries where kind = ?", (kind,))
        return {name for (name,) in rows}


@contextmanager
def open_cache(state: Path, source: str) -> Iterator[Cache]:
    path = state / "cache" / f"{digest(source)[:16]}.sqlite"
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        connection = _locked(path)
    except sqlite3.DatabaseError:
        path.unlink(missing_ok=True)
        connection = None
    try:
        with closing(connection or _locked(path)) as held, held:
            yield Cache(held)
    except sqlite3.DatabaseError as error:
        hint = "Check the disk. The file can be deleted."
        raise InputError(f"Cannot use the cache {path}: {error}.", hint) from error


def _locked(path: Path) -> sqlite3.Connection:
    """Waits for any other scan of the same source."""
    connection = sqlite3.connect(path, timeout=_WAITING_SECONDS, isolation_level=None)
    try:
        connection.execute("pragma synchronous = off")  # To lose it costs only time.
        connection.execute("begin immediate")
        if connection.execute("pragma user_version").fetchone()[0] != _version():
            connection.execute("drop table if exists entries")
            connection.execute("create table entries (kind, name, data, primary key (kind, name))")
            connection.execute(f"pragma user_version = {_version()}")
    except sqlite3.DatabaseError:
        connection.close()
        raise
    return connection


def pack(value: object) -> bytes:
    return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)


def unpack(data: bytes) -> Any:
    return _Unpickler(io.BytesIO(data)).load()


class _Unpickler(pickle.Unpickler):
    """A folder can arrive with its `.lineal/`, so a cache must not be able to call anything."""

    def find_class(self, module: str, name: str) -> type:
        return _data_class(module, name)


@cache
def _data_class(module: str, name: str) -> type:
    found = getattr(sys.modules.get(module), name, None) if module in _DATA else None
    is_data = hasattr(found, "_fields") or hasattr(found, "__dataclass_fields__")
    if not (isinstance(found, type) and is_data and found.__module__ == module):
        raise pickle.UnpicklingError(f"{module}.{name} is not data")
    return found


@cache
def _version() -> int:
    """Changes with the code that fills a cache: the parser's, and Lineal's own."""
    import sqlglot

    package = Path(__file__).parent.parent
    files = (
        file for part in ("model", "sources", "sql") for file in (package / part).rglob("*.py")
    )
    stamps = sorted(
        (str(file), (stat := file.stat()).st_mtime_ns, stat.st_size)
        for file in (*files, Path(sqlglot.__file__))
    )
    return int(digest(stamps)[:7], 16)
