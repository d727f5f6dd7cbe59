"""Open the store, bring it up to date, and hand out transactions."""

import socket
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, StaticPool, create_engine, event
from sqlalchemy.exc import DBAPIError, IntegrityError, ProgrammingError

from lineal.model.errors import InputError
from lineal.model.names import name_matches
from lineal.model.stamps import digest
from lineal.store.migrations import MIGRATIONS, migrate, version_of

_BUSY_SECONDS = 60


class Store:
    """A SQLite file, or with no path an empty store in memory."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        if path is None:
            self.engine = create_engine("sqlite://", poolclass=StaticPool)
        else:
            url = URL.create("sqlite", database=str(path))
            self.engine = create_engine(url, connect_args={"timeout": _BUSY_SECONDS})
        event.listen(self.engine, "connect", _configure)
        with self.reading() as connection:
            version = version_of(connection)
        if version > len(MIGRATIONS):
            self.close()
            raise InputError(
                f"{path} was written by a newer Lineal: its format is {version}, and this version "
                f"reads up to {len(MIGRATIONS)}.",
                "Upgrade Lineal. The store was not changed.",
            )
        if version < len(MIGRATIONS):
            with self.writing() as connection:
                migrate(connection)
        self._inode = path.stat().st_ino if path else 0

    @property
    def id(self) -> str:
        """The same in every process that opens this store, and another in a copy of it."""
        return digest(socket.gethostname(), str(self.path))[:12]

    def reading(self) -> AbstractContextManager[Connection]:
        """One consistent view, which no writer waits for."""
        return self._transaction("BEGIN")

    def writing(self) -> AbstractContextManager[Connection]:
        """All or nothing. It takes the lock first, so that two writers queue rather than fail."""
        return self._transaction("BEGIN IMMEDIATE")

    def is_replaced(self) -> bool:
        """Whether someone has removed its file, so that what is written to it would be lost."""
        try:
            return self.path is not None and self.path.stat().st_ino != self._inode
        except OSError:
            return True

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        try:
            with self.engine.begin() as connection:
                connection.exec_driver_sql(begin)
                yield connection
        except (IntegrityError, ProgrammingError):
            raise
        except DBAPIError as error:
            raise InputError(
                f"Cannot use the store {self.path}: {error.orig}.",
                "Check the disk and the file's permissions. If the file is damaged, move it away "
                "and run `lineal scan`; plans and runs stay in the old file.",
            ) from error


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    # Left to itself, the driver begins no transaction before a read or a schema change.
    connection.isolation_level = None
    connection.execute("PRAGMA journal_mode = WAL")
    # Some builds default to less in this mode, and an acknowledged event must outlast a power cut.
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA cache_size = -32000")  # In KB, and only taken as it is needed.
    connection.execute("PRAGMA foreign_keys = ON")
    connection.create_function("name_matches", 2, name_matches, deterministic=True)
