"""One step's way through a run: the tasks it has left, and what they have shown so far."""

import time
from collections import deque
from dataclasses import dataclass, field, replace

from lineal.model.backups import differ
from lineal.model.documents import dump
from lineal.model.plans import RESTORE, Gate, Step
from lineal.model.recipes import CheckResult
from lineal.model.runs import Outcome, StepResult, StepStatus
from lineal.model.stamps import digest


@dataclass(frozen=True, slots=True)
class Task:
    """One call of an action. `after` names the steps that must be built before it."""

    site: str
    gates: tuple[Gate, ...]
    acts: bool = False
    after: frozenset[str] = frozenset()

    @property
    def name(self) -> str:
        """Tells it from its step's others."""
        return digest(self.site, self.acts, [dump(gate) for gate in self.gates])[:12]


@dataclass(slots=True)
class Progress:
    """`earlier` is set while a step that an earlier invocation finished is only being checked."""

    step: Step
    earlier: StepResult | None = None
    tasks: deque[Task] = field(default_factory=deque)
    outcome: Outcome = field(default_factory=Outcome)
    # When its present task started, and how long the ones before it took.
    called: float = 0.0
    seconds: float = 0.0

    def __post_init__(self) -> None:
        step = self.step
        acts = step.acts and self.earlier is None
        groups: dict[tuple[bool, bool, bool, str], list[Gate]] = {}
        if acts:
            groups[False, False, False, step.site] = []
        for gate in step.gates:
            if gate.skip:
                self.skip(gate, gate.skip)
            else:
                is_elsewhere = gate.site != step.site
                # A `verify` command, which may be slow, comes after the checks of a table.
                key = bool(gate.after), gate.kind == "verify", is_elsewhere, gate.site
                groups.setdefault(key, []).append(gate)
        for (*_, site), gates in sorted(groups.items()):
            after = frozenset(id for gate in gates for id in gate.after)
            self.tasks.append(Task(site, tuple(gates), acts and not self.tasks, after))

    def skip(self, gate: Gate, why: str) -> None:
        self.add(Outcome((CheckResult(gate.name, "skipped", why),)))

    def retry(self, task: Task, log: str) -> None:
        self.add(Outcome(log=log))
        self.tasks.appendleft(task)

    def still_holds(self, now: Outcome) -> bool:
        """Whether what was verified is as it was. Other rows can pass every check."""
        assert self.earlier is not None
        if now.failed or now.rows is None or self.step.is_view:
            return not now.failed
        more = now.rows - (self.earlier.rows or 0)
        # A table that was restored goes on being loaded.
        if more > 0 and self.step.action == RESTORE:
            return True
        return more >= 0 and not differ(self.earlier.checksum, now.checksum)

    def add(self, more: Outcome) -> None:
        if self.called:
            self.seconds += time.monotonic() - self.called - more.waited
            self.called = 0.0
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
            seconds=round(self.seconds, 3),
            log=outcome.log,
            output=outcome.output or (self.earlier.output if self.earlier else {}),
        )
        if self.earlier is None:
            return result
        earlier = self.earlier
        # Some checks can only be made as it is built, such as that against its backup.
        names = {check.name for check in result.checks}
        once = tuple(check for check in earlier.checks if check.name not in names)
        return replace(
            result,
            checks=result.checks + once,
            set_aside=earlier.set_aside,
            log=earlier.log,
            seconds=earlier.seconds,
        )

    @property
    def reason(self) -> str:
        """Why it failed."""
        failed = (f"{c.name}: {c.message}" for c in self.outcome.checks if c.status == "failed")
        return "\n".join(filter(None, [*failed, self.outcome.error]))

    @property
    def was_checked(self) -> bool:
        return any(check.status != "skipped" for check in self.outcome.checks)
