"""Give a layout in layers the shape of a screen, however tall its layers are."""

from collections.abc import Mapping, Sequence
from math import ceil, sqrt

from lineal.graph.layers import layered
from lineal.graph.layout import Pair, Point, Size, lay_out

_SHAPE = 1.7
# Up to this many boxes and this height, layers or rows are only moved further apart.
_MOST_BOXES, _TALLEST = 2000, 5000.0
_MOST_STRETCH = 2.2
_ROW_GAP, _COLUMN_GAP = 18.0, 24.0
# The share of a wrapped picture's width that lies between its layers.
_BETWEEN = 0.3
_SWEEPS = 3


def screenful(
    sizes: Mapping[str, Size], edges: Sequence[Pair]
) -> tuple[dict[str, Point], dict[Pair, tuple[Point, ...]]]:
    """Each box's centre, and the points that an edge passes between its ends.

    `edges` has no self-edge, and none twice. Boxes that belong together should be given together.
    """
    if len(sizes) > _MOST_BOXES or (laid := lay_out(sizes, edges)).height > _TALLEST:
        return _wrapped(sizes, _layers([*sizes], edges)), {}
    gaps = max((box.layer for box in laid.boxes.values()), default=0)
    if gaps and laid.width < laid.height * _SHAPE:
        widest = max(width for width, _ in sizes.values())
        laid = lay_out(sizes, edges, gap=max(64.0, (laid.height * _SHAPE - widest) / gaps - widest))
    stretch = max(1.0, min(_MOST_STRETCH, laid.width / _SHAPE / (laid.height or 1)))
    boxes, routes = laid.boxes.items(), laid.routes.items()
    return (
        {id: (box.x + box.width / 2, (box.y + box.height / 2) * stretch) for id, box in boxes},
        {pair: tuple((x, y * stretch) for x, y in points[1:-1]) for pair, points in routes},
    )


def _layers(ids: list[str], edges: Sequence[Pair]) -> list[list[str]]:
    """Each from the top down, with every box near its neighbours. Lone boxes have the last.

    Counting crossings is no use among so many. A hub pulls little, or all would crowd round it.
    """
    number = {id: n for n, id in enumerate(ids)}
    links = [(number[a], number[b]) for a, b in edges]
    layer = layered(len(ids), links).layer
    near: list[list[int]] = [[] for _ in ids]
    for a, b in links:
        near[a].append(b)
        near[b].append(a)
    rows: list[list[int]] = [[] for _ in range(max(layer) + 2)]
    for n in range(len(ids)):
        rows[layer[n] if near[n] else -1].append(n)
    rows = [row for row in rows if row]
    fullest = max(range(len(rows)), key=lambda at: len(rows[at]))
    place: dict[int, float] = {}

    def wanted(n: int) -> float:
        pulls = [(place[other], 1 / len(near[other])) for other in near[n] if other in place]
        pulls = pulls or [(n / len(ids), 1.0)]
        return sum(at * weight for at, weight in pulls) / sum(weight for _, weight in pulls)

    for row in (rows[fullest:] + rows[:fullest][::-1]) * _SWEEPS:
        row.sort(key=wanted)
        place |= {n: at / len(row) for at, n in enumerate(row)}
    return [[ids[n] for n in row] for row in rows]


def _wrapped(sizes: Mapping[str, Size], layers: list[list[str]]) -> dict[str, Point]:
    """Each layer is a block that is filled row by row, so what was level stays about level."""
    pitch = max(height for _, height in sizes.values()) + _ROW_GAP
    length = sum(width + _COLUMN_GAP for width, _ in sizes.values())
    # A column is as wide as its longest name, which is about a third more than the usual one.
    most_rows = ceil(sqrt(length * 1.3 / (1 - _BETWEEN) / _SHAPE / pitch))
    between = most_rows * pitch * _SHAPE * _BETWEEN / max(1, len(layers) - 1)
    centres, left = {}, 0.0
    for ids in layers:
        across = ceil(len(ids) / most_rows)
        step = most_rows * pitch / ceil(len(ids) / across)
        for column in (ids[at::across] for at in range(across)):
            for row, id in enumerate(column):
                centres[id] = left + sizes[id][0] / 2, (row + 0.5) * step
            left += max(sizes[id][0] for id in column) + _COLUMN_GAP
        left += max(between, 4 * _COLUMN_GAP)
    return centres
