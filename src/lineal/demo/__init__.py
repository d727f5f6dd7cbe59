"""A small shop's warehouse, made of the files that a user would write, to break and recover."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from lineal.demo.building import build, connect
from lineal.demo.ownership import MARKER, WAREHOUSE, Marker, ensure_own_warehouse, marker_of
from lineal.model.backups import Snapshot
from lineal.model.errors import InputError, RefusedError
from lineal.model.stamps import now
from lineal.warehouses.tables import quoted
from lineal.workspace import Workspace
from lineal.workspace.folder import locks_of

DAMAGED = "raw.orders"
MODEL, SCORES = "out/churn_model.json", "out/churn_scores.csv"
DASHBOARD = "out/revenue.html"
INCIDENT = (
    f"a clean-up script dropped {DAMAGED}. The nightly jobs ran all the same, and left three empty "
    "tables, a churn model with no weights and a blank dashboard."
)

_EMPTIED = ("analytics.stg_orders", "analytics.customer_revenue", "features.customer_value")
_SPOILED = {
    MODEL: b'{"weights": {}}\n',
    SCORES: b"customer_id,churn_risk\n",
    DASHBOARD: b"<!doctype html><title>Revenue</title><p>No data.\n",
}
# What a visitor may have edited or added to. `checks` is where a campaign writes its tests.
_CODE = ("lineal.toml", "sql", "jobs", "checks")


@dataclass(frozen=True, slots=True)
class Demo:
    folder: Path

    @classmethod
    def at(cls, folder: Path, seed: int) -> "Demo":
        """A healthy, scanned shop in `folder`, which is new, empty, or holds an earlier demo."""
        demo = cls(folder)
        if not (folder / MARKER).exists():
            if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
                raise InputError(f"{folder} is not empty.", "Give the demo a new folder.")
            folder.mkdir(parents=True, exist_ok=True)
            Marker(seed, str(folder.resolve())).write(folder)
        demo._renew(seed)
        return demo

    def exists(self) -> bool:
        """By its files alone: the warehouse, which a run may hold, is not opened."""
        with suppress(RefusedError):
            return bool(marker_of(self.folder))
        return False

    def ensure_own(self) -> None:
        with self._alone():
            pass

    def is_broken(self) -> bool:
        """The jobs' files are the last that a recovery mends."""
        return any(content == _SPOILED[name] for name, content in self.files().items())

    def set_aside(self) -> list[Path]:
        """The folders, oldest first, in which resets have put what a visitor had edited."""
        return sorted((self.folder / ".lineal" / "before-reset").glob("*"))

    def reset(self) -> None:
        """Return to the healthy start, and take a snapshot of it."""
        self._renew(marker_of(self.folder).seed)
        self.snapshot()

    def snapshot(self) -> Snapshot:
        with Workspace(self.folder) as workspace:
            # An earlier one may have columns that a visitor added.
            return workspace.snapshot(skip_checks=["schema"] if workspace.snapshots() else ())

    def damage(self) -> None:
        """Cause the `INCIDENT`, once there is a healthy snapshot to recover from."""
        self.ensure_own()
        with Workspace(self.folder) as workspace:
            can_recover = any(one.healthy for one in workspace.snapshots())
        if not (can_recover or self.snapshot().healthy):
            message = "The demo has no healthy snapshot, so its outage could not be recovered."
            raise RefusedError(message, "Reset it first: `lineal demo --reset`.")
        with self._alone() as is_readable:
            if not is_readable:
                message = f"The demo's {WAREHOUSE} is missing or cannot be read."
                raise RefusedError(message, "Reset it first: `lineal demo --reset`.")
            with connect(self.folder) as connection:
                listed = "select schema_name || '.' || table_name from duckdb_tables()"
                tables = {name for (name,) in connection.sql(listed).fetchall()}
                connection.execute(f"drop table if exists {DAMAGED}")
                for table in sorted(tables.intersection(_EMPTIED)):
                    connection.execute(f"delete from {table}")
            for name, content in _SPOILED.items():
                path = self.folder / name
                path.parent.mkdir(exist_ok=True)
                path.unlink(missing_ok=True)  # It may be a link.
                path.write_bytes(content)

    def tables(self) -> dict[str, list[str]]:
        """The rows of every table."""
        with self._alone(), connect(self.folder) as connection:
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
        return {name: path.read_bytes() for name, path in paths.items() if path.is_file()}

    def _renew(self, seed: int) -> None:
        """The new shop is built apart and moved in, so that nothing in the old one is run."""
        with (
            self._alone() as is_readable,
            tempfile.TemporaryDirectory(dir=self.folder / ".lineal") as scratch,
        ):
            new, discarded = Path(scratch, "new"), Path(scratch)
            kept = self.folder / ".lineal" / "before-reset" / now()[:23].replace(":", "")
            build(new, seed)
            for name in (*_CODE, "data", "out", f"{WAREHOUSE}.wal", WAREHOUSE):
                old = self.folder / name
                is_edited = name in _CODE and _contents(old) != _contents(new / name)
                is_doubtful = name == WAREHOUSE and not is_readable
                if os.path.lexists(old):
                    place = kept if is_edited or is_doubtful else discarded
                    place.mkdir(parents=True, exist_ok=True)
                    old.rename(place / name)
                if (new / name).exists():
                    (new / name).rename(old)
            Marker(seed, str(self.folder.resolve())).write(self.folder)
        with Workspace(self.folder) as workspace:
            workspace.scan()

    @contextmanager
    def _alone(self) -> Iterator[bool]:
        """Refuses what is not a demo, or is in use. Gives whether the warehouse can be read."""
        marker, state = marker_of(self.folder), self.folder / ".lineal"
        if not state.exists():
            ensure_own_warehouse(self.folder, marker)  # A refusal must leave nothing behind.
            state.mkdir()
        with locks_of(self.folder) as locks, locks.between_runs():
            yield ensure_own_warehouse(self.folder, marker)


def _contents(top: Path) -> dict[Path, bytes]:
    paths = (path for path in (top, *top.rglob("*")) if "__pycache__" not in path.parts)
    return {path.relative_to(top): path.read_bytes() for path in paths if path.is_file()}
