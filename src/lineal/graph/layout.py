"""Lay a graph out from left to right, in layers, with a way round the boxes for each edge.

The same graph gives the same layout, in whatever order it is given.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import isqrt
from typing import NamedTuple

from lineal.graph.layers import Layers, layered
from lineal.graph.order import closure
from lineal.graph.untangling import levels, untangle

Point = tuple[float, float]
Size = tuple[float, float]
Pair = tuple[str, str]

_ROW_GAP, _LANE_GAP, _PART_GAP = 18.0, 10.0, 40.0
_COLUMN_GAP, _WIDEST_GAP = 64.0, 320.0
_LOOP = 12.0


class Box(NamedTuple):
    """`x` and `y` are its top left corner."""

    x: float
    y: float
    width: float
    height: float
    layer: int


@dataclass(frozen=True, slots=True)
class Layout:
    """A route's points lead from the edge of its source's box to that of its target's.

    Join them by lines, or by curves that are level at each point. A route runs from right to left
    if it closes a cycle, and over the top of the box if it is a self-edge.
    """

    boxes: dict[str, Box]
    routes: dict[Pair, tuple[Point, ...]]
    width: float
    height: float


def lay_out(
    sizes: Mapping[str, Size],
    edges: Iterable[Pair],
    *,
    layers: Mapping[str, int] | None = None,
    gap: float = _COLUMN_GAP,
    port: float | None = None,
) -> Layout:
    """`sizes` has each node's width and height. Edges to other nodes are ignored.

    Parts that no edge joins lie one below the other, largest first, and lone nodes come last.
    But if `layers` numbers every node from 0, all are one part, with a column for each number.
    `gap` is the least room between two layers. Edges meet a box at its middle, or `port` below
    its top.
    """
    pairs = sorted({(a, b) for a, b in edges if a in sizes and b in sizes})
    joined = [(a, b) for a, b in pairs if a != b]
    sheet = _Sheet(sizes, {a for a, b in pairs if a == b}, len(joined), gap, port)
    for ids, links in [(sorted(sizes), joined)] if layers else _parts(joined):
        sheet.add_part(ids, links, layers)
    sheet.add_lone(sorted(sizes.keys() - sheet.boxes.keys()))
    return sheet.finish()


def _parts(pairs: list[Pair]) -> list[tuple[list[str], list[Pair]]]:
    neighbours: dict[str, list[str]] = {}
    for a, b in pairs:
        neighbours.setdefault(a, []).append(b)
        neighbours.setdefault(b, []).append(a)
    part_of: dict[str, int] = {}
    parts: list[tuple[list[str], list[Pair]]] = []
    for start in neighbours:
        if start not in part_of:
            members = closure([start], neighbours)
            part_of |= dict.fromkeys(members, len(parts))
            parts.append((sorted(members), []))
    for pair in pairs:
        parts[part_of[pair[0]]][1].append(pair)
    return sorted(parts, key=lambda part: -len(part[0]))


class _Sheet:
    """A layout that is filled from the top down."""

    def __init__(
        self,
        sizes: Mapping[str, Size],
        looped: set[str],
        edges: int,
        gap: float,
        port: float | None,
    ) -> None:
        self._sizes, self._looped, self._edges, self._gap = sizes, looped, edges, gap
        self._port = port
        self.boxes: dict[str, Box] = {}
        self._routes: dict[Pair, tuple[Point, ...]] = {}
        self._top = self._width = self._height = 0.0

    def add_part(self, ids: list[str], links: list[Pair], layers: Mapping[str, int] | None) -> None:
        number = {id: n for n, id in enumerate(ids)}
        given = [layers[id] for id in ids] if layers else None
        graph = layered(len(ids), [(number[a], number[b]) for a, b in links], given)
        layer, waypoints = graph.layer, len(graph.layer) - len(ids)
        # A small graph gets every pass that helps, and a huge one the two that help most.
        passes = max(2, min(16, 60_000 // max(1, self._edges + waypoints)))
        untangle(graph, passes)
        extents = [self._extent_of(id) for id in ids]
        room = [(above + _ROW_GAP / 2, below + _ROW_GAP / 2) for above, below in extents]
        room += [(_LANE_GAP / 2, _LANE_GAP / 2)] * waypoints
        extents += [(0.0, 0.0)] * waypoints
        ys = levels(graph, room, len(ids), passes)
        shift = self._top - min(y - above for y, (above, _) in zip(ys, extents, strict=True))
        ys = [float(round(y + shift)) for y in ys]
        lefts, rights = _columns(graph, [self._sizes[id][0] for id in ids], ys, self._gap)
        for n, id in enumerate(ids):
            width, height = self._sizes[id]
            top = ys[n] - self._port_of(height)
            self.boxes[id] = Box(lefts[layer[n]], top, width, height, layer[n])
        for (source, target), chain in zip(links, graph.chains, strict=True):
            first, last = self.boxes[ids[chain[0]]], self.boxes[ids[chain[-1]]]
            # An edge that runs backwards keeps off the ports, where the others meet.
            is_back = ids[chain[0]] != source
            start = ys[chain[0]] + is_back * first.height / 4
            points = [(first.x + first.width, start)]
            if points[0][0] < rights[first.layer]:
                points.append((rights[first.layer], start))
            for n in chain[1:-1]:
                points += (lefts[layer[n]], ys[n]), (rights[layer[n]], ys[n])
            points.append((last.x, ys[chain[-1]] + is_back * last.height / 4))
            self._routes[source, target] = tuple(points[::-1] if is_back else points)
        self._width = max(self._width, rights[-1])
        self._height = max(y + below for y, (_, below) in zip(ys, extents, strict=True))
        self._top = self._height + _PART_GAP

    def add_lone(self, ids: list[str]) -> None:
        """In a grid, as wide as the rest, or about as wide as it is high."""
        step = max((self._sizes[id][0] for id in ids), default=0.0) + _ROW_GAP
        across = max(1, int(self._width // step), isqrt(len(ids) // 4))
        for start in range(0, len(ids), across):
            shelf = ids[start : start + across]
            top = self._top + _LOOP * (not self._looped.isdisjoint(shelf))
            for place, id in enumerate(shelf):
                box = self.boxes[id] = Box(place * step, top, *self._sizes[id], 0)
                self._width = max(self._width, box.x + box.width)
                self._height = max(self._height, top + box.height)
            self._top = self._height + _ROW_GAP

    def finish(self) -> Layout:
        for id in sorted(self._looped):
            x, y, width, _, _ = self.boxes[id]
            right, left = x + width * 0.9, x + max(width * 0.5, width * 0.9 - 26)
            self._routes[id, id] = ((right, y), (right, y - _LOOP), (left, y - _LOOP), (left, y))
        return Layout(self.boxes, self._routes, self._width, self._height)

    def _port_of(self, height: float) -> float:
        return height / 2 if self._port is None else min(self._port, height / 2)

    def _extent_of(self, id: str) -> tuple[float, float]:
        """How far it reaches above its port, with any loop, and how far below."""
        height = self._sizes[id][1]
        port = self._port_of(height)
        return port + _LOOP * (id in self._looped), height - port


def _columns(
    graph: Layers, widths: list[float], ys: list[float], gap: float
) -> tuple[list[float], list[float]]:
    """Each layer's left and right. The steeper the edges between two, the wider their gap."""
    lefts, rights, x, real = [], [], 0.0, len(widths)
    for row in graph.rows:
        lefts.append(x)
        rights.append(x := x + max((widths[n] for n in row if n < real), default=0.0))
        drop = max((abs(ys[n] - ys[m]) for n in row for m in graph.after[n]), default=0.0)
        x += max(gap, min(_WIDEST_GAP, gap + drop // 8))
    return lefts, rights
