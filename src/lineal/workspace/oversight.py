"""What the console asks about damage and past work. It is no part of the Python API."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from lineal.explore.past.causes import diagnose, suspects
from lineal.model.answers import Filter
from lineal.model.conditions import Condition
from lineal.model.errors import InputError, RefusedError
from lineal.model.faults import Campaign
from lineal.model.history import RecordedRun
from lineal.model.inquiries import Diagnosis
from lineal.model.plans import Plan
from lineal.model.runs import RunRecord
from lineal.model.stamps import digest
from lineal.plans import evidence
from lineal.plans.history import recorded_runs
from lineal.store.graph import GraphReader
from lineal.store.history import HistoryReader
from lineal.store.records import Records
from lineal.workspace.inquiries import InquiryOperations
from lineal.workspace.plans import PlanOperations

_NAMES_SHOWN = 5


@dataclass(frozen=True, slots=True)
class Gist:
    kind: str
    assets: tuple[str, ...]
    steps: int


class Oversight(PlanOperations, InquiryOperations):
    def is_empty(self) -> bool:
        with self._graph() as graph:
            return not graph.listed(Filter(), 1, 0)

    def condition(self, give_way: Callable[[], None], *, checks: bool) -> Condition:
        """What is damaged, as a recovery would find it. `give_way` is told if a run is waiting."""
        return self._recoveries().condition(give_way, checks=checks)

    def diagnosis(self, asset: str, condition: Condition) -> Diagnosis:
        """`why`, with what the last look found in the place of another."""
        with self._archive() as archive:
            found = diagnose(
                archive, suspects(archive.graph, asset), condition.symptoms, None, None
            )
        unseen = {
            "no": f"No table was looked at. {condition.why_not or ''}".strip(),
            "tables": "The checks have not been run. Recovery runs them, as does lineal why.",
        }
        return replace(found, notes=(*filter(None, [unseen.get(condition.looked)]), *found.notes))

    def revisions(self) -> tuple[str, str]:
        """One changes with the graph, and as a run starts or ends; the other, with events."""
        with self._store().reading() as connection:
            work = GraphReader(connection).revision(), repr(Records(connection).runs())
            return digest(work), HistoryReader(connection).revision()

    def activity(self, kind: str | None) -> list[tuple[RunRecord, Gist]]:
        """The runs, newest first: all, or those of one kind of plan."""
        every = ((run, self._gist(run.plan)) for run in self.runs())
        return [(run, gist) for run, gist in every if kind in (None, gist.kind)]

    def mendings(self, id: str) -> list[RecordedRun]:
        """Lineal's own runs that restored or rebuilt an asset, newest first."""
        store = self._store()
        with store.reading() as connection:
            every = recorded_runs(store, Records(connection))
            return [run for run in every if any(use.asset == id for use in run.outputs)][::-1]

    def last_campaign(self) -> tuple[RunRecord, Campaign] | None:
        for run, _ in self.activity("fuzz"):
            if run.status == "succeeded" and (campaign := self.standing(run.id).campaign):
                return run, campaign
        return None

    def last_run(self, plan: Plan) -> tuple[str, RunRecord | None]:
        """When the plan was last compiled, and the run under its newest approval."""
        with self._store().reading() as connection:
            records = Records(connection)
            compiled, (_, run) = records.plan(plan.id)[1], records.approval(plan.id)
        return compiled, run and self._runs().find(run.id)

    def staleness(self, plan: Plan) -> str | None:
        """Why the plan would be refused, if it would. What has changed on disk is scanned."""
        try:
            self._ensure_fresh(plan)
        except RefusedError as error:
            return error.message
        return None

    def evidence(self, run: str) -> dict[str, dict[str, Path]]:
        """Each of a run's evidence folders, oldest first, with its files by name."""
        runs = self._runs()
        found: dict[str, dict[str, Path]] = {}
        for folder, sealed in runs.vault.seals(runs.find(run).id).items():
            found[folder] = {}
            with suppress(InputError):  # The run's standing says why it cannot be had.
                found[folder] = evidence.files(runs.vault.local(folder), sealed)
        return found

    def evidence_file(self, run: str, number: str, name: str) -> Path:
        for folder, files in self.evidence(run).items():
            if Path(folder).name == number and name in files:
                return files[name]
        raise InputError(f"Evidence {number} of run {run} has no file {name}.")

    def _gist(self, id: str) -> Gist:
        if id not in self._gists:
            plan = self.plan(id)
            self._gists[id] = Gist(
                plan.kind, plan.about[:_NAMES_SHOWN], len((plan.work if plan.fuzz else plan).steps)
            )
        return self._gists[id]

    @cached_property
    def _gists(self) -> dict[str, Gist]:
        """A plan never changes, and may be large."""
        return {}
