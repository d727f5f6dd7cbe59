"""Read a little of very many assets and edges, without decoding the rest of them."""

import json
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, case, func, or_, select, true

from lineal.graph.hosts import HOSTS
from lineal.model.assets import Asset, EdgeKind
from lineal.model.kinds import CODE_KINDS
from lineal.store import tables as t
from lineal.store.dialects import chunks
from lineal.store.encoding import decode_asset
from lineal.store.graph import SOURCE, TARGET, VIA, GraphReader, with_ends


class Tie(NamedTuple):
    """An edge, less where it was read."""

    source: str
    target: str
    kind: EdgeKind
    via: str | None


class Survey(GraphReader):
    def ties_from(self, ids: Collection[str] | None) -> list[Tie]:
        return self._ties(SOURCE.c.asset_id, ids)

    def ties_to(self, ids: Collection[str]) -> list[Tie]:
        return self._ties(TARGET.c.asset_id, ids)

    def names_of(self, ids: Collection[str]) -> dict[str, str]:
        return dict(self._rows(select(t.assets.c.id, t.assets.c.name), t.assets.c.id, ids))

    def ids_called(self, names: Collection[str]) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        query = select(t.assets.c.name, t.assets.c.id).order_by(t.assets.c.id)
        for name, id in self._rows(query, t.assets.c.name, names):
            found.setdefault(name, []).append(id)
        return found

    def shared_names(self, names: Collection[str]) -> set[str]:
        """Those that several assets have. The index ignores case, so it is one pass anyway."""
        query = select(t.assets.c.name).group_by(t.assets.c.name).having(func.count() > 1)
        few = names if len([*chunks(names)]) <= 1 else None
        return {name for (name,) in self._rows(query, t.assets.c.name, few)}

    def outlines(self) -> Iterator[tuple[Asset, int]]:
        """Every asset without its columns, and how many those are."""
        data = t.assets.c.data
        query = select(self._sql.without(data, "columns"), self._sql.length(data, "columns"))
        return ((decode_asset(text), n or 0) for text, n in self._connection.execute(query).all())

    def alike(self) -> Iterator[tuple[Asset, int, int]]:
        """One asset for all that share its kind, namespace, owners and tags.

        With it come how many those are, and their columns. A job stands only for itself, as does
        an asset whose system is part of its name.
        """
        id, kind, data = t.assets.c.id, t.assets.c.kind, t.assets.c.data
        shared = self._sql.parts(data, ("refs", 0, 0), ("refs", 0, 2), ("owners",), ("tags",))
        own = case(((kind == "job") | shared.startswith('["",true'), id))
        columns = func.sum(self._sql.length(data, "columns"))
        groups = select(func.min(id), func.count(), columns).group_by(kind, shared, own)
        rows = self._connection.execute(groups).all()
        samples = self.assets([row[0] for row in rows])
        return ((samples[sample], count, int(total or 0)) for sample, count, total in rows)

    def busiest(self, but: Collection[str]) -> list[tuple[str, int]]:
        """Assets not of these kinds, each with a bound on its children; the greatest first."""
        written = select(t.edges.c.source, func.count().label("edges")).group_by(t.edges.c.source)
        counted = written.subquery()
        edges = func.sum(counted.c.edges)
        query = (
            select(t.refs.c.asset_id, edges)
            .join_from(counted, t.refs, t.refs.c.ref == counted.c.source)
            .where(t.refs.c.asset_id.not_in(select(t.assets.c.id).where(t.assets.c.kind.in_(but))))
            .group_by(t.refs.c.asset_id)
            .order_by(edges.desc(), t.refs.c.asset_id)
        )
        return [(id, int(most)) for id, most in self._connection.execute(query).all()]

    def column_lists(self) -> Iterator[tuple[str, list[list[Any]]]]:
        """Every asset's id, and the name and type of each of its columns."""
        query = select(t.assets.c.id, self._sql.part(t.assets.c.data, "columns"))
        rows = self._connection.execute(query).all()
        return ((id, json.loads(text)) for id, text in rows if text)

    def columns_in_edges(self, ids: Collection[str], *, of_code: bool) -> set[tuple[str, str]]:
        """Each asset and column that a column edge names. Without `of_code`, only from events."""
        found = set()
        for at, end in enumerate((SOURCE.c.asset_id, TARGET.c.asset_id)):
            each = self._sql.each(t.column_edges.c.data)
            name = self._sql.word(each.c.value, at)
            query = with_ends(t.column_edges).join(each, true()).with_only_columns(end, name)
            query = query if of_code else query.where(t.column_edges.c.basis != "code")
            found |= {(id, one) for id, one in self._rows(query.distinct(), end, ids) if one}
        return found

    def check_counts(self, ids: Collection[str] | None) -> dict[str, int]:
        owner = t.refs.c.asset_id
        query = (
            select(owner, func.count(t.checks.c.data.distinct()))
            .join_from(t.refs, t.checks, t.checks.c.ref == t.refs.c.ref)
            .group_by(owner)
        )
        return dict(self._rows(query, owner, ids))

    def integrations(self, jobs: Collection[str]) -> dict[str, str]:
        """What each job's events say that it runs on, such as SPARK."""
        said = self._sql.word(t.subjects.c.data, "facets", "jobType", 1, "integration")
        rows = self._rows(select(t.subjects.c.id, said), t.subjects.c.id, jobs)
        return {id: word for id, word in rows if isinstance(word, str)}

    def derived_from(self) -> str | None:
        """The digest of what the derived fragment was last made from."""
        query = select(t.sources.c.digest).where(t.sources.c.id == t.DERIVED.id)
        return next(iter(self._connection.scalars(query)), None)

    def made_by_scans(self) -> list[Asset]:
        """Each mention by which a scan defines an asset, or names code; without its columns."""
        data = t.mentions.c.data
        is_made = self._sql.part(data, "defined").is_not(None)
        query = (
            select(self._sql.without(data, "columns"))
            .join_from(t.mentions, t.units, t.units.c.id == t.mentions.c.unit_id)
            .where(t.units.c.source_id.not_in((t.RECORDED, t.DERIVED.id)))
            .where(is_made | self._sql.word(data, "kind").in_(CODE_KINDS))
        )
        return [decode_asset(text) for text in sorted(set(self._connection.scalars(query)))]

    def tagged(self) -> list[Asset]:
        """Those that have a tag, or a column with one."""
        data = t.assets.c.data
        has = (self._sql.part(data, key).is_not(None) for key in ("tags", "column_tags"))
        return list(map(decode_asset, self._connection.scalars(select(data).where(or_(*has)))))

    def located(self) -> list[tuple[str, str]]:
        """Each id as written that begins with a URL or names a host, and its asset's."""
        ref = t.refs.c.ref
        query = select(t.refs).where(ref.contains("://") | ref.startswith(f"{HOSTS}:"))
        return [(ref, id) for ref, id in self._connection.execute(query.order_by(ref))]

    def contained(self) -> set[str]:
        """The assets that a source has put under a host, a connection, a database or a schema."""
        kinds = "host", "connection", "database", "schema"
        holders = select(t.assets.c.id).where(t.assets.c.kind.in_(kinds))
        query = with_ends(t.edges).with_only_columns(TARGET.c.asset_id)
        own = select(t.units.c.id).where(t.units.c.source_id == t.DERIVED.id)
        wanted = SOURCE.c.asset_id.in_(holders), t.edges.c.unit_id.not_in(own)
        return set(self._connection.scalars(query.where(t.edges.c.kind == "uses", *wanted)))

    def _ties(self, end: ColumnElement[Any], ids: Collection[str] | None) -> list[Tie]:
        tie = SOURCE.c.asset_id, TARGET.c.asset_id, t.edges.c.kind, VIA.c.asset_id
        query = (
            with_ends(t.edges)
            .outerjoin(VIA, VIA.c.ref == t.edges.c.via)
            .with_only_columns(*self._sql.packed(*tie))
        )
        return [Tie(*one) for one in self._sql.unpacked(self._rows(query, end, ids))]
