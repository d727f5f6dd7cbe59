"""Run statements on a DuckDB file, with whichever DuckDB this Python has."""

from __future__ import annotations

import contextlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

if TYPE_CHECKING:
    from lineal.clients.programs.wire import Wire, sibling
    from lineal.clients.programs.working_copy import WorkingCopy
else:
    from wire import Wire, sibling


class Server:
    def __init__(self) -> None:
        self._database: duckdb.DuckDBPyConnection | None = None
        self._connection: Any = None
        self._copy: WorkingCopy | None = None

    def answer(self, request: dict[str, Any]) -> list[Any]:
        rows: list[Any] = []
        if request["op"] == "query":
            for statement in request["sql"]:
                rows = self._run(statement)
            return rows
        if self._connection:
            self._connection.close()
        if request["op"] == "open":
            self._open(request)
        elif self._database and request.get("database", True):
            self._database.close()
            self._database = None
        return rows

    def _run(self, sql: str) -> list[Any]:
        return (
            self._copy.run(sql).rows
            if self._copy
            else list(self._connection.execute(sql).fetchall())
        )

    def _open(self, request: dict[str, Any]) -> None:
        path, config = request["path"], request["config"]
        if request["copies"]:
            copy = self._copy = sibling("working_copy").WorkingCopy(Path(request["copies"]))
            copy.open(path, config)
            self._connection = copy.connection
        else:
            read_only = request["read_only"]
            self._database = self._database or duckdb.connect(path, read_only, config)
            self._connection = self._database.cursor()
        self._connection.execute("set enable_progress_bar = false")
        # DuckDB 2 rejects `x -> x + 1` unless asked; those before 1.3 have no such setting.
        with contextlib.suppress(duckdb.Error):
            self._connection.execute("set lambda_syntax = 'ENABLE_SINGLE_ARROW'")
        for alias, file in request["attached"].items():
            name, location = alias.replace('"', '""'), file.replace("'", "''")
            self._run(f"attach if not exists '{location}' as \"{name}\"")


def main() -> None:
    wire, server = Wire(), Server()
    while True:
        request = wire.receive()
        try:
            wire.reply(request, rows=server.answer(request))
        except Exception as error:
            wire.reply(request, error=str(error))
        if request["op"] == "stop":
            return


if __name__ == "__main__":
    main()
