"""Put a graph in dependency order, with each cycle as one unit."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TypeVar

T = TypeVar("T")
Parents = Mapping[str, Iterable[str]]


def units(parents: Parents) -> list[list[str]]:
    """The strongly connected components, parents first. Parents that are not keys are ignored.

    This is Tarjan's algorithm with its own stack, since a chain of models can be deeper than
    Python's.
    """
    index: dict[str, int] = {}
    low: dict[str, int] = {}
    open_nodes: list[str] = []
    placed: set[str] = set()
    found: list[list[str]] = []

    def enter(node: str) -> tuple[str, Iterator[str]]:
        index[node] = low[node] = len(index)
        open_nodes.append(node)
        return node, iter(sorted(parent for parent in parents[node] if parent in parents))

    for root in sorted(parents):
        work = [] if root in index else [enter(root)]
        while work:
            node, remaining = work[-1]
            for parent in remaining:
                if parent not in index:
                    work.append(enter(parent))
                    break
                if parent not in placed:
                    low[node] = min(low[node], index[parent])
            else:
                work.pop()
                if work:
                    low[work[-1][0]] = min(low[work[-1][0]], low[node])
                if low[node] == index[node]:
                    unit = [open_nodes.pop()]
                    while unit[-1] != node:
                        unit.append(open_nodes.pop())
                    placed.update(unit)
                    found.append(sorted(unit))
    return found


def cycles(parents: Parents) -> dict[str, int]:
    """A number for each cycle of two or more, by the nodes in it."""
    return {node: at for at, unit in enumerate(units(parents)) if unit[1:] for node in unit}


def closure(starts: Iterable[T], neighbours: Mapping[T, Iterable[T]]) -> set[T]:
    """`starts`, and all that can be reached from them."""
    found = set(starts)
    todo = list(found)
    while todo:
        fresh = set(neighbours.get(todo.pop(), ())) - found
        found |= fresh
        todo += fresh
    return found


def children_of(parents: Parents) -> dict[str, list[str]]:
    """The same edges, from their other end. Every node is a key."""
    children: dict[str, list[str]] = {id: [] for id in parents}
    for id, above in parents.items():
        for parent in above:
            children.setdefault(parent, []).append(id)
    return children
