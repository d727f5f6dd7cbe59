"""Folders of `.sql` files: which table feeds which, and each table's recipe."""

import uuid
from collections import Counter
from dataclasses import replace
from pathlib import Path

from lineal.files.folders import hash_file
from lineal.model.fragments import Fragment, SourceSpec
from lineal.model.stamps import digest
from lineal.model.words import count
from lineal.sources.base import Context
from lineal.sources.cache import Cache, open_cache, pack
from lineal.sources.code.folders import sql_taken
from lineal.sources.listing import files_in, is_of_dbt
from lineal.sources.sql.fragment import build_fragment
from lineal.sources.sql.index import Memory
from lineal.sources.sql.shelf import Shelf
from lineal.sources.sql.surroundings import Surroundings, namespace_of
from lineal.sources.sql.update import resolve_changes
from lineal.sql.text.statements import dialect_named

_SUFFIXES = (".sql",)
_DETECTED = " (detected; --dialect overrides)"


class SqlSource:
    options = frozenset({"dialect"})
    by_file = True

    def find(self, path: Path, root: Path) -> list[Path]:
        return [path] if not is_of_dbt(path) and any(files_in(path, _SUFFIXES, set(), root)) else []

    def digest(self, spec: SourceSpec, context: Context) -> str:
        hashes = {file: hash_file(context.root / file) for file in _own_files(spec, context)}
        return _digest(hashes, spec, context)

    def read(self, spec: SourceSpec, context: Context) -> Fragment:
        with open_cache(context.state, spec.id) as cache:
            return _read(spec, context, cache)


def _read(spec: SourceSpec, context: Context, cache: Cache) -> Fragment:
    last: Memory = cache.get("memory") or Memory()
    shelf = Shelf(_own_files(spec, context), last.entries, cache, context)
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
        digest=_digest({file: entry.hash for file, entry in entries.items()}, spec, context),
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


def _digest(hashes: dict[str, str], spec: SourceSpec, context: Context) -> str:
    return digest(hashes, spec.options, namespace_of(context))


def _own_files(spec: SourceSpec, context: Context) -> list[str]:
    others = (other for other in context.sources if other.type == spec.type and other.id != spec.id)
    excluded = {context.path(one) for one in others}
    files = list(files_in(context.path(spec), _SUFFIXES, excluded, context.root))
    taken = sql_taken(context, files)
    return [file for file in files if file not in taken]
