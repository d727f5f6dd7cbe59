"""The child process in which the engine runs: one JSON request on stdin, one reply on stdout."""

import contextlib
import json
import math
import os
import resource
import signal
import sys
from pathlib import Path
from typing import Any

import ladybug

from lineal.explore.cypher.values import plain
from lineal.model.labels import TABLES, Table

Message = dict[str, Any]

_GIB = 1 << 30
# What is kept here is never taken down in order, which would only delay the reply.
_open: list[object] = []
_DUCKDB_TYPES = {
    "STRING": "VARCHAR",
    "STRING[]": "VARCHAR[]",
    "INT64": "BIGINT",
    "TIMESTAMP": "TIMESTAMP",
}


def build(request: Message) -> Message:
    """Load the files of JSON lines in the current folder, which the request lists.

    They go through Parquet, since the engine's own CSV reader loses empty and odd strings.
    """
    import duckdb

    converter = duckdb.connect(config={"autoinstall_known_extensions": False})
    converter.execute("SET enable_progress_bar = false")
    size = sum(Path(file).stat().st_size for _, _, file in request["files"])
    with (
        ladybug.Database(request["file"], max_db_size=_room(8 * size + _GIB)) as database,
        ladybug.Connection(database) as connection,
    ):
        connection.execute(
            ";".join(["BEGIN TRANSACTION", *map(_definition, TABLES.values()), "COMMIT"])
        )
        for name, target, file in request["files"]:
            table = TABLES[name]
            columns = {key: _DUCKDB_TYPES[type] for key, type in table.properties.items()}
            # A relationship's ends come first, and again as its first two properties.
            ends = "source AS _source, target AS _target, " if table.ends else ""
            converter.execute(
                f"COPY (SELECT {ends}* FROM read_json('{file}', format = 'newline_delimited', "
                f"columns = {columns}, maximum_object_size = {max(request['widest'], 1 << 24)})) "
                f"TO '{file}.parquet'",
            )
            pair = f"(from = '{table.ends[0][0]}', to = '{target}')" if table.ends else ""
            connection.execute(f"COPY `{name}` FROM '{file}.parquet' {pair}")
        connection.execute("CHECKPOINT")
    return {}


def query(request: Message) -> Message:
    seconds, memory = request["seconds"], request["memory"]
    # If Lineal is killed, nobody else is left to end this.
    signal.alarm(math.ceil(seconds) + 10)
    try:
        room = _room(Path(request["file"]).stat().st_size)
        database = ladybug.Database(
            request["file"],
            read_only=True,
            buffer_pool_size=memory // 2,
            max_db_size=room,
            max_num_threads=min(8, os.cpu_count() or 1),
        )
        connection = ladybug.Connection(database)
        connection.execute(f"CALL var_length_extend_max_depth = {request['hops']}")
        if request.get("unoptimized"):
            connection.execute("CALL enable_plan_optimizer = false")
    except (OSError, RuntimeError) as error:
        return {"error": str(error), "unopened": True}
    connection.set_query_timeout(math.ceil(seconds * 1000))
    _confine(memory + room)
    # Unlike text, a prepared statement cannot be several.
    parameters = request["parameters"]
    statement = ladybug.PreparedStatement(connection, request["cypher"], parameters)
    if not statement.is_success():
        return {"error": statement.get_error_message()}
    result = connection.execute(statement, parameters)
    assert not isinstance(result, list)
    rows = [plain(row) for row in result.get_n(request["limit"])]
    _open.extend((database, connection, statement, result))
    return {"columns": result.get_column_names(), "rows": rows, "truncated": result.has_next()}


def _confine(memory: int) -> None:
    """From here on the process can open no file, socket or library, and write to no file."""
    import uuid  # noqa: F401 - the engine imports it on meeting a UUID, which would be too late.

    for limit in (resource.RLIMIT_NOFILE, resource.RLIMIT_FSIZE, resource.RLIMIT_CORE):
        resource.setrlimit(limit, (0, 0))
    # macOS refuses this one, as does Linux if a lower limit is already set.
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))


def _room(size: int) -> int:
    """The engine reserves addresses for a whole database: a power of two, by default 8 TB."""
    return 1 << max(26, (2 * size).bit_length())


def _definition(table: Table) -> str:
    properties = ", ".join(f"`{name}` {type}" for name, type in table.properties.items())
    if not table.ends:
        return f"CREATE NODE TABLE `{table.name}` ({properties}, PRIMARY KEY (id))"
    ends = ", ".join(f"FROM `{source}` TO `{target}`" for source, target in table.ends)
    return f"CREATE REL TABLE `{table.name}` ({ends}, {properties})"


def main() -> None:
    request = json.load(sys.stdin)
    try:
        reply = json.dumps({"build": build, "query": query}[request["op"]](request))
    except Exception as error:
        reply = json.dumps({"error": str(error) or type(error).__name__})
    # On a line of its own, since whatever starts with Python may have printed.
    print(f"\n{reply}", flush=True)
    os._exit(0)


if __name__ == "__main__":
    main()
