"""Keep a rebuild from destroying rows that nothing can make again."""

import shutil
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from lineal.files.folders import relative
from lineal.model.names import Name, join_name
from lineal.model.plans import Step
from lineal.model.runs import CheckResult, Outcome
from lineal.plans.evidence import file_name
from lineal.warehouses.aside import Aside, lasting_name
from lineal.warehouses.tables import Query, kind_of, quoted


@dataclass(frozen=True, slots=True)
class Protection:
    root: Path
    folder: Path

    def set_aside(self, step: Step, table: Name, key: str, query: Query) -> Aside | None:
        """Copy the table's rows, if it has any that a rebuild might not bring back."""
        if step.contents == "derived" or not table:
            return None
        path = self._path(key, f"{step.site}/{join_name(table)}", ".parquet")
        aside = Aside(query, table, path)
        has_rows = kind_of(query, table) == "table" and query(f"from {quoted(*table)} limit 1")
        if aside.inherited and has_rows:
            since = Aside(query, table, path.with_stem(f"{path.stem}-resumed"))
            since.take()
            since.keep()
        elif has_rows:
            aside.take()
        return aside if aside.inherited or has_rows else None

    def set_file_aside(self, step: Step, key: str) -> str:
        """Copy the file that a step is about to overwrite, and say where to."""
        file = self.root / step.file
        if not (step.file and file.is_file()):
            return ""
        copy = lasting_name(self._path(key, step.file, file.suffix or ".bak"))
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(file, copy)
        return relative(copy, self.root)

    def keep(self, asides: Iterable[Aside | None], outcome: Outcome) -> Outcome:
        """The rebuild stands, so its copies are now the only ones."""
        kept = [relative(aside.keep(), self.root) for aside in asides if aside]
        return replace(outcome, set_aside=", ".join(kept)) if kept else outcome

    def _path(self, key: str, name: str, suffix: str) -> Path:
        return self.folder / key.partition("/")[0] / f"{file_name(name)}{suffix}"

    def judge(self, step: Step, aside: Aside | None, outcome: Outcome) -> Outcome:
        """Add to a rebuild's outcome whether it kept the table's history."""
        if aside is None or outcome.failed or step.contents == "loaded":
            return outcome
        lost = aside.lost(count_matters=step.contents == "appended")
        result = CheckResult("keeps its history", "passed")
        if lost:
            hint = "If those rows may go, set history = false for it in lineal.toml"
            result = CheckResult(result.name, "failed", f"{lost}. {hint}")
        return replace(outcome, checks=(*outcome.checks, result))


def left_as_it_was(outcome: Outcome) -> Outcome:
    error = "\n".join(filter(None, [outcome.error, "The table was left as it was."]))
    return replace(outcome, error=error)
