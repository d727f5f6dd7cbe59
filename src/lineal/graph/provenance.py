"""Make one edge of what a scan parsed and what recorded lineage observed."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

from lineal.model.assets import Asset, Edge
from lineal.model.kinds import is_file


def confirmed(edges: Iterable[Edge], assets: Mapping[str, Asset]) -> list[Edge]:
    """Each observed edge is folded into the parsed ones that it bears out, as their `seen`.

    Records name the job that ran, or nothing, where a scan names the file. So an edge stays apart
    only if it goes via a scanned file in which the scan found no such thing. `assets` has each via.
    """
    listed = list(edges)
    observed: dict[tuple[str, str, str], list[Edge]] = defaultdict(list)
    for edge in listed:
        if edge.basis != "code":
            observed[edge.source, edge.target, edge.kind].append(edge)
    parsed: dict[tuple[str, str, str], list[Edge]] = defaultdict(list)
    found: list[Edge] = []
    for edge in listed:
        if edge.basis == "code":
            key = edge.source, edge.target, edge.kind
            (parsed[key] if key in observed else found).append(edge)
    for ends, records in observed.items():
        coded = parsed.get(ends, [])
        seen: dict[str | None, set[str]] = {edge.via: set() for edge in coded}
        for record in records:
            via = assets.get(record.via or "")
            if record.via and record.via in seen:
                borne_out: list[str | None] = [record.via]
            elif via and is_file(via) and not via.recorded:
                borne_out = [None] if None in seen else []
            else:
                borne_out = list(seen)
            for own in borne_out:
                seen[own].add(record.via or "")
            if not borne_out:
                found.append(record)
        found += (replace(edge, seen=tuple(sorted(seen[edge.via]))) for edge in coded)
    return found


def distinct(edges: Iterable[Edge], assets: Mapping[str, Asset]) -> tuple[Edge, ...]:
    """`confirmed` and sorted, with an edge that several files or sources give counted once."""
    chosen: dict[tuple[str, str, str, str], Edge] = {}
    for edge in confirmed(edges, assets):
        other = chosen.setdefault(
            key := (edge.source, edge.target, edge.kind, edge.via or ""), edge
        )
        if other is not edge:
            chosen[key] = max(other, edge, key=repr)
    return tuple(chosen[key] for key in sorted(chosen))
