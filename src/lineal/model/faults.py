"""Faults in data, and what a campaign found out about them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

Verdict = Literal["crashed", "caught", "warned", "missed", "harmless", "invalid"]

NOTICED = ("crashed", "caught")
UNNOTICED = ("warned", "missed")


@dataclass(frozen=True, slots=True)
class Fault:
    """`sql` makes it, on a clean copy of the database. `column` is None for a fault of rows."""

    kind: str
    asset: str
    column: str | None
    summary: str
    sql: tuple[str, ...]
    rows: int
    # The second column of a swap.
    other: str | None = None
    # The project loads its table itself, so that a run of it would not keep the fault.
    reloaded: bool = False
    # The tables and views that lineage says it can change, and the dashboards and models beyond.
    predicted: tuple[str, ...] = ()
    exposures: tuple[str, ...] = ()

    @property
    def columns(self) -> list[str]:
        return [name for name in (self.column, self.other) if name is not None]

    @property
    def id(self) -> str:
        """Also that of its step."""
        return ":".join([self.kind, self.asset, *self.columns])


@dataclass(frozen=True, slots=True)
class FaultResult:
    """`caught_by` names the tests that failed or, after a crash, the models."""

    fault: Fault
    verdict: Verdict
    rows: int = 0
    caught_by: tuple[str, ...] = ()
    warned_by: tuple[str, ...] = ()
    observed: tuple[str, ...] = ()
    # The dashboards and the like that read any of those.
    exposures: tuple[str, ...] = ()
    # Those that change with the mere order of rows, which an update of an indexed column alters.
    reordered: tuple[str, ...] = ()
    # What it reached that is not run or cannot be compared: the verdict says nothing of those.
    not_covered: tuple[str, ...] = ()
    # The error that made it crash, or kept it from being made.
    message: str = ""
    # A new test that fails on it, if none of the project's does.
    improved_by: str = ""

    @property
    def improved_verdict(self) -> Verdict:
        return "caught" if self.improved_by else self.verdict

    @property
    def unpredicted(self) -> tuple[str, ...]:
        """What changed although lineage says that it cannot."""
        explained = (*self.fault.predicted, *self.reordered)
        return tuple(name for name in self.observed if name not in explained)


@dataclass(frozen=True, slots=True)
class Score:
    caught: int
    total: int

    @staticmethod
    def of(verdicts: Iterable[Verdict]) -> "Score":
        counted = [verdict for verdict in verdicts if verdict in (*NOTICED, *UNNOTICED)]
        return Score(sum(verdict in NOTICED for verdict in counted), len(counted))

    @property
    def percent(self) -> float | None:
        return 100 * self.caught / self.total if self.total else None

    def __str__(self) -> str:
        # Rounded down, so that 100% means all.
        share = f"{100 * self.caught // self.total}%" if self.total else "no score"
        return f"{share} ({self.caught:,} of {self.total:,})"


@dataclass(frozen=True, slots=True)
class NewTest:
    """`path` is from the workspace. `claims` are what it fails on, in words."""

    name: str
    asset: str
    path: str
    text: str
    claims: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class CleanRun:
    """What the models and tests did before any fault. Each mapping gives a reason for a name."""

    models: int = 0
    # The tests that can catch a fault, and those that cannot because they fail already.
    tests: tuple[str, ...] = ()
    failing_tests: dict[str, str] = field(default_factory=dict)
    unstable: dict[str, str] = field(default_factory=dict)
    not_covered: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class FuzzOptions:
    seed: int = 0
    write_tests: bool = False
    min_score: float | None = None
    # The most rows to keep of a table.
    sample: int | None = None


@dataclass(frozen=True, slots=True)
class Campaign:
    """`faults` are those that have a verdict, the most critical first."""

    options: FuzzOptions
    clean: CleanRun
    faults: tuple[FaultResult, ...]
    # Whether every step of its plan was done.
    complete: bool
    new_tests: tuple[NewTest, ...] = ()
    tests_written: tuple[str, ...] = ()

    @property
    def score(self) -> Score:
        return Score.of(result.verdict for result in self.faults)

    @property
    def improved(self) -> Score:
        return Score.of(result.improved_verdict for result in self.faults)

    @property
    def meets_minimum(self) -> bool:
        """It is the project's own tests that are judged, and not the new ones."""
        return (self.score.percent or 0) >= (self.options.min_score or 0)
