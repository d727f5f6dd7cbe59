"""Find a shortest way between two assets, along the links that are drawn."""

from collections.abc import Sequence
from typing import Literal

from lineal.explore.views.briefs import briefs_of
from lineal.explore.views.neighbours import SIDES, Neighbourhood
from lineal.model.views import Side, Way
from lineal.store.survey import Survey

_TRIED: dict[Literal["down", "up", "mixed"], Sequence[Side]] = {
    "down": ("down",),
    "up": ("up",),
    "mixed": SIDES,
}


def way(graph: Survey, start: str, end: str) -> Way:
    near = Neighbourhood(graph, named=(start, end))
    for direction, sides in _TRIED.items():
        if ids := _search(near, start, end, sides):
            return Way(direction, briefs_of(graph, ids))
    return Way("none", ())


def _search(near: Neighbourhood, start: str, end: str, sides: Sequence[Side]) -> list[str]:
    came_from, frontier = {start: start}, [start]
    while frontier and end not in came_from:
        beyond = []
        for side in sides:
            near.load(frontier, side)
            for id in frontier:
                for other, goes_on in near.of(id, side).items():
                    # Lineage stops at code, but a way that ignores direction is no lineage.
                    if other not in came_from and (goes_on or other == end or len(sides) > 1):
                        came_from[other] = id
                        beyond.append(other)
        frontier = beyond
    ids = [end] if end in came_from else []
    while ids and ids[-1] != start:
        ids.append(came_from[ids[-1]])
    return ids[::-1]
