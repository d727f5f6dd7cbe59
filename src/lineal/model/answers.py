"""What questions about the graph return."""

from dataclasses import dataclass

from lineal.model.assets import Asset, ColumnEdge, Edge, Finding
from lineal.model.recipes import Check, Recipe


@dataclass(frozen=True, slots=True)
class Reached:
    """An asset met on a walk. `parents` are the ids it is reached from, nearest first."""

    asset: Asset
    depth: int
    parents: tuple[str, ...]
    columns: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Lineage:
    """Everything on one side of `start`. `truncated`: there is more beyond the depth asked for."""

    start: Asset
    column: str | None
    assets: tuple[Reached, ...]
    truncated: bool
    findings: tuple[Finding, ...]


@dataclass(frozen=True, slots=True)
class Details:
    asset: Asset
    upstream: tuple[Asset, ...]
    downstream: tuple[Asset, ...]
    recipe: Recipe | None
    checks: tuple[Check, ...]
    findings: tuple[Finding, ...]


@dataclass(frozen=True, slots=True)
class Graph:
    """The whole graph, sorted."""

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
