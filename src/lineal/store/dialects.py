"""Spell the few things that SQLite's SQL and PostgreSQL's have no common words for."""

import itertools
import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from sqlalchemy import (
    JSON,
    ColumnElement,
    Connection,
    CursorResult,
    LargeBinary,
    Select,
    TableValuedAlias,
    Text,
    any_,
    bindparam,
    cast,
    func,
    literal,
    literal_column,
)
from sqlalchemy.types import NullType

if TYPE_CHECKING:
    Query = Select[*tuple[Any, ...]]
    Result = CursorResult[*tuple[Any, ...]]

T = TypeVar("T")
Value = ColumnElement[Any]
Row = tuple[Any, ...]
# The keys and places that lead into a JSON document.
Way = tuple[str | int, ...]


def chunks(values: Collection[T]) -> Iterator[list[T]]:
    """Pieces that fit the smallest limit that SQLite builds put on a statement's parameters."""
    listed = list(values)
    return (listed[start : start + 900] for start in range(0, len(listed), 900))


class Sqlite:
    """Plain SQL is written as SQLite has it, with `?` or `?1` for a parameter."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def run(self, statement: str, *values: object) -> "Result":
        return self._connection.exec_driver_sql(statement, values)

    def run_among(
        self, statement: str, values: Collection[Any], *before: object
    ) -> Iterator["Result"]:
        """Its `IN (?)` stands for `values`, after any other parameters."""
        for chunk in chunks(values):
            listing = statement.replace("(?)", f"({', '.join('?' * len(chunk))})")
            yield self.run(listing, *before, *chunk)

    def insert(self, into: str, rows: Sequence[Row], ending: str = "") -> int:
        """`into` is a table and its columns. Returns how many rows were written."""
        statement = f"INSERT INTO {into} VALUES ({', '.join('?' * len(rows[0]))}) {ending}"
        return self._connection.exec_driver_sql(statement, [*rows]).rowcount

    def among(self, query: "Query", key: Value, values: Collection[str]) -> Iterator[Any]:
        """The rows of a query whose `key` is one of `values`."""
        for chunk in chunks(values):
            yield from self._connection.execute(query.where(key.in_(chunk))).all()

    def indexed(self, name: str) -> str:
        """A column that holds ids, as unique keys and indexes of several columns have it."""
        return name

    def note_growth(self) -> None:
        """Many rows were just written."""

    def size(self, text: Value) -> Value:
        """In bytes."""
        return func.length(cast(text, LargeBinary))

    def lower(self, text: Value) -> Value:
        """Of ASCII alone."""
        return func.lower(text)

    def alphabetical(self, name: Value) -> Sequence[Value]:
        """What to order by, without regard to ASCII's case, as the index of names has it."""
        return [name.collate("NOCASE")]

    def holds(self, text: Value, piece: str) -> Value:
        """Whether it has the start of `piece`, in lower case: a pattern's length is limited."""
        return text.contains(piece[:1_000], autoescape=True)

    def number(self, column: str, key: str) -> str:
        return f"json_extract({column}, '$.{key}')"

    def word(self, document: Value, *way: str | int) -> Value:
        """A string in a document."""
        return func.json_extract(document, _path(way))

    def part(self, document: Value, *way: str | int) -> Value:
        """A list in a document, as JSON. Null if there is nothing there."""
        return func.json_extract(document, _path(way))

    def parts(self, document: Value, *ways: Way) -> Value:
        """Several values, as a JSON list with no spaces."""
        return func.json_extract(document, *map(_path, ways))

    def without(self, document: Value, key: str) -> Value:
        return func.json_remove(document, f"$.{key}")

    def length(self, document: Value, key: str) -> Value:
        return func.json_array_length(document, f"$.{key}")

    def each(self, document: Value, *way: str) -> TableValuedAlias:
        """A row for each `value` of a list."""
        return func.json_each(document, _path(way)).table_valued("value")

    def packed(self, *columns: Value) -> Sequence[Value]:
        """In one row. Beside a busy thread, each row costs a wait for the interpreter's lock."""
        return [func.json_group_array(func.json_array(*columns))]

    def unpacked(self, rows: Iterable[Any]) -> Iterable[Sequence[Any]]:
        return (one for (text,) in rows for one in json.loads(text))


# PostgreSQL reads no JSON with an escaped NUL, so another escape and a noncharacter stand in.
_NUL, _STAND_IN = "\\u0000", "\\b\ufdd0"
_MOST_PARAMETERS = 10_000
_OUTGROWN = """
    SELECT string_agg(oid::regclass::text, ', ') FROM pg_class
    WHERE relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())
    AND relkind = 'r' AND pg_relation_size(oid) / 8192 > 2 * relpages + 8"""


class Postgres(Sqlite):
    def run(self, statement: str, *values: object) -> "Result":
        numbered = {str(number): value for number, value in enumerate(values, 1)}
        return self._connection.exec_driver_sql(_for_psycopg(statement), numbered)

    def run_among(
        self, statement: str, values: Collection[Any], *before: object
    ) -> Iterator["Result"]:
        if values:
            yield self.run(statement.replace("IN (?)", "= ANY(?)"), *before, [*values])

    def insert(self, into: str, rows: Sequence[Row], ending: str = "") -> int:
        one, step = f"({', '.join(['%s'] * len(rows[0]))})", _MOST_PARAMETERS // len(rows[0])
        return sum(
            self._connection.exec_driver_sql(
                f"INSERT INTO {into} VALUES {', '.join([one] * len(some))} {ending}",
                tuple(itertools.chain.from_iterable(some)),
            ).rowcount
            for some in (rows[start : start + step] for start in range(0, len(rows), step))
        )

    def among(self, query: "Query", key: Value, values: Collection[str]) -> Iterator[Any]:
        """In the order of their keys, which is how SQLite comes upon them."""
        if values:
            wanted = key == any_(bindparam(None, [*values], NullType()))
            yield from self._connection.execute(query.where(wanted).order_by(key)).all()

    def indexed(self, name: str) -> str:
        """An entry of a B-tree holds at most 2,704 bytes, and an id may be longer."""
        return f"md5({name})"

    def note_growth(self) -> None:
        """Until a table that has grown is analysed, plans are made for its former size."""
        if tables := self.run(_OUTGROWN).scalar():
            self._connection.exec_driver_sql(f"ANALYZE (SKIP_LOCKED) {tables}")

    def size(self, text: Value) -> Value:
        return func.octet_length(text)

    def lower(self, text: Value) -> Value:
        return func.lower(cast(text, Text).collate("C"))

    def alphabetical(self, name: Value) -> Sequence[Value]:
        return [func.left(func.lower(name), literal_column("500")), func.lower(name)]

    def holds(self, text: Value, piece: str) -> Value:
        return super().holds(func.lower(text), piece)

    def number(self, column: str, key: str) -> str:
        return f"(replace({column}, '{_NUL}', '{_STAND_IN}')::json ->> '{key}')::bigint"

    def word(self, document: Value, *way: str | int) -> Value:
        return _as_text(func.json_extract_path_text(_as_json(document), *map(str, way)))

    def part(self, document: Value, *way: str | int) -> Value:
        return _as_text(_at(document, way))

    def parts(self, document: Value, *ways: Way) -> Value:
        found = (func.coalesce(self.part(document, *way), "null") for way in ways)
        return func.concat("[", func.concat_ws(",", *found), "]")

    def without(self, document: Value, key: str) -> Value:
        return _as_text(func.to_jsonb(_as_json(document)).op("-")(literal(key, Text)))

    def length(self, document: Value, key: str) -> Value:
        return func.json_array_length(_at(document, (key,)))

    def each(self, document: Value, *way: str) -> TableValuedAlias:
        listed = func.json_array_elements_text(_at(document, way))
        return listed.table_valued("value").render_derived()

    def packed(self, *columns: Value) -> Sequence[Value]:
        return columns

    def unpacked(self, rows: Iterable[Any]) -> Iterable[Sequence[Any]]:
        return rows


def dialect_of(connection: Connection) -> Sqlite:
    return Sqlite(connection) if connection.dialect.name == "sqlite" else Postgres(connection)


def _path(way: Way) -> str:
    return "$" + "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in way)


def _as_json(document: Value) -> Value:
    return cast(func.replace(document, _NUL, _STAND_IN), JSON)


def _as_text(value: Value) -> Value:
    return func.replace(cast(value, Text), _STAND_IN, _NUL)


def _at(document: Value, way: Way) -> Value:
    whole = _as_json(document)
    return func.json_extract_path(whole, *map(str, way)) if way else whole


@cache
def _for_psycopg(statement: str) -> str:
    numbers = itertools.count(1)
    return re.sub(
        r"\?(\d*)", lambda mark: f"%({mark[1] or next(numbers)})s", statement.replace("%", "%%")
    )
