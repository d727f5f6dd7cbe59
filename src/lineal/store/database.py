"""Open the store, bring it up to date, and hand out transactions."""

import socket
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, StaticPool, create_engine, event
from sqlalchemy.exc import DBAPIError, IntegrityError, ProgrammingError

from lineal.model.errors import InputError, StoreError
from lineal.model.stamps import digest
from lineal.store.migrations import MIGRATIONS, migrate, version_of

_BUSY_SECONDS = 60


class Store:
    """A SQLite file, or with no path an empty store in memory."""

    # Whether other machines may use it, as they do a `PostgresStore`.
    is_shared = False

    def __init__(self, path: Path | None) -> None:
        self.path, self.label = path, str(path)
        if path is None:
            self.engine = create_engine("sqlite://", poolclass=StaticPool)
        else:
            url = URL.create("sqlite", database=str(path))
            self.engine = create_engine(url, connect_args={"timeout": _BUSY_SECONDS})
        event.listen(self.engine, "connect", _configure)
        self.open()
        self._inode = path.stat().st_ino if path else 0

    def open(self) -> None:
        """Make the store, or bring it up to date."""
        try:
            with self.reading() as connection:
                version = self._version(connection)
            if version > len(MIGRATIONS):
                raise InputError(
                    f"{self.label} was written by a newer Lineal: its format is {version}, and "
                    f"this version reads up to {len(MIGRATIONS)}.",
                    "Upgrade Lineal. The store was not changed.",
                )
            if version < len(MIGRATIONS):
                self._migrate()
        except BaseException:
            self.close()
            raise

    @property
    def is_in_memory(self) -> bool:
        return self.path is None and not self.is_shared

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

    def writing_graph(self) -> AbstractContextManager[Connection]:
        """As `writing`, for the graph, events and commits, which may take long to write."""
        return self.writing()

    def filling(self) -> AbstractContextManager[Connection]:
        """As `writing`, for rows of any table that come with their numbers."""
        return self.writing()

    def is_replaced(self) -> bool:
        """Whether someone has removed its file, so that what is written to it would be lost."""
        try:
            return self.path is not None and self.path.stat().st_ino != self._inode
        except OSError:
            return True

    def close(self) -> None:
        self.engine.dispose()

    def _version(self, connection: Connection) -> int:
        return version_of(connection)

    def _migrate(self) -> None:
        with self.writing() as connection:
            migrate(connection)

    def _connect(self) -> Connection:
        return self.engine.connect()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        with self._explained(), self._connect() as connection, connection.begin():
            connection.exec_driver_sql(begin)
            yield connection

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            if failure := self._failure(error):
                raise failure from error
            raise

    def _failure(self, error: DBAPIError) -> StoreError | None:
        """None if the fault is Lineal's own."""
        if isinstance(error, IntegrityError | ProgrammingError):
            return None
        return StoreError(
            f"Cannot use the store {self.label}: {error.orig}.",
            "Check the disk and the file's permissions. If the file is damaged, move it away "
            "and run `lineal scan`; plans and runs stay in the old file.",
        )


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    # Left to itself, the driver begins no transaction before a read or a schema change.
    connection.isolation_level = None
    connection.execute("PRAGMA journal_mode = WAL")
    # Some builds default to less in this mode, and an acknowledged event must outlast a power cut.
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA cache_size = -32000")  # In KB, and only taken as it is needed.
    # In pages. One that many commits rewrite is then copied into the file once.
    connection.execute("PRAGMA wal_autocheckpoint = 10000")
    connection.execute("PRAGMA foreign_keys = ON")
