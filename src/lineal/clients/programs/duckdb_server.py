"""Run statements on a DuckDB file, with whichever DuckDB this Python has."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING, Any

import duckdb

if TYPE_CHECKING:
    from lineal.clients.programs.wire import Wire
else:
    from wire import Wire


def connect(path: str, config: dict[str, Any]) -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(path, config=config)
    connection.execute("set enable_progress_bar = false")
    # DuckDB 2 rejects `x -> x + 1` unless asked; those before 1.3 have no such setting.
    with contextlib.suppress(duckdb.Error):
        connection.execute("set lambda_syntax = 'ENABLE_SINGLE_ARROW'")
    return connection


def main() -> None:
    wire = Wire()
    connection = duckdb.connect()
    while True:
        request = wire.receive()
        try:
            rows: list[Any] = []
            if request["op"] == "query":
                for statement in request["sql"]:
                    rows = connection.execute(statement).fetchall()
            else:
                connection.close()
            if request["op"] == "open":
                connection = connect(request["path"], request["config"])
            wire.reply(request, rows=rows)
        except Exception as error:
            wire.reply(request, error=str(error))
        if request["op"] == "stop":
            return


if __name__ == "__main__":
    main()
