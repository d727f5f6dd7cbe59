"""The columns that CREATE and ALTER give a table."""

from collections import Counter
from collections.abc import Sequence

from lineal.model.assets import Schema
from lineal.sql.columns.flows import CONSTANT, Flow, Relation, Rest, deciding
from lineal.sql.columns.inputs import Inputs
from lineal.sql.columns.joins import beside, without
from lineal.sql.columns.links import BY_STAR
from lineal.sql.habits import Habits
from lineal.sql.outline.parts import NO_EXCERPT, Put
from lineal.sql.steps import Step


def made(step: Step, queries: Sequence[tuple[Put, Relation]], inputs: Inputs) -> Relation:
    """From its queries, or the tables that it is like, and from the columns that it defines."""
    parts = [_part(step, put, relation, inputs) for put, relation in queries]
    if queries and queries[0][0].by_name:  # MySQL: the columns that only it defines come first.
        own = [one.name for one in step.columns if parts[0].place_of(one.name) is None]
        parts.insert(0, Relation(own, [CONSTANT] * len(own)))
    table = beside(parts)
    names, flows = _distinct(table.names, inputs.habits), table.flows
    for column in step.columns:
        if (place := table.place_of(column.name)) is None:
            names.append(column.name)
            flows.append(Flow([], None, column.type))
        elif column.type:
            flows[place] = Flow([(flows[place], True, NO_EXCERPT)], None, column.type)
    rows = Flow(deciding(part.rows for part in parts))
    return Relation(names, flows, rows, table.rests if names or parts else [Rest(None)])


def altered(table: Relation, step: Step) -> tuple[Relation, list[tuple[str, Flow]]]:
    """With what flows into a lasting table's renamed columns."""
    renamed = []
    for old, new, type, after in step.alterations:
        if not new:
            table = without(table, frozenset({old.lower()}))
            continue
        names, flows = list(table.names), list(table.flows)
        if (place := table.place_of(old or new)) is None:
            if old == new and table.rests:  # It stays among those that are not listed.
                continue
            flow = table.rests[0].column(old) if old and table.rests else CONSTANT
            previous = table.place_of(after) if after else None
            place = previous + 1 if previous is not None else 0 if after == "" else len(names)
            names.insert(place, new)
            flows.insert(place, flow)
        names[place], flow = new, flows[place]
        flows[place] = Flow([(flow, True, NO_EXCERPT)], flow.fields, type or flow.type)
        if old and old.lower() != new.lower() and not step.passes:
            renamed.append((new, Flow([(flow, True, (f"rename {old} to {new}", step.line))])))
        table = Relation(names, flows, table.rows, table.rests)
    return table, renamed


def schema_of(table: Relation) -> Schema:
    types = tuple(flow.type if flow.type != "STRUCT" else None for flow in table.flows)
    return Schema(tuple(table.names), types, not table.rests)


def _part(step: Step, put: Put, relation: Relation, inputs: Inputs) -> Relation:
    if put.columns:
        relation = relation.renamed(put.columns, step.line)
    is_plain = not relation.rests and all(name.isidentifier() for name in relation.names)
    if step.target and not (is_plain or step.passes):
        relation = _completed(relation, inputs.outside.table(step.target))
    if put.mode != "shape":
        return relation
    rests = [Rest(None, excerpt=rest.excerpt) for rest in relation.rests]
    return Relation(
        relation.names, [Flow([], None, one.type) for one in relation.flows], rests=rests
    )


def _completed(relation: Relation, seen: Schema) -> Relation:
    """Where the table exists, it shows what one `*` stood for, and what names were made up."""
    names, flows = list(relation.names), list(relation.flows)
    if seen.complete and len(relation.rests) == 1:
        (rest,) = relation.rests
        listed, passed = {*map(str.lower, names), *rest.hidden}, (BY_STAR, rest.excerpt[1])
        more = [name for name in seen.names if name.lower() not in listed]
        names[rest.at : rest.at] = more
        flows[rest.at : rest.at] = (Flow([(rest.column(name), True, passed)]) for name in more)
    elif seen.complete and not relation.rests and len(seen.names) == len(names):
        pairs = zip(names, seen.names, strict=True)
        names = [own if own.isidentifier() else other for own, other in pairs]
    else:
        return relation
    return Relation(names, flows, relation.rows)


def _distinct(names: Sequence[str], habits: Habits) -> list[str]:
    """DuckDB calls a table's second `id` `id_1`."""
    if len(set(map(str.lower, names))) == len(names):
        return list(names)
    counts, distinct = Counter[str](), []
    for name in names:
        key = name if habits.folds else name.lower()
        distinct.append(f"{name}_{counts[key]}" if key in counts else name)
        counts[key] += 1
    return distinct
