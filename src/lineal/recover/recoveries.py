"""Plan and run recoveries, drills and undos, and take the snapshots that they go by."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from lineal.clients.openlineage import Emitter
from lineal.config import load_config
from lineal.model.backups import Snapshot
from lineal.model.conditions import Condition
from lineal.model.errors import InputError, LinealError
from lineal.model.inquiries import Symptom
from lineal.model.plans import Plan
from lineal.model.runs import Run, StepResult
from lineal.plans.actions import Action
from lineal.plans.documents import load_plan
from lineal.plans.history import recorded_runs
from lineal.plans.leases import end_lease
from lineal.plans.ledger import Ledger
from lineal.plans.notices import Notices
from lineal.plans.runs import Opener, Request, Runs
from lineal.recover.actions import open_actions, refuse_uninstalled
from lineal.recover.actions.protection import Protection
from lineal.recover.condition import condition_of
from lineal.recover.damage import find_damage
from lineal.recover.drill import Stage, compile_drill
from lineal.recover.estate import Estate
from lineal.recover.fingerprint import ensure_fresh
from lineal.recover.memory import remember, verified_in
from lineal.recover.planner import Incident, compile_recovery
from lineal.recover.reported import reports
from lineal.recover.reporting import LineageReport
from lineal.recover.snapshots.library import Library
from lineal.recover.snapshots.taking import take_snapshot
from lineal.recover.symptoms import find_symptoms
from lineal.recover.undo import compile_undo
from lineal.store.history import HistoryReader
from lineal.store.records import Records


@dataclass(frozen=True, slots=True)
class Recoveries:
    """`refresh` scans what has changed on disk."""

    runs: Runs
    refresh: Callable[[], None]
    say: Callable[[str], None]

    def plan(
        self,
        incident: Incident,
        snapshot: str | None,
        before: str | datetime | None,
        *,
        drill: bool,
    ) -> Plan | None:
        with self._estate() as estate:
            estate.library.choose(snapshot, before)
            if not incident.damaged and not drill:
                found = find_damage(estate, incident.may_be_empty, incident.skipped, self.say)
                if not found.causes:
                    for doubt in (*found.doubts, *estate.library.warnings):
                        self.say(doubt)
                    return None
                incident = replace(
                    incident, damaged=found.causes, findings=found.findings, doubts=found.doubts
                )
            plan = (compile_drill if drill else compile_recovery)(estate, incident)
        refuse_uninstalled({site.action for site in plan.sites.values()})
        return plan

    def undo(self, run: str) -> Plan | None:
        record = self.runs.find(run)
        with self.runs.locks.alone(record.plan), self.runs.store.reading() as connection:
            end_lease(self.runs.store, record.plan)  # No worker may take it up again now.
            original = load_plan(Records(connection), record.plan)
            if original.is_on_a_copy:
                raise InputError(f"Run {record.id} was on a copy, so there is nothing to undo.")
            protection = Protection(self.runs.root, self.runs.state / "aside")
            return compile_undo(original, Ledger(self.runs.store, record.id), protection)

    def ensure_fresh(self, plan: Plan) -> None:
        # An undo depends on no code, and must work when the project is broken.
        if not plan.undoes:
            self.refresh()
            with self._estate() as estate:
                ensure_fresh(estate, plan)

    def prepare(self, plan: Plan, stage: Stage | None = None) -> Opener:
        def opened(sites: Collection[str], _: Ledger, jobs: int | None) -> dict[str, Action]:
            with self._estate() as estate:
                rehearsal = stage.set(estate) if stage else None
                return open_actions(estate, plan.work, sites, jobs, rehearsal)

        self.ensure_fresh(plan)
        return opened

    def run(self, plan: Plan, request: Request) -> Run:
        if plan.kind == "drill":
            return self._rehearse(plan, request)

        def started(id: str) -> None:
            if lineage and not Ledger(self.runs.store, id).sealed:
                with self._estate() as estate:
                    lineage.begin(estate)
            request.started(id)

        def report(result: StepResult) -> None:
            request.report(result)
            if lineage:
                lineage.take(result)

        lineage = LineageReport(emitter, plan.work) if (emitter := Emitter.configured()) else None
        notices = Notices(load_config(self.runs.root).notify, plan, self.runs.root)
        conclude = lineage.conclude if lineage else lambda run: (run, {})
        told = replace(request, report=report, started=started)
        run = self.runs.run(plan, told, partial(self.prepare, plan), conclude, notices)
        if not plan.undoes:
            with self._estate() as estate:
                warehouses = estate.warehouses
            with self.runs.store.writing() as connection:
                remember(connection, verified_in(run, plan, warehouses), warehouses)
        return run

    def snapshot(
        self, named: Collection[str], may_be_empty: Collection[str], skipped: Sequence[str]
    ) -> Snapshot:
        with self.runs.locks.turn("snapshot"):
            with self._estate() as estate:
                taken = take_snapshot(estate, named, may_be_empty, skipped, self.say)
            if taken.healthy:
                with self.runs.store.writing() as connection:
                    remember(connection, taken.tables, estate.warehouses)
            plans = self.runs.open_plans()
            spared = {b.snapshot for plan in plans for step in plan.steps for b in step.backups}
            try:
                removed = self.library().prune(estate.config.snapshots.keep, spared)
            except (InputError, OSError) as error:
                said = f"Older snapshots could not be removed: {error}"
                return replace(taken, warnings=(*taken.warnings, said))
        return replace(taken, removed=tuple(removed))

    def condition(self, give_way: Callable[[], None], *, checks: bool) -> Condition:
        @contextmanager
        def opened() -> Iterator[Estate]:
            if checks:
                self.refresh()
            with self.runs.locks.between_runs(give_way), self._estate() as estate:
                yield estate

        store = self.runs.store
        with store.reading() as connection:
            reported = reports(HistoryReader(connection).newest())
            # A recovery tells events of itself only if it is set up to.
            if any(report.problem for report in reported.values()):
                for run in recorded_runs(store, Records(connection)):
                    for use in run.outputs if run.status == "complete" else ():
                        if use.asset in reported and reported[use.asset].time < (run.ended or ""):
                            del reported[use.asset]
        return condition_of(store, opened, reported, checks=checks)

    def symptoms(self, ids: Collection[str]) -> tuple[list[Symptom], list[str]]:
        """What is wrong with these tables now, and notes of what could not be told."""
        try:
            with self.runs.locks.between_runs(), self._estate() as estate:
                return find_symptoms(estate, ids, self.say)
        except LinealError as error:
            return [], [f"The tables were not looked at. {error.with_hint}"]

    def library(self) -> Library:
        return Library(self.runs.root, self.runs.state, load_config(self.runs.root))

    def _rehearse(self, plan: Plan, request: Request) -> Run:
        with closing(Stage(plan, self.runs.state, self.say)) as stage:
            return self.runs.run(plan, request, partial(self.prepare, plan, stage), stage.conclude)

    @contextmanager
    def _estate(self) -> Iterator[Estate]:
        root = self.runs.root
        with self.runs.store.reading() as connection:
            yield Estate(connection, root, self.runs.state, load_config(root))
