"""How far a table's rows reach in time and in ids, and whether a rebuild has cut them short."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from lineal.model.assets import Column
from lineal.model.backups import Backup
from lineal.model.names import Name
from lineal.warehouses.base import Connection
from lineal.warehouses.tables import family, literal, quoted

_ID = re.compile(r"(^|_)(id|key|seq|no|number)$", re.I)
# Times are also kept as 20260301 or seconds, and as text.
_TIME = re.compile(r"(^|_)(date|day|week|month|year|dt|ts|time|timestamp|epoch|at|on)$", re.I)
_TEXT = re.compile(r"VARCHAR|TEXT|CHARACTER.*", re.I)
_DATE = re.compile(r"(19|20)\d\d([-/]\d\d|[01]\d[0-3]\d$)")


@dataclass(frozen=True, slots=True)
class Loss:
    """In words, and empty if there is none. The newest rows also go when they are the bad ones."""

    of_oldest: str
    of_newest: str


def ranges_of(db: Connection, table: Name, columns: Sequence[Column]) -> dict[str, tuple[str, str]]:
    """The least and the greatest of each column of times or ids, as text."""
    asked = [
        column
        for column in columns
        if family(column.type) == "time"
        or _TEXT.fullmatch(column.type or "")
        or (
            family(column.type) == "number"
            and (_ID.search(column.name) or _TIME.search(column.name))
        )
    ]
    if not asked:
        return {}
    ends = (f"cast({end}({quoted(c.name)}) as text)" for c in asked for end in ("min", "max"))
    (row,) = db.query(f"select {', '.join(ends)} from {db.name(table)}")
    return {
        column.name: (least, greatest)
        for column, least, greatest in zip(asked, row[::2], row[1::2], strict=True)
        if least is not None
        and (family(column.type) != "text" or (_DATE.match(least) and _DATE.match(greatest)))
    }


def loss_since(
    db: Connection, table: Name, old: Backup, rows_to_keep: Callable[[], int], *, counts: bool
) -> Loss:
    """Rows also go when a rebuild removes bad ones. A loss of history is when the earliest go.

    `counts`: any fewer rows are a loss. With no time or id, so are fewer than `rows_to_keep`.
    """
    assert old.shape is not None
    name = db.name(table)
    before, after = old.rows or 0, db.count(name)
    fewer = f"{after:,} rows, down from {before:,}" if after < before else ""
    present = {column.name.lower(): column for column in db.columns(table)}
    later, earlier, time_holds, can_tell = [], [], False, False
    for column in (one for one in old.shape.columns if one.name in old.ranges):
        same, (was, ended) = present.get(column.name.lower()), old.ranges[column.name]
        if same is None or family(same.type) != family(column.type):
            continue
        is_time = family(column.type) != "number" or not _ID.search(column.name)
        first, last = (f"{end}({quoted(same.name)})" for end in ("min", "max"))
        start, end = (f"cast({literal(value)} as {column.type})" for value in (was, ended))
        ((starts, ends, is_later, is_all_new, is_earlier),) = db.query(
            f"select cast({first} as text), cast({last} as text), {first} > {start}, "
            f"{first} > {end}, {last} < {end} from {name}"
        )
        can_tell |= is_later is not None
        # A number that is named like a time may be a count, and vouches for nothing.
        time_holds |= is_later is False and family(column.type) != "number"
        # A time whose every value is new only tells when the rows were loaded.
        if is_later and (fewer or not is_time or not is_all_new):
            later.append(f"{column.name} would start at {starts}, not {was}")
        if is_earlier and fewer:
            earlier.append(f"{column.name} now ends at {ends}, not {ended}, with {fewer}")
    oldest = ""
    if later and (fewer or not time_holds):
        oldest = ", with ".join(filter(None, [later[0], fewer]))
    elif fewer and (counts or (not can_tell and after < rows_to_keep())):
        oldest = f"it would have {fewer}"
    return Loss(oldest, next(iter(earlier), ""))
