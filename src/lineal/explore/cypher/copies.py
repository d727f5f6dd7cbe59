"""Keep the engine's copy of the graph: one file, named by what it holds, and never changed."""

import gc
import re
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import BinaryIO, Protocol

import msgspec

from lineal.explore.cypher import process
from lineal.explore.cypher.needs import COLUMNS, RUNS
from lineal.explore.cypher.reach import longest_path
from lineal.explore.property_graph import Row, asset_rows, column_rows, run_rows
from lineal.model.answers import Graph
from lineal.model.errors import LinealError
from lineal.model.history import RecordedRun
from lineal.model.labels import TABLES
from lineal.model.stamps import digest

# Raise it when the same store would give other rows. A change to the tables needs nothing.
_FORMAT = 1

# Each file's table, the label that its relationships point to, and its name.
Files = list[tuple[str, str, str]]


class Contents(Protocol):
    """One consistent view of the store."""

    def revision(self) -> str: ...
    def runs_revision(self) -> str: ...
    def graph(self, *, with_columns: bool) -> Graph: ...
    def runs(self) -> Iterable[RecordedRun]: ...


@dataclass(frozen=True, slots=True)
class Copy:
    """No path in it has more than `hops`."""

    file: Path
    hops: int


def find(folder: Path, contents: Contents, parts: frozenset[str]) -> Copy | None:
    """A copy with those parts, if it is there and whole. Damaged, it might answer wrongly."""
    for file, held, hops, checksum in _copies(folder, contents):
        # It may be gone already, if a newer one has just taken its place.
        with suppress(OSError):
            if held >= parts and _checksum(file) == checksum:
                return Copy(file, hops)
    return None


def build(folder: Path, contents: Contents, parts: frozenset[str]) -> Copy:
    """Make a copy and remove all others. The caller holds the folder's lock."""
    work = folder / "building"
    # Queries that take turns at columns and at runs must not each undo the other's copy.
    parts = parts.union(*(held for _, held, _, _ in _copies(folder, contents)))
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir()
    try:
        with _without_collecting():
            files, widest, hops = _stage(work, contents, parts)
        request = {"op": "build", "file": "graph.lbug", "files": files, "widest": widest}
        if error := process.ask(request, work).get("error"):
            hint = f"Check that {folder} has room. Other commands do not need the copy."
            raise LinealError(f"Cannot copy the graph for Cypher: {error}", hint)
        built = work / "graph.lbug"
        # A query that has an old one open goes on reading it.
        for old in folder.glob("*.lbug*"):
            old.unlink()
        held = "+".join(["assets", *sorted(parts)])
        name = "-".join(map(str, (*_keys(contents), held, hops, f"{_checksum(built)}.lbug")))
        return Copy(built.replace(folder / name), hops)
    finally:
        shutil.rmtree(work, ignore_errors=True)


def _keys(contents: Contents) -> tuple[str, str]:
    graph = digest(contents.revision(), _FORMAT, version("ladybug"), repr(TABLES))
    return graph[:20], digest(contents.runs_revision())[:20]


def _copies(folder: Path, contents: Contents) -> Iterator[tuple[Path, frozenset[str], int, str]]:
    """Most events add a run and leave the graph, so a copy with old runs still has the rest."""
    graph, runs = _keys(contents)
    for file in folder.glob(f"{graph}-*.lbug"):
        if named := re.fullmatch(r"\w+-(\w+)-([a-z+]+)-([0-9]+)-(\w+)", file.stem):
            lacks = {"assets"} if named[1] == runs else {"assets", RUNS}
            yield file, frozenset(named[2].split("+")) - lacks, int(named[3]), named[4]


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Millions of objects are made and none is garbage, so to look for it would double the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _stage(folder: Path, contents: Contents, parts: frozenset[str]) -> tuple[Files, int, int]:
    graph = contents.graph(with_columns=COLUMNS in parts)
    rows = chain(
        asset_rows(graph),
        column_rows(graph) if COLUMNS in parts else (),
        run_rows(contents.runs(), {asset.id for asset in graph.assets}) if RUNS in parts else (),
    )
    return *_write(folder, rows), longest_path(graph)


def _write(folder: Path, rows: Iterable[Row]) -> tuple[Files, int]:
    """The files, nodes first; and the length of their longest line."""
    files: dict[tuple[str, str], BinaryIO] = {}
    records = {name: msgspec.defstruct(name, list(one.properties)) for name, one in TABLES.items()}
    encode, widest = msgspec.json.Encoder().encode, 0
    with ExitStack() as stack:
        for table, target, values in rows:
            if (file := files.get((table, target))) is None:
                path = folder / f"{table}-{target}"
                file = files[table, target] = stack.enter_context(path.open("wb", 1 << 18))
            line = encode(records[table](*values))
            file.write(line + b"\n")
            if len(line) > widest:
                widest = len(line)
    ordered = sorted(files, key=lambda pair: bool(pair[1]))
    return [(table, target, f"{table}-{target}") for table, target in ordered], widest + 1


def _checksum(file: Path) -> str:
    checksum = 0
    with file.open("rb") as stream:
        while block := stream.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return f"{checksum:08x}"
