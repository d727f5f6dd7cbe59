"""Find tests for the faults that went unnoticed, and run the campaign's faults against them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from lineal.fuzz.bench import Bench
from lineal.fuzz.faults import variations
from lineal.fuzz.guards import LAST_RESORTS, templates_for
from lineal.fuzz.guards.base import Guard, Template, filled
from lineal.fuzz.guards.files import Draft, draft_tests
from lineal.fuzz.guards.learning import Learner
from lineal.fuzz.pipeline import Test
from lineal.fuzz.profiles import Field, Table
from lineal.fuzz.trials import make
from lineal.model.errors import QueryError
from lineal.model.faults import NOTICED, UNNOTICED, Fault, FaultResult, NewTest


@dataclass(frozen=True, slots=True)
class Improvement:
    tests: tuple[NewTest, ...] = ()
    # For each fault, in order, a new test that fails on it where none did before.
    caught_by: tuple[str, ...] = ()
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
        self._used: set[tuple[Template, Field]] = set()
        self._chosen: dict[Guard, list[Fault]] = {}

    def run(self, results: Sequence[FaultResult]) -> Improvement:
        bench = self._bench
        for result in results:
            # One that reaches what could not be judged is harmless only as far as is known.
            if result.verdict in UNNOTICED or (result.verdict == "harmless" and result.not_covered):
                self._cover(self._tables[result.fault.asset], result.fault)
        drafts = list(draft_tests(self._chosen, bench.tables, bench.pipeline, bench.scope.root))
        return Improvement(
            tests=tuple(draft.test for draft in drafts),
            caught_by=tuple(self._again(result, drafts) for result in results),
            failing=tuple(self._failing(drafts)),
        )

    def _cover(self, table: Table, fault: Fault) -> None:
        """A guard that catches only this very fault is of little use, so others like it follow."""
        # Those that have served for another fault come first, which keeps the tests few.
        templates = sorted(templates_for(table, fault), key=lambda one: one not in self._used)
        taken: list[Guard] = []
        for made in chain([fault], variations(self._sandbox.query, table, fault)):
            if self._catching(table, made, taken):
                continue
            for template, field in templates:
                if made is not fault and template in LAST_RESORTS:
                    continue
                guard = self._learner.learn(template, table, field)
                if guard and guard not in taken and self._catching(table, made, [guard]):
                    taken.append(guard)
                    self._chosen.setdefault(guard, []).append(fault)
                    self._used.add((template, field))
                    break
            # Nothing is added for a fault that stays unnoticed, so a second campaign adds nothing.
            if not taken or len(taken) == len(templates):
                return

    def _catching(self, table: Table, fault: Fault, guards: Sequence[Guard]) -> bool:
        if not guards:
            return False
        with self._sandbox.trial():
            try:
                make(self._sandbox, table.input, fault.sql)
            except QueryError:
                return False
            return any(map(self._fires, guards))

    def _fires(self, guard: Guard) -> bool:
        try:
            return self._learner.fires(guard)
        except QueryError:  # To rest on an error would make a test that explains nothing.
            return False

    def _again(self, result: FaultResult, drafts: Sequence[Draft]) -> str:
        """The new tests read only inputs, so no model needs to be built for them."""
        fault, table = result.fault, self._tables.get(result.fault.asset)
        reading = [draft for draft in drafts if table and table.id in draft.reads]
        if table is None or not reading or result.verdict in (*NOTICED, "invalid"):
            return ""
        with self._sandbox.trial():
            make(self._sandbox, table.input, fault.sql)
            return next(self._failing(sorted(reading, key=lambda d: fault.id not in d.faults)), "")

    def _failing(self, drafts: Sequence[Draft]) -> Iterator[str]:
        """Each is run as the subquery that dbt makes of it, and so can only be one query."""
        for draft in drafts:
            test = Test(draft.test.name, frozenset(), sql=filled(draft.sql, self._learner.names))
            if test.run(self._sandbox)[0] == "failed":
                yield test.name
