"""The part of the graph that a campaign can build on its copy."""

from collections import defaultdict
from collections.abc import Collection
from functools import cached_property
from itertools import chain

from sqlalchemy import Connection

from lineal.clients.datahub.server import TYPE as DATAHUB
from lineal.graph.order import closure
from lineal.model.assets import Asset, ColumnEdge, Edge
from lineal.model.kinds import DATA_KINDS
from lineal.store.graph import GraphReader


def is_exposure(asset: Asset) -> bool:
    """Whether it is a dashboard, a trained model or the like, where people meet the data."""
    return asset.kind not in DATA_KINDS and asset.kind not in ("sql_file", "topic")


class Buildable(GraphReader):
    """It leaves out events, notebooks, scripts and jobs, and the tables that only those know of.

    Of a catalog it has the dashboards and the like, each fed by the tables that reach it.
    """

    def __init__(self, connection: Connection) -> None:
        super().__init__(connection, recorded=False)
        self._whole = GraphReader(connection, recorded=False)
        self._with_records = GraphReader(connection)
        self._programs = self._whole.programs()

    def assets(self, ids: Collection[str] | None = None) -> dict[str, Asset]:
        own = {id: one for id, one in super().assets(ids).items() if id not in self._hidden[0]}
        shown = self._exposures[0]
        return own | {id: shown[id] for id in (shown if ids is None else ids) if id in shown}

    def edges_from(self, ids: Collection[str] | None) -> list[Edge]:
        onward = self._exposures[1]
        more = (edge for id in (onward if ids is None else ids) for edge in onward.get(id, ()))
        return [*filter(self._is_kept, super().edges_from(ids)), *more]

    def edges_to(self, ids: Collection[str]) -> list[Edge]:
        return list(filter(self._is_kept, super().edges_to(ids)))

    def column_edges_from(self, ids: Collection[str] | None) -> list[ColumnEdge]:
        return [e for e in super().column_edges_from(ids) if _ends(e) not in self._hidden[1]]

    def column_edges_to(self, ids: Collection[str]) -> list[ColumnEdge]:
        return [e for e in super().column_edges_to(ids) if _ends(e) not in self._hidden[1]]

    def _is_kept(self, edge: Edge) -> bool:
        return self._programs.keys().isdisjoint((edge.source, edge.target, edge.via))

    @cached_property
    def _exposures(self) -> tuple[dict[str, Asset], dict[str, list[Edge]]]:
        """By id; and the edges to them, by their source."""
        if not any(one.spec.type == DATAHUB for one in self.sources()):
            return {}, {}
        children = defaultdict(list)
        for edge in self._with_records.edges_from(None):
            if edge.basis == "catalog" and edge.kind == "feeds":
                children[edge.source].append(edge.target)
        assets = self._with_records.assets({*children, *chain(*children.values())})
        tables = {id for id, one in assets.items() if not (one.recorded or is_exposure(one))}
        beyond = {id: found for id, found in children.items() if id not in tables}
        edges = {
            table: [Edge(table, id) for id in sorted(reached) if is_exposure(assets[id])]
            for table in tables
            if (reached := closure(children[table], beyond))
        }
        return {e.target: assets[e.target] for each in edges.values() for e in each}, edges

    @cached_property
    def _hidden(self) -> tuple[set[str], set[tuple[str, str]]]:
        """Assets, and pairs of them."""
        edges = self._whole.edges_from(None) if self._programs else []
        kept = {_ends(edge) for edge in edges if self._is_kept(edge)}
        pairs = set(map(_ends, edges)) - kept
        alone = {id for pair in pairs for id in pair} - {id for pair in kept for id in pair}
        alone -= self._whole.recipes(alone).keys() | self._whole.checks(alone).keys()
        return alone | self._programs.keys(), pairs


def _ends(edge: Edge | ColumnEdge) -> tuple[str, str]:
    return edge.source, edge.target
