"""Look at tables outside any plan, without writing: are they there, whole, and passing checks?"""

import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import cached_property

from lineal.clients.dbt.command import find_dbt
from lineal.clients.dbt.profile import read_profile
from lineal.clients.dbt.project import Project
from lineal.clients.dbt.session import run_tests
from lineal.graph.order import closure
from lineal.model.errors import QueryError
from lineal.model.plans import Gate
from lineal.model.recipes import Check, CheckResult
from lineal.model.words import count
from lineal.recover.checking import query_result, schema_problem
from lineal.recover.estate import Estate
from lineal.warehouses.access import Readers
from lineal.warehouses.base import Connection

_SECONDS_BETWEEN_WORDS = 15


class Health:
    """`outcomes` has each check that it has run."""

    def __init__(
        self,
        estate: Estate,
        readers: Readers,
        may_be_empty: Collection[str],
        skipped: Collection[str],
        say: Callable[[str], None],
    ) -> None:
        self._estate, self._readers, self._say = estate, readers, say
        self._may_be_empty, self._skipped = may_be_empty, skipped
        self._checks = estate.graph.checks(estate.assets)
        self.outcomes: list[tuple[Check, CheckResult]] = []
        # Those that could not be run, and so say nothing of the data.
        self.errors: set[Check] = set()

    def connection(self, id: str) -> Connection:
        return self._readers.of(self._estate.warehouse(id) or self._estate.warehouses.default)

    def freeze(self, ids: Collection[str]) -> None:
        tables = defaultdict(list)
        for id in ids:
            tables[self.connection(id)].append(self._estate.assets[id].ref.parts)
        for connection, names in tables.items():
            connection.freeze(names)

    def flaws(self, id: str) -> Iterator[CheckResult]:
        """What is wrong with the table itself, beside how it was when it was last healthy."""
        estate, presence = self._estate, self._estate.presence(id)
        seen, state = estate.sightings.get(id), estate.states.get(id)
        found = {}
        if presence in ("missing", "broken"):
            gone = "it is missing" if presence == "missing" else "a table that it reads is missing"
            found["exists"] = gone
        elif presence == "emptied" and id not in self._may_be_empty:
            had = f", and had {count(seen.rows, 'row')}" if seen and seen.rows else ""
            found["not empty"] = f"it is empty{had}"
        if seen and state and state.columns and id not in self._recoded:
            found["schema"] = schema_problem(seen.columns, state.columns)
        for name, problem in found.items():
            if problem and name not in self._skipped:
                yield CheckResult(name, "failed", problem)

    def check(self, ids: Collection[str]) -> dict[str, list[CheckResult]]:
        """The flaws of each, and the results of those checks whose tables have none."""
        results = {id: list(self.flaws(id)) for id in ids}
        unsound = closure([id for id in ids if results[id]], self._estate.children)
        due = [
            check
            for id in ids
            for check in self._checks.get(id, ())
            if check.name not in self._skipped and self._can_run(check, unsound)
        ]
        self.outcomes += ((check, self._query(check)) for check in due if not check.node)
        for source in sorted({check.source for check in due if check.node}):
            self.outcomes += self._tests(source, [c for c in due if c.node and c.source == source])
        for check, result in self.outcomes:
            results[check.asset].append(result)
        return results

    def _can_run(self, check: Check, unsound: Collection[str]) -> bool:
        estate = self._estate
        if check.action == "fresh" and check.asset not in estate.states:
            return False
        if check.assertion and not all(estate.states.get(id) for id in check.reads):
            return False
        return not any(
            id in unsound or (estate.presence(id) == "missing" and estate.should_exist(id))
            for id in (check.asset, *check.reads)
        )

    def _query(self, check: Check) -> CheckResult:
        # Late data is whole, and to restore it would make it later still.
        is_fresh = check.action == "fresh"
        gate = Gate(check.action, check.name, "", sql=check.sql, ages=check.ages, advisory=is_fresh)
        try:
            db = self.connection(check.asset)
            with db.tolerating():
                return query_result(gate, self._estate.assets[check.asset].ref.parts, db)
        except QueryError as error:
            self.errors.add(check)
            said = error.gist
            return CheckResult(check.name, "warned" if is_fresh else "failed", said)

    def _tests(self, source: str, checks: list[Check]) -> Iterator[tuple[Check, CheckResult]]:
        estate, spec = self._estate, self._estate.sources[source]
        if source not in estate.projects:
            return
        project, nodes = Project.at(spec.path, estate.root, spec.options), {c.node for c in checks}
        self._say(f"Running {count(len(nodes), 'dbt test')}, read-only")
        said = time.monotonic()

        def on_progress(done: int) -> None:
            nonlocal said
            if time.monotonic() - said >= _SECONDS_BETWEEN_WORDS:
                said = time.monotonic()
                self._say(f"Ran {done:,} of {len(nodes):,}")

        try:
            dbt = find_dbt(project, read_profile(project), estate.state)
            found = run_tests(dbt, nodes, on_progress)
            failure = "dbt did not run it."
        except QueryError as error:
            found, failure = {}, f"dbt could not run: {error.message}"
        for check in checks:
            result = found.get(check.node)
            if result is None or result.status not in ("pass", "warn", "fail"):
                self.errors.add(check)
            yield (
                check,
                result.as_check(check.name)
                if result
                else CheckResult(check.name, "failed", failure),
            )

    @cached_property
    def _recoded(self) -> set[str]:
        """Tables whose columns may differ from what they were because some code does."""
        return closure(filter(self._estate.is_recoded, self._estate.assets), self._estate.children)
