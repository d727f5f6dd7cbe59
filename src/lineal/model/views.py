"""What the console shows of the graph. It changes with the console, and is no part of the API."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from lineal.model.assets import Basis, Column, EdgeKind, Provenance, Traced

Side = Literal["up", "down"]
MoveKind = Literal["up", "down", "asset", "column"]
Sort = Literal["name", "-name", "kind", "-kind", "columns", "-columns"]


@dataclass(frozen=True, slots=True)
class Brief:
    """`system` is a word such as `postgres`. Neither it nor `kind` is ever empty.

    `namespace` is empty unless it is needed, to tell the asset from another of its name.
    """

    id: str
    name: str
    kind: str
    system: str
    owners: Sequence[str]
    namespace: str


@dataclass(frozen=True, slots=True)
class Tally:
    name: str
    count: int


@dataclass(frozen=True, slots=True)
class Hub(Brief):
    children: int


@dataclass(frozen=True, slots=True)
class Scanned:
    type: str
    path: str


@dataclass(frozen=True, slots=True)
class Overview:
    """Tallies have the largest first."""

    name: str
    root: str
    assets: int
    edges: int
    checks: int
    columns: int
    findings: int
    kinds: Sequence[Tally]
    systems: Sequence[Tally]
    owners: Sequence[Tally]
    tags: Sequence[Tally]
    sources: Sequence[Scanned]
    hubs: Sequence[Hub]


@dataclass(frozen=True, slots=True)
class NamedFinding:
    """`asset` and `name` are the id and the name of what it is about."""

    asset: str | None
    name: str | None
    code: str
    message: str
    file: str | None
    line: int | None


@dataclass(frozen=True, slots=True)
class ColumnMatch:
    asset: Brief
    name: str
    type: str | None


@dataclass(frozen=True, slots=True)
class Matches:
    assets: Sequence[Brief]
    columns: Sequence[ColumnMatch]
    owners: Sequence[Tally]
    total_assets: int
    total_columns: int
    total_owners: int


@dataclass(frozen=True, slots=True)
class Row(Brief):
    tags: Sequence[str]
    columns: int
    checks: int
    file: str | None
    description: str


@dataclass(frozen=True, slots=True)
class Move:
    kind: MoveKind
    asset: str
    column: str | None = None


@dataclass(frozen=True, slots=True)
class Card(Brief):
    """Move number `round` added it, on that `side` of the earlier card `anchor`.

    `more_up` and `more_down` count its direct neighbours that are not shown.
    """

    columns: Sequence[Column]
    partial: bool
    dropped: bool
    checks: int
    findings: int
    round: int
    anchor: str | None
    side: Side | None
    more_up: int
    more_down: int


@dataclass(frozen=True, slots=True)
class Link:
    """`via` is the name of the job that moves the data."""

    source: str
    target: str
    kind: EdgeKind
    via: str | None


@dataclass(frozen=True, slots=True)
class TrailHop:
    source: str
    source_column: str | None
    target: str
    target_column: str | None
    kind: Literal["direct", "indirect", "table"]
    expression: str
    file: str | None
    line: int | None


@dataclass(frozen=True, slots=True)
class Trail:
    """A column's path among the cards. Of `total` other assets on it, `hidden` are not shown."""

    asset: str
    column: str
    assets: Sequence[str]
    columns: Mapping[str, Sequence[str]]
    hops: Sequence[TrailHop]
    total: int
    hidden: int


@dataclass(frozen=True, slots=True)
class Scene:
    """Cards are in the order in which they were added. If it `is_full`, no more can be."""

    focus: str | None
    column: str | None
    cards: Sequence[Card]
    links: Sequence[Link]
    trail: Trail | None
    is_full: bool
    unknown: Sequence[str]


@dataclass(frozen=True, slots=True)
class Place:
    """`x` and `y` are a box's top left corner."""

    id: str
    x: float
    y: float
    layer: int


@dataclass(frozen=True, slots=True)
class Course:
    """From the edge of the source's box to the target's. Join them by curves that are level."""

    source: str
    target: str
    points: Sequence[tuple[float, float]]


@dataclass(frozen=True, slots=True)
class Placement:
    places: Sequence[Place]
    routes: Sequence[Course]


@dataclass(frozen=True, slots=True)
class ShownCheck:
    name: str
    kind: Literal["sql", "dbt", "fresh"]
    severity: Literal["error", "warn"]
    sql: str | None
    file: str | None
    line: int | None


@dataclass(frozen=True, slots=True)
class ShownFailure:
    code: str
    message: str
    file: str | None
    line: int | None


@dataclass(frozen=True, slots=True)
class Inspection(Brief):
    """`sql` is what defines it, and `task` is how `lineal.toml` brings it back."""

    description: str
    tags: Sequence[str]
    aliases: Sequence[str]
    columns: Sequence[Column]
    partial: bool
    dropped: bool
    history: bool
    file: str | None
    line: int | None
    sql: str | None
    task: str | None
    no_recipe: str | None
    checks: Sequence[ShownCheck]
    findings: Sequence[NamedFinding]
    parents: int
    children: int
    facets: dict[str, Any]
    link: str | None
    failures: Sequence[ShownFailure]


@dataclass(frozen=True, slots=True)
class LinkEdge:
    kind: EdgeKind
    via: Brief | None
    file: str | None
    line: int | None
    basis: Basis
    traced: Traced
    provenance: Provenance
    observed_via: Sequence[Brief]


@dataclass(frozen=True, slots=True)
class LinkColumn:
    source_column: str
    target_column: str | None
    kind: Literal["direct", "indirect"]
    expression: str
    file: str | None
    line: int | None


@dataclass(frozen=True, slots=True)
class LinkDetails:
    source: Brief
    target: Brief
    edges: Sequence[LinkEdge]
    columns: Sequence[LinkColumn]
    sql: str | None


@dataclass(frozen=True, slots=True)
class Way:
    direction: Literal["down", "up", "mixed", "none"]
    assets: Sequence[Brief]


@dataclass(frozen=True, slots=True)
class Traits:
    kind: str
    system: str
    owners: Sequence[str]


@dataclass(frozen=True, slots=True)
class Atlas:
    """Every drawn asset and link, by number. Each list from `ids` to `y` has one item an asset.

    `x` and `y` are the middle of its label in layers. `links` has a source and a target in turn.
    `reads` and `writes` number the links at whose code lineage stops, going down and going up.
    `bends` has the x and y, in turn, of the points that a link passes between its ends.
    """

    ids: Sequence[str]
    names: Sequence[str]
    trait_of: Sequence[int]
    widths: Sequence[int]
    x: Sequence[int]
    y: Sequence[int]
    traits: Sequence[Traits]
    links: Sequence[int]
    reads: Sequence[int]
    writes: Sequence[int]
    bends: Mapping[int, Sequence[int]]
    carriers: int
