"""Set a table's rows aside before a rebuild, see whether it lost any history, and put them back."""

import json
import re
from pathlib import Path

from lineal.model.assets import Column
from lineal.model.errors import QueryError
from lineal.model.names import Name
from lineal.warehouses.tables import Query, columns_of, count_rows, family, literal, quoted

# Parquet would round these, so they travel as text.
_INEXACT = re.compile(r"HUGEINT|INTERVAL|\bTIME WITH|\bBIT\b|BIGNUM|VARINT|UNION\(", re.I)


class Aside:
    """A Parquet file, with the table's exact column types in a JSON file beside it."""

    def __init__(self, query: Query, table: Name, path: Path) -> None:
        self._query, self._table, self.path = query, table, path
        self._types = path.with_suffix(".json")
        self._rows = f"read_parquet({literal(str(path))}, hive_partitioning = false)"

    @property
    def exists(self) -> bool:
        # The types are written last, so a copy that was cut short does not count.
        return self._types.exists()

    def take(self) -> None:
        """Copy the rows, unless an attempt that was cut short already has."""
        if self.exists:
            return
        columns = columns_of(self._query, self._table)
        selected = ", ".join(map(_exactly, columns))
        self.path.parent.mkdir(parents=True, exist_ok=True)
        source = f"(select {selected} from {quoted(*self._table)})"
        self._query(f"copy {source} to {literal(str(self.path))} (format parquet)")
        partial = self._types.with_suffix(".part")
        types = [(column.name, column.type) for column in columns]
        partial.write_text(json.dumps({"format": 1, "table": self._table, "columns": types}))
        partial.replace(self._types)

    def lost(self, *, count_matters: bool) -> str:
        """What the table, as it now is, lacks of the rows set aside; empty if nothing."""
        table = quoted(*self._table)
        before, after = count_rows(self._query, self._rows), count_rows(self._query, table)
        fewer = f"{after:,} rows, down from {before:,}" if after < before else ""
        now = {column.name.lower(): column for column in columns_of(self._query, self._table)}
        later, held = [], False
        for column in self._columns():
            current = now.get(column.name.lower())
            if current is None or {family(column.type), family(current.type)} != {"time"}:
                continue
            name = quoted(column.name)
            was, starts, is_later, is_all_new = self._query(
                f"select was::varchar, starts::varchar, starts > was, starts > ended from "
                f"(select min({name}) was, max({name}) ended from {self._rows}), "
                f"(select min({name}) starts from {table})"
            )[0]
            held |= is_later is False
            # A column whose every value is new only tells when the rows were loaded.
            if is_later and (fewer or not is_all_new):
                later.append(f"{column.name} would start at {starts}, not {was}")
        if later and (fewer or not held):
            return ", with ".join(filter(None, [later[0], fewer]))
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
