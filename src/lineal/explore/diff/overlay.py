"""Read a graph of code alone, as if it had the readers that only events and catalogs tell of."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from typing import TypeVar

from lineal.model.assets import Asset, ColumnEdge, Edge
from lineal.model.fragments import Usage
from lineal.store.survey import Survey

E = TypeVar("E", Edge, ColumnEdge)


class Overlay(Survey):
    """It leads only downstream. Ids are the draft's, wherever that has the asset."""

    def __init__(self, draft: Survey, present: Survey) -> None:
        super().__init__(draft.connection)
        self.present = present
        self._own = draft.assets()
        self._theirs = present.asset_ids(self._own)
        # A database outside the workspace is at another path from the draft.
        unmatched = defaultdict(list)
        for id in self._own.keys() - self._theirs.keys():
            unmatched[self._own[id].name].append(id)
        for name, ids in present.ids_called(unmatched).items():
            if len(ids) == len(unmatched[name]) == 1:
                self._theirs[unmatched[name][0]] = ids[0]
        self._ours = {theirs: ours for ours, theirs in self._theirs.items()}

    def is_outside(self, id: str) -> bool:
        return id not in self._own

    def as_present(self, asset: Asset) -> Asset:
        """With the id, owners and tags that the workspace knows it by."""
        id = self._theirs.get(asset.id, asset.id)
        known = self.present.assets([id]).get(id)
        return (
            replace(known, owners=tuple(sorted({*known.owners, *asset.owners}))) if known else asset
        )

    def assets(self, ids: Collection[str] | None = None) -> dict[str, Asset]:
        own = {id: self._own[id] for id in ids or () if id in self._own}
        return own | self.present.assets(set(ids or ()) - own.keys())

    def edges_from(self, ids: Collection[str] | None) -> list[Edge]:
        edges = self.present.edges_from(self._translated(ids))
        # A job that only runs the drafted code is not one more reader.
        runners = {edge.via for edge in edges if edge.target in self._ours}
        theirs = [edge for edge in edges if edge.target not in runners]
        return [*super().edges_from(ids), *self._leaving(theirs)]

    def column_edges_from(self, ids: Collection[str] | None) -> list[ColumnEdge]:
        theirs = self.present.column_edges_from(self._translated(ids))
        return [*super().column_edges_from(ids), *self._leaving(theirs)]

    def usage(self, ids: Collection[str]) -> list[Usage]:
        """By the workspace's ids. The draft's counts where no scan has found any."""
        found = self.present.usage(ids)
        rest = {self._ours.get(id, id): id for id in {*ids} - {one.asset for one in found}}
        return [*found, *(replace(one, asset=rest[one.asset]) for one in super().usage(rest))]

    def _translated(self, ids: Collection[str] | None) -> set[str]:
        return {self._theirs.get(id, id) for id in ids or ()}

    def _leaving(self, edges: list[E]) -> list[E]:
        """What a file told the workspace may be of another branch, and the draft knows better."""
        return [
            replace(edge, source=self._ours.get(edge.source, edge.source))
            for edge in edges
            if edge.basis != "code" or "://" in (edge.origin.file or "://")
            if edge.target not in self._ours
        ]


class Roster(Survey):
    """The workspace's graph, in which people are looked up, with the draft's usage too."""

    def __init__(self, overlay: Overlay) -> None:
        super().__init__(overlay.present.connection)
        self._overlay = overlay

    def usage(self, ids: Collection[str]) -> list[Usage]:
        return self._overlay.usage(ids)
