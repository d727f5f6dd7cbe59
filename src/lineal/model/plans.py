"""A plan: a frozen value, named by the hash of its content."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Final, Literal

from lineal.model.assets import Column
from lineal.model.backups import Backup
from lineal.model.catalog import Binding, Target
from lineal.model.faults import Fault, FuzzOptions
from lineal.model.names import Name
from lineal.model.recipes import Contents, Statement

# Why a step is in a plan. The last two are only checked, never built.
Role = Literal["write-back", "campaign", "damaged", "downstream", "missing", "kept", "inline"]

# Actions that the executor handles itself.
MANUAL = "manual"
CHECK = "check"
NONE = "none"
NOT_REHEARSED = "not rehearsed"

RESTORE = "restore"

# Why a gate is not run, when the user has said so.
SKIPPED = "--skip-check names it"

# The role of a step that writes to a catalog, and to no data.
WRITE_BACK: Final = "write-back"


@dataclass(frozen=True, slots=True)
class Site:
    """Where work is done: a dbt project at one target, a warehouse, or users' own programs.

    `action` names an entry point. Sites that share one of their `resources` take turns.
    """

    action: str
    resources: tuple[str, ...] = ()
    settings: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Gate:
    """One check that a step must pass."""

    kind: Literal[
        "exists",
        "schema",
        "rows",
        "history",
        "file",
        "sql",
        "dbt",
        "fresh",
        "verify",
        "campaign",
        "read",
    ]
    name: str
    site: str
    # Other steps whose tables it reads; it waits until they are built.
    after: tuple[str, ...] = ()
    sql: str = ""
    node: str = ""
    columns: tuple[Column, ...] = ()
    # The fewest rows that it may have.
    rows: int = 0
    # The seconds since the time that `sql` gives at which it fails, and warns; 0 for never.
    ages: tuple[float, float] = (0, 0)
    # A failure is only a warning.
    advisory: bool = False
    # Why it is not run.
    skip: str = ""


@dataclass(frozen=True, slots=True)
class Limits:
    """Seconds for one attempt; more attempts; and seconds before the first, which then double."""

    timeout: float = 6 * 3600
    retries: int = 0
    backoff: float = 5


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
    # Its heading in `lineal.toml`, where the true text is read when it runs.
    section: str = ""
    # What a restore puts back, in order.
    backups: tuple[Backup, ...] = ()
    # The rows that a restore was planned to overwrite.
    rows: int = 0
    # What a rebuild must reach back to, if the table has no rows of its own left to show that.
    baseline: Backup | None = None
    limits: Limits = field(default_factory=Limits)
    contents: Contents = "derived"
    # The fingerprint of the recipe.
    code: str = ""
    # A manual step whose damage no check can see: only a person can call it done.
    confirm: bool = False
    # What showed it to be damaged, if nobody named it.
    finding: str = ""
    note: str = ""
    gates: tuple[Gate, ...] = ()
    fault: Fault | None = None
    # What a write-back writes to; and the run whose write it takes back, if it does.
    targets: tuple[Target, ...] = ()
    reverses: str = ""

    @property
    def acts(self) -> bool:
        """Whether Lineal does something for it, besides checking."""
        return self.action not in (CHECK, MANUAL, NONE, NOT_REHEARSED)

    @property
    def listed(self) -> bool:
        """Whether it is work in a wave, rather than something that is only checked."""
        return self.role not in ("kept", "inline")


@dataclass(frozen=True, slots=True)
class Plan:
    """`all_steps` is in dependency order, and includes what is only checked."""

    kind: str  # the command that makes it
    all_steps: tuple[Step, ...]
    sites: dict[str, Site] = field(default_factory=dict)
    # By asset id: the state of the graph and code that the plan was compiled from.
    fingerprint: dict[str, str] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    # Set if it is a campaign.
    fuzz: FuzzOptions | None = None
    # The run that it takes back, if it is an undo.
    undoes: str = ""
    bindings: tuple[Binding, ...] = ()
    # These are no part of the content. The first is its hash; the others are about the rest of
    # the graph, which may change freely, and say how it was when the plan was last compiled.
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
    def write_backs(self) -> tuple[Step, ...]:
        return tuple(step for step in self.steps if step.role == WRITE_BACK)

    @property
    def work(self) -> "Plan":
        """The plan, less what it writes to a catalog."""
        if not (theirs := {step.site for step in self.all_steps if step.role == WRITE_BACK}):
            return self
        steps = tuple(step for step in self.all_steps if step.role != WRITE_BACK)
        sites = {id: site for id, site in self.sites.items() if id not in theirs}
        return replace(self, all_steps=steps, sites=sites)

    @property
    def about(self) -> tuple[str, ...]:
        """The names of the damaged assets, or of those that a campaign puts faults in."""
        steps = (step for step in self.all_steps if step.role == "damaged" or step.fault)
        return tuple(dict.fromkeys(step.asset or "" for step in steps))

    @property
    def is_on_a_copy(self) -> bool:
        return self.kind in ("fuzz", "drill")

    @property
    def databases(self) -> list[str]:
        return sorted(
            {s.settings["database"] for s in self.sites.values() if "database" in s.settings}
        )

    @property
    def kept(self) -> tuple[Step, ...]:
        """What the plan checks and leaves as it is."""
        return tuple(step for step in self.all_steps if step.role == "kept")

    def parents_among(self, steps: Iterable[Step]) -> dict[str, list[str]]:
        """For each of these steps, those of them that it follows, looking through all others."""
        ids, above = {step.id for step in steps}, dict[str, set[str]]()
        for step in self.all_steps:
            above[step.id] = {id for p in step.parents for id in ([p] if p in ids else above[p])}
        return {id: sorted(parents) for id, parents in above.items() if id in ids}
