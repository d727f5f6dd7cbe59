"""The order in which to move an estate, and what stands in the way of each asset."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from lineal.model.assets import Asset, Edge, Failure, Finding

Status = Literal["moved", "ready", "blocked"]

# The island of what several islands use, such as a cluster.
SHARED = 0

_IN_METASTORE = "It is in the Hive metastore. Upgrade it to a catalog."
_FAILING = frozenset({"missing", "unparsed", "unresolved", "unsupported"})


@dataclass(frozen=True, slots=True)
class Migrant:
    """An asset in its place in the order. `owners` may be those of the jobs that run it."""

    id: str
    name: str
    kind: str
    owners: tuple[str, ...]
    # From 1, as waves and islands are.
    position: int
    wave: int
    island: int
    orphan: bool
    # Why it is an orphan, or that only orphans run it.
    note: str
    # A number that it shares with all that it needs and that need it.
    cycle: int | None
    # How many assets need it, directly or not.
    waiting: int
    # The ids of those that it needs directly.
    needs: tuple[str, ...]
    failures: tuple[Failure, ...]
    link: str | None
    # The rest comes from a mapping. `blocked_by` names the nearest tables that have yet to move.
    status: Status | None = None
    moves_to: str | None = None
    blocked_by: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Unmatched:
    """A row of a mapping that stands for no asset, and why."""

    line: int
    old: str
    new: str | None
    why: str


@dataclass(frozen=True, slots=True)
class Migration:
    """`assets` are in the order to move them. `edges` are all those that lead into them."""

    assets: tuple[Migrant, ...]
    # The longest run of assets of which each needs the one before, whoever owns them.
    critical_chain: tuple[Migrant, ...]
    edges: tuple[Edge, ...]
    # By id, all that `edges` name.
    named: dict[str, Asset]
    # The name of the asset whose scope this is, if it is not the whole.
    start: str | None = None
    unmatched: tuple[Unmatched, ...] = ()
    warnings: tuple[str, ...] = ()
    # That of the graph which it was worked out from.
    revision: str = ""

    @property
    def most_waited_on(self) -> list[Migrant]:
        """Those that anything waits on, and that have not moved; the most first."""
        waited = (one for one in self.assets if one.waiting and one.status != "moved")
        return sorted(waited, key=lambda one: -one.waiting)


def failures_of(asset: Asset, findings: Iterable[Finding]) -> tuple[Failure, ...]:
    """Its own, and those of its `findings` that leave some of its code unknown; by place."""
    doubts = (
        Failure(one.code, one.message, one.origin)
        for one in findings
        if one.code in _FAILING and not one.of_columns
    )
    parts = asset.ref.parts
    is_legacy = len(parts) == 3 and parts[0].lower() == "hive_metastore"
    own = [Failure("hive_metastore", _IN_METASTORE, asset.origin)] * is_legacy
    return in_order((*asset.failures, *own, *doubts))


def in_order(failures: Iterable[Failure]) -> tuple[Failure, ...]:
    return tuple(
        sorted(
            set(failures),
            key=lambda one: (one.origin.file or "", one.origin.line or 0, one.code, one.message),
        )
    )
