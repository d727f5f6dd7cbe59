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
from lineal.model.backups import Backup, differ
from lineal.model.errors import InputError, QueryError
from lineal.model.words import count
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
        later = "rows that arrived after the backup are not in it"
        if state is None or not state.has_rows:
            seen = self._estate.last_rows.get(id, 0)
            if backup.rows is not None and seen > backup.rows:
                return f"it was last seen with {seen:,} rows, so {seen - backup.rows:,} are lost"
            return f"any {later}, and are lost"
        if backup.rows is not None and differ(self._present(id)[1], backup.checksum) is False:
            return "it has the same rows as the backup, so nothing is lost"
        beyond, now = self._beyond(id, backup), count(state.rows, "row")
        if beyond is not None:
            lost = f"{beyond:,} of its {now} {'is' if beyond == 1 else 'are'} not in the backup"
        elif backup.rows is not None and state.rows > backup.rows:
            lost = f"at least {state.rows - backup.rows:,} of its {now} are not in the backup"
        else:
            lost = f"it has {now}, and any {later}"
        return (
            f"{lost}{', and would be lost' * (beyond != 0)}; its present rows are set aside first"
        )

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
        problem = ""
        if (backup.location and not backup.sha256) or (is_local and not file.is_file()):
            problem = "is missing"
        elif is_local and backup.snapshot and hash_file(file) != backup.sha256:
            problem = "is corrupt"
        if problem:
            hint = " An older one can be chosen with --snapshot ID." if backup.snapshot else ""
            said = f"The backup of {name}, {backup.location}, {problem}, so its step will fail."
            self.warnings.append(said + hint)

    def _beyond(self, id: str, backup: Backup) -> int | None:
        state, file = self._estate.states[id], self._estate.root / backup.location
        is_comparable = state and backup.shape and state.columns == backup.shape.columns
        if not (backup.shape and is_comparable and backup.snapshot and file.is_file()):
            return None
        try:
            copy = Copy(self._estate.assets[id].ref.parts, backup.shape, file)
            return self._readers.of(self._estate.warehouse(id)).count_beyond(copy)
        except QueryError:
            return None

    def _measure(self, id: str) -> tuple[int, str]:
        try:
            db = self._readers.of(self._estate.warehouse(id))
            return db.measure(self._estate.assets[id].ref.parts)
        except QueryError:
            return -1, ""
