"""Make one fault, run what it reaches, and take it back."""

from collections.abc import Sequence
from dataclasses import replace

from lineal.fuzz.baseline import Baseline
from lineal.fuzz.pipeline import Input, Model, Relation, first_words
from lineal.fuzz.scope import Scope
from lineal.model.errors import QueryError
from lineal.model.faults import Fault, FaultResult, Verdict
from lineal.warehouses.sandbox import Sandbox
from lineal.warehouses.tables import quoted


def make(sandbox: Sandbox, input: Input, sql: Sequence[str], rows: int = 1) -> int:
    """How many rows the fault touched. `rows` is the answer if its statement does not say."""
    counted = sandbox.run(*(one for one in sql if one not in input.setup))
    return int(counted[0][0]) if counted else rows


def try_fault(
    baseline: Baseline, scope: Scope, input: Input, fault: Fault
) -> tuple[FaultResult, set[str]]:
    """With the tables that were written to, which must now be back as they were."""
    trial = _Trial(baseline, input, fault)
    result, written = trial.run(scope), trial.written
    if result.unpredicted and fault.column is not None:
        # Does the same happen if the column is written, and not changed?
        table, column = quoted(*input.relation.table), quoted(fault.column)
        sql = f"update {table} set {column} = {column} where hash(rowid) % 2 = 0"
        control = _Trial(baseline, input, replace(fault, sql=(sql,)))
        moved = control.run(scope).observed
        result = replace(result, reordered=tuple(n for n in result.unpredicted if n in moved))
        written |= control.written
    return result, written


class _Trial:
    def __init__(self, baseline: Baseline, input: Input, fault: Fault) -> None:
        self._baseline, self._input, self._fault = baseline, input, fault
        self.written = {input.relation.id}
        # What has or may have other contents, and what was not built.
        self._changed, self._stopped = {input.relation.id}, set[str]()
        self._observed: dict[str, str] = {}
        self._not_covered: dict[str, str] = {}
        self._crashes: dict[str, str] = {}

    def run(self, scope: Scope) -> FaultResult:
        baseline, fault = self._baseline, self._fault
        with baseline.sandbox.trial():
            try:
                rows = make(baseline.sandbox, self._input, fault.sql, fault.rows)
            except QueryError as error:
                return FaultResult(fault, "invalid", message=first_words(error))
            if fault.rows and not rows:
                return FaultResult(fault, "invalid", message="it touches no row")
            for model in baseline.models:
                self._visit(model)
            failed, warned = (list(self._crashes), []) if self._crashes else self._test()
        verdict: Verdict = "missed" if self._observed else "harmless"
        if failed or warned:
            verdict = "crashed" if self._crashes else "caught" if failed else "warned"
        return FaultResult(
            fault=fault,
            verdict=verdict,
            rows=rows,
            caught_by=tuple(failed),
            warned_by=tuple(warned),
            observed=tuple(sorted(self._observed.values())),
            exposures=tuple(scope.exposed([self._input.relation.id, *self._observed])),
            not_covered=tuple(sorted(set(self._not_covered.values()))),
            message=next(iter(self._crashes.values()), ""),
        )

    def _visit(self, model: Model) -> None:
        baseline = self._baseline
        if model.parents & self._stopped:
            self._stopped |= model.ids
        is_reached = baseline.reads[model.id] & self._changed
        if (is_reached and model.not_covered) or model.parents & self._not_covered.keys():
            self._not_covered |= dict.fromkeys(model.ids, model.name)
        if model.not_covered or not is_reached:
            return
        if model.id not in self._stopped:
            baseline.reseed()
            try:
                model.build(baseline.sandbox)
            except QueryError as error:
                self._crashes[model.name] = first_words(error)
                self._stopped |= model.ids
        if not model.outputs:
            self._changed.add(model.id)
        # A table that was not built keeps its rows. A view shows the fault all the same.
        for output in (o for o in model.outputs if o.is_view or model.id not in self._stopped):
            self._compare(output)

    def _compare(self, output: Relation) -> None:
        baseline, id = self._baseline, output.id
        self.written |= set() if output.is_view else {id}
        before, now = baseline.checksums[id], baseline.measure(output)
        differs = now != before
        # Random numbers also change with the order of rows, so alone they prove no lineage wrong.
        if not differs and id in baseline.unstable and output.name in self._fault.predicted:
            if id in baseline.repeatable:
                differs = baseline.measure(output, whole=True) != baseline.repeatable[id]
            else:
                self._not_covered[id] = output.name
        if differs:
            self._observed[id] = output.name
        # The fault may also be in the order of the columns, or in one that cannot be compared.
        if differs or id in baseline.unstable or (now and before and now.order != before.order):
            self._changed.add(id)

    def _test(self) -> tuple[list[str], list[str]]:
        baseline, failed, warned = self._baseline, [], []
        for test in baseline.tests:
            if baseline.reads[test] & self._changed:
                baseline.reseed()
                status, _ = test.run(baseline.sandbox)
                if status == "failed":
                    failed.append(test.name)
                elif status == "warned" and test not in baseline.warning:
                    warned.append(test.name)
        return failed, warned
