"""Make a Parquet or CSV file of the user's own ready to be restored into a table."""

import re
from collections.abc import Sequence
from pathlib import Path

import duckdb
from sqlglot import exp
from sqlglot.errors import SqlglotError

from lineal.files.delimited import Layout, tidy
from lineal.model.assets import Column
from lineal.model.backups import Shape
from lineal.model.errors import InputError
from lineal.model.names import Name
from lineal.model.words import some
from lineal.warehouses.base import Copy
from lineal.warehouses.duckdb_connection import parquet
from lineal.warehouses.tables import family, is_narrower, literal, quoted, scale

_DAYS = "%Y/%m/%d %Y.%m.%d %Y%m%d %d.%m.%Y %d/%m/%Y %m/%d/%Y %d-%m-%Y %m-%d-%Y %d-%b-%Y".split()
_DAYS += ["%d %b %Y", "%b %d, %Y", "%d %B %Y", "%B %d, %Y"]
# Decimals beyond this are the noise of floating point.
_FINEST = 9
_TIMES = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")


def bare_shape(table: Name, columns: Sequence[Column]) -> Shape:
    listed = ", ".join(f"{quoted(column.name)} {column.type}" for column in columns)
    return Shape(tuple(columns), f"create table {quoted(*table)} ({listed})")


def import_file(
    file: Path, shown: str, table: Name, known: Sequence[Shape], dialect: str, folder: Path
) -> Copy:
    """It takes the first of the `known` shapes that fits it, or else one of its own."""
    config = {"autoinstall_known_extensions": "false", "temp_directory": str(folder)}
    try:
        with duckdb.connect(config=dict(config)) as db:
            db.execute("set enable_progress_bar = false")
            reader = _Reader(db, shown, known)
            with file.open("rb") as data:
                is_parquet = data.read(4) == b"PAR1" or shown.lower().endswith((".parquet", ".pq"))
            own = reader.open_parquet(file) if is_parquet else reader.open_csv(file, folder)
            shape = reader.fitting(own) or bare_shape(table, reader.typed(own, dialect))
            selected = ", ".join(
                f"{reader.value(c, own)} as {quoted(c.name)}" for c in shape.columns
            )
            out = folder / "rows.parquet"
            db.execute(
                f"copy (select {selected} from rows) to {literal(str(out))} (format parquet)"
            )
    except duckdb.Error as error:
        said = " ".join(str(error).split("\n\n")[0].split("Possible")[0].split())[:400]
        said = re.sub(r"CSV Error on Line: (\d+) Original Line:", r"in data row \1,", said)
        raise InputError(f"The backup {shown} is corrupt or cannot be read: {said}") from None
    return Copy(table, shape, out)


class _Reader:
    """It makes the view `rows`."""

    def __init__(self, db: duckdb.DuckDBPyConnection, shown: str, known: Sequence[Shape]) -> None:
        self._db, self._shown, self._known = db, shown, known
        self._layout: Layout | None = None

    def open_parquet(self, file: Path) -> list[Column]:
        self._db.execute(f"create view rows as from {parquet(file)}")
        return [Column(*row[:2]) for row in self._db.execute("describe rows").fetchall()]

    def open_csv(self, file: Path, folder: Path) -> list[Column]:
        """Its columns are read as text. The types that it gives are those that would fit."""
        names = {column.name.lower() for shape in self._known for column in shape.columns}
        layout = self._layout = tidy(file, self._shown, names, folder / "rows.csv")
        room = max(4 * layout.longest + 16, 1 << 21)
        options = (
            f"{literal(str(folder / 'rows.csv'))}, header = false, quote = '\"', escape = '\"', "
            f"delim = {literal(layout.delimiter)}, max_line_size = {room}, skip = 0, "
            "hive_partitioning = false"
        )
        types = ", ".join(f"c{number}: 'varchar'" for number in range(len(layout.header)))
        named = [f"c{n} as {quoted(name)}" for n, name in enumerate(layout.header) if name]
        self._db.execute(
            f"create table rows as select {', '.join(named)} from read_csv({options}, auto_detect "
            f"= false, new_line = '\\n', allow_quoted_nulls = false, columns = {{{types}}})"
        )
        own = [Column(name, "VARCHAR") for name in layout.header if name]
        if self.fitting(own) or not layout.longest:
            return own
        sniffed = self._db.execute(
            f"describe from read_csv({options}, sample_size = -1)"
        ).fetchall()
        pairs = zip(layout.header, sniffed, strict=False)
        return [Column(name, self._likely_type(name, row[1])) for name, row in pairs if name]

    def fitting(self, own: Sequence[Column]) -> Shape | None:
        types = {column.name.lower(): column.type for column in own}
        for shape in self._known:
            stored = [c for c in shape.columns if c.name not in shape.generated]
            names = {column.name.lower() for column in shape.columns}
            if {c.name.lower() for c in stored} <= types.keys() <= names and all(
                self._holds(c, types[c.name.lower()]) for c in stored
            ):
                return shape
        names = {column.name.lower() for shape in self._known for column in shape.columns}
        if names and not names & types.keys():
            raise InputError(
                f"The backup {self._shown} has none of the columns {some(sorted(names))}.",
                "It may be corrupt, be another table's, or lack its header.",
            )
        return None

    def typed(self, own: Sequence[Column], dialect: str) -> list[Column]:
        """With other columns than the table has, those that they share keep their types."""
        known = {c.name.lower(): c for shape in reversed(self._known) for c in shape.columns}
        return [
            same
            if (same := known.get(column.name.lower())) and self._holds(same, column.type)
            else _translated(column, dialect)
            for column in own
        ]

    def value(self, column: Column, own: Sequence[Column]) -> str:
        name, kind = quoted(column.name), family(column.type)
        given = {one.name.lower(): one.type for one in own}.get(column.name.lower())
        if given is None:
            return "null::varchar"
        is_number = self._layout is None and kind == family(given) == "number"
        if is_number and scale(given) and not scale(column.type):
            return f"{name}::hugeint::varchar"  # PostgreSQL takes no 1.0 for an integer.
        if self._layout is None or kind in ("text", "other"):
            is_spaced = self._layout and self._layout.is_spaced
            return f"nullif(regexp_replace({name}, '^ ', ''), '')" if is_spaced else name
        text = f"if(trim({name}) in ('', 'NULL', 'null', '\\N', 'NA', 'N/A'), null, trim({name}))"
        if kind == "number":
            return self._number(column, text)
        return self._time(column, text) if kind == "time" else text

    def _holds(self, column: Column, given: str | None) -> bool:
        """A Parquet file keeps its own type where the table's would lose something of it."""
        kinds, name = (family(column.type), family(given)), quoted(column.name)
        if self._layout or "other" in kinds or kinds[1] == "text":
            return True
        if kinds == ("number", "number") and scale(column.type) < _FINEST:
            return self._too_fine(name, scale(column.type)) is None
        return kinds[0] == kinds[1] and not is_narrower(column.type, given)

    def _too_fine(self, value: str, places: float) -> str | None:
        """A number that the warehouse would round in silence."""
        exact = f"try_cast({value} as decimal(38, 12))"
        return self._example(value, f"abs({exact} - round({exact}, {int(places)})) > 1e-{_FINEST}")

    def _likely_type(self, name: str, sniffed: str) -> str:
        column = quoted(name)
        has_comma = self._example(column, f"contains({column}, ',')") is not None
        other = self._example(column, f"not regexp_full_match({column}, '-?\\d+(,\\d+)?')")
        is_decimal = self._layout and self._layout.delimiter == ";" and has_comma and other is None
        return "DOUBLE" if is_decimal else sniffed

    def _number(self, column: Column, text: str) -> str:
        assert self._layout is not None
        # With both marks in one number, the last is the decimal one.
        for group, point in ((",", "."), (".", ",")):
            if self._example(
                text, f"regexp_full_match({text}, '-?\\d{{1,3}}([{group}]\\d{{3}})+[{point}]\\d+')"
            ):
                grouped = f"regexp_full_match({text}, '-?\\d+([{group}]\\d{{3}})*([{point}]\\d+)?')"
                if self._example(text, f"not {grouped}") is None:
                    text = f"replace(replace({text}, '{group}', ''), '{point}', '.')"
        if example := self._example(text, f"contains({text}, ',')"):
            could_group = f"not regexp_full_match({text}, '-?\\d{{1,3}}(,\\d{{3}})*')"
            is_clear = self._layout.delimiter == ";" or self._example(text, could_group)
            if not is_clear or self._example(text, f"contains({text}, '.')"):
                raise InputError(
                    f"In {self._shown}, the comma of {example} in {column.name} could mark "
                    "decimals or thousands.",
                    "Save numbers with a decimal point, and nothing between the thousands.",
                )
            text = f"replace({text}, ',', '.')"
        places = scale(column.type)
        if places < _FINEST and (example := self._too_fine(text, places)):
            raise self._misfit(example, column)
        whole = (
            f"coalesce(try_cast(try_cast({text} as decimal(38, 12)) as hugeint)::varchar, {text})"
        )
        return text if places else whole

    def _time(self, column: Column, text: str) -> str:
        is_other = f"not regexp_matches({text}, '^(\\d{{4,}}-\\d|-?infinity)')"
        example = self._example(text, is_other)
        if example is None:
            type, dropped = (column.type or "").upper(), r"[T ]\d*:?\d*:?[\d.]*[1-9]"
            if type != "DATE":
                dropped = "$^" if "WITH TIME" in type else r":\d\d(\.\d+)? ?[-+][0:]*[1-9]"
            if example := self._example(text, f"regexp_matches({text}, '{dropped}')"):
                raise self._misfit(example, column)
            return text
        readings = [f"try_strptime({text}, {[day + time for time in _TIMES]})" for day in _DAYS]
        fitting = [
            reading
            for reading in readings
            if self._example(text, f"{reading} is null or year({reading}) < 1000") is None
        ]
        if fitting[1:] and (torn := self._example(text, f"{fitting[0]} <> {fitting[1]}")):
            message = (
                f"In {self._shown}, {torn} in {column.name} could be day first or month first."
            )
            raise InputError(message, "Save dates as 2026-03-01.")
        if not fitting:
            message = (
                f"In {self._shown}, {example} in {column.name} is not a date that can be read."
            )
            raise InputError(message, "Save dates as 2026-03-01.")
        return f"{fitting[0]}::varchar"

    def _misfit(self, value: str, column: Column) -> InputError:
        message = f"In {self._shown}, {value} does not fit {column.name}, a {column.type}."
        return InputError(message, "Change the file, or the table's type.")

    def _example(self, value: str, condition: str) -> str | None:
        asked = f"select {value} from rows where {value} is not null and ({condition}) limit 1"
        return next((str(found) for (found,) in self._db.execute(asked).fetchall()), None)


def _translated(column: Column, dialect: str) -> Column:
    if dialect == "duckdb":
        return column
    type = column.type or ""
    if type.startswith(("STRUCT", "MAP")):
        return Column(column.name, "jsonb")
    if re.fullmatch(r"U\w*INT\w*|HUGEINT|TINYINT", type):
        return Column(column.name, "smallint" if type == "TINYINT" else "numeric")
    try:
        return Column(column.name, exp.DataType.build(type, dialect="duckdb").sql(dialect))
    except SqlglotError:
        return Column(column.name, "text")
