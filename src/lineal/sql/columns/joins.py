"""Put relations side by side, as joins do, and one below another, as set operations do."""

from collections.abc import Sequence

from lineal.sql.columns.flows import (
    CONSTANT,
    Flow,
    Input,
    Relation,
    Rest,
    deciding,
    derived,
    either,
)
from lineal.sql.columns.scopes import Scope
from lineal.sql.outline.parts import NO_EXCERPT, Branch, Source


def beside(parts: Sequence[Relation], rows: Flow = CONSTANT) -> Relation:
    names: list[str] = []
    flows: list[Flow] = []
    rests: list[Rest] = []
    for part in parts:
        rests += (rest._replace(at=rest.at + len(names)) for rest in part.rests)
        names += part.names
        flows += part.flows
    return Relation(names, flows, rows, rests)


def without(relation: Relation, keys: frozenset[str], flows: Sequence[Flow] = ()) -> Relation:
    """Less the columns of these names, which are in lower case, and these very columns."""
    pairs = enumerate(zip(relation.names, relation.flows, strict=True))
    kept = [n for n, (name, flow) in pairs if name.lower() not in keys and flow not in flows]
    rests = [
        rest._replace(at=sum(place < rest.at for place in kept), hidden=rest.hidden | keys)
        for rest in relation.rests
    ]
    names, every = [relation.names[n] for n in kept], relation.flows
    return Relation(names, [every[n] for n in kept], relation.rows, rests)


def join_by_name(scope: Scope, right: Relation, source: Source) -> list[Input]:
    """USING and NATURAL give one column for each key. Returns what that compares."""
    left, line = beside(scope.parts), source.line
    keys = list(source.using) or [name for name in left.names if right.find(name) is not None]
    excerpt = f"using ({', '.join(map(scope.habits.shown, keys))})", line
    sides = [Scope(None, scope.habits, {}) for _ in range(2)]
    sides[0].parts, sides[1].parts = [left], [right]
    pairs = [(sides[0].resolve([key], line), sides[1].resolve([key], line)) for key in keys]
    compared = deciding((flow for pair in pairs for flow in pair), excerpt)
    if source.natural and (left.rests or right.rests):
        both = beside([left, right])
        compared += deciding([both.doubt("There is a NATURAL join", line, both.everything)])
    if source.side == "semi":
        return compared
    merged = [
        either(pair) if source.side == "full" else pair[source.side == "right"] for pair in pairs
    ]
    places = [left.place_of(key) for key in keys]
    names = [
        scope.habits.shown(k) if n is None else left.names[n]
        for k, n in zip(keys, places, strict=True)
    ]
    hidden = frozenset(map(str.lower, keys))
    if scope.habits.keys_first or None in places:
        scope.parts = [Relation(names, merged), without(left, hidden), without(right, hidden)]
    else:
        by_place = dict(zip(places, merged, strict=True))
        flows = [by_place.get(place, flow) for place, flow in enumerate(left.flows)]
        scope.parts = [Relation(left.names, flows, rests=left.rests), without(right, hidden)]
    return compared


class Stack:
    """The branches of a set operation, so far."""

    def __init__(self, first: Relation) -> None:
        self._names, self._rests = list(first.names), list(first.rests)
        self._columns: list[list[Input]] = [[(flow, True, NO_EXCERPT)] for flow in first.flows]
        self._rows = deciding([first.rows])
        # What no UNION has compared yet.
        self._fresh = [first]

    def add(self, relation: Relation, branch: Branch) -> None:
        self._rows += deciding([relation.rows])
        self._fresh.append(relation)
        if branch.kind != "all":
            self._rows += deciding((one.as_value for one in self._fresh), branch.excerpt)
            self._fresh = []
        if not (branch.by_name or self._rests) and len(relation.names) != len(self._names):
            self._rows += relation.misfit(len(self._names), branch.excerpt[1])
        if branch.kind == "except":
            return
        if branch.by_name:
            self._by_name(relation, branch.by_name)
        else:
            self._by_position(relation, branch.excerpt[1])

    def _by_position(self, relation: Relation, line: int) -> None:
        certain = self._rests[0].at if self._rests else len(self._names)
        if self._rests:
            both = Relation([], [], rests=[*self._rests, *relation.rests])
            known = min(certain, relation.rests[0].at) if relation.rests else certain
            doubt = both.doubt("Columns are matched by position", line, relation.everything[known:])
            flows = [*relation.flows[:known], *[doubt] * len(self._names)]
            self._rests = [rest._replace(flow=either((rest.flow, doubt))) for rest in self._rests]
        else:
            flows = relation.by_position(certain, line)
        for column, flow in zip(self._columns, flows, strict=False):
            column.append((flow, True, NO_EXCERPT))

    def _by_name(self, relation: Relation, keeps: str) -> None:
        own = Relation(list(self._names), [])
        for name, flow in zip(relation.names, relation.flows, strict=True):
            if (place := own.place_of(name)) is not None:
                self._columns[place].append((flow, True, NO_EXCERPT))
            elif keeps == "either":
                self._names.append(name)
                self._columns.append([(flow, True, NO_EXCERPT)])
        if keeps == "both" and not relation.rests:
            kept = [n for n, name in enumerate(self._names) if relation.find(name) is not None]
            self._names = [self._names[n] for n in kept]
            self._columns = [self._columns[n] for n in kept]
        if self._rests or relation.rests:
            both = Relation([], [], rests=[*self._rests, *relation.rests])
            doubt = both.doubt("Columns are matched by name", 0, both.everything)
            self._rows += deciding([doubt])
            self._rests += (rest._replace(at=len(self._names)) for rest in relation.rests)

    def relation(self) -> Relation:
        flows = [derived(column) for column in self._columns]
        return Relation(self._names, flows, Flow(self._rows), self._rests)
