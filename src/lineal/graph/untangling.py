"""Order each layer so that few edges cross, and space it so that many run straight."""

from bisect import bisect_right

from lineal.graph.layers import Layers

# With fewer passes than this the graph is large, and to try swaps would take too long.
_THOROUGH = 8

# What each node takes up, above and below where its edges meet it.
Room = list[tuple[float, float]]


def untangle(graph: Layers, passes: int) -> None:
    """Sort each layer by where its neighbours are, to and fro, and keep the best order."""
    fewest, best = _sweep(graph, passes)
    if fewest and passes >= _THOROUGH:
        # Sorting cannot unfold a graph that began folded in two, so begin again from one end.
        graph.rows[:] = [[] for _ in best]
        for node in _outwards(graph, _outwards(graph, 0)[-1]):
            graph.rows[graph.layer[node]].append(node)
        crossings, rows = _sweep(graph, passes)
        best = rows if crossings < fewest else best
    graph.rows[:] = best


def levels(graph: Layers, room: Room, real: int, passes: int) -> list[float]:
    """The height at which edges meet each node. The first `real` are boxes."""
    ys = [0.0] * len(room)
    for row in graph.rows:
        _settle(row, [0.0] * len(row), room, real, ys)
    # Outwards from the fullest layer, since that one has the least freedom.
    rows = graph.rows
    fullest = max(range(len(rows)), key=lambda at: sum(sum(room[n]) for n in rows[at]))
    outwards = [(rows[fullest + 1 :], graph.before), (rows[:fullest][::-1], graph.after)]
    to_and_fro = [(rows[-2::-1], graph.after), (rows[1:], graph.before)] * (passes // 4)
    sweeps = outwards + to_and_fro + outwards if to_and_fro else outwards
    for swept, others in sweeps:
        far = graph.after if others is graph.before else graph.before
        for row in swept:
            wanted = [
                _middle(others[n] or far[n], ys) if others[n] or far[n] else ys[n] for n in row
            ]
            _settle(row, wanted, room, real, ys)
    return ys


def _sweep(graph: Layers, passes: int) -> tuple[int, list[list[int]]]:
    """The fewest crossings that it comes upon, and the order that has them."""
    rows, place = graph.rows, [0] * len(graph.layer)
    for row in rows:
        _number(row, place)
    best, fewest = [row[:] for row in rows], _crossings(graph, place)
    for turn in range(passes):
        if not fewest:
            break
        others, swept = (graph.after, rows[-2::-1]) if turn % 2 else (graph.before, rows[1:])
        for row in swept:
            _sort(row, others, place)
        if passes >= _THOROUGH:
            for row in rows:
                _swap(row, graph, place)
        if (crossings := _crossings(graph, place)) < fewest:
            best, fewest = [row[:] for row in rows], crossings
    return fewest, best


def _outwards(graph: Layers, start: int) -> list[int]:
    """Every node, nearest to `start` first, whichever way the edges point."""
    found, seen = [start], {start}
    for node in found:
        fresh = [n for n in graph.before[node] + graph.after[node] if n not in seen]
        seen.update(fresh)
        found += fresh
    return found + [node for node in range(len(graph.layer)) if node not in seen]


def _number(row: list[int], place: list[int]) -> None:
    for at, node in enumerate(row):
        place[node] = at


def _sort(row: list[int], others: list[list[int]], place: list[int]) -> None:
    """A node with no neighbour on that side stays where it is."""
    at = place.__getitem__
    pull = {node: sum(map(at, near)) / len(near) for node in row if (near := others[node])}
    moved = iter(sorted(pull, key=pull.__getitem__))
    row[:] = [next(moved) if node in pull else node for node in row]
    _number(row, place)


def _swap(row: list[int], graph: Layers, place: list[int]) -> None:
    """Exchange neighbours in a layer wherever that undoes more crossings than it makes."""
    sides = graph.before, graph.after
    ends = {node: [sorted(place[n] for n in side[node]) for side in sides] for node in row}

    def crossed(upper: int, lower: int) -> int:
        pairs = zip(ends[upper], ends[lower], strict=True)
        return sum(len(above) - bisect_right(above, end) for above, below in pairs for end in below)

    for at in (*range(1, len(row)), *range(len(row) - 1, 0, -1)):
        if crossed(row[at], row[at - 1]) < crossed(row[at - 1], row[at]):
            row[at - 1], row[at] = row[at], row[at - 1]
    _number(row, place)


def _crossings(graph: Layers, place: list[int]) -> int:
    total, at = 0, place.__getitem__
    for row in graph.rows:
        ends: list[int] = []
        for node in row:
            for end in sorted(map(at, graph.after[node])):
                below = bisect_right(ends, end)
                total += len(ends) - below
                ends.insert(below, end)
    return total


def _middle(nodes: list[int], ys: list[float]) -> float:
    if len(nodes) <= 2:
        return (ys[nodes[0]] + ys[nodes[-1]]) / 2
    heights = sorted([ys[n] for n in nodes])
    return (heights[len(nodes) // 2] + heights[(len(nodes) - 1) // 2]) / 2


def _settle(row: list[int], wanted: list[float], room: Room, real: int, ys: list[float]) -> None:
    """As near to `wanted` as order and room allow: nodes that would overlap move as a block."""
    offsets, used = [], 0.0
    # Each block's weighted sum of wishes, its weight, and how many nodes it has.
    blocks: list[tuple[float, float, int]] = []
    for node, y in zip(row, wanted, strict=True):
        above, below = room[node]
        offsets.append(offset := used + above)
        used = offset + below
        # A bend in a long edge shows more than a box that is a little off.
        weight = 1.0 if node < real else 4.0
        total, members = (y - offset) * weight, 1
        while blocks and blocks[-1][0] * weight > total * blocks[-1][1]:
            more, heavier, others = blocks.pop()
            total, weight, members = total + more, weight + heavier, members + others
        blocks.append((total, weight, members))
    at = 0
    for total, weight, members in blocks:
        for n in range(at, at + members):
            ys[row[n]] = total / weight + offsets[n]
        at += members
