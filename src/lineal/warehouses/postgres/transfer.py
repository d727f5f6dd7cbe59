"""Move rows between PostgreSQL and Parquet, as the text that PostgreSQL itself reads and writes.

A column has a type of its own in the file only if each of its values comes back as the same text.
"""

import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import duckdb

from lineal.model.assets import Column
from lineal.model.errors import LinealError
from lineal.warehouses.duckdb_connection import parquet
from lineal.warehouses.postgres.session import Session
from lineal.warehouses.tables import literal, quoted

# Every value of these fits.
_SAFE = {
    "boolean": "boolean",
    "smallint": "smallint",
    "integer": "integer",
    "bigint": "bigint",
    "real": "float",
    "double precision": "double",
    "uuid": "uuid",
}
# Most do: not NaN, or a date before Christ.
_LIKELY = {
    r"numeric\((\d|[12]\d|3[0-8]),(\d+)\)": r"decimal(\1,\2)",
    r"date": "date",
    r"timestamp(\(\d\))? without time zone": "timestamp",
    r"timestamp(\(\d\))? with time zone": "timestamptz",
}
_CHUNK = 1 << 20


def to_parquet(session: Session, table: str, columns: Sequence[Column], file: Path) -> None:
    with _scratch(file.parent) as (db, text):
        # The first column keeps a row of one NULL from being an empty line.
        listed = ", ".join(["0", *(quoted(column.name) for column in columns)])
        sql = f"copy (select {listed} from {table}) to stdout (format csv, force_quote *)"
        longest = _CHUNK
        with session.plain_text(), session.copying(sql) as rows, text.open("wb") as out:
            for row in rows:
                out.write(row)
                longest = max(longest, 2 * len(row))
        types = ", ".join(f"c{number}: 'varchar'" for number in range(len(columns) + 1))
        source = (
            f"read_csv({literal(str(text))}, columns = {{{types}}}, auto_detect = false, header = "
            "false, delim = ',', quote = '\"', escape = '\"', new_line = '\\n', allow_quoted_nulls "
            f"= false, parallel = false, hive_partitioning = false, max_line_size = {longest}, "
            f"buffer_size = {4 * longest})"
        )
        chosen = _types(db, source, columns)
        selected = (f"c{n}::{chosen[n]} as {quoted(c.name)}" for n, c in enumerate(columns, 1))
        db.execute(
            f"copy (select {', '.join(selected)} from {source}) to {literal(str(file))} "
            "(format parquet, compression zstd)"
        )


def from_parquet(session: Session, table: str, names: Sequence[str], file: Path) -> None:
    listed = ", ".join(map(quoted, names))
    with _scratch(None) as (db, text):
        types = dict(
            db.execute(
                f"select column_name, column_type from (describe from {parquet(file)})"
            ).fetchall()
        )
        selected = ", ".join(_as_text(quoted(name), types.get(name, "")) for name in names)
        db.execute(
            f"copy (select {selected} from {parquet(file)}) to {literal(str(text))} "
            "(format csv, header false, force_quote *)"
        )
        sql = f"copy {table} ({listed}) from stdin (format csv)"
        with session.plain_text(), session.copying(sql) as rows, text.open("rb") as source:
            while chunk := source.read(_CHUNK):
                rows.write(chunk)


def count_rows(file: Path) -> int:
    with _scratch(None) as (db, _):
        return int(db.execute(f"select count(*) from {parquet(file)}").fetchall()[0][0])


def _as_text(column: str, type: str) -> str:
    """Only a file of the user's own has these types."""
    if type == "BLOB":
        return f"'\\x' || hex({column})"
    if type.startswith(("STRUCT", "MAP")):
        return f"to_json({column})"
    if type.endswith("]"):
        item = r"""'"' || replace(replace(x::varchar, '\', '\\'), '"', '\"') || '"' """
        items = f"array_to_string([coalesce({item}, 'NULL') for x in {column}], ',')"
        return f"if({column} is null, null, '{{' || coalesce({items}, '') || '}}')"
    return column


def _types(db: duckdb.DuckDBPyConnection, source: str, columns: Sequence[Column]) -> dict[int, str]:
    chosen = {n: _SAFE.get(column.type or "", "varchar") for n, column in enumerate(columns, 1)}
    likely = {
        number: found.expand(type)
        for number, column in enumerate(columns, 1)
        for pattern, type in _LIKELY.items()
        if (found := re.fullmatch(pattern, column.type or ""))
        and not (type.startswith("decimal") and int(found[2]) > int(found[1]))
    }
    if likely:
        tests = (
            f"bool_and(try_cast(c{n} as {type})::varchar is not distinct from c{n})"
            for n, type in likely.items()
        )
        (fits,) = db.execute(f"select {', '.join(tests)} from {source}").fetchall()
        chosen |= {n: likely[n] for n, fit in zip(likely, fits, strict=True) if fit is not False}
    return chosen


@contextmanager
def _scratch(beside: Path | None) -> Iterator[tuple[duckdb.DuckDBPyConnection, Path]]:
    with tempfile.TemporaryDirectory(dir=beside, prefix=".rows") as folder:
        config = {"autoinstall_known_extensions": "false", "temp_directory": folder}
        try:
            with duckdb.connect(config=dict(config)) as db:
                db.execute("set enable_progress_bar = false; set TimeZone = 'UTC'")
                yield db, Path(folder, "rows.csv")
        except duckdb.Error as error:
            raise LinealError(str(error).partition("\n")[0]) from None
