"""What dbt gets when it connects to DuckDB: a connection whose statements we decide about."""

from __future__ import annotations

import threading
from typing import Any, NamedTuple, Protocol

import duckdb


class Result(NamedTuple):
    rows: list[Any]
    description: Any = None


class Database(Protocol):
    connection: duckdb.DuckDBPyConnection

    def open(self, path: str, config: dict[str, Any]) -> None: ...

    def run(self, sql: str, bindings: Any = None) -> Result: ...


class Relay:
    """Stands for a connection and for its cursors, all of which share one real connection."""

    _turn = threading.RLock()
    rowcount = -1

    def __init__(self, database: Database) -> None:
        self._database = database
        self._rows: list[Any] = []
        self.description: Any = None

    def cursor(self) -> Relay:
        return Relay(self._database)

    def execute(self, sql: str, bindings: Any = None) -> Relay:
        with self._turn:
            self._rows, self.description = self._database.run(sql, bindings)
        return self

    def fetchmany(self, size: int = 1) -> list[Any]:
        taken, self._rows = self._rows[:size], self._rows[size:]
        return taken

    def fetchall(self) -> list[Any]:
        return self.fetchmany(len(self._rows))

    def fetchone(self) -> Any:
        return next(iter(self.fetchmany()), None)

    def rollback(self) -> None:
        self.execute("rollback")

    def close(self) -> None:
        """The real connection outlives dbt's."""

    def __getattr__(self, name: str) -> Any:
        return getattr(self._database.connection, name)


# Taken before `redirect` replaces it.
connect = duckdb.connect


def redirect(database: Database) -> None:
    """From now on, whatever in this process connects to DuckDB gets `database`."""
    opened: list[bool] = []

    def relayed(path: str = ":memory:", read_only: bool = False, config: Any = None) -> Any:
        with Relay._turn:
            if not opened:
                ours = ("access_mode", "temp_directory", "threads")
                database.open(path, {k: v for k, v in (config or {}).items() if k not in ours})
                opened.append(True)
        return Relay(database)

    duckdb.connect = relayed  # type: ignore[assignment]


def execute(connection: duckdb.DuckDBPyConnection, sql: str, bindings: Any = None) -> Result:
    cursor = connection.execute(sql) if bindings is None else connection.execute(sql, bindings)
    return Result(cursor.fetchall(), cursor.description)
