"""A plan: a frozen value, named by the hash of its content."""

from dataclasses import dataclass, field
from typing import Literal

from lineal.model.assets import Column
from lineal.model.faults import Fault, FuzzOptions
from lineal.model.names import Name
from lineal.model.recipes import Contents, Statement

# Why a step is in a plan. The last two are only checked, never built.
Role = Literal["campaign", "damaged", "downstream", "missing", "kept", "inline"]

# Actions that the executor handles itself.
MANUAL = "manual"
CHECK = "check"
NONE = "none"


@dataclass(frozen=True, slots=True)
class Site:
    """Where work is done: a dbt project at one target, or a warehouse reached directly.

    Sites that name the same `resource` never work at the same time.
    """

    action: str
    resource: str
    settings: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Gate:
    """One check that a step must pass."""

    kind: Literal["exists", "schema", "rows", "history", "file", "sql", "dbt", "campaign"]
    name: str
    site: str
    # Other steps whose tables it reads; it waits until they are built.
    after: tuple[str, ...] = ()
    sql: str = ""
    node: str = ""
    columns: tuple[Column, ...] = ()
    # The fewest rows that it may have.
    rows: int = 0
    # A failure is only a warning.
    advisory: bool = False
    # Why it is not run.
    skip: str = ""


@dataclass(frozen=True, slots=True)
class Step:
    id: str
    asset: str | None
    action: str
    role: Role
    wave: int = 0
    # Steps that must be done first, and the names of the assets it reads.
    parents: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    owners: tuple[str, ...] = ()
    site: str = ""
    table: Name = ()
    is_view: bool = False
    # Tables in a cycle with this one, which its statements build too.
    also: tuple[Name, ...] = ()
    file: str = ""
    statements: tuple[Statement, ...] = ()
    dialect: str = ""
    node: str = ""
    full_refresh: bool = False
    # What a person would type to do the same.
    command: str = ""
    contents: Contents = "derived"
    # The fingerprint of the recipe.
    code: str = ""
    # A manual step whose damage no check can see: only a person can call it done.
    confirm: bool = False
    note: str = ""
    gates: tuple[Gate, ...] = ()
    fault: Fault | None = None

    @property
    def listed(self) -> bool:
        """Whether it is work in a wave, rather than something that is only checked."""
        return self.role not in ("kept", "inline")


@dataclass(frozen=True, slots=True)
class Plan:
    """`all_steps` is in dependency order, and includes what is only checked."""

    kind: str
    all_steps: tuple[Step, ...]
    sites: dict[str, Site] = field(default_factory=dict)
    # By asset id: the state of the graph and code that the plan was compiled from.
    fingerprint: dict[str, str] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    # Set if it is a campaign.
    fuzz: FuzzOptions | None = None
    # These are no part of the content. The first is its hash; the others are about the rest of
    # the graph, which may change freely, and only a plan that was just compiled has them.
    id: str = field(default="", compare=False)
    left_out: tuple[str, ...] = field(default=(), compare=False)
    also_missing: tuple[str, ...] = field(default=(), compare=False)

    @property
    def steps(self) -> tuple[Step, ...]:
        """The work, wave by wave."""
        listed = (step for step in self.all_steps if step.listed)
        if self.fuzz:
            return tuple(listed)  # Its faults are in order of importance.
        return tuple(sorted(listed, key=lambda step: (step.wave, step.asset or "")))

    @property
    def kept(self) -> tuple[Step, ...]:
        """What the plan checks and leaves as it is."""
        return tuple(step for step in self.all_steps if step.role == "kept")
