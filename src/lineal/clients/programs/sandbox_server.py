"""Answer requests about a working copy, within a running dbt if the project has one."""

from __future__ import annotations

import contextlib
import math
import os
import shutil
import threading
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lineal.clients.programs import gate, relay
    from lineal.clients.programs.dbt_nodes import Nodes
    from lineal.clients.programs.wire import Wire
    from lineal.clients.programs.working_copy import WorkingCopy
else:
    import gate
    import relay
    from dbt_nodes import Nodes
    from wire import Wire
    from working_copy import WorkingCopy

_TEMPORARY = (
    "select 'view', view_name from duckdb_views() where temporary and not internal union all "
    "select 'table', table_name from duckdb_tables() where temporary"
)


class Server:
    """Each public method but `serve` is a request."""

    def __init__(self, wire: Wire, copy: WorkingCopy) -> None:
        self._wire, self._copy = wire, copy
        self.nodes: Nodes
        self._limit = self._deadline = math.inf
        self.begin, self.restore = copy.begin, copy.restore
        self.settle, self.commit_trials = copy.settle, copy.commit_trials

    def serve(self) -> None:
        threading.Thread(target=self._watch, daemon=True).start()
        while True:
            self._deadline = math.inf
            request = self._wire.receive()
            # To take a trial back may mean copying files, and must not be cut short.
            limit = math.inf if request["op"] == "restore" else self._limit
            self._deadline = time.monotonic() + limit
            fields = {key: value for key, value in request.items() if key not in ("id", "op")}
            try:
                answer = getattr(self, request["op"])(**fields)
                self._wire.reply(request, rows=answer)
            except Exception as error:
                # dbt's errors put a heading above the database's own words.
                said = str(getattr(error, "msg", error))
                is_late = time.monotonic() > self._deadline
                late = f"It was stopped after {limit:.0f} seconds."
                self._wire.reply(request, error=late if is_late else said)

    def limit(self, seconds: float | None) -> None:
        self._limit = seconds or math.inf

    def read(self, sql: str) -> list[Any]:
        """A query of Lineal's own, which need not be looked at."""
        return self._copy.execute(gate.Statement(sql, gate.READ)).rows

    def script(self, statements: list[str]) -> list[Any]:
        rows: list[Any] = []
        try:
            for sql in statements:
                rows = self._copy.run(sql).rows
        finally:
            self._copy.abandon()
        return rows

    def drop_temporary(self) -> None:
        for kind, name in self.read(_TEMPORARY):
            quoted = name.replace('"', '""')
            self._copy.run(f'drop {kind} temp.main."{quoted}"')

    def node(self, node: str, record: bool) -> list[Any]:
        return self.nodes.run(node, record=record).rows

    def text(self, node: str) -> str:
        return self.nodes.text(node)

    def location(self, source: str) -> str:
        return self.nodes.location(source)

    def relocate(self, source: str, table: list[str]) -> None:
        self.nodes.relocate(source, table)

    def withheld(self) -> list[str]:
        taken, self._copy.withheld = self._copy.withheld, []
        return taken

    def _watch(self) -> None:
        while True:
            time.sleep(0.2)
            if time.monotonic() > self._deadline:
                with contextlib.suppress(Exception):  # It may be between two connections.
                    self._copy.connection.interrupt()


def main() -> None:
    wire = Wire()
    start = wire.receive()
    # If Lineal is killed, the copy of the user's data is not left lying about.
    wire.on_loss = lambda: shutil.rmtree(start["folder"], ignore_errors=True)
    copy = WorkingCopy(Path(start["folder"]))
    server = Server(wire, copy)
    if "arguments" not in start:
        try:
            copy.open(start["path"], {})
        except Exception as error:
            wire.reply(start, error=str(error))
            return
        wire.reply(start, rows=[])
        server.serve()

    relay.redirect(copy)

    from dbt.cli.main import dbtRunner
    from dbt.task.run import RunTask

    def serve(task: Any) -> None:
        """By now dbt has parsed the project, made its schemas and run its on-run-start hooks."""
        server.nodes = Nodes(task, copy)
        with server.nodes.adapter.connection_named("lineal"):
            # To connect applies the profile's settings, which then stay off every tape.
            server.nodes.adapter.execute("select 1")
            failed = [result for result in task.node_results if result.status == "error"]
            wire.reply(start, rows=[result.message for result in failed])
            server.serve()

    if not hasattr(RunTask, "execute_nodes"):
        wire.reply(start, error="Lineal cannot drive this version of dbt.")
        return
    RunTask.execute_nodes = serve
    outcome = dbtRunner().invoke(start["arguments"])
    errors = (one.message for one in getattr(outcome.result, "results", ()) if one.message)
    wire.reply(start, error=str(outcome.exception or "\n".join(errors) or "It has no models."))
    os._exit(1)


if __name__ == "__main__":
    main()
