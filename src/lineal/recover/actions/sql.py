"""Rebuild a table from its statements, in a transaction that commits only if its gates pass."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from lineal.model.errors import LinealError, QueryError
from lineal.model.names import Name
from lineal.model.plans import Gate, Step
from lineal.model.recipes import Statement
from lineal.model.runs import Outcome
from lineal.recover.actions.protection import Protection, left_as_it_was
from lineal.recover.checking import run_gates
from lineal.warehouses.duckdb import DuckDBFile
from lineal.warehouses.recipes import create_schemas, set_search_path, true_text
from lineal.warehouses.tables import catalog_filter, kind_of, literal, quoted
from lineal.warehouses.writer import Engine, Writer

_GLOBAL = re.compile(r"(set|reset|pragma|attach|create\s+(\w+\s+){0,3}secret)\b", re.I)


class SqlAction:
    # DuckDB spreads one statement over every core, and scripts' work tables may share names.
    capacity = 1

    def __init__(
        self, warehouse: DuckDBFile, engine: Engine, root: Path, protection: Protection
    ) -> None:
        self._warehouse, self._engine = warehouse, engine
        self._root, self._protection = root, protection
        self._writer: Writer | None = None
        self._interrupted = False

    def perform(self, step: Step, gates: Sequence[Gate], key: str) -> Outcome:
        tables = [table for table in (step.table, *step.also) if table]
        log = ";\n\n".join(statement.sql for statement in step.statements) + ";"
        with self._open(step) as db:
            kinds = {table: kind for table in tables if (kind := kind_of(db.query, table))}
            if self._view_can_stay(step, kinds):
                return run_gates(step, gates, db.query, self._root)
            asides = [self._protection.set_aside(step, table, key, db.query) for table in tables]
            old_file = self._protection.set_file_aside(step, key)
            try:
                self._build(db, step, tables, kinds)
                outcome = run_gates(step, gates, db.query, self._root)
                for aside in asides:
                    outcome = self._protection.judge(step, aside, outcome)
                if not outcome.failed:
                    db.query("commit")
            except QueryError as error:
                outcome = Outcome(error=error.message)
        outcome = replace(outcome, log=log, set_aside=old_file)
        if not outcome.failed:
            return self._protection.keep(asides, outcome)
        for aside in asides:
            if aside and not aside.inherited:
                aside.discard()
        return left_as_it_was(outcome) if kinds else outcome

    def inspect(self, step: Step, gates: Sequence[Gate]) -> Outcome:
        with self._open(step) as db:
            db.query("begin")  # and never committed, whatever a check's functions do
            return run_gates(step, gates, db.query, self._root)

    def release(self) -> Sequence[str]:
        writer, self._writer = self._writer, None
        if writer:
            writer.stop()
        return []

    def interrupt(self) -> None:
        self._interrupted = True
        if self._writer:
            self._writer.kill()

    @contextlib.contextmanager
    def _open(self, step: Step) -> Iterator[Writer]:
        """A connection for one step, so that no setting or temporary table reaches the next."""
        if self._interrupted:
            raise LinealError("The run was interrupted.")
        if self._writer is None or not self._writer.alive:
            self._writer = Writer(self._warehouse, self._engine)
        writer = self._writer
        writer.open()
        try:
            writer.query(set_search_path(step.statements, self._root))
            yield writer
        finally:
            # To open a large database is slow, but settings and attachments outlive a connection.
            writer.close(
                database=any(_GLOBAL.match(statement.sql) for statement in step.statements)
            )

    def _view_can_stay(self, step: Step, kinds: dict[Name, str]) -> bool:
        """A view holds no rows to rebuild, and an older DuckDB may reject one that ours makes."""
        undamaged = step.is_view and step.role != "damaged" and not step.also
        return bool(self._engine.file_version and undamaged and kinds.get(step.table) == "view")

    def _build(self, db: Writer, step: Step, tables: list[Name], kinds: dict[Name, str]) -> None:
        schemas = create_schemas(tables, self._warehouse.catalog)
        # A missing schema may hold macros, which come before the transaction.
        shared = [true_text(s, step.dialect, self._root) for s in step.statements if s.shared]
        for sql in (*schemas, *shared) if shared else ():
            with contextlib.suppress(QueryError):  # It is there already, or the build will say so.
                db.query(sql)
        db.query("begin", *schemas)
        indexes = {name: sql for table in kinds for name, sql in _indexes(db, table).items()}
        db.query(*(f"drop {kind} {quoted(*table)}" for table, kind in reversed(kinds.items())))
        own = (statement for statement in step.statements if not statement.shared)
        for _, statements in groupby(own, key=lambda statement: statement.origin.file):
            for statement in statements:
                self._execute(db, statement, step)
            # A script's USE must reach neither the next script nor the gates.
            db.query(f"use {quoted(self._warehouse.catalog, 'main')}")
        made = {name for table in kinds if indexes for name in _indexes(db, table)}
        db.query(*(sql for name, sql in indexes.items() if name not in made))
        self._refuse_unreadable_index(db, tables)

    def _execute(self, db: Writer, statement: Statement, step: Step) -> None:
        sql = true_text(statement, step.dialect, self._root)
        if step.file and literal(step.file) not in sql:
            # The script names the file from its own folder, and we are in the workspace.
            parts = step.file.split("/")
            for tail in ("/".join(parts[start:]) for start in range(1, len(parts))):
                sql = sql.replace(literal(tail), literal(step.file))
        try:
            db.query(sql)
        except QueryError as error:
            said = error.message.partition("\n")[0] if statement.masked else error.message
            raise QueryError(f"{statement.origin}: {said}") from None

    def _refuse_unreadable_index(self, db: Writer, tables: list[Name]) -> None:
        if self._engine.file_version is None or self._engine.file_version > (1, 0):
            return
        for table in tables:
            where = catalog_filter(table, "database_name", "schema_name", "table_name")
            if db.query(f"select 1 from duckdb_tables() where index_count > 0 and {where}"):
                raise QueryError(
                    "It has a key or an index, and after Lineal's DuckDB wrote one, the DuckDB 1.0 "
                    "or older that made this database could not open it. Name the Python whose "
                    "DuckDB you use as `python`, under [warehouse] in lineal.toml."
                )


def _indexes(db: Writer, table: Name) -> dict[str, str]:
    where = catalog_filter(table, "database_name", "schema_name", "table_name")
    rows = db.query(
        f"select index_name, sql from duckdb_indexes() where sql is not null and {where}"
    )
    return {name.lower(): sql for name, sql in rows}
