"""Set a table's rows aside before it is overwritten, and see whether it then lost any history."""

import itertools
import json
import re
from dataclasses import dataclass, field
from pathlib import Path

from lineal.files.folders import hash_file, sync
from lineal.model.backups import Backup
from lineal.model.documents import dump, load
from lineal.model.errors import LinealError, QueryError
from lineal.model.names import Name, join_name
from lineal.model.stamps import now
from lineal.warehouses.base import Connection, Copy
from lineal.warehouses.duckdb_connection import parquet
from lineal.warehouses.tables import family, literal, quoted

FORMAT = 1
_ID = re.compile(r"(^|_)(id|key|seq|no|number)$", re.I)


@dataclass(frozen=True, slots=True)
class Label:
    """What lies beside a copy, as JSON. The backup's location is its file's extension."""

    step: str
    backup: Backup
    # The least and the greatest of each column of times or ids, as text.
    ranges: dict[str, tuple[str | None, str | None]] = field(default_factory=dict)

    def write(self, copy: Path) -> None:
        """Last, and at once, so that a copy that is cut short does not count."""
        partial = copy.with_suffix(".part")
        partial.write_text(json.dumps({"format": FORMAT, **dump(self)}))
        sync(copy)
        sync(partial)
        partial.replace(label_of(copy))

    @staticmethod
    def read(path: Path) -> "Label":
        return load(Label, json.loads(path.read_bytes()))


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

    def take(self, step: str) -> None:
        db = self._db
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            name, shape = db.shape(self._table)
            rows, checksum = db.save(self._table, self.path)
            ranges = {
                column.name: self._range(column.name)
                for column in shape.columns
                if family(column.type) == "time"
                or (family(column.type) == "number" and _ID.search(column.name))
            }
            backup = Backup(name, ".parquet", hash_file(self.path), now(), rows, checksum, shape)
            Label(step, backup, ranges).write(self.path)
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

    def lost(self, *, count_matters: bool) -> str:
        """What the table, as it now is, lacks of the rows set aside; empty if nothing.

        Rows also go when a rebuild removes bad ones. What marks a loss of history is that the
        earliest go, by time or by id.
        """
        db, label = self._db, Label.read(label_of(self.path))
        assert label.backup.shape is not None
        table = db.name(self._table)
        before, after = label.backup.rows or 0, db.count(table)
        fewer = f"{after:,} rows, down from {before:,}" if after < before else ""
        present = {column.name.lower(): column for column in db.columns(self._table)}
        later, time_holds, can_tell = [], False, False
        for column in label.backup.shape.columns:
            was, ended = label.ranges.get(column.name, (None, None))
            kind, same = family(column.type), present.get(column.name.lower())
            if was is None or ended is None or same is None or family(same.type) != kind:
                continue
            first = f"min({quoted(same.name)})"
            ((starts, is_later, is_all_new),) = db.query(
                f"select cast({first} as text), {first} > cast({literal(was)} as {column.type}), "
                f"{first} > cast({literal(ended)} as {column.type}) from {table}"
            )
            can_tell |= is_later is not None
            time_holds |= is_later is False and kind == "time"
            # A time whose every value is new only tells when the rows were loaded.
            if is_later and (fewer or kind != "time" or not is_all_new):
                later.append(f"{column.name} would start at {starts}, not {was}")
        if later and (fewer or not time_holds):
            return ", with ".join(filter(None, [later[0], fewer]))
        if fewer and not (count_matters or can_tell):
            count_matters = after < self._distinct_rows()
        return f"it would have {fewer}" if fewer and count_matters else ""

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

    def _range(self, column: str) -> tuple[str | None, str | None]:
        ends = ", ".join(f"cast({end}({quoted(column)}) as text)" for end in ("min", "max"))
        ((least, greatest),) = self._db.query(f"select {ends} from {self._db.name(self._table)}")
        return least, greatest

    def _distinct_rows(self) -> int:
        import duckdb

        with duckdb.connect() as db:
            counted = f"select count(*) from (select distinct * from {parquet(self.path)})"
            return int(db.execute(counted).fetchall()[0][0])
