"""Run the pipeline twice on clean data, to learn what counts as a change and what as a failure."""

import re
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from lineal.fuzz.pipeline import Model, Pipeline, Relation, Test, first_words
from lineal.model.errors import QueryError
from lineal.model.faults import CleanRun
from lineal.model.stamps import digest
from lineal.model.words import some
from lineal.warehouses.checksums import ROWS, Checksum, checksum, column_checksums
from lineal.warehouses.sandbox import Sandbox

_LEAST_PATIENCE = 20
_CLOCK = re.compile(
    r"\b(now|today|get_current_time\w*|transaction_timestamp|current_local\w+)\s*\("
    r"|\b(current_timestamp|current_date|current_time|localtimestamp|localtime)\b",
    re.I,
)
_RANDOM = re.compile(r"\b(random|uuid\w*|gen_random_uuid)\s*\(|\b(table)?sample\b", re.I)


@dataclass(slots=True)
class Baseline:
    """The pipeline as far as it works on clean data, and the checksum of each relation then."""

    sandbox: Sandbox
    models: list[Model] = field(default_factory=list)
    tests: list[Test] = field(default_factory=list)
    relations: dict[str, Relation] = field(default_factory=dict)
    # None for a view that cannot be read.
    checksums: dict[str, Checksum | None] = field(default_factory=dict)
    # The columns of each relation that differ from run to run.
    unstable: dict[str, set[str]] = field(default_factory=dict)
    # Those of them that repeat when the random numbers do, with the checksum of all their columns.
    repeatable: dict[str, Checksum] = field(default_factory=dict)
    # What each model and test reads, by the model's id or by the test.
    reads: dict[str | Test, frozenset[str]] = field(default_factory=dict)
    warning: set[Test] = field(default_factory=set)
    # Whether anything draws random numbers; it is taken to until its SQL has been seen.
    is_random: bool = True
    report: CleanRun = field(default_factory=CleanRun)

    def measure(self, relation: Relation, *, whole: bool = False) -> Checksum | None:
        self.reseed()
        left_out = () if whole else self.unstable.get(relation.id, ())
        try:
            return checksum(self.sandbox.query, relation.table, left_out)
        except QueryError:
            return None

    def reseed(self, seed: float = 0.25) -> None:
        """The same seed must give the same verdicts, whatever was run before."""
        if self.is_random:
            self.sandbox.query(f"select setseed({seed})")

    def differing(self, ids: Collection[str]) -> list[str]:
        """The names of those relations that are not as at the baseline."""
        relations = (self.relations[id] for id in sorted(ids))
        return [one.name for one in relations if self.measure(one) != self.checksums[one.id]]

    def digest(self, pipeline: Pipeline) -> str:
        """Changes when the data does."""
        found = (self.checksums[one.relation.id] for one in pipeline.inputs)
        return digest([(one.order, one.rows, one.hash) for one in found if one])


def establish(pipeline: Pipeline, sandbox: Sandbox) -> Baseline:
    return _CleanRuns(pipeline, sandbox).run()


class _CleanRuns:
    def __init__(self, pipeline: Pipeline, sandbox: Sandbox) -> None:
        self._pipeline, self._sandbox, self._baseline = pipeline, sandbox, Baseline(sandbox)
        self._not_covered, self._notes = dict(pipeline.not_covered), list(pipeline.notes)
        self._unstable: dict[str, str] = {}
        self._failing: dict[str, str] = {}
        self._by_column: dict[str, dict[str, str]] = {}

    def run(self) -> Baseline:
        baseline, pipeline = self._baseline, self._pipeline
        started = time.monotonic()
        self._note_withheld("an on-run-start hook or a macro")
        self._build()
        covered = [model for model in baseline.models if not model.not_covered]
        relations = [one.relation for one in pipeline.inputs]
        inputs = {relation.id for relation in relations}
        relations += (output for model in covered for output in model.outputs)
        baseline.relations = {relation.id: relation for relation in relations}
        statuses = {test: self._first_status(test) for test in pipeline.tests}
        self._find_reads(covered)
        for relation in relations:
            found = baseline.checksums[relation.id] = baseline.measure(relation)
            if found is None:
                self._not_covered[relation.name] = "it cannot be read on clean data"
            elif relation.id not in inputs:
                self._by_column[relation.id] = self._columns(relation, found)
        if not self._second_run(covered, statuses):
            # Something that dbt does in several transactions cannot be done in one.
            self._sandbox.commit_trials()
            self._second_run(covered, statuses)
        if baseline.unstable and baseline.is_random:
            self._third_run(covered)
        for id in baseline.unstable:
            baseline.checksums[id] = baseline.measure(baseline.relations[id])
        # A fault can make a join explode, or a recursion endless.
        self._sandbox.limit(max(_LEAST_PATIENCE, 10 * (time.monotonic() - started)))
        baseline.tests = [test for test in statuses if test.name not in self._failing]
        baseline.warning = {test for test in baseline.tests if statuses[test] == "warned"}
        baseline.report = CleanRun(
            models=sum(len(model.outputs) for model in covered),
            tests=tuple(test.name for test in baseline.tests),
            failing_tests=self._failing | {t.name: "it already warns" for t in baseline.warning},
            unstable=self._unstable,
            not_covered=self._not_covered,
            notes=tuple(self._notes),
        )
        return baseline

    def _build(self) -> None:
        """As dbt does, a model that fails takes with it all that it feeds."""
        failed: dict[str, str] = {}
        for model in self._pipeline.models:
            why = model.not_covered
            if cause := next((failed[id] for id in sorted(model.parents) if id in failed), None):
                why = why or f"it needs {cause}, which fails on clean data"
            elif not why:
                try:
                    self._baseline.reseed()
                    model.build(self._sandbox, record=True)
                except QueryError as error:
                    why, cause = f"it fails on clean data: {first_words(error)}", model.name
                self._note_withheld(model.name)
            failed |= dict.fromkeys(model.ids, cause) if cause else {}
            self._not_covered |= {model.name: why} if why else {}
            self._baseline.models.append(replace(model, not_covered=why))

    def _first_status(self, test: Test) -> str:
        self._baseline.reseed()
        status, error = test.run(self._sandbox, record=True)
        if status == "failed":
            self._failing[test.name] = f"it fails on clean data{': ' if error else ''}{error}"
        return status

    def _find_reads(self, covered: Iterable[Model]) -> None:
        """Whatever names a table is taken to read it, so that no gap in lineage hides a change."""
        baseline, sandbox = self._baseline, self._sandbox
        names = [(id, one.table[-1].lower()) for id, one in baseline.relations.items()]

        def named(text: str) -> set[str]:
            baseline.is_random |= bool(_RANDOM.search(text))
            text = text.lower().replace('""', '"')
            words = set(re.findall(r"\w+", text))
            return {id for id, n in names if (n in words if n.isidentifier() else n in text)}

        baseline.is_random = False
        baseline.reads = {model.id: model.parents for model in baseline.models}
        for model in covered:
            text = sandbox.sql_of(model.node) if model.node else "\n".join(model.statements)
            baseline.reads[model.id] |= named(text) - model.ids
            if _CLOCK.search(text):
                self._unstable[model.name] = "it reads the clock, which is held still"
        for test in self._pipeline.tests:
            baseline.reads[test] = test.reads | named(test.sql or sandbox.sql_of(test.node))

    def _second_run(self, models: Iterable[Model], statuses: dict[Test, str]) -> bool:
        """Whether every model could be built again."""
        baseline = self._baseline
        baseline.reseed(0.75)
        with self._sandbox.trial():
            for model in models:
                try:
                    model.build(self._sandbox, record=True)
                except QueryError:
                    return False
                for output in model.outputs:
                    self._compare(output)
            for test, status in statuses.items():
                if status != "failed" and test.run(self._sandbox)[0] != status:
                    self._failing[test.name] = "it passes and fails by chance"
        return True

    def _third_run(self, models: Iterable[Model]) -> None:
        """With the random numbers of the first."""
        baseline = self._baseline
        with self._sandbox.trial(), suppress(QueryError):
            for model in models:
                baseline.reseed()
                model.build(self._sandbox)
                for output in (one for one in model.outputs if one.id in baseline.unstable):
                    found = baseline.measure(output, whole=True)
                    if found and found == baseline.checksums[output.id]:
                        baseline.repeatable[output.id] = found
                        self._unstable[output.name] = (
                            "it rests on random numbers, whose seed is held"
                        )

    def _compare(self, relation: Relation) -> None:
        first = self._baseline.checksums[relation.id]
        try:
            second = first and checksum(self._sandbox.query, relation.table)
            if first is None or second is None or second == first:
                return
            before, now = self._by_column[relation.id], self._columns(relation, second)
        except QueryError:
            before, now = self._by_column[relation.id], {}
        columns = [name for name in before if before[name] != now.get(name)]
        # If each column has the same values as before, it is the rows that pair them differently.
        self._baseline.unstable[relation.id] = set(columns or before.keys() - {ROWS})
        what = some(columns) if columns and ROWS not in columns else "its rows"
        self._unstable[relation.name] = f"two clean runs differ in {what}, which is not compared"

    def _columns(self, relation: Relation, found: Checksum) -> dict[str, str]:
        return column_checksums(self._sandbox.query, relation.table, found.order)

    def _note_withheld(self, name: str) -> None:
        if verbs := self._sandbox.withheld():
            self._notes.append(
                f"{some(verbs)} in {name} is not run: it could write outside the copy."
            )
