"""Keep what a source has worked out, between scans. It can be deleted at any time."""

import io
import pickle
import sqlite3
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import sqlglot
from filelock import FileLock

from lineal.model.errors import InputError
from lineal.model.stamps import digest

# The modules whose plain data may be in a cache.
_DATA = frozenset(
    f"lineal.{module}"
    for module in (
        [
            "model.assets",
            "model.recipes",
            "sources.dbt.models",
            "sources.sql.index",
            "sql.effect",
            "sql.outline.parts",
            "sql.reads",
            "sql.scripts",
            "sql.steps",
        ]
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
    with FileLock(path.with_suffix(".lock")):
        if not _is_usable(path):
            path.unlink(missing_ok=True)
        try:
            with closing(sqlite3.connect(path)) as connection, connection:
                connection.execute(f"pragma user_version = {_version()}")
                connection.execute(
                    "create table if not exists entries (kind, name, data, primary key (kind, name))"
                )
                yield Cache(connection)
        except sqlite3.DatabaseError as error:
            path.unlink(missing_ok=True)
            hint = "It was removed. Check the disk, and scan again."
            raise InputError(f"Cannot use the cache {path}: {error}.", hint) from error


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


def _is_usable(path: Path) -> bool:
    with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(path)) as connection:
        return bool(connection.execute("pragma user_version").fetchone()[0] == _version())
    return False


@cache
def _version() -> int:
    """Changes with the code that fills a cache: the parser's, and Lineal's own."""
    package = Path(__file__).parent.parent
    files = (
        file for part in ("model", "sources", "sql") for file in (package / part).rglob("*.py")
    )
    stamps = sorted(
        (str(file), (stat := file.stat()).st_mtime_ns, stat.st_size)
        for file in (*files, Path(sqlglot.__file__))
    )
    return int(digest(stamps)[:7], 16)
