"""Work out from a job's SQL the lineage that its events leave out."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from lineal.graph.naming import Named, dataset_named, system_of
from lineal.model.assets import Schema, weakest
from lineal.model.names import Name, fold, is_tail, join_name
from lineal.sources.columns import column_edges, traced
from lineal.sources.openlineage import facets as f
from lineal.sources.openlineage.datasets import other_names, schema_of
from lineal.sources.openlineage.flows import Flows
from lineal.sources.openlineage.tally import Shape, Subject
from lineal.sql import SURPRISES
from lineal.sql.columns.estate import Estate
from lineal.sql.columns.flows import Place
from lineal.sql.columns.inputs import Outside
from lineal.sql.columns.links import Links
from lineal.sql.detection import detect_dialect, read_in_any_dialect
from lineal.sql.text.dialects import dialect_of

MOST_CHARACTERS = 1_000_000
# The table that a bare query fills, whose name is the run's only output.
_RESULT = ("",)
_MOVES_ROWS = ("create", "add", "overwrite", "change", "query")


class _Table(NamedTuple):
    id: str
    names: tuple[Name, ...]
    schema: Schema
    is_read: bool


class _Tables(NamedTuple):
    """A run's datasets, as its SQL may call them."""

    listed: tuple[_Table, ...]

    def find(self, name: Name, *, is_read: bool = True) -> _Table | None:
        same = [one for one in self.listed if fold(name) in one.names]
        near = same or [
            one
            for one in self.listed
            if any(is_tail(name, n) or is_tail(n, name) for n in one.names)
        ]
        # A copy between two systems has one name at both ends.
        near = [one for one in near if one.is_read == is_read] or near
        return near[0] if len(near) == 1 else None

    def table(self, name: Name) -> Schema:
        return found.schema if (found := self.find(name)) else Schema()


class _Statement(NamedTuple):
    target: Name
    reads: list[Name]
    links: Links


def add_parsed(
    flows: Flows, sql: f.Sql, shape: Shape, subjects: Mapping[str, Subject], problems: list[str]
) -> tuple[list[str], list[str]]:
    """Returns what it reads and writes. Where the run lists either, the SQL adds none to those."""
    if len(sql.query) > MOST_CHARACTERS:
        problems.append(f"Its SQL is over the limit of {MOST_CHARACTERS:,} characters.")
        return [], []
    tables = _Tables(tuple(_table(id, subjects[id], id in shape.inputs) for id in sorted(subjects)))
    spaces = {dataset_named(one.namespace, one.name).ref.namespace for one in subjects.values()}
    namespace = spaces.pop() if len(spaces) == 1 else ""
    statements, unread = _resolve(sql.query, sql.dialect or system_of(namespace), tables)
    problems += unread

    def id_of(place: Place, listed: list[str]) -> str | None:
        if isinstance(place, str):
            return None
        if found := tables.find(place, is_read=listed is shape.inputs):
            return found.id
        return None if listed else flows.dataset(namespace, join_name(place), None)

    reads, writes, sent = list[str](), list[str](), set(flows.stated)
    is_only_a_query = all(one.target == _RESULT for one in statements)
    for one in statements[-1:] if is_only_a_query and shape.outputs else statements:
        sources = {name: id for name in one.reads if (id := id_of(name, shape.inputs))}
        reads += sources.values()
        if one.target == _RESULT:
            target = shape.outputs[0] if is_only_a_query and len(shape.outputs) == 1 else None
        else:
            target = id_of(one.target, shape.outputs)
        if target is None or target in sent:
            continue
        writes.append(target)
        for name, id in sources.items():
            known = traced(one.links, name)
            flows.stated[target][id] = weakest(known, flows.stated[target].get(id, known))
        edges = column_edges(
            one.links, target, lambda p: id_of(p, shape.inputs), lambda _: flows.origin
        )
        flows.column_edges += (replace(edge, basis="reported") for edge in edges)
    return reads, writes


def _table(id: str, subject: Subject, is_read: bool) -> _Table:
    every: list[Named] = [dataset_named(subject.namespace, subject.name), *other_names(subject)]
    return _Table(id, tuple(fold(one.ref.parts) for one in every), schema_of(subject), is_read)


@lru_cache(maxsize=256)
def _resolve(query: str, dialect: str, tables: _Tables) -> tuple[list[_Statement], list[str]]:
    """Cached, since each event of each run has its job looked at again."""
    try:
        script = read_in_any_dialect(query, "", dialect_of(dialect) or detect_dialect([query]))
        for write in (write for write in script.writes if write.effect.verb == "query"):
            script.steps[write.step] = script.steps[write.step]._replace(
                verb="create", target=_RESULT
            )
        (resolution,) = Estate(Outside(tables.table), str).resolve([script])
    except SURPRISES:
        return [], ["Its SQL was not read."]
    statements = [
        _Statement(w.effect.target or _RESULT, w.effect.reads.tables, resolution.links[w.step])
        for w in script.writes
        if w.effect.verb in _MOVES_ROWS
    ]
    return statements, [f"In its SQL: {one.message}" for one in script.findings]
