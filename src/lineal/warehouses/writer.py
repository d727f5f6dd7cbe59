"""Choose the DuckDB that writes to a file, and run it in a child process.

A newer DuckDB can leave a file that the project's own no longer reads whole: 1.4 rejects a view
whose stored types came from 2.0, and 1.0 rejects every index that a later one wrote. So a file
that an older DuckDB made is written by the project's own, wherever that can be found.
"""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import duckdb

from lineal.clients.child import Child
from lineal.clients.environments import project_programs
from lineal.config import Config
from lineal.model.errors import InputError, LinealError
from lineal.model.secrets import child_environment
from lineal.warehouses.duckdb import DuckDBFile
from lineal.warehouses.duckdb_connection import DuckDBConnection

Version = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Engine:
    """`file_version` is set when the engine is newer than the file, and so must take care."""

    python: str
    version: Version
    file_version: Version | None = None


def choose_engine(warehouse: DuckDBFile, root: Path, config: Config) -> Engine:
    if config.warehouse and (named := config.warehouse.python):
        python = shutil.which(root / named) or shutil.which(named)
        if python is None or (version := _duckdb_in(python)) is None:
            message = f"lineal.toml names {named} as the warehouse's python, but it has no duckdb."
            raise InputError(message, "Name the Python that the project uses DuckDB from.")
        return Engine(python, version)
    ours, made_by = _version(duckdb.__version__), warehouse.created_by()
    for python, is_projects in _candidates(root) if made_by != ours else ():
        version = _duckdb_in(python)
        if version and (version == made_by or (is_projects and version > (made_by or (0, 0)))):
            return Engine(python, version)
    return Engine(sys.executable, ours, made_by if made_by and made_by < ours else None)


class Writer:
    """A `Connector`. It holds the file from the first `connect` until `close`.

    With `copies`, it works on copies in that folder, and nothing that it runs can write elsewhere.
    """

    # DuckDB spreads one statement over every core, and scripts' work tables may share names.
    capacity = 1

    def __init__(self, warehouse: DuckDBFile, engine: Engine, copies: Path | None = None) -> None:
        self._warehouse, self._engine, self._copies = warehouse, engine, copies
        self._child: Child | None = None
        self._killed = False
        self.is_newer = engine.file_version is not None

    @contextmanager
    def connect(self, *, read_only: bool = False) -> Iterator[DuckDBConnection]:
        """One for each step, so that no setting or temporary table reaches the next."""
        warehouse, engine = self._warehouse, self._engine
        if self._killed:
            raise LinealError("The run was interrupted.")
        if self._child is None or not self._child.alive:
            env = child_environment()
            self._child = Child("DuckDB", engine.python, "duckdb_server", warehouse.cwd, env)
        child = self._child
        # DuckDB 2 gives a new file a format that 1.x cannot open. An existing file keeps its own.
        config = {"storage_compatibility_version": "v1.0.0"} if engine.version[0] > 1 else {}
        if not (read_only or self._copies):
            warehouse.path.parent.mkdir(parents=True, exist_ok=True)
        child.ask(
            "open",
            path=str(warehouse.path),
            config=config,
            attached={alias: str(path) for alias, path in warehouse.attached if path.exists()},
            read_only=read_only,
            copies=str(self._copies or ""),
        )
        is_first_format = self.is_newer and (engine.file_version or ()) <= (1, 0)
        connection = DuckDBConnection(child.query, child.kill, warehouse.catalog, is_first_format)
        try:
            yield connection
        finally:
            if child.alive:
                # To open a large database is slow. But to close it leaves no write-ahead log,
                # which an older DuckDB might not be able to replay.
                child.ask("close", database=connection.changed_database or self.is_newer)

    def close(self) -> None:
        child, self._child = self._child, None
        if child:
            child.stop()

    def kill(self) -> None:
        self._killed = True
        if self._child:
            self._child.kill()


def _candidates(root: Path) -> Iterator[tuple[str, bool]]:
    """Pythons, and whether each is the project's own rather than merely at hand."""
    for python in project_programs("python", [root]):
        yield python, True
    if dbt := shutil.which(os.environ.get("LINEAL_DBT") or "dbt"):
        yield str(Path(dbt).resolve().parent / "python"), False
    for name in ("python", "python3"):
        if python_on_path := shutil.which(name):
            yield python_on_path, False


def _duckdb_in(python: str) -> Version | None:
    ask = "from importlib.metadata import version; print(version('duckdb'))"
    try:
        done = subprocess.run(
            [python, "-c", ask], env=child_environment(), capture_output=True, text=True, check=True
        )
        return _version(done.stdout.splitlines()[-1])
    except (OSError, subprocess.CalledProcessError, ValueError, IndexError):
        return None


def _version(text: str) -> Version:
    major, minor = text.split(".")[:2]
    return int(major), int(minor)
