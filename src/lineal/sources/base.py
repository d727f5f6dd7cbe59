"""What a source is, what it is handed, and which ones are installed."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from pathlib import Path
from typing import Protocol

from lineal.config import Config
from lineal.files.folders import absolute, relative
from lineal.model.assets import Asset, Schema
from lineal.model.fragments import Fragment, ScannedSource, SourceSpec
from lineal.model.history import Write
from lineal.model.names import Name
from lineal.sources.openlineage.events import Event
from lineal.warehouses.locate import Warehouses


class Recorder(Protocol):
    """Appends to the log of events, and tells how many were new."""

    def events(self, events: Sequence[Event]) -> int: ...

    def writes(self, writes: Sequence[Write]) -> int: ...


@dataclass(frozen=True, slots=True)
class Context:
    root: Path
    # A folder in which a source may keep a cache.
    state: Path
    config: Config
    warehouses: Warehouses
    # Every source that the graph will have after this scan, and those that it has now, by id.
    sources: tuple[SourceSpec, ...]
    stored: Mapping[str, ScannedSource]
    say: Callable[[str], None]
    # What is being done, how much of it is done, and of how much.
    progress: Callable[[str, int, int], None]
    record: Recorder
    # A table's columns, as the warehouse or another source knows them.
    schema: Callable[[Asset], Schema] = lambda _: Schema()
    # The tables that other sources know in a namespace.
    tables: Callable[[str], frozenset[Name]] = lambda _: frozenset()
    # By a source's id, its URL as the user gave it to this scan. It may hold a password.
    typed: Mapping[str, str] = field(default_factory=dict, repr=False)
    # The fragment is one side of a diff. Its recipes are never run, and hold all of an asset's SQL.
    drafting: bool = False
    # No plan is about to rest on the fragment, so a rough one is better than an error.
    may_sketch: bool = False

    def path(self, spec: SourceSpec) -> Path:
        return absolute(self.root, spec.path)


class Source(Protocol):
    """Registered, as a class, under the entry point group `lineal.sources`."""

    # The names of the options that it takes.
    options: frozenset[str]
    # It reads a folder file by file, and leaves out what another source of its type covers.
    by_file: bool

    def find(self, path: Path, root: Path) -> list[Path]:
        """What it would read at or below `path`, each as a source of its own."""

    def digest(self, spec: SourceSpec, context: Context) -> str:
        """Something cheap to work out, which changes whenever `read` might give another result."""

    def read(self, spec: SourceSpec, context: Context) -> Fragment:
        """Raises InputError if nothing can be read. Anything less is a finding."""


def file_stamps(
    spec: SourceSpec, context: Context, find: Callable[[Path, set[Path]], Iterable[Path]]
) -> dict[str, str]:
    """The size and time of each of a source's files. `find` is told what is another's."""
    others = {context.path(s) for s in context.sources if s.type == spec.type and s != spec}
    return {
        relative(path, context.root): f"{(stat := path.stat()).st_size} {stat.st_mtime_ns}"
        for path in find(context.path(spec), others)
    }


def installed_sources() -> dict[str, Source]:
    points = sorted(entry_points(group="lineal.sources"), key=lambda point: point.name)
    return {point.name: point.load()() for point in points}
