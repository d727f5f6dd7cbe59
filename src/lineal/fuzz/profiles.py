"""Measure the inputs: what each column holds, whatever type it is stored as."""

import re
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Literal

from lineal.fuzz.pipeline import Input
from lineal.model.assets import Column
from lineal.warehouses.tables import (
    Query,
    columns_of,
    count_rows,
    is_indexed,
    quoted,
)

Holds = Literal["integer", "number", "date", "timestamp", "text", "boolean", "other"]
# `code` is neither a quantity nor one of a fixed set, such as a year.
Role = Literal["key", "foreign_key", "amount", "time", "category", "text", "code", "other"]

_TYPES: dict[Holds, str] = {
    "integer": r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?",
    "number": r"DECIMAL\(.*\)|FLOAT|DOUBLE",
    "date": r"DATE",
    "timestamp": r"TIMESTAMP(_\w+| WITH TIME ZONE)?",
    "text": r"VARCHAR|UUID|ENUM\(.*\)",
    "boolean": r"BOOLEAN",
}
# Raw tables often keep everything as text.
_SPELLINGS: dict[Holds, tuple[str, str]] = {
    "date": (r"\d{4}-\d\d-\d\d", "try_cast({} as date)"),
    "timestamp": (r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d.*", "try_cast(left({}, 19) as timestamp)"),
    "integer": (r"-?(0|[1-9]\d{0,14})", "try_cast({} as bigint)"),
    "number": (r"-?(0|[1-9]\d{0,14})(\.\d+)?", "try_cast({} as double)"),
}
_CALENDAR = re.compile(
    r"\D{0,10}(19|20)\d\d([-_/ ]?[QWMH]?\d\d?)?|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
    r"(uary|ruary|ch|il|e|y|ust|tember|ober|ember)?|[QW]\d\d?",
    re.I,
)
_EPOCH = date(1970, 1, 1)


@dataclass(slots=True, eq=False)
class Field:
    """A column. `value` is SQL that reads it as what it `holds`."""

    name: str
    type: str
    holds: Holds
    value: str
    filled: int
    distinct: int
    # Its values name months or the like, and so new ones keep coming.
    is_calendar: bool = False
    role: Role = "other"
    # The key that it refers to.
    parent: "tuple[Table, Field] | None" = None

    @property
    def sql(self) -> str:
        return quoted(self.name)

    @property
    def is_time(self) -> bool:
        return self.holds in ("date", "timestamp")

    @property
    def is_unique(self) -> bool:
        return self.distinct == self.filled > 0

    def stored(self, value: str) -> str:
        """The inverse of `value`."""
        if self.type == "TIMESTAMP WITH TIME ZONE":
            return f"timezone('UTC', {value})"
        if self.type != "VARCHAR" or self.holds == "text":
            return value
        if self.holds == "timestamp":
            day, time = f"strftime({value}, '%Y-%m-%d')", f"strftime({value}, '%H:%M:%S')"
            return f"{day} || substr({self.sql}, 11, 1) || {time} || substr({self.sql}, 20)"
        return f"({value})::date::varchar" if self.holds == "date" else f"({value})::varchar"


@dataclass(slots=True, eq=False)
class Table:
    input: Input
    rows: int
    fields: list[Field]
    # DuckDB does not alter such a table in place.
    is_indexed: bool
    # The column that says when a row came to be.
    clock: Field | None = None
    # The most days that any of its times spans; None if it has none that varies.
    age: int | None = None
    # The tables whose foreign keys refer to it.
    children: "list[tuple[Table, Field]]" = field(default_factory=list)

    @property
    def id(self) -> str:
        return self.input.relation.id

    @property
    def name(self) -> str:
        return self.input.relation.name

    @property
    def sql(self) -> str:
        return quoted(*self.input.relation.table)

    @property
    def short_name(self) -> str:
        return self.input.relation.table[-1]

    @property
    def key(self) -> Field | None:
        return next(iter(self.of("key")), None)

    @property
    def position(self) -> str:
        """A number for each row, the same in any copy and in every version of DuckDB."""
        hidden = self.field("rowid")
        return f"md5_number_lower({hidden.sql}::varchar)" if hidden else "rowid"

    def of(self, *roles: Role) -> list[Field]:
        return [one for one in self.fields if one.role in roles]

    def field(self, name: str | None) -> Field | None:
        return next((f for f in self.fields if f.name.lower() == (name or "").lower()), None)


def profile(query: Query, input: Input) -> Table:
    name = input.relation.table
    fields = [_field(query, quoted(*name), column) for column in columns_of(query, name)]
    return Table(input, count_rows(query, quoted(*name)), fields, is_indexed(query, name))


def days(query: Query, relation: str, time: Field) -> list[tuple[date, int]]:
    """Each day that has rows, with how many, in order. Stand-ins for "never" are left out."""
    rows = query(
        f"select {time.value}::date - date '1970-01-01', count(*) from {relation} "
        f"where {time.value} between date '1800-01-01' and date '2400-01-01' group by 1 order by 1"
    )
    return [(_EPOCH + timedelta(number), count) for number, count in rows]


def _field(query: Query, table: str, column: Column) -> Field:
    name, type = quoted(column.name), column.type or ""
    found = (holds for holds, types in _TYPES.items() if re.fullmatch(types, type, re.S))
    holds: Holds = next(found, "other")
    value, is_calendar = name, False
    distinct = "0" if holds == "other" else f"count(distinct {name})"
    ((filled, values),) = query(f"select count({name}), {distinct} from {table}")
    if type == "TIMESTAMP WITH TIME ZONE":
        # So that a day or an hour means the same on every machine.
        value = f"timezone('UTC', {name})"
    elif type.startswith("TIMESTAMP_"):
        # Nanoseconds, as pandas writes them, cannot be compared with a distant date.
        value = f"{name}::timestamp"
    elif type == "VARCHAR" and filled:
        texts = query(f"select left({name}, 40) from {table} where {name} <> '' limit 500")
        for spelt, (pattern, cast) in _SPELLINGS.items():
            if texts and all(re.fullmatch(pattern, text, re.A) for (text,) in texts):
                holds, value = spelt, cast.format(name)
                break
        is_calendar = holds == "text" and all(_CALENDAR.fullmatch(text) for (text,) in texts)
    return Field(column.name, type, holds, value, filled, values, is_calendar)
