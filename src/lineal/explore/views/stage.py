"""Hold the cards of a picture as they are added, and describe them when all are there."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from lineal.explore.views.briefs import briefs, fields
from lineal.explore.views.neighbours import SIDES, Neighbourhood
from lineal.explore.views.trails import ColumnPath
from lineal.model.assets import Asset, Column
from lineal.model.views import Card, Link, Scene, Side
from lineal.store.survey import Survey

# With more than this, the browser no longer pans them smoothly.
MOST_CARDS = 300


class Entrance(NamedTuple):
    round: int
    anchor: str | None
    side: Side | None


class Stage:
    def __init__(self, graph: Survey) -> None:
        self.graph, self.near = graph, Neighbourhood(graph)
        self.shown: dict[str, Entrance] = {}
        self.round = 0

    def add(self, id: str, anchor: str | None = None, side: Side | None = None) -> None:
        if len(self.shown) < MOST_CARDS:
            self.shown.setdefault(id, Entrance(self.round, anchor, side))

    def hidden(self, id: str, side: Side) -> list[str]:
        return [other for other in self.near.of(id, side) if other not in self.shown]

    def scene(
        self,
        focus: str | None = None,
        column: str | None = None,
        path: ColumnPath | None = None,
        unknown: Sequence[str] = (),
    ) -> Scene:
        graph, ids = self.graph, self.shown.keys()
        for side in SIDES:
            self.near.load(ids, side)
        assets = graph.assets(ids)
        columns = columns_of(graph, assets.values(), path.columns() if path else ())
        said, checks = briefs(graph, assets.values()), graph.check_counts(ids)
        findings = Counter(finding.asset for finding in graph.findings(ids))
        cards = [
            Card(
                **fields(said[id]),
                columns=columns[id],
                partial=assets[id].partial,
                dropped=assets[id].fate == "dropped",
                checks=checks.get(id, 0),
                findings=findings[id],
                round=entrance.round,
                anchor=entrance.anchor,
                side=entrance.side,
                more_up=len(self.hidden(id, "up")),
                more_down=len(self.hidden(id, "down")),
            )
            for id, entrance in self.shown.items()
        ]
        trail = path.among(cards) if path else None
        return Scene(focus, column, cards, self._links(), trail, len(cards) == MOST_CARDS, unknown)

    def _links(self) -> list[Link]:
        ties = self.near.links(self.shown.keys())
        kinds = self.graph.kinds_of({tie.via for tie in ties if tie.via})
        jobs = self.graph.names_of([id for id, kind in kinds.items() if kind != "sql_file"])
        return [Link(tie.source, tie.target, tie.kind, jobs.get(tie.via or "")) for tie in ties]


def columns_of(
    graph: Survey, assets: Iterable[Asset], also: Iterable[tuple[str, str]] = ()
) -> dict[str, list[Column]]:
    """Each asset's own, and then those that only column edges or `also` name."""
    found, by_wholeness = {}, defaultdict(list)
    for asset in assets:
        found[asset.id] = [*asset.columns]
        by_wholeness[bool(asset.columns) and not asset.partial].append(asset.id)
    named = {pair for pair in also if pair[0] in found}
    for is_whole, ids in by_wholeness.items():
        # Code was resolved against a whole schema, and a hub's edges are too many to read in vain.
        named |= graph.columns_in_edges(ids, of_code=not is_whole)
    known = {id: {column.name.lower() for column in own} for id, own in found.items()}
    for id, name in sorted(named):
        # As in a walk, a field of a struct counts as its column.
        if known[id].isdisjoint((name.lower(), name.lower().partition(".")[0])):
            known[id].add(name.lower())
            found[id].append(Column(name))
    return found
