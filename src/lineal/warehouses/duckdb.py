"""A DuckDB file: whether it is free, and what is in it. Nothing here writes to it."""

import contextlib
import re
import sys
import threading
import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lineal.model.assets import Column, Schema
from lineal.model.errors import InputError, QueryError
from lineal.model.names import Name, fold, join_name, qualify
from lineal.model.sightings import TableState
from lineal.warehouses.tables import columns_of, count_rows, is_gone, literal, quoted

if TYPE_CHECKING:
    import duckdb

# To see whether a view has a row can take as long as to compute it.
_SECONDS_FOR_A_VIEW = 2.0
_SECONDS_FOR_ALL_VIEWS = 10.0


def _catalog(database: Path) -> str:
    """DuckDB names a database after its file, but keeps three names for itself."""
    name = database.name.lstrip(".").split(".")[0]
    return f"{name}_db" if name.lower() in ("main", "temp", "system") else name


@dataclass(frozen=True, slots=True)
class DuckDBFile:
    """`cwd` is where the relative paths in its SQL start."""

    namespace: str
    path: Path
    cwd: Path
    attached: tuple[tuple[str, Path], ...] = ()

    @property
    def id(self) -> str:
        return self.namespace

    @property
    def label(self) -> str:
        return self.namespace.removeprefix("duckdb://")

    @property
    def address(self) -> str:
        return str(self.path)

    @property
    def dialect(self) -> str:
        return "duckdb"

    @property
    def catalog(self) -> str:
        return _catalog(self.path)

    def key(self, table: Name) -> str:
        return join_name(fold(qualify(table, self.catalog, "main")))

    def created_by(self) -> tuple[int, int] | None:
        """The version of DuckDB that made the file, from its header."""
        try:
            with self.path.open("rb") as file:
                found = re.match(rb"v(\d+)\.(\d+)\.", file.read(84)[52:])
        except OSError:
            return None
        return (int(found[1]), int(found[2])) if found else None

    def ensure_readable(self) -> None:
        if self.path.exists():
            with self._reading():
                pass

    def ensure_free(self) -> None:
        self.ensure_readable()
        if self.path.exists() and sys.platform != "win32":
            import fcntl

            # A reader elsewhere lets us read, but would still keep a writer out.
            try:
                with self.path.open("r+b") as file:
                    fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise self._locked("another process, which is reading it") from None
            except OSError:
                return

    def survey(
        self, tables: Collection[Name], *, closely: bool = True
    ) -> dict[Name, TableState | None]:
        if not self.path.exists():
            return dict.fromkeys(tables)
        with self._reading() as connection:
            reader = _Reader(connection)
            catalogs = {self.catalog.lower(), *(alias.lower() for alias, _ in self.attached)}
            present = reader.listing({table[-1].lower() for table in tables})
            states: dict[Name, TableState | None] = {}
            for table in tables:
                if len(table) > 2 and (len(table) > 3 or table[0].lower() not in catalogs):
                    continue
                full = qualify(table, self.catalog, "main")
                spellings = [full, (table[0], "main", table[1])] if len(table) == 2 else [full]
                found = next((name for name in spellings if fold(name) in present), None)
                if found is None:
                    states[table] = None
                elif closely:
                    states[table] = reader.state(found, present[fold(found)])
                else:
                    states[table] = TableState(present[fold(found)], (), None)
            return states

    def schemas(self) -> dict[str, Schema]:
        if not self.path.exists():
            return {}
        with self._reading() as connection:
            rows = _Reader(connection).query(
                "select database_name, schema_name, table_name, list(column_name order by "
                "column_index), list(data_type order by column_index) from duckdb_columns() "
                "where not internal and column_name is not null group by all"
            )
        return {
            self.key(tuple(row[:3])): Schema(tuple(row[3]), tuple(row[4]), True) for row in rows
        }

    def answers(self, *queries: str) -> list[Sequence[Sequence[Any]]]:
        """The rows of each. The file is held only meanwhile."""
        with self._reading() as connection:
            return [_Reader(connection).query(sql) for sql in queries]

    @contextlib.contextmanager
    def _reading(self) -> "Iterator[duckdb.DuckDBPyConnection]":
        import duckdb

        try:
            connection = duckdb.connect(
                self.path, read_only=True, config={"autoinstall_known_extensions": False}
            )
        except duckdb.Error as error:
            raise self._unopened(error) from None
        with connection:
            connection.execute("set enable_progress_bar = false")
            connection.execute("set lambda_syntax = 'ENABLE_SINGLE_ARROW'")
            connection.execute(f"set file_search_path = {literal(str(self.cwd))}")
            for alias, path in self.attached:
                try:
                    if path.exists():
                        connection.execute(
                            f"attach {literal(str(path))} as {quoted(alias)} (read_only)"
                        )
                except duckdb.Error as error:
                    raise DuckDBFile("", path, self.cwd)._unopened(error) from None
            yield connection

    def _unopened(self, error: Exception) -> InputError:
        import duckdb

        text = str(error)
        if holder := re.search(r"lock is held in (.*?\(PID \d+\))", text):
            return self._locked(f"another process: {holder[1]}")
        if "set lock" in text or "used by another process" in text:
            return self._locked("another process")
        if "different configuration" in text or "handle conflict" in text:
            return self._locked("a connection in this process")
        return InputError(
            f"Cannot open {self.path} with DuckDB {duckdb.__version__}: {text.splitlines()[0]}",
            "If a newer DuckDB wrote it, upgrade `duckdb` where Lineal is installed. If the file "
            "is damaged, move it away: a recovery then makes a new one.",
        )

    def _locked(self, holder: str) -> InputError:
        return InputError(
            f"{self.path} is locked by {holder}.",
            "One process at a time may use a DuckDB file. Close that one, or let it finish, and "
            "try again. Nothing was changed.",
        )


class _Reader:
    def __init__(self, connection: "duckdb.DuckDBPyConnection") -> None:
        self._connection = connection
        self._seconds_left = _SECONDS_FOR_ALL_VIEWS

    def query(self, *statements: str) -> Sequence[Sequence[Any]]:
        import duckdb

        try:
            return [self._connection.execute(sql).fetchall() for sql in statements][-1]
        except duckdb.Error as error:
            raise QueryError(str(error)) from None

    def listing(self, names: set[str]) -> dict[Name, bool]:
        """The tables and views that have one of these names, and whether each is a view."""
        rows = self.query(
            "select database_name, schema_name, table_name, false from duckdb_tables() union all "
            "select database_name, schema_name, view_name, true from duckdb_views()"
        )
        return {fold(tuple(name)): is_view for *name, is_view in rows if name[2].lower() in names}

    def state(self, table: Name, is_view: bool) -> TableState:
        if not is_view:
            rows = count_rows(self.query, quoted(*table))
            return TableState(False, columns_of(self.query, table), rows > 0, rows=rows)
        columns: tuple[Column, ...] = ()
        started = time.monotonic()
        alarm = threading.Timer(_SECONDS_FOR_A_VIEW, self._connection.interrupt)
        alarm.start()
        try:
            columns = columns_of(self.query, table)
            any_row = f"select 1 from {quoted(*table)} limit 1"
            has_rows = bool(self.query(any_row)) if self._seconds_left > 0 else None
            return TableState(True, columns, has_rows)
        except QueryError as error:
            # Any other error may be ours alone: the project can have extensions and functions.
            return TableState(True, columns, None, broken=is_gone(error))
        finally:
            alarm.cancel()
            self._seconds_left -= time.monotonic() - started
