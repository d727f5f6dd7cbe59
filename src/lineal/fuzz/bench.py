"""A project opened on a copy of its database, with its inputs measured."""

import sys
from pathlib import Path

from lineal.clients.dbt.command import find_dbt
from lineal.files.folders import relative_prefix
from lineal.fuzz.checks import assertions, sql_checks
from lineal.fuzz.dbt_pipeline import open_dbt
from lineal.fuzz.joins import hints
from lineal.fuzz.profiles import Table, profile
from lineal.fuzz.roles import assign_roles
from lineal.fuzz.sampling import take_sample
from lineal.fuzz.scope import Scope
from lineal.fuzz.sql_pipeline import open_sql
from lineal.model.names import Name
from lineal.model.secrets import child_environment
from lineal.model.words import some
from lineal.warehouses.sandbox import Sandbox
from lineal.warehouses.tables import count_rows, literal, quoted
from lineal.warehouses.writer import choose_engine

# Up to here one thread is as quick as several, and gives rows in the same order every time.
LARGE = 1_000_000

_CLOCKS = (
    "now get_current_timestamp transaction_timestamp current_date today current_localtimestamp "
    "current_localtime get_current_time"
).split()


class Bench:
    """Nothing is copied until `open`."""

    def __init__(self, scope: Scope, state: Path, sample: int | None) -> None:
        self.scope, self._state, self._sample = scope, state, sample
        self._sandbox: Sandbox | None = None
        self.tables: list[Table] = []
        # Where the whole of each input is, if it was sampled.
        self.wholes: dict[str, Name] = {}

    @property
    def sandbox(self) -> Sandbox:
        assert self._sandbox is not None
        return self._sandbox

    @property
    def is_open(self) -> bool:
        return self._sandbox is not None

    def open(self) -> None:
        scope, home = self.scope, self._state / "fuzz"
        if scope.warehouse:
            scope.warehouse.ensure_readable()
        try:
            if scope.project and scope.profile:
                dbt = find_dbt(scope.project, scope.profile, self._state)
                python, env = dbt.python()
                self._sandbox = Sandbox(home, python, dbt.profile.cwd, env)
                self.pipeline = open_dbt(scope, dbt, self._sandbox)
            else:
                python, warehouse = sys.executable, scope.warehouse
                if warehouse:
                    python = choose_engine(warehouse, scope.root, scope.config).python
                self._sandbox = Sandbox(home, python, scope.root, child_environment())
                self.pipeline = open_sql(scope, self._sandbox)
            self._complete()
            self._measure()
            self._stop_the_clock()
            self._sandbox.settle()
        except BaseException:
            self.close()
            raise

    def interrupt(self) -> None:
        if self._sandbox:
            self._sandbox.kill()

    def close(self) -> None:
        sandbox, self._sandbox = self._sandbox, None
        if sandbox:
            sandbox.close()

    def _complete(self) -> None:
        """With what is the same for dbt and for SQL."""
        pipeline, scope = self.pipeline, self.scope
        checks = sql_checks(scope)
        pipeline.tests += (*checks.tests, *assertions(scope, pipeline))
        pipeline.notes += scope.unrunnable
        if checks.passed_over:
            others = some(checks.passed_over)
            pipeline.notes.append(f"Only a file of queries is a check, and not {others}.")
        known = {id for model in pipeline.models for id in model.ids}
        known |= {one.relation.id for one in pipeline.inputs}
        for id in sorted({id for model in pipeline.models for id in model.parents} - known):
            if (asset := scope.assets[id]).kind == "path" or asset.external:
                pipeline.not_covered.setdefault(asset.name, "a model reads it straight from a file")

    def _measure(self) -> None:
        self._choose_threads()
        self._profile()
        if self._sample and any(table.rows > self._sample for table in self.tables):
            self.wholes = take_sample(self.sandbox, self.tables, self._sample)
            self._choose_threads()
            self._profile()

    def _profile(self) -> None:
        self.tables = [profile(self.sandbox.query, one) for one in self.pipeline.inputs]
        # The tests that were written follow from the roles, and must not change them.
        written = relative_prefix(self.pipeline.tests_folder, self.scope.root)
        edges = (e for e in self.scope.column_edges if not str(e.origin).startswith(written))
        assign_roles(self.sandbox.query, self.tables, hints(self.pipeline, edges))

    def _choose_threads(self) -> None:
        query = self.sandbox.query
        sizes = (count_rows(query, quoted(*one.relation.table)) for one in self.pipeline.inputs)
        query("reset threads" if max(sizes, default=0) > LARGE else "set threads = 1")

    def _stop_the_clock(self) -> None:
        """Otherwise a model that reads it would change between any two runs."""
        query = self.sandbox.query
        known = query(
            "select function_name from duckdb_functions() where function_name in "
            f"({', '.join(map(literal, _CLOCKS))}) group by 1 having bool_and(internal)"
        )
        names = [quoted(name) for (name,) in known]
        (now,) = query(f"select {', '.join(f'[{n}()::varchar, typeof({n}())]' for n in names)}")
        for name, (value, type) in zip(names, now, strict=True):
            self.sandbox.run(f"create temp macro {name}() as {literal(value)}::{type}")
