"""Outline what a statement puts into its target."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import wraps
from typing import ParamSpec, TypeVar

from sqlglot import exp

from lineal.sql import SURPRISES
from lineal.sql.outline.parts import (
    NO_EXCERPT,
    Alteration,
    File,
    Item,
    Put,
    Query,
    Select,
    Source,
    Star,
    Table,
    Term,
    Values,
)
from lineal.sql.outline.queries import EVERYTHING, Queries
from lineal.sql.outline.sources import name_of

GENERATED = (exp.ComputedColumnConstraint, exp.GeneratedAsIdentityColumnConstraint)
_COPIES_SHAPE = (exp.LikeProperty, exp.InheritsProperty, exp.PartitionedOfProperty)


P = ParamSpec("P")
T = TypeVar("T")


def _forgiving(outline: Callable[P, list[T]]) -> Callable[P, list[T]]:
    """A tree of an unexpected shape costs its columns, and not its tables or its recipe."""

    @wraps(outline)
    def attempt(*arguments: P.args, **options: P.kwargs) -> list[T]:
        try:
            return outline(*arguments, **options)
        except SURPRISES:
            return []

    return attempt


class Changes:
    def __init__(self, queries: Queries) -> None:
        self._queries, self._habits = queries, queries.habits
        self._terms, self._sources = queries.terms, queries.sources

    @_forgiving
    def query(self, node: exp.Expr) -> list[Put]:
        return [Put(self._queries.of(node))]

    @_forgiving
    def value(self, node: exp.Expr) -> list[Put]:
        return [Put(Select([], [Item("", self._terms.of([node]))]))]

    def files(self, paths: Sequence[str], target: exp.Expr | None = None) -> list[Put]:
        query = Select([Source(File(tuple(paths)))], [EVERYTHING])
        return [Put(query, columns=self._listed(target))] if paths else []

    @_forgiving
    def create(self, node: exp.Create, *, fills: bool) -> list[Put]:
        holders = (node.this, node.args.get("properties"))
        models = [
            Put(self._queries.of(table), "shape")
            for holder in filter(None, holders)
            for one in holder.expressions
            if isinstance(one, _COPIES_SHAPE)
            for table in one.find_all(exp.Table)
        ]
        clone = node.args.get("clone")
        if (source := clone.this if clone else node.expression) is None:
            return models + self._generated(node.this)
        query = self._queries.within(node, self._queries.of(source))
        # MySQL matches the columns that it defines with the query's by name.
        by_name = self._habits.dialect == "mysql" and node.kind == "TABLE"
        return [
            Put(
                query,
                "rows" if fills else "shape",
                [] if by_name else self._listed(node.this),
                by_name,
            )
        ]

    def _generated(self, schema: exp.Expr) -> list[Put]:
        """Columns that are computed from the others in their row."""
        items: list[Item | Star] = [
            Item(column.name, term)
            for column in schema.expressions
            if isinstance(column, exp.ColumnDef) and column.args.get("constraints")
            if (term := self._terms.of(column.find_all(*GENERATED)))
        ]
        return [Put(Select(self._sources.joined(schema.this), items), "cells")] if items else []

    @_forgiving
    def copy(self, node: exp.Copy, source: exp.Expr) -> list[Put]:
        if isinstance(source, exp.Schema):
            table = self._sources.joined(source.this)
            return [Put(Select(table, self._columns(source.expressions)))]
        listed = self._listed(node.this) if source is not node.this else []
        by_name = self._habits.dialect == "databricks" and not listed
        return [Put(self._queries.of(source), columns=listed, by_name=by_name)]

    @_forgiving
    def change(self, node: exp.Expr) -> list[Put]:
        """An INSERT, MERGE or DELETE, which may itself be a CTE."""
        if isinstance(node, exp.Insert):
            puts = list(self._insert(node))
        elif isinstance(node, exp.Merge):
            puts = list(self._merge(node))
        else:
            puts = [Put(Select(self._sources.of_change(node), [], self._where(node)), "filter")]
        return [self._within(node, put) for put in puts]

    @_forgiving
    def update(self, node: exp.Update, assignments: list[tuple[str, exp.Expr]]) -> list[Put]:
        """Some of an UPDATE's assignments, each with the column that it sets."""
        items: list[Item | Star] = [
            i for name, one in assignments for i in self._assignment(name, one)
        ]
        query = Select(self._sources.of_change(node), items, self._where(node))
        return [self._within(node, Put(query, "cells"))]

    def column_set(self, change: exp.Expr, assignment: exp.Expr) -> str:
        """In `SET a.b = 1`, `a` is the table's name or else a struct."""
        left = assignment.this.find(exp.Column)
        parts = left.parts if left else [assignment.this]
        if parts[1:]:
            tables = change.find_all(exp.Table, exp.Subquery)
            names = {
                name.lower()
                for t in tables
                for name in (t.alias, t.name, t.text("db"), t.text("catalog"))
            }
            parts = [part for part in parts[:-1] if part.name.lower() not in names] or parts[-1:]
        return self._habits.declared(parts[:1])[0]

    @_forgiving
    def one_of_several(self, node: exp.MultitableInserts, insert: exp.Insert) -> list[Put]:
        sources, query = self._sources.joined(node.args["source"]), insert.expression
        where = self._terms.of(_conditions(node, insert), direct=False)
        if isinstance(query, exp.Select):
            select = self._queries.select(query, sources + self._sources.of_query(query))
        else:
            row = query.expressions[0].expressions if query else None
            select = Select(sources, self._terms.items(row) if row else [EVERYTHING], where)
        return [self._within(node, self._into(insert, select))]

    @_forgiving
    def alterations(self, node: exp.Alter) -> list[Alteration]:
        actions = (
            one
            for action in node.actions
            for one in (action.expressions if isinstance(action, exp.Schema) else [action])
        )
        return [alteration for action in actions for alteration in self._alteration(action)]

    def _alteration(self, action: exp.Expr) -> list[Alteration]:
        def name(node: exp.Expr) -> str:
            return self._habits.declared([node if isinstance(node, exp.Identifier) else node.this])[
                0
            ]

        def type(kind: exp.Expr | None) -> str | None:
            return kind.sql(self._habits.dialect) if kind else None

        get = action.args.get
        match action:
            case exp.ColumnDef():
                place = get("position")
                after = (place.this.name if place.this else "") if place else None
                return [Alteration("", name(action), type(action.kind), after)]
            case exp.Drop() if action.text("kind").upper() in ("COLUMN", "COLUMNS"):
                dropped = (one for t in get("tables") or () for one in t.find_all(exp.Identifier))
                return [Alteration(name(column), "") for column in dropped]
            case exp.RenameColumn():
                return [Alteration(name(action.this), name(action.args["to"]))]
            case exp.ModifyColumn():
                old = name(get("rename_from") or action.this)
                return [Alteration(old, name(action.this), type(action.this.kind))]
            case exp.AlterColumn() if get("dtype"):
                return [Alteration(name(action.this), name(action.this), type(get("dtype")))]
        return []

    def _within(self, node: exp.Expr, put: Put) -> Put:
        query = self._queries.within(node, put.query)
        if isinstance(cte := node.parent, exp.CTE) and cte.parent and cte.parent.parent:
            query = self._queries.within(cte.parent.parent, query, until=cte)
        return put._replace(query=query)

    def _insert(self, node: exp.Insert) -> Iterator[Put]:
        source = node.expression or node.args.get("source")
        if not source:
            return
        query = self._queries.of(source)
        yield self._into(node, query)
        conflict = node.args.get("conflict")
        if conflict and conflict.expressions:
            table = node.this.this if isinstance(node.this, exp.Schema) else node.this
            new = Source(Table(("excluded",), "excluded"), source.alias.lower(), side="semi")
            seen = (
                query.sources
                if isinstance(query, Select) and conflict.args.get("duplicate")
                else []
            )
            where = self._where(conflict)
            items = self._assigned(node, conflict.expressions)
            yield Put(Select([self._sources.one(table), new, *seen], items, where), "cells")

    def _into(self, insert: exp.Expr, query: Query) -> Put:
        columns, table = self._listed(insert.this), insert.this.find(exp.Table)
        partition = insert.args.get("partition") or (table and table.args.get("partition"))
        keys = partition.expressions if partition else []
        fixed = [key.this.name for key in keys if isinstance(key, exp.EQ)]
        if columns:
            listed = {column.lower() for column in columns}
            columns += (key.name for key in keys if key.name and key.name.lower() not in listed)
        return Put(query, "rows", columns, bool(insert.args.get("by_name")), fixed)

    def _merge(self, node: exp.Merge) -> Iterator[Put]:
        target, *source = self._sources.of_change(node)
        keys = [self._terms.path(key)[-1] for key in node.args.get("using_cond") or ()]
        on = self._terms.of([node.args.get("on")], direct=False)
        both = [*source, target._replace(on=on, using=keys, line=self._terms.excerpt(node)[1])]
        whole = Star(self._terms.excerpt(node.args["using"]), [name_of(source[0])])
        for when in node.args["whens"].expressions:
            then = when.args["then"]
            where = self._terms.of([when.args.get("condition")], direct=False) + self._where(then)
            if isinstance(then, exp.Update):
                assignments = then.expressions if isinstance(then.expressions, list) else []
                items = self._assigned(
                    node, [one for one in assignments if isinstance(one, exp.EQ)]
                )
                # With no assignments, DuckDB's UPDATE goes by position, and `SET *` by name.
                if items or assignments:
                    yield Put(Select(both, items or [whole], where), "cells")
                else:
                    yield Put(Select(source, [EVERYTHING], where))
            elif isinstance(then, exp.Insert):
                yield Put(Select(both, []), "filter")
                yield self._merged_rows(then, source, where)
            elif then.name.upper() == "DELETE":
                yield Put(Select(both, [], where), "filter")

    def _merged_rows(self, insert: exp.Insert, source: list[Source], where: Term) -> Put:
        row, names = insert.expression, insert.this
        if not row and names and (call := names.find(exp.Anonymous)):
            # BigQuery's VALUES with no column list parses as a call.
            return Put(Select(source, self._terms.items(call.expressions), where))
        if isinstance(row, exp.Tuple):
            return Put(
                Select(source, self._terms.items(row.expressions), where),
                columns=self._listed(names),
            )
        # `INSERT *` and `INSERT BY NAME`; but `INSERT ROW` and a bare `INSERT` go by position.
        by_name = isinstance(names, exp.Star) or (
            isinstance(names, exp.Tuple) and names.expressions[0].alias.upper() == "NAME"
        )
        return Put(Select(source, [EVERYTHING], where), by_name=by_name)

    def _assigned(self, change: exp.Expr, assignments: Sequence[exp.Expr]) -> list[Item | Star]:
        named = ((self.column_set(change, one), one) for one in assignments)
        return [item for name, one in named for item in self._assignment(name, one)]

    def _assignment(self, name: str, assignment: exp.Expr) -> Iterable[Item]:
        left, right = assignment.this, assignment.expression
        if isinstance(left, exp.Tuple):
            return self._assigned_together(self._listed(left), right)
        return [Item(name, self._terms.of([right]))]

    def _assigned_together(self, names: list[str], row: exp.Expr) -> Iterator[Item]:
        """`SET (a, b) = (...)`: each takes its own column of the row."""
        if isinstance(row, exp.Subquery):
            query = self._queries.of(row)
        else:
            values = row.expressions or [row]
            query = Values([Item("", self._terms.of([value])) for value in values])
        for name in names:
            yield Item(name, [(self.one_column(query, names, name).query, True, NO_EXCERPT)])

    def one_column(self, query: Query, names: Sequence[str], name: str) -> Put:
        """The column that is called `name`, once the query's columns are given `names`."""
        item = Item(name, [([name], True, NO_EXCERPT)])
        return Put(Select([Source(query, columns=names)], [item]))

    def _where(self, node: exp.Expr) -> Term:
        return self._terms.of([node.args.get("where"), node.args.get("order")], direct=False)

    def _columns(self, names: list[exp.Expr]) -> list[Item | Star]:
        paths = ((name.name, self._terms.path(name), self._terms.excerpt(name)) for name in names)
        return [Item(name, [(path, True, ("", at[1]))], True) for name, path, at in paths]

    def _listed(self, holder: exp.Expr | None) -> list[str]:
        """The names in a column list."""
        listed = holder.expressions if isinstance(holder, (exp.Schema, exp.Tuple)) else []
        names = [
            one.this if isinstance(one, (exp.Column, exp.ColumnDef)) else one for one in listed
        ]
        return self._habits.declared([one for one in names if isinstance(one, exp.Identifier)])


def _conditions(node: exp.MultitableInserts, insert: exp.Insert) -> list[exp.Expr]:
    """What decides whether a row goes to this target. A WHEN holds until the next one."""
    before: list[exp.Expr] = []
    for branch in node.expressions:
        if isinstance(branch, exp.ConditionalInsert) and branch.expression:
            before.append(branch.expression)
        if branch.this is insert:
            every = node.text("kind").upper() == "FIRST" or branch.args.get("else_")
            return before if every else before[-1:]
    return []
