"""Get connections to a warehouse of either kind, or to a drill's copy of it."""

from contextlib import ExitStack
from pathlib import Path

from lineal.config import Config
from lineal.model.errors import QueryError
from lineal.warehouses.base import Connection, Connector, Warehouse
from lineal.warehouses.duckdb import DuckDBFile
from lineal.warehouses.postgres.connection import PostgresConnector
from lineal.warehouses.postgres.database import Postgres
from lineal.warehouses.writer import Writer, choose_engine


def connector_for(
    warehouse: Warehouse, root: Path, config: Config, jobs: int | None = None, copy: str = ""
) -> Connector:
    """`copy` is the folder of a DuckDB's copy, or the name of a PostgreSQL database's."""
    if isinstance(warehouse, DuckDBFile):
        engine = choose_engine(warehouse, root, config)
        return Writer(warehouse, engine, Path(copy) if copy else None)
    assert isinstance(warehouse, Postgres)
    # Scripts were written to run one after another, and may share a work table.
    return PostgresConnector(warehouse.named(copy) if copy else warehouse, jobs or 1)


class Readers(ExitStack):
    """A read-only connection to each warehouse that is asked for, until it is closed."""

    def __init__(self, root: Path, config: Config) -> None:
        super().__init__()
        self._root, self._config = root, config
        self._open: dict[str, Connection] = {}

    def of(self, warehouse: Warehouse | None) -> Connection:
        if warehouse is None:
            raise QueryError("There is no warehouse to run it in.")
        if warehouse.id not in self._open:
            connector = connector_for(warehouse, self._root, self._config)
            connection = self.enter_context(connector.connect(read_only=True))
            # First, so that Ctrl-C does not wait for a long query.
            self.callback(connection.cancel)
            self._open[warehouse.id] = connection
        return self._open[warehouse.id]
