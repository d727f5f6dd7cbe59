"""Read each model's compiled SQL: what it reads, and the outline of its query."""

from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from lineal.clients.dbt.manifest import Node
from lineal.model.names import Name
from lineal.model.stamps import digest
from lineal.sources.base import Context
from lineal.sources.cache import Cache
from lineal.sources.pool import in_parallel
from lineal.sql.outline.parts import Query
from lineal.sql.queries import NO_COLUMNS, read_query

# In a sketch, it stands for a schema that is not known, so that no CTE hides the table.
UNPLACED = "__target__"

# Comparing lines takes time that grows with the square of their number.
_MOST_LINES = 5_000


class Compiled(NamedTuple):
    raw_hash: str
    hash: str
    tables: Sequence[Name] = ()
    files: Sequence[str] = ()
    query: Query | None = None
    problem: str = ""
    # For each line of the compiled SQL, the line of the raw code that it comes from.
    lines: Sequence[int] = ()
    # Otherwise Lineal rendered it.
    is_dbts: bool = True


def read_models(
    nodes: Sequence[Node],
    dialect: str,
    render: Callable[[Node], str],
    cache: Cache,
    context: Context,
) -> dict[str, Compiled]:
    """A model that cannot be compiled during an incident has what it had when it last could.

    `render` is asked for the SQL of one that never was.
    """
    found: dict[str, Compiled] = {}
    due: list[tuple[Node, str]] = []
    for node in nodes:
        old: Compiled | None = cache.get("model", node.unique_id)
        old = old if old and old.raw_hash == digest(node.raw_code, dialect) else None
        if old and old.is_dbts:
            found[node.unique_id] = old
            sql = node.compiled_code if old.hash != digest(node.compiled_code) else None
        else:
            sql = node.compiled_code or render(node)
            if old and not node.compiled_code and old.hash == digest(sql):
                found[node.unique_id], sql = old, None
        if sql:
            due.append((node, sql))
    cache.forget("model", cache.names("model") - found.keys())
    jobs = [(sql, node.raw_code, dialect, bool(node.compiled_code)) for node, sql in due]
    for done, (place, compiled, packed) in enumerate(in_parallel(read_model, jobs), 1):
        id = due[place][0].unique_id
        if compiled.problem != NO_COLUMNS or id not in found:
            found[id] = compiled
            cache.put("model", {id: packed})
        context.progress("Reading models", done, len(jobs))
    return {node.unique_id: found[node.unique_id] for node in nodes if node.unique_id in found}


def read_model(sql: str, raw: str, dialect: str, is_dbts: bool) -> Compiled:
    reads, query, problem = read_query(sql, dialect)
    lines = _raw_lines(sql, raw)
    return Compiled(
        digest(raw, dialect), digest(sql), reads.tables, reads.files, query, problem, lines, is_dbts
    )


def _raw_lines(sql: str, raw: str) -> list[int]:
    """A line that Jinja wrote gets the line of that Jinja."""
    compiled, written = ([line.strip() for line in text.split("\n")] for text in (sql, raw))
    if max(len(compiled), len(written)) > _MOST_LINES:
        return []
    if len(compiled) == len(written) and not ("{%" in raw or "config(" in raw):
        return list(range(1, len(written) + 1))
    lines: list[int] = []
    matcher = SequenceMatcher(lambda line: not line, compiled, written, autojunk=False)
    for kind, start, end, first, last in matcher.get_opcodes():
        for step, line in enumerate(compiled[start:end]):
            place = first + step if kind == "equal" else _likest(line, written, first, last)
            lines.append(min(place + 1, len(written)))
    return lines


def _likest(line: str, written: list[str], first: int, last: int) -> int:
    words = set(line.replace(",", " ").split())

    def likeness(place: int) -> tuple[int, bool]:
        return len(words.intersection(written[place].replace(",", " ").split())), "{{" in written[
            place
        ]

    return max(range(first, min(last, first + 50)), key=likeness, default=first)
