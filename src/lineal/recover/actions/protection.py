"""Keep a rebuild from destroying rows that nothing can make again."""

from dataclasses import dataclass, replace
from pathlib import Path

from lineal.files.folders import relative
from lineal.model.names import Name, join_name
from lineal.model.plans import Step
from lineal.model.runs import CheckResult, Outcome
from lineal.plans.evidence import file_name
from lineal.warehouses.aside import Aside
from lineal.warehouses.tables import Query, kind_of, quoted


@dataclass(frozen=True, slots=True)
class Protection:
    root: Path
    folder: Path

    def set_aside(self, step: Step, table: Name, key: str, query: Query) -> Aside | None:
        """Copy the table's rows, if it has any that a rebuild might not bring back."""
        if step.contents == "derived" or not table:
            return None
        run, name = key.partition("/")[0], file_name(f"{step.site}/{join_name(table)}")
        aside = Aside(query, table, self.folder / run / f"{name}.parquet")
        if not aside.exists:
            if kind_of(query, table) != "table" or not query(f"from {quoted(*table)} limit 1"):
                return None
            aside.take()
        return aside

    def judge(self, step: Step, aside: Aside | None, outcome: Outcome) -> Outcome:
        """Add to a rebuild's outcome whether it kept the table's history."""
        if aside is None or outcome.failed:
            return outcome
        outcome = replace(outcome, set_aside=relative(aside.path, self.root))
        if step.contents == "loaded":
            return outcome
        lost = aside.lost(count_matters=step.contents == "appended")
        result = CheckResult("keeps its history", "passed")
        if lost:
            hint = "If those rows may go, set history = false for it in lineal.toml"
            result = CheckResult(result.name, "failed", f"{lost}. {hint}")
        return replace(outcome, checks=(*outcome.checks, result))


def left_as_it_was(outcome: Outcome) -> Outcome:
    error = "\n".join(filter(None, [outcome.error, "The table was left as it was."]))
    return replace(outcome, error=error, set_aside="")
