"""Set a table's rows aside before a rebuild, see whether it lost any history, and put them back."""

import itertools
import json
import re
from pathlib import Path

from lineal.model.assets import Column
from lineal.model.errors import QueryError
from lineal.model.names import Name
from lineal.warehouses.tables import Query, columns_of, count_rows, family, literal, quoted

# Parquet would round these, so they travel as text.
_INEXACT = re.compile(r"HUGEINT|INTERVAL|\bTIME WITH|\bBIT\b|BIGNUM|VARINT|UNION\(", re.I)
_ID = re.compile(r"(^|_)(id|key|seq|no|number)$", re.I)


def lasting_name(path: Path) -> Path:
    """The first of `name-1.ext`, `name-2.ext` and so on that is free."""
    names = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(1))
    return next(name for name in names if not name.exists())


class Aside:
    """A Parquet file, with the table's exact column types in a JSON file beside it."""

    def __init__(self, query: Query, table: Name, path: Path) -> None:
        self._query, self._table, self.path = query, table, path
        self._types = path.with_suffix(".json")
        # An attempt that was cut short took this copy, and may have changed the table since.
        self.inherited = self._types.exists()
        self._rows = f"read_parquet({literal(str(path))}, hive_partitioning = false)"

    def take(self) -> None:
        """Copy the rows. The types are written last, so a copy that is cut short does not count."""
        columns = columns_of(self._query, self._table)
        selected = ", ".join(map(_exactly, columns))
        self.path.parent.mkdir(parents=True, exist_ok=True)
        source = f"(select {selected} from {quoted(*self._table)})"
        self._query(f"copy {source} to {literal(str(self.path))} (format parquet)")
        partial = self._types.with_suffix(".part")
        types = [(column.name, column.type) for column in columns]
        partial.write_text(json.dumps({"format": 1, "table": self._table, "columns": types}))
        partial.replace(self._types)

    def keep(self) -> Path:
        """Give the copy a lasting name, which no later attempt will use or remove."""
        kept = lasting_name(self.path)
        self.path.rename(kept)
        self._types.rename(kept.with_suffix(".json"))
        return kept

    def lost(self, *, count_matters: bool) -> str:
        """What the table, as it now is, lacks of the rows set aside; empty if nothing.

        Rows also go when a rebuild removes bad ones. What marks a loss of history is that the
        earliest go, by time or by id.
        """
        table = quoted(*self._table)
        before, after = count_rows(self._query, self._rows), count_rows(self._query, table)
        fewer = f"{after:,} rows, down from {before:,}" if after < before else ""
        now = {c.name.lower(): family(c.type) for c in columns_of(self._query, self._table)}
        later, time_holds, can_tell = [], False, False
        for column in self._columns():
            kind = family(column.type)
            is_id = kind == "number" and _ID.search(column.name)
            if now.get(column.name.lower()) != kind or not (is_id or kind == "time"):
                continue
            name = quoted(column.name)
            was, starts, is_later, is_all_new = self._query(
                f"select was::varchar, starts::varchar, starts > was, starts > ended from "
                f"(select min({name}) was, max({name}) ended from {self._rows}), "
                f"(select min({name}) starts from {table})"
            )[0]
            can_tell |= is_later is not None
            time_holds |= is_later is False and not is_id
            # A time whose every value is new only tells when the rows were loaded.
            if is_later and (fewer or is_id or not is_all_new):
                later.append(f"{column.name} would start at {starts}, not {was}")
        if later and (fewer or not time_holds):
            return ", with ".join(filter(None, [later[0], fewer]))
        if fewer and not (count_matters or can_tell):
            count_matters = after < count_rows(
                self._query, f"(select distinct * from {self._rows})"
            )
        return f"it would have {fewer}" if fewer and count_matters else ""

    def put_back(self) -> None:
        table, columns = quoted(*self._table), self._columns()
        fill = f"insert into {table} select * from {self._rows}"
        listed = ", ".join(f"{quoted(column.name)} {column.type}" for column in columns)
        try:
            # Refilling keeps its constraints and indexes.
            refilled = columns_of(self._query, self._table) == columns
            if refilled:
                self._query("begin", f"delete from {table}", fill, "commit")
        except QueryError:
            refilled = False
        if not refilled:
            self._query("begin", f"create or replace table {table} ({listed})", fill, "commit")
        self.discard()

    def discard(self) -> None:
        self._types.unlink(missing_ok=True)
        self.path.unlink(missing_ok=True)

    def _columns(self) -> tuple[Column, ...]:
        return tuple(Column(*column) for column in json.loads(self._types.read_text())["columns"])


def _exactly(column: Column) -> str:
    name = quoted(column.name)
    return f"{name}::varchar as {name}" if _INEXACT.search(column.type or "") else name
