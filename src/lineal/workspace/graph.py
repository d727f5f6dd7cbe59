"""Build the graph, and ask it questions."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING

from lineal.explore import questions
from lineal.explore.people import weighed
from lineal.model.answers import Details, Filter, Lineage, ScanReport
from lineal.model.assets import Asset
from lineal.model.commits import GIT
from lineal.model.times import stamp_at
from lineal.store.commits import CommitReader
from lineal.store.graph import GraphReader
from lineal.store.history import HistoryReader
from lineal.workspace.folder import Folder, given

if TYPE_CHECKING:
    from lineal.scan.repositories import Repositories


class GraphOperations(Folder):
    def scan(
        self,
        *paths: str | os.PathLike[str],
        type: str | None = None,
        dialect: str | None = None,
        target: str | None = None,
        profiles_dir: str | os.PathLike[str] | None = None,
        vars: str | None = None,
        platform: str | Sequence[str] = (),
        domain: str | Sequence[str] = (),
        env: str | Sequence[str] = (),
        urn_prefix: str | Sequence[str] = (),
        on_progress: Callable[[str, int, int], None] | None = None,
    ) -> ScanReport:
        """Read `paths`, else the sources in `lineal.toml`, else the folder.

        It is all or nothing, but for lineage events: those that were read stay.
        `platform`, `domain`, `env` and `urn_prefix` choose among DataHub's entities.
        `on_progress` is told what is being done, how much of that is done, and of how much.
        """
        if type == GIT:
            return self._repositories().scan([os.fspath(path) for path in paths])
        options = given(dialect=dialect, target=target, profiles_dir=profiles_dir, vars=vars)
        filters = {"platform": platform, "domain": domain, "env": env, "urn_prefix": urn_prefix}
        options |= {k: v if isinstance(v, str) else "\n".join(v) for k, v in filters.items() if v}
        return self._scanner(on_progress).scan([os.fspath(path) for path in paths], type, options)

    def forget(self, *paths: str | os.PathLike[str], type: str | None = None) -> ScanReport:
        """Take out of the graph what was scanned at these paths or URLs. Lineage events stay."""
        if type == GIT:
            return self._repositories().forget([os.fspath(path) for path in paths])
        return self._scanner(None).forget([os.fspath(path) for path in paths], type)

    def ls(
        self,
        pattern: str | None = None,
        *,
        kind: str | None = None,
        owner: str | None = None,
        tag: str | None = None,
        limit: int | None = None,
        offset: int = 0,
    ) -> tuple[Asset, ...]:
        """The assets whose name holds `pattern`, or matches it as a glob; by name."""
        with self._graph() as graph:
            return tuple(graph.listed(Filter(pattern, kind, owner, tag), limit, offset))

    def count_assets(
        self,
        pattern: str | None = None,
        *,
        kind: str | None = None,
        owner: str | None = None,
        tag: str | None = None,
    ) -> int:
        """How many `ls` would give, with no limit."""
        with self._graph() as graph:
            return graph.count(Filter(pattern, kind, owner, tag))

    def show(self, asset: str) -> Details:
        """An asset with its neighbours, recipe, checks and findings."""
        with self._store().reading() as connection:
            graph, history = GraphReader(connection), HistoryReader(connection)
            return questions.describe(graph, history, self.root, asset)

    def impact(
        self,
        asset: str,
        *,
        depth: int | None = None,
        at: str | datetime | None = None,
        kind: str | None = None,
    ) -> Lineage:
        """Everything downstream of an asset, or all of one `kind`; the most severe first.

        `at` a time, it goes by recorded runs alone, as they stood then.
        """
        with self._graph() as graph:
            walked = _walk(graph, questions.impact, asset, depth, at, kind)
            return weighed(graph, CommitReader(graph.connection, self.root), walked)

    def trace(
        self,
        asset: str,
        *,
        depth: int | None = None,
        at: str | datetime | None = None,
        kind: str | None = None,
    ) -> Lineage:
        """Everything upstream of an asset, nearest first. `at` and `kind` are as for `impact`."""
        with self._graph() as graph:
            return _walk(graph, questions.trace, asset, depth, at, kind)

    def path(self, start: str, end: str) -> tuple[Asset, ...]:
        """A shortest way downstream from `start` to `end`; empty if there is none."""
        with self._graph() as graph:
            return questions.shortest_path(graph, start, end)

    def _repositories(self) -> "Repositories":
        from lineal.scan.repositories import Repositories

        return Repositories(self.root, self._store(create=True), self._say)


def _walk(
    graph: GraphReader,
    ask: Callable[[GraphReader, str, int | None], Lineage],
    asset: str,
    depth: int | None,
    at: str | datetime | None,
    kind: str | None,
) -> Lineage:
    if time := stamp_at(at):
        from lineal.explore.past.then import graph_at

        with graph_at(graph.connection, time, asset) as (then, name):
            walked = replace(ask(then, name, depth), at=time)
    else:
        walked = ask(graph, asset, depth)
    return questions.of_kind(walked, kind) if kind else walked
