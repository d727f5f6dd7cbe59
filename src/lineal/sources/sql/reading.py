"""Read a folder's SQL files, or those that have changed, into a fragment."""

import uuid
from collections import Counter
from dataclasses import replace

from lineal.model.fragments import Fragment, SourceSpec
from lineal.model.stamps import digest
from lineal.model.words import count
from lineal.sources.base import Context
from lineal.sources.cache import Cache, pack
from lineal.sources.sql.fragment import build_fragment
from lineal.sources.sql.index import Memory
from lineal.sources.sql.shelf import Shelf
from lineal.sources.sql.surroundings import Surroundings, namespace_of
from lineal.sources.sql.update import resolve_changes
from lineal.sql.text.dialects import dialect_named

_DETECTED = " (detected; --dialect overrides)"


def read_files(files: list[str], spec: SourceSpec, context: Context, cache: Cache) -> Fragment:
    last: Memory = cache.get("memory") or Memory()
    shelf = Shelf(files, last.entries, cache, context)
    dialect, how = _dialect(spec, context, shelf, last)
    changed = shelf.read(dialect, detected=how == _DETECTED, afresh=(dialect, how) != last.dialect)
    entries, gone = shelf.entries, last.entries.keys() - shelf.entries.keys()
    replaced = {file: last.entries[file] for file in changed | gone if file in last.entries}
    stored = context.stored.get(spec.id)
    can_keep = (
        bool(stored and stored.revision and stored.revision == last.revision)
        # With a warehouse, the scan is about to look at every table.
        and context.warehouses.default is None
        and not any(
            entry.defines for entry in (*replaced.values(), *map(entries.get, changed)) if entry
        )
    )
    scanned = context.path(spec)
    folder = scanned if scanned.is_dir() else scanned.parent
    surroundings = Surroundings(context, folder, dict(last.answers) if can_keep else {})
    partly = resolve_changes(shelf, changed, replaced, surroundings, cache) if can_keep else None
    update = partly or resolve_changes(shelf, entries, replaced, surroundings, cache)
    assert update is not None
    revision = "" if context.warehouses.default else uuid.uuid4().hex
    memory = Memory(revision, (dialect, how), shelf.sample, entries, surroundings.answers)
    cache.put("memory", {"": pack(memory)})
    for kind in ("script", "shapes"):
        cache.forget(kind, gone)
    return replace(
        build_fragment(update, surroundings),
        summary=_summary(Counter(entry.dialect for entry in entries.values()), dialect, how),
        digest=digest_of({file: entry.hash for file, entry in entries.items()}, spec, context),
        revision=revision,
        only=frozenset({*gone, *(one.file for one, _ in partly.resolved)}) if partly else None,
    )


def _dialect(spec: SourceSpec, context: Context, shelf: Shelf, last: Memory) -> tuple[str, str]:
    """With how it was chosen."""
    if "dialect" in spec.options:
        return dialect_named(spec.options["dialect"]), ""
    if context.warehouses.default:
        return context.warehouses.default.dialect, ", the warehouse's dialect"
    is_known = last.dialect[1] == _DETECTED and last.sample == shelf.sample
    return last.dialect[0] if is_known else shelf.detect(), _DETECTED


def _summary(files: Counter[str], dialect: str, how: str) -> str:
    if not files:
        return ""  # They are all notebooks, or a job's.
    others = [f"{number:,} as {name}" for name, number in sorted(files.items()) if name != dialect]
    but = f", but {' and '.join(others)}" if others else ""
    return f"{count(files.total(), 'file')}, read as {dialect}{but}{how}"


def digest_of(hashes: dict[str, str], spec: SourceSpec, context: Context) -> str:
    return digest(hashes, spec.options, namespace_of(context))
