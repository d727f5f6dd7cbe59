"""What `why`, `history`, `diff` and `audit` answer, and the people of `impact`.

These are the commands' JSON too: fields may be added, never changed. Assets stand by name, and
times are ISO 8601, in UTC.
"""

from dataclasses import dataclass
from typing import Literal

from lineal.model.commits import Commit
from lineal.model.history import RecordedStatus

Severity = Literal["critical", "high", "medium", "low"]
SEVERITIES: tuple[Severity, ...] = ("critical", "high", "medium", "low")
Role = Literal["owner", "developer", "user"]
ChangeKind = Literal["removed", "renamed", "retyped", "altered", "added"]
Effect = Literal["breaks", "may_break", "changes"]
CauseKind = Literal[
    "missing", "failed_run", "late_run", "failing_check", "schema_change", "row_count", "commit"
]


@dataclass(frozen=True, slots=True)
class Viewing:
    asset: str
    place: str
    times: int
    last: str | None


@dataclass(frozen=True, slots=True)
class Person:
    """One person or team, in all their roles. `changed` are the assets whose code they did."""

    name: str
    email: str | None
    roles: tuple[Role, ...]
    # That of the worst of their assets.
    severity: Severity
    owns: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()
    commits: int = 0
    last_commit: str | None = None
    views: tuple[Viewing, ...] = ()


@dataclass(frozen=True, slots=True)
class RunGist:
    id: str
    job: str
    status: RecordedStatus
    started: str
    ended: str | None
    rows: int | None
    host: str | None
    error: str | None


@dataclass(frozen=True, slots=True)
class Entry:
    """Something that happened to an asset.

    A run's `commit` is the version of the code that it ran; a commit's `run` is the first to have
    it. If `inferred`, no run says so, and that follows from their times alone.
    """

    time: str
    kind: Literal["run", "check", "commit", "schema", "rows"]
    summary: str
    system: str
    person: str | None = None
    run: RunGist | None = None
    commit: Commit | None = None
    inferred: bool = False
    # Of a run or a check.
    outcome: RecordedStatus | None = None


@dataclass(frozen=True, slots=True)
class Timeline:
    """Newest first. `load` is the run that was writing `at` that time, or else the last before."""

    asset: str
    id: str
    entries: tuple[Entry, ...]
    truncated: bool = False
    at: str | None = None
    load: Entry | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Symptom:
    """What a look at the warehouse has just found. `good` is when the asset was last seen well."""

    asset: str
    kind: CauseKind
    summary: str
    good: str | None = None


@dataclass(frozen=True, slots=True)
class Cause:
    """`score` only orders them. `follows` names a fault further upstream that may explain it."""

    kind: CauseKind
    asset: str
    id: str
    depth: int
    score: float
    summary: str
    system: str
    person: str | None
    time: str
    evidence: tuple[str, ...] = ()
    follows: str | None = None
    commit: str | None = None


@dataclass(frozen=True, slots=True)
class Diagnosis:
    """The likeliest cause is first. `notes` say what could not be looked at."""

    asset: str
    id: str
    column: str | None
    causes: tuple[Cause, ...]
    examined: int
    since: str
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Alteration:
    """What a change does to a column, or with none to a whole asset."""

    asset: str
    column: str | None
    change: ChangeKind
    before: str | None = None
    after: str | None = None
    file: str | None = None
    line: int | None = None


@dataclass(frozen=True, slots=True)
class Consequence:
    """What a change does to an asset downstream or a check. `because` names what was changed."""

    name: str
    kind: str
    effect: Effect
    severity: Severity
    columns: tuple[str, ...]
    because: tuple[str, ...]
    owners: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Diff:
    """`problem` says what of the changed code cannot be read. `notes` say what is in doubt."""

    base: str
    head: str | None
    files: tuple[str, ...]
    changes: tuple[Alteration, ...] = ()
    assets: tuple[Consequence, ...] = ()
    people: tuple[Person, ...] = ()
    problem: str | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Passage:
    """One step of an audit. An `entry` has no source, and an `exit` or a `viewed` no target.

    `how` is `direct` if the value flows, `indirect` if it only filters, joins or groups, and
    `table` if the step is not known by column.
    """

    stage: Literal["entry", "flow", "exit", "viewed"]
    source: str | None
    source_column: str | None
    target: str | None
    target_column: str | None
    how: Literal["direct", "indirect", "table"] | None = None
    transformation: str | None = None
    system: str | None = None
    # What moves the data, or who looks at it, and when that last happened.
    actor: str | None = None
    time: str | None = None
    code: str | None = None
    changed_by: str | None = None
    changed_at: str | None = None
    commit: str | None = None
    owners: tuple[str, ...] = ()
    # Whether its target, or else its source, has the tag; None if no tag was asked about.
    tagged: bool | None = None


@dataclass(frozen=True, slots=True)
class Audit:
    """`starts` are the columns that were named or have the tag. `gaps` say what may be missing."""

    subject: str
    tag: str | None
    made: str
    starts: tuple[str, ...]
    steps: tuple[Passage, ...]
    gaps: tuple[str, ...] = ()
