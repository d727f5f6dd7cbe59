"""Give a layout in layers the shape of a screen, however tall its layers are."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from math import ceil, sqrt

from lineal.graph.layout import Layout, Pair, Point, Size, lay_out

_SHAPE = 1.7
# A layout that is taller than this is wrapped. Up to it, its layers are only moved further apart.
_TALLEST = 5000.0
_ROW_GAP, _COLUMN_GAP = 18.0, 24.0
# The share of a wrapped picture's width that lies between its layers.
_BETWEEN = 0.3


def screenful(
    sizes: Mapping[str, Size], edges: Sequence[Pair]
) -> tuple[dict[str, Point], dict[Pair, tuple[Point, ...]]]:
    """Each box's centre, and the points that an edge passes between its ends."""
    laid = lay_out(sizes, edges)
    if laid.height > _TALLEST:
        return _wrapped(laid, {id for edge in edges for id in edge}), {}
    gaps = max((box.layer for box in laid.boxes.values()), default=0)
    if gaps and (lacking := laid.height * _SHAPE - laid.width) > 0:
        widest = max(width for width, _ in sizes.values())
        laid = lay_out(sizes, edges, gap=max(64.0, (laid.width + lacking - widest) / gaps - widest))
    centres = {id: (b.x + b.width / 2, b.y + b.height / 2) for id, b in laid.boxes.items()}
    return centres, {pair: points[1:-1] for pair, points in laid.routes.items()}


def _wrapped(laid: Layout, joined: set[str]) -> dict[str, Point]:
    """Each layer is a block that is filled row by row, so what was level stays about level.

    Lone boxes have the last block.
    """
    boxes, layers = laid.boxes, defaultdict(list)
    for id in sorted(boxes, key=lambda id: (boxes[id].y, boxes[id].x)):
        layers[id not in joined, boxes[id].layer].append(id)
    pitch = max(box.height for box in boxes.values()) + _ROW_GAP
    length = sum(box.width + _COLUMN_GAP for box in boxes.values())
    # A column is as wide as its longest name, which is about a third more than the usual one.
    most_rows = ceil(sqrt(length * 1.3 / (1 - _BETWEEN) / _SHAPE / pitch))
    between = most_rows * pitch * _SHAPE * _BETWEEN / max(1, len(layers) - 1)
    centres, left = {}, 0.0
    for _, ids in sorted(layers.items()):
        across = ceil(len(ids) / most_rows)
        step = most_rows * pitch / ceil(len(ids) / across)
        for column in (ids[at::across] for at in range(across)):
            for row, id in enumerate(column):
                centres[id] = left + boxes[id].width / 2, (row + 0.5) * step
            left += max(boxes[id].width for id in column) + _COLUMN_GAP
        left += max(between, 4 * _COLUMN_GAP)
    return centres
