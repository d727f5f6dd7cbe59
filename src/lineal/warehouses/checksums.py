"""Checksums of a table's contents that do not depend on the order of its rows."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from lineal.model.assets import Column
from lineal.model.names import Name
from lineal.warehouses.tables import Query, columns_of, quoted

# Stands among a table's columns for how many rows it has.
ROWS = ""

_FLOATS = {"DOUBLE": "1e10", "FLOAT": "1e5"}
_LIST_OF_FLOATS = re.compile(r"(DOUBLE|FLOAT)\[\d*\]")


@dataclass(frozen=True, slots=True)
class Checksum:
    """`order` is that of the columns. A macro may list the same ones in any order."""

    columns: frozenset[Column]
    rows: int
    hash: str
    order: tuple[Column, ...] = field(compare=False)


def checksum(query: Query, table: Name, but: Collection[str] = ()) -> Checksum:
    """`but` names columns to leave out."""
    columns = columns_of(query, table)
    kept = sorted((column for column in columns if column.name not in but), key=lambda c: c.name)
    values = ", ".join(map(_value, kept)) or "0"
    ((rows, total),) = query(f"select count(*), {_total(values)} from {quoted(*table)}")
    rows, total = (0, "") if ROWS in but else (rows, total)
    return Checksum(frozenset(columns), rows, total, columns)


def column_checksums(query: Query, table: Name, columns: Sequence[Column]) -> dict[str, str]:
    """One for each column on its own, and for `ROWS`."""
    totals = ", ".join(_total(_value(column)) for column in columns)
    (row,) = query(f"select count(*), {totals} from {quoted(*table)}")
    return dict(zip((ROWS, *(column.name for column in columns)), map(str, row), strict=True))


def _total(values: str) -> str:
    # Hashed twice, since the hash of several values is too simple a function of theirs to sum.
    return f"coalesce(sum(hash(hash({values}))), 0)::varchar"


def _value(column: Column) -> str:
    name, type = quoted(column.name), column.type or ""
    if type in _FLOATS:
        return _rounded(name, type)
    if found := _LIST_OF_FLOATS.fullmatch(type):
        return f"[{_rounded('x', found[1])} for x in {name}]"
    return name


def _rounded(value: str, type: str) -> str:
    """The last digits of a sum of floats depend on the order in which they were added."""
    return f"round(ln(1 + abs({value}::double)) * {_FLOATS[type]}) * if({value} < 0, -1, 1)"
