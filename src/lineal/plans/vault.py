"""Keep each run's evidence, and the hashes that it was sealed with."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from lineal.files.folders import relative
from lineal.model.answers import Verification
from lineal.model.plans import Plan
from lineal.model.runs import Approval, Run
from lineal.plans import evidence
from lineal.plans.documents import plan_document
from lineal.plans.ledger import Ledger
from lineal.plans.report import HTML, html
from lineal.store.database import Store
from lineal.store.records import Records


@dataclass(frozen=True, slots=True)
class Vault:
    store: Store
    root: Path
    state: Path

    def seals(self, id: str) -> dict[str, str]:
        with self.store.reading() as connection:
            return Records(connection).seals(id)

    def verify(self, id: str) -> Verification:
        seals = self.seals(id)
        problems = [
            f"{folder}/{problem}"
            for folder, sealed in seals.items()
            for problem in evidence.problems(self.root / folder, sealed)
        ]
        beside = (relative(path, self.root) for path in evidence.folders(self._home(id)))
        problems += (f"{path} is added" for path in beside if path not in seals)
        if not seals:
            problems.append("no evidence was sealed: the run is under way, or was killed")
        return Verification(id, tuple(seals), tuple(problems), tuple(seals.values()))

    def seal(
        self,
        plan: Plan,
        run: Run,
        reports: Mapping[str, str],
        approval: Approval,
        ledger: Ledger,
        *,
        is_last: bool = True,
    ) -> Run:
        home = self._home(run.id)
        numbers = [int(path.name) for path in home.glob("*") if path.name.isdigit()]
        with self.store.writing() as connection:
            records = Records(connection)
            folder = home / str(max([*numbers, len(records.seals(run.id))]) + 1)
            run, document = replace(run, evidence=str(folder)), plan_document(records, plan.id)
            if HTML not in reports:
                reports = {**reports, HTML: html(plan, run, approval)}
            sealed = evidence.seal(folder, run, document, approval, ledger.entries, reports)
            records.add_seal(run.id, relative(folder, self.root), sealed)
            if is_last:
                records.set_status(run.id, run.status)
        if not is_last:
            ledger.seal(relative(folder, self.root), sealed)
        return run

    def _home(self, run: str) -> Path:
        return self.state / "evidence" / run
