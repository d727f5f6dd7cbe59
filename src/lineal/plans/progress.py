"""One step's way through a run: the tasks it has left, and what they have shown so far."""

import time
from collections import deque
from dataclasses import dataclass, field, replace

from lineal.model.plans import CHECK, MANUAL, NONE, Gate, Step
from lineal.model.runs import CheckResult, Outcome, StepResult, StepStatus


@dataclass(frozen=True, slots=True)
class Task:
    """One call of an action. `after` names the steps that must be built before it."""

    site: str
    gates: tuple[Gate, ...]
    acts: bool = False
    after: frozenset[str] = frozenset()


@dataclass(slots=True)
class Progress:
    """`earlier` is set while a step that an earlier invocation finished is only being checked."""

    step: Step
    earlier: StepResult | None = None
    tasks: deque[Task] = field(default_factory=deque)
    outcome: Outcome = field(default_factory=Outcome)
    started: float = field(default_factory=time.monotonic)

    def __post_init__(self) -> None:
        step = self.step
        acts = step.action not in (CHECK, MANUAL, NONE) and self.earlier is None
        groups: dict[tuple[bool, bool, str], list[Gate]] = {}
        if acts:
            groups[False, False, step.site] = []
        for gate in step.gates:
            if gate.skip:
                self.skip(gate, gate.skip)
            else:
                key = bool(gate.after), gate.site != step.site, gate.site
                groups.setdefault(key, []).append(gate)
        for (_, _, site), gates in sorted(groups.items()):
            after = frozenset(id for gate in gates for id in gate.after)
            self.tasks.append(Task(site, tuple(gates), acts and not self.tasks, after))

    def skip(self, gate: Gate, why: str) -> None:
        self.add(Outcome((CheckResult(gate.name, "skipped", why),)))

    def add(self, more: Outcome) -> None:
        so_far = self.outcome
        self.outcome = Outcome(
            checks=so_far.checks + more.checks,
            error=more.error,
            log="\n".join(filter(None, [so_far.log, more.log])),
            rows=so_far.rows if more.rows is None else more.rows,
            columns=more.columns or so_far.columns,
            checksum=more.checksum or so_far.checksum,
            set_aside=more.set_aside or so_far.set_aside,
            output=more.output or so_far.output,
        )

    def result(self, status: StepStatus, attempts: int, message: str = "") -> StepResult:
        step, outcome = self.step, self.outcome
        result = StepResult(
            id=step.id,
            asset=step.asset,
            role=step.role,
            status=status,
            attempts=attempts,
            message=message,
            checks=tuple(sorted(outcome.checks, key=lambda check: check.status == "skipped")),
            rows=outcome.rows,
            columns=outcome.columns,
            checksum=outcome.checksum,
            set_aside=outcome.set_aside,
            seconds=round(time.monotonic() - self.started, 3),
            log=outcome.log,
            output=outcome.output or (self.earlier.output if self.earlier else {}),
        )
        return replace(result, set_aside=self.earlier.set_aside) if self.earlier else result

    @property
    def reason(self) -> str:
        """Why it failed."""
        failed = (f"{c.name}: {c.message}" for c in self.outcome.checks if c.status == "failed")
        return "\n".join(filter(None, [*failed, self.outcome.error]))

    @property
    def was_checked(self) -> bool:
        return any(check.status != "skipped" for check in self.outcome.checks)
