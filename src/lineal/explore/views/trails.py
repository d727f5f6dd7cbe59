"""Follow a column both ways, and tell which part of its path is among the cards."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from lineal.explore.columns import column_lineage
from lineal.model.assets import Asset
from lineal.model.views import Card, Side, Trail, TrailHop
from lineal.store.graph import GraphReader


class ColumnPath:
    """`onward` has, for each side and asset, those that come next on the path."""

    def __init__(self, graph: GraphReader, asset: Asset, column: str) -> None:
        self.asset, self.column = asset.id, column
        up = column_lineage(graph, asset, column, None, downstream=False)
        down = column_lineage(graph, asset, column, None, downstream=True)
        self._hops = tuple(dict.fromkeys((*up.hops, *down.hops)))
        self._columns: dict[str, set[str]] = defaultdict(set, {asset.id: {column}})
        self.onward: dict[Side, dict[str, dict[str, bool]]] = {"up": {}, "down": {}}
        for onward, walked in ((self.onward["up"], up), (self.onward["down"], down)):
            for reached in walked.assets:
                self._columns[reached.asset.id].update(reached.columns)
                for parent in reached.parents:
                    onward.setdefault(parent, {})[reached.asset.id] = True
        for hop in self._hops:
            for id, name in ((hop.source, hop.source_column), (hop.target, hop.target_column)):
                if name and id == asset.id:
                    self._columns[id].add(name)

    def columns(self) -> Iterator[tuple[str, str]]:
        return ((id, name) for id, names in self._columns.items() for name in names)

    def among(self, cards: Sequence[Card]) -> Trail:
        on_it = {card.id: _Spellings(card) for card in cards if card.id in self._columns}
        hops = [
            TrailHop(
                hop.source,
                hop.source_column and on_it[hop.source].of(hop.source_column),
                hop.target,
                hop.target_column and on_it[hop.target].of(hop.target_column),
                hop.kind,
                hop.expression,
                hop.origin.file,
                hop.origin.line,
            )
            for hop in self._hops
            if hop.source in on_it and hop.target in on_it
        ]
        columns = {id: spelt.in_order(self._columns[id]) for id, spelt in on_it.items()}
        column = on_it[self.asset].of(self.column) if self.asset in on_it else self.column
        total, shown = len(self._columns) - 1, len(on_it.keys() - {self.asset})
        return Trail(self.asset, column, [*on_it], columns, hops, total, total - shown)


class _Spellings:
    """Two walks may spell a column that no schema lists in two ways, and its card in a third."""

    def __init__(self, card: Card) -> None:
        self._names = [column.name for column in card.columns]
        self._spelt = {n.lower(): n for n in self._names} | {n: n for n in self._names}

    def of(self, name: str) -> str:
        ways = (name, name.lower(), name.lower().partition(".")[0])
        return next((self._spelt[way] for way in ways if way in self._spelt), name)

    def in_order(self, names: set[str]) -> list[str]:
        wanted = set(map(self.of, names))
        return [name for name in self._names if name in wanted]
