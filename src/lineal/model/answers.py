"""What questions about the graph return."""

from dataclasses import dataclass, field
from typing import Any, Literal

from lineal.model.assets import (
    Asset,
    ColumnEdge,
    Edge,
    EdgeKind,
    Failure,
    Finding,
    Origin,
    Provenance,
)
from lineal.model.history import RecordedRun
from lineal.model.inquiries import Person, Severity
from lineal.model.recipes import Check, Recipe


@dataclass(frozen=True, slots=True)
class Filter:
    """Which assets to list. `pattern` is a part of a name, or a glob."""

    pattern: str | None = None
    kind: str | None = None
    owner: str | None = None
    tag: str | None = None


@dataclass(frozen=True, slots=True)
class Reached:
    """An asset met on a walk. `parents` are the ids it is reached from, nearest first.

    A walk from a column says which `columns` it met. If `whole`, that is all of them.
    """

    asset: Asset
    depth: int
    parents: tuple[str, ...]
    columns: tuple[str, ...] = ()
    whole: bool = False
    # Downstream, how much it matters, and how often people are recorded to have looked at it.
    severity: Severity | None = None
    views: int = 0


@dataclass(frozen=True, slots=True)
class Hop:
    """A step downstream, on a walk from a column. A column of None stands for all of an asset.

    Its `kind` is a column edge's, or `table` where the step is only known by table.
    """

    source: str
    source_column: str | None
    target: str
    target_column: str | None
    kind: Literal["direct", "indirect", "table"]
    expression: str
    origin: Origin


@dataclass(frozen=True, slots=True)
class Lineage:
    """Everything on one side of `start`. `truncated`: there is more beyond the depth asked for."""

    start: Asset
    column: str | None
    assets: tuple[Reached, ...]
    truncated: bool
    findings: tuple[Finding, ...]
    hops: tuple[Hop, ...] = ()
    people: tuple[Person, ...] = ()
    # If set, it is the lineage of recorded runs at that time.
    at: str | None = None


@dataclass(frozen=True, slots=True)
class NamedEdge:
    """An edge, with names in the place of ids."""

    source: str
    target: str
    kind: EdgeKind
    via: str | None
    provenance: Provenance


@dataclass(frozen=True, slots=True)
class Details:
    asset: Asset
    upstream: tuple[Asset, ...]
    downstream: tuple[Asset, ...]
    recipe: Recipe | None
    checks: tuple[Check, ...]
    findings: tuple[Finding, ...]
    # The newest few that events record.
    runs: tuple[RecordedRun, ...] = ()
    # The newest of each OpenLineage facet, known to Lineal or not.
    facets: dict[str, Any] = field(default_factory=dict)
    # Those into it, and then those out of it.
    edges: tuple[NamedEdge, ...] = ()
    link: str | None = None
    failures: tuple[Failure, ...] = ()


@dataclass(frozen=True, slots=True)
class Graph:
    """The whole graph or a part of it, sorted."""

    assets: tuple[Asset, ...]
    edges: tuple[Edge, ...]
    column_edges: tuple[ColumnEdge, ...]
    findings: tuple[Finding, ...]


@dataclass(frozen=True, slots=True)
class SourceReport:
    type: str
    path: str
    summary: str


@dataclass(frozen=True, slots=True)
class ScanReport:
    """What was read, and the size of the whole graph afterwards."""

    sources: tuple[SourceReport, ...]
    assets: int
    edges: int
    checks: int
    findings: tuple[Finding, ...]
    # Tables that are not in the warehouse, though they have a recipe or were seen there before.
    missing: tuple[str, ...] = ()
    # Tables that had rows, and now have none.
    emptied: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Verification:
    """`problems` names every altered, added or missing file; none means the evidence is intact."""

    run: str
    folders: tuple[str, ...]
    problems: tuple[str, ...]
    # The SHA-256 with which each folder's manifest was sealed.
    hashes: tuple[str, ...] = ()
