"""Read a little of very many assets and edges, without decoding the rest of them."""

import json
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, func, select, true

from lineal.model.assets import Asset, EdgeKind
from lineal.store import tables as t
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

    def kinds_of(self, ids: Collection[str]) -> dict[str, str]:
        return dict(self._rows(select(t.assets.c.id, t.assets.c.kind), t.assets.c.id, ids))

    def ids_called(self, names: Collection[str]) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        query = select(t.assets.c.name, t.assets.c.id).order_by(t.assets.c.id)
        for name, id in self._rows(query, t.assets.c.name, names):
            found.setdefault(name, []).append(id)
        return found

    def outlines(self) -> Iterator[tuple[Asset, int]]:
        """Every asset without its columns, and how many those are."""
        data = t.assets.c.data
        query = select(
            func.json_remove(data, "$.columns"), func.json_array_length(data, "$.columns")
        )
        return ((decode_asset(text), n or 0) for text, n in self._connection.execute(query).all())

    def column_lists(self) -> Iterator[tuple[str, list[list[Any]]]]:
        """Every asset's id, and the name and type of each of its columns."""
        query = select(t.assets.c.id, func.json_extract(t.assets.c.data, "$.columns"))
        rows = self._connection.execute(query).all()
        return ((id, json.loads(text)) for id, text in rows if text)

    def columns_in_edges(self, ids: Collection[str], *, of_code: bool) -> set[tuple[str, str]]:
        """Each asset and column that a column edge names. Without `of_code`, only from events."""
        found = set()
        for at, end in enumerate((SOURCE.c.asset_id, TARGET.c.asset_id)):
            each = func.json_each(t.column_edges.c.data).table_valued("value")
            name = func.json_extract(each.c.value, f"$[{at}]")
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
        said = func.json_extract(t.subjects.c.data, "$.facets.jobType[1].integration")
        rows = self._rows(select(t.subjects.c.id, said), t.subjects.c.id, jobs)
        return {id: word for id, word in rows if isinstance(word, str)}

    def _ties(self, end: ColumnElement[Any], ids: Collection[str] | None) -> list[Tie]:
        query = (
            with_ends(t.edges)
            .outerjoin(VIA, VIA.c.ref == t.edges.c.via)
            .with_only_columns(SOURCE.c.asset_id, TARGET.c.asset_id, t.edges.c.kind, VIA.c.asset_id)
        )
        return [*map(Tie._make, self._rows(query, end, ids))]
