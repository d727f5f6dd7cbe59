"""Hand the graph to other tools."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from lineal.explore.selection import Selection
from lineal.model.answers import Graph
from lineal.workspace.folder import Folder


class ExportOperations(Folder):
    def export(
        self,
        *assets: str,
        upstream: bool = False,
        downstream: bool = False,
        depth: int | None = None,
    ) -> Graph:
        """The whole graph, sorted; or `assets` with their lineage, by default on both sides.

        Each is an asset, a column or a glob. With `depth=0`, there are only those.
        """
        with self._selection(assets, upstream, downstream, depth) as selection:
            return selection.with_commits

    def export_as(
        self,
        format: str,
        *assets: str,
        upstream: bool = False,
        downstream: bool = False,
        depth: int | None = None,
        on_warning: Callable[[str], None] | None = None,
    ) -> bytes:
        """What `export` gives, as a file. A format of several files gives a zip.

        `on_warning` also hears this call's warnings, where threads share the workspace.
        """
        from lineal.explore.exports import format_named

        chosen = format_named(format)
        with self._selection(assets, upstream, downstream, depth) as selection:
            file = chosen.write(selection)
        if on_warning:
            for warning in selection.warnings:
                on_warning(warning)
        return file

    @contextmanager
    def _selection(
        self, assets: Sequence[str], upstream: bool, downstream: bool, depth: int | None
    ) -> Iterator[Selection]:
        with self._store().reading() as connection:
            selection = Selection(
                connection,
                assets,
                upstream=upstream,
                downstream=downstream,
                depth=depth,
                root=self.root,
            )
            yield selection
        for warning in selection.warnings:
            self._say(warning)
