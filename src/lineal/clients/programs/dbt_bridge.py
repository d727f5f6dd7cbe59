"""One `dbt build`, in which Lineal says which node runs when.

dbt takes its nodes from a queue. This program swaps that queue for one that Lineal feeds, and
leaves the rest to dbt: parsing, hooks, threads, materializations and the verdicts of tests. It also
answers queries on dbt's own connection, since only one process may have a DuckDB file open.
"""

from __future__ import annotations

import contextvars
import dataclasses
import re
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lineal.clients.programs.wire import Wire, sibling
else:
    from wire import Wire, sibling


class FedQueue:
    """Has the part of dbt's `GraphQueue` that its tasks use."""

    def __init__(self, wire: Wire, start: dict[str, Any], task: Any) -> None:
        self._wire, self._start, self._task = wire, start, task
        self._next: dict[str, Any] = {}
        if not start["is_duckdb"]:
            context = contextvars.copy_context()
            wire.on_loss = lambda: self._cancel(context)
        self._results: dict[str, Any] = {}
        self._changed = threading.Condition()
        self.ready = False
        self.stop: dict[str, Any] | None = None
        self.in_progress: dict[str, dict[str, Any]] = {}
        self.in_progress_microbatch: set[str] = set()
        # Lineal decides what a failure blocks, so dbt's own bookkeeping of it is left out.
        task._mark_dependent_errors = lambda *_: None
        handle = task._handle_result

        def keep(result: Any) -> None:
            self._results[result.node.unique_id] = result
            handle(result)

        task._handle_result = keep

    def get_selected_nodes(self) -> set[str]:
        return set(self._start["nodes"]) & set(self._task.manifest.nodes)

    def empty(self) -> bool:
        """Wait until there is a node to run, or Lineal is done."""
        if not self.ready:
            self.ready = True
            nodes = self._task.manifest.nodes
            tables = {
                id: [nodes[id].database, nodes[id].schema, nodes[id].alias]
                for id in self.get_selected_nodes()
            }
            self._wire.reply(self._start, tables=tables)
        while True:
            request = self._wire.receive()
            if request["op"] == "stop":
                self.stop = request
                return True
            if request["op"] == "run":
                self._next = request
                return False
            # dbt keeps the state of an invocation in context variables.
            context = contextvars.copy_context()
            threading.Thread(target=context.run, args=(self._query, request), daemon=True).start()

    def get(self, *_: object, **__: object) -> Any:
        node = self._task.manifest.nodes[self._next["node"]]
        if self._next["full_refresh"] and node.config.full_refresh is not False:
            node.config.full_refresh = True
        if getattr(node, "extra_ctes_injected", False):
            # It ran before. dbt would compile it again, and then not add its ephemeral models.
            node.extra_ctes_injected, node.extra_ctes = False, []
        with self._changed:
            if getattr(node.config, "incremental_strategy", None) == "microbatch":
                # dbt counts on the batches of too many such models not filling its thread pool.
                self._changed.wait_for(lambda: not self.in_progress_microbatch)
                self.in_progress_microbatch.add(node.unique_id)
            self.in_progress[node.unique_id] = self._next
        return node

    def mark_done(self, node_id: str) -> None:
        result = self._results.pop(node_id)
        with self._changed:
            request = self.in_progress.pop(node_id)
            self.in_progress_microbatch.discard(node_id)
            self._changed.notify_all()
        status = str(result.status)
        sql = getattr(result.node, "compiled_code", None) if status == "fail" else None
        self._wire.reply(request, status=status, message=result.message or "", sql=sql or "")

    def join(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self.in_progress)

    def _adapter(self) -> Any:
        from dbt.adapters.factory import get_adapter

        return get_adapter(self._task.config)

    def _cancel(self, context: contextvars.Context) -> None:
        """A server would go on with our statements, and hold their locks."""
        cancel = self._adapter().cancel_open_connections
        thread = threading.Thread(target=context.run, args=(self._connected, cancel), daemon=True)
        thread.start()
        thread.join(5)

    def _connected(self, work: Any, *arguments: object) -> Any:
        with self._adapter().connection_named("lineal"):
            return work(*arguments)

    def _select(self, request: dict[str, Any]) -> Any:
        rows = []
        for statement in request["sql"]:
            _, cursor = self._adapter().connections.add_query(statement, auto_begin=False)
            rows = cursor.fetchall()
        return rows

    def _set_aside(self, request: dict[str, Any]) -> str:
        """Copy a model's table beside it, in a warehouse that only dbt can reach."""
        adapter, node = self._adapter(), self._task.manifest.nodes[request["node"]]
        table = adapter.get_relation(node.database, node.schema, node.alias)
        if table is None:
            return ""
        copy = table.incorporate(path={"identifier": f"{node.alias[:36]}__{request['suffix']}"})
        if adapter.get_relation(node.database, node.schema, copy.identifier) is None:
            adapter.execute(f"create table {copy} as select * from {table}", auto_begin=True)
            adapter.commit_if_has_connection()
            adapter.cache_added(copy)
        return str(copy)

    def _query(self, request: dict[str, Any]) -> None:
        try:
            work = self._select if request["op"] == "query" else self._set_aside
            self._wire.reply(request, rows=self._connected(work, request))
        except Exception as error:
            # dbt's errors put a heading above the database's own words.
            self._wire.reply(request, error=str(getattr(error, "msg", error)))


def _use_duckdb_copy(folder: str) -> None:
    sibling("relay").redirect(sibling("working_copy").WorkingCopy(Path(folder)))

    from dbt.adapters.duckdb.impl import DuckDBAdapter

    # A plugin would publish the table to another system.
    DuckDBAdapter.store_relation = lambda *_, **__: None
    DuckDBAdapter.store_relation._is_available_ = True


def _use_postgres_copy(real: str, copy: str) -> None:
    """dbt goes on calling the database by its real name, which is left out of what is sent."""
    from dbt.adapters.postgres.connections import PostgresConnectionManager as Manager

    connect, send = Manager.open.__func__, Manager.add_query
    own = re.escape(real)
    prefix = re.compile(rf'(?<![\w."])(?:"{own}"|{own})\.(?=(?:"[^"]+"|\w+)\.["\w])', re.I)

    def open_copy(manager: Any, connection: Any) -> Any:
        connection._credentials = dataclasses.replace(connection.credentials, database=copy)
        connect(manager, connection)
        if connection.handle.info.dbname != copy:
            raise RuntimeError("This version of dbt-postgres cannot be pointed at a copy.")
        return connection

    Manager.open = classmethod(open_copy)
    Manager.add_query = lambda self, sql, *a, **k: send(self, prefix.sub("", sql), *a, **k)


def main() -> None:
    wire = Wire()
    start = wire.receive()
    if start["copy"] and start["is_duckdb"]:
        _use_duckdb_copy(start["copy"])
    elif start["copy"]:
        _use_postgres_copy(start["database"], start["copy"])

    from dbt.cli.main import dbtRunner
    from dbt.task.build import BuildTask

    queues: list[FedQueue] = []

    def feed(task: Any) -> FedQueue:
        queues.append(FedQueue(wire, start, task))
        return queues[-1]

    if not hasattr(BuildTask, "get_graph_queue"):
        # Going on would build the whole project, with no plan and no gate.
        wire.reply(start, error="Lineal cannot drive this version of dbt.")
        return
    BuildTask.get_graph_queue = feed
    outcome = dbtRunner().invoke(start["arguments"])
    problems = [str(outcome.exception)] if outcome.exception else []
    problems += (
        f"{result.node.name}: {result.message}"
        for result in getattr(outcome.result, "results", ())
        if result.node.resource_type == "operation" and result.status == "error"
    )
    if queues and queues[0].stop:
        wire.reply(queues[0].stop, problems=problems)
    elif queues and queues[0].ready:
        raise SystemExit("\n".join(problems))
    else:
        wire.reply(start, error="\n".join(problems) or "dbt found none of the plan's nodes.")


if __name__ == "__main__":
    main()
