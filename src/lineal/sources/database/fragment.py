"""Turn a database's catalog into assets and edges.

Its tables are `recorded`, and its edges `reported`: they join what code says as those of events
do, and so change no id or step that a plan holds.
"""

from collections.abc import Callable
from functools import partial

from lineal.graph.naming import storage_named
from lineal.model.assets import Asset, Origin, Schema
from lineal.model.names import Name, Ref, fold, join_name
from lineal.model.secrets import scrub
from lineal.model.words import count
from lineal.sources.database.catalog import Catalog, Relation
from lineal.sources.draft import Draft, Use
from lineal.sources.selects import Selected, trace_select


def draft_of(catalog: Catalog, origin: Origin, progress: Callable[[str, int, int], None]) -> Draft:
    return _Builder(catalog, origin).build(progress)


def summary_of(catalog: Catalog) -> str:
    views = sum(relation.is_view for relation in catalog.relations)
    return f"{count(len(catalog.relations) - views, 'table')}, {count(views, 'view')}"


class _Builder:
    def __init__(self, catalog: Catalog, origin: Origin) -> None:
        self._catalog, self._place, self._origin = catalog, catalog.place, origin
        self._draft, self._dialect = Draft("reported"), catalog.place.dialect
        self._relations: dict[Name, Relation] = {}
        self._wholes = {part: one.name for one in catalog.relations for part in one.partitions}

    def build(self, progress: Callable[[str, int, int], None]) -> Draft:
        draft, origin = self._draft, self._origin
        for message in self._catalog.unread:
            draft.note("unread", message, None, origin)
        for relation in sorted(self._catalog.relations, key=lambda one: one.name, reverse=True):
            if (first := self._relations.setdefault(fold(relation.name), relation)) is not relation:
                message = (
                    f"{join_name(relation.name)} differs from {join_name(first.name)} only in "
                    "case, and is taken for it."
                )
                draft.note("unresolved", message, self._ref(first.name).id, origin)
        schemas = {*self._catalog.schemas, *(one.name[:-1] for one in self._relations.values())}
        holders = {name: self._place.containers(draft, name, origin) for name in sorted(schemas)}
        for done, relation in enumerate(self._relations.values(), 1):
            id = draft.add(self._asset(relation))
            draft.chain(holders[relation.name[:-1]], id, origin=origin)
            self._add_keys(relation, id)
            self._add_inputs(relation, id)
            progress("Tracing views", done, len(self._relations))
        return draft

    def _ref(self, name: Name) -> Ref:
        return Ref(self._place.namespace, name)

    def _asset(self, relation: Relation) -> Asset:
        ref = self._ref(relation.name)
        comments = "\n".join(f"{name}: {text}" for name, text in relation.comments.items())
        return Asset(
            ref,
            ref.name,
            "view" if relation.is_view else "table",
            self._origin,
            owners=relation.owners,
            tags=relation.tags,
            column_tags=relation.column_tags,
            columns=tuple(relation.columns),
            observed=True,
            description=scrub(f"{relation.comment}\n\n{comments}".strip()),
            recorded=True,
            url=relation.url,
        )

    def _table(self, name: Name) -> tuple[str, Schema]:
        """One that is not in the catalog is mentioned."""
        ref = self._ref(name := self._wholes.get(name, name))
        if known := self._relations.get(fold(name)):
            return ref.id, Schema.of(known.columns)
        mention = Asset(ref, ref.name, "table", self._origin, observed=True, recorded=True)
        return self._draft.add(mention), Schema()

    def _table_in(self, view: Relation, written: Name) -> tuple[str, Schema]:
        """A bare name is in the view's own schema, or else in the usual one."""
        own = self._place.table(written, view.name[-2]).parts
        spellings = [own, self._place.table(written).parts]
        if self._place.platform in ("duckdb", "sqlite"):
            spellings.append((*(written[:-1] or view.name[:1]), "main", written[-1]))
        found = next((name for name in spellings if fold(name) in self._relations), None)
        id, schema = self._table(found or own)
        # A partition is not listed under its own name, and nor is a wildcard for many tables.
        is_there = found or own in view.needs or own[-1].endswith("*")
        if not is_there and own[:-1] == view.name[:-1]:
            message = f"{join_name(view.name)} reads {join_name(written)}, which is not listed."
            self._draft.note("unresolved", message, self._ref(view.name).id, self._origin)
        return id, schema

    def _add_keys(self, relation: Relation, id: str) -> None:
        for key in relation.keys:
            parent = self._table(key.table)[0]
            self._draft.chain(parent * (parent != id), id, origin=self._origin)
            for own, referred in zip(key.columns, key.referred, strict=False):
                self._draft.flow(Use(parent, referred, False, "foreign key"), id, own, self._origin)

    def _add_inputs(self, relation: Relation, id: str) -> None:
        draft, origin = self._draft, self._origin
        names = [column.name for column in relation.columns]
        selected = Selected(failure="its definition is not shown to this user" * relation.is_view)
        if relation.sql:
            table_of = partial(self._table_in, relation)
            selected = trace_select(relation.sql, self._dialect, table_of, names)
        stated = [self._table(name)[0] for name in relation.needs]
        for path in map(storage_named, map(scrub, (*relation.files, *selected.files))):
            stated.append(draft.add(Asset(path.ref, path.name, "path", origin, recorded=True)))
        draft.feed((Use(one) for one in stated if one not in selected.tables), id, None, origin)
        for table in selected.tables:
            draft.link(
                table, "feeds", id, origin, "star" if table in selected.starred else "columns"
            )
        spelled = {name.lower(): name for name in names}
        for column, uses in selected.columns.items():
            if column.lower() in spelled or not names:
                draft.feed(uses, id, spelled.get(column.lower(), column), origin)
            # If there are more, the view is older than a column that its `*` would now take.
            elif len(selected.columns) <= len(names):
                draft.feed(uses, id, None, origin)
        draft.feed(selected.shaping, id, None, origin)
        shown = join_name(relation.name)
        if selected.failure:
            message = f"The query of {shown} was not read: {selected.failure}."
            draft.note("unparsed", message, id, origin, of_columns=bool(stated))
        for doubt in selected.doubts:
            draft.note("unresolved", f"{shown}: {doubt}", id, origin, of_columns=True)
