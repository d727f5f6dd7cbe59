"""Show the graph to the console. This is no part of `Workspace`, whose methods are a promise."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

from sqlalchemy import Connection

from lineal.explore.exports import format_named
from lineal.explore.lookup import find_asset, find_asset_or_column, find_column
from lineal.explore.selection import Selection
from lineal.explore.views import catalog, inspection, scenes
from lineal.explore.views.atlas import atlas
from lineal.explore.views.briefs import briefs_of
from lineal.explore.views.definitions import Definitions
from lineal.explore.views.findings import is_about, named_findings
from lineal.explore.views.memo import Memo
from lineal.explore.views.overview import overview
from lineal.explore.views.search import Index
from lineal.explore.views.trails import ColumnPath
from lineal.explore.views.ways import way
from lineal.files.links import Links
from lineal.migrate.schedule import schedule
from lineal.model.answers import Filter
from lineal.model.assets import Asset
from lineal.model.migration import Migration
from lineal.model.views import (
    Atlas,
    Brief,
    Inspection,
    LinkDetails,
    Matches,
    Move,
    NamedFinding,
    Overview,
    Row,
    Scene,
    Side,
    Sort,
    Way,
)
from lineal.store.history import HistoryReader
from lineal.store.survey import Survey
from lineal.workspace.folder import Folder

T = TypeVar("T")


class GraphViews(Folder):
    """Threads may share it. What needs the whole graph is worked out once for each revision."""

    def __init__(self, root: str | os.PathLike[str]) -> None:
        super().__init__(root)
        self._wholes, self._paths, self._migrations = Memo(16), Memo(32), Memo(3)

    def revision(self) -> str:
        with self._survey() as graph:
            return graph.revision()

    def overview(self) -> Overview:
        with self._survey() as graph:
            return self._once(graph, "overview", lambda: overview(graph, self.root))

    def atlas(self) -> Atlas:
        with self._survey() as graph:
            return self._once(graph, "atlas", lambda: atlas(graph, self._rows(graph)))

    def findings(self, pattern: str) -> list[NamedFinding]:
        with self._survey() as graph:
            every = self._once(graph, "findings", lambda: named_findings(graph))
        return [finding for finding in every if is_about(finding, pattern)]

    def search(self, text: str, limit: int) -> Matches:
        with self._survey() as graph:
            index = self._once(
                graph, "index", lambda: Index(self._rows(graph), graph.column_lists())
            )
        return index.search(text, limit)

    def rows(self, wanted: Filter, system: str | None, sort: Sort) -> list[Row]:
        with self._survey() as graph:
            return catalog.chosen(self._rows(graph), wanted, system, sort)

    def neighbourhood(self, asset: str, depth: int | None, moves: Sequence[Move]) -> Scene:
        with self._survey() as graph:
            return scenes.neighbourhood(graph, asset, depth, moves, partial(self._follow, graph))

    def subgraph(self, assets: Sequence[str], column: tuple[str, str] | None) -> Scene:
        with self._survey() as graph:
            return scenes.subgraph(graph, assets, column, partial(self._follow, graph))

    def inspect(self, asset: str) -> Inspection:
        with self._store().reading() as connection:
            graph, history = Survey(connection), HistoryReader(connection)
            found, _ = find_asset_or_column(graph, asset)
            links = self._once(graph, "links", lambda: Links(self.root))
            definitions = self._definitions(connection)
            return inspection.inspect_asset(graph, history, definitions, links, found)

    def inspect_link(self, source: str, target: str) -> LinkDetails:
        with self._store().reading() as connection:
            graph = Survey(connection)
            ends = find_asset(graph, source), find_asset(graph, target)
            return inspection.inspect_link(graph, self._definitions(connection), *ends)

    def neighbours(
        self, asset: str, side: Side, pattern: str, limit: int, offset: int
    ) -> tuple[list[Brief], int]:
        """A page of them, and how many there are."""
        with self._survey() as graph:
            ids = inspection.neighbours_of(graph, find_asset(graph, asset).id, side, pattern)
            return briefs_of(graph, ids[offset : offset + limit]), len(ids)

    def way(self, start: str, end: str) -> Way:
        with self._survey() as graph:
            return way(graph, find_asset(graph, start).id, find_asset(graph, end).id)

    def migration(self, start: str | None) -> Migration:
        """The whole, or one asset's scope."""
        with self._survey() as graph:
            first = None if start is None else find_asset(graph, start)
            make = partial(schedule, graph, self.root, first)
            return self._migrations.get(graph.revision(), first and first.id, make)

    def export(
        self, format: str, assets: Sequence[str], column: str | None, *, lineage: bool
    ) -> tuple[bytes, list[str]]:
        """The file, and any warnings. With no assets, it has the whole graph."""
        with self._store().reading() as connection:
            graph = Survey(connection)
            known = graph.assets(assets)
            found = (known.get(text) or find_asset(graph, text) for text in assets)
            starts = [(one, column and find_column(graph, one, column)) for one in found]
            depth = None if lineage or not starts else 0
            selection = Selection(connection, starts, depth=depth, root=self.root)
            return format_named(format).write(selection), selection.warnings

    @contextmanager
    def _survey(self) -> Iterator[Survey]:
        with self._store().reading() as connection:
            yield Survey(connection)

    def _definitions(self, connection: Connection) -> Definitions:
        return Definitions(self.root, Survey(connection), HistoryReader(connection))

    def _once(self, graph: Survey, name: str, make: Callable[[], T]) -> T:
        return self._wholes.get(graph.revision(), name, make)

    def _rows(self, graph: Survey) -> list[Row]:
        return self._once(graph, "rows", lambda: catalog.all_rows(graph))

    def _follow(self, graph: Survey, asset: Asset, column: str) -> ColumnPath:
        """Each request repeats the moves before it, and a column's path may be long."""
        key = asset.id, column
        return self._paths.get(graph.revision(), key, lambda: ColumnPath(graph, asset, column))
