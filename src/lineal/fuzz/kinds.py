"""The kinds of fault: which columns each applies to, and the SQL that makes it."""

import re
import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import accumulate
from typing import NamedTuple

from lineal.fuzz.profiles import Field, Role, Table, days
from lineal.warehouses.tables import Query, literal, quoted

_INTEGER_BITS = {"TINYINT": 7, "SMALLINT": 15, "INTEGER": 31}
_ALL: tuple[Role, ...] = ("key", "foreign_key", "amount", "time", "category", "text", "code")


class Change(NamedTuple):
    """`where` picks the rows that `sql` touches."""

    summary: str
    sql: str
    where: str = "true"


@dataclass(frozen=True, slots=True)
class Draw:
    """One way to make a fault: in which share of the rows, and of which size."""

    query: Query
    table: Table
    share: float
    size: float
    offset: int
    # Rows from all over the table, also for a kind that usually takes the newest.
    scattered: bool = False
    # A row's other times move with the one that is named, as when the whole row is at fault.
    together: bool = False

    @property
    def rows(self) -> str:
        """Evenly spread, since 0.617 is near the golden ratio."""
        spread = f"({self.table.position} % 1000 * 617 + {self.offset}) % 1000"
        return "true" if self.share >= 1 else f"{spread} < {round(1000 * self.share)}"

    def update(self, summary: str, field: Field, value: str, *conditions: str) -> Change:
        where = " and ".join(one for one in (self.rows, *conditions) if one != "true") or "true"
        sql = f"update {self.table.sql} set {field.sql} = {value} where {where}"
        return Change(summary, sql, where)

    def newest(self, time: Field) -> str:
        """The last days, as many as hold the share of the rows."""
        counts = days(self.query, self.table.sql, time)[::-1]
        totals = zip(counts, accumulate(rows for _, rows in counts), strict=True)
        first = next((day for (day, _), n in totals if n >= self.share * time.filled), "1800-01-01")
        return f"{time.value} between date '{first}' and date '2400-01-01'"

    def delete(self, summary: str, where: str) -> Change:
        return Change(summary, f"delete from {self.table.sql} where {where}", where)

    def shifted(self, field: Field, by: str) -> str:
        """The new value of a time, and perhaps the assignments of others."""
        others = [f for f in self.table.of("time") if self.together and f is not field]
        moved = (
            f"{f.sql} = {f.stored(f'{f.value} {by}')}" for f in others if f.holds == field.holds
        )
        return ", ".join([field.stored(f"{field.value} {by}"), *moved])

    def reshape(self, summary: str, alteration: str, columns: str) -> Change:
        if self.table.is_indexed:
            rows = f"select {columns} from {self.table.sql}"
            return Change(summary, f"create or replace table {self.table.sql} as {rows}")
        return Change(summary, f"alter table {self.table.sql} {alteration}")


def scale_change(draw: Draw, field: Field) -> Change | None:
    factor, value = draw.size, field.value
    if factor < 1:
        scaled, summary = f"{value} / {round(1 / factor)}", f"{field.name} /{round(1 / factor)}"
        scaled = f"round({scaled})::bigint" if field.holds == "integer" else scaled
        return draw.update(summary, field, field.stored(scaled), f"{value} <> 0")
    fits = f"abs({value}) < {_largest(field) / factor:.0f}" if _largest(field) else "true"
    scaled = field.stored(f"{value} * {factor:.0f}")
    return draw.update(f"{field.name} x{factor:.0f}", field, scaled, f"{value} <> 0", fits)


def stale_time(draw: Draw, field: Field) -> Change | None:
    earlier = draw.shifted(field, f"- interval {draw.size:.0f} day")
    summary = f"{field.name} {draw.size:.0f} days stale"
    if draw.scattered:
        return draw.update(summary, field, earlier, f"isfinite({field.value})")
    return replace(draw, share=1).update(summary, field, earlier, draw.newest(field))


def null_surge(draw: Draw, field: Field) -> Change | None:
    return draw.update(f"{field.name} fills with nulls", field, "null", f"{field.sql} is not null")


def duplicate_rows(draw: Draw, _: Field) -> Change | None:
    sql = f"insert into {draw.table.sql} select * from {draw.table.sql} where {draw.rows}"
    return Change("rows are loaded twice", sql, draw.rows)


def duplicate_keys(draw: Draw, field: Field) -> Change | None:
    table, key = draw.table.sql, field.sql
    # Each takes the key that sorts just before its own.
    earlier = f"select {key} as own, lag({key}) over (order by {key}) as other from {table}"
    where = f"{draw.rows} and {key} > (select min({key}) from {table})"
    pairs = f"(select own as lineal_own, other as lineal_other from ({earlier}))"
    sql = (
        f"update {table} set {key} = lineal_other from {pairs} where {key} = lineal_own and {where}"
    )
    return Change(f"{field.name} repeats", sql, where)


def orphaned_keys(draw: Draw, field: Field) -> Change | None:
    if field.parent is None or field.type.startswith(("ENUM", "U")) != (field.type == "UUID"):
        return None
    lost = {"UUID": f"md5({field.sql}::varchar)::uuid", "VARCHAR": f"{field.sql} || '000000'"}
    value = lost.get(field.type, f"-1 - {field.sql}")
    summary = f"{field.name} matches no row of {field.parent[0].short_name}"
    return draw.update(summary, field, value, f"{field.sql} is not null")


def dropped_column(draw: Draw, field: Field) -> Change | None:
    if len(draw.table.fields) == 1:
        return None
    summary = f"{field.name} is dropped"
    return draw.reshape(summary, f"drop column {field.sql}", f"* exclude ({field.sql})")


def renamed_column(draw: Draw, field: Field) -> Change | None:
    name = f"{field.name}_new"
    while draw.table.field(name):
        name += "er"
    columns = ", ".join(
        f"{f.sql} as {quoted(name)}" if f is field else f.sql for f in draw.table.fields
    )
    alteration = f"rename column {field.sql} to {quoted(name)}"
    return draw.reshape(f"{field.name} is renamed", alteration, columns)


def changed_type(draw: Draw, field: Field) -> Change | None:
    if field.type == "VARCHAR" or field.holds == "text":
        return None
    coarser = {"number": "BIGINT", "timestamp": "DATE"}.get(field.holds) if draw.size else None
    type = coarser or "VARCHAR"
    value = f"try_cast({field.sql} as {type})"
    return draw.reshape(
        f"{field.name} turns {type.lower()}",
        f"alter column {field.sql} type {type} using {value}",
        f"* replace ({value} as {field.sql})",
    )


def missing_partition(draw: Draw, _: Field) -> Change | None:
    """A day where days are full, and otherwise a week or a month."""
    clock = draw.table.clock
    counts = days(draw.query, draw.table.sql, clock) if clock else []
    later = counts[len(counts) // 2 : -1]
    if clock is None or len(counts) < 5:
        return None
    rate = sum(rows for _, rows in later) / ((later[-1][0] - later[0][0]).days + 1)
    is_full = statistics.median(rows for _, rows in later) >= 10
    noun, length = ("day", 1) if is_full else ("week", 7) if 7 * rate >= 14 else ("month", 30)
    starts = [day for day, _ in later if day + timedelta(length) <= counts[-1][0]]
    if not starts or (not is_full and length * rate < 5):
        return None
    first = starts[draw.offset % len(starts)]
    end = first + timedelta(length)
    where = f"{clock.value} >= date '{first}' and {clock.value} < date '{end}'"
    # A load may also break off, and leave a few of its rows.
    where += f" and {draw.table.position} % 10 > 0" if draw.size else ""
    return draw.delete(f"a {noun} of rows is missing", where)


def volume_drop(draw: Draw, _: Field) -> Change | None:
    if not draw.size:
        return draw.delete("rows go missing", draw.rows)
    clock = draw.table.clock
    return draw.delete("the newest rows go missing", draw.newest(clock)) if clock else None


def sign_flip(draw: Draw, field: Field) -> Change | None:
    if field.type.startswith("U"):
        return None
    flipped = field.stored(f"-{field.value}")
    return draw.update(f"{field.name} changes sign", field, flipped, f"{field.value} <> 0")


def new_category(draw: Draw, field: Field) -> Change | None:
    if field.holds == "boolean" or field.type.startswith("ENUM"):
        return None
    value = f"{field.sql} || '_v2'" if field.type == "VARCHAR" else "99"
    return draw.update(f"{field.name} has new values", field, value, f"{field.sql} <> {value}")


def recased_category(draw: Draw, field: Field) -> Change | None:
    if field.type != "VARCHAR":
        return None
    own = field.sql
    value = f"if({own} = upper({own}), lower({own}), upper({own}))"
    return draw.update(f"{field.name} changes case", field, value, f"lower({own}) <> upper({own})")


def shifted_time_zone(draw: Draw, field: Field) -> Change | None:
    if field.holds != "timestamp":
        return None
    shift = f"{'+' if draw.size > 0 else '-'} interval {abs(draw.size):.0f} hour"
    summary = f"{field.name} shifts by {draw.size:+.0f} hours"
    return draw.update(summary, field, draw.shifted(field, shift), f"isfinite({field.value})")


def default_flood(draw: Draw, field: Field) -> Change | None:
    if draw.size:
        groups = f"from {draw.table.sql} where {field.sql} is not null group by 1"
        usual = f"(select {field.sql} {groups} order by count(*) desc, 1 limit 1)"
        return draw.update(f"{field.name} floods with its commonest value", field, usual)
    defaults = {"boolean": "false", "text": "unknown", "date": "1970-01-01"}
    value = "1970-01-01 00:00:00" if field.holds == "timestamp" else defaults.get(field.holds, "0")
    if field.type.startswith("ENUM"):
        return None
    summary = f"{field.name} floods with {value.split()[0]}"
    return draw.update(summary, field, literal(value), f"{field.sql} <> {literal(value)}")


def truncated_text(draw: Draw, field: Field) -> Change | None:
    if field.type != "VARCHAR":
        return None
    ((usual,),) = draw.query(f"select median(length({field.sql})) from {draw.table.sql}")
    length = max(1, int(usual * draw.size))
    summary = f"{field.name} is cut to {length} character{'s' * (length > 1)}"
    return draw.update(
        summary, field, f"left({field.sql}, {length})", f"length({field.sql}) > {length}"
    )


def swapped_columns(draw: Draw, field: Field) -> Change | None:
    other = partner(draw.table, field)
    if other is None:
        return None
    summary, value = (
        f"{field.name} and {other.name} are swapped",
        f"{other.sql}, {other.sql} = {field.sql}",
    )
    return draw.update(summary, field, value, f"{field.sql} is distinct from {other.sql}")


def partner(table: Table, field: Field) -> Field | None:
    """The column that a loader could take it for: the next of its type and role, pair by pair."""
    alike = [
        one for one in table.of(field.role) if (one.type, one.holds) == (field.type, field.holds)
    ]
    place = alike.index(field)
    return alike[place + 1] if place % 2 == 0 and alike[place + 1 :] else None


def _largest(field: Field) -> int:
    """What the column's type cannot hold; 0 if no real value comes near that."""
    if decimal := re.fullmatch(r"DECIMAL\((\d+),(\d+)\)", field.type):
        digits = int(decimal[1]) - int(decimal[2])
        return int(10**digits) if digits < 12 else 0
    bits = _INTEGER_BITS.get(field.type.removeprefix("U"))
    return int(2**bits) if bits else 0


@dataclass(frozen=True, slots=True)
class Kind:
    """With no `roles`, it is made once in a table. The first of `sizes` is the usual one.

    `weight` is how much harm it does unseen: a fault that tends to crash the run has little.
    """

    change: Callable[[Draw, Field], Change | None]
    roles: tuple[Role, ...]
    weight: float
    shares: tuple[float, ...] = (0.05, 0.1, 0.2, 0.3)
    sizes: tuple[float, ...] = (0,)
    # Forms that are never drawn, but that a new test should catch too.
    other_sizes: tuple[float, ...] = ()
    # It changes the schema, and so needs no rows.
    reshapes: bool = False

    @property
    def name(self) -> str:
        return self.change.__name__

    def fields(self, table: Table) -> Iterator[Field]:
        if table.rows or self.reshapes:
            yield from table.of(*self.roles) if self.roles else table.fields[:1]


_SURGES = (0.2, 0.3, 0.5)
KINDS = {
    kind.name: kind
    for kind in (
        Kind(scale_change, ("amount",), 10, (0.05, 0.1, 0.2, 0.3, 1), (100, 10, 1000, 0.01)),
        Kind(stale_time, ("time",), 9, (0.1, 0.2, 0.3), (45, 30, 60)),
        Kind(null_surge, (*_ALL, "other"), 8, _SURGES),
        Kind(duplicate_rows, (), 8),
        Kind(duplicate_keys, ("key",), 6),
        Kind(orphaned_keys, ("foreign_key", "key"), 7),
        Kind(dropped_column, (*_ALL, "other"), 1, reshapes=True),
        Kind(renamed_column, (*_ALL, "other"), 1, reshapes=True),
        Kind(changed_type, (*_ALL, "other"), 2, sizes=(0, 1), reshapes=True),
        Kind(missing_partition, (), 7, other_sizes=(1,)),
        Kind(volume_drop, (), 7, (0.3, 0.4, 0.5, 0.7), other_sizes=(1,)),
        Kind(sign_flip, ("amount",), 6),
        Kind(new_category, ("category",), 5),
        Kind(recased_category, ("category",), 5),
        Kind(shifted_time_zone, ("time",), 4, _SURGES, (8, -7, 5)),
        Kind(
            default_flood,
            ("amount", "time", "category", "text"),
            5,
            (0.3, 0.5, 0.8),
            other_sizes=(1,),
        ),
        Kind(truncated_text, ("text", "category"), 3, _SURGES, (0.5, 0.3)),
        Kind(
            swapped_columns, ("amount", "time", "category", "text", "foreign_key"), 4, (0.3, 0.5, 1)
        ),
    )
}
