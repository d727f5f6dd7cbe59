"""Walk the graph from one column."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator

from lineal.graph.order import closure
from lineal.model.answers import Hop, Lineage, Reached
from lineal.model.assets import Asset, ColumnEdge, Edge
from lineal.store.graph import GraphReader

# An asset's id, and one of its columns, or `_ROWS`, or None for all of it.
Node = tuple[str, str | None]
# What decides which rows an asset has. No column has this name.
_ROWS = ""
# From, to, and the hop between them, if a column is concerned.
_Step = tuple[Node, Node, Hop | None]


def column_lineage(
    graph: GraphReader, start: Asset, column: str, limit: int | None, *, downstream: bool
) -> Lineage:
    return column_walk(graph, downstream=downstream).walk(start, column, limit)


def column_walk(graph: GraphReader, *, downstream: bool) -> "ColumnWalk":
    return (_Downstream if downstream else _Upstream)(graph)


class ColumnWalk:
    """Breadth first, with one query of each kind for each level. It reads no asset twice."""

    def __init__(self, graph: GraphReader) -> None:
        self._graph = graph
        self._assets: dict[str, Asset] = {}
        self._spellings: dict[str, dict[str, str]] = {}
        self._edges: dict[str, list[Edge]] = {}
        self._by_column: dict[str, dict[str | None, list[ColumnEdge]]] = {}

    def spread(self, starts: Collection[Node], follows: Callable[[Hop], bool]) -> list[Hop]:
        """The hops from `starts`, and on from the end of each one that it `follows`."""
        self._assets |= self._graph.assets({id for id, _ in starts} - self._assets.keys())
        frontier = list(dict.fromkeys(self._node(*start) for start in starts))
        seen, hops = set(frontier), list[Hop]()
        while frontier:
            self._load({id for id, _ in frontier} - self._edges.keys())
            steps = [(far, hop) for near in frontier for far, hop in self._next(near) if hop]
            hops += (hop for _, hop in steps)
            onward = (far for far, hop in steps if far not in seen and follows(hop))
            seen.update(frontier := list(dict.fromkeys(onward)))
        return hops

    def walk(self, start: Asset, column: str, limit: int | None) -> Lineage:
        self._assets[start.id] = start
        first = self._node(start.id, column)
        depth, hops = {first: 0}, list[_Step]()
        frontier, level, truncated = [first], 0, False
        while frontier:
            self._load({id for id, _ in frontier} - self._edges.keys())
            beyond: list[Node] = []
            for near in frontier:  # It grows by the columns of the same asset.
                for far, hop in self._next(near):
                    is_own = far[0] == near[0]
                    if not is_own and level == limit:
                        truncated |= far not in depth and hop is not None
                        continue
                    hops.append((near, far, hop))
                    if far not in depth:
                        depth[far] = level + (not is_own)
                        (frontier if is_own else beyond).append(far)
            frontier, level = beyond, level + 1
        hops = _leading_somewhere(hops, first)
        reached = self._reached(start, hops, depth)
        ids = [start.id, *(one.asset.id for one in reached)]
        shown = tuple(dict.fromkeys(hop for near, far, hop in hops if hop and near != far))
        findings = tuple(self._graph.findings(ids))
        return Lineage(start, column, reached, truncated, findings, shown)

    def _reached(
        self, start: Asset, hops: list[_Step], depth: dict[Node, int]
    ) -> tuple[Reached, ...]:
        columns: dict[str, dict[str | None, None]] = defaultdict(dict)
        parents: dict[str, dict[str, None]] = defaultdict(dict)
        for (near, _), (id, column), _ in hops:
            columns[id][column] = None
            if near != id:
                parents[id][near] = None
        reached = []
        for id in parents.keys() - {start.id}:
            asset, whole = self._assets[id], None in columns[id]
            named = {column for column in columns[id] if column}
            listed = [one.name for one in asset.columns if whole or one.name in named]
            nearest = min(depth[id, column] for column in columns[id])
            names = (*listed, *sorted(named.difference(listed)))
            reached.append(Reached(asset, nearest, tuple(parents[id]), names, whole))
        return tuple(sorted(reached, key=lambda one: (one.depth, one.asset.name, one.asset.id)))

    def _load(self, ids: Collection[str]) -> None:
        edges, column_edges = self._read(ids) if ids else ([], [])
        every: list[Edge | ColumnEdge] = [*edges, *column_edges]
        ends = {end for edge in every for end in (edge.source, edge.target)}
        self._assets |= self._graph.assets(ends - self._assets.keys())
        for id in ids:
            self._edges[id], self._by_column[id] = [], defaultdict(list)
        for edge in sorted(edges, key=repr):
            if edge.kind not in ("changed", "writes"):
                self._edges[self._near(edge)[0]].append(edge)
        for one in sorted(column_edges, key=_in_order):
            id, column = self._node(*self._near(one))
            self._by_column[id][column].append(one)

    def _node(self, id: str, column: str | None) -> Node:
        """A column under the asset's own spelling of it."""
        if id not in self._spellings:
            names = [known.name for known in self._assets[id].columns]
            self._spellings[id] = {n.lower(): n for n in names} | {n: n for n in names}
        if not column:
            return id, column
        spellings = self._spellings[id]
        # An event may name a field of a struct. As in SQL, lineage is kept by the column.
        known = spellings.get(column) or spellings.get(column.lower())
        struct = spellings.get(column.partition(".")[0].lower())
        return id, known or struct or spellings.setdefault(column.lower(), column)

    def _hop(self, edge: ColumnEdge) -> Hop:
        source = self._node(edge.source, edge.source_column)
        target = self._node(edge.target, edge.target_column)
        return Hop(*source, *target, edge.kind, edge.expression, edge.origin)

    def _passes(self, edge: Edge, column: str) -> Hop | None:
        """The hop by which a `*` hands on a column that it could not list."""
        source, target = self._assets[edge.source], self._assets[edge.target]
        key = column.lower()
        lacks = (
            a.schema.complete and key not in map(str.lower, a.schema.names)
            for a in (source, target)
        )
        if edge.traced != "star" or any(lacks):
            return None
        ends = *self._node(source.id, column), *self._node(target.id, column)
        return Hop(*ends, "direct", "*", edge.origin)

    def _read(self, ids: Collection[str]) -> tuple[list[Edge], list[ColumnEdge]]:
        raise NotImplementedError

    def _near(self, edge: Edge | ColumnEdge) -> Node:
        raise NotImplementedError

    def _next(self, node: Node) -> Iterable[tuple[Node, Hop | None]]:
        raise NotImplementedError


class _Downstream(ColumnWalk):
    def _read(self, ids: Collection[str]) -> tuple[list[Edge], list[ColumnEdge]]:
        edges = self._graph.edges_from(ids)
        # A file that builds a table is that table's definition, and not one more thing at risk.
        carriers = {(edge.source, edge.via) for edge in edges}
        own = [e for e in edges if e.kind != "reads" or (e.source, e.target) not in carriers]
        return own, self._graph.column_edges_from(ids)

    def _near(self, edge: Edge | ColumnEdge) -> Node:
        return edge.source, getattr(edge, "source_column", None)

    def _next(self, node: Node) -> Iterator[tuple[Node, Hop | None]]:
        id, column = node
        hops: list[Hop | None] = list(map(self._hop, self._by_column[id].get(column, ())))
        for edge in self._edges[id]:
            if edge.traced == "table" or (column is None and edge.kind != "uses"):
                hops.append(Hop(id, column, edge.target, None, "table", "", edge.origin))
            elif column:
                hops.append(self._passes(edge, column))
        return (((hop.target, hop.target_column), hop) for hop in hops if hop)


class _Upstream(ColumnWalk):
    def _read(self, ids: Collection[str]) -> tuple[list[Edge], list[ColumnEdge]]:
        return self._graph.edges_to(ids), self._graph.column_edges_to(ids)

    def _near(self, edge: Edge | ColumnEdge) -> Node:
        return edge.target, getattr(edge, "target_column", None)

    def _next(self, node: Node) -> Iterator[tuple[Node, Hop | None]]:
        id, column = node
        edges, by_column = self._edges[id], self._by_column[id]
        keys = list(by_column) if column is None else [column or None]
        hops: list[Hop | None] = [self._hop(one) for key in keys for one in by_column.get(key, ())]
        # If the table's only `*` stands beside this column, the column is not one of its.
        asset, stars = self._assets[id], sum(edge.traced == "star" for edge in edges)
        is_computed = stars == 1 and asset.partial and column in asset.schema.names
        for edge in edges:
            if column != _ROWS and (
                edge.traced == "table" or (edge.traced == "star" and not column)
            ):
                hops.append(Hop(edge.source, None, id, column, "table", "", edge.origin))
            elif column and not is_computed:
                hops.append(self._passes(edge, column))
        yield from (((hop.source, hop.source_column), hop) for hop in hops if hop)
        # A table's rows follow from those of its inputs, whichever of their columns it uses.
        inputs = [edge.source for edge in edges if edge.kind != "uses"]
        yield from (((one, _ROWS), None) for one in (inputs if column == _ROWS else [id]))


def _leading_somewhere(hops: list[_Step], first: Node) -> list[_Step]:
    """Less the inputs of which only the rows count, and on which no column has any bearing.

    The first table's own inputs stay if its column comes from no other, as with `count(*)`.
    """
    before: dict[Node, list[Node]] = defaultdict(list)
    for near, far, _ in hops:
        before[far].append(near)
    todo = [near for near, _, hop in hops if hop]
    if first not in todo:
        todo += (far for near, far, _ in hops if near == (first[0], _ROWS))
    kept = closure(todo, before)
    return [(near, far, hop) for near, far, hop in hops if hop or far in kept]


def _in_order(edge: ColumnEdge) -> tuple[str | int, ...]:
    place = edge.origin.file or "", edge.origin.line or 0
    return edge.kind, edge.target, *place, edge.source, edge.source_column, edge.target_column or ""
