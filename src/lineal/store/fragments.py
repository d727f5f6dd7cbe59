"""Replace sources' fragments, and merge again the names that this touches."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from sqlalchemy import Connection, TableClause, delete, func, insert, select, update

from lineal.graph.identity import merge
from lineal.model.assets import ColumnEdge, Finding, Origin
from lineal.model.documents import dump
from lineal.model.fragments import Fragment, ScannedSource
from lineal.model.stamps import canonical, digest
from lineal.store import tables as t
from lineal.store.encoding import decode_asset, encode_asset, encode_column_edges

Row = dict[str, Any]
Rows = dict[TableClause, list[Row]]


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
    for source_id in forgotten:
        stale += _units(connection, source_id).values()
    for source, fragment in scanned:
        _save_source(connection, source)
        stored = _units(connection, source.spec.id, fragment.only)
        for file, rows in _by_file(fragment).items():
            content = digest({table.name: listed for table, listed in rows.items()})
            if stored.pop((file, content), None) is None:
                fresh.append(({"source_id": source.spec.id, "file": file, "digest": content}, rows))
        stale += stored.values()

    touched: set[tuple[str, str]] = set()
    for chunk in t.chunks(stale):
        names = select(t.leaves.c.leaf, t.leaves.c.ref).where(t.leaves.c.unit_id.in_(chunk))
        touched.update((leaf, ref) for leaf, ref in connection.execute(names))
        connection.execute(delete(t.units).where(t.units.c.id.in_(chunk)))
    connection.execute(delete(t.sources).where(t.sources.c.id.in_(forgotten)))
    _insert_units(connection, fresh)
    touched.update((row["leaf"], row["ref"]) for _, rows in fresh for row in rows.get(t.leaves, ()))
    _merge_again(connection, {leaf for leaf, _ in touched}, {ref for _, ref in touched})


def _save_source(connection: Connection, source: ScannedSource) -> None:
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
    query = select(t.units.c.file, t.units.c.digest, t.units.c.id).where(
        t.units.c.source_id == source_id
    )
    parts = (
        [query] if files is None else (query.where(t.units.c.file.in_(c)) for c in t.chunks(files))
    )
    return {(file, content): id for part in parts for file, content, id in connection.execute(part)}


def _insert_units(connection: Connection, fresh: list[tuple[Row, Rows]]) -> None:
    last = connection.scalar(select(func.max(t.units.c.id))) or 0
    pending: Rows = defaultdict(list)
    for unit_id, (unit, rows) in enumerate(fresh, last + 1):
        pending[t.units].append({**unit, "id": unit_id})
        for table, listed in rows.items():
            pending[table] += ({**row, "unit_id": unit_id} for row in listed)
    for table, listed in pending.items():
        _insert(connection, table, listed)


def _insert(connection: Connection, table: TableClause, rows: list[Row]) -> None:
    if rows:
        connection.execute(insert(table), rows)


def _by_file(fragment: Fragment) -> dict[str, Rows]:
    files: dict[str, Rows] = defaultdict(lambda: defaultdict(list))
    for origin, table, row in _rows(fragment):
        files[origin.file or ""][table].append(row)
    return files


def _rows(fragment: Fragment) -> Iterator[tuple[Origin, TableClause, Row]]:
    for asset in fragment.assets:
        yield asset.origin, t.mentions, {"ref": asset.id, "data": encode_asset(asset)}
        for leaf in sorted({ref.leaf for ref in (asset.ref, *asset.aliases)}):
            yield asset.origin, t.leaves, {"leaf": leaf, "ref": asset.id}
    for edge in fragment.edges:
        yield edge.origin, t.edges, _fields(edge, t.edges)
    between: dict[tuple[str, str, str | None], list[ColumnEdge]] = defaultdict(list)
    for one in fragment.column_edges:
        between[one.source, one.target, one.origin.file].append(one)
    for (source, target, file), edges in between.items():
        row = {"source": source, "target": target, "file": file, "data": encode_column_edges(edges)}
        yield Origin(file), t.column_edges, row
    for table, items in ((t.checks, fragment.checks), (t.recipes, fragment.recipes)):
        for item in items:
            yield item.origin, table, {"ref": item.asset, "data": json.dumps(dump(item))}
    for finding in fragment.findings:
        yield finding.origin, t.findings, _finding_row(finding)


def _fields(item: Any, table: TableClause) -> Row:
    """The row of an item whose fields are named as the table's columns."""
    row = {name: getattr(item, name) for name in item.__slots__ if name in table.c}
    return {**row, "file": item.origin.file, "line": item.origin.line}


def _finding_row(finding: Finding) -> Row:
    return {**_fields(finding, t.findings), "ref": finding.asset}


def _merge_again(connection: Connection, leaves: set[str], touched: set[str]) -> None:
    refs = _kin(connection, leaves)
    for chunk in t.chunks(refs | touched):
        old = select(t.refs.c.asset_id).where(t.refs.c.ref.in_(chunk))
        connection.execute(delete(t.assets).where(t.assets.c.id.in_(old)))
        connection.execute(delete(t.refs).where(t.refs.c.ref.in_(chunk)))
        derived = t.findings.c.ref.in_(chunk), t.findings.c.unit_id.is_(None)
        connection.execute(delete(t.findings).where(*derived))
    merged = merge(
        decode_asset(data)
        for chunk in t.chunks(refs)
        for (data,) in connection.execute(
            select(t.mentions.c.data).where(t.mentions.c.ref.in_(chunk))
        )
    )
    assets = [
        {"id": asset.id, "name": asset.name, "kind": asset.kind, "data": encode_asset(asset)}
        for asset in merged.assets
    ]
    _insert(connection, t.assets, assets)
    _insert(connection, t.refs, [{"ref": r, "asset_id": id} for r, id in merged.asset_of.items()])
    _insert(connection, t.findings, [_finding_row(finding) for finding in merged.findings])


def _kin(connection: Connection, leaves: set[str]) -> set[str]:
    """Every name that shares a leaf with these, directly or through an alias."""

    def look_up(wanted: str, given: str, values: set[str]) -> set[str]:
        query = select(t.leaves.c[wanted])
        return {
            value
            for chunk in t.chunks(values)
            for (value,) in connection.execute(query.where(t.leaves.c[given].in_(chunk)))
        }

    refs: set[str] = set()
    seen = set(leaves)
    while leaves:
        new_refs = look_up("ref", "leaf", leaves) - refs
        refs |= new_refs
        leaves = look_up("leaf", "ref", new_refs) - seen
        seen |= leaves
    return refs
