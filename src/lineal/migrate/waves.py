"""Arrange assets in waves, with each cycle as one unit and orphans last."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Mapping

from lineal.graph.order import units
from lineal.migrate.needs import FIRMNESS, Parents


class Waves:
    """Units are numbered so that each comes after all that it needs. Lists go by that number.

    One that is `apart` holds only orphans, and only such units need it.
    """

    def __init__(
        self, parents: Parents, names: Mapping[str, str], orphans: Collection[str]
    ) -> None:
        self.parents = parents
        self.units = [_arranged(u, parents, names) if u[1:] else u for u in units(parents)]
        self.unit_of = {id: at for at, unit in enumerate(self.units) for id in unit}
        self.above: list[list[int]] = []
        self.below: list[list[int]] = [[] for _ in self.units]
        for at, unit in enumerate(self.units):
            self.above.append(sorted({self.unit_of[p] for id in unit for p in parents[id]} - {at}))
            for parent in self.above[at]:
                self.below[parent].append(at)
        self.apart = [False] * len(self.units)
        for at in reversed(range(len(self.units))):
            self.apart[at] = all(id in orphans for id in self.units[at]) and all(
                self.apart[child] for child in self.below[at]
            )
        self.wave = [0] * len(self.units)
        for is_apart in (False, True):
            last = max(self.wave, default=0)
            for at, above in enumerate(self.above):
                if self.apart[at] == is_apart:
                    self.wave[at] = max([last, *(self.wave[parent] for parent in above)]) + 1


def _arranged(cycle: list[str], parents: Parents, names: Mapping[str, str]) -> list[str]:
    """Next is always the one that lacks the least. So a table follows the code that writes it."""
    lacking = {id: [0] * len(FIRMNESS) for id in cycle}
    children: dict[str, list[tuple[str, int]]] = defaultdict(list)
    for id in cycle:
        for parent, kind in parents[id].items():
            if parent in lacking:
                lacking[id][FIRMNESS[kind]] += 1
                children[parent].append((id, FIRMNESS[kind]))

    def rank(id: str) -> tuple[tuple[int, ...], bool, str, str]:
        # Among equals, start where the data comes in.
        return tuple(lacking[id]), id not in entered, names[id], id

    entered = {id for id in cycle if len(parents[id]) > sum(lacking[id])}
    queue, placed = sorted(map(rank, cycle)), dict[str, None]()
    while queue:
        id = heapq.heappop(queue)[-1]
        if id not in placed:
            placed[id] = None
            for child, firmness in children[id]:
                lacking[child][firmness] -= 1
                heapq.heappush(queue, rank(child))
    return list(placed)
