"""Find tests for the faults that went unnoticed, and run the campaign's faults against them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lineal.fuzz.bench import Bench
from lineal.fuzz.faults import variations
from lineal.fuzz.guards import FLOORS, templates_for
from lineal.fuzz.guards.base import Guard, filled
from lineal.fuzz.guards.files import Draft, draft_tests
from lineal.fuzz.guards.learning import Learner
from lineal.fuzz.pipeline import Test
from lineal.fuzz.profiles import Table
from lineal.fuzz.trials import make
from lineal.model.errors import QueryError
from lineal.model.faults import UNNOTICED, Fault, FaultResult, NewTest


@dataclass(frozen=True, slots=True)
class Improvement:
    tests: tuple[NewTest, ...] = ()
    # For each fault, in order, the new tests that fail on it.
    caught_by: tuple[tuple[str, ...], ...] = ()
    # New tests that fail on clean data after all. None should.
    failing: tuple[str, ...] = ()
    written: bool = False


def improve(bench: Bench, results: Sequence[FaultResult]) -> Improvement:
    return _Improver(bench).run(results)


class _Improver:
    def __init__(self, bench: Bench) -> None:
        self._bench, self._sandbox = bench, bench.sandbox
        self._tables = {table.name: table for table in bench.tables}
        self._learner = Learner(bench.sandbox.query, bench.tables, bench.wholes)
        self._chosen: dict[Guard, list[Fault]] = {}

    def run(self, results: Sequence[FaultResult]) -> Improvement:
        bench = self._bench
        for result in results:
            if result.verdict in UNNOTICED:
                self._cover(self._tables[result.fault.asset], result.fault)
        drafts = list(draft_tests(self._chosen, bench.tables, bench.pipeline, bench.scope.root))
        return Improvement(
            tests=tuple(draft.test for draft in drafts),
            caught_by=tuple(self._again(result, drafts) for result in results),
            failing=tuple(self._failing(drafts)),
        )

    def _cover(self, table: Table, fault: Fault) -> None:
        """A guard that catches only this very fault is of little use, so others like it follow."""
        guards: dict[Guard, bool] = {}
        for template, field in templates_for(table, fault):
            if guard := self._learner.learn(template, table, field):
                guards[guard] = template in FLOORS
        if self._choose(table, fault, fault, list(guards)):
            lasting = [g for g, is_floor in guards.items() if not is_floor or g in self._chosen]
            # If every guard that could help is chosen already, there is nothing to find out.
            for other in variations(self._sandbox.query, table, fault):
                if all(guard in self._chosen for guard in lasting):
                    break
                self._choose(table, fault, other, lasting)

    def _choose(self, table: Table, fault: Fault, made: Fault, guards: list[Guard]) -> bool:
        """Take a guard that catches `made`: one that is taken already, or else the simplest."""
        if not guards:
            return False
        with self._sandbox.trial():
            try:
                make(self._sandbox, table.input, made.sql)
            except QueryError:
                return False
            for guard in sorted(guards, key=lambda guard: guard not in self._chosen):
                if self._fires(guard):
                    self._chosen.setdefault(guard, []).append(fault)
                    return True
        return False

    def _fires(self, guard: Guard) -> bool:
        try:
            return self._learner.fires(guard)
        except QueryError:  # To rest on an error would make a test that explains nothing.
            return False

    def _again(self, result: FaultResult, drafts: Sequence[Draft]) -> tuple[str, ...]:
        """The new tests read only inputs, so no model needs to be built for them."""
        table = self._tables.get(result.fault.asset)
        reading = [draft for draft in drafts if table and table.id in draft.reads]
        if table is None or not reading or result.verdict in ("crashed", "invalid"):
            return ()
        with self._sandbox.trial():
            make(self._sandbox, table.input, result.fault.sql)
            return tuple(self._failing(reading))

    def _failing(self, drafts: Sequence[Draft]) -> Iterator[str]:
        """Each is run as the subquery that dbt makes of it, and so can only be one query."""
        for draft in drafts:
            test = Test(draft.test.name, frozenset(), sql=filled(draft.sql, self._learner.names))
            if test.run(self._sandbox)[0] == "failed":
                yield test.name
