"""What one scan of one source yields."""

from dataclasses import dataclass, field

from lineal.model.assets import NOWHERE, Asset, ColumnEdge, Edge, Finding, Origin
from lineal.model.recipes import Check, Recipe


@dataclass(frozen=True, slots=True)
class SourceSpec:
    """What to scan and how. `path` is relative to the workspace, or is a URL."""

    type: str
    path: str
    options: dict[str, str] = field(default_factory=dict)

    @property
    def id(self) -> str:
        return f"{self.type}:{self.path}"

    @property
    def is_url(self) -> bool:
        return "://" in self.path


@dataclass(frozen=True, slots=True)
class Listing:
    """What a catalog has of one asset. Each mapping gives the hash of an entity, by its URN."""

    asset: str
    # Its own entities. That of a table comes before those of its dbt nodes.
    urns: tuple[str, ...] = ()
    # Those of them that are only named by others, and are not in the catalog.
    absent: tuple[str, ...] = ()
    # Its own, those that it is made from, and all that say so or assert something of it.
    inward: dict[str, str] = field(default_factory=dict)
    # Those that are made from it, and all that say so.
    outward: dict[str, str] = field(default_factory=dict)
    # The name of each of its tags, by URN.
    tags: dict[str, str] = field(default_factory=dict)
    # The id of the scanned source that holds it; the store fills it in.
    source: str = ""


@dataclass(frozen=True, slots=True)
class Usage:
    """How often one person looked at an asset from one place. Times are ISO 8601, in UTC."""

    asset: str
    user: str
    place: str = ""
    times: int = 1
    first: str | None = None
    last: str | None = None
    origin: Origin = NOWHERE


@dataclass(frozen=True, slots=True)
class Fragment:
    """Names stand as the source wrote them. Every id used here is that of one of `assets`."""

    assets: tuple[Asset, ...] = ()
    edges: tuple[Edge, ...] = ()
    column_edges: tuple[ColumnEdge, ...] = ()
    checks: tuple[Check, ...] = ()
    recipes: tuple[Recipe, ...] = ()
    findings: tuple[Finding, ...] = ()
    listings: tuple[Listing, ...] = ()
    usage: tuple[Usage, ...] = ()
    # One line for the user: what was read, and how.
    summary: str = ""
    # As `Source.digest` gives it, and taken before reading: a file may change meanwhile.
    digest: str = ""
    # The source's own name for this result.
    revision: str = ""
    # If set, this holds only what comes from these files. The rest is as in the stored revision.
    only: frozenset[str] | None = None


@dataclass(frozen=True, slots=True)
class ScannedSource:
    """A source in the store. `digest` covers the files it was read from."""

    spec: SourceSpec
    digest: str
    # A scan with no argument found it, and will drop it when it no longer does.
    discovered: bool
    revision: str = ""
