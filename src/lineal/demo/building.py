"""Make the shop's files, its warehouse and what its jobs write, as its own tools would."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from lineal.demo.data import write_raw_data
from lineal.demo.ownership import BRAND, WAREHOUSE
from lineal.model.errors import LinealError
from lineal.warehouses.tables import literal, quoted

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_SHOP = Path(__file__).parent / "shop"
_SCRIPTS = (
    "staging/stg_orders",
    "marts/customer_revenue",
    "marts/stock_levels",
    "features/customer_value",
)
_JOBS = (("churn.py", "train"), ("dashboard.py", "render"))


def build(folder: Path, seed: int) -> None:
    """`folder` is empty."""
    # pip compiles the jobs as it installs them.
    compiled = shutil.ignore_patterns("__pycache__")
    shutil.copytree(
        _SHOP, folder, ignore=compiled, dirs_exist_ok=True, copy_function=shutil.copyfile
    )
    write_raw_data(folder / "data", seed)
    with connect(folder) as connection:
        connection.execute(f"begin; create macro {BRAND}() as true")
        for schema in ("raw", "analytics", "features"):
            connection.execute(f"create schema {quoted(schema)}")
        for file in sorted((folder / "data").glob("*.csv")):
            rows = f"read_csv({literal(str(file))})"
            connection.execute(f"create table {quoted('raw', file.stem)} as from {rows}")
        for script in _SCRIPTS:
            connection.execute((folder / "sql" / f"{script}.sql").read_text())
        connection.execute("commit")
    # The jobs heed these, which could point them at another warehouse.
    env = {name: value for name, value in os.environ.items() if not name.startswith("LINEAL_")}
    for job, verb in _JOBS:
        command = [sys.executable, f"jobs/{job}", verb]
        done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
        if done.returncode:
            raise LinealError(f"The demo's {job} failed.", done.stderr[-2000:])


def connect(folder: Path) -> "DuckDBPyConnection":
    import duckdb

    return duckdb.connect(folder / WAREHOUSE, config={"storage_compatibility_version": "v1.0.0"})
