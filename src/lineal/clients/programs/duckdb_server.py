"""Run statements on a DuckDB file, with whichever DuckDB this Python has."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING, Any

import duckdb

if TYPE_CHECKING:
    from lineal.clients.programs.wire import Wire
else:
    from wire import Wire


class Server:
    def __init__(self) -> None:
        self._database: duckdb.DuckDBPyConnection | None = None
        self._connection = duckdb.connect()

    def answer(self, request: dict[str, Any]) -> list[Any]:
        rows: list[Any] = []
        if request["op"] == "query":
            for statement in request["sql"]:
                rows = self._connection.execute(statement).fetchall()
            return rows
        self._connection.close()
        if request["op"] == "open":
            self._open(request["path"], request["config"])
        elif self._database and request.get("database", True):
            self._database.close()
            self._database = None
        return rows

    def _open(self, path: str, config: dict[str, Any]) -> None:
        self._database = self._database or duckdb.connect(path, config=config)
        self._connection = self._database.cursor()
        self._connection.execute("set enable_progress_bar = false")
        # DuckDB 2 rejects `x -> x + 1` unless asked; those before 1.3 have no such setting.
        with contextlib.suppress(duckdb.Error):
            self._connection.execute("set lambda_syntax = 'ENABLE_SINGLE_ARROW'")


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
