"""A small shop's warehouse, made of the files that a user would write, to break and recover."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import duckdb

from lineal.demo.data import write_raw_data
from lineal.model.errors import InputError
from lineal.warehouses.duckdb import DuckDBFile
from lineal.warehouses.tables import literal, quoted
from lineal.workspace import Workspace

DAMAGED = "analytics.stg_orders"

_SHOP = Path(__file__).parent / "shop"
# Only a folder with this file is ever damaged on purpose.
_MARKER = ".lineal-demo"


@dataclass(frozen=True, slots=True)
class Demo:
    folder: Path

    @classmethod
    def at(cls, folder: Path, seed: int) -> "Demo":
        """A healthy shop in `folder`, which is new, empty, or holds one from an earlier demo."""
        demo = cls(folder)
        if not (folder / _MARKER).exists():
            if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
                raise InputError(f"{folder} is not empty.", "Give the demo a new folder.")
            shutil.copytree(_SHOP, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
            write_raw_data(folder / "data", seed)
            (folder / _MARKER).write_text(
                "`lineal demo` made this folder, and may break it again.\n"
            )
        demo._load()
        with Workspace(folder) as workspace:
            workspace.scan()
            if plan := workspace.recover():
                workspace.approve(plan, afresh=True)
                workspace.run(plan)
        return demo

    def damage(self) -> str:
        """Break the warehouse, and say how."""
        with self._connect() as connection:
            connection.execute(f"drop table if exists {DAMAGED}")
            connection.execute("drop table if exists analytics.stg_payments")
            connection.execute("delete from analytics.customer_revenue")
        return (
            f"a clean-up script dropped {DAMAGED} and analytics.stg_payments, and the nightly job "
            "then left analytics.customer_revenue empty."
        )

    def contents(self) -> dict[str, list[str]]:
        """The rows of every table."""
        with self._connect() as connection:
            tables = connection.execute("select schema_name, table_name from duckdb_tables()")
            return {
                ".".join(name): sorted(
                    map(repr, connection.sql(f"from {quoted(*name)}").fetchall())
                )
                for name in tables.fetchall()
            }

    def _load(self) -> None:
        """What the shop's ingestion tool does, outside Lineal's sight."""
        with self._connect() as connection:
            connection.execute("create schema if not exists raw")
            for file in sorted((self.folder / "data").glob("*.csv")):
                rows = f"read_csv({literal(str(file))})"
                connection.execute(
                    f"create table if not exists {quoted('raw', file.stem)} as from {rows}"
                )

    def _connect(self) -> duckdb.DuckDBPyConnection:
        path = self.folder / "warehouse.duckdb"
        DuckDBFile("", path, self.folder).ensure_free()
        return duckdb.connect(path, config={"storage_compatibility_version": "v1.0.0"})
