"""Resolve one step of a script: what it writes to each column, and the columns it leaves."""

from collections.abc import Callable, Mapping, Sequence

from lineal.model.assets import Schema
from lineal.model.names import Name
from lineal.sql.columns.flows import (
    CONSTANT,
    Doubt,
    Flow,
    Input,
    Place,
    Relation,
    Rest,
    Stored,
    deciding,
    either,
    shown,
    unknown,
)
from lineal.sql.columns.joins import beside, without
from lineal.sql.columns.links import BY_STAR, Links
from lineal.sql.columns.queries import Resolver, value_of
from lineal.sql.habits import Habits
from lineal.sql.outline.parts import NO_EXCERPT, File, Function, Put
from lineal.sql.steps import Step

# A lasting table is known by its schema. One that lineage passes through has its columns' flows.
State = Schema | Relation
UNKNOWN = Schema()
NOT_FOLLOWED = "Lineal cannot follow the columns of this statement, so it is known by table."


class StepResolver:
    """`states` has the step's inputs, and its target as it was before.

    `elsewhere` gives the columns that the target is seen to have, and `file` those of a file.
    """

    def __init__(
        self,
        step: Step,
        habits: Habits,
        states: Mapping[Name, State],
        functions: Mapping[str, Function],
        elsewhere: Callable[[Name], Schema],
        file: Callable[[str], Schema],
    ) -> None:
        self._step, self._habits, self._states = step, habits, states
        self._functions = functions
        self._elsewhere, self._file_schema = elsewhere, file
        self._relations: dict[Place, Relation] = {}
        self._written: list[tuple[str, Flow]] = []
        self._rests: list[Rest] = []
        self._rows: list[Input] = []

    def resolve(self) -> tuple[State, Links]:
        table = self._run()
        if sum(isinstance(one, Stored) and bool(one.rests) for one in self._relations.values()) > 1:
            # `o.amount`, further on, shows whose an earlier `amount` is.
            table = self._run()
        places: list[Place] = [*self._step.names.values(), *self._step.files]
        unseen = [place for place in places if place not in self._relations]
        said = "" if self._step.puts or self._step.verb == "alter" else NOT_FOLLOWED
        for relation in (self._relation(place) for place in unseen if place[0][:1] != "@"):
            self._rows += deciding([Doubt(said, 0, [*relation.everything, relation.rows])])
        step, before = self._step, self._states.get(self._step.target, UNKNOWN)
        generated = tuple(step.generated) if step.verb == "create" else before.generated
        if step.passes:
            filled = self._filled(table)
            filled.generated = generated
            return filled, Links()
        types = tuple(flow.type if flow.type != "STRUCT" else None for flow in table.flows)
        return Schema(tuple(table.names), types, not table.rests, generated), self._links(table)

    def _run(self) -> Relation:
        """Returns the target's columns."""
        step = self._step
        self._written, self._rests, self._rows = [], [], []
        variables = {
            name[0]: value_of(state) if isinstance(state, Relation) else CONSTANT
            for name, state in self._states.items()
            if name[0][:1] == "@"
        }
        resolver = Resolver(self._habits, self._table, self._file, variables, self._functions)
        puts: list[Put] = []
        if step.verb in ("create", "export", "query"):
            puts = [put for put in step.puts if put.mode != "cells"]
            table = self._made([(put, resolver.query(put.query)) for put in puts])
            if len(puts) < len(step.puts):
                schema = Schema(tuple(table.names), (None,) * len(table.names), not table.rests)
                self._relations[step.target] = Stored(step.target, schema, self._habits.shown)
        else:
            table = self._altered(self._relation(step.target))
        for put in step.puts[len(puts) :]:
            relation = resolver.query(put.query)
            if put.mode == "cells":
                self._set(table, relation)
                continue
            self._rows += deciding([relation.rows])
            if put.mode == "rows":
                resolver.ctes["excluded"] = self._add(table, relation, put)
        return table

    def _table(self, written: Name) -> tuple[Name, Relation]:
        step = self._step
        name = step.names.get(written) or (
            step.target if written[-1:] == step.target[-1:] else None
        )
        if name is None:  # One of the database's own.
            return written, Relation([], [], rests=[Rest(None)])
        return name, self._relation(name)

    def _relation(self, place: Place) -> Relation:
        if place not in self._relations:
            state = UNKNOWN if isinstance(place, str) else self._states.get(place, UNKNOWN)
            self._relations[place] = (
                state if isinstance(state, Relation) else Stored(place, state, self._habits.shown)
            )
        return self._relations[place]

    def _file(self, file: File) -> Relation:
        for path in file.paths:
            if file.columns:
                schema = Schema(file.columns, (None,) * len(file.columns), True)
            else:
                schema = self._file_schema(path) if file.plain else UNKNOWN
            self._relations.setdefault(path, Stored(path, schema, self._habits.shown))
        first, *others = (self._relations[path] for path in file.paths)
        if not others:
            return first
        flows = [
            either(filter(None, (one.find(name) for one in (first, *others))))
            for name in first.names
        ]
        unlisted = either(rest.everything for one in others for rest in one.rests)
        return Relation(first.names, flows, unlisted, first.rests)

    def _made(self, queries: Sequence[tuple[Put, Relation]]) -> Relation:
        parts, step = [], self._step
        for put, relation in queries:
            relation = self._completed(
                relation.renamed(put.columns, step.line) if put.columns else relation
            )
            if put.mode == "shape":
                rests = [Rest(None, excerpt=rest.excerpt) for rest in relation.rests]
                relation = Relation(
                    relation.names, [Flow([], None, f.type) for f in relation.flows], rests=rests
                )
            self._rows += deciding([relation.rows])
            parts.append(relation)
        if queries and queries[0][0].by_name:  # MySQL: the columns that only it defines come first.
            own = [one.name for one in step.columns if parts[0].place_of(one.name) is None]
            parts.insert(0, Relation(own, [CONSTANT] * len(own)))
        made = beside(parts)
        names, flows = _distinct(made.names, self._habits), list(made.flows)
        for column in step.columns:
            if (place := made.place_of(column.name)) is None:
                names.append(column.name)
                flows.append(Flow([], None, column.type))
            elif column.type:
                flows[place] = Flow([(flows[place], True, NO_EXCERPT)], None, column.type)
        self._written, self._rests = list(zip(names, flows, strict=True)), list(made.rests)
        return Relation(names, flows, rests=made.rests if names or parts else [Rest(None)])

    def _completed(self, relation: Relation) -> Relation:
        """Where the table exists, it shows what one `*` stood for, and what names were made up."""
        is_named = all(name.isidentifier() for name in relation.names)
        if len(relation.rests) > 1 or (is_named and not relation.rests) or self._step.passes:
            return relation
        seen = self._elsewhere(self._step.target) if self._step.target else UNKNOWN
        if not seen.complete:
            return relation
        if not relation.rests:
            pairs = zip(relation.names, seen.names, strict=False)
            names = [own if own.isidentifier() else other for own, other in pairs]
            return (
                relation.renamed(names, 0) if len(seen.names) == len(relation.names) else relation
            )
        (rest,) = relation.rests
        listed = {*map(str.lower, relation.names), *rest.hidden}
        more = [name for name in seen.names if name.lower() not in listed]
        passed = (BY_STAR, rest.excerpt[1])
        flows = [Flow([(rest.column(name), True, passed)]) for name in more]
        names, own = list(relation.names), relation.flows
        return Relation(
            [*names[: rest.at], *more, *names[rest.at :]],
            [*own[: rest.at], *flows, *own[rest.at :]],
            relation.rows,
        )

    def _altered(self, table: Relation) -> Relation:
        for old, new, type, after in self._step.alterations:
            place = table.place_of(old or new)
            names, flows = list(table.names), list(table.flows)
            if not new:
                table = without(table, frozenset({old.lower()}))
                continue
            if place is None:
                flow = table.rests[0].column(old) if old and table.rests else CONSTANT
                previous = table.place_of(after) if after else None
                place = previous + 1 if previous is not None else 0 if after == "" else len(names)
                names.insert(place, new)
                flows.insert(place, Flow([(flow, True, NO_EXCERPT)], None, type))
            else:
                names[place], flow = new, flows[place]
                flows[place] = Flow([(flow, True, NO_EXCERPT)], flow.fields, type or flow.type)
            if old and old.lower() != new.lower():
                renamed = (f"rename {old} to {new}", self._step.line)
                self._written += [] if self._step.passes else [(new, Flow([(flow, True, renamed)]))]
            table = Relation(names, flows, table.rows, table.rests)
        return table

    def _add(self, table: Relation, relation: Relation, put: Put) -> Relation:
        """Returns the new rows, under the target's names."""
        line = self._step.line
        if put.by_name:
            self._rests += relation.rests
        elif put.columns or not table.rests:
            is_short = len(relation.names) < len(table.names)
            skipped = {*map(str.lower, put.skip), *(table.generated if is_short else ())}
            names = put.columns or [name for name in table.names if name.lower() not in skipped]
            flows = relation.by_position(len(names), line)
            relation = Relation(names[: len(flows)], flows)
        elif any(flow is not CONSTANT for flow in relation.everything):
            is_load = not self._step.names
            what = f"Columns are matched by position, but {unknown(table.rests)}."
            self._rows += deciding([Doubt("" if is_load else what, line, relation.everything)])
            return Relation([], [], rests=[Rest(None)])
        else:
            return Relation([], [], rests=[Rest(None)])
        self._written += zip(_spelled(table, relation.names), relation.flows, strict=True)
        return Relation(relation.names, relation.flows, rests=[Rest(None)])

    def _set(self, table: Relation, relation: Relation) -> None:
        """What chooses the rows of an UPDATE affects only the columns that it sets."""
        chosen = deciding([relation.rows])
        for name, flow in zip(_spelled(table, relation.names), relation.flows, strict=True):
            value = Flow([(flow, True, NO_EXCERPT), *chosen])
            if table.rests or table.place_of(name) is not None:
                self._written.append((name, value))
            else:
                message = f"There is no column {name} in {shown(self._step.target)}."
                self._rows += deciding([Doubt(message, 0, [value])])
        self._rests += (
            rest._replace(flow=Flow([(rest.flow, True, NO_EXCERPT), *chosen]))
            for rest in relation.rests
        )

    def _filled(self, table: Relation) -> Relation:
        """A temporary table after the step."""
        step, before = self._step, self._states.get(self._step.target)
        rows = Flow([*deciding([table.rows]), *self._rows])
        if step.verb == "create":
            made = Relation(table.names, table.flows, rows, table.rests)
            is_alike = isinstance(before, Relation) and len(before.names) == len(made.names)
            if not (step.conditional and isinstance(before, Relation) and is_alike):
                return made
            flows = [either(pair) for pair in zip(made.flows, before.flows, strict=True)]
            return Relation(made.names, flows, Flow(deciding([rows, before.rows])), made.rests)
        names, flows, rests = list(table.names), list(table.flows), [*table.rests]
        if step.verb in ("clear", "overwrite") and not step.conditional:
            flows, rows = [Flow([], None, flow.type) for flow in flows], Flow(self._rows)
            rests = [Rest(None) for _ in rests[:1]]
        for name, flow in self._written:
            if (place := table.place_of(name)) is None:
                names.append(name)
                flows.append(either([flow, *(rest.column(name) for rest in rests[:1])]))
            else:
                flows[place] = either((flows[place], flow))
        if self._rests:
            doubt = Relation([], [], rests=self._rests).doubt(
                "Columns are matched by name", step.line, (r.everything for r in self._rests)
            )
            rows = Flow(deciding([rows, doubt]))
        return Relation(names, flows, rows, rests)

    def _links(self, table: Relation) -> Links:
        links, is_query = Links(), self._step.verb == "query"
        by_column: dict[str | None, list[Input]] = {None: self._rows}
        for name, flow in self._written:
            by_column.setdefault(None if is_query else name, []).append((flow, True, NO_EXCERPT))
        for rest in self._rests:
            self._rows.append((rest.everything if is_query else rest.flow, False, NO_EXCERPT))
            if rest.table and not is_query:
                links.starred.add(rest.table.place)
        for target, inputs in by_column.items():
            links.follow(Flow(inputs), target)
        unlisted = [rest for rest in self._rests if rest.table or rest.flow is not CONSTANT]
        if unlisted and not is_query and (self._step.verb == "create" or unlisted[0].table):
            line = unlisted[0].excerpt[1]
            links.problems[f"Not every column can be listed, as {unknown(unlisted)}."] = line
        return links


def _spelled(table: Relation, names: Sequence[str]) -> list[str]:
    places = map(table.place_of, names)
    return [name if n is None else table.names[n] for name, n in zip(names, places, strict=True)]


def _distinct(names: Sequence[str], habits: Habits) -> list[str]:
    """DuckDB calls a table's second `id` `id_1`."""
    counts: dict[str, int] = {}
    distinct = []
    for name in names:
        key = name if habits.folds else name.lower()
        counts[key] = count = counts.get(key, -1) + 1
        distinct.append(f"{name}_{count}" if count else name)
    return distinct
