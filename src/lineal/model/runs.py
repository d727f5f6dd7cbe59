"""What happened to a plan: its approvals, its runs and their steps."""

from dataclasses import dataclass, field
from typing import Any, Literal

from lineal.model.assets import Column
from lineal.model.faults import Campaign
from lineal.model.plans import Role
from lineal.model.policies import Vote
from lineal.model.recipes import CheckResult

StepStatus = Literal["running", "verified", "unchecked", "failed", "blocked", "waiting"]
RunStatus = Literal["running", "succeeded", "failed", "waiting"]


@dataclass(frozen=True, slots=True)
class Outcome:
    """What an action did and saw. `error` is set when it could not do the work."""

    checks: tuple[CheckResult, ...] = ()
    error: str = ""
    log: str = ""
    rows: int | None = None
    columns: tuple[Column, ...] = ()
    checksum: str = ""
    # The file that holds the rows it overwrote.
    set_aside: str = ""
    # Seconds spent waiting for the site to start, which are not this step's own.
    waited: float = 0.0
    # The work under this idempotency key is over and failed, so another attempt needs a new one.
    spent: bool = False
    # What the step found out, as JSON that only its own action reads. The ledger keeps it.
    output: dict[str, Any] = field(default_factory=dict)

    @property
    def failed(self) -> bool:
        return bool(self.error) or any(check.status == "failed" for check in self.checks)


@dataclass(frozen=True, slots=True)
class StepResult:
    """`attempts` counts the step's executions across resumes; checking it again is not one."""

    id: str
    asset: str | None
    role: Role
    status: StepStatus
    attempts: int = 0
    message: str = ""
    checks: tuple[CheckResult, ...] = ()
    rows: int | None = None
    columns: tuple[Column, ...] = ()
    checksum: str = ""
    set_aside: str = ""
    seconds: float = 0.0
    log: str = ""
    output: dict[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        """A campaign has many steps for one asset, and some for none."""
        return self.id if self.role == "campaign" else self.asset or self.id

    @property
    def done(self) -> bool:
        return self.status in ("verified", "unchecked")


@dataclass(frozen=True, slots=True)
class Approval:
    """Covers one run of one plan, until that run succeeds."""

    id: int
    plan: str
    by: str
    at: str


@dataclass(frozen=True, slots=True)
class JointApproval(Approval):
    """One under a policy. `by` names all those whose `votes` count, and `at` is the last's time."""

    authors: tuple[str, ...]
    policy: tuple[str, ...]
    votes: tuple[Vote, ...]
    needs: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class RunRecord:
    id: str
    plan: str
    status: RunStatus
    approved_by: str
    started: str
    ended: str | None
    # The newest evidence folder, relative to the workspace.
    evidence: str | None
    # Its status is `failed` because someone interrupted it.
    stopped: bool = False


@dataclass(frozen=True, slots=True)
class Drill:
    """What a rehearsal showed. The dictionaries give a reason for each asset's name."""

    unrecoverable: dict[str, str]
    not_rehearsed: dict[str, str]
    # Assets that came back, but not as the real ones now are.
    losses: dict[str, str]
    # The slowest chain of steps, and how long it took.
    critical_path: tuple[str, ...]
    seconds: float


@dataclass(frozen=True, slots=True)
class Run:
    """The end of one invocation. `steps` also holds any kept asset that failed its checks."""

    id: str
    plan: str
    status: RunStatus
    evidence: str
    steps: tuple[StepResult, ...]
    kept: tuple[StepResult, ...]
    warnings: tuple[str, ...] = ()
    campaign: Campaign | None = None
    drill: Drill | None = None
    # The id of the one step that this invocation was to run, if it was not to run all.
    asked: str = ""


@dataclass(frozen=True, slots=True)
class Finished:
    """A run's work, as it was sealed before any catalog was told. `hash` is its manifest's."""

    hash: str
    at: str
    campaign: Campaign | None


@dataclass(frozen=True, slots=True)
class PlanRecord:
    id: str
    kind: str
    created: str
    # saved, approved, or the status of the run under its newest approval.
    status: str
    assets: tuple[str, ...]
    steps: int
    stopped: bool = False
