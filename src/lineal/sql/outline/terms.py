"""Outline an expression: the columns and subqueries that it uses, and whether their values flow."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

from sqlglot import exp

from lineal.sql.habits import Habits
from lineal.sql.outline.excerpts import Excerpts
from lineal.sql.outline.parts import (
    NO_EXCERPT,
    Apply,
    Excerpt,
    Exists,
    Field,
    Item,
    Path,
    Perhaps,
    Position,
    Query,
    Record,
    Star,
    Term,
)
from lineal.sql.outline.patterns import NAME_TESTS, chosen_by, like_pattern, pattern_of
from lineal.sql.reads import LEAVES
from lineal.sql.structs import fields_of

_NOTHING = LEAVES | {exp.DataType, exp.JSONPath}
# Arguments that choose or order values, and are not themselves in the result.
_INDIRECT: dict[type, tuple[str, ...]] = {
    exp.If: ("this",),
    exp.Case: ("this",),
    exp.Nvl2: ("this",),
    exp.Nullif: ("expression",),
    exp.Filter: ("expression",),
    exp.ArrayFilter: ("expression",),
    exp.ArraySort: ("expression",),
    exp.Order: ("expressions",),
    exp.Limit: ("expression",),
    exp.HavingMax: ("expression",),
    exp.ArgMax: ("expression", "count"),
    exp.ArgMin: ("expression", "count"),
    exp.Lag: ("offset",),
    exp.Lead: ("offset",),
    exp.NthValue: ("offset",),
    exp.Window: ("partition_by", "order", "spec"),
}
_MOST_PARAMETERS = 16
_GIVES_ROWS = re.compile(
    r"jsonb?_(array_elements|each|object_keys)\w*|regexp_(split_to_table|matches)|string_to_table"
    r"|generate_subscripts|jsonb_path_query|(pos)?explode_outer|inline_outer",
    re.I,
)
_ROW_FUNCTIONS = (exp.Explode, exp.Inline, exp.Stack, exp.ExplodingGenerateSeries)
_QUERIES = (exp.Select, exp.Subquery, exp.Union, exp.Except, exp.Intersect, exp.Values)


class _Walk:
    """The nodes' arguments that are still to be visited, and what was found so far."""

    __slots__ = ("direct", "indirect", "uses")

    def __init__(self) -> None:
        self.direct: list[Any] = []
        self.indirect: list[Any] = []
        self.uses: Term = []

    def add(self, nodes: Iterable[object], direct: bool) -> None:
        (self.direct if direct else self.indirect).extend(nodes)


class Terms:
    """`query` outlines a subquery."""

    def __init__(
        self,
        habits: Habits,
        excerpts: Excerpts,
        variables: Collection[str],
        query: Callable[[exp.Expr], Query],
    ) -> None:
        self._habits, self._excerpts, self._query = habits, excerpts, query
        self._variables = variables
        # The named windows of the query at hand.
        self.windows: dict[str, exp.Expr] = {}
        # Arguments of the functions in its select list that multiply its rows.
        self.multipliers: list[exp.Expr] = []
        self._each: Star | None = None

    def of(self, nodes: Iterable[object], *, direct: bool = True) -> Term:
        walk = _Walk()
        uses, todo = walk.uses, walk.direct if direct else walk.indirect
        todo += nodes
        while True:
            for node in todo:
                kind = type(node)
                if kind in _NOTHING:
                    continue
                if kind is exp.Column:
                    name = node.args["this"]
                    if type(name) is exp.Identifier:
                        at = self._excerpts.at(name.meta_get("start", 0))
                        uses.append((self._path(node, name), direct, at))
                    else:
                        todo.append(name)
                elif kind is list:
                    todo += node
                elif kind in _SPECIAL:
                    _SPECIAL[kind](self, node, direct, walk)
                elif isinstance(node, exp.Expr):
                    todo += node.args.values()
            if not (direct and walk.indirect):
                return uses
            todo, direct = walk.indirect, False

    def items(self, nodes: Sequence[exp.Expr]) -> list[Item | Star]:
        names = self._habits.declared([_naming(node) for node in nodes])
        return list(map(self._item, nodes, names))

    def _item(self, node: exp.Expr, name: str) -> Item | Star:
        inner = node.args["this"] if type(node) is exp.Alias else node
        if type(inner) is exp.Column and type(own := inner.args["this"]) is exp.Identifier:
            path = self._path(inner, own)
            if inner is node and len(path) < 3:
                at = self._excerpts.line(own.meta_get("line", 0))
            else:
                at = self._excerpts.at(own.meta_get("start", 0))
            return Item(name, [(path, True, at)], True)
        if type(node) is exp.EQ and node.this.is_string and self._habits.dialect == "tsql":
            name, inner = node.this.name, node.expression
        if inner is node and (star := self.star(node)):
            return star
        outer, self._each = self._each, None
        term = self.of([inner])
        each, self._each = self._each, outer
        name = name if name or each else self._made_up_name(node)
        return Item(name, term, type(inner) is exp.Struct, each)

    def _path(self, column: exp.Expr, name: exp.Expr) -> Path:
        """As `path`, and quicker for the usual kinds."""
        args, spelling = column.args, self._habits.spelling
        if (table := args.get("table")) is None:
            return [spelling(name)]
        return self.path(column) if args.get("db") else [spelling(table), spelling(name)]

    def _made_up_name(self, node: exp.Expr) -> str:
        while self._habits.names_by_function and isinstance(node, _WRAPPERS):
            node = node.this
            if name := _naming(node):
                return self._habits.declared([name])[0]
        if self._habits.names_by_function and isinstance(node, exp.Func):
            return (node.name if isinstance(node, exp.Anonymous) else node.sql_name()).lower()
        return self.excerpt(node)[0] or "?column?"

    def arguments(self, call: exp.Expr) -> list[Term]:
        """Where some are given by name, any may stand for any parameter."""
        if any(isinstance(one, (exp.PropertyEQ, exp.Kwarg)) for one in call.expressions):
            return [self.of(call.expressions)] * _MOST_PARAMETERS
        return [self.of([argument]) for argument in call.expressions]

    def path(self, column: exp.Expr) -> Path:
        parts = column.parts if isinstance(column, exp.Column) else [column]
        return [self._habits.spelling(part) for part in parts if not isinstance(part, exp.Star)]

    def excerpt(self, node: exp.Expr) -> Excerpt:
        """The text around the outermost part of `node` whose place is known."""
        for part in node.bfs():
            if (start := part.meta_get("start")) is not None:
                return self._excerpts.at(start)
        return NO_EXCERPT

    def star(self, node: exp.Expr) -> Star | None:
        """The columns that `node` stands for, if it is not a single value."""
        if isinstance(node, exp.Star):
            return self._modified(node, Star(self.excerpt(node)))
        if isinstance(node, exp.Column):
            if type(star := node.this) is not exp.Star:
                return None
            return self._modified(star, Star(self.excerpt(node), self.path(node)))
        if isinstance(node, exp.Dot) and isinstance(node.expression, exp.Star):
            star = Star(self.excerpt(node), of=self.of([node.this]))
            return self._modified(node.expression, star)
        if isinstance(node, NAME_TESTS) and (every := self.star(node.this)):
            return every._replace(pattern=pattern_of(node))
        if isinstance(node, exp.Columns):
            return self.star(node.this) or Star(self.excerpt(node), pattern=chosen_by(node.this))
        return None

    def _modified(self, node: exp.Star, star: Star) -> Star:
        if not any(node.args.values()):
            return star
        get, declared = node.args.get, self._habits.declared
        like = get("ilike")
        return star._replace(
            exclude=[self.path(column) for column in get("except_") or ()],
            replace=[Item(one.alias, self.of([one])) for one in get("replace") or ()],
            rename=[(a.this.name, declared([a.args["alias"]])[0]) for a in get("rename") or ()],
            pattern=f"(?i){like_pattern(like.name)}" if like else None,
        )

    def _chooses(self, node: exp.Expr, direct: bool, walk: _Walk) -> None:
        indirect = _INDIRECT[type(node)] if direct else node.args
        for key, value in node.args.items():
            (walk.indirect if key in indirect else walk.direct).append(value)

    def _window(self, node: exp.Expr, direct: bool, walk: _Walk) -> None:
        self._chooses(node, direct, walk)
        seen: set[str] = set()
        while (name := node.text("alias").lower()) in self.windows and name not in seen:
            seen.add(name)
            node = self.windows[name]
            self._chooses(node, False, walk)

    def _within_group(self, node: exp.Expr, direct: bool, walk: _Walk) -> None:
        # A percentile is one of the values that it orders. A list is only put in their order.
        picks = not (isinstance(node.this, exp.GroupConcat) or node.this.find(exp.Column))
        walk.add([node.this], direct)
        walk.add(node.expression.iter_expressions(), direct and picks)

    def _decode(self, node: exp.Expr, direct: bool, walk: _Walk) -> None:
        first, *rest = node.expressions
        default = [rest.pop()] if len(rest) % 2 else []
        walk.add([first, *rest[::2]], False)
        walk.add([*rest[1::2], *default], direct)

    def _count(self, node: exp.Expr, direct: bool, walk: _Walk) -> None:
        walk.add((child for child in node.iter_expressions() if not child.is_star), direct)

    def _subquery(self, node: exp.Expr, direct: bool, walk: _Walk) -> None:
        walk.uses.append((self._query(node), direct, NO_EXCERPT))

    def _exists(self, node: exp.Expr, direct: bool, walk: _Walk) -> None:
        if isinstance(node.this, _QUERIES):
            walk.uses.append((Exists(self._query(node.this)), False, NO_EXCERPT))
        else:
            walk.add(node.iter_expressions(), direct)

    def _stars(self, node: exp.Expr, direct: bool, walk: _Walk) -> None:
        parent = node.parent
        star = self.star(parent if isinstance(parent, exp.Column) else node)
        assert star is not None
        walk.uses.append((star, direct, star.excerpt))
        if isinstance(node, exp.Columns) and not node.args.get("unpack"):
            self._each = star

    def _dot(self, node: exp.Expr, direct: bool, walk: _Walk) -> None:
        left, right = node.this, node.expression
        if isinstance(right, exp.Star):
            self._stars(node, direct, walk)
        elif not isinstance(right, exp.Identifier):
            names = [left] if isinstance(left, exp.Identifier) else []
            if isinstance(left, exp.Dot) and isinstance(left.this, exp.Identifier):
                names = [left.this, left.expression]
            if names:
                path = [self._habits.spelling(name) for name in names]
                walk.uses.append((Perhaps(path), direct, self.excerpt(left)))
            walk.add([right] if names else [left, right], direct)
        else:
            walk.uses.append((Field(self.of([left]), right.name), direct, self.excerpt(right)))

    def _subscript(self, node: exp.Expr, direct: bool, walk: _Walk) -> None:
        key = node.expressions[0] if node.expressions else node.expression
        if key is not None and key.is_string:
            walk.uses.append((Field(self.of([node.this]), key.name), direct, self.excerpt(key)))
        else:
            walk.add([node.this], direct)
            walk.add([*node.expressions, node.expression], False)

    def _struct(self, node: exp.Expr, direct: bool, walk: _Walk) -> None:
        items = [
            Item(one.name, self.of([one.expression]))
            if isinstance(one, exp.PropertyEQ)
            else self.star(one) or Item(one.output_name, self.of([one]))
            for one in node.expressions
        ]
        walk.uses.append((Record(items), direct, NO_EXCERPT))

    def _cast(self, node: exp.Expr, direct: bool, walk: _Walk) -> None:
        """A cast of a row gives names to its fields."""
        value, fields = node.this, node.args["to"].expressions
        if (
            type(value) is not exp.Struct
            or len(fields) != len(value.expressions)
            or value.find(exp.PropertyEQ)
        ):
            walk.add([value, node.args.get("default")], direct)
            return
        pairs = zip(fields, value.expressions, strict=True)
        items: list[Item | Star] = [Item(field.name, self.of([one])) for field, one in pairs]
        walk.uses.append((Record(items), direct, NO_EXCERPT))

    def _from_json(self, node: exp.Expr, direct: bool, walk: _Walk) -> None:
        """Spark's names the fields that it takes out."""
        text, schema = self.of([node.this]), node.text("expression")
        fields = fields_of(schema) or (
            [] if "<" in schema.partition(" ")[0] else fields_of(f"struct<{schema}>")
        )
        if not fields:
            walk.add([node.this], direct)
            return
        walk.uses.append((Record([Item(name, text) for name, _ in fields]), direct, NO_EXCERPT))

    def _lambda(self, node: exp.Expr, direct: bool, walk: _Walk) -> None:
        key = node.this
        while isinstance(key, (exp.Binary, exp.Cast)):
            key = key.this
        if len(node.expressions) == 1 and key.is_string and not self._uses_parameter(node):
            # As an argument, DuckDB's `j -> 'key'` parses as a lambda.
            name = node.expressions[0]
            walk.uses.append((Perhaps([self._habits.spelling(name)]), direct, self.excerpt(name)))
        self._bound(node.expressions, [node.this], direct, walk)

    def _uses_parameter(self, node: exp.Expr) -> bool:
        parameter = node.expressions[0].name
        return any(name.name == parameter for name in node.this.find_all(exp.Identifier))

    def _comprehension(self, node: exp.Expr, direct: bool, walk: _Walk) -> None:
        names = [node.expression, node.args.get("position")]
        walk.add([node.args["iterator"]], direct)
        self._bound(names, [node.this], direct, walk)
        self._bound(names, [node.args.get("condition")], False, walk)

    def _bound(
        self, names: list[exp.Expr | None], body: list[object], direct: bool, walk: _Walk
    ) -> None:
        """Uses in the body of a lambda, less its parameters."""
        bound = {name.name.lower() for name in names if name}
        walk.uses += _unbound(self.of(body, direct=direct), bound)
        # The result no longer has the fields of the list that the lambda is applied to.
        walk.uses.append((Record([]), direct, NO_EXCERPT))

    def _parameter(self, node: exp.Expr, direct: bool, walk: _Walk) -> None:
        name, excerpt = node.name, self.excerpt(node)
        if not name.isdigit():
            walk.uses.append((Perhaps([f"@{name}"]), direct, excerpt))
        elif isinstance(node, exp.PositionalColumn) or self._habits.dialect == "snowflake":
            walk.uses.append((Position(int(name)), direct, excerpt))

    def _call(self, node: exp.Expr, direct: bool, walk: _Walk) -> None:
        if not isinstance(node, exp.Anonymous) or _GIVES_ROWS.fullmatch(node.name):
            self.multipliers += node.iter_expressions()
        elif node.name.lower() in self._variables:  # An element of a PL/SQL collection.
            walk.uses.append((Perhaps([f"@{node.name}"]), direct, self.excerpt(node)))
            direct = False
        elif node.name.upper() == "VALUES" and node.expressions:
            # MySQL's name for the row that could not be inserted.
            path = ["excluded", node.expressions[0].name]
            walk.uses.append((path, direct, self.excerpt(node)))
            return
        else:
            call = Apply(node.name.lower(), self.arguments(node))
            walk.uses.append((call, direct, self.excerpt(node)))
            return
        walk.add(node.iter_expressions(), direct)

    def _argument(self, node: exp.Expr, direct: bool, walk: _Walk) -> None:
        walk.add([node.expression], direct)


_NAMED_BY: dict[type, str] = {exp.Alias: "alias", exp.Column: "this", exp.Dot: "expression"}
_WRAPPERS = (exp.Cast, exp.Window, exp.Filter, exp.WithinGroup, exp.Paren, exp.Bracket)
_SPECIAL: dict[type, Callable[[Terms, exp.Expr, bool, _Walk], None]] = {
    **dict.fromkeys(_INDIRECT, Terms._chooses),
    **dict.fromkeys(_QUERIES, Terms._subquery),
    **{
        k: Terms._call
        for k in vars(exp).values()
        if isinstance(k, type) and issubclass(k, _ROW_FUNCTIONS)
    },
    exp.Anonymous: Terms._call,
    exp.ArraysZip: Terms._struct,
    exp.Cast: Terms._cast,
    exp.Bracket: Terms._subscript,
    exp.Columns: Terms._stars,
    exp.Comprehension: Terms._comprehension,
    exp.Count: Terms._count,
    exp.DecodeCase: Terms._decode,
    exp.Dot: Terms._dot,
    exp.Exists: Terms._exists,
    exp.FromJson: Terms._from_json,
    exp.Kwarg: Terms._argument,
    exp.Lambda: Terms._lambda,
    exp.Parameter: Terms._parameter,
    exp.Placeholder: Terms._parameter,
    exp.PositionalColumn: Terms._parameter,
    exp.Star: Terms._stars,
    exp.Struct: Terms._struct,
    exp.StructExtract: Terms._subscript,
    exp.Window: Terms._window,
    exp.WithinGroup: Terms._within_group,
}


def _unbound(term: Term, bound: set[str]) -> Term:
    kept: Term = []
    for what, direct, at in term:
        path = what.path if isinstance(what, Perhaps) else what
        if isinstance(what, Apply):
            what = what._replace(arguments=[_unbound(one, bound) for one in what.arguments])
        elif isinstance(what, Field):
            what = what._replace(of=_unbound(what.of, bound))
        elif isinstance(what, Record):
            own = (one for one in what.items if isinstance(one, Item))
            what = Record([Item(one.name, _unbound(one.term, bound)) for one in own])
        if not (isinstance(path, list) and path[0].lower() in bound):
            kept.append((what, direct, at))
    return kept


def _naming(node: exp.Expr) -> exp.Expr | None:
    """The identifier that gives a select item its name."""
    while type(node) is exp.Paren:
        node = node.this
    name = node.args.get(_NAMED_BY.get(type(node), ""))
    return name if type(name) is exp.Identifier or type(name) is exp.Literal else None
