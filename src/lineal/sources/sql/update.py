"""Resolve the files that an edit affects. A file's readers are left alone if its columns are."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from lineal.files.folders import natural
from lineal.sources.cache import Cache, pack
from lineal.sources.sql.index import Entry, Index, key_of
from lineal.sources.sql.shelf import Shelf
from lineal.sources.sql.surroundings import Surroundings
from lineal.sql.columns.estate import Estate, Resolution
from lineal.sql.columns.inputs import Outside
from lineal.sql.definitions import Definitions
from lineal.sql.scripts import Script, is_numbered


@dataclass(slots=True)
class Update:
    estate: Estate
    definitions: Definitions
    # The scripts that were resolved, in natural order, and the others that they rest on.
    resolved: list[tuple[Script, Resolution]]
    others: list[Script]


def resolve_changes(
    shelf: Shelf,
    changed: Collection[str],
    replaced: Mapping[str, Entry],
    surroundings: Surroundings,
    cache: Cache,
) -> Update | None:
    """`replaced` are the former entries of the files that changed or went.

    Returns None if the cache lacks something of the other files.
    """
    entries = shelf.entries
    definers = {file for file, entry in entries.items() if entry.defines}
    definitions = Definitions(shelf.scripts(list(definers)))
    estate = Estate(Outside(surroundings.table, surroundings.file), natural, definitions)
    index = Index(entries, replaced.values())
    due = {*changed, *(file for file, entry in entries.items() if entry.uses_files)}
    # A table that a file no longer writes, or whose columns changed elsewhere.
    keys = [key_of(name) for name in surroundings.changed()]
    for file, old in replaced.items():
        keys += set(old.writes) - set(entries[file].writes if file in entries else ())
    due |= index.writers(keys) | index.readers(keys)

    resolved: dict[str, tuple[Script, Resolution]] = {}
    declared: set[str] = set()
    for group in index.groups(due):
        if due.isdisjoint(group):
            continue
        inputs = index.inputs(group)
        for file in sorted(
            one for one in inputs.difference(group) if one not in resolved and one not in declared
        ):
            if (shapes := cache.get("shapes", file)) is None:
                return None
            estate.declare(file, shapes)
            declared.add(file)
        scripts = shelf.scripts(group)
        for script, resolution in zip(scripts, estate.resolve(scripts), strict=True):
            file, old = script.file, replaced.get(script.file, entries[script.file])
            resolved[file] = script, resolution
            if len(due) < len(entries) and (
                resolution.shapes != cache.get("shapes", file)
                or old.writes != entries[file].writes
                or file in definers
                # The order of numbered files is reported where a table is read.
                or (file in changed and is_numbered(file))
            ):
                due |= index.readers(entries[file].writes)
        surroundings.context.progress(
            "Tracing columns", len(resolved), max(len(due), len(resolved))
        )
    cache.put("shapes", {file: pack(one.shapes) for file, (_, one) in resolved.items()})

    others = set(definers)
    others.update(filter(is_numbered, declared) if any(map(is_numbered, resolved)) else ())
    in_order = [resolved[file] for file in sorted(resolved, key=natural)]
    return Update(estate, definitions, in_order, shelf.scripts(sorted(others - resolved.keys())))
