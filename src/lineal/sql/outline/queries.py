"""Outline a query: its CTEs, set operations and clauses."""

import re
from collections.abc import Collection, Sequence
from typing import Any, Literal

from sqlglot import exp

from lineal.sql.habits import Habits
from lineal.sql.outline.excerpts import Excerpts
from lineal.sql.outline.parts import (
    NO_EXCERPT,
    Branch,
    Combined,
    Cte,
    Excerpt,
    Item,
    Position,
    Query,
    Record,
    Select,
    Source,
    Star,
    Term,
    Values,
    With,
)
from lineal.sql.outline.sources import Sources
from lineal.sql.outline.terms import Terms
from lineal.sql.reads import recurses

EVERYTHING = Star(NO_EXCERPT)

_NAMED = (exp.Alias, exp.Column)
_GROUPS = frozenset({list, exp.Tuple, exp.Rollup, exp.Cube, exp.GroupingSets})
_BEFORE = ("where", "prewhere", "connect", "limit", "offset")
_ORDERS = ("order", "sort", "cluster", "distribute")
_NAMED_BY_POSITION = {"postgres": "column", "snowflake": "column", "redshift": "column"}


class Queries:
    def __init__(self, habits: Habits, excerpts: Excerpts, variables: Collection[str]) -> None:
        self.habits = habits
        self.terms = Terms(habits, excerpts, variables, self.of)
        self.sources = Sources(habits, self.terms, self.of)

    def of(self, node: exp.Expr) -> Query:
        terms = self.terms
        outer = terms.windows, terms.multipliers
        terms.windows = {w.name.lower(): w for w in node.args.get("windows") or ()}
        terms.multipliers = []
        query = self.within(node, self._body(node))
        terms.windows, terms.multipliers = outer
        return query

    def within(self, node: exp.Expr, query: Query, until: exp.Expr | None = None) -> Query:
        """`query` with the CTEs of `node`, or with those before `until`."""
        clause = node.args.get("with_")
        ctes = clause.expressions[: until.index if until else None] if clause else ()
        return With([self._cte(cte) for cte in ctes], query) if ctes else query

    def _cte(self, cte: exp.CTE) -> Cte:
        alias = cte.args["alias"]
        columns = self.habits.declared(alias.columns)
        recursive = recurses(cte, self.habits)
        return Cte(self.habits.key(alias.this), columns, self.of(cte.this), recursive)

    def _body(self, node: exp.Expr) -> Query:
        if isinstance(node, exp.Select):
            return self.select(node, self.sources.of_query(node))
        if isinstance(node, exp.SetOperation):
            return self._ordered(node, self._combined(node))
        if isinstance(node, exp.Subquery) and not node.args.get("joins"):
            return self._ordered(node, self.of(node.this))
        if isinstance(node, exp.Values):
            return self._values(node)
        if isinstance(node, (exp.Insert, exp.Update, exp.Delete, exp.Merge)):
            returning = node.args.get("returning")
            items = self.terms.items(returning.expressions) if returning else []
            where = self.terms.of([node.args.get("where")], direct=False)
            return Select(self.sources.of_change(node), items, where)
        return Select(self.sources.joined(node), [EVERYTHING])

    def select(self, node: exp.Expr, sources: list[Source]) -> Select:
        get, terms = node.args.get, self.terms
        if match := get("match"):
            sources = [self._matched(match, sources)]
        items, spread = self._items(node.expressions, sources)
        before = terms.of([*map(get, _BEFORE), *terms.multipliers], direct=False)
        group, distinct = get("group"), get("distinct")
        on = distinct.args.get("on") if distinct else None
        keys = [*_order_keys(node), *(on.expressions or [on] if on else ())]
        named = [key for key in keys if type(key) is exp.Column]
        others = [key for key in keys if type(key) is not exp.Column]
        others += filter(
            None, (get("having"), get("qualify"), *(group.args.values() if group else ()))
        )
        after = terms.of(named, direct=False) if named else None
        either = self._keys(others) if others else []
        if group and group.args.get("all"):
            either += self._ungrouped(node.expressions, items)
        if get("kind"):
            items = _as_one_value(node, items)
        whole_rows = self._whole_rows(node, keys, bool(distinct and not on))
        return Select(sources + spread, items, before, either, after, whole_rows)

    def _whole_rows(self, node: exp.Expr, keys: list[exp.Expr], distinct: bool) -> Excerpt | None:
        if distinct or (keys and type(keys[0]) is exp.Var):
            first = node.expressions[0] if node.expressions else node
            return "distinct" if distinct else "order by all", self.terms.excerpt(first)[1]
        return None

    def _items(
        self, nodes: Sequence[exp.Expr], sources: list[Source]
    ) -> tuple[list[Item | Star], list[Source]]:
        """A function that gives several columns is joined as if it stood in FROM."""
        items, spread = self.terms.items(nodes), list[Source]()
        for index, node in enumerate(nodes):
            if type(node) in _NAMED:
                continue
            if source := self.sources.in_select_list(node, f" {len(sources) + len(spread)}"):
                spread.append(source)
                items[index] = Star(NO_EXCERPT, [source.alias])
        return items, spread

    def _keys(self, nodes: list[Any]) -> Term:
        """Of GROUP BY or ORDER BY, where a number stands for an output."""
        term: Term = []
        for node in nodes:  # It grows by the members of groups.
            if type(node) in _GROUPS:
                nodes += node if type(node) is list else node.expressions
            elif type(node) is exp.Literal and node.is_int:
                term.append((Position(int(node.name), True), False, self.terms.excerpt(node)))
        return term + self.terms.of([n for n in nodes if type(n) not in _GROUPS], direct=False)

    def _ungrouped(self, nodes: Sequence[exp.Expr], items: list[Item | Star]) -> Term:
        """The keys of GROUP BY ALL."""
        term: Term = []
        for node, item in zip(nodes, items, strict=True):
            if isinstance(item, Star):
                term.append((item, False, ("group by all", item.excerpt[1])))
            elif not _aggregates(node):
                term += ((what, False, ("group by all", at[1])) for what, _, at in item.term)
        return term

    def _ordered(self, node: exp.Expr, query: Query) -> Query:
        if not (keys := _order_keys(node)):
            return query
        whole_rows, after = self._whole_rows(node, keys, False), self._keys(keys)
        return Select([Source(query)], [EVERYTHING], after=after, distinct=whole_rows)

    def _combined(self, node: exp.SetOperation) -> Query:
        # A long UNION is a deep tree, so this does not recurse.
        chain = [node]
        while isinstance(left := chain[-1].this, exp.SetOperation) and not _has_clauses(left):
            chain.append(left)
        first, branches = self.of(chain[-1].this), list[Branch]()
        for operation in reversed(chain):
            branch = self._branch(operation)
            if isinstance(operation, exp.Intersect) and branches and self._binds_tighter():
                branches[-1] = branches[-1]._replace(query=Combined(branches[-1].query, [branch]))
            else:
                branches.append(branch)
        return Combined(first, branches)

    def _binds_tighter(self) -> bool:
        """The parser takes set operations from left to right. Most databases do INTERSECT first."""
        return self.habits.dialect not in ("oracle", "sqlite")

    def _branch(self, node: exp.SetOperation) -> Branch:
        adds = isinstance(node, exp.Union) and not node.args.get("distinct")
        kind: Literal["all", "compare", "except"] = (
            "except" if isinstance(node, exp.Except) else "all" if adds else "compare"
        )
        by_name: Literal["", "either", "left", "both"] = ""
        if node.args.get("by_name"):
            by_name = (
                "left" if node.side == "LEFT" else "both" if node.kind == "INNER" else "either"
            )
        line = self.terms.excerpt(node.expression)[1]
        return Branch(self.of(node.expression), kind, by_name, (node.key, line))

    def _values(self, node: exp.Values) -> Values:
        rows = [
            row.expressions if isinstance(row, exp.Tuple) else [row] for row in node.expressions
        ]
        prefix = _NAMED_BY_POSITION.get(self.habits.dialect, "col")
        first = 0 if self.habits.dialect == "duckdb" else 1
        columns = enumerate(zip(*rows, strict=False), first)
        return Values([Item(f"{prefix}{n}", self.terms.of(column)) for n, column in columns])

    def _matched(self, match: exp.MatchRecognize, sources: list[Source]) -> Source:
        """MATCH_RECOGNIZE, in which a pattern's variables stand for the input's rows."""
        get, terms = match.args.get, self.terms
        variables = set(re.findall(r"\w+", match.text("pattern").lower()))

        def plain(term: Term) -> Term:
            return [
                (what[1:], direct, at)
                if isinstance(what, list) and what[1:] and what[0].lower() in variables
                else (what, direct, at)
                for what, direct, at in term
            ]

        keys = get("partition_by") or []
        items = terms.items(keys)
        if match.text("rows").upper().startswith("ALL"):
            items = [EVERYTHING]
        measures = terms.items([one.this for one in get("measures") or ()])
        items += (Item(one.name, plain(one.term)) for one in measures if isinstance(one, Item))
        before = plain(terms.of([*keys, get("order"), *(get("define") or ())], direct=False))
        return Source(Select(sources, items, before), match.alias.lower())


def _as_one_value(select: exp.Expr, items: list[Item | Star]) -> list[Item | Star]:
    """SELECT AS STRUCT or AS VALUE. Where a table is wanted, its fields are the columns."""
    holder = select.parent
    holder = holder.parent if isinstance(holder, exp.Subquery) else holder
    is_table = isinstance(holder, (exp.DDL, exp.CTE, exp.From, exp.Join))
    if select.text("kind").upper() == "STRUCT":
        return items if is_table else [Item("", [(Record(items), True, NO_EXCERPT)])]
    return [
        Star(NO_EXCERPT, of=one.term) if is_table and isinstance(one, Item) else one
        for one in items
    ]


def _has_clauses(node: exp.Expr) -> bool:
    return any(map(node.args.get, ("with_", *_ORDERS)))


def _order_keys(node: exp.Expr) -> list[exp.Expr]:
    orders = filter(None, map(node.args.get, _ORDERS))
    return [k.this if type(k) is exp.Ordered else k for order in orders for k in order.expressions]


def _aggregates(node: exp.Expr) -> bool:
    parts = node.walk(prune=lambda part: isinstance(part, exp.Query))
    return any(isinstance(part, (exp.AggFunc, exp.Window)) for part in parts)
