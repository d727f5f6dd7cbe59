"""Choose, among the files that give a table its columns, the one that a statement sees."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, Generic, TypeVar

from lineal.model.names import DEFAULT_SCHEMAS, Name, fold, is_tail, shared_start
from lineal.sql.scripts import is_numbered

T = TypeVar("T")

_DEFAULTS = {(), *((schema,) for schema in DEFAULT_SCHEMAS)}


@dataclass(slots=True)
class Version(Generic[T]):
    """A table as one file leaves it. Its name is in lower case."""

    name: Name
    file: str
    creates: bool
    shape: T


class Versions(Generic[T]):
    """`order` is a key by which files are in the order in which they would run."""

    def __init__(self, order: Callable[[str], Any]) -> None:
        self._order = order
        # By the last part of the name, and by the last two.
        self._by_tail: dict[Name, list[Version[T]]] = defaultdict(list)

    def add(self, version: Version[T]) -> None:
        for tail in {version.name[-1:], version.name[-2:]}:
            self._by_tail[tail].append(version)

    def named(self, name: Name) -> list[Version[T]]:
        """The versions of the table with this name, however fully each is qualified."""
        name = fold(name)
        alike = self._by_tail.get(name[-2:], ())
        if len(name) == 1:
            return [version for version in alike if version.name[-2:-1] in _DEFAULTS]
        found = [one for one in alike if is_tail(name, one.name) or is_tail(one.name, name)]
        if len({version.name for version in found if len(version.name) > 2}) > 1:
            found = [version for version in found if version.name == name]
        bare = self._by_tail.get(name[-1:], ()) if name[-2] in DEFAULT_SCHEMAS else ()
        return found + [version for version in bare if len(version.name) == 1]

    def ending_in(self, name: Name) -> list[Version[T]]:
        """The versions of the one table, in any schema, that a bare name could be."""
        versions = self._by_tail.get(fold(name), []) if len(name) == 1 else []
        return versions if len({version.name[-2:] for version in versions}) == 1 else []

    def pick(self, versions: list[Version[T]], file: str, *, altering: bool = False) -> T | None:
        if not altering and len(versions) < 2:
            return versions[0].shape if versions else None
        ordered = sorted(versions, key=lambda version: self._order(version.file))
        first = next((place for place, version in enumerate(ordered) if version.creates), 0)
        ordered = ordered[first:] + ordered[:first]
        if altering:
            ordered = list(takewhile(lambda version: version.file != file, ordered))
        elif is_numbered(file):
            # A migration sees the table as the earlier ones left it.
            ordered = [v for v in ordered if self._order(v.file) < self._order(file)] or ordered
        if all(version.creates for version in ordered):
            # Where several folders make a table, each in its own way, the nearest counts.
            ordered.sort(key=lambda version: _shared_folders(version.file, file))
        return ordered[-1].shape if ordered else None


def _shared_folders(file: str, other: str) -> int:
    return shared_start(file.split("/")[:-1], other.split("/")[:-1])
