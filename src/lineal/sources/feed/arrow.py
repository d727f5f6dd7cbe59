"""Read and write the Arrow table `lineage_events`."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from lineal.model.errors import InputError
from lineal.model.history import Write
from lineal.model.secrets import scrub_by_form

NUMBERS = frozenset({"input_snapshot", "output_snapshot", "ts_micros", "commit_seq"})
REQUIRED = frozenset({"event_id", "actor", "operation", "output_table", "ts_micros"})
PARQUET, IPC_FILE, IPC_STREAM = b"PAR1", b"ARROW1", b"\xff\xff\xff\xff"
# A key of the metadata of a table in which some rows stand for code, and not for writes.
FROM_CODE = b"lineal.from_code"
# One transaction, for which a server on the same store must wait.
_BATCH = 5_000
_HINT = "docs/events.md lists the columns of lineage_events and their types."


def pyarrow() -> Any:
    try:
        import pyarrow
    except ImportError:
        hint = "Install Lineal with its `arrow` extra, or `pip install pyarrow` beside it."
        raise InputError("Reading or writing lineage_events needs pyarrow.", hint) from None
    return pyarrow


def schema() -> Any:
    pa = pyarrow()
    return pa.schema(
        pa.field(name, pa.int64() if name in NUMBERS else pa.string(), name not in REQUIRED)
        for name in Write._fields
    )


def table_of(writes: Iterable[Write]) -> Any:
    pa, rows, batches = pyarrow(), iter(writes), []
    while page := list(islice(rows, _BATCH)):
        batches.append(pa.record_batch(list(map(list, zip(*page, strict=True))), schema=schema()))
    return pa.Table.from_batches(batches, schema())


def read_writes(given: Any, label: str) -> Iterator[list[Write]]:
    """From a file, its bytes, or anything with an Arrow stream. It is all checked first."""
    pa = pyarrow()
    try:
        if not isinstance(given, (Path, bytes)):
            given = pa.table(given)  # A stream can be read only once.
        for _ in _checked(given, label):
            pass
        for columns in _checked(given, label):
            yield list(map(Write._make, zip(*map(_values, Write._fields, columns), strict=True)))
    except (pa.ArrowException, OSError, UnicodeError) as error:
        message = f"{label} is not Parquet or Arrow IPC, or is cut short: {error}"
        raise InputError(message, "Write or copy it again.") from None


def _checked(given: Any, label: str) -> Iterator[list[Any]]:
    found, batches = _open(given)
    places = _places(found, label)
    before = 0
    for whole in batches:
        for start in range(0, whole.num_rows, _BATCH):
            batch = whole.slice(start, _BATCH)
            yield [_column(batch, name, places.get(name), before, label) for name in Write._fields]
            before += batch.num_rows


def _open(given: Any) -> tuple[Any, Iterable[Any]]:
    pa = pyarrow()
    if not isinstance(given, (Path, bytes)):
        return given.schema, given.to_batches()
    file = pa.BufferReader(given) if isinstance(given, bytes) else pa.OSFile(str(given))
    head = file.read(8)
    file.seek(0)
    if head.startswith(PARQUET):
        from pyarrow.parquet import ParquetFile

        parquet = ParquetFile(file)
        return parquet.schema_arrow, parquet.iter_batches(_BATCH)
    if head.startswith(IPC_FILE):
        reader = pa.ipc.open_file(file)
        return reader.schema, map(reader.get_batch, range(reader.num_record_batches))
    stream = pa.ipc.open_stream(file)
    return stream.schema, stream


def _places(found: Any, label: str) -> dict[str, int]:
    """Where each column is. A database that the table passed through may have changed its case."""
    types, places = pyarrow().types, dict[str, int]()
    for name in Write._fields:
        named = [i for i, own in enumerate(found.names) if own.strip().lower() == name]
        if not named and name in REQUIRED:
            raise InputError(f"{label} has no column {name}, which every row needs.", _HINT)
        if named[1:]:
            raise InputError(f"{label} has the column {name} twice.", "Remove one of the two.")
        if named:
            places[name] = named[0]
    for name, index in places.items():
        kind = found.types[index]
        kind = kind.value_type if types.is_dictionary(kind) else kind
        is_text = types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind)
        if not (types.is_integer(kind) if name in NUMBERS else is_text) and name in REQUIRED:
            raise _mistyped(label, name, kind, 1)
    return places


def _column(batch: Any, name: str, place: int | None, before: int, label: str) -> Any:
    pa = pyarrow()
    wanted = pa.int64() if name in NUMBERS else pa.string()
    column = None if place is None else batch.column(place)
    if column is not None and pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    # A column with nothing in it gets whatever type its writer likes.
    if column is None or (name not in REQUIRED and column.null_count == len(column)):
        return pa.nulls(batch.num_rows, wanted)

    def row(mask: Any) -> int:
        return before + int(mask.to_pylist().index(True)) + 1

    is_number = pa.types.is_integer(column.type)
    if not (is_number if name in NUMBERS else "string" in str(column.type).partition("<")[0]):
        raise _mistyped(label, name, column.type, row(column.is_valid()))
    if name in REQUIRED and column.null_count:
        message = f"{label}: {name} is null in row {row(column.is_null()):,}, counting from 1."
        raise InputError(message, "Every row needs one. Nothing was read.")
    if column.type == pa.uint64():
        over = [(value or 0) >> 63 > 0 for value in column.to_pylist()]
        if any(over):
            message = f"{label}: {name} in row {before + over.index(True) + 1:,} is beyond int64."
            raise InputError(message, _HINT)
    column = column.cast(wanted)
    if name == "output_table" and "" in (names := column.to_pylist()):
        message = (
            f"{label}: {name} is empty in row {before + names.index('') + 1:,}, counting from 1."
        )
        raise InputError(message, "Every row needs one. Nothing was read.")
    return column


def _values(name: str, column: Any) -> list[Any]:
    values: list[Any] = column.to_pylist()
    # An instance may be a connection string, and a table a signed URL.
    if (is_place := name.endswith("_instance")) or name.endswith("_table"):
        masked = {
            one: scrub_by_form(one) for one in set(values) if one and (is_place or "?" in one)
        }
        return [masked.get(one, one) for one in values]
    return values


def _mistyped(label: str, name: str, kind: object, row: int) -> InputError:
    wanted = "an integer" if name in NUMBERS else "a string"
    return InputError(f"{label}: {name} is {kind} in row {row:,}, and must be {wanted}.", _HINT)
