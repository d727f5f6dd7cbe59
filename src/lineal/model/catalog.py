"""What ties a plan to the entities of a catalog, which is DataHub."""

from dataclasses import dataclass

from lineal.model.assets import Column
from lineal.model.fragments import SourceSpec


@dataclass(frozen=True, slots=True)
class Binding:
    """The entities that a plan was compiled from, which are read again before it runs."""

    source: SourceSpec
    hashes: dict[str, str]
    # Those of its assets; and those of them whose children are in the plan too.
    own: tuple[str, ...] = ()
    watched: tuple[str, ...] = ()
    # A tag, and entities of which one must still carry it.
    tagged: tuple[tuple[str, tuple[str, ...]], ...] = ()


@dataclass(frozen=True, slots=True)
class Target:
    """An entity that a step writes to. The rest is the lineage that is published for it."""

    urn: str
    asset: str
    upstreams: tuple[str, ...] = ()
    # An upstream, its column, and the column that this flows into.
    flows: tuple[tuple[str, str, str], ...] = ()
    # The kind of dataset that is made, with `columns`, since the catalog has none.
    new: str = ""
    columns: tuple[Column, ...] = ()
