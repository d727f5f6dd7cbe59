"""Take the whole graph from the store, or the lineage of some of its assets."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from sqlalchemy import Connection

from lineal.explore.code import with_commits
from lineal.explore.columns import column_lineage
from lineal.explore.lookup import find_asset_or_column
from lineal.explore.questions import valid_depth, whole_graph
from lineal.graph import walk
from lineal.model.answers import Filter, Graph, Hop
from lineal.model.assets import Asset, ColumnEdge
from lineal.model.errors import InputError
from lineal.model.words import count
from lineal.store.commits import CommitReader
from lineal.store.graph import GraphReader

# An asset, and perhaps one of its columns.
Start = tuple[Asset, str | None]


class Selection:
    """A part of the graph, which can be read while its `connection` is open.

    `ids` is None for the whole graph. `named` are the ids that were asked for. `warnings` are for
    the user, and a writer may add to them.
    """

    def __init__(
        self,
        connection: Connection,
        names: Sequence[str | Start] = (),
        *,
        upstream: bool = False,
        downstream: bool = False,
        depth: int | None = None,
        root: Path | None = None,
    ) -> None:
        self.connection, self._root = connection, root
        self.ids: frozenset[str] | None = None
        self.named: frozenset[str] = frozenset()
        self.warnings: list[str] = []
        self._reader = GraphReader(connection)
        # Assets that were reached as a whole, and the steps by which columns were.
        self._whole: set[str] = set()
        self._hops: set[Hop] = set()
        if names:
            starts = [start for name in names for start in self._starts(name)]
            self.named = frozenset(asset.id for asset, _ in starts)
            sides = [True, False] if upstream == downstream else [downstream]
            self.ids = self._reach(starts, sides, valid_depth(depth))
        elif upstream or downstream or depth is not None:
            hint = "Name one: `lineal export ASSET --downstream --depth 2`."
            raise InputError("A direction or a depth needs an asset to start from.", hint)

    @cached_property
    def graph(self) -> Graph:
        """Sorted, with every edge between two of its assets."""
        graph = whole_graph(self._reader, self.ids)
        if self.ids is None:
            return graph
        return replace(graph, column_edges=self._on_the_way(graph.column_edges))

    @cached_property
    def with_commits(self) -> Graph:
        """If it is the whole graph of the workspace at `root`. A picture would drown in them."""
        if self.ids is not None or self._root is None:
            return self.graph
        return with_commits(self.graph, CommitReader(self.connection, self._root))

    def fed_from_outside(self) -> set[str]:
        """Those of its assets that come from one that it leaves out."""
        ids = self.ids or frozenset()
        return {edge.target for edge in self._reader.edges_to(ids) if edge.source not in ids}

    def _starts(self, name: str | Start) -> list[Start]:
        if not isinstance(name, str):
            return [name]
        try:
            return [find_asset_or_column(self._reader, name)]
        except InputError:
            if not set(name) & set("*?["):
                raise
        if matched := self._reader.listed(Filter(name), None, 0):
            return [(asset, None) for asset in matched]
        raise InputError(f"No asset matches {name}.", "`lineal ls` lists them all.")

    def _reach(
        self, starts: Sequence[Start], sides: Sequence[bool], depth: int | None
    ) -> frozenset[str]:
        reader, ids, is_cut = self._reader, set(self.named), False
        tables = {asset.id for asset, column in starts if column is None}
        for is_down in sides:
            walked = (
                walk.downstream(tables, reader.edges_from, depth)
                if is_down
                else walk.upstream(tables, reader.edges_to, depth)
            )
            self._whole.update(walked.depth)
            is_cut |= walked.truncated
            for asset, column in starts:
                if column is not None:
                    lineage = column_lineage(reader, asset, column, depth, downstream=is_down)
                    ids.update(reached.asset.id for reached in lineage.assets)
                    self._hops.update(lineage.hops)
                    is_cut |= lineage.truncated
        if is_cut and depth:
            self.warnings.append(f"The lineage goes on beyond {count(depth, 'hop')}.")
        ids |= self._whole
        # An edge's `via` must name an asset that is there.
        fresh = ids
        while fresh:
            edges = reader.edges_from(ids)
            fresh = {edge.via for edge in edges if edge.via and edge.target in ids} - ids
            ids |= fresh
        return frozenset(ids)

    def _on_the_way(self, edges: Iterable[ColumnEdge]) -> tuple[ColumnEdge, ...]:
        """Without the other columns' edges, where a walk was from a column."""

        def ends(one: Hop | ColumnEdge) -> tuple[str, str, str, str]:
            first, last = one.source_column or "", one.target_column or ""
            return one.source, first.lower(), one.target, last.lower()

        walked, whole = set(map(ends, self._hops)), self._whole
        return tuple(
            e for e in edges if (e.source in whole and e.target in whole) or ends(e) in walked
        )
