"""Copy every row of one store into another. Tables are found by looking, so none is left out."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any

from sqlalchemy import Connection, MetaData, Table, delete, func, select

from lineal.clients.postgres import RUNNERS
from lineal.model.errors import InputError, LinealError
from lineal.model.upkeep import Copied
from lineal.model.words import count, some
from lineal.store.database import Store
from lineal.store.dialects import dialect_of

_AT_ONCE = 2_000
_UNCHANGED = "Nothing was copied."


class _Sum:
    """Of rows, in whatever order they come."""

    def __init__(self) -> None:
        self.rows = self.hash = 0

    def add(self, rows: Sequence[tuple[Any, ...]]) -> None:
        self.rows += len(rows)
        self.hash += sum(
            int.from_bytes(hashlib.blake2b(repr(row).encode(), digest_size=16).digest())
            for row in rows
        )


def copy_store(source: Store, target: Store) -> Copied:
    """From one view of the source, in one transaction, which ends only once it is read back."""
    with closing(Store(None)) as blank, blank.reading() as connection:
        at_birth = {name: _count(connection, one) for name, one in _tables(connection).items()}
    with source.reading() as old, target.filling() as new:
        theirs, ours = _tables(old), _tables(new)
        if odd := sorted(theirs.keys() ^ ours.keys()):
            message = f"Only one of the two stores has the table {some(odd)}."
            raise InputError(message, f"It is not Lineal's. Move it away. {_UNCHANGED}")
        held = {name: _count(new, table) for name, table in ours.items()}
        if used := [name for name in held if held[name] != at_birth.get(name, 0)]:
            raise InputError(
                f"{target.label} is not empty: it has rows in {some(sorted(used))}.",
                f"Copy to another schema, or remove that store first. {_UNCHANGED}",
            )
        for name in reversed([*filter(held.get, ours)]):
            new.execute(delete(ours[name]))
        rows = {name: _copy(old, theirs[name], new, table) for name, table in ours.items()}
    return Copied(source.label, target.label, dict(sorted(rows.items())))


def _copy(old: Connection, source: Table, new: Connection, target: Table) -> int:
    quote, sql = new.dialect.identifier_preparer.quote, dialect_of(new)
    names, read, written = target.columns.keys(), _Sum(), _Sum()
    into = f"{quote(target.name)} ({', '.join(map(quote, names))})"
    for rows in _pages(old, source, names):
        sql.insert(into, rows)
        read.add(rows)
    for rows in _pages(new, target, names):
        written.add(rows)
    if vars(read) != vars(written):
        said = f"{count(read.rows, 'row')} went into {target.name}, and they did not come back"
        raise LinealError(f"{said} the same.", f"{_UNCHANGED} Please report it.")
    return read.rows


def _tables(connection: Connection) -> dict[str, Table]:
    """Each after those that it refers to. Who holds a lock is nothing to take along."""
    metadata = MetaData()
    metadata.reflect(connection)
    return {table.name: table for table in metadata.sorted_tables if table.name != RUNNERS}


def _count(connection: Connection, table: Table) -> int:
    return connection.execute(select(func.count()).select_from(table)).scalar_one()


def _pages(
    connection: Connection, table: Table, names: Sequence[str]
) -> Iterator[list[tuple[Any, ...]]]:
    query = select(*(table.c[name] for name in names)).execution_options(yield_per=_AT_ONCE)
    with connection.execute(query) as result:
        yield from ([*map(tuple, page)] for page in result.partitions())
