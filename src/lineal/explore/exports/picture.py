"""Decide what a picture of the graph shows, whichever format draws it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from unicodedata import combining, east_asian_width

from lineal.explore.selection import Selection
from lineal.model.assets import RELATION_KINDS, Edge
from lineal.model.kinds import CODE_KINDS, COMPUTE_KINDS
from lineal.model.words import visible

_WIDEST = 44


@dataclass(frozen=True, slots=True)
class Colours:
    name: str
    fill: str
    line: str


SOURCE = Colours("source", "#e9f7ef", "#3d9462")
DATA = Colours("data", "#eaf2fd", "#4a7fc9")
CODE = Colours("code", "#f4f4f6", "#85899a")
PRODUCT = Colours("product", "#fdf2e3", "#cc8524")
ARROW, INK = "#7c8496", "#1c2230"

_CODE_KINDS = CODE_KINDS | COMPUTE_KINDS | {"commit", "script"}
_DATA_KINDS = RELATION_KINDS | {"", "file", "path", "dataset", "topic", "stream", "seed", "source"}


@dataclass(frozen=True, slots=True)
class Card:
    """`name` and `note` are lines, free of control characters. `is_named`: it was asked for."""

    id: str
    name: tuple[str, ...]
    note: tuple[str, ...]
    colours: Colours
    is_named: bool


@dataclass(frozen=True, slots=True)
class Arrow:
    """It is dashed if no data moves along it."""

    source: str
    target: str
    kind: str

    @property
    def is_dashed(self) -> bool:
        return self.kind in ("uses", "changed")


def picture(selection: Selection) -> tuple[list[Card], list[Arrow]]:
    graph = selection.graph
    files = {asset.id for asset in graph.assets if asset.kind == "sql_file"} - selection.named
    hidden, edges = _said_once(graph.edges, files)
    kinds: dict[tuple[str, str], str] = {}
    for edge in sorted(edges, key=lambda edge: edge.kind in ("uses", "changed")):
        kinds.setdefault((edge.source, edge.target), edge.kind)
    assets = [asset for asset in graph.assets if asset.id not in hidden]
    names = Counter(asset.name for asset in assets)
    made = {edge.target for edge in graph.edges if edge.source != edge.target}
    # In a part of the graph, a table may only seem to come from nowhere.
    made |= selection.fed_from_outside()
    # If everything was asked for, nothing stands out.
    named = selection.named if len(selection.named) < len(assets) else frozenset()
    cards = []
    for asset in assets:
        about = [asset.kind.replace("_", " "), ", ".join(asset.owners)]
        about += [asset.ref.namespace] * (names[asset.name] > 1)
        note = _wrapped(" · ".join(filter(None, about)))
        colours = _colours(asset.kind, is_made=asset.id in made)
        cards.append(
            Card(asset.id, _wrapped(asset.name) or ("",), note, colours, asset.id in named)
        )
    return cards, [Arrow(*pair, kind) for pair, kind in sorted(kinds.items())]


def cells(text: str) -> int:
    """Its width in a fixed-width font."""
    if text.isascii():
        return len(text)
    return sum(0 if combining(c) else 2 if east_asian_width(c) in "WF" else 1 for c in text)


def _said_once(edges: Iterable[Edge], files: set[str]) -> tuple[set[str], list[Edge]]:
    """The graph has each move of data twice, as `feeds` and through its code. Draw it once.

    A SQL file that only defines tables is left out, as in `impact`. Other code stands between its
    inputs and outputs, and `feeds` is drawn too only if not every input feeds every output.
    """
    moved: dict[str, set[tuple[str, str]]] = defaultdict(set)
    own: dict[str, set[tuple[str, str]]] = defaultdict(set)
    listed = list(edges)
    for edge in listed:
        for via in filter(None, (edge.via, *edge.seen) if edge.kind == "feeds" else ()):
            moved[via].add((edge.source, edge.target))
        own[edge.target].add((edge.kind if edge.kind == "reads" else "other", edge.source))
        own[edge.source].add((edge.kind if edge.kind == "writes" else "other", edge.target))
    hidden, between = set(), set()
    for code in files | moved.keys():
        inputs, outputs = ({end[at] for end in moved.get(code, ())} for at in (0, 1))
        told = {("reads", id) for id in inputs} | {("writes", id) for id in outputs}
        writes = {one for one in own[code] if one[0] == "writes"}
        if code in files and (writes or told) and own[code] <= told | writes:
            hidden.add(code)
        elif told <= own[code] and len(moved[code]) == len(inputs) * len(outputs):
            between.add(code)
    return hidden, [
        edge
        for edge in listed
        if edge.source not in hidden and edge.target not in hidden and edge.via not in between
    ]


def _colours(kind: str, *, is_made: bool) -> Colours:
    if kind in _CODE_KINDS or kind.endswith("_file"):
        return CODE
    if kind == "ephemeral":  # It holds nothing of its own, so it is never a source.
        return DATA
    if kind in _DATA_KINDS:
        return DATA if is_made else SOURCE
    return PRODUCT


def _wrapped(text: str) -> tuple[str, ...]:
    """Broken after a separator where there is one. Nothing is left out."""
    lines = [""]
    for part in re.findall(r"[^./ ]*[./ ]|[^./ ]+", visible(text)):
        for piece in [part] if len(part) <= _WIDEST else re.findall(r"[^_]{1,20}_?|_", part):
            if lines[-1] and cells(lines[-1] + piece) > _WIDEST:
                lines.append("")
            lines[-1] += piece
    return tuple(filter(None, lines))
