"""Plan and run the writing of the lineage table into the warehouse."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lineal.config import load_config
from lineal.files.folders import relative
from lineal.migrate.tables import LINEAGE, as_parquet, lineage_size
from lineal.model.backups import Backup, Shape
from lineal.model.errors import InputError, LinealError
from lineal.model.migration import Migration
from lineal.model.names import Name, fold, join_name, split_name
from lineal.model.plans import Gate, Plan, Site, Step
from lineal.model.recipes import CheckResult
from lineal.model.runs import Outcome
from lineal.model.words import count
from lineal.plans.actions import Action, Attempt
from lineal.plans.documents import stale
from lineal.plans.runs import Opener, Runs
from lineal.store.graph import GraphReader
from lineal.store.sightings import sighted_warehouses
from lineal.warehouses.access import connector_for
from lineal.warehouses.base import Connection, Connector, Copy, Warehouse
from lineal.warehouses.duckdb import DuckDBFile
from lineal.warehouses.locate import locate
from lineal.warehouses.tables import literal, quoted

KIND = "migrate"

_LOAD = "load"
# The table's comment, by which Lineal knows its own. A copy that a user makes has none.
_MARK = "Written by lineal migrate, which replaces its rows."
_GONE = "is gone or has changed, or is on the machine that made the plan"
_ANOTHER = "Give another name: --table SCHEMA.NAME"


@dataclass(frozen=True, slots=True)
class Loads:
    runs: Runs

    def plan(self, migration: Migration, name: str) -> Plan:
        """The rows go into a file of Lineal's own, and the plan holds its hash."""
        warehouse, root = self._warehouse(), self.runs.root
        if warehouse is None:
            hint = 'Name it in lineal.toml:\n  [warehouse]\n  url = "duckdb:///warehouse.duckdb"'
            raise InputError("There is no DuckDB or PostgreSQL warehouse to write to.", hint)
        table = _table(name, warehouse)
        is_there = False
        if not isinstance(warehouse, DuckDBFile) or warehouse.path.exists():
            connector = connector_for(warehouse, root, load_config(root))
            try:
                with connector.connect(read_only=True) as db:
                    is_there = _is_ours(db, table)
            finally:
                connector.close()
        content, rows = as_parquet(migration), lineage_size(migration)
        sha256 = hashlib.sha256(content).hexdigest()
        file = self._tidied() / f"{sha256[:16]}.parquet"
        file.write_bytes(content)
        columns = ", ".join(f"{quoted(column.name)} {column.type}" for column in LINEAGE)
        shape = Shape(
            LINEAGE,
            f"create table {quoted(*table)} ({columns})",
            after={"comment": f"comment on table {quoted(*table)} is {literal(_MARK)}"},
        )
        step = Step(
            id=join_name(table),
            asset=join_name(table),
            action=_LOAD,
            role="damaged",
            wave=1,
            site=_LOAD,
            table=table,
            backups=(Backup(table, relative(file, root), sha256, rows=rows, shape=shape),),
            note="it replaces the rows that Lineal wrote there before"
            if is_there
            else "a new table",
            gates=(Gate("rows", f"has {count(rows, 'row')}", _LOAD, rows=rows),),
        )
        settings = {"warehouse": warehouse.id, "database": warehouse.label}
        sites = {_LOAD: Site(_LOAD, (warehouse.id,), settings)}
        return Plan(KIND, (step,), sites, {"graph": migration.revision})

    def ensure_fresh(self, plan: Plan) -> Warehouse:
        settings, warehouse = plan.sites[_LOAD].settings, self._warehouse()
        if warehouse is None or warehouse.id != settings["warehouse"]:
            raise stale(plan, f"the warehouse is no longer {settings['database']}")
        if not self._is_current(plan):
            raise stale(plan, "the graph has changed")
        rows = plan.steps[0].backups[0]
        file = self.runs.root / rows.location
        if not file.is_file() or hashlib.sha256(file.read_bytes()).hexdigest() != rows.sha256:
            raise stale(plan, f"{rows.location}, which held its rows, {_GONE}")
        return warehouse

    def prepare(self, plan: Plan) -> Opener:
        warehouse, root = self.ensure_fresh(plan), self.runs.root

        def opened(*_: object) -> dict[str, Action]:
            warehouse.ensure_free()
            return {_LOAD: _Load(connector_for(warehouse, root, load_config(root)), root)}

        return opened

    def _tidied(self) -> Path:
        """The folder of rows, less those of plans that have run or whose graph is gone."""
        folder = self.runs.state / "tables"
        folder.mkdir(exist_ok=True)
        plans = (plan for plan in self.runs.open_plans() if plan.kind == KIND)
        waiting = {plan.steps[0].backups[0].location for plan in plans if self._is_current(plan)}
        for file in folder.glob("*.parquet"):
            if relative(file, self.runs.root) not in waiting:
                file.unlink(missing_ok=True)
        return folder

    def _is_current(self, plan: Plan) -> bool:
        with self.runs.store.reading() as connection:
            return GraphReader(connection).revision() == plan.fingerprint["graph"]

    def _warehouse(self) -> Warehouse | None:
        root = self.runs.root
        with self.runs.store.reading() as connection:
            specs = [source.spec for source in GraphReader(connection).sources()]
            return locate(root, load_config(root), specs, sighted_warehouses(connection)).default


class _Load:
    """An `Action` that fills the table in one transaction."""

    capacity = 1

    def __init__(self, connector: Connector, root: Path) -> None:
        self._connector, self._root = connector, root

    def perform(self, step: Step, gates: Sequence[Gate], attempt: Attempt) -> Outcome:
        rows = step.backups[0]
        assert rows.shape is not None
        with self._connector.connect() as db, attempt.stopping(db.cancel):
            db.begin([step.table])
            # Someone may have made a table of that name since the plan was shown.
            _is_ours(db, step.table)
            db.load([Copy(step.table, rows.shape, self._root / rows.location)], exactly=False)
            db.query(*rows.shape.after.values())
            outcome = _counted(db, step, gates)
            if not outcome.failed:
                db.query("commit")
            return outcome

    def inspect(self, step: Step, gates: Sequence[Gate], attempt: Attempt) -> Outcome:
        with self._connector.connect() as db, attempt.stopping(db.cancel):
            return _counted(db, step, gates)

    def release(self) -> Sequence[str]:
        self._connector.close()
        return []

    def interrupt(self) -> None:
        self._connector.kill()


def _table(name: str, warehouse: Warehouse) -> Name:
    """In lower case, as SQL finds a name that is not quoted."""
    table = fold(split_name(name.strip()))
    if table[2:] and table[0] == warehouse.catalog.lower():
        table = table[1:]
    if table[2:] or not all(table):
        message = f"{name!r} is no name for a table in {warehouse.label}."
        raise InputError(message, "Give NAME or SCHEMA.NAME, as in --table lineage")
    return table


def _is_ours(db: Connection, table: Name) -> bool:
    """False if there is no such table. Any that Lineal may not replace is an error."""
    kind, name = db.kind(table), join_name(table)
    if kind is None:
        return False
    if kind != "table" or db.comment(table) != _MARK:
        message = f"There is already a {kind} called {name}, which Lineal did not make."
        raise InputError(message, _ANOTHER)
    if [column.name for column in db.columns(table)] != [column.name for column in LINEAGE]:
        raise InputError(f"The columns of {name} have changed since Lineal made it.", _ANOTHER)
    return True


def _counted(db: Connection, step: Step, gates: Sequence[Gate]) -> Outcome:
    if db.kind(step.table) is None:
        raise LinealError(f"{step.asset} is missing.")
    rows = db.count(db.name(step.table))
    checks = (
        CheckResult(gate.name, "passed")
        if rows == gate.rows
        else CheckResult(gate.name, "failed", f"it has {count(rows, 'row')}")
        for gate in gates
    )
    return Outcome(tuple(checks), rows=rows)
