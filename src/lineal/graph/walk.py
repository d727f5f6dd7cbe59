"""Walk the graph breadth first, asking for one level of edges at a time."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field

from lineal.model.assets import Edge

EdgesOf = Callable[[Collection[str]], Iterable[Edge]]
# From, to, and whether the walk goes on from there.
Hop = tuple[str, str, bool]


@dataclass(slots=True)
class Walk:
    """`depth` holds the starts, at 0. `parents` lists whence each was reached, nearest first."""

    depth: dict[str, int]
    parents: dict[str, list[str]] = field(default_factory=dict)
    # Jobs and files that move data between the assets that were met.
    carriers: set[str] = field(default_factory=set)
    # Those of them that move data in a way of which no scanned code tells.
    uncoded: set[str] = field(default_factory=set)
    truncated: bool = False

    def path_to(self, end: str) -> list[str]:
        """A shortest path from a start to `end`."""
        path = [end]
        while self.depth[path[-1]]:
            path.append(self.parents[path[-1]][0])
        return path[::-1]


def downstream(starts: Collection[str], edges_from: EdgesOf, limit: int | None = None) -> Walk:
    """What a change to `starts` can reach.

    Data reaches the job that reads it and stops there: which of the job's outputs it affects is
    told by `feeds` edges. A job's `writes` count only when the job itself is what changed.
    """
    return _walk(starts, edges_from, limit, lambda e: (e.source, e.target, e.kind != "reads"))


def upstream(starts: Collection[str], edges_to: EdgesOf, limit: int | None = None) -> Walk:
    """What `starts` depend on: the mirror of `downstream`."""
    return _walk(starts, edges_to, limit, lambda e: (e.target, e.source, e.kind != "writes"))


def _walk(
    starts: Collection[str], edges_of: EdgesOf, limit: int | None, hop: Callable[[Edge], Hop]
) -> Walk:
    walk = Walk(dict.fromkeys(starts, 0))
    expanded, frontier, level = set(starts), list(starts), 0
    while frontier:
        edges = [edge for edge in edges_of(frontier) if edge.kind != "changed"]
        walk.carriers.update(edge.via for edge in edges if edge.via)
        if said := [edge for edge in edges if edge.basis != "code"]:
            coded = {(edge.source, edge.target) for edge in edges if edge.basis == "code"}
            walk.uncoded.update(e.via for e in said if e.via and (e.source, e.target) not in coded)
        frontier, level = [], level + 1
        hops = sorted({hop(edge) for edge in edges})
        if limit is not None and level > limit:
            walk.truncated = any(
                far not in walk.depth and far not in walk.carriers for _, far, _ in hops
            )
            break
        for near, far, onward in hops:
            if near == far:
                continue
            walk.depth.setdefault(far, level)
            parents = walk.parents.setdefault(far, [])
            if not parents or parents[-1] != near:
                parents.append(near)
            if onward and far not in expanded:
                expanded.add(far)
                frontier.append(far)
    return walk
