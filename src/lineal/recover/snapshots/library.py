"""The snapshots that a workspace has, and which of them a recovery goes by."""

from collections import Counter
from collections.abc import Collection, Iterator
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from lineal.clients.s3 import is_s3
from lineal.config import Config, expand
from lineal.files.folders import absolute, relative
from lineal.model.backups import Recorded, Snapshot
from lineal.model.errors import InputError
from lineal.model.times import moment
from lineal.plans.documents import complete_id
from lineal.recover.snapshots.shelves import Shelf, id_at
from lineal.warehouses.base import Warehouse

Found = tuple[Snapshot, Recorded]


class Library:
    """A manifest is read only when it is needed. What cannot be read is among the `warnings`."""

    def __init__(self, root: Path, state: Path, config: Config) -> None:
        self._root, self._state, self._section = root, state, config.snapshots
        self._read: dict[str, Snapshot | None] = {}
        self._tables: dict[str, dict[str, list[Recorded]]] = {}
        # The snapshot that was asked for, and the id from which on none counts.
        self.named = self._until = ""
        self.warnings: list[str] = []

    @cached_property
    def shelf(self) -> Shelf:
        """Where new ones go."""
        path = expand(self._section.path or "").rstrip("/")
        if "://" in path and not is_s3(path):
            hint = 'Write path = "FOLDER" or "s3://BUCKET/PREFIX" under [snapshots].'
            raise InputError("Snapshots can be kept only in a folder or on S3.", hint)
        if path and not is_s3(path):
            path = relative(absolute(self._root, Path(path).expanduser()), self._root)
        return Shelf(path, self._root, self._state) if path else self._own_shelf

    @property
    def is_chosen(self) -> bool:
        return bool(self._until)

    def choose(self, id: str | None, before: str | datetime | None) -> None:
        """From now on, go by one snapshot, or by those before a time."""
        if id is not None and before is not None:
            raise InputError("--snapshot and --before cannot be combined.", "Give one of them.")
        if id is not None:
            self._refuse_unlisted()
            self.named = complete_id(id, list(self._shelves), "snapshot")
            self._until = f"{self.named}+"
            self._read[self.named] = self._shelves[self.named].read(self.named)
        elif before is not None:
            self._refuse_unlisted()
            time = moment(before)
            self._until = id_at(time.astimezone(UTC).isoformat(timespec="microseconds"))
            if next(self._usable(), None) is None:
                message = f"There is no healthy snapshot from before {time:%Y-%m-%d %H:%M:%S %Z}."
                raise InputError(message, "`lineal snapshots` lists them.")

    def all(self) -> Iterator[Snapshot]:
        """Newest first."""
        return filter(None, map(self._snapshot, self._shelves))

    def find(self, warehouse: Warehouse, key: str, *, backed_up: bool = False) -> Found | None:
        """The newest record of a table, among the snapshots that count."""
        for snapshot in self._usable():
            for one in self._records(snapshot, key):
                # Only on purpose is one warehouse filled from another's snapshot.
                is_ours = one.warehouse == warehouse.id or snapshot.id == self.named
                if is_ours and (one.backup or not backed_up):
                    return snapshot, one
        return None

    def unhealthy_with(self, warehouse: Warehouse, key: str) -> str:
        """The newest snapshot that has a copy of the table, but failed its checks."""
        for snapshot in (one for one in self.all() if not one.healthy):
            if any(r.backup and r.warehouse == warehouse.id for r in self._records(snapshot, key)):
                return snapshot.id
        return ""

    def prune(self, keep: int, spared: Collection[str]) -> list[str]:
        """Remove each snapshot all of whose tables are in `keep` newer ones that are no worse."""
        healthy, every, removed = Counter[object](), Counter[object](), []
        for snapshot in list(self.all()):
            tables = [(one.warehouse, one.key, bool(one.backup)) for one in snapshot.tables]
            newer = healthy if snapshot.healthy else every
            if snapshot.id not in spared and all(newer[table] >= keep for table in tables):
                self._shelves[snapshot.id].remove(snapshot.id)
                removed.append(snapshot.id)
                continue
            tables += [(warehouse, key, False) for warehouse, key, is_copied in tables if is_copied]
            every.update(tables)
            healthy.update(tables if snapshot.healthy else ())
        return removed

    @property
    def _own_shelf(self) -> Shelf:
        return Shelf(relative(self._state / "snapshots", self._root), self._root, self._state)

    @cached_property
    def _shelves(self) -> dict[str, Shelf]:
        """By id, newest first. Those taken before a place was configured still count."""
        found = dict.fromkeys(self._own_shelf.ids(), self._own_shelf)
        try:
            found |= dict.fromkeys(self.shelf.ids(), self.shelf)
        except InputError as error:
            self.warnings.append(f"The snapshots cannot be listed. {error.with_hint}")
        return dict(sorted(found.items(), key=lambda item: item[0], reverse=True))

    def _refuse_unlisted(self) -> None:
        if self._shelves is not None and self.warnings:
            raise InputError(self.warnings[0])

    def _usable(self) -> Iterator[Snapshot]:
        for id in (id for id in self._shelves if not self._until or id < self._until):
            if (snapshot := self._snapshot(id)) and (snapshot.healthy or id == self.named):
                yield snapshot

    def _snapshot(self, id: str) -> Snapshot | None:
        if id not in self._read:
            try:
                self._read[id] = self._shelves[id].read(id)
            except InputError as error:
                self._read[id] = None
                self.warnings.append(error.with_hint)
        return self._read[id]

    def _records(self, snapshot: Snapshot, key: str) -> list[Recorded]:
        if snapshot.id not in self._tables:
            by_key = self._tables[snapshot.id] = {}
            for one in snapshot.tables:
                by_key.setdefault(one.key, []).append(one)
        return self._tables[snapshot.id].get(key, [])
