"""Read a CSV or Parquet export of lineage. DuckDB drops its repeats, which are nearly all of it."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from lineal.files.delimited import tidy
from lineal.files.streams import start_of
from lineal.model.errors import InputError
from lineal.sources.databricks.recorded.accesses import Access
from lineal.warehouses.tables import literal, quoted

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

MOST_ROWS = 5_000_000

_PARQUET = b"PAR1"
_SIDES = {
    "source": ("source", "src", "upstream", "from"),
    "target": ("target", "tgt", "dst", "downstream", "to"),
}
# How a column may go on after its side, for each thing that it can say.
_ENDS = {
    "table_full_name": ("_table_full_name", "_full_name", "_table_name", "_table", ""),
    "catalog": ("_table_catalog", "_catalog"),
    "schema": ("_table_schema", "_schema", "_database"),
    "path": ("_path",),
    "type": ("_type",),
    "column_name": ("_column_name", "_column"),
}
_KNOWN = {
    side + end
    for sides in _SIDES.values()
    for side in sides
    for ends in _ENDS.values()
    for end in ends
}
_KNOWN |= {"entity_type", "entity_id", "entity_metadata"}
# The fields of `entity_metadata`, of which the first that has a value counts.
_ENTITIES = {
    "job_id": "JOB",
    "dlt_pipeline_id": "PIPELINE",
    "notebook_id": "NOTEBOOK",
    "dashboard_id": "DASHBOARD_V3",
    "legacy_dashboard_id": "DBSQL_DASHBOARD",
    "sql_query_id": "DBSQL_QUERY",
}
# As JSON, or as DuckDB prints a struct.
_FIELD = r"""\b{}['"]?\s*[:=]\s*['"]?([\da-f][\w-]*)"""
# Databricks writes the first in a CSV that is downloaded.
_NULLS = ("null", "NULL", "Null", "None", "\\N", "nan", "NaN", "NA", "N/A", "#N/A")
_COLUMNS = "It needs source_table_full_name and target_table_full_name, or source and target."


def is_export(path: Path, *, is_likely: bool) -> bool:
    """By its columns. Unless it `is_likely`, they must be the system tables' own.

    Any list of pairs has a source and a target, a mapping of old tables to new ones included.
    """
    try:
        lines = _first_lines(path)
    except OSError:
        return False
    for line in lines:
        if not is_likely and "source" not in line:
            continue
        names = [_plain(name) for name in re.split(r"[,;\t|]", line)]
        is_systems = {"source_table_full_name", "source_table_catalog"}.intersection(names)
        # What Lineal wrote would be read back as if it had been observed.
        if not is_systems and {"kind", "via"}.issubset(names):
            return False
        if (is_likely or is_systems) and all(
            _column(names, side, "table_full_name") for side in _SIDES
        ):
            return True
    return False


def read_export(path: Path, file: str) -> Iterator[Access]:
    """Its different rows, in an order that is always the same."""
    import duckdb

    with tempfile.TemporaryDirectory(prefix="lineal-") as folder:
        config = {"autoinstall_known_extensions": "false", "temp_directory": folder}
        try:
            with duckdb.connect(config=dict(config)) as db:
                db.execute("set enable_progress_bar = false")
                names = _open(db, path, file, Path(folder) / "rows.csv")
                if not all(_column(names, side, "table_full_name") for side in _SIDES):
                    raise InputError(f"{file} is not an export of lineage.", _COLUMNS)
                db.execute(
                    f"create table found as select distinct {', '.join(_selected(names))} "
                    f"from rows limit {MOST_ROWS + 1}"
                )
                _refuse_damage(db, file)
                db.execute("from found order by all")
                while rows := db.fetchmany(10_000):
                    yield from map(Access._make, rows)
        except duckdb.Error as error:
            wrong = re.search(r"Expected Number of Columns: (\d+) Found: (\d+)", str(error))
            problem = (
                f"a row has {wrong[2]} values for {wrong[1]} columns" if wrong else "it is damaged"
            )
            raise InputError(f"{file} cannot be read: {problem}.", "Export it again.") from None
        except OSError as error:
            raise InputError(f"Cannot read {file}: {error.strerror}.") from None


def _first_lines(path: Path) -> list[str]:
    """Those that may be its header, in lower case."""
    with path.open("rb") as file:
        if file.read(4) == _PARQUET:
            return [",".join(_parquet_names(path, file.seek(0, 2)))]
    text = start_of(path, 1 << 14).lower()
    return [line for line in text.splitlines() if line.strip(",;\t| ")][:30]


def _parquet_names(path: Path, size: int) -> list[str]:
    """The words at the start of its footer, where the schema is: DuckDB would be slow to load."""
    with path.open("rb") as file:
        file.seek(max(0, size - 8))
        file.seek(max(0, size - 8 - int.from_bytes(file.read(4), "little")))
        footer = file.read(1 << 14)
    found = re.finditer(rb"(?=\x18([\x01-\x40])([\w ]+))", footer)
    return [one[2][: one[1][0]].decode().lower() for one in found]


def _plain(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip("\"' \ufeff").lower())


def _open(db: "DuckDBPyConnection", path: Path, file: str, scratch: Path) -> list[str]:
    """Make the view `rows`, and give its columns."""
    from lineal.warehouses.duckdb_connection import parquet

    with path.open("rb") as data:
        is_parquet = data.read(4) == _PARQUET
    if is_parquet:
        source = parquet(path)
        own = [row[0] for row in db.execute(f"describe from {source}").fetchall()]
        header = own
    else:
        spellings = {name.replace("_", gap) for name in _KNOWN for gap in "_ -"}
        layout = tidy(path, file, spellings, scratch)
        header, own = list(layout.header), [f"c{n}" for n in range(len(layout.header))]
        types = ", ".join(f"{name}: 'varchar'" for name in own)
        source = (
            f"read_csv({literal(str(scratch))}, header = false, auto_detect = false, quote = '\"', "
            f"escape = '\"', delim = {literal(layout.delimiter)}, new_line = '\\n', "
            f"max_line_size = {max(4 * layout.longest + 16, 1 << 21)}, columns = {{{types}}})"
        )
    kept = {
        _plain(name): one for name, one in zip(header, own, strict=True) if _plain(name) in _KNOWN
    }
    columns = ", ".join(f"{_cleaned(one)} as {quoted(name)}" for name, one in kept.items())
    db.execute(f"create view rows as select {columns or 1} from {source}")
    return list(kept)


def _cleaned(column: str) -> str:
    text = f"trim({quoted(column)}::varchar, ' \t\u00a0')"
    return f"if({text} is null or {text} in ({', '.join(map(literal, _NULLS))}), '', {text})"


def _column(names: Sequence[str], side: str, what: str) -> str | None:
    spellings = (start + end for end in _ENDS[what] for start in _SIDES[side])
    return next((quoted(name) for name in spellings if name in names), None)


def _selected(names: Sequence[str]) -> Iterator[str]:
    """An expression for each field of `Access`."""

    def column(side: str, what: str) -> str:
        return _column(names, side, what) or "''"

    type, id, metadata = (
        name if name in names else "''" for name in ("entity_type", "entity_id", "entity_metadata")
    )
    inner = {
        kind: f"regexp_extract({metadata}, {literal(_FIELD.format(field))}, 1)"
        for field, kind in _ENTITIES.items()
    }
    types = " ".join(f"when {found} <> '' then '{kind}'" for kind, found in inner.items())
    ids = " ".join(f"when {found} <> '' then {found}" for found in inner.values())
    yield f"case when {id} <> '' then {type} {types} else '' end as entity_type"
    # A tool that took the ids for numbers has put `.0` after them.
    plain = f"regexp_replace({id}, '^(\\d+)[.,]0+$', '\\1')"
    yield f"case when {id} <> '' then {plain} {ids} else '' end as entity_id"
    for side in _SIDES:
        name = column(side, "table_full_name")
        parts = ", ".join(f"nullif({column(side, what)}, '')" for what in ("catalog", "schema"))
        is_whole = f"{name} = '' or regexp_matches({name}, '[./]')"
        yield f"if({is_whole}, {name}, concat_ws('.', {parts}, {name}))"
        yield from (column(side, what) for what in ("path", "type"))
    yield from (column(side, "column_name") for side in _SIDES)


def _refuse_damage(db: "DuckDBPyConnection", file: str) -> None:
    rounded = "max(entity_id) filter (regexp_matches(entity_id, '^\\d[.,]\\d+[eE]\\+\\d+$'))"
    size, id = db.execute(f"select count(*), {rounded} from found").fetchall()[0]
    if size > MOST_ROWS:
        message = f"{file} has more than the limit of {MOST_ROWS:,} different rows."
        raise InputError(message, "Export fewer days, or fewer catalogs.")
    if id:
        message = f"{file} has the entity_id {id}, which a spreadsheet has rounded."
        raise InputError(message, "Scan the file as it was exported.")
