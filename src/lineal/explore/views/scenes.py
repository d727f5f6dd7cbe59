"""Choose the cards: those around an asset and what each move adds, or those that are asked for."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain, zip_longest

from lineal.explore.lookup import asset_called, find_asset_or_column, find_column
from lineal.explore.views.neighbours import SIDES
from lineal.explore.views.stage import MOST_CARDS, Stage
from lineal.explore.views.trails import ColumnPath
from lineal.model.assets import Asset
from lineal.model.errors import InputError
from lineal.model.views import Move, Scene, Side
from lineal.store.survey import Survey

# With more neighbours on a side than the first number, a card shows the second.
_HUB, _OF_A_HUB = 8, 6
_FEW_LEFT, _AT_A_TIME = 14, 10
# Cards at first, near and far, and for a column. Each leaves room for later moves.
_NEAR, _FAR, _FOR_A_COLUMN = 39, 240, 80

Follow = Callable[[Asset, str], ColumnPath]
# For some assets, their neighbours on a side, and whether the way goes on through each.
_Onward = Callable[[Sequence[str], Side], Iterable[Mapping[str, bool]]]


def neighbourhood(
    graph: Survey, text: str, depth: int | None, moves: Sequence[Move], follow: Follow
) -> Scene:
    """A move depends on no later one, so the cards of fewer moves are the first of these."""
    focus, column = find_asset_or_column(graph, text)
    stage, path = Stage(graph), None

    def onward(ids: Sequence[str], side: Side) -> Iterable[Mapping[str, bool]]:
        stage.near.load(ids, side)
        return (stage.near.of(id, side) for id in ids)

    stage.add(focus.id)
    _spread(stage, focus.id, onward, depth, _NEAR if depth is not None and depth <= 2 else _FAR)
    for move in moves:
        stage.round += 1
        path = _make(stage, move, follow)
    return stage.scene(focus.id, column, path)


def subgraph(
    graph: Survey, texts: Sequence[str], column: tuple[str, str] | None, follow: Follow
) -> Scene:
    """A name that several assets have stands for them all."""
    stage, ids = Stage(graph), {text: [id] for text, id in graph.asset_ids(texts).items()}
    ids |= graph.ids_called(set(texts) - ids.keys())
    for id in chain.from_iterable(ids.get(text, ()) for text in texts):
        stage.add(id)
    asset = _asset(graph, column[0]) if column else None
    path = _path(graph, asset, column[1], follow) if asset and column else None
    return stage.scene(path=path, unknown=[t for t in dict.fromkeys(texts) if t not in ids])


def _make(stage: Stage, move: Move, follow: Follow) -> ColumnPath | None:
    asset = _asset(stage.graph, move.asset)
    if asset is None or (move.kind != "asset" and asset.id not in stage.shown):
        return None
    if move.kind == "asset":
        stage.add(asset.id, *_anchor(stage, asset.id))
    elif move.kind != "column":
        hidden = stage.hidden(asset.id, move.kind)
        for id in hidden if len(hidden) <= _FEW_LEFT else hidden[:_AT_A_TIME]:
            stage.add(id, asset.id, move.kind)
    elif path := _path(stage.graph, asset, move.column or "", follow):

        def onward(ids: Sequence[str], side: Side) -> Iterable[Mapping[str, bool]]:
            return (path.onward[side].get(id, {}) for id in ids)

        _spread(stage, asset.id, onward, None, len(stage.shown) + _FOR_A_COLUMN)
        return path
    return None


def _spread(stage: Stage, start: str, onward: _Onward, depth: int | None, most: int) -> None:
    """Level by level on both sides, and within a level one card for each branch in turn."""
    frontier, seen = {side: [start] for side in SIDES}, {side: {start} for side in SIDES}
    most, level = min(most, MOST_CARDS), 0
    while any(frontier.values()) and level != depth and len(stage.shown) < most:
        branches = [
            [(id, side, other, near[other]) for other in _folded(stage, near)]
            for side in SIDES
            for id, near in zip(frontier[side], onward(frontier[side], side), strict=True)
        ]
        frontier, level = {side: [] for side in SIDES}, level + 1
        for id, side, other, goes_on in filter(None, chain.from_iterable(zip_longest(*branches))):
            if len(stage.shown) < most:
                stage.add(other, id, side)
            if goes_on and other in stage.shown and other not in seen[side]:
                seen[side].add(other)
                frontier[side].append(other)


def _folded(stage: Stage, near: Mapping[str, bool]) -> list[str]:
    """Those that are shown already count first."""
    if len(near) <= _HUB:
        return [*near]
    shown = [id for id in near if id in stage.shown]
    return shown + [id for id in near if id not in stage.shown][: max(0, _OF_A_HUB - len(shown))]


def _anchor(stage: Stage, id: str) -> tuple[str | None, Side | None]:
    """The first card that an edge joins it to, and on which side of that it lies."""
    above, below = (stage.near.touching(id, side) for side in SIDES)
    for other in stage.shown:
        if other in above or other in below:
            return other, "down" if other in above else "up"
    return None, None


def _asset(graph: Survey, text: str) -> Asset | None:
    """An old link may name what is gone, or is no longer the only one of its name."""
    try:
        return graph.assets([text]).get(text) or asset_called(graph, text)
    except InputError:
        return None


def _path(graph: Survey, asset: Asset, column: str, follow: Follow) -> ColumnPath | None:
    try:
        found = find_column(graph, asset, column)
    except InputError:
        return None
    return follow(asset, found)
