"""Work out what each asset needs: the graph's edges, less those that would only tie knots."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from lineal.graph.order import closure, cycles
from lineal.migrate.paths import nested_paths
from lineal.model.assets import Asset, Edge
from lineal.model.kinds import is_file

# For each asset's id, the ids that it needs, each with the kind of the firmest edge from there.
Parents = dict[str, dict[str, str]]

# Inside a cycle some edge must point backwards. The later a kind is here, the less that matters.
FIRMNESS = {"uses": 0, "writes": 1, "feeds": 2, "reads": 3}


class Needs:
    """`parents` has every asset as a key. `users` has only the edges that are `uses`."""

    def __init__(self, assets: Mapping[str, Asset], edges: Iterable[Edge]) -> None:
        self.assets = assets
        self.edges = [
            edge
            for edge in edges
            if edge.kind in FIRMNESS and edge.source in assets and edge.target in assets
        ]
        self.users: dict[str, set[str]] = defaultdict(set)
        self.used: dict[str, set[str]] = defaultdict(set)
        self.readers: dict[str, set[str]] = defaultdict(set)
        self.writers: dict[str, set[str]] = defaultdict(set)
        for edge in self.edges:
            if edge.kind == "uses" and edge.source != edge.target:
                self.users[edge.source].add(edge.target)
                self.used[edge.target].add(edge.source)
            elif edge.kind == "reads":
                self.readers[edge.source].add(edge.target)
            elif edge.kind == "writes":
                self.writers[edge.target].add(edge.source)
        self.parents = self._parents(self.edges)
        if knots := self._borrowed_in_cycles():
            self.parents = self._parents(edge for edge in self.edges if edge not in knots)
        # Each is an outer path, and one inside it.
        self.nested = nested_paths(assets)
        self._order_paths()

    def _parents(self, edges: Iterable[Edge]) -> Parents:
        parents: Parents = {id: {} for id in self.assets}
        for edge in edges:
            own = parents[edge.target]
            if edge.source != edge.target:
                old = own.get(edge.source, "reads")
                own[edge.source] = edge.kind if FIRMNESS[edge.kind] < FIRMNESS[old] else old
        return parents

    def _borrowed_in_cycles(self) -> set[Edge]:
        """A caller reads and writes all that its files do, which would make one cycle of them."""
        suspects = [
            edge
            for edge in self.edges
            if (edge.kind == "reads" and edge.target in self.used)
            or (edge.kind == "writes" and edge.source in self.used)
        ]
        if not suspects:
            return set()
        cycle_of = cycles(self.parents)
        calls_of = cycles(self.used)

        @cache
        def lenders(id: str) -> set[str]:
            # Of files that run each other, neither can be said to have it from the other.
            return {
                other
                for other in closure([id], self.used) - {id}
                if is_file(self.assets[other]) and not _is_within(calls_of, id, other)
            }

        def is_borrowed(edge: Edge) -> bool:
            if edge.kind == "reads":
                return not lenders(edge.target).isdisjoint(self.readers[edge.source])
            return not lenders(edge.source).isdisjoint(self.writers[edge.target])

        return {e for e in suspects if _is_within(cycle_of, e.source, e.target) and is_borrowed(e)}

    def _order_paths(self) -> None:
        """A part of a folder comes after the folder is written. One only read, after its parts."""
        makers = {id: list(self.parents[id]) for pair in self.nested for id in pair}
        self._imply(
            [(id, inner) for outer, inner in self.nested for id in _with(outer, makers[outer])]
        )
        self._imply([(inner, o) for o, inner in self.nested if makers[inner] and not makers[o]])

    def _imply(self, pairs: Sequence[tuple[str, str]]) -> None:
        """No edge says these, so none of them may close a cycle."""
        fresh = {(a, b) for a, b in pairs if a != b and a not in self.parents[b]}
        for source, target in fresh:
            self.parents[target][source] = "feeds"
        cycle_of = cycles(self.parents) if fresh else {}
        for source, target in fresh:
            if _is_within(cycle_of, source, target):
                del self.parents[target][source]


def _is_within(cycle_of: Mapping[str, int], first: str, second: str) -> bool:
    return first in cycle_of and cycle_of[first] == cycle_of.get(second)


def _with(path: str, makers: list[str]) -> list[str]:
    return [path, *makers] if makers else []
