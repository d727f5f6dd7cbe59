"""Keep a step from destroying rows that nothing can make again."""

import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from lineal.files.folders import hash_file, relative
from lineal.model.backups import Backup
from lineal.model.names import Name, fold, join_name
from lineal.model.plans import Step
from lineal.model.recipes import CheckResult
from lineal.model.runs import Outcome
from lineal.model.stamps import now
from lineal.plans.evidence import file_name
from lineal.warehouses.aside import Aside, Label, lasting_name
from lineal.warehouses.base import Connection
from lineal.warehouses.extents import Loss, loss_since

KEEPS_HISTORY = "keeps its history"

_JUDGED = ("incremental", "appended")


@dataclass(frozen=True, slots=True)
class Protection:
    root: Path
    folder: Path

    def set_aside(self, step: Step, table: Name, run: str, db: Connection) -> Aside | None:
        """Copy the table's rows, if it has any that the step might not bring back."""
        if (step.contents == "derived" and not step.backups) or not table:
            return None
        path = self._path(run, f"{step.site}/{join_name(table)}", ".parquet")
        aside = Aside(db, table, path)
        # An empty table is copied only before a restore, so that an undo gives it back empty.
        is_there = db.kind(table) == "table" and (
            step.backups or db.query(f"select 1 from {db.name(table)} limit 1")
        )
        if aside.inherited and is_there:
            since = Aside(db, table, path.with_stem(f"{path.stem}-resumed"))
            since.take(step.id)
            since.keep()
        elif is_there:
            aside.take(step.id, is_judged=step.contents in _JUDGED)
        return aside if aside.inherited or is_there else None

    def set_file_aside(self, step: Step, run: str) -> str:
        """Copy the file that a step is about to overwrite, and say where to."""
        file = self.root / step.file
        if not (step.file and file.is_file()):
            return ""
        copy = lasting_name(self._path(run, step.file, file.suffix or ".bak"))
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(file, copy)
        Label(step.id, Backup((), copy.suffix, hash_file(copy), now())).write(copy)
        return relative(copy, self.root)

    def keep(self, asides: Iterable[Aside | None], outcome: Outcome) -> Outcome:
        """The step stands, so its copies are now the only ones."""
        kept = [relative(aside.keep(), self.root) for aside in asides if aside]
        return replace(outcome, set_aside=", ".join(kept)) if kept else outcome

    def judge(
        self, step: Step, asides: Iterable[Aside | None], db: Connection, outcome: Outcome
    ) -> Outcome:
        """Add to a rebuild's outcome whether it kept the table's history."""
        if outcome.failed or step.contents not in _JUDGED:
            return outcome
        counts = step.contents == "appended"
        losses = [aside.loss(counts=counts) for aside in asides if aside]
        if step.baseline and not losses:
            losses = [loss_since(db, step.table, step.baseline, lambda: 0, counts=counts)]
        return replace(outcome, checks=(*outcome.checks, *map(_verdict, losses)))

    def first_copies(self, run: str) -> Iterator[tuple[str, Backup]]:
        """What each table or file held before the run first overwrote it, with its step's id."""
        labels = {path: Label.read(path) for path in (self.folder / run).glob("*.label")}
        seen = set()
        for path, label in sorted(labels.items(), key=lambda item: item[1].backup.taken):
            if (key := (label.step, fold(label.backup.table))) not in seen:
                seen.add(key)
                location = relative(path.with_suffix(label.backup.location), self.root)
                yield label.step, replace(label.backup, location=location)

    def _path(self, run: str, name: str, suffix: str) -> Path:
        return self.folder / run / f"{file_name(name)}{suffix}"


def _verdict(loss: Loss) -> CheckResult:
    if loss.of_oldest:
        hint = "In lineal.toml, set history = true to keep or restore it, or false to let those go"
        return CheckResult(KEEPS_HISTORY, "failed", f"{loss.of_oldest}. {hint}")
    return CheckResult(KEEPS_HISTORY, "warned" if loss.of_newest else "passed", loss.of_newest)


def left_as_it_was(outcome: Outcome) -> Outcome:
    error = "\n".join(filter(None, [outcome.error, "The table was left as it was."]))
    return replace(outcome, error=error)


def with_warnings(outcome: Outcome, warnings: Iterable[str]) -> Outcome:
    warned = (CheckResult("keeps what depends on it", "warned", said) for said in warnings)
    return replace(outcome, checks=(*outcome.checks, *warned))
