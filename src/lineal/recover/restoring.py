"""Choose the backup that a table is restored from, and say what restoring it would lose."""

import tempfile
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from lineal.clients import s3
from lineal.config import expand
from lineal.files.folders import absolute, hash_file, relative
from lineal.model.backups import BACKUP, Backup, differ
from lineal.model.errors import InputError, QueryError
from lineal.model.words import count, some
from lineal.recover.estate import Estate
from lineal.warehouses.access import Readers
from lineal.warehouses.base import Copy


class Restores:
    def __init__(self, estate: Estate, readers: Readers) -> None:
        self._estate, self._readers = estate, readers
        self.backup, self._present = cache(self._choose), cache(self._measure)
        self.warnings: list[str] = []

    def has_moved_on(self, id: str) -> bool | None:
        """Whether a table has other rows than its backup. None if there is no telling."""
        backup = self.backup(id)
        if backup is None or backup.rows is None:
            return None
        rows, checksum = self._present(id)
        return rows != backup.rows or differ(checksum, backup.checksum)

    def note(self, id: str) -> str:
        """What would be lost."""
        backup, state = self.backup(id), self._estate.states.get(id)
        assert backup is not None
        self._inspect(id, backup)
        if backup.shape and not backup.location:
            return "only its definition is restored"
        later = "whatever arrived after the backup"
        if state is None or not state.has_rows:
            seen = self._estate.last_rows.get(id, 0)
            if backup.rows is not None and seen > backup.rows:
                return f"it was last seen with {count(seen - backup.rows, 'row')} more, now lost"
            return f"{later} is lost"
        if backup.rows is not None and differ(self._present(id)[1], backup.checksum) is False:
            return "it has the same rows as the backup, so nothing is lost"
        beyond, now = rows_beyond(self._estate, self._readers, id, backup), count(state.rows, "row")
        lost = f"{later}, among its {now}"
        if beyond is not None:
            lost = f"{beyond:,} of its {now}" if beyond else f"none of its {now}"
        elif backup.rows is not None and state.rows > backup.rows:
            lost = f"at least {state.rows - backup.rows:,} of its {now}"
        kept = {c.name.lower() for c in backup.shape.columns} if backup.shape else None
        if newer := [c.name for c in state.columns if kept and c.name.lower() not in kept]:
            lost += f", and the column{'s' * bool(newer[1:])} {some(newer)}"
        return f"it would lose {lost}; its present rows are set aside first"

    def why_none(self, id: str) -> str:
        estate, warehouse = self._estate, self._estate.warehouse(id)
        if warehouse is None:
            return "Lineal has no backup of it"
        key = warehouse.key(estate.assets[id].ref.parts)
        if unhealthy := estate.library.unhealthy_with(warehouse, key):
            return f"it has no healthy backup (--snapshot {unhealthy} uses one that failed checks)"
        return "it has no backup" + " from then" * estate.library.is_chosen

    def _choose(self, id: str) -> Backup | None:
        """A file that `lineal.toml` names, unless a snapshot was asked for; else the newest."""
        estate, section = self._estate, self._estate.section(id)
        warehouse, table = estate.warehouse(id), estate.assets[id].ref.parts
        if warehouse is None:
            return None
        found = estate.library.find(warehouse, warehouse.key(table), backed_up=True)
        saved = found[1].backup if found else None
        if not section.restore or (saved and estate.library.is_chosen):
            return saved
        # The file has the rows. A snapshot may still know the table's types and constraints.
        known = replace(saved, rows=None, checksum="", snapshot="") if saved else Backup(table)
        return self._named_file(known, expand(section.restore))

    def _named_file(self, known: Backup, location: str) -> Backup:
        root = self._estate.root
        if s3.is_s3(location):
            with tempfile.TemporaryDirectory() as folder, suppress(InputError):
                taken = s3.download(location, Path(folder, "file"))
                return replace(
                    known, location=location, sha256=hash_file(Path(folder, "file")), taken=taken
                )
            return replace(known, location=location, sha256="", taken="")
        file = absolute(root, Path(location).expanduser())
        if not file.is_file():
            return replace(known, location=relative(file, root), sha256="", taken="")
        taken = datetime.fromtimestamp(file.stat().st_mtime, UTC).isoformat(timespec="seconds")
        return replace(known, location=relative(file, root), sha256=hash_file(file), taken=taken)

    def _inspect(self, id: str, backup: Backup) -> None:
        """Better to hear of a bad backup before approving than after."""
        name, file = self._estate.assets[id].name, self._estate.root / backup.location
        is_local = backup.location and not s3.is_s3(backup.location)
        found = self._estate.healthy(id)
        for check in found[1].checks if found and found[0].id == backup.snapshot else ():
            if check.name == BACKUP:
                self.warnings.append(
                    f"Snapshot {backup.snapshot} warned of {name}: {check.message}."
                )
        problem = ""
        if (backup.location and not backup.sha256) or (is_local and not file.is_file()):
            problem = "is missing"
        elif is_local and backup.snapshot and hash_file(file) != backup.sha256:
            problem = "is corrupt"
        if problem:
            hint = " An older one can be chosen with --snapshot ID." if backup.snapshot else ""
            said = f"The backup of {name}, {backup.location}, {problem}, so its step will fail."
            self.warnings.append(said + hint)

    def _measure(self, id: str) -> tuple[int, str]:
        try:
            db = self._readers.of(self._estate.warehouse(id))
            return db.measure(self._estate.assets[id].ref.parts)
        except QueryError:
            return -1, ""


def rows_beyond(estate: Estate, readers: Readers, id: str, backup: Backup) -> int | None:
    """How many of a table's rows are not in a snapshot's copy of it, if that can be told."""
    state, file = estate.states[id], estate.root / backup.location
    is_comparable = state and backup.shape and state.columns == backup.shape.columns
    if not (backup.shape and is_comparable and backup.snapshot and file.is_file()):
        return None
    try:
        copy = Copy(estate.assets[id].ref.parts, backup.shape, file)
        return readers.of(estate.warehouse(id)).count_beyond(copy)
    except QueryError:
        return None
