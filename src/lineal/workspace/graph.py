"""Build the graph, and ask it questions."""

import os
from collections.abc import Callable

from lineal.explore import questions
from lineal.model.answers import Details, Lineage, ScanReport
from lineal.model.assets import Asset
from lineal.workspace.folder import Folder, given


class GraphOperations(Folder):
    def scan(
        self,
        *paths: str | os.PathLike[str],
        type: str | None = None,
        dialect: str | None = None,
        target: str | None = None,
        profiles_dir: str | os.PathLike[str] | None = None,
        vars: str | None = None,
        on_progress: Callable[[str, int, int], None] | None = None,
    ) -> ScanReport:
        """Read `paths`, else the sources in `lineal.toml`, else the folder. All or nothing.

        `on_progress` is told what is being done, how much of that is done, and of how much.
        """
        options = given(dialect=dialect, target=target, profiles_dir=profiles_dir, vars=vars)
        return self._scanner(on_progress).scan([os.fspath(path) for path in paths], type, options)

    def ls(self, pattern: str | None = None) -> tuple[Asset, ...]:
        """The assets whose name holds `pattern`, or matches it as a glob."""
        with self._graph() as graph:
            return questions.list_assets(graph, pattern)

    def show(self, asset: str) -> Details:
        """An asset with its neighbours, recipe, checks and findings."""
        with self._graph() as graph:
            return questions.describe(graph, asset)

    def impact(self, asset: str, *, depth: int | None = None) -> Lineage:
        """Everything downstream of an asset."""
        with self._graph() as graph:
            return questions.impact(graph, asset, depth)

    def trace(self, asset: str, *, depth: int | None = None) -> Lineage:
        """Everything upstream of an asset."""
        with self._graph() as graph:
            return questions.trace(graph, asset, depth)

    def path(self, start: str, end: str) -> tuple[Asset, ...]:
        """A shortest way downstream from `start` to `end`; empty if there is none."""
        with self._graph() as graph:
            return questions.shortest_path(graph, start, end)
