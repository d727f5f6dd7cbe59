"""Run dbt's models and tests in a working copy, asking dbt only when it would do something new.

The first time, dbt compiles a node, and what reaches the database is kept as a tape: the queries
that its macros ask, with their answers, and the statements that build it. From then on the tape is
played. If a query now has another answer, the tape no longer says what dbt would do, and dbt is
asked again.
"""

from __future__ import annotations

import contextlib
import re
from typing import TYPE_CHECKING, Any, NamedTuple

import duckdb

if TYPE_CHECKING:
    from lineal.clients.programs import gate, relay
    from lineal.clients.programs.working_copy import WorkingCopy
else:
    import gate
    import relay

_BUILT_IN = ("dbt", "dbt_duckdb")
_OVERRIDE = re.compile(r"materialization_(table|view|incremental)_\w+|\w*create_(table|view)_as")
# dbt asks which tables there are, and no fault changes that.
_LISTING = re.compile(r"information_schema\.(tables|schemata)\b")


class Tape(NamedTuple):
    # Each statement and its bindings, with what a query must answer.
    entries: list[tuple[gate.Statement, Any, str | None]]
    # The statement that is the node itself, if one is enough.
    last: str = ""


class Nodes:
    def __init__(self, task: Any, copy: WorkingCopy) -> None:
        from dbt.adapters.factory import get_adapter

        self._config, self._manifest, self._copy = task.config, task.manifest, copy
        self.adapter = get_adapter(task.config)
        self._tapes: dict[str, Tape] = {}
        self._has_overrides = any(
            macro.package_name not in _BUILT_IN and _OVERRIDE.fullmatch(macro.name)
            for macro in self._manifest.macros.values()
        )

    def location(self, id: str) -> str:
        """What stands for a source in SQL. A plugin's source is loaded by this."""
        source = self._manifest.sources[id]
        return str(self.adapter.Relation.create_from(self._config, source).render())

    def relocate(self, id: str, table: list[str]) -> None:
        """Make a source that is a file stand for a table."""
        source = self._manifest.sources[id]
        source.database, source.schema, source.identifier = table
        places = source.meta, source.source_meta, source.config._extra
        for settings in (*places, getattr(source.config, "meta", None) or {}):
            settings.pop("external_location", None)
            settings.pop("plugin", None)

    def run(self, id: str, *, record: bool) -> relay.Result:
        """With `record`, a tape of several steps is made anew: they depend on what was there."""
        tape = self._tapes.get(id)
        try:
            if tape is None or (record and not tape.last) or not self._play(tape):
                self._copy.abandon()
                tape = self._through_dbt(self._manifest.nodes[id])
                if record:
                    self._tapes[id] = tape
            return self._copy.run(tape.last)
        finally:
            self._copy.abandon()

    def text(self, id: str) -> str:
        tape = self._tapes.get(id, Tape([]))
        return "\n".join([*(statement.sql for statement, _, _ in tape.entries), tape.last])

    def _play(self, tape: Tape) -> bool:
        for statement, bindings, answer in tape.entries:
            try:
                result = self._copy.execute(statement, bindings)
            except duckdb.Error:
                # Perhaps dbt would not have got this far. It is left to fail in its own words.
                return False
            if answer is not None and repr(result) != answer:
                return False
        return True

    def _through_dbt(self, node: Any) -> Tape:
        from dbt.task.run import ModelRunner
        from dbt.task.seed import SeedRunner

        kind = SeedRunner if node.resource_type == "seed" else ModelRunner
        runner = kind(self._config, self.adapter, node, 1, 1)
        self._forget(node)
        self.adapter.cache.clear()
        taken: list[tuple[gate.Statement, Any, relay.Result]] = []
        self._copy.tape = taken
        try:
            node = runner.compile(self._manifest)
            last = self._alone(node)
            if last:
                # A macro may have begun a transaction, which the materialization would end.
                self._copy.run("commit")
            else:
                runner.run(node, self._manifest)
        finally:
            with contextlib.suppress(Exception):
                self.adapter.connections.rollback_if_open()
            self._copy.tape = None
        entries = [
            (statement, bindings, repr(result) if statement.kind == gate.READ else None)
            for statement, bindings, result in taken
            if not (statement.kind == gate.READ and _LISTING.search(statement.sql) and not last)
        ]
        return Tape(entries, last)

    def _forget(self, node: Any) -> None:
        """dbt compiles an ephemeral model once, but its queries belong on each reader's tape."""
        todo, seen = [node], set()
        while todo:
            one = todo.pop()
            if one.unique_id not in seen and one.resource_type != "seed":
                seen.add(one.unique_id)
                one.compiled, one.extra_ctes_injected, one.extra_ctes = False, False, []
                parents = (self._manifest.nodes.get(id) for id in one.depends_on.nodes)
                todo += (parent for parent in parents if parent and parent.is_ephemeral_model)

    def _alone(self, node: Any) -> str:
        """The one statement that does all that dbt would do for a node; empty if there is none."""
        config = node.config
        if node.resource_type == "seed":
            return ""
        if node.resource_type == "test":
            limit = "" if config.limit is None else f"limit {config.limit}"
            return (
                f"select {config.fail_calc} {config.error_if}, {config.fail_calc} {config.warn_if} "
                f"from (\n{node.compiled_code}\n{limit}\n) dbt_internal_test"
            )
        # A table takes the place of a file, and holds all of a model's batches at once.
        is_batched = getattr(config, "incremental_strategy", None) == "microbatch"
        if config.materialized == "external" or is_batched:
            config.materialized, config.incremental_strategy = "table", None
        extras = config.pre_hook, config.post_hook, config.get("sql_header"), config.get("indexes")
        is_plain = config.materialized in ("table", "view", "incremental")
        if not is_plain or any(extras) or config.contract.enforced or self._has_overrides:
            return ""
        if config.materialized == "incremental" and config.full_refresh is False:
            return ""
        kind = "view" if config.materialized == "view" else "table"
        if node.unique_id not in self._tapes:
            self._drop_if("table" if kind == "view" else "view", node.relation_name)
        return f"create or replace {kind} {node.relation_name} as (\n{node.compiled_code}\n)"

    def _drop_if(self, kind: str, relation: str) -> None:
        """A table cannot replace a view, nor a view a table."""
        with contextlib.suppress(duckdb.CatalogException):
            self._copy.execute(gate.Statement(f"drop {kind} if exists {relation}", gate.WRITE))
