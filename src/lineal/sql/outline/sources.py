"""Outline a FROM clause: tables, files, subqueries, functions, joins and pivots."""

from collections.abc import Callable
from typing import Literal

from sqlglot import exp

from lineal.sql.habits import Habits
from lineal.sql.outline.parts import Call, File, Query, Source, Table
from lineal.sql.outline.pivots import outline_pivot
from lineal.sql.outline.terms import Terms
from lineal.sql.reads import function_name, reads_of_table

# The columns of functions that have no others.
_COLUMNS = {
    "flatten": ("seq", "key", "path", "index", "value", "this"),
    "split_to_table": ("seq", "index", "value"),
    "strtok_split_to_table": ("seq", "index", "value"),
    "string_split": ("value",),
    "open_j_s_o_n": ("key", "value", "type"),
    "json_each_text": ("key", "value"),
    "jsonb_each": ("key", "value"),
    "jsonb_each_text": ("key", "value"),
    "json_array_elements": ("value",),
    "json_array_elements_text": ("value",),
    "jsonb_array_elements": ("value",),
    "jsonb_array_elements_text": ("value",),
}
# Options with which a file's columns are not those of its header.
_RENAMING = frozenset({"header", "skip", "filename", "normalize_names", "union_by_name"})
_SIDES: dict[str, Literal["right", "full"]] = {"RIGHT": "right", "FULL": "full"}


class Sources:
    """`query` outlines a subquery."""

    def __init__(self, habits: Habits, terms: Terms, query: Callable[[exp.Expr], Query]) -> None:
        self._habits, self._terms, self._query = habits, terms, query

    def of_query(self, select: exp.Expr) -> list[Source]:
        clause = select.args.get("from_")
        sources = self.joined(clause.this) if clause else []
        sources += map(self._join, select.args.get("joins") or ())
        sources += map(self.one, select.args.get("laterals") or ())
        for pivot in select.args.get("pivots") or ():
            sources = [self._pivoted(sources, pivot)]
        return sources

    def of_change(self, change: exp.Expr) -> list[Source]:
        """The target of an UPDATE, DELETE, INSERT or MERGE, and the tables that it looks at."""
        target = change.this or change.args["tables"][0]
        own = self.joined(target.this if isinstance(target, exp.Schema) else target)
        using = change.args.get("using") or []
        tables = using if isinstance(using, list) else [using]
        others = self.of_query(change) + [one for table in tables for one in self.joined(table)]
        # T-SQL and MySQL name the target again among the others.
        name = own[0].what
        if isinstance(name, Table) and not own[0].alias and len(own) == 1:
            last = name.name[-1].lower()
            if any(last == name_of(one) for one in others):
                return others
        return own + others

    def joined(self, node: exp.Expr) -> list[Source]:
        joins = node.args.get("joins")
        return [self.one(node), *map(self._join, joins)] if joins else [self.one(node)]

    def _join(self, join: exp.Join) -> Source:
        get, joined = join.args.get, self.joined(join.this)
        source = Source(joined) if joined[1:] else joined[0]
        if (on := get("on")) or get("using") or get("method") or get("match_condition"):
            source = source._replace(
                on=self._terms.of((on, get("match_condition")), direct=False),
                using=[self._terms.path(key)[-1] for key in get("using") or ()],
                natural=join.method == "NATURAL",
                side="semi" if join.kind in ("SEMI", "ANTI") else _SIDES.get(join.side, "left"),
                line=self._terms.excerpt(join)[1] if not on else 0,
            )
        for pivot in get("pivots") or ():
            source = self._pivoted([source], pivot)
        return source

    def one(self, node: exp.Expr) -> Source:
        if isinstance(node, exp.Pivot):
            return self._pivoted(self.joined(node.this), node)
        alias, columns = self._alias(node)
        if isinstance(node, exp.Table):
            source = self._table(node, alias, columns)
        elif isinstance(node, exp.Subquery):
            inner = node.this
            # Brackets around tables, unlike those around a query, do not hide their names.
            only_joins = isinstance(inner, (exp.Table, exp.Subquery)) and not node.args.get("order")
            what = self.joined(inner) if only_joins else self._query(inner)
            source = Source(what, alias, columns, lateral=self._habits.dialect == "duckdb")
        elif isinstance(node, (exp.Query, exp.Values)):
            source = Source(self._query(node), alias, columns, lateral=True)
        elif isinstance(node, (exp.Lateral, exp.TableFromRows, exp.Stream)):
            source = self._lateral(node, alias, columns)
        elif isinstance(node, exp.AtIndex):
            call = Call("unnest", [self._terms.of([node.this])], counter=node.expression.name)
            source = Source(call._replace(columns=(node.this.alias,)), lateral=True)
        else:
            source = self._called(node, alias, columns)
        for pivot in node.args.get("pivots") or ():
            source = self._pivoted([source], pivot)
        return source

    def in_select_list(self, node: exp.Expr, alias: str) -> Source | None:
        """A function in a select list that gives several columns, or names its own."""
        if isinstance(node, exp.Aliases):
            return self._called(node.this, alias, self._habits.declared(node.expressions))
        if isinstance(node, (exp.Explode, exp.Inline, exp.Stack)):
            return self._called(node, alias, [])
        return None

    def _alias(self, node: exp.Expr) -> tuple[str, list[str]]:
        alias = node.args.get("alias")
        if not isinstance(alias, exp.TableAlias):
            return "", []
        names = [one.this if isinstance(one, exp.ColumnDef) else one for one in alias.columns]
        return alias.name.lower(), self._habits.declared(names) if names else []

    def _table(self, table: exp.Table, alias: str, columns: list[str]) -> Source:
        names, paths = reads_of_table(table)
        if len(names) == 1:
            bare = isinstance(table.this, exp.Identifier) and (
                len(names[0]) == 1 or table.db == "recurring"
            )
            key = self._habits.key(table.this) if bare and names[0][0][0] != "#" else ""
            return Source(Table(names[0], key), alias, columns)
        if paths:
            return Source(_file(table.this, paths), alias, columns)
        if calls := table.args.get("rows_from"):
            arguments = [self._terms.of([one.this or one.expressions]) for one in calls]
            return Source(Call("unnest", arguments), alias, columns, lateral=True)
        return self._called(table.this or table, alias, columns, table)

    def _lateral(self, node: exp.Expr, alias: str, columns: list[str]) -> Source:
        inner = node.this
        if not isinstance(inner, (exp.Subquery, exp.Unnest)):
            return self._called(inner, alias, columns, node)
        source = self.one(inner)
        columns = columns or list(source.columns)
        return source._replace(alias=alias or source.alias, columns=columns, lateral=True)

    def _called(
        self, call: exp.Expr, alias: str, columns: list[str], holder: exp.Expr | None = None
    ) -> Source:
        named = call.expression if isinstance(call, exp.Dot) else call
        function, dialect = function_name(named), self._habits.dialect
        if function == "explode":
            function = {"snowflake": "flatten", "duckdb": "unpack", "postgres": "unnest"}.get(
                dialect, function
            )
        own = call.find_all(exp.ColumnDef, exp.OpenJSONColumnDef, exp.JSONColumnDef)
        known = tuple(column.name for column in own) or _COLUMNS.get(function, ())
        if function == "generate_series":
            in_duckdb = "range" if call.args.get("is_end_exclusive") else function
            known = (in_duckdb if dialect == "duckdb" else alias or function,)
        offset = call.args.get("offset")
        counter = offset.name if isinstance(offset, exp.Identifier) else "ordinality" * bool(offset)
        if holder is not None and holder.args.get("ordinality"):
            counter = "ordinality"
        arguments = [
            self._terms.of([argument])
            for argument in call.iter_expressions()
            if argument.arg_key not in ("alias", "offset", "joins", "pivots")
            and not isinstance(argument, exp.Identifier)
        ]
        if isinstance(offset, exp.Identifier) and alias and columns:
            columns = [*columns, counter]
        if isinstance(named, exp.Anonymous) and function != "nodes":
            arguments = self._terms.arguments(named)
        elif isinstance(call, (exp.Column, exp.Dot)):
            arguments = [self._terms.of([call])]
        is_typed = bool(known) and not columns
        if function == "unnest" and dialect in ("bigquery", "redshift") and not (alias or is_typed):
            # The alias names each element, whose fields are columns too.
            return Source(
                Call(function, arguments, tuple(columns), True, counter, True), lateral=True
            )
        if function == "unnest" and dialect == "postgres" and alias.strip() and not columns:
            columns = [alias]
        made = Call(function, arguments, known, not known, counter)
        return Source(made, alias, columns, lateral=True)

    def _pivoted(self, sources: list[Source], pivot: exp.Pivot) -> Source:
        alias, columns = self._alias(pivot)
        alias = alias or name_of(sources[0])
        reshape = outline_pivot(pivot, self._habits, self._terms)
        return Source(sources, alias, columns, reshape, line=self._terms.excerpt(pivot)[1])


def name_of(source: Source) -> str:
    """What qualifies its columns: its alias, or else the last part of its table's name."""
    return source.alias or (source.what.name[-1].lower() if isinstance(source.what, Table) else "")


def _file(call: exp.Expr, paths: list[str]) -> File:
    options = {
        option.this.name.lower(): option.expression
        for option in call.iter_expressions()
        if isinstance(option, (exp.EQ, exp.PropertyEQ, exp.Kwarg))
    }
    listed = options.get("columns") or options.get("names") or options.get("column_names")
    if listed is not None:
        return File(tuple(paths), tuple(column.name for column in listed.expressions))
    header = options.get("header")
    if header is not None and header.sql().upper() in ("TRUE", "1"):
        del options["header"]
    return File(tuple(paths), plain=_RENAMING.isdisjoint(options))
