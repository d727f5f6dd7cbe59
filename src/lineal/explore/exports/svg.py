"""Draw the graph as an SVG that needs no font, script or other file."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from lineal.explore.exports.escaping import xml
from lineal.explore.exports.picture import ARROW, INK, Arrow, Card, cells, picture
from lineal.explore.selection import Selection
from lineal.graph.layout import Box, Point, lay_out
from lineal.model.words import count, visible

_MARGIN, _PADDING = 24, 10
# Font sizes, and line heights.
_NAME, _NOTE = (13, 17), (11, 15)
# Text is measured without its font. No usual fixed-width font is wider than this, for its size.
_CELL = 0.61
_FONTS = "ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace"
_HEAD = 8


def write(selection: Selection) -> str:
    cards, arrows = picture(selection)
    sizes = {card.id: _size(card) for card in cards}
    layout = lay_out(sizes, ((arrow.source, arrow.target) for arrow in arrows))
    width, height = (round(side) + 2 * _MARGIN for side in (layout.width, layout.height))
    names = {card.id: "".join(card.name) for card in cards}
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="{_FONTS}" xml:space="preserve">',
        f"<title>The lineage of {count(len(cards), 'asset')}</title>",
        "<style>.edge:hover { stroke: #1c2230; stroke-width: 2.5 }</style>",
        f'<defs><marker id="head" viewBox="0 0 8 8" refX="1" refY="4" markerWidth="{_HEAD}" '
        f'markerHeight="{_HEAD}" markerUnits="userSpaceOnUse" orient="auto">'
        f'<path d="M0 0.5L8 4L0 7.5z" fill="{ARROW}"/></marker></defs>',
        f'<rect width="{width}" height="{height}" fill="#fff"/>',
        f'<g transform="translate({_MARGIN} {_MARGIN})">',
        f'<g fill="none" stroke="{ARROW}" stroke-width="1.2">',
        *(_arrow(one, layout.routes[one.source, one.target], names) for one in arrows),
        "</g>",
        *("".join(_card(card, layout.boxes[card.id])) for card in cards),
        "</g>",
        "</svg>",
    ]
    return "\n".join(lines) + "\n"


def _size(card: Card) -> tuple[int, int]:
    texts = [(line, _NAME) for line in card.name] + [(line, _NOTE) for line in card.note]
    width = max(cells(line) * size * _CELL for line, (size, _) in texts)
    height = sum(step for _, (_, step) in texts)
    return max(60, round(width) + 2 * _PADDING), height + height % 2 + 12


def _card(card: Card, box: Box) -> Iterator[str]:
    colours = card.colours
    outline = f'stroke="{INK}" stroke-width="2.5"' if card.is_named else f'stroke="{colours.line}"'
    yield f'<g class="asset" transform="translate({_at((box.x, box.y))})">'
    yield f"<title>{xml(visible(card.id))}</title>"
    shape = f'width="{box.width}" height="{box.height}" rx="6"'
    yield f'<rect {shape} fill="{colours.fill}" {outline}/>'
    y = 2
    for lines, (size, step), colour in ((card.name, _NAME, INK), (card.note, _NOTE, "#596174")):
        font = f'font-size="{size}" fill="{colour}"'
        for line in lines:
            y += step
            yield f'<text x="{_PADDING}" y="{y}" {font}>{xml(line)}</text>'
    yield "</g>"


def _arrow(arrow: Arrow, route: Sequence[Point], names: dict[str, str]) -> str:
    dashes = ' stroke-dasharray="5 4"' if arrow.is_dashed else ""
    path = _loop(route) if arrow.source == arrow.target else _curve(route)
    title = xml(f"{names[arrow.source]} → {names[arrow.target]} ({arrow.kind})")
    return (
        f'<path class="edge" d="{path}" marker-end="url(#head)"{dashes}>'
        f"<title>{title}</title></path>"
    )


def _curve(route: Sequence[Point]) -> str:
    """It stops short by the length of its head, which is then level whatever the slope."""
    *most, (x, y) = route
    points = [*most, (x - (_HEAD - 1) * (1 if x > most[-1][0] else -1), y)]
    steps = [f"M{_at(points[0])}"]
    for (left, top), (right, bottom) in pairwise(points):
        middle = (left + right) / 2
        bend = f"C{_at((middle, top))} {_at((middle, bottom))} " if top != bottom else "L"
        steps.append(bend + _at((right, bottom)))
    return "".join(steps)


def _loop(route: Sequence[Point]) -> str:
    (right, y), (_, top), (left, _), _ = route
    bend = f"{_at((right, top - 6))} {_at((left, top - 8))}"
    return f"M{_at((right, y))}C{bend} {_at((left, y - _HEAD + 1))}"


def _at(point: Point) -> str:
    return f"{round(point[0])} {round(point[1])}"
