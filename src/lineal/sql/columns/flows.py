"""Values, and what they are computed from.

A flow points to the flows that it uses, so nothing is copied from scope to scope, and a recursive
CTE is a cycle. Only a statement's own outputs are followed back to the columns of tables.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from lineal.model.assets import Schema
from lineal.model.mistakes import unequal
from lineal.model.names import Name
from lineal.sql.outline.parts import NO_EXCERPT, Excerpt
from lineal.sql.structs import fields_of

# A table's name, or a file's path.
Place = Name | str
# What is used, whether its value flows, and where.
Input = tuple["Flow", bool, Excerpt]


class Flow:
    """`fields` are those of a struct, or of the structs in a list."""

    __slots__ = ("fields", "inputs", "type")

    def __init__(
        self, inputs: list[Input], fields: "Relation | None" = None, type: str | None = None
    ) -> None:
        self.inputs, self.fields, self.type = inputs, fields, type


CONSTANT = Flow([])


class Read(Flow):
    """A column of a table or a file. With no name, it is all those that are not known."""

    __slots__ = ("column", "place")

    def __init__(self, place: Place, column: str, type: str | None = None) -> None:
        self.inputs, self.place, self.column, self.type = CONSTANT.inputs, place, column, type
        self.fields = _typed_fields(self) if type and type[-1] in ")>]" else None


class Doubt(Flow):
    """A value that comes from some of its inputs, and it is not known which."""

    __slots__ = ("line", "message")

    def __init__(self, message: str, line: int, suspects: Iterable[Flow]) -> None:
        super().__init__([(suspect, True, NO_EXCERPT) for suspect in suspects])
        self.message, self.line = message, line


class Rest(NamedTuple):
    """Columns that cannot be listed. Each is the one of its name in `table`, and `flow` too."""

    table: "Stored | None"
    flow: Flow = CONSTANT
    # How many listed columns come before them.
    at: int = 0
    # Names, in lower case, that are not among them.
    hidden: frozenset[str] = frozenset()
    # Of the `*` that stands for them.
    excerpt: Excerpt = NO_EXCERPT

    def column(self, name: str) -> Flow:
        if self.table is None:
            return self.flow
        read = self.table.learn(name)
        return read if self.flow is CONSTANT else either((read, self.flow))

    @property
    def everything(self) -> Flow:
        return either((Read(self.table.place, ""), self.flow)) if self.table else self.flow


class Relation:
    """`rows` is what decides which rows there are, and their order."""

    __slots__ = ("_flows", "_index", "generated", "names", "rests", "rows")

    def __init__(
        self,
        names: Sequence[str],
        flows: list[Flow],
        rows: Flow = CONSTANT,
        rests: Sequence[Rest] = (),
    ) -> None:
        self.names, self._flows, self.rows, self.rests = names, flows, rows, rests
        self._index: dict[str, int] | None = None
        # Of a table: the columns that an INSERT with no list passes over.
        self.generated: tuple[str, ...] = ()

    @property
    def flows(self) -> list[Flow]:
        return self._flows

    def place_of(self, name: str) -> int | None:
        """Case tells two columns apart only where nothing else does."""
        index, names = self._index, self.names
        if index is None:
            index = self._index = _shared_index(names) if type(names) is tuple else _index(names)
        place = index.get(name.lower())
        if place is not None and len(index) < len(names) and name in names:
            return names.index(name)
        return place

    def find(self, name: str) -> Flow | None:
        place = self.place_of(name)
        return None if place is None else self._flows[place]

    @property
    def everything(self) -> list[Flow]:
        return [*self.flows, *(rest.everything for rest in self.rests)]

    @property
    def as_value(self) -> Flow:
        """A whole row, as a struct."""
        flows = [*self.flows, *(rest.flow for rest in self.rests)]
        if unlisted := [rest.everything for rest in self.rests if rest.table]:
            flows.append(self.doubt("A whole row is used", 0, unlisted))
        return Flow([(flow, True, NO_EXCERPT) for flow in flows], self)

    def doubt(self, what: str, line: int, suspects: Iterable[Flow]) -> Doubt:
        """A file's columns are seldom known, so that is not worth a finding."""
        places = [rest.table.place for rest in self.rests if rest.table]
        is_files = bool(places) and all(isinstance(place, str) for place in places)
        line = line or next((rest.excerpt[1] for rest in self.rests), 0)
        return Doubt("" if is_files else f"{what}, but {unknown(self.rests)}.", line, suspects)

    def by_position(self, width: int, line: int) -> list[Flow]:
        """Its columns, if it has `width` in all. Those on either side of a `*` are certain."""
        if not self.rests:
            return self._spread(width).flows[:width]
        head, tail = self.flows[: self.rests[0].at], self.flows[self.rests[-1].at :]
        if any(rest.table and rest.table.names for rest in self.rests):
            tail = []  # The columns of a table that is known in part may be in any order.
        suspects = self.everything[len(head) :]
        doubt = self.doubt("Columns are matched by position", line, suspects)
        return [*head, *[doubt] * (width - len(head) - len(tail)), *tail][:width]

    def misfit(self, width: int, line: int) -> list[Input]:
        """The mistake, if it is known not to have `width` columns."""
        given = len(self._spread(width).names)
        if self.rests or given in (0, width):
            return []
        return deciding([Doubt(unequal(given, width), line, ())])

    def renamed(self, names: Sequence[str], line: int, *, has_more: bool = False) -> "Relation":
        """With a list of names for its first columns, which are all unless it `has_more`."""
        if (spread := self._spread(len(names))) is not self:
            return spread.renamed(names, line)
        if not self.rests or len(names) <= self.rests[0].at:
            renamed = [*names, *self.names[len(names) :]][: len(self.names)]
            return Relation(renamed, self.flows, self.rows, self.rests)
        rests = [rest._replace(at=len(names)) for rest in self.rests if has_more and rest.table]
        return Relation(names, self.by_position(len(names), line), self.rows, rests)

    def _spread(self, width: int) -> "Relation":
        """Where several values are wanted, a struct that stands alone gives its fields."""
        fields = self.flows[0].fields if len(self.names) == 1 < width and not self.rests else None
        return (
            Relation(fields.names, fields.flows, self.rows) if fields and fields.names[1:] else self
        )


class Stored(Relation):
    """A table or a file. Most of a wide table's columns are never asked for."""

    __slots__ = ("_learned", "_reads", "_shown", "_types", "place")

    def __init__(self, place: Place, schema: Schema, shown: Callable[[str], str]) -> None:
        super().__init__(schema.names, [], CONSTANT, () if schema.complete else (Rest(self),))
        self.place, self._types, self._shown = place, schema.types, shown
        self.generated = schema.generated
        self._reads: dict[int, Flow] = {}
        self._learned: dict[str, Flow] = {}

    @property
    def flows(self) -> list[Flow]:
        if not self._flows:
            self._flows = [self._read(place) for place in range(len(self.names))]
        return self._flows

    def find(self, name: str) -> Flow | None:
        place = self.place_of(name)
        return None if place is None else self._reads.get(place) or self._read(place)

    def learn(self, name: str) -> Flow:
        """A column that the statement shows it to have."""
        if name.lower() not in self._learned:
            self._learned[name.lower()] = Read(self.place, self._shown(name))
        return self._learned[name.lower()]

    def has_learned(self, key: str) -> bool:
        return key in self._learned

    def _read(self, place: int) -> Flow:
        if place not in self._reads:
            self._reads[place] = Read(self.place, self.names[place], self._types[place])
        return self._reads[place]


def _index(names: Sequence[str]) -> dict[str, int]:
    """The first place of each name, in lower case."""
    return dict(zip(map(str.lower, reversed(names)), range(len(names) - 1, -1, -1), strict=True))


# A table's names are a tuple, and are looked in by every statement that reads it.
_shared_index = lru_cache(maxsize=512)(_index)


def either(flows: Iterable[Flow]) -> Flow:
    return derived([(flow, True, NO_EXCERPT) for flow in flows])


def deciding(flows: Iterable[Flow], excerpt: Excerpt = NO_EXCERPT) -> list[Input]:
    return [(flow, False, excerpt) for flow in flows if flow is not CONSTANT]


def derived(inputs: list[Input]) -> Flow:
    """A value computed from others. If they are all structs of one shape, so is it."""
    for flow, direct, _ in inputs:
        if direct:
            return Flow(inputs, None if flow.fields is None else _common_fields(inputs))
    return Flow(inputs) if inputs else CONSTANT


def _common_fields(inputs: list[Input]) -> Relation | None:
    values = [(flow.fields, at) for flow, direct, at in inputs if direct and flow is not CONSTANT]
    shapes = [(fields, at) for fields, at in values if fields is not None]
    first, others = shapes[0][0], [one for one in inputs if not one[1]]
    if len(shapes) < len(values) or any(
        len(fields.names) != len(first.names) or fields.rests for fields, _ in shapes[1:]
    ):
        return None
    if len(shapes) == 1 and not others:
        return first
    flows = [
        derived([*((f.find(name) or f.flows[place], True, at) for f, at in shapes), *others])
        for place, name in enumerate(first.names)
    ]
    rests = [r._replace(flow=Flow([(r.flow, True, NO_EXCERPT), *others])) for r in first.rests]
    return Relation(first.names, flows, rests=rests)


def _typed_fields(flow: Flow) -> Relation | None:
    fields = fields_of(flow.type or "")
    if not fields:
        return None
    flows = [Flow([(flow, True, NO_EXCERPT)], None, type) for _, type in fields]
    for field in flows:
        field.fields = _typed_fields(field)
    return Relation([name for name, _ in fields], flows)


def unknown(rests: Iterable[Rest]) -> str:
    """A clause that says whose columns are not known."""
    names = dict.fromkeys(shown(rest.table.place) for rest in rests if rest.table)
    if not names:
        return "the columns that a function or a pivot gives are only known when it runs"
    return f"the columns of {' and '.join(names)} are not known"


def shown(place: Place) -> str:
    return place if isinstance(place, str) else ".".join(place)
