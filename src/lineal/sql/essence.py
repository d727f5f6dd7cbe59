"""Reduce SQL to what it computes, so that two spellings of one statement compare as equal.

Layout, comments, case, needless quotes and tables' aliases are no part of that. Columns are told
apart by name alone, which takes no schema, and errs towards a difference.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from sqlglot import exp

from lineal.model.stamps import digest
from lineal.sql import SURPRISES
from lineal.sql.habits import Habits, habits_of
from lineal.sql.text.statements import parse_script

# dbt pastes an ephemeral model into its readers as a CTE whose name begins so.
INLINED = "__dbt__cte__"

_PIECE = re.compile(r"""('(?:[^']|'')*'|"[^"]*")|--[^\n]*|/\*.*?\*/|\{#.*?#\}|(\w+|\S)""", re.S)
_OF_COLUMNS = (exp.ColumnDef, exp.Drop, exp.RenameColumn, exp.AlterColumn)


@dataclass(slots=True)
class Essence:
    """Digests: of what decides the rows, and by name of each value that is computed."""

    rows: list[str] = field(default_factory=list)
    values: dict[str, str] = field(default_factory=dict)
    # Every name that it uses as a column.
    used: set[str] = field(default_factory=set)


def essence_of(statements: Iterable[tuple[str, str]], tables: Mapping[str, str] = {}) -> Essence:
    """Each comes with its dialect. `tables` gives a lasting name for a dotted one in lower case."""
    essence = Essence()
    for sql, dialect in statements:
        for parsed in parse_script(sql, dialect):
            try:
                if parsed.tree is not None:
                    _take(parsed.tree, habits_of(dialect), tables, essence)
                    continue
            except SURPRISES:
                pass
            essence.rows.append(words_of(parsed.text))
    return essence


def words_of(text: str) -> str:
    """For what has no tree, such as a template: all but layout, comments and case."""
    return " ".join(one for kept, word in _PIECE.findall(text) if (one := kept or word.lower()))


def _take(tree: exp.Expr, habits: Habits, tables: Mapping[str, str], essence: Essence) -> None:
    actions = tree.args.get("actions") if isinstance(tree, exp.Alter) else None
    # What these do shows in the table's columns.
    if actions and all(isinstance(action, _OF_COLUMNS) for action in actions):
        return
    _respell(tree, habits)
    _name_tables(tree, tables)
    for select in tree.find_all(exp.Select):
        _spell_keys(select)
    if isinstance(tree, exp.Create) and isinstance(tree.this, exp.Schema):
        for column in [one for one in tree.this.expressions if isinstance(one, exp.ColumnDef)]:
            _define(column.name, column.pop().args.get("constraints") or [], essence)
    listed = tree.this.expressions if isinstance(tree.this, exp.Schema) else []
    if not isinstance(tree, (exp.Create, exp.Insert)):
        _query(tree, essence)
    elif tree.expression is not None:
        names = [one.name for one in listed if isinstance(one, exp.Identifier)]
        is_by_name = isinstance(tree, exp.Create) and not names
        _ctes(tree, essence)
        if _query(tree.expression, essence, None if is_by_name else names) and names:
            tree.this.set("expressions", [])
    if isinstance(tree, exp.Create):
        tree.set("replace", False)
    essence.rows.append(_text(tree))


def _respell(tree: exp.Expr, habits: Habits) -> None:
    """Choose one of each pair of spellings that a linter would swap."""
    for node in list(tree.walk()):
        if isinstance(node, exp.Identifier):
            node.set("this", habits.shown(habits.key(node)))
            node.set("quoted", False)
        elif isinstance(node, exp.Anonymous) and isinstance(node.this, str):
            node.set("this", node.this.lower())
        elif isinstance(node, exp.Join) and node.kind in ("INNER", "OUTER"):
            node.set("kind", None)
        elif isinstance(node, exp.Ordered) and not node.args.get("desc"):
            node.set("desc", None)
        elif isinstance(node, exp.Count) and isinstance(node.this, exp.Literal):
            node.set("this", exp.Star())
        elif isinstance(node, exp.Case) and isinstance(node.args.get("default"), exp.Null):
            node.set("default", None)


def _name_tables(tree: exp.Expr, tables: Mapping[str, str]) -> None:
    """A column is qualified by its table's own name, or not at all if that is the first."""
    for cte in [cte for cte in tree.find_all(exp.CTE) if cte.alias.startswith(INLINED)]:
        clause = cte.parent
        cte.pop()
        if clause and not clause.expressions:
            clause.pop()
    labels: dict[int, dict[str, str]] = {}
    for select in list(tree.find_all(exp.Select)):
        own, seen = labels.setdefault(id(select), {}), Counter[str]()
        holders = filter(None, (select.args.get("from_"), *(select.args.get("joins") or ())))
        for source in (holder.this for holder in holders):
            known, name = source.alias_or_name, "subquery"
            if isinstance(source, exp.Table) and isinstance(source.this, exp.Identifier):
                name = ".".join(part.name for part in source.parts)
                name = tables.get(name.lower(), name)
                for key, value in (("this", exp.Var(this=name)), ("db", None), ("catalog", None)):
                    source.set(key, value)
            elif not isinstance(source, exp.Subquery):
                continue
            own[known] = f"{name} {seen[name]}" if own else ""
            seen[name] += 1
            if not source.alias_column_names:
                source.set("alias", None)
    for column in [one for one in tree.find_all(exp.Column) if one.table]:
        scope, levels = column.find_ancestor(exp.Select), ""
        while scope and column.table not in labels[id(scope)]:
            scope, levels = scope.find_ancestor(exp.Select), f"{levels}^"
        if scope:
            label = levels + labels[id(scope)][column.table]
            column.set("table", exp.Var(this=label) if label else None)
            column.set("db", None)
            column.set("catalog", None)
    for equal in reversed(list(tree.find_all(exp.EQ))):
        if equal.find_ancestor(exp.Join, exp.Where) and _text(equal.left) > _text(equal.right):
            left, right = equal.left, equal.right
            equal.set("this", right)
            equal.set("expression", left)


def _spell_keys(select: exp.Select) -> None:
    """In GROUP BY and ORDER BY, a number stands for the item at that place."""
    items = select.expressions
    clauses = filter(None, map(select.args.get, ("group", "order")))
    for key in [key for clause in clauses for key in clause.expressions]:
        key = key.this if isinstance(key, exp.Ordered) else key
        if key.is_int and 0 < key.to_py() <= len(items) and not select.is_star:
            key.replace(items[key.to_py() - 1].unalias().copy())


def _ctes(node: exp.Expr, essence: Essence) -> None:
    clause = node.args.get("with_")
    for cte in clause.expressions if clause else ():
        _query(cte.this, essence, cte.alias_column_names or None)


def _query(node: exp.Expr, essence: Essence, names: list[str] | None = None) -> bool:
    """Move its named items from the tree to `values`. Returns whether they all went.

    `names` are those that the items get by position. Empty: those are not known.
    """
    _ctes(node, essence)
    if isinstance(node, exp.Subquery):
        return _query(node.this, essence, names)
    if isinstance(node, exp.SetOperation):
        if names is None and not node.args.get("by_name"):
            names = [] if node.is_star else [one.output_name for one in node.selects]
        return _query(node.this, essence, names) & _query(node.expression, essence, names)
    if not isinstance(node, exp.Select):
        _shape(node.iter_expressions(), essence)
        return False
    joins = node.args.get("joins") or []
    for holder in filter(None, (node.args.get("from_"), *joins)):
        if isinstance(holder.this, exp.Subquery):
            _query(holder.this, essence, holder.this.alias_column_names or None)
    _shape([node.args.get("from_"), *joins, node.args.get("where")], essence)
    items, kept = node.expressions, list[exp.Expr]()
    if names is not None and (len(names) != len(items) or node.is_star):
        names = [""] * len(items)
    for place, item in enumerate(items):
        value = item.unalias()
        is_named = isinstance(item, (exp.Alias, exp.Column)) and not item.is_star
        name = names[place] if names else item.output_name if is_named else ""
        if not name:
            kept.append(item)
        elif not (isinstance(value, exp.Column) and value.name == name and not value.table):
            _define(name, [value], essence)
    node.set("expressions", kept)
    later = ("group", "having", "qualify", "order", "distinct")
    _shape([*kept, *map(node.args.get, later), *(node.args.get("windows") or ())], essence)
    return not kept


def _define(name: str, parts: list[exp.Expr], essence: Essence) -> None:
    if parts:
        made = [*map(_text, parts)], _inputs(parts, essence)
        essence.values[name.lower()] = digest(essence.values.get(name.lower()), made)


def _shape(parts: Iterable[exp.Expr | None], essence: Essence) -> None:
    essence.rows += _inputs(filter(None, parts), essence)


def _inputs(parts: Iterable[exp.Expr], essence: Essence) -> list[str]:
    names = {column.name.lower() for part in parts for column in part.find_all(exp.Column)}
    essence.used |= names
    return [essence.values[name] for name in sorted(names & essence.values.keys())]


def _text(node: exp.Expr) -> str:
    """Of the tree itself, since to write SQL would drop what a dialect cannot say."""
    pieces, todo = list[str](), list[object]([node])
    while todo:
        one = todo.pop()
        if isinstance(one, exp.Expr):
            pieces.append(f"({one.key}")
            todo.append(")")
            for key, value in sorted(one.args.items()):
                todo += (value, key) if value or value == "" else ()
        elif isinstance(one, list):
            todo += one
        else:
            pieces.append(repr(one))
    return digest(pieces)
