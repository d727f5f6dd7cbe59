"""Turn rows of `lineage_events` into assets and edges. A row never takes anything away."""

from collections.abc import Iterable

from lineal.graph.naming import feed_named
from lineal.model.assets import Asset, Edge
from lineal.model.fragments import Fragment
from lineal.model.history import Write


def feed_fragments(writes: Iterable[Write]) -> dict[str, Fragment]:
    """One for each dataset and one for each edge, so that each is stored once."""
    fragments: dict[str, Fragment] = {}

    def dataset(system: str | None, instance: str | None, table: str) -> str:
        named, usual = feed_named(system, instance, table)
        if (key := f"feed {named.id}") not in fragments:
            others = (usual,) if usual else ()
            asset = Asset(
                named.ref, named.name, named.kind, aliases=others, recorded=True, links=others
            )
            fragments[key] = Fragment(assets=(asset,))
        return named.id

    for one in writes:
        target = dataset(one.target_system, one.target_instance, one.output_table)
        if one.input_table:
            source = dataset(one.source_system, one.source_instance, one.input_table)
            if (key := f"feed {source}\n{target}") not in fragments:
                fragments[key] = Fragment(edges=(Edge(source, target, basis="observed"),))
    return fragments
