"""Rebuild a table from its statements."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from lineal.model.errors import QueryError
from lineal.model.names import Name
from lineal.model.plans import Gate, Step
from lineal.model.recipes import Statement
from lineal.model.runs import Outcome
from lineal.plans.actions import Attempt
from lineal.recover.actions.place import Place
from lineal.recover.actions.protection import with_warnings
from lineal.recover.actions.transaction import WarehouseAction
from lineal.recover.checking import run_gates
from lineal.warehouses.base import Connection
from lineal.warehouses.recipes import true_text
from lineal.warehouses.tables import literal, quoted


class SqlAction(WarehouseAction):
    def __init__(self, place: Place) -> None:
        super().__init__(place)
        assert place.warehouse is not None
        views = (step for step in place.plan.steps if step.acts and step.is_view and step.table)
        self._planned_views = {place.warehouse.key(step.table) for step in views}

    def perform(self, step: Step, gates: Sequence[Gate], attempt: Attempt) -> Outcome:
        tables, root = [table for table in (step.table, *step.also) if table], self._place.root
        log = ";\n\n".join(statement.sql for statement in step.statements) + ";"
        shared = [true_text(s, step.dialect, root) for s in step.statements if s.shared]
        with self._connected(step, attempt) as db:
            if self._view_can_stay(step, db):
                return run_gates(step, gates, db, root)
            # Only its statements say whether a name that is not in lower case was quoted.
            tables = [table if quoted(table[0]) in log else db.spelling(table) for table in tables]
            old_file = self._place.protection.set_file_aside(step, attempt.run)
            outcome = self._replace(
                db, step, gates, attempt, tables, lambda: self._build(db, step, tables), shared
            )
        return replace(outcome, log=log, set_aside=outcome.set_aside or old_file)

    def _view_can_stay(self, step: Step, db: Connection) -> bool:
        """A view holds no rows to rebuild, and an older DuckDB may reject one that ours makes."""
        undamaged = step.is_view and step.role != "damaged" and not step.also
        return self._connector.is_newer and undamaged and db.kind(step.table) == "view"

    def _build(self, db: Connection, step: Step, tables: list[Name]) -> Outcome:
        own = (statement for statement in step.statements if not statement.shared)
        with db.replacing(tables, self._planned_views) as warnings:
            for _, statements in groupby(own, key=lambda statement: statement.origin.file):
                for statement in statements:
                    self._execute(db, statement, step)
                db.end_script()
        return with_warnings(Outcome(), warnings)

    def _execute(self, db: Connection, statement: Statement, step: Step) -> None:
        sql = true_text(statement, step.dialect, self._place.root)
        if step.file and literal(step.file) not in sql:
            # The script names the file from its own folder, and we are in the workspace.
            parts = step.file.split("/")
            for tail in ("/".join(parts[start:]) for start in range(1, len(parts))):
                sql = sql.replace(literal(tail), literal(step.file))
        try:
            db.run_script(sql)
        except QueryError as error:
            said = error.message.partition("\n")[0] if statement.masked else error.message
            raise QueryError(f"{statement.origin}: {said}") from None
