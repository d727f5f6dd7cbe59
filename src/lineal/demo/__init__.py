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

DAMAGED = "raw.orders"
MODEL, SCORES = "out/churn_model.json", "out/churn_scores.csv"
DASHBOARD = "out/revenue.html"

_SHOP = Path(__file__).parent / "shop"
# Only a folder with this file is ever damaged on purpose.
_MARKER = ".lineal-demo"
_EMPTIED = ("analytics.stg_orders", "analytics.customer_revenue", "features.customer_value")
_SPOILED = {
    MODEL: '{"weights": {}}\n',
    SCORES: "customer_id,churn_risk\n",
    DASHBOARD: "<!doctype html><title>Revenue</title><p>No data.\n",
}


@dataclass(frozen=True, slots=True)
class Demo:
    folder: Path

    @classmethod
    def at(cls, folder: Path, seed: int) -> "Demo":
        """A healthy shop in `folder`, which is new, empty, or holds one from an earlier demo."""
        demo, is_new = cls(folder), not (folder / _MARKER).exists()
        if is_new:
            if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
                raise InputError(f"{folder} is not empty.", "Give the demo a new folder.")
            # pip compiles the jobs as it installs them.
            compiled = shutil.ignore_patterns("__pycache__")
            shutil.copytree(
                _SHOP, folder, ignore=compiled, dirs_exist_ok=True, copy_function=shutil.copyfile
            )
            write_raw_data(folder / "data", seed)
            (folder / _MARKER).write_text(
                "`lineal demo` made this folder, and may break it again.\n"
            )
        demo._load()
        with Workspace(folder) as workspace:
            workspace.scan()
            # An earlier demo may have been stopped with its tables back, but not its files.
            for damaged in [()] if is_new else [(), ("churn_model", "revenue_dashboard")]:
                if plan := workspace.recover(*damaged):
                    workspace.approve(plan, afresh=True)
                    workspace.run(plan)
        return demo

    def damage(self) -> str:
        """Break the warehouse and what is made from it, and say how."""
        with self._connect() as connection:
            connection.execute(f"drop table if exists {DAMAGED}")
            for table in _EMPTIED:
                connection.execute(f"delete from {table}")
        for name, text in _SPOILED.items():
            (self.folder / name).parent.mkdir(exist_ok=True)
            (self.folder / name).write_text(text)
        return (
            f"a clean-up script dropped {DAMAGED}. The nightly jobs ran all the same, and left "
            "three empty tables, a churn model with no weights and a blank dashboard."
        )

    def tables(self) -> dict[str, list[str]]:
        """The rows of every table."""
        with self._connect() as connection:
            tables = connection.execute("select schema_name, table_name from duckdb_tables()")
            return {
                ".".join(name): sorted(
                    map(repr, connection.sql(f"from {quoted(*name)}").fetchall())
                )
                for name in tables.fetchall()
            }

    def files(self) -> dict[str, bytes]:
        """What the jobs have written."""
        paths = {name: self.folder / name for name in _SPOILED}
        return {name: path.read_bytes() for name, path in paths.items() if path.exists()}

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
