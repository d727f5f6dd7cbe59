"""Resolve one step of a script: what it writes to each column, and the columns it leaves."""

from collections.abc import Mapping, Sequence

from lineal.model.mistakes import no_column
from lineal.sql.columns.flows import (
    CONSTANT,
    Doubt,
    Flow,
    Input,
    Relation,
    Rest,
    deciding,
    either,
    shown,
    unknown,
)
from lineal.sql.columns.inputs import Inputs, State
from lineal.sql.columns.links import Links
from lineal.sql.columns.queries import Resolver
from lineal.sql.columns.tables import altered, made, schema_of
from lineal.sql.outline.parts import NO_EXCERPT, Function, Put
from lineal.sql.steps import Step

NOT_FOLLOWED = "Lineal cannot follow the columns of this statement, so it is known by table."


class StepResolver:
    def __init__(self, step: Step, inputs: Inputs, functions: Mapping[str, Function]) -> None:
        self._step, self._inputs, self._functions = step, inputs, functions
        # What it writes: to named columns, to unlisted ones, and what decides the rows.
        self._written: list[tuple[str, Flow]] = []
        self._rests: list[Rest] = []
        self._rows: list[Input] = []

    def resolve(self) -> tuple[State, Links]:
        step, table = self._step, self._run()
        if self._inputs.count_unlisted() > 1:
            # `o.amount`, further on, shows whose an earlier `amount` is.
            table = self._run()
        said = "" if step.puts or step.verb == "alter" else NOT_FOLLOWED
        unseen = self._inputs.unseen()
        self._rows += deciding(Doubt(said, 0, [*one.everything, one.rows]) for one in unseen)
        generated = (
            tuple(step.generated) if step.verb == "create" else self._inputs.before.generated
        )
        if not step.passes:
            return schema_of(table)._replace(generated=generated), self._links()
        filled = self._filled(table)
        filled.generated = generated
        return filled, Links()

    def _run(self) -> Relation:
        """Returns the target's columns."""
        step, inputs, changes = self._step, self._inputs, self._step.puts
        resolver = Resolver(
            inputs.habits, inputs.table, inputs.file, inputs.variables(), self._functions
        )
        if step.verb in ("create", "export", "query"):
            changes = [put for put in step.puts if put.mode == "cells"]
            queries = [(put, resolver.query(put.query)) for put in step.puts if put.mode != "cells"]
            table = made(step, queries, inputs)
            self._written = list(zip(table.names, table.flows, strict=True))
            self._rests, self._rows = list(table.rests), deciding([table.rows])
            if changes:  # Generated columns read the table itself.
                inputs.define(step.target, schema_of(table))
        else:
            table, self._written = altered(inputs.relation(step.target), step)
            self._rests, self._rows = [], []
        for put in changes:
            relation = resolver.query(put.query)
            if put.mode == "cells":
                self._set(table, relation)
                continue
            self._rows += deciding([relation.rows])
            if put.mode == "rows":
                resolver.ctes["excluded"] = self._add(table, relation, put)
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
            self._check(table, relation, put, len(names))
            flows = relation.by_position(len(names), line)
            relation = Relation(names[: len(flows)], flows)
        else:
            if any(flow is not CONSTANT for flow in relation.everything):
                is_load = not self._step.names
                what = f"Columns are matched by position, but {unknown(table.rests)}."
                self._rows += deciding([Doubt("" if is_load else what, line, relation.everything)])
            relation = Relation([], [])
        self._written += zip(_spelled(table, relation.names), relation.flows, strict=True)
        return Relation(relation.names, relation.flows, rests=[Rest(None)])

    def _check(self, table: Relation, relation: Relation, put: Put, width: int) -> None:
        """Note what the database would refuse: an unlisted column, or too many or too few."""
        step, habits = self._step, self._inputs.habits
        if step.target[-1][:1] == "@":
            return
        for name in () if table.rests else put.columns:
            if table.place_of(name) is None and name.lower() not in habits.pseudo_columns:
                self._rows += deciding([Doubt(no_column(name, shown(step.target)), step.line, ())])
        given = len(relation.names)
        # In PL/SQL one value may be a whole record. A file's spare columns may be passed over.
        is_record = given == 1 and habits.dialect == "oracle"
        may_be_short = not put.columns and (habits.short_inserts or is_record)
        if given != width and not step.files and not (given < width and may_be_short):
            self._rows += relation.misfit(width, step.line)

    def _set(self, table: Relation, relation: Relation) -> None:
        """What chooses the rows of an UPDATE affects only the columns that it sets."""
        chosen = deciding([relation.rows])
        for name, flow in zip(_spelled(table, relation.names), relation.flows, strict=True):
            value = Flow([(flow, True, NO_EXCERPT), *chosen])
            if table.rests or table.place_of(name) is not None:
                self._written.append((name, value))
            else:
                message = no_column(name, shown(self._step.target))
                self._rows += deciding([Doubt(message, 0, [value])])
        self._rests += (
            rest._replace(flow=Flow([(rest.flow, True, NO_EXCERPT), *chosen]))
            for rest in relation.rests
        )

    def _filled(self, table: Relation) -> Relation:
        """A temporary table after the step."""
        step, before = self._step, self._inputs.before
        rows = Flow([*deciding([table.rows]), *self._rows])
        if step.verb == "create":
            flows = table.flows
            if (
                step.conditional
                and isinstance(before, Relation)
                and len(before.names) == len(flows)
            ):
                flows = [either(pair) for pair in zip(flows, before.flows, strict=True)]
                rows = Flow(deciding([rows, before.rows]))
            return Relation(table.names, flows, rows, table.rests)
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

    def _links(self) -> Links:
        links, is_query = Links(), self._step.verb == "query"
        by_column: dict[str | None, list[Input]] = {None: self._rows}
        for name, flow in self._written:
            by_column.setdefault(None if is_query else name, []).append((flow, True, NO_EXCERPT))
        for rest in self._rests:
            self._rows.append((rest.everything if is_query else rest.flow, False, NO_EXCERPT))
            if rest.table and not is_query:
                links.starred.add(rest.table.place)
        for target, inputs in by_column.items():
            links.follow(inputs, target)
        unlisted = [rest for rest in self._rests if rest.table or rest.flow is not CONSTANT]
        if unlisted and not is_query and (self._step.verb == "create" or unlisted[0].table):
            line = unlisted[0].excerpt[1]
            links.problems[f"Not every column can be listed, as {unknown(unlisted)}."] = line
        return links


def _spelled(table: Relation, names: Sequence[str]) -> list[str]:
    places = map(table.place_of, names)
    return [name if n is None else table.names[n] for name, n in zip(names, places, strict=True)]
