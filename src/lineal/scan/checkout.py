"""Tell which sources of a shared store are not this folder's to change.

Otherwise a command in the wrong folder would find them gone, and take them from everyone's graph.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from lineal.model.fragments import ScannedSource
from lineal.model.stamps import digest
from lineal.store.graph import GraphReader


class Checkout:
    """A source is its own once any of that source's files has been seen in it."""

    def __init__(self, root: Path, state: Path, store: str) -> None:
        self._root, self._marks = root, state / "sources" / store

    def foreign(self, graph: GraphReader, stored: Sequence[ScannedSource]) -> set[str]:
        new = {s.spec.id for s in stored if not (s.spec.is_url or self._mark(s.spec.id).exists())}
        files = {id: listed for id in new if (listed := graph.files(id))}
        own = {id for id in files if any((self._root / file).exists() for file in files[id])}
        self.adopt(own)
        return files.keys() - own

    def adopt(self, ids: Collection[str]) -> None:
        with suppress(OSError):  # A checkout may be read-only.
            for id in ids:
                self._marks.mkdir(parents=True, exist_ok=True)
                self._mark(id).touch()

    def _mark(self, id: str) -> Path:
        return self._marks / digest(id)[:16]
