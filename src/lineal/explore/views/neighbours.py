"""Decide which assets are drawn as next to each other. Every view goes by this one rule.

The graph has each move of data twice: as `feeds`, and as `reads` and `writes` of its code. Seen
from the data, only the first counts, so code that only carries data is nobody's neighbour. Code
that is drawn, for some other edge or because it was asked for, has all of its own.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable

from lineal.graph.naming import JOBS
from lineal.model.kinds import BOX_KINDS
from lineal.model.views import Side
from lineal.store.survey import Survey, Tie

SIDES: tuple[Side, Side] = ("up", "down")
# As in `graph/walk.py`: lineage gets to the code at the far end of these, and stops.
_LAST = {"up": "writes", "down": "reads"}


class Neighbourhood:
    """Reads edges as it needs them. Code that is `named` is a neighbour whatever it does."""

    def __init__(self, graph: Survey, named: Collection[str] = ()) -> None:
        self._graph, self._named = graph, named
        self._ties: dict[Side, dict[str, list[Tie]]] = {side: {} for side in SIDES}
        self._near: dict[Side, dict[str, dict[str, bool]]] = {side: {} for side in SIDES}

    def load(self, ids: Iterable[str], side: Side) -> None:
        """One query for many assets, before each is asked about."""
        if fresh := set(ids).difference(self._ties[side]):
            ties = self._graph.ties_to(fresh) if side == "up" else self._graph.ties_from(fresh)
            self._add(fresh, side, ties)

    def load_all(self, ids: Collection[str]) -> None:
        """`ids` are those of every asset."""
        ties = self._graph.ties_from(None)
        for side in SIDES:
            self._add(ids, side, ties)

    def of(self, id: str, side: Side) -> dict[str, bool]:
        """Each neighbour, data first and then by id, and whether lineage goes on through it."""
        if id not in self._near[side]:
            self.load([id], side)
        return self._near[side][id]

    def touching(self, id: str, side: Side) -> set[str]:
        """Its neighbours, and the code that only carries its data."""
        self.load([id], side)
        return {tie.source if side == "up" else tie.target for tie in self._ties[side][id]}

    def links(self, ids: Collection[str]) -> list[Tie]:
        """One for each pair of these that an edge joins, sorted."""
        self.load(ids, "down")
        among = (tie for id in ids for tie in self._ties["down"][id] if tie.target in ids)
        chosen: dict[tuple[str, str], Tie] = {}
        for tie in sorted(among, key=_most_telling):
            chosen.setdefault((tie.source, tie.target), tie)
        return [*chosen.values()]

    def carriers(self) -> set[str]:
        """After `load_all`: the code that no data has for a neighbour, though it touches some."""
        touched = set()
        # A file that a task or another file uses says more than the data's edges do.
        uses = [tie for ties in self._ties["down"].values() for tie in ties if tie.kind == "uses"]
        kinds = self._graph.kinds_of({tie.source for tie in uses})
        drawn = {id for tie in uses if kinds[tie.source] != "job" for id in tie[:2]}
        for side in SIDES:
            for id, ties in self._ties[side].items():
                for tie in ties:
                    far = tie.source if side == "up" else tie.target
                    if tie.kind == _LAST[side]:
                        touched.add(far)
                    if tie.kind in (_LAST[side], "feeds") and far in self._near[side][id]:
                        drawn.add(far)
        return touched - drawn

    def _add(self, ids: Collection[str], side: Side, ties: list[Tie]) -> None:
        near, far = (1, 0) if side == "up" else (0, 1)
        own: dict[str, list[Tie]] = defaultdict(list)
        for tie in ties:
            if tie.kind != "changed":
                own[tie[near] or ""].append(tie)
        carried = {(tie[near], tie.via) for tie in ties if tie.via}
        # A SQL file that writes a table is its definition, even if it reads nothing. A pipeline
        # stands for its transforms.
        hidden = BOX_KINDS | ({"sql_file"} if side == "up" else set())
        code = (
            tie for tie in ties if tie.kind == _LAST[side] and (tie[near], tie[far]) not in carried
        )
        kinds = self._graph.kinds_of({tie[far] or "" for tie in code})
        for id in ids:
            onward, ends = set(), set()
            for tie in own[id]:
                other = tie[far] or ""
                if tie.kind != _LAST[side]:
                    onward.add(other)
                elif other in self._named or not (
                    (id, other) in carried or kinds.get(other) in hidden
                ):
                    ends.add(other)
            found = dict.fromkeys(sorted(onward), True) | dict.fromkeys(
                sorted(ends - onward), False
            )
            found.pop(id, None)
            self._ties[side][id], self._near[side][id] = own[id], found


def _most_telling(tie: Tie) -> tuple[str, str, bool, str, bool, str]:
    """Data that moves says more than a need, and a job more than a file."""
    via = tie.via or ""
    return tie.source, tie.target, tie.kind != "feeds", tie.kind, not via.startswith(JOBS), via
