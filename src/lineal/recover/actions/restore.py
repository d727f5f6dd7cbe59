"""Put a table back from a snapshot, from a file of the user's own, or from what was set aside."""

import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from lineal.clients import s3
from lineal.files.folders import hash_file, sync
from lineal.model.backups import Backup, Shape, differ
from lineal.model.errors import InputError, LinealError
from lineal.model.names import join_name
from lineal.model.plans import Gate, Step
from lineal.model.recipes import CheckResult
from lineal.model.runs import Outcome
from lineal.model.words import count
from lineal.plans.actions import Attempt
from lineal.recover.actions.protection import left_as_it_was, with_warnings
from lineal.recover.actions.transaction import WarehouseAction
from lineal.warehouses.base import Connection, Copy
from lineal.warehouses.imports import bare_shape, import_file


class RestoreAction(WarehouseAction):
    def perform(self, step: Step, gates: Sequence[Gate], attempt: Attempt) -> Outcome:
        log = "\n".join(
            f"restore {join_name(one.table) or step.file} from {one.location or 'its definition'}"
            f"{f' (sha256 {one.sha256})' if one.sha256 else ''}"
            for one in step.backups
        )
        with tempfile.TemporaryDirectory(prefix="lineal-") as scratch:
            folders = [Path(scratch, str(number)) for number in range(len(step.backups))]
            try:
                files = [self._fetch(*pair) for pair in zip(step.backups, folders, strict=True)]
                if step.file and files[0]:
                    return replace(self._restore_file(step, files[0], attempt), log=log)
                with self._connected(step, attempt) as db:
                    triples = zip(step.backups, files, folders, strict=True)
                    copies = [self._copy(db, step, *triple) for triple in triples]
                    tables = [copy.table for copy in copies]
                    load = partial(self._load, db, step, copies, attempt.number == 1)
                    outcome = self._replace(db, step, gates, attempt, tables, load)
            except InputError as error:
                outcome = left_as_it_was(Outcome(error=str(error)))
        return replace(outcome, log=log)

    def _fetch(self, backup: Backup, folder: Path) -> Path | None:
        """The file, once it is known to be the one that was approved."""
        if not backup.location:
            return None
        folder.mkdir()
        file = self._place.root / backup.location
        if s3.is_s3(backup.location):
            s3.download(backup.location, file := folder / "backup")
        hint = "Put the right file there and resume, or choose another with `lineal recover`."
        if not file.is_file():
            raise InputError(f"The backup {backup.location} is missing.", hint)
        if not backup.sha256:
            message = f"The backup {backup.location} was missing when this plan was made."
            raise InputError(message, "Plan again with `lineal recover`.")
        if hash_file(file) != backup.sha256:
            message = f"The backup {backup.location} is corrupt or has changed: its hash differs."
            raise InputError(message, hint)
        return file

    def _copy(
        self, db: Connection, step: Step, backup: Backup, file: Path | None, folder: Path
    ) -> Copy:
        if backup.shape and (backup.checksum or file is None):
            return Copy(backup.table, backup.shape, file)
        assert file is not None
        assert self._place.warehouse is not None
        table, known = db.spelling(backup.table), list[Shape]()
        present = db.shape(table)[1] if db.kind(table) == "table" else None
        seen = (
            g.columns for g in step.gates if g.kind == "schema" and all(c.type for c in g.columns)
        )
        columns = next(seen, ()) if backup is step.backups[0] else ()
        # The present table has its constraints, unless it is its very columns that are damaged.
        if columns and not (present and present.columns == columns):
            known.append(bare_shape(table, columns))
        known = [shape for shape in (backup.shape, *known, present) if shape]
        return import_file(
            file, backup.location, table, known, self._place.warehouse.dialect, folder
        )

    def _load(self, db: Connection, step: Step, copies: list[Copy], is_first: bool) -> Outcome:
        is_table = not self._place.plan.undoes and db.kind(step.table) == "table"
        arrived = db.count(db.name(step.table)) - step.rows if is_table else 0
        try:
            warnings = db.load(copies, exactly=bool(self._place.plan.undoes))
        except LinealError as error:
            if "foreign key" not in error.message.lower():
                raise
            hint = "A table that refers to it has newer rows. Name that one as damaged too."
            raise LinealError(error.message, hint) from None
        pairs = zip(step.backups, copies, strict=True)
        checks = tuple(_matches(db, backup, copy) for backup, copy in pairs if copy.file)
        if arrived > 0 and is_first:
            said = f"it had gained {count(arrived, 'row')} since, now only in what is set aside"
            checks += (CheckResult("loses what was planned", "warned", said),)
        return with_warnings(Outcome(checks), warnings)

    def _restore_file(self, step: Step, copy: Path, attempt: Attempt) -> Outcome:
        file = self._place.root / step.file
        set_aside = self._place.protection.set_file_aside(step, attempt.run)
        unfinished = file.with_name(f".{file.name}.partial")
        try:
            shutil.copy2(copy, unfinished)
            sync(unfinished)
            is_same = hash_file(unfinished) == step.backups[0].sha256
            if is_same:
                unfinished.replace(file)
        finally:
            unfinished.unlink(missing_ok=True)
        result = CheckResult("matches its backup", "passed" if is_same else "failed")
        return Outcome((result,), set_aside=set_aside)


def _matches(db: Connection, backup: Backup, copy: Copy) -> CheckResult:
    rows, checksum = db.measure(copy.table)
    expected = backup.rows, backup.checksum
    # Another version hashes in another way. The file was proven exact when it was written.
    if differ(checksum, backup.checksum) is None:
        expected = db.measure_copy(copy)
    is_computed = copy.shape.generated and not backup.checksum
    name = f"matches its backup's {'checksum' if expected[1] and not is_computed else 'row count'}"
    if rows == expected[0] and (is_computed or not differ(checksum, expected[1])):
        return CheckResult(name, "passed")
    said = f"{join_name(copy.table)} came back with {count(rows, 'row')} that are not its backup's"
    return CheckResult(name, "failed", said)
