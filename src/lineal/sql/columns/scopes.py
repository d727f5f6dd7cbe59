"""Say what a name means in one SELECT: a column of which input, an alias, or a variable."""

from collections.abc import Mapping, Sequence
from typing import Literal

from lineal.model.mistakes import no_column
from lineal.model.names import Name
from lineal.sql.columns.flows import (
    CONSTANT,
    Doubt,
    Flow,
    Relation,
    Rest,
    Stored,
    either,
    shown,
    unknown,
)
from lineal.sql.habits import Habits
from lineal.sql.outline.parts import NO_EXCERPT, Path

# Which comes first, if a name is both an input's column and an alias in the select list.
#   never   the alias cannot be used here
#   column  the column
#   both    it depends on the dialect and the grouping, so both count
#   alias   the alias
Aliases = Literal["never", "column", "both", "alias"]

_DATE_PARTS = frozenset(
    "year quarter month week day dayofweek dayofyear hour minute second millisecond"
    " microsecond epoch isoweek isoyear yy yyyy qq mm wk dd dw dy hh mi ss ms weekday".split()
)


class Scope:
    __slots__ = (
        "_named",
        "aliases",
        "habits",
        "mistakes",
        "outer",
        "outputs",
        "parts",
        "variables",
    )

    def __init__(
        self, outer: "Scope | None", habits: Habits, variables: Mapping[str, Flow]
    ) -> None:
        self.outer, self.habits, self.variables = outer, habits, variables
        # What `*` stands for, in order.
        self.parts: list[Relation] = []
        self._named: dict[str, list[tuple[Name, Relation]]] = {}
        # The select list so far, by name in lower case.
        self.outputs: dict[str, Flow] = {}
        self.aliases: Aliases = "never"
        # A name that no input has stops the query, even if nothing is made of its value.
        self.mistakes: tuple[Doubt, ...] = ()

    def name(self, name: Name, relation: Relation) -> None:
        self._named.setdefault(name[-1].lower(), []).append((name, relation))

    def adopt(self, other: "Scope") -> None:
        """Take over the names of tables that are joined in brackets."""
        for key, named in other._named.items():
            self._named.setdefault(key, []).extend(named)

    def relation(self, qualifier: Sequence[str]) -> Relation | None:
        scope: Scope | None = self
        while scope is not None:
            for name, relation in scope._named.get(qualifier[-1].lower(), ()):
                if len(qualifier) == 1 or _agree(name, qualifier):
                    return relation
            scope = scope.outer
        return None

    def resolve(self, path: Path, line: int) -> Flow:
        if len(path) == 1:
            return self._listed(path[0]) or self._bare(path[0], line)
        for length in (1,) if len(path) == 2 else range(min(len(path) - 1, 3), 0, -1):
            if (relation := self.relation(path[:length])) is not None:
                flow = relation.find(path[length]) or self._in(relation, path, length, line)
                return field(flow, path[length + 1 :]) if path[length + 1 :] else flow
        if path[-1].lower() in ("nextval", "currval"):
            return CONSTANT
        return field(self._bare(path[0], line), path[1:])

    def perhaps(self, path: Path, line: int) -> Flow:
        """As `resolve`, for a name that may as well be a schema's or a parameter's."""
        first = path[0].lower()
        if first[0] == "@":
            return self.variables.get(first, CONSTANT)
        is_known = self.relation(path[:1]) or any(part.find(first) for part in self.parts)
        return self.resolve(path, line) if is_known or first in self.outputs else CONSTANT

    def _in(self, relation: Relation, path: Path, place: int, line: int) -> Flow:
        """A column that a named input is not known to have."""
        name = path[place]
        if name.lower() in self.habits.pseudo_columns:
            return CONSTANT
        if rests := _holding(relation.rests, name.lower()):
            return one_of(rests, name, line)
        # `t.x` may be the field x of a column that has the name of its table.
        if place == 1 and (column := relation.find(path[0])) is not None:
            return field(column, [name])
        return self._missing(name, line, [relation])

    def _bare(self, name: str, line: int) -> Flow:
        key = name.lower()
        scope: Scope | None = self
        # What a function gives is tried last: it may have no more than the columns that it names.
        of_functions: list[Rest] = []
        while scope is not None:
            if (flow := scope._listed(name)) is not None:
                return flow
            rests = [rest for part in scope.parts for rest in _holding(part.rests, key)]
            of_tables = [rest for rest in rests if rest.table]
            if rests and (flow := scope._other(name, key, of_tables)) is not None:
                return flow
            if of_tables:
                return one_of(of_functions or of_tables, name, line)
            scope, of_functions = scope.outer, of_functions or rests
        if (flow := self._other(name, key, [])) is not None:
            return flow
        if of_functions:
            return one_of(of_functions, name, line)
        return CONSTANT if key in _DATE_PARTS else self._missing(name, line, self.parts)

    def _listed(self, name: str) -> Flow | None:
        alias = self.outputs.get(name.lower()) if self.aliases in ("both", "alias") else None
        if alias is not None and self.aliases == "alias":
            return alias
        for part in self.parts:
            if (flow := part.find(name)) is not None:
                return flow if alias is None or alias is flow else either((flow, alias))
        if alias is None and self.aliases == "column" and not any(p.rests for p in self.parts):
            return self.outputs.get(name.lower())
        return alias

    def _other(self, name: str, key: str, rests: list[Rest]) -> Flow | None:
        """What a name that is no listed column can be, short of one of a table's unlisted ones."""
        if learned := [rest for rest in rests if rest.table and rest.table.has_learned(key)]:
            return learned[0].column(name)
        if self.aliases == "column" and key in self.outputs:
            return self.outputs[key]
        # Snowflake's need a colon wherever a column could stand.
        can_be_bare = self.habits.bare_variables and not (
            rests and self.habits.dialect == "snowflake"
        )
        if can_be_bare and f"@{key}" in self.variables:
            return self.variables[f"@{key}"]
        if key in self.habits.pseudo_columns:
            return CONSTANT
        row = self.relation([name])
        if row is None:
            return None
        # In `select status from status`, it is more likely a column than the row.
        is_tables = isinstance(row, Stored) and row.place[-1].lower() == key
        return None if rests and (is_tables or not self.habits.rows_are_values) else row.as_value

    def _missing(self, name: str, line: int, among: Sequence[Relation]) -> Doubt:
        tables = [shown(part.place) for part in among if isinstance(part, Stored)]
        where = " or ".join(tables) if len(tables) == len(among) > 0 else "what the query reads"
        message = no_column(self.habits.shown(name), where)
        self.mistakes += (Doubt(message, line, ()),)
        return Doubt(message, line, (flow for part in among for flow in part.everything))


def field(flow: Flow, names: Sequence[str]) -> Flow:
    """A field of a struct. If its fields are not known, that is all of it."""
    for name in names:
        fields = flow.fields
        found = fields and (fields.find(name) or (fields.rests and one_of(fields.rests, name, 0)))
        flow = found or Flow([(flow, True, NO_EXCERPT)])
    return flow


def one_of(rests: Sequence[Rest], name: str, line: int) -> Flow:
    """The column `name`, which is among these unlisted ones."""
    tables = {id(rest.table) for rest in rests}
    if len(tables) == 1:
        return rests[0].column(name) if len(rests) == 1 else either(r.column(name) for r in rests)
    for rest in rests:
        if rest.table and rest.table.has_learned(name.lower()):
            return rest.column(name)
    message = f"{name.lower()} could come from more than one input, as {unknown(rests)}."
    return Doubt(message, line, (rest.everything for rest in rests))


def _agree(name: Name, qualifier: Sequence[str]) -> bool:
    return all(a.lower() == b.lower() for a, b in zip(name[::-1], qualifier[::-1], strict=False))


def _holding(rests: Sequence[Rest], key: str) -> list[Rest]:
    return [rest for rest in rests if key not in rest.hidden]
