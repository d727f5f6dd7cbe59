"""Replace sources' fragments, and merge again the names that this touches."""

import hashlib
import json
import marshal
import secrets
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, TableClause, delete, insert, update

from lineal.graph.identity import merge
from lineal.graph.recorded import leaves_of
from lineal.model.assets import Asset, ColumnEdge, Finding
from lineal.model.documents import dump
from lineal.model.fragments import Fragment, ScannedSource, Usage
from lineal.model.recipes import Check, Recipe
from lineal.model.sightings import Shift, reshaped
from lineal.model.stamps import canonical, now
from lineal.store import tables as t
from lineal.store.dialects import dialect_of
from lineal.store.encoding import decode_asset, encode_asset, encode_column_edges
from lineal.store.shifts import add_shifts

# In the order of its table's columns, less the unit.
Row = tuple[Any, ...]
Rows = dict[TableClause, list[Row]]
# The last version of marshal whose bytes do not depend on which objects are shared.
_BY_VALUE = 2
_MANY_NAMES = 500


def replace_fragments(
    connection: Connection,
    scanned: Sequence[tuple[ScannedSource, Fragment]],
    forgotten: Collection[str] = (),
) -> None:
    """Store `scanned`, and drop the sources whose ids are `forgotten`.

    Only the files whose share of a fragment differs are rewritten.
    """
    stale: list[int] = []
    fresh: list[tuple[Row, Rows]] = []
    decoded: dict[str, Asset] = {}
    for source_id in forgotten:
        stale += _units(connection, source_id).values()
    for source, fragment in scanned:
        save_source(connection, source)
        stored = _units(connection, source.spec.id, fragment.only)
        for file, rows in _by_file(fragment, decoded).items():
            if stored.pop((file, content := _content(rows)), None) is None:
                fresh.append(((source.spec.id, file, content), rows))
        stale += stored.values()
    _swap(connection, stale, fresh, decoded, with_shifts=True)
    connection.execute(delete(t.sources).where(t.sources.c.id.in_(forgotten)))


def replace_recorded(connection: Connection, fragments: Mapping[str, Fragment]) -> None:
    """Store what events say of each of some jobs, datasets or edges, in place of what they said."""
    stored = _units(connection, t.RECORDED, fragments.keys())
    fresh: list[tuple[Row, Rows]] = []
    decoded: dict[str, Asset] = {}
    for key, fragment in fragments.items():
        rows: Rows = defaultdict(list)
        for _, table, row in _rows(fragment, decoded):
            rows[table].append(row)
        if rows and stored.pop((key, content := _content(rows)), None) is None:
            fresh.append(((t.RECORDED, key, content), rows))
    _swap(connection, list(stored.values()), fresh, decoded, with_shifts=False)


def _renew_revision(connection: Connection) -> None:
    """Random, so that a copy derived from one store is never taken for that of another."""
    dialect_of(connection).run("UPDATE store_version SET revision = ?", secrets.token_hex(8))


def _content(rows: Rows) -> str:
    return hashlib.sha256(marshal.dumps(list(rows.values()), _BY_VALUE)).hexdigest()


def _swap(
    connection: Connection,
    stale: list[int],
    fresh: list[tuple[Row, Rows]],
    decoded: Mapping[str, Asset],
    *,
    with_shifts: bool,
) -> None:
    if not stale and not fresh:
        return
    _renew_revision(connection)
    names = t.rows_among(connection, "SELECT leaf, ref FROM leaves WHERE unit_id IN (?)", stale)
    touched: set[Row] = set(map(tuple, names))
    t.run_among(connection, "DELETE FROM units WHERE id IN (?)", stale)
    _insert_units(connection, fresh)
    touched.update(row for _, rows in fresh for row in rows.get(t.leaves, ()))
    leaves, refs = {leaf for leaf, _ in touched}, {ref for _, ref in touched}
    _merge_again(connection, leaves, refs, decoded, with_shifts)
    if len(refs) >= _MANY_NAMES:
        dialect_of(connection).note_growth()


def _shifts(changed: list[tuple[str, Asset]]) -> Iterator[Shift]:
    """Only like is compared with like: a table may never have been as its code says."""
    time = now()
    for text, new in changed:
        if new.columns and not new.partial and (old := decode_asset(text)).schema.complete:
            seen_in = "warehouse" if new.observed else "catalog" if new.recorded else "code"
            shift = reshaped(new.id, time, seen_in, old.columns, new.columns)
            if shift and (old.observed, old.recorded) == (new.observed, new.recorded):
                yield shift


def save_source(connection: Connection, source: ScannedSource) -> None:
    spec = source.spec
    row = {
        "type": spec.type,
        "path": spec.path,
        "options": canonical(spec.options),
        "digest": source.digest,
        "discovered": source.discovered,
        "revision": source.revision,
    }
    if not connection.execute(update(t.sources).where(t.sources.c.id == spec.id), row).rowcount:
        connection.execute(insert(t.sources), {"id": spec.id, **row})


def _units(
    connection: Connection, source_id: str, files: Collection[str] | None = None
) -> dict[tuple[str, str], int]:
    query = "SELECT file, digest, id FROM units WHERE source_id = ?"
    rows = (
        dialect_of(connection).run(query, source_id)
        if files is None
        else t.rows_among(connection, f"{query} AND file IN (?)", files, source_id)
    )
    return {(file, content): id for file, content, id in rows}


def _insert_units(connection: Connection, fresh: list[tuple[Row, Rows]]) -> None:
    last = connection.exec_driver_sql("SELECT max(id) FROM units").scalar() or 0
    pending: Rows = defaultdict(list)
    for unit_id, (unit, rows) in enumerate(fresh, last + 1):
        pending[t.units].append((unit_id, *unit))
        for table, listed in rows.items():
            pending[table] += [(unit_id, *row) for row in listed]
    for table, listed in pending.items():
        t.insert_rows(connection, table, listed)


def _by_file(fragment: Fragment, decoded: dict[str, Asset]) -> dict[str, Rows]:
    files: dict[str, Rows] = defaultdict(lambda: defaultdict(list))
    for file, table, row in _rows(fragment, decoded):
        files[file or ""][table].append(row)
    return files


def _rows(
    fragment: Fragment, decoded: dict[str, Asset]
) -> Iterator[tuple[str | None, TableClause, Row]]:
    for asset in fragment.assets:
        id, file, data = asset.id, asset.origin.file, encode_asset(asset)
        decoded[data] = asset
        yield file, t.mentions, (id, data)
        for leaf in sorted(leaves_of(asset)):
            yield file, t.leaves, (leaf, id)
    for edge in fragment.edges:
        file, line = edge.origin.file, edge.origin.line
        yield (
            file,
            t.edges,
            (edge.source, edge.target, edge.kind, edge.via, file, line, edge.traced, edge.basis),
        )
    between: dict[tuple[str, str, str | None, str], list[ColumnEdge]] = defaultdict(list)
    for one in fragment.column_edges:
        between[one.source, one.target, one.origin.file, one.basis].append(one)
    for key, edges in between.items():
        yield key[2], t.column_edges, (*key, encode_column_edges(edges))
    documents: dict[TableClause, Sequence[Check | Recipe | Usage]]
    documents = {t.checks: fragment.checks, t.recipes: fragment.recipes, t.usage: fragment.usage}
    for table, items in documents.items():
        for item in items:
            yield item.origin.file, table, (item.asset, json.dumps(dump(item)))
    for listing in fragment.listings:
        yield None, t.listings, (listing.asset, json.dumps(dump(listing)))
    for finding in fragment.findings:
        yield finding.origin.file, t.findings, _finding_row(finding)


def _finding_row(one: Finding) -> Row:
    return one.asset, one.code, one.message, one.origin.file, one.origin.line, one.of_columns


def _merge_again(
    connection: Connection,
    leaves: set[str],
    touched: set[str],
    decoded: Mapping[str, Asset],
    with_shifts: bool,
) -> None:
    """`decoded` are mentions that are at hand, by their stored text."""
    refs = _kin(connection, leaves)
    old = [
        *t.rows_among(connection, "SELECT ref, asset_id FROM refs WHERE ref IN (?)", refs | touched)
    ]
    ids = {id for _, id in old}
    compared = ids if with_shifts else ()
    was = dict(t.rows_among(connection, "SELECT id, data FROM assets WHERE id IN (?)", compared))
    t.run_among(connection, "DELETE FROM assets WHERE id IN (?)", ids)
    for stale in ("refs WHERE ref IN (?)", "findings WHERE ref IN (?) AND unit_id IS NULL"):
        t.run_among(connection, f"DELETE FROM {stale}", [ref for ref, _ in old])
    stored = t.rows_among(
        connection, "SELECT DISTINCT data FROM mentions WHERE ref IN (?)", sorted(refs)
    )
    mentions = [(decoded.get(data) or decode_asset(data), data) for (data,) in stored]
    merged = merge(mention for mention, _ in mentions)
    # Many an asset is its one mention.
    texts = {id(mention): data for mention, data in mentions}
    rows = [(a.id, a.name, a.kind, texts.get(id(a)) or encode_asset(a)) for a in merged.assets]
    t.insert_rows(connection, t.assets, rows)
    t.insert_rows(connection, t.refs, list(merged.asset_of.items()))
    t.insert_rows(connection, t.findings, [(None, *_finding_row(one)) for one in merged.findings])
    pairs = zip(merged.assets, rows, strict=True)
    changed = [(was[id], one) for one, (id, _, _, text) in pairs if was.get(id, text) != text]
    add_shifts(connection, _shifts(changed))


def _kin(connection: Connection, leaves: set[str]) -> set[str]:
    """Every name that shares a leaf with these, directly or through an alias."""

    def look_up(wanted: str, given: str, values: set[str]) -> set[str]:
        query = f"SELECT DISTINCT {wanted} FROM leaves WHERE {given} IN (?)"
        return {value for (value,) in t.rows_among(connection, query, sorted(values))}

    refs: set[str] = set()
    seen = set(leaves)
    while leaves:
        new_refs = look_up("ref", "leaf", leaves) - refs
        refs |= new_refs
        leaves = look_up("leaf", "ref", new_refs) - seen
        seen |= leaves
    return refs
