"""Do a campaign's steps for the executor, and put together what they found."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from lineal.fuzz.baseline import Baseline, establish
from lineal.fuzz.bench import Bench
from lineal.fuzz.guards.files import write_tests
from lineal.fuzz.improving import Improvement, improve
from lineal.fuzz.planner import BASELINE, TESTS
from lineal.fuzz.trials import try_fault
from lineal.model.documents import dump, load
from lineal.model.errors import LinealError
from lineal.model.faults import Campaign, CleanRun, FaultResult
from lineal.model.plans import Gate, Plan, Step
from lineal.model.recipes import CheckResult
from lineal.model.runs import Outcome, Run, StepResult
from lineal.model.words import some
from lineal.plans.actions import Attempt


class FuzzAction:
    """`done` is the ledger's: an earlier invocation, or another worker, may have done some."""

    # There is one copy, and one fault in it at a time.
    capacity = 1

    def __init__(self, plan: Plan, bench: Bench, done: Mapping[str, StepResult]) -> None:
        self._plan, self._bench, self._results = plan, bench, done
        self._baseline: Baseline | None = None
        self._interrupted = False

    def perform(self, step: Step, gates: Sequence[Gate], attempt: Attempt) -> Outcome:
        if step.id == BASELINE:
            return self._clean_run(gates)
        try:
            outcome = self._fault(step, gates) if step.fault else self._tests(step, gates)
        except LinealError:
            self.release()
            raise
        if outcome.failed:
            # The next step starts on a new copy.
            self.release()
        return outcome

    def inspect(self, step: Step, gates: Sequence[Gate], attempt: Attempt) -> Outcome:
        """A verdict holds while the data is the same, which the baseline's checksum tells."""
        if step.id == BASELINE:
            return self._clean_run(gates)
        found = self._results[BASELINE].checksum
        return Outcome((CheckResult("the data is as it was", "passed", found),))

    def release(self) -> Sequence[str]:
        self._baseline = None
        self._bench.close()
        return []

    def interrupt(self) -> None:
        self._interrupted = True
        self._bench.interrupt()

    def _ready(self) -> Baseline:
        if self._interrupted:
            raise LinealError("The run was interrupted.")
        if self._baseline is None:
            if not self._bench.is_open:
                self._bench.open()
            self._baseline = establish(self._bench.pipeline, self._bench.sandbox)
        return self._baseline

    def _as_it_was(self) -> Baseline:
        """Verdicts from copies of different data would not add up to a score."""
        baseline = self._ready()
        if baseline.digest(self._bench.pipeline) != self._results[BASELINE].checksum:
            raise LinealError(
                "This copy of the data differs from the one on which the campaign began.",
                "Resume it while nothing writes to the database, and give every worker the same.",
            )
        return baseline

    def _clean_run(self, gates: Sequence[Gate]) -> Outcome:
        baseline = self._ready()
        report, problem = baseline.report, ""
        if self._bench.pipeline.models and not report.models and not report.tests:
            reasons = (f"{name}: {why}" for name, why in list(report.not_covered.items())[:5])
            problem = "\n".join(["no model can be run", *reasons])
        return Outcome(
            checks=(_check(gates[0], problem),),
            checksum=baseline.digest(self._bench.pipeline),
            output=dump(report),
        )

    def _fault(self, step: Step, gates: Sequence[Gate]) -> Outcome:
        assert step.fault is not None
        baseline, fault = self._as_it_was(), step.fault
        inputs = (one for one in self._bench.pipeline.inputs if one.relation.name == fault.asset)
        if input := next(inputs, None):
            result, written = try_fault(baseline, self._bench.scope, input, fault)
            differing = baseline.differing(written)
        else:
            result, differing = FaultResult(fault, "invalid", message="its table is gone"), []
        found = {key: value for key, value in dump(result).items() if key != "fault"}
        verdict = CheckResult(gates[0].name, "passed", result.verdict)
        return Outcome((verdict, _restored(gates[1], differing)), rows=result.rows, output=found)

    def _tests(self, step: Step, gates: Sequence[Gate]) -> Outcome:
        baseline = self._as_it_was()
        baseline.sandbox.limit(None)
        better = improve(self._bench, _verdicts(self._plan, self._results))
        failing = f"{some(better.failing)} failed" if better.failing else ""
        differing = baseline.differing(baseline.relations)
        outcome = Outcome((_check(gates[0], failing), _restored(gates[1], differing)))
        if step.file and not outcome.failed:
            write_tests(better.tests, self._bench.scope.root)
            better = replace(better, written=True)
        return replace(outcome, output=dump(better))


def campaign_of(plan: Plan, run: Run) -> Campaign:
    results = {one.id: one for one in run.steps}
    done = {id: one for id, one in results.items() if one.done}
    assert plan.fuzz is not None
    clean = results[BASELINE].output
    faults = _verdicts(plan, done)
    better = load(Improvement, done[TESTS].output) if TESTS in done else Improvement()
    if better.caught_by:
        pairs = zip(faults, better.caught_by, strict=True)
        faults = [replace(result, improved_by=test) for result, test in pairs]
    return Campaign(
        options=plan.fuzz,
        clean=load(CleanRun, clean),
        faults=tuple(faults),
        complete=TESTS in done,
        new_tests=better.tests,
        tests_written=tuple(test.path for test in better.tests if better.written),
    )


def _verdicts(plan: Plan, results: Mapping[str, StepResult]) -> list[FaultResult]:
    return [
        load(FaultResult, {**results[step.id].output, "fault": dump(step.fault)})
        for step in plan.all_steps
        if step.fault and step.id in results
    ]


def _check(gate: Gate, problem: str) -> CheckResult:
    return CheckResult(gate.name, "failed" if problem else "passed", problem)


def _restored(gate: Gate, differing: Sequence[str]) -> CheckResult:
    return _check(gate, f"the checksum of {some(differing)} differs" if differing else "")
