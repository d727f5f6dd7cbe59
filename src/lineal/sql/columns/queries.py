"""Resolve a query: one pass over its scopes gives all its columns."""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain, repeat

from lineal.model.mistakes import no_position
from lineal.model.names import Name
from lineal.sql.columns.flows import (
    CONSTANT,
    Doubt,
    Flow,
    Input,
    Read,
    Relation,
    Rest,
    deciding,
    derived,
)
from lineal.sql.columns.joins import Stack, beside, join_by_name, without
from lineal.sql.columns.reshaping import called, pivoted, unpivoted
from lineal.sql.columns.scopes import Scope, field
from lineal.sql.columns.stars import expand, named_like
from lineal.sql.habits import Habits
from lineal.sql.outline.parts import (
    NO_EXCERPT,
    Apply,
    Call,
    Combined,
    Cte,
    Exists,
    Field,
    File,
    Function,
    Item,
    Perhaps,
    Pivot,
    Position,
    Query,
    Record,
    Select,
    Source,
    Star,
    Table,
    Term,
    Unpivot,
    Values,
)

# Functions that each call the one before twice would never end. Past this, it is known by table.
_MOST_CALLS = 5_000
# So it is with subqueries that each take the columns of the one before twice.
MOST_COLUMNS = 100_000


class Resolver:
    """`table` gives a table's name in full, and its columns."""

    def __init__(
        self,
        habits: Habits,
        table: Callable[[Name], tuple[Name, Relation]],
        file: Callable[[File], Relation],
        variables: Mapping[str, Flow],
        functions: Mapping[str, Function],
    ) -> None:
        self._habits, self._table, self._file, self._variables = habits, table, file, variables
        self._functions, self._calls_left = dict(functions), _MOST_CALLS
        self.ctes: dict[str, Relation] = {}
        # While one column of `COLUMNS(...)` is worked on, that column.
        self._each: tuple[Star, Flow] | None = None

    def query(self, query: Query, outer: Scope | None = None) -> Relation:
        if isinstance(query, Select):
            return self._select(query, outer)
        if isinstance(query, Combined):
            stack = Stack(self.query(query.first, outer))
            for branch in query.branches:
                stack.add(self.query(branch.query, outer), branch)
            return stack.relation()
        if isinstance(query, Values):
            return self._items(query.columns, self._scope(outer))
        shadowed, self.ctes = self.ctes, dict(self.ctes)
        for cte in query.ctes:
            self.ctes[cte.key] = (
                self._recursive(cte, outer) if cte.recursive else self._cte(cte, outer)
            )
        relation = self.query(query.query, outer)
        self.ctes = shadowed
        return relation

    def _cte(self, cte: Cte, outer: Scope | None) -> Relation:
        relation = self.query(cte.query, outer)
        return relation.renamed(cte.columns, 0) if cte.columns else relation

    def _recursive(self, cte: Cte, outer: Scope | None) -> Relation:
        """Once for its names, and then with columns that are fed by its own."""
        self._count_call()
        self.ctes[cte.key] = Relation([], [], rests=[Rest(None)])
        shape = self._cte(cte, outer)
        loop = self.ctes[cte.key] = Relation(
            shape.names, [Flow([]) for _ in shape.names], Flow([]), shape.rests
        )
        result = self._cte(cte, outer)
        for own, flow in zip([loop.rows, *loop.flows], [result.rows, *result.flows], strict=False):
            own.inputs.append((flow, True, NO_EXCERPT))
        return result

    def _count_call(self) -> None:
        self._calls_left -= 1
        if self._calls_left < 0:
            raise RecursionError

    def _scope(self, outer: Scope | None) -> Scope:
        return Scope(outer, self._habits, self._variables)

    def _select(self, select: Select, outer: Scope | None) -> Relation:
        scope = self._scope(outer)
        rows = self._from(select.sources, scope)
        scope.aliases = "column" if self._habits.lateral_aliases else "never"
        output = self._items(select.items, scope)
        if select.before:
            rows += self._inputs(select.before, scope)
        for term, scope.aliases in ((select.either, "both"), (select.after, "alias")):
            if term:
                rows += self._inputs(term, scope, output)
        if select.distinct:
            rows += deciding([output.as_value], select.distinct)
        if scope.mistakes:
            rows += deciding(scope.mistakes)
        output.rows = Flow(rows) if rows else CONSTANT
        return output

    def _items(
        self, items: Sequence[Item | Star], scope: Scope, *, aliases: bool = True
    ) -> Relation:
        names: list[str] = []
        flows: list[Flow] = []
        rests: list[Rest] = []
        is_open = any(rest.table for part in scope.parts for rest in part.rests)
        for item in items:
            if isinstance(item, Star) or item.each:
                many = (
                    expand(item, scope, self.value)
                    if isinstance(item, Star)
                    else self._for_each(item, scope)
                )
                rests += (rest._replace(at=rest.at + len(names)) for rest in many.rests)
                names += many.names
                flows += many.flows
                if len(names) + len(rests) > MOST_COLUMNS:
                    raise RecursionError
                continue
            # With no schema, the second `b` of `a as b, b as c` is taken for a column.
            usual = scope.aliases
            if item.plain and is_open:
                scope.aliases = "never"
            inputs, scope.aliases = self._inputs(item.term, scope), usual
            if not item.plain:
                flow = derived(inputs)
            elif type(flow := inputs[0][0]) is Read or inputs[0][2][0]:
                flow = Flow(inputs, flow.fields, flow.type)
            names.append(item.name)
            flows.append(flow)
            if aliases:
                scope.outputs.setdefault(item.name.lower(), flow)
        return Relation(names, flows, rests=rests)

    def _for_each(self, item: Item, scope: Scope) -> Relation:
        assert item.each is not None
        star, outer = item.each, self._each

        def applied(column: Flow) -> Flow:
            self._each = star, column
            return self.value(item.term, scope)

        columns = expand(star, scope, self.value)
        flows = [applied(column) for column in columns.flows]
        rests = [rest._replace(flow=applied(rest.flow)) for rest in columns.rests]
        self._each = outer
        return Relation(
            [named_like(item.name, star, name) for name in columns.names], flows, rests=rests
        )

    def value(self, term: Term, scope: Scope) -> Flow:
        inputs = self._inputs(term, scope)
        flow = derived(inputs)
        if len(inputs) == 1:
            flow.type = inputs[0][0].type
        return flow

    def _inputs(self, term: Term, scope: Scope, output: Relation | None = None) -> list[Input]:
        return [
            (
                scope.resolve(what, at[1])
                if type(what) is list
                else self._use(what, at[1], scope, output),
                direct,
                at,
            )
            for what, direct, at in term
        ]

    def _use(self, what: object, line: int, scope: Scope, output: Relation | None) -> Flow:
        match what:
            case Perhaps():
                return scope.perhaps(what.path, line)
            case Position():
                return _numbered(what, output if what.of_output else beside(scope.parts), line)
            case Field():
                return field(self.value(what.of, scope), [what.name])
            case Record():
                struct = self._items(what.items, scope, aliases=False).as_value
                struct.type = "STRUCT"
                return struct
            case Apply():
                arguments = [self.value(argument, scope) for argument in what.arguments]
                result = self._applied(what.function, arguments)
                # Whatever it is, it need not have the fields of its arguments.
                return (
                    value_of(result) if result else Flow([(a, True, NO_EXCERPT) for a in arguments])
                )
            case Exists():
                return self.query(what.query, scope).rows
            case Star() if self._each and self._each[0] == what:
                return self._each[1]
            case Star():
                return expand(what, scope, self.value).as_value
        assert isinstance(what, Query)
        return value_of(self.query(what, scope))

    def _applied(self, name: str, arguments: list[Flow]) -> Relation | None:
        """What a function of the user's gives. None if its body is not known."""
        if name not in self._functions:
            return None
        self._count_call()
        function, outer = self._functions.pop(name), (self._variables, self.ctes)
        given = chain(arguments, repeat(CONSTANT))
        self._variables, self.ctes = {f"@{p}": next(given) for p in function.parameters}, {}
        result = self.query(function.query)
        self._functions[name], (self._variables, self.ctes) = function, outer
        return result.renamed(function.columns, 0) if function.columns else result

    def _from(self, sources: list[Source], scope: Scope) -> list[Input]:
        """Put the inputs in `scope`. Returns what decides the rows that they give together."""
        rows: list[Input] = []
        for source in sources:
            relation = self._source(source, scope)
            if relation.rows is not CONSTANT:
                rows.append((relation.rows, False, NO_EXCERPT))
            before = len(scope.parts)
            if source.using or source.natural:
                rows += join_by_name(scope, relation, source)
            else:
                scope.parts.append(relation)
            if source.on:
                rows += self._inputs(source.on, scope)
            if source.side == "semi":
                del scope.parts[before:]
        return rows

    def _source(self, source: Source, scope: Scope) -> Relation:
        what = source.what
        name: Name = (source.alias,)
        if isinstance(what, Table):
            cte = self.ctes.get(what.key)
            full, relation = self._table(what.name) if cte is None else (what.name, cte)
            name = name if source.alias else full
        elif isinstance(what, File):
            relation = self._file(what)
            name = (source.alias or what.paths[0].rpartition("/")[2].partition(".")[0],)
        elif isinstance(what, Call):
            arguments = [self.value(argument, scope) for argument in what.arguments]
            own = self._applied(what.function, arguments)
            relation = (
                own.renamed(source.columns, 0) if own else called(what, arguments, source.columns)
            )
            alias = what.columns[0] if what.spreads and what.columns else source.alias
            scope.name((alias or what.function,), relation)
            return relation
        elif isinstance(what, list):
            inner = self._scope(scope if source.lateral else scope.outer)
            rows = Flow(self._from(what, inner))
            relation = beside(inner.parts, rows)
            if source.reshape:
                relation = self._reshaped(relation, source.reshape, inner, source.line)
                relation.rows = Flow(deciding([rows, relation.rows]))
            elif not source.alias:
                scope.adopt(inner)
        else:
            relation = self.query(what, scope if source.lateral else scope.outer)
        if source.columns:
            has_more = isinstance(what, Table) and self._habits.short_aliases
            relation = relation.renamed(source.columns, source.line, has_more=has_more)
        scope.name(name, relation)
        return relation

    def _reshaped(self, input: Relation, how: Pivot | Unpivot, scope: Scope, line: int) -> Relation:
        if isinstance(how, Unpivot):
            groups = [
                self._items(
                    [
                        one if isinstance(one, Star) else Item(one[-1], [(one, True, ("", line))])
                        for one in group
                    ],
                    scope,
                )
                for group in how.groups
            ]
            return unpivoted(input, how, groups, ("unpivot", line))
        keys, values = self.value(how.keys, scope), [self.value(one, scope) for one in how.values]
        if how.groups is None:
            paths = (what for term in (how.keys, *how.values) for what, _, _ in term)
            kept = without(input, frozenset(p[-1].lower() for p in paths if isinstance(p, list)))
        else:
            kept = self._items(how.groups, scope)
        return pivoted(kept, keys, values, how.names, ("pivot", line))


def value_of(relation: Relation) -> Flow:
    """A subquery or a variable as one value, which depends on its rows too."""
    is_single = len(relation.names) == 1 and not relation.rests
    value = relation.flows[0] if is_single else relation.as_value
    return derived([(value, True, NO_EXCERPT), *deciding([relation.rows])])


def _numbered(position: Position, relation: Relation | None, line: int) -> Flow:
    if relation is None:
        return CONSTANT
    number, rests = position.number, relation.rests
    if 0 < number <= (rests[0].at if rests else len(relation.names)):
        return relation.flows[number - 1]
    if len(rests) == 1 and rests[0].table and isinstance(rests[0].table.place, str):
        return rests[0].column(f"${number}")
    if rests:
        return relation.doubt(f"Column {number} is used", line, relation.everything)
    return Doubt(no_position(number), line, relation.everything)
