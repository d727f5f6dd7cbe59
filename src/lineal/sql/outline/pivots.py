"""Outline PIVOT and UNPIVOT, in the standard's form and in DuckDB's."""

from itertools import product

from sqlglot import exp

from lineal.sql.habits import Habits
from lineal.sql.outline.parts import Path, Pivot, Star, Unpivot
from lineal.sql.outline.terms import Terms


def outline_pivot(node: exp.Pivot, habits: Habits, terms: Terms) -> Pivot | Unpivot:
    return _unpivot(node, habits, terms) if node.unpivot else _pivot(node, terms)


def _pivot(node: exp.Pivot, terms: Terms) -> Pivot:
    keys = node.fields or node.expressions
    values = node.expressions if node.fields else node.args.get("using") or []
    names: list[str] | None = [name.name for name in node.args.get("columns") or ()]
    if not all(map(_is_listed, keys)):
        names = None
    elif not names:
        suffixes = [v.alias or (terms.excerpt(v)[0] if values[1:] else "") for v in values] or [""]
        labels = ([value.alias_or_name for value in key.expressions] for key in keys)
        names = ["_".join(filter(None, parts)) for parts in product(*labels, suffixes)]
    group = node.args.get("group")
    return Pivot(
        keys=terms.of((key.this if isinstance(key, exp.In) else key for key in keys), direct=False),
        values=[terms.of([value]) for value in values] or [[]],
        names=names,
        groups=terms.items(group.expressions) if group else None,
    )


def _is_listed(key: exp.Expr) -> bool:
    values = key.expressions if isinstance(key, exp.In) else []
    return bool(values) and not any(isinstance(v, (exp.PivotAny, exp.Query)) for v in values)


def _unpivot(node: exp.Pivot, habits: Habits, terms: Terms) -> Unpivot:
    def names(nodes: list[exp.Expr]) -> list[str]:
        each = (one for node in nodes for one in _members(node))
        return habits.declared([one.this if isinstance(one, exp.Column) else one for one in each])

    def column(one: exp.Expr) -> Path | Star:
        inner = one.find(exp.Columns, exp.Star, exp.Column) or one
        return terms.star(inner) or terms.path(inner)

    into = node.args.get("into")
    if node.fields:
        labels, values = names([key.this for key in node.fields]), names(node.expressions)
        groups = [group for key in node.fields for group in key.expressions]
    else:
        labels = names([into.this]) if into else ["name"]
        values, groups = names(into.expressions) if into else ["value"], node.expressions
    return Unpivot(
        labels=labels,
        values=values,
        groups=[[column(one) for one in _members(group)] for group in groups],
        values_first=bool(node.args.get("value_columns_first")),
        keeps_nulls=bool(node.args.get("include_nulls")),
    )


def _members(node: exp.Expr) -> list[exp.Expr]:
    node = node.this if isinstance(node, exp.Alias) else node
    return node.expressions if isinstance(node, exp.Tuple) else [node.unnest()]
