"""Read the merged graph. Every lookup by asset goes through an index."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

from sqlalchemy import ColumnElement, Connection, Select, TableClause, func, literal, or_, select

from lineal.model.answers import Filter
from lineal.model.assets import Asset, ColumnEdge, Edge, Finding, Origin
from lineal.model.documents import load
from lineal.model.fragments import Listing, ScannedSource, SourceSpec, Usage
from lineal.model.kinds import CODE_KINDS, COMPUTE_KINDS, is_program
from lineal.model.names import name_matches
from lineal.model.recipes import Check, Recipe
from lineal.store import tables as t
from lineal.store.dialects import dialect_of
from lineal.store.encoding import decode_asset, decode_column_edges

if TYPE_CHECKING:
    Query = Select[*tuple[Any, ...]]

SOURCE, TARGET, VIA = t.refs.alias(), t.refs.alias(), t.refs.alias()


class GraphReader:
    """All ids, in and out, are those of merged assets. Without `recorded`, it ignores events."""

    def __init__(self, connection: Connection, *, recorded: bool = True) -> None:
        self._connection, self._recorded = connection, recorded
        self._sql = dialect_of(connection)

    @property
    def connection(self) -> Connection:
        return self._connection

    def revision(self) -> str:
        """Changes whenever the graph does."""
        return str(self._connection.scalar(select(t.version.c.revision)))

    def sources(self) -> list[ScannedSource]:
        return [
            ScannedSource(
                SourceSpec(row.type, row.path, json.loads(row.options)),
                row.digest,
                bool(row.discovered),
                row.revision,
            )
            for row in self._connection.execute(select(t.sources).order_by(t.sources.c.id))
            if row.id not in (t.RECORDED, t.DERIVED.id)
        ]

    def files(self, source: str | None = None) -> list[str]:
        """Those that scans, or those of one source, took anything from."""
        query = select(t.units.c.file).where(t.units.c.source_id.not_in((t.RECORDED, t.DERIVED.id)))
        query = query.where(t.units.c.source_id == source) if source else query
        return [file for file in self._connection.scalars(query.distinct()) if file]

    def assets(self, ids: Collection[str] | None = None) -> dict[str, Asset]:
        """The assets with these ids, or all of them."""
        rows = self._rows(select(t.assets.c.id, t.assets.c.data), t.assets.c.id, ids)
        found = {id: decode_asset(data) for id, data in rows}
        return found if self._recorded else {id: a for id, a in found.items() if not a.recorded}

    def listed(self, wanted: Filter, limit: int | None, offset: int) -> list[Asset]:
        """By name."""
        query, name = self._narrowed(wanted), t.assets.c.name
        if wanted.pattern:
            # The same order, spelled so that no index is followed through every asset.
            query = query.order_by(func.lower(name), t.assets.c.id)
            ids = self._matching(query, wanted.pattern, limit and limit + offset)[offset:]
        else:
            query = query.order_by(*self._sql.alphabetical(name), t.assets.c.id)
            ids = [*self._connection.scalars(query.limit(limit).offset(offset))]
        found = self.assets(ids)
        return [found[id] for id in ids]

    def kinds_of(self, ids: Collection[str]) -> dict[str, str]:
        return dict(self._rows(select(t.assets.c.id, t.assets.c.kind), t.assets.c.id, ids))

    def programs(self) -> dict[str, Asset]:
        """The notebooks, scripts, jobs and compute that scans found."""
        found = self.of_kinds((CODE_KINDS | COMPUTE_KINDS) - {"sql_file"})
        return {asset.id: asset for asset in found if is_program(asset)}

    def of_kinds(self, kinds: Collection[str]) -> list[Asset]:
        rows = self._rows(select(t.assets.c.data), t.assets.c.kind, kinds)
        return [decode_asset(data) for (data,) in rows]

    def count(self, wanted: Filter) -> int:
        query = self._narrowed(wanted)
        if wanted.pattern:
            return len(self._matching(query, wanted.pattern, None))
        counted = query.with_only_columns(func.count()).select_from(t.assets)
        return self._connection.execute(counted).scalar_one()

    def asset_ids(self, written: Collection[str]) -> dict[str, str]:
        """The asset that each id, as some source wrote it, stands for."""
        return {row.ref: row.asset_id for row in self._rows(select(t.refs), t.refs.c.ref, written)}

    def ending_in(self, leaves: Collection[str]) -> list[Asset]:
        """Assets whose name, or an alias, has one of these as its last part."""
        query = select(t.refs.c.asset_id).join(t.leaves, t.leaves.c.ref == t.refs.c.ref)
        ids = {id for (id,) in self._rows(query, t.leaves.c.leaf, leaves)}
        return list(self.assets(ids).values())

    def names(self, kinds: Collection[str] | None = None, but: Collection[str] = ()) -> list[str]:
        """The names of all assets, or of those of some kinds, less the ids in `but`."""
        rows = self._rows(select(t.assets.c.id, t.assets.c.name), t.assets.c.kind, kinds)
        return sorted(name for id, name in rows if id not in but)

    def names_holding(self, pieces: Collection[str], most: int) -> list[str]:
        """Some of the names with one of these in them, the shortest first."""
        name = t.assets.c.name
        holds = or_(*(self._sql.holds(name, piece) for piece in pieces))
        query = select(name).where(holds).order_by(func.length(name), name).limit(most)
        return [*self._connection.scalars(query)]

    def has_more_than(self, assets: int) -> bool:
        return bool(self._connection.execute(select(t.assets.c.id).offset(assets).limit(1)).all())

    def edges_from(self, ids: Collection[str] | None) -> list[Edge]:
        return self._edges(SOURCE.c.asset_id, ids)

    def edges_to(self, ids: Collection[str]) -> list[Edge]:
        return self._edges(TARGET.c.asset_id, ids)

    def edges_naming(self, written: Collection[str]) -> list[Edge]:
        """Those of which a source wrote one end as one of these ids, whatever it is merged into."""
        return [*self._edges(t.edges.c.source, written), *self._edges(t.edges.c.target, written)]

    def column_edges_from(self, ids: Collection[str] | None) -> list[ColumnEdge]:
        return self._column_edges(SOURCE.c.asset_id, ids)

    def column_edges_to(self, ids: Collection[str]) -> list[ColumnEdge]:
        return self._column_edges(TARGET.c.asset_id, ids)

    def mentions(self, leaf: str, sources: Collection[str]) -> list[tuple[str, Asset]]:
        """What these sources say of the assets whose names end in `leaf`, each with its source."""
        named = select(t.leaves.c.ref).where(t.leaves.c.leaf == leaf)
        return self._mentions(t.mentions.c.ref.in_(named), sources)

    def mentions_in(self, namespace: str, sources: Collection[str]) -> list[Asset]:
        """What these sources say of the assets whose ids begin with a namespace."""
        inside = t.mentions.c.ref.startswith(namespace, autoescape=True)
        return [asset for _, asset in self._mentions(inside, sources)]

    def findings(self, ids: Collection[str] | None = None) -> list[Finding]:
        """The findings about these assets, or all of them; by file and line."""
        query = select(t.findings, t.refs.c.asset_id).outerjoin(
            t.refs, t.refs.c.ref == t.findings.c.ref
        )
        found = {
            Finding(
                row.code,
                row.message,
                row.asset_id,
                Origin(row.file, row.line),
                bool(row.of_columns),
            )
            for row in self._rows(query, t.refs.c.asset_id, ids)
        }
        return sorted(found, key=lambda f: (f.origin.file or "", f.origin.line or 0, repr(f)))

    def doubts_of_columns(self) -> set[tuple[str, str]]:
        """Each source, with the message of each of its findings about columns."""
        query = select(t.units.c.source_id, t.findings.c.message).join(
            t.units, t.units.c.id == t.findings.c.unit_id
        )
        rows = self._connection.execute(query.where(t.findings.c.of_columns))
        return {(source, message) for source, message in rows}

    def findings_in(self, file: str) -> list[Finding]:
        """Those in a file that name no asset, such as a statement that was not read."""
        query = select(t.findings).where(t.findings.c.ref.is_(None), t.findings.c.file == file)
        return [
            Finding(row.code, row.message, None, Origin(file, row.line), bool(row.of_columns))
            for row in self._connection.execute(query)
        ]

    def recipes(self, ids: Collection[str]) -> dict[str, list[Recipe]]:
        """An asset has several when several sources build it."""
        found: dict[str, list[Recipe]] = defaultdict(list)
        for asset, source, data in self._documents(t.recipes, ids):
            found[asset].append(replace(load(Recipe, data), asset=asset, source=source))
        return dict(found)

    def checks(self, ids: Collection[str] | None) -> dict[str, list[Check]]:
        checks = [
            replace(load(Check, data), asset=asset, source=source)
            for asset, source, data in self._documents(t.checks, ids)
        ]
        merged = self.asset_ids({id for check in checks for id in check.reads})
        found: dict[str, list[Check]] = defaultdict(list)
        for check in sorted(checks, key=lambda check: (check.name, check.node)):
            reads = tuple(sorted({merged[id] for id in check.reads}))
            found[check.asset].append(replace(check, reads=reads))
        return dict(found)

    def listings(self, ids: Collection[str] | None) -> list[Listing]:
        """What catalogs have of these assets, or of all."""
        return [
            replace(load(Listing, data), asset=asset, source=source)
            for asset, source, data in self._documents(t.listings, ids)
        ]

    def usage(self, ids: Collection[str]) -> list[Usage]:
        """Who has looked at these assets."""
        documents = self._documents(t.usage, ids)
        return [replace(load(Usage, data), asset=asset) for asset, _, data in documents]

    def size(self) -> tuple[int, int, int]:
        """How many assets, edges and checks there are."""
        ends = with_ends(t.edges).subquery().c
        counted = (
            select(t.assets.c.id),
            select(ends.source_id, ends.target_id, ends.kind, ends.via).distinct(),
            select(t.checks.c.data).distinct(),
        )
        assets, edges, checks = (
            self._connection.execute(select(func.count()).select_from(rows.subquery())).scalar_one()
            for rows in counted
        )
        return assets, edges, checks

    def _narrowed(self, wanted: Filter) -> "Query":
        """Ids, of which `_matching` has yet to leave out some."""
        assets, lower = t.assets.c, self._sql.lower
        query = select(assets.id)
        if wanted.pattern:
            # No database folds other letters as Python does, or reads a glob as it does.
            pieces = re.split(r"[*?]", wanted.pattern.lower().partition("[")[0])
            piece = max(pieces, key=len)
            # In lower case, the Turkish capital with a dot begins with an `i`.
            holds = self._sql.holds(assets.name, piece.removesuffix("i"))
            is_wide = self._sql.size(assets.name) != func.length(assets.name)
            query = query.where(holds if piece.isascii() else is_wide)
        if wanted.kind:
            query = query.where(assets.kind == wanted.kind)
        for field, value in (("owners", wanted.owner), ("tags", wanted.tag)):
            if value:
                each = self._sql.each(assets.data, field)
                is_it = lower(each.c.value) == lower(literal(value))
                query = query.where(select(each).where(is_it).exists())
        return query

    def _matching(self, query: "Query", pattern: str, most: int | None) -> list[str]:
        pattern = pattern.lower()
        with self._connection.execute(query.add_columns(t.assets.c.name)) as result:
            rows = chain.from_iterable(result.partitions(1_000))
            return [*islice((id for id, name in rows if name_matches(name, pattern)), most)]

    def _mentions(
        self, wanted: ColumnElement[bool], sources: Collection[str]
    ) -> list[tuple[str, Asset]]:
        query = select(t.units.c.source_id, t.mentions.c.data).join_from(
            t.mentions, t.units, t.units.c.id == t.mentions.c.unit_id
        )
        rows = self._connection.execute(query.where(wanted))
        return [(source, decode_asset(data)) for source, data in rows if source in sources]

    def _edges(self, end: ColumnElement[Any], ids: Collection[str] | None) -> list[Edge]:
        own = (t.edges.c[name] for name in ("kind", "file", "line", "traced", "basis"))
        query = (
            with_ends(t.edges)
            .outerjoin(VIA, VIA.c.ref == t.edges.c.via)
            .with_only_columns(SOURCE.c.asset_id, TARGET.c.asset_id, VIA.c.asset_id, *own)
        )
        edges = [
            Edge(source, target, kind, via, Origin(file, line), traced, basis)
            for source, target, via, kind, file, line, traced, basis in self._rows(query, end, ids)
            if basis == "code" or self._recorded
        ]
        if all(edge.basis == "code" for edge in edges):
            return edges
        # An event that names no columns is most likely about the very code that does.
        traced = {(e.source, e.target) for e in edges if e.basis == "code" and e.kind == "feeds"}
        return [
            replace(e, traced="columns")
            if e.basis != "code" and (e.source, e.target) in traced
            else e
            for e in edges
        ]

    def _column_edges(
        self, end: ColumnElement[Any], ids: Collection[str] | None
    ) -> list[ColumnEdge]:
        rows = list(self._rows(with_ends(t.column_edges), end, ids))
        traced = {(r.source_id, r.target_id) for r in rows if r.basis == "code"}
        return [
            edge
            for r in rows
            if r.basis == "code" or self._recorded
            if r.basis in ("code", "observed") or (r.source_id, r.target_id) not in traced
            for edge in decode_column_edges(r.source_id, r.target_id, r.file, r.basis, r.data)
        ]

    def _documents(
        self, table: TableClause, ids: Collection[str] | None
    ) -> list[tuple[str, str, object]]:
        query = (
            select(t.refs.c.asset_id, t.units.c.source_id, table.c.data)
            .join_from(t.refs, table, table.c.ref == t.refs.c.ref)
            .join(t.units, t.units.c.id == table.c.unit_id)
        )
        rows = sorted(tuple(row) for row in self._rows(query, t.refs.c.asset_id, ids))
        return [(asset, source, json.loads(data)) for asset, source, data in rows]

    def _rows(
        self, query: "Query", key: ColumnElement[Any], ids: Collection[str] | None
    ) -> Iterator[Any]:
        if ids is None:
            yield from self._connection.execute(query).all()
        else:
            yield from self._sql.among(query, key, ids)


def with_ends(table: TableClause) -> "Query":
    return (
        select(table, SOURCE.c.asset_id.label("source_id"), TARGET.c.asset_id.label("target_id"))
        .join_from(table, SOURCE, SOURCE.c.ref == table.c.source)
        .join(TARGET, TARGET.c.ref == table.c.target)
        # A rename, or a copy from a table's path to its name, moves nothing.
        .where(
            (table.c.basis == "code")
            | (table.c.source == table.c.target)
            | (SOURCE.c.asset_id != TARGET.c.asset_id)
        )
    )
