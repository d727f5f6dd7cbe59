"""Set a table's rows aside before it is overwritten, and put them back."""

import itertools
import json
from dataclasses import dataclass, replace
from pathlib import Path

from lineal.files.folders import hash_file, sync, write_whole
from lineal.model.backups import Backup
from lineal.model.documents import dump, load
from lineal.model.errors import InputError, LinealError, QueryError
from lineal.model.names import Name, join_name
from lineal.model.stamps import now
from lineal.warehouses.base import Connection, Copy
from lineal.warehouses.duckdb_connection import parquet
from lineal.warehouses.extents import Loss, loss_since, ranges_of

FORMAT = 1


@dataclass(frozen=True, slots=True)
class Label:
    """What lies beside a copy, as JSON. The backup's location is its file's extension."""

    step: str
    backup: Backup

    def write(self, copy: Path) -> None:
        """Last, and at once, so that a copy that is cut short does not count."""
        sync(copy)
        write_whole(label_of(copy), json.dumps({"format": FORMAT, **dump(self)}))

    @staticmethod
    def read(path: Path) -> "Label":
        try:
            return load(Label, json.loads(path.read_bytes()))
        except ValueError:
            hint = "The rows are in the Parquet file beside it. Move the label away to go on."
            raise InputError(f"{path} is corrupt.", hint) from None


def label_of(copy: Path) -> Path:
    return copy.with_suffix(".label")


def lasting_name(path: Path) -> Path:
    """The first of `name-1.ext`, `name-2.ext` and so on that is free."""
    names = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(1))
    return next(name for name in names if not name.exists())


class Aside:
    """A Parquet file of a table's rows, with its label."""

    def __init__(self, db: Connection, table: Name, path: Path) -> None:
        self._db, self._table, self.path = db, table, path
        # An attempt that was cut short took this copy, and may have changed the table since.
        self.inherited = label_of(path).exists()

    def take(self, step: str, *, is_judged: bool = False) -> None:
        db = self._db
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            name, shape = db.shape(self._table)
            rows, checksum = db.save(self._table, self.path)
            ranges = ranges_of(db, self._table, shape.columns) if is_judged else {}
            backup = Backup(name, ".parquet", hash_file(self.path), now(), rows, checksum, shape)
            Label(step, replace(backup, ranges=ranges)).write(self.path)
        except (LinealError, OSError) as error:
            self.discard()
            said = error.strerror if isinstance(error, OSError) else error.message
            what = f"The rows of {join_name(self._table)} could not be set aside"
            raise QueryError(f"{what} in {self.path.parent}: {said}") from None

    def keep(self) -> Path:
        """Give the copy a lasting name, which no later attempt will use or remove."""
        kept, label = lasting_name(self.path), label_of(self.path)
        # At each moment, some label has its file.
        try:
            kept.hardlink_to(self.path)
        except OSError:
            self.path.rename(kept)
        label.rename(label_of(kept))
        self.path.unlink(missing_ok=True)
        return kept

    def loss(self, *, counts: bool) -> Loss:
        """What the table, as it now is, lacks of the rows set aside."""
        old = Label.read(label_of(self.path)).backup
        return loss_since(self._db, self._table, old, self._distinct_rows, counts=counts)

    def is_current(self) -> bool:
        """Whether the table still holds just these rows."""
        backup = Label.read(label_of(self.path)).backup
        is_there = self._db.kind(self._table) == "table"
        return is_there and self._db.measure(self._table) == (backup.rows, backup.checksum)

    def put_back(self) -> None:
        backup = Label.read(label_of(self.path)).backup
        assert backup.shape is not None
        self._db.put_back(Copy(backup.table, backup.shape, self.path))
        self.discard()

    def discard(self) -> None:
        for path in (label_of(self.path), self.path, self.path.with_suffix(".part")):
            path.unlink(missing_ok=True)

    def _distinct_rows(self) -> int:
        import duckdb

        with duckdb.connect() as db:
            counted = f"select count(*) from (select distinct * from {parquet(self.path)})"
            return int(db.execute(counted).fetchall()[0][0])
