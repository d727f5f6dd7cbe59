"""Make one fault, run what it reaches, and take it back."""

from collections.abc import Sequence

from lineal.fuzz.baseline import Baseline
from lineal.fuzz.pipeline import Input, Model, first_words
from lineal.fuzz.scope import Scope
from lineal.model.errors import QueryError
from lineal.model.faults import Fault, FaultResult, Verdict
from lineal.warehouses.sandbox import Sandbox


def make(sandbox: Sandbox, input: Input, sql: Sequence[str], rows: int = 1) -> int:
    """How many rows the fault touched. `rows` is the answer if its statement does not say."""
    counted = sandbox.run(*(one for one in sql if one not in input.setup))
    return int(counted[0][0]) if counted else rows


class Trial:
    """`written` holds the tables that it wrote to, which must be back as they were after it."""

    def __init__(self, baseline: Baseline, input: Input, fault: Fault) -> None:
        self._baseline, self._input, self._fault = baseline, input, fault
        self.written = {input.relation.id}
        # What has or may have other contents, and what was not built.
        self._changed, self._stopped = {input.relation.id}, set[str]()
        self._observed: dict[str, str] = {}
        self._not_covered: list[str] = []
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
            not_covered=tuple(sorted(self._not_covered)),
            message=next(iter(self._crashes.values()), ""),
        )

    def _visit(self, model: Model) -> None:
        baseline = self._baseline
        if model.parents & self._stopped:
            self._stopped |= model.ids
        if not baseline.reads[model.id] & self._changed:
            return
        if model.not_covered:
            self._not_covered.append(model.name)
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
            self.written |= set() if output.is_view else {output.id}
            before, now = baseline.checksums[output.id], baseline.measure(output)
            if now != before:
                self._observed[output.id] = output.name
            # The fault may also be in the order of the columns, or in one that cannot be compared.
            is_reordered = now and before and now.order != before.order
            if now != before or is_reordered or output.id in baseline.unstable:
                self._changed.add(output.id)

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
