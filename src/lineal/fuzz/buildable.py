"""The part of the graph that a campaign can build on its copy."""

from collections.abc import Collection
from functools import cached_property

from sqlalchemy import Connection

from lineal.model.assets import Asset, ColumnEdge, Edge
from lineal.store.graph import GraphReader


class Buildable(GraphReader):
    """It leaves out events, notebooks, scripts and jobs, and the tables that only those know of."""

    def __init__(self, connection: Connection) -> None:
        super().__init__(connection, recorded=False)
        self._whole = GraphReader(connection, recorded=False)
        self._programs = self._whole.programs()

    def assets(self, ids: Collection[str] | None = None) -> dict[str, Asset]:
        return {id: one for id, one in super().assets(ids).items() if id not in self._hidden[0]}

    def edges_from(self, ids: Collection[str] | None) -> list[Edge]:
        return list(filter(self._is_kept, super().edges_from(ids)))

    def edges_to(self, ids: Collection[str]) -> list[Edge]:
        return list(filter(self._is_kept, super().edges_to(ids)))

    def column_edges_from(self, ids: Collection[str] | None) -> list[ColumnEdge]:
        return [e for e in super().column_edges_from(ids) if _ends(e) not in self._hidden[1]]

    def column_edges_to(self, ids: Collection[str]) -> list[ColumnEdge]:
        return [e for e in super().column_edges_to(ids) if _ends(e) not in self._hidden[1]]

    def _is_kept(self, edge: Edge) -> bool:
        return self._programs.keys().isdisjoint((edge.source, edge.target, edge.via))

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
