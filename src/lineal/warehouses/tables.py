"""Quote names, compare types, and ask a DuckDB about its tables through any connection."""

import math
import re
from collections.abc import Sequence
from typing import Any, Protocol

from lineal.model.assets import Column
from lineal.model.errors import QueryError
from lineal.model.names import Name

_GONE = re.compile(r"(Table with name|schema|Schema with name|relation) .* does not exist", re.S)
_WHOLE = r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|BIGNUM"
_FAMILIES = {
    "number": rf"{_WHOLE}|(DECIMAL|NUMERIC)(\(.*\))?|FLOAT|REAL|DOUBLE( PRECISION)?",
    "time": r"DATE|TIMESTAMP.*",
    "text": r"VARCHAR|TEXT|CHARACTER( VARYING)?(\(\d+\))?|ENUM\(.*\)|JSONB?|UUID",
    "boolean": r"BOOLEAN",
}


class Query(Protocol):
    """Runs statements on one connection and returns the last one's rows, or raises QueryError."""

    def __call__(self, *statements: str) -> Sequence[Sequence[Any]]: ...


def quoted(*parts: str) -> str:
    return ".".join('"' + part.replace('"', '""') + '"' for part in parts)


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def family(type: str | None) -> str:
    """Types that differ only in width or precision are one family."""
    found = (name for name, types in _FAMILIES.items() if re.fullmatch(types, type or "", re.I))
    return next(found, "other")


def is_narrower(now: str | None, was: str | None) -> bool:
    """Whether a type has no room for the digits or the time of day that another had."""
    if family(was) == family(now) == "number":
        is_short, was_short = (bool(re.fullmatch("FLOAT|REAL", t or "", re.I)) for t in (now, was))
        return scale(now) < scale(was) or (is_short and not was_short)
    return (now or "").upper() == "DATE" and (was or "").upper().startswith("TIMESTAMP")


def scale(type: str | None) -> float:
    """How many decimals a type of number has."""
    if re.fullmatch(_WHOLE, type or "", re.I):
        return 0
    found = re.search(r",\s*(\d+)\)", type or "")
    return int(found[1]) if found else math.inf


def is_gone(error: QueryError) -> bool:
    """Whether a statement failed because a table that it needs does not exist."""
    return _GONE.search(error.message) is not None


def columns_of(query: Query, table: Name) -> tuple[Column, ...]:
    """Selecting binds a view again, so one whose table is gone fails here."""
    return tuple(Column(*row[:2]) for row in query(f"describe select * from {quoted(*table)}"))


def count_rows(query: Query, relation: str) -> int:
    return int(query(f"select count(*) from {relation}")[0][0])


def catalog_filter(table: Name) -> str:
    """A condition that finds `table`, however it is qualified, in any list of DuckDB's catalog."""

    def equals(column: str, value: str) -> str:
        return f"lower({column}) = lower({value})"

    parts = [literal(part) for part in table]
    here = equals("database_name", "current_database()")
    if len(parts) == 3:
        place = f"{equals('database_name', parts[0])} and {equals('schema_name', parts[1])}"
    elif len(parts) == 2:
        as_catalog = f"{equals('database_name', parts[0])} and schema_name = 'main'"
        place = f"(({here} and {equals('schema_name', parts[0])}) or ({as_catalog}))"
    else:
        place = f"{here} and schema_name = 'main'"
    return f"{place} and {equals('table_name', parts[-1])}"


def kind_of(query: Query, table: Name) -> str | None:
    """`table`, `view`, or None if there is neither."""
    names = "database_name, schema_name"
    rows = query(
        f"select kind from (select {names}, table_name, 'table' as kind from duckdb_tables() union "
        f"all select {names}, view_name, 'view' from duckdb_views() where not internal) "
        f"where {catalog_filter(table)}"
    )
    return str(rows[0][0]) if rows else None


def is_indexed(query: Query, table: Name) -> bool:
    """A key counts as an index."""
    indexed = "select 1 from duckdb_tables() where index_count > 0"
    return bool(query(f"{indexed} and {catalog_filter(table)}"))
