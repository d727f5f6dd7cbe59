"""Know, without reading them, which files an edit can affect."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from lineal.graph.order import units
from lineal.model.assets import Schema
from lineal.model.names import Name
from lineal.sql.scripts import Script


class Entry(NamedTuple):
    """What is remembered of a file. Each name is its last two parts, in lower case."""

    # Its times, size and inode; empty if it could still change without changing those.
    stamp: tuple[int, ...]
    hash: str
    dialect: str = ""
    writes: tuple[str, ...] = ()
    reads: tuple[str, ...] = ()
    # It has macros or types, which any file may use.
    defines: bool = False
    # It names local data files, which come and go.
    uses_files: bool = False


class Memory(NamedTuple):
    """What is remembered of a folder. It describes the store only if `revision` is the store's."""

    revision: str = ""
    # With how it was chosen, and the hashes of the files that it may be detected from.
    dialect: tuple[str, str] = ("", "")
    sample: Mapping[str, str] = {}
    entries: Mapping[str, Entry] = {}
    # The schemas that the scripts were given.
    answers: Mapping[Name, Schema] = {}


def entry_of(script: Script, stamp: tuple[int, ...], hash: str) -> Entry:
    effects = [write.effect for write in script.writes]
    # A foreign key ties two recipes together, as two statements that write one table are.
    written = [name for e in effects for name in (e.target, *e.reads.references) if name]
    written += (step.target for step in script.steps if step.shapes)
    read = [name for step in script.steps for name in step.names.values()]
    # A function counts as a table, made from those that its body reads.
    bodies = [definition.effect for definition in script.definitions]
    written += (("()", body.target[0]) for body in bodies if body.function)
    read += (name for body in bodies for name in body.names.values())
    read += (("()", name) for step in script.steps for name in step.calls)
    read += (("()", name) for body in bodies for name in body.reads.objects)
    paths = [path for e in (*effects, *bodies) for path in (e.path, *e.reads.files) if path]
    exports = (f"/{e.path.rstrip('/').rpartition('/')[2]}" for e in effects if e.path)

    def keys(names: list[Name]) -> set[str]:
        return {key_of(one) for name in names for one in (name, *script.search.get(name, ()))}

    return Entry(
        stamp,
        hash,
        script.dialect,
        writes=tuple(sorted({*keys(written), *exports})),
        reads=tuple(sorted(keys(read))),
        defines=bool(script.definitions),
        uses_files=any("://" not in path for path in paths),
    )


def key_of(name: Name) -> str:
    return "\0".join(name[-2:]).lower()


class Index:
    """Files by the tables that they name. `gone` are the entries that `entries` replace."""

    def __init__(self, entries: Mapping[str, Entry], gone: Collection[Entry]) -> None:
        self._entries = entries
        self._writers: dict[str, list[str]] = defaultdict(list)
        self._readers: dict[str, list[str]] = defaultdict(list)
        for file, entry in entries.items():
            for key in entry.writes:
                self._writers[key].append(file)
            for key in entry.reads:
                self._readers[key].append(file)
        # Where a table is named without its schema, all tables of that name count as one.
        old = (key for entry in gone for key in (*entry.writes, *entry.reads))
        self._bare = {key for key in (*self._writers, *self._readers, *old) if "\0" not in key}
        for files in (self._writers, self._readers) if self._bare else ():
            for key in [key for key in files if self._table(key) != key]:
                files[self._table(key)] += files.pop(key)

    def tables(self, keys: Iterable[str]) -> set[str]:
        return set(map(self._table, keys))

    def writers(self, keys: Iterable[str]) -> set[str]:
        return {file for key in self.tables(keys) for file in self._writers.get(key, ())}

    def readers(self, keys: Iterable[str]) -> set[str]:
        return {file for key in self.tables(keys) for file in self._readers.get(key, ())}

    def inputs(self, files: Collection[str]) -> set[str]:
        """The files that write what these read, themselves or through functions."""
        found, todo = set[str](), set(files)
        while todo:
            fresh = self.writers(key for file in todo for key in self._entries[file].reads) - found
            found |= fresh
            todo = {file for file in fresh if self._entries[file].defines}
        return found

    def groups(self, starts: Collection[str]) -> Iterator[list[str]]:
        """These files and all that follow from them, in order.

        A group is the files that write one table, or that read each other's.
        """
        # Tables are nodes too, so that many readers and many writers do not make many edges.
        children: dict[str, list[str]] = {}
        todo = list(starts)
        while todo:
            if (file := todo.pop()) in children:
                continue
            children[file] = [f"\0{key}" for key in self.tables(self._entries[file].writes)]
            for node in children[file]:
                if node not in children:
                    children[node] = [*self._writers[node[1:]], *self._readers.get(node[1:], ())]
                    todo += children[node]
        for unit in reversed(units(children)):
            if files := [node for node in unit if node[0] != "\0"]:
                yield files

    def _table(self, key: str) -> str:
        leaf = key.rpartition("\0")[2]
        return leaf if leaf in self._bare else key
