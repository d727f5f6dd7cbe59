"""Measure, copy and replace a DuckDB's tables, through whichever process has it open."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from lineal.graph.order import units
from lineal.model.assets import Column
from lineal.model.backups import Shape
from lineal.model.errors import QueryError
from lineal.model.names import Name, fold, join_name, qualify
from lineal.model.recipes import Statement
from lineal.warehouses.base import Connection, Copy
from lineal.warehouses.duckdb_shapes import foreign_keys, indexes_of, shape_of
from lineal.warehouses.recipes import create_schemas, set_search_path
from lineal.warehouses.tables import (
    Query,
    catalog_filter,
    columns_of,
    is_indexed,
    kind_of,
    literal,
    quoted,
)

# Parquet would round these, so they travel as text.
_INEXACT = re.compile(r"HUGEINT|INTERVAL|\bTIME WITH|\bBIT\b|BIGNUM|VARINT|UNION\(", re.I)
_GLOBAL = re.compile(r"(set|reset|pragma|attach|create\s+(\w+\s+){0,3}secret)\b", re.I)


def parquet(file: Path) -> str:
    return f"read_parquet({literal(_unglobbed(file))}, hive_partitioning = false)"


def _unglobbed(file: Path) -> str:
    return re.sub(r"[*?[]", r"[\g<0>]", str(file))


class DuckDBConnection(Connection):
    """`refuses_indexes`: the file is so old that its own DuckDB could not read a new index."""

    def __init__(
        self, query: Query, cancel: Callable[[], None], catalog: str, refuses_indexes: bool = False
    ) -> None:
        self._query, self._cancel = query, cancel
        self._catalog, self._refuses_indexes = catalog, refuses_indexes
        # Settings and attachments outlive a connection.
        self.changed_database = False

    def query(self, *statements: str) -> Sequence[Sequence[Any]]:
        return self._query(*statements) if statements else []

    def cancel(self) -> None:
        self._cancel()

    def name(self, table: Name) -> str:
        return quoted(*table)

    def spelling(self, table: Name) -> Name:
        return table

    def address(self) -> str:
        listed = "select path from duckdb_databases() where database_name = current_database()"
        return str(self.query(listed)[0][0])

    def destroy(self, tables: Sequence[Name]) -> list[str]:
        """One that another's foreign key refers to can go only after that one."""
        left, before = [table for table in tables if self.kind(table)], 0
        while len(left) != before:
            before = len(left)
            for table in list(left):
                with suppress(QueryError):
                    self.query(f"drop {self.kind(table)} {quoted(*table)}")
                    left.remove(table)
        said = "was overwritten rather than destroyed: another table's foreign key refers to it."
        return [f"{join_name(table)} {said}" for table in left]

    def kind(self, table: Name) -> str | None:
        return kind_of(self.query, table)

    def columns(self, table: Name) -> tuple[Column, ...]:
        return columns_of(self.query, table)

    def comment(self, table: Name) -> str | None:
        rows = self.query(f"select comment from duckdb_tables() where {catalog_filter(table)}")
        return rows[0][0] if rows else None

    def measure(self, table: Name, columns: Sequence[Column] = ()) -> tuple[int, str]:
        return self._measure(quoted(*table), columns or self.columns(table))

    def shape(self, table: Name) -> tuple[Name, Shape]:
        name, shape = shape_of(self.query, table)
        # Without the file's name, it can be restored into a copy that has another.
        return name[1:] if name[0] == self._catalog else name, shape

    def save(self, table: Name, file: Path) -> tuple[int, str]:
        columns = self.columns(table)
        measured = self.measure(table, columns)
        copy = Copy(table, Shape(columns, ""), file)
        for as_text in (_INEXACT, re.compile("")):
            selected = ", ".join(
                f"{quoted(c.name)}{'::varchar' * bool(as_text.search(c.type or ''))} "
                f"as {quoted(c.name)}"
                for c in columns
            )
            source = f"(select {selected} from {quoted(*table)})"
            self.query(f"copy {source} to {literal(str(file))} (format parquet, compression zstd)")
            if self.measure_copy(copy) == measured:
                return measured
        raise QueryError(
            f"The rows of {join_name(table)} cannot be kept exactly in Parquet. To go on without "
            "it, name the other assets."
        )

    def measure_copy(self, copy: Copy) -> tuple[int, str]:
        return self._measure(f"({_rows_of(copy)})", copy.shape.columns)

    def count_beyond(self, copy: Copy) -> int | None:
        return self.count(f"(from {quoted(*copy.table)} except all {_rows_of(copy)})")

    def freeze(self, tables: Collection[Name]) -> None:
        """While the file is open for reading, no process can write to it.

        So its catalog, which can only be listed whole, need not be listed for each table.
        """
        for name in ("duckdb_tables", "duckdb_views", "duckdb_columns", "duckdb_indexes"):
            self.query(
                f"create temp table _{name} as from {name}() where database_name <> 'system'",
                f"create temp macro {name}() as table from temp._{name}",
            )

    def read_files_beside(self, statements: Sequence[Statement], root: Path) -> None:
        self.query(set_search_path(statements, root))

    def begin(self, tables: Sequence[Name], shared: Sequence[str] = ()) -> None:
        schemas = create_schemas(tables, self._catalog)
        # An error would end the transaction, so these come before it. Macros may need the schemas.
        for sql in (*schemas, *shared) if shared else ():
            with suppress(QueryError):  # It is there already, or the build will say so.
                self.run_script(sql)
        self.query("begin", *schemas)

    @contextmanager
    def replacing(
        self, tables: Sequence[Name], rebuilt_later: Collection[str]
    ) -> Iterator[list[str]]:
        kinds = {table: kind for table in tables if (kind := self.kind(table))}
        indexes = {k: sql for table in kinds for k, sql in indexes_of(self.query, table).items()}
        self.query(*(f"drop {kind} {quoted(*table)}" for table, kind in reversed(kinds.items())))
        yield []
        made = {key for table in kinds if indexes for key in indexes_of(self.query, table)}
        self.query(*(sql for key, sql in indexes.items() if key not in made))
        self._refuse_unreadable_index(tables)

    def run_script(self, statement: str) -> None:
        self.changed_database |= bool(_GLOBAL.match(statement))
        self.query(statement)

    def end_script(self) -> None:
        self.query(self._use(()))

    def load(self, copies: Sequence[Copy], *, exactly: bool) -> list[str]:
        self.query(*self._loading(copies, exactly))
        self._refuse_unreadable_index([copy.table for copy in copies])
        return []

    def put_back(self, copy: Copy) -> None:
        # In one call, since dbt gives each call a connection of its own.
        self.query("begin", *self._loading([copy], exactly=True), "commit")

    def _loading(self, copies: Sequence[Copy], exactly: bool) -> list[str]:
        """A table cannot be dropped while others refer to it, so those are made again as well."""
        others = self._referring([copy.table for copy in copies])
        held = {table: quoted(f"_lineal_held_{n}") for n, table in enumerate(others)}
        every = [*copies, *(Copy(*self.shape(table), None) for table in others)]
        rows = [
            *(_rows_of(c) if c.file else "" for c in copies),
            *map("from {}".format, held.values()),
        ]
        statements = [f"create temp table {temp} as from {quoted(*t)}" for t, temp in held.items()]
        kinds = [self.kind(copy.table) for copy in every]
        for copy, kind in reversed(list(zip(every, kinds, strict=True))):
            statements += [f"drop {kind} {quoted(*copy.table)}"] if kind else []
        for copy, kind, source in zip(every, kinds, rows, strict=True):
            shape = self._with_present_indexes(copy, exactly) if kind == "table" else copy.shape
            stored = [quoted(c.name) for c in shape.columns if c.name not in shape.generated]
            statements += [self._use(copy.table), *shape.before, shape.create]
            if source:
                listed = ", ".join(stored)
                table = quoted(*copy.table)
                statements.append(f"insert into {table} ({listed}) select {listed} from ({source})")
            statements += shape.after.values()
        return [*statements, *(f"drop table {temp}" for temp in held.values()), self._use(())]

    def _with_present_indexes(self, copy: Copy, exactly: bool) -> Shape:
        names = {column.name.lower() for column in copy.shape.columns}
        if not {column.name.lower() for column in self.columns(copy.table)} <= names:
            return copy.shape
        present = indexes_of(self.query, copy.table).items()
        kept = {k: sql for k, sql in present if not (exactly and "UNIQUE" in sql[:14].upper())}
        return replace(copy.shape, after=kept | copy.shape.after)

    def _referring(self, tables: Sequence[Name]) -> list[Name]:
        """The other tables whose foreign keys lead to these, each after those that it refers to."""
        links = foreign_keys(self.query)
        full = {join_name(table): table for table in links}
        reached = {fold(qualify(table, self._catalog, "main")) for table in tables}
        found = []
        for unit in units({key: map(join_name, links[table]) for key, table in full.items()}):
            for table in map(full.__getitem__, unit):
                if table not in reached and reached & set(links[table]):
                    reached.add(table)
                    found.append(table)
        return found

    def _use(self, table: Name) -> str:
        return f"use {quoted(table[0] if table[2:] else self._catalog, 'main')}"

    def _measure(self, relation: str, columns: Sequence[Column]) -> tuple[int, str]:
        # As bytes, since the hash of text follows its collation, and may not see case.
        values = (f"{'encode' * (c.type == 'VARCHAR')}({quoted(c.name)})" for c in columns)
        # Hashed twice, since the hash of several values is too simple a function of theirs to sum.
        total = f"coalesce(sum(hash(hash({', '.join(values)}))), 0)::varchar"
        ((rows, version, checksum),) = self.query(
            f"select count(*), version(), {total} from {relation}"
        )
        return int(rows), f"duckdb {version}:{checksum}"

    def _refuse_unreadable_index(self, tables: Sequence[Name]) -> None:
        for table in tables if self._refuses_indexes else ():
            if is_indexed(self.query, table):
                raise QueryError(
                    "It has a key or an index, and after Lineal's DuckDB wrote one, the DuckDB 1.0 "
                    "or older that made this database could not open it. Name the Python whose "
                    "DuckDB you use as `python`, under [warehouse] in lineal.toml."
                )


def _rows_of(copy: Copy) -> str:
    assert copy.file is not None
    cast = (f"{quoted(c.name)}::{c.type} as {quoted(c.name)}" for c in copy.shape.columns)
    return f"select {', '.join(cast)} from {parquet(copy.file)}"
