"""Put a graph's nodes in layers, with a waypoint wherever an edge passes through one."""

from collections import Counter
from dataclasses import dataclass

# A deep graph of long edges could need billions. Edges beyond this many get none, longest first.
_MOST_WAYPOINTS = 300_000

Link = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Layers:
    """Nodes are numbers, and waypoints follow the real ones.

    `before` and `after` join neighbouring layers. `chains` has each edge's nodes, left to right.
    """

    layer: list[int]
    rows: list[list[int]]
    before: list[list[int]]
    after: list[list[int]]
    chains: list[list[int]]


def layered(size: int, links: list[Link], given: list[int] | None = None) -> Layers:
    """`links` has no self-edge, and none twice. Each node's layer may be `given`."""
    order = sorted(range(size), key=given.__getitem__) if given else _order(size, links)
    place = dict(zip(order, range(size), strict=True))
    forward = [(a, b) if place[a] < place[b] else (b, a) for a, b in links]
    layer = [*given] if given else _layer_of_each(order, forward)
    chains = _chains(links, forward, layer)
    before: list[list[int]] = [[] for _ in layer]
    after: list[list[int]] = [[] for _ in layer]
    steps = ((chain[at - 1], chain[at]) for chain in chains for at in range(1, len(chain)))
    for a, b in dict.fromkeys(steps):
        if layer[b] == layer[a] + 1:
            after[a].append(b)
            before[b].append(a)
    return Layers(layer, _rows(layer, before, after), before, after, chains)


def _order(size: int, links: list[Link]) -> list[int]:
    """An order in which only the edges that close a cycle point backwards."""
    children: list[list[int]] = [[] for _ in range(size)]
    has_parent = [False] * size
    for a, b in links:
        children[a].append(b)
        has_parent[b] = True
    seen, finished = [False] * size, []
    for root in sorted(range(size), key=has_parent.__getitem__):
        stack = [] if seen[root] else [(root, iter(children[root]))]
        seen[root] = True
        while stack:
            for child in stack[-1][1]:
                if not seen[child]:
                    seen[child] = True
                    stack.append((child, iter(children[child])))
                    break
            else:
                finished.append(stack.pop()[0])
    return finished[::-1]


def _layer_of_each(order: list[int], links: list[Link]) -> list[int]:
    children: list[list[int]] = [[] for _ in order]
    layer, parents = [0] * len(order), [0] * len(order)
    for a, b in links:
        children[a].append(b)
        parents[b] += 1
    for node in order:
        for child in children[node]:
            if layer[child] <= layer[node]:
                layer[child] = layer[node] + 1
    # A node moves up to its children, unless that makes more edges longer than shorter.
    for node in reversed(order):
        if children[node] and len(children[node]) >= parents[node]:
            layer[node] = min([layer[child] for child in children[node]]) - 1
    return layer


def _chains(links: list[Link], forward: list[Link], layer: list[int]) -> list[list[int]]:
    """Adds the waypoints to `layer`.

    Long edges out of one node, or into one, share theirs: a hub has one trunk, not a hundred.
    """
    chains = [[a, b] for a, b in forward]
    spans = {n: layer[b] - layer[a] for n, (a, b) in enumerate(forward) if layer[b] > layer[a] + 1}
    leaving, entering = (Counter(forward[n][end] for n in spans) for end in (0, 1))
    trunks: dict[tuple[str, int], list[int]] = {}
    room = _MOST_WAYPOINTS
    for n in sorted(spans, key=spans.__getitem__):
        (a, b), needed = forward[n], spans[n] - 1
        if (room := room - needed) < 0:
            break
        is_back = forward[n] != links[n]
        is_inward = not is_back and entering[b] > leaving[a]
        key = ("back", n) if is_back else ("in", b) if is_inward else ("out", a)
        trunk = trunks.setdefault(key, [])
        while len(trunk) < needed:
            trunk.append(len(layer))
            layer.append(layer[b] - len(trunk) if is_inward else layer[a] + len(trunk))
        chains[n][1:1] = trunk[needed - 1 :: -1] if is_inward else trunk[:needed]
    return chains


def _rows(layer: list[int], before: list[list[int]], after: list[list[int]]) -> list[list[int]]:
    """In the order of a depth-first walk, which keeps relatives together."""
    rows: list[list[int]] = [[] for _ in range(max(layer) + 1)]
    seen = [False] * len(layer)
    stack = sorted((n for n, parents in enumerate(before) if not parents), reverse=True)
    while stack:
        if not seen[node := stack.pop()]:
            seen[node] = True
            rows[layer[node]].append(node)
            stack += after[node][::-1]
    return rows
