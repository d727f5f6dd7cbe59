"""Compile plans and run them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from lineal.explore import questions
from lineal.explore.lookup import find_asset, find_asset_or_column
from lineal.model.answers import Verification
from lineal.model.errors import InputError, RefusedError
from lineal.model.words import some
from lineal.workspace.acting import Acting
from lineal.workspace.folder import given

if TYPE_CHECKING:
    from datetime import datetime

    from lineal.fuzz.campaigns import Campaigns
    from lineal.fuzz.scope import Scope
    from lineal.migrate.loading import Loads
    from lineal.model.backups import Snapshot
    from lineal.model.plans import Plan
    from lineal.model.runs import PlanRecord, Run, RunRecord, StepResult
    from lineal.plans.runs import Opener, Request, Runs
    from lineal.plans.standing import Standing
    from lineal.plans.temporal.following import Follower
    from lineal.publish.catalogs import Catalogs
    from lineal.recover.planner import Incident
    from lineal.recover.recoveries import Recoveries


class PlanOperations(Acting):
    _fuzzing: "Campaigns | None" = None

    def close(self) -> None:
        if self._fuzzing is not None:
            self._fuzzing.close()
        super().close()

    def snapshot(
        self,
        *assets: str,
        target: str | None = None,
        allow_empty: Sequence[str] = (),
        skip_checks: Sequence[str] = (),
    ) -> "Snapshot":
        """Back up what cannot be rebuilt, and record the state of every table.

        With `assets`, only they and what they are made from. It is `healthy` if all checks pass.
        """
        self._scanner().refresh(given(target=target))
        return self._recoveries().snapshot(self._ids(assets), self._ids(allow_empty), skip_checks)

    def snapshots(self) -> "tuple[Snapshot, ...]":
        """The snapshots, newest first."""
        library = self._recoveries().library()
        listed = tuple(library.all())
        for warning in library.warnings:
            self._say(warning)
        return listed

    def recover(
        self,
        *assets: str,
        target: str | None = None,
        allow_empty: Sequence[str] = (),
        skip_checks: Sequence[str] = (),
        snapshot: str | None = None,
        before: "str | datetime | None" = None,
        keep: Sequence[str] = (),
    ) -> "Plan | None":
        """Compile and save a plan to recover `assets`. Nothing runs until it is approved.

        With no assets, it looks for the damage, and returns None if there is none.
        """

        def compiled() -> "Plan | None":
            incident = self._incident(assets, target, allow_empty, skip_checks, keep)
            return self._joined(self._recoveries().plan(incident, snapshot, before, drill=False))

        return self._from_catalogs(compiled)

    def drill(
        self,
        *assets: str,
        target: str | None = None,
        allow_empty: Sequence[str] = (),
        skip_checks: Sequence[str] = (),
        snapshot: str | None = None,
        before: "str | datetime | None" = None,
    ) -> "Plan":
        """Compile and save a rehearsal, on a copy, of the loss of `assets`, or of every table."""

        def compiled() -> "Plan | None":
            incident = self._incident(assets, target, allow_empty, skip_checks)
            return self._joined(self._recoveries().plan(incident, snapshot, before, drill=True))

        plan = self._from_catalogs(compiled)
        assert plan is not None
        return plan

    def undo(self, run: str) -> "Plan | None":
        """Compile and save a plan that puts back what a run set aside; None if that is nothing."""
        plan = self._recoveries().undo(run)
        return plan and self._save(plan)

    def fuzz(
        self,
        *,
        seed: int = 0,
        select: Sequence[str] = (),
        faults: Sequence[str] = (),
        max_faults: int | None = None,
        write_tests: bool = False,
        min_score: float | None = None,
        sample: int | None = None,
        sandbox_tag: str | None = None,
        target: str | None = None,
    ) -> "Plan":
        """Compile and save a campaign of faults. Its run has the result, as `campaign`."""
        from lineal.fuzz.buildable import Buildable
        from lineal.fuzz.planner import Choice, kinds_named
        from lineal.model.faults import FuzzOptions

        kinds = kinds_named([faults] if isinstance(faults, str) else faults)
        names = [select] if isinstance(select, str) else select
        options = FuzzOptions(seed, write_tests, min_score, sample)
        catalogs = self._catalogs()
        tag = sandbox_tag or catalogs.section.sandbox_tag

        def compiled() -> "Plan":
            self._scanner().refresh(given(target=target))
            with self._store().reading() as connection:
                graph = Buildable(connection)
                selected = [find_asset_or_column(graph, name) for name in names]
                scope = self._scope(near=[asset.id for asset, _ in selected])
                tagged = catalogs.tagged(scope.assets, tag) if tag else {}
                self._say("Copying the database, and profiling its sources")
                choice = Choice(selected, kinds, max_faults, (tag, tagged) if tag else None)
                plan = self._campaigns().plan(
                    scope, partial(questions.reach, graph), choice, options
                )
            own = {id: one.name for id, one in scope.assets.items() if one.name in plan.fingerprint}
            touched = {id: urn for id, urn in tagged.items() if own.get(id) in plan.about}
            return catalogs.joined(plan, own, own, touched)

        plan = self._from_catalogs(compiled)
        assert plan is not None
        return plan

    def plan(self, id: str) -> "Plan":
        """A saved plan, by its id or the start of it."""
        from lineal.plans.documents import load_plan
        from lineal.store.records import Records

        with self._store().reading() as connection:
            return load_plan(Records(connection), id)

    def run(
        self,
        plan: "Plan | str",
        *,
        jobs: int | None = None,
        done: Sequence[str] = (),
        step: str | None = None,
        on_step: "Callable[[StepResult], None] | None" = None,
        on_start: Callable[[str], None] | None = None,
        engine: str | None = None,
    ) -> "Run":
        """Run an approved plan, or resume its run. `done` names manual steps that are now done.

        With `step`, an asset, only its step is run, if those before it are done.
        `on_start` is told the run's id, once nothing can refuse it. `engine` is `local` or
        `temporal`; by default, what LINEAL_ENGINE says.
        """
        from lineal.plans.engines import TEMPORAL, engine_named

        if jobs is not None and jobs < 1:
            raise InputError(f"Cannot run {jobs} steps at a time.", "Give 1 or more jobs.")
        saved = self._saved(plan)
        if step is not None and saved.is_on_a_copy:
            message = f"Plan {saved.id} works on a copy that lasts for one invocation."
            raise InputError(message, "Run all of it, without --step.")
        request = self._request(saved, self._caller(), jobs, done, step)
        request = replace(request, report=on_step or request.report)
        request = replace(request, started=on_start or request.started)
        if engine_named(engine) != TEMPORAL:
            with self._recording_run(saved, request.started) as started:
                return self._carry(saved, replace(request, started=started))
        who = self._permitted("operator", "run a plan")
        if self._fuzzing:
            self._fuzzing.close()  # Workers make their own copies.
        with self._follower(saved) as follower:
            try:
                return follower.run(request, who)
            except KeyboardInterrupt:
                if (run := self._runs().latest(saved.id)) and run.stopped:
                    self._note_run(who, "run.stopped", run.id, saved)
                raise

    def report(self, run: "Run", name: str) -> bytes:
        """A file of the evidence that an invocation sealed, such as `report.html`."""
        return (Path(run.evidence) / name).read_bytes()

    def stop(self, run: str) -> None:
        """Stop a run that is on Temporal. It seals its evidence, and can be resumed."""
        from lineal.plans.leases import lease_of

        who, record = self._permitted("operator", "stop a run"), self._runs().find(run)
        latest = self._runs().latest(record.plan)
        if latest and latest.id == record.id and lease_of(self._store(), record.plan):
            with self._follower(plan := self.plan(record.plan)) as follower:
                if follower.stop():
                    self._note_run(who, "run.stopped", record.id, plan)
                    return
        if record.status != "running":
            message = f"Run {record.id} is not running: its status is {record.status}."
            raise RefusedError(message, "There is nothing to stop.")
        hint = "Stop it where it was started: in its terminal, its orchestrator or its server."
        raise RefusedError(f"Run {record.id} is being run by another process.", hint)

    def ensure_ready(self, plan: "Plan") -> None:
        """Refuse a plan that is not approved, or is running. Only `run` sees if it is stale."""
        runs = self._runs()
        with runs.locks.alone(plan.id):
            runs.approvals.in_force(plan)

    def export_plan(self, plan: "Plan | str", format: str) -> str:
        """An approved plan, as the Python of an `airflow` DAG, `dagster` job or `prefect` flow."""
        from lineal.plans import orchestrators

        saved = self._saved(plan)
        orchestrators.ensure_exportable(saved, format)
        self._runs().approvals.in_force(saved)
        self._ensure_fresh(saved)
        return orchestrators.source(saved, format, self.root)

    def plans(self) -> "tuple[PlanRecord, ...]":
        """The saved plans, newest first."""
        return self._runs().plans()

    def runs(self) -> "tuple[RunRecord, ...]":
        """The runs, newest first."""
        return self._runs().runs()

    def standing(self, run: str) -> "Standing":
        """How a run and each of its steps stand, while it is under way or after it has ended."""
        from lineal.plans.standing import standing

        runs = self._runs()
        record = runs.find(run)
        return standing(runs, record, self.plan(record.plan))

    def verify(self, run: str) -> Verification:
        """Compare a run's evidence with the hashes that it was sealed with."""
        runs = self._runs()
        return runs.vault.verify(runs.find(run).id)

    def _saved(self, plan: "Plan | str") -> "Plan":
        return self.plan(plan if isinstance(plan, str) else plan.id)

    def _request(
        self, plan: "Plan", by: str, jobs: int | None, done: Sequence[str], step: str | None
    ) -> "Request":
        from lineal.plans.runs import Request

        confirmed = [self._step(plan, name, is_manual=True) for name in done]
        only = None if step is None else self._step(plan, step)
        return Request(by, self._catalogs(), jobs, confirmed, only)

    def _carry(self, plan: "Plan", request: "Request") -> "Run":
        if plan.fuzz:
            fresh_scope = partial(self._fresh_scope, plan)
            return self._campaigns().run(self._runs(), plan, fresh_scope, request)
        if plan.kind == "migrate" or not plan.work.all_steps:
            return self._runs().run(plan, request, partial(self._prepare, plan))
        return self._recoveries().run(plan, request)

    def _prepare(self, plan: "Plan") -> "Opener":
        """Refuses a plan whose work is stale."""
        if plan.fuzz:
            return self._campaigns().prepare(plan, self._fresh_scope(plan))
        if not plan.work.all_steps:
            return lambda *_: {}
        return (self._loads() if plan.kind == "migrate" else self._recoveries()).prepare(plan)

    @contextmanager
    def _follower(self, plan: "Plan") -> Iterator["Follower"]:
        from lineal.config import load_config
        from lineal.plans.temporal.following import Follower
        from lineal.plans.temporal.link import linked

        config = load_config(self.root)
        with linked(config.temporal) as link:
            yield Follower(link, self._runs(), plan, config, self._say)

    def _incident(
        self,
        assets: Sequence[str],
        target: str | None,
        allow_empty: Sequence[str],
        skip_checks: Sequence[str],
        keep: Sequence[str] = (),
    ) -> "Incident":
        from lineal.recover.planner import Incident

        self._scanner().refresh(given(target=target))
        return Incident(self._ids(assets), self._ids(allow_empty), skip_checks, self._ids(keep))

    def _ids(self, names: Sequence[str]) -> set[str]:
        with self._graph() as graph:
            return {find_asset(graph, name).id for name in names}

    def _recoveries(self) -> "Recoveries":
        from lineal.recover.recoveries import Recoveries

        return Recoveries(self._runs(), lambda: self._scanner().refresh({}), self._say)

    def _loads(self) -> "Loads":
        from lineal.migrate.loading import Loads

        return Loads(self._runs())

    def _catalogs(self) -> "Catalogs":
        from lineal.publish.catalogs import Catalogs

        return Catalogs(self._runs())

    def _joined(self, plan: "Plan | None") -> "Plan | None":
        """A recovery or a drill, with the catalogs that have its assets."""
        if plan is None:
            return None
        names = {step.id: step.asset or step.id for step in plan.all_steps}
        affected = {s.id for s in plan.all_steps if s.role in ("damaged", "downstream")}
        return self._catalogs().joined(plan, names, affected, {})

    def _from_catalogs(self, compiled: "Callable[[], Plan | None]") -> "Plan | None":
        """Save a plan. A catalog that has changed under it since the last scan is read again."""
        plan = compiled()
        if plan and (changed := self._catalogs().outdated(plan, self._say)):
            self._scanner().read_again(changed)
            plan = compiled()
        elif plan is None and self._catalogs_have_news():
            plan = compiled()
        return plan and self._save(plan)

    def _catalogs_have_news(self) -> bool:
        """Read them again: an assertion that is new may be all that shows the damage."""
        catalogs = self._catalogs()
        if not (live := catalogs.live()):
            return False
        before = catalogs.content()
        self._say("Reading DataHub again, for assertions that are new")
        try:
            self._scanner().read_again([spec.id for spec in live])
        except InputError as error:
            self._say(f"{error.message} Its assertions are those of the last scan.")
        return catalogs.content() != before

    def _ensure_fresh(self, plan: "Plan") -> None:
        self._catalogs().ensure_fresh(plan)
        self._prepare(plan)

    def _fresh_scope(self, plan: "Plan") -> "Scope":
        from lineal.fuzz.campaigns import ensure_fresh, source_of

        self._scanner().refresh({})
        scope = self._scope(source=source_of(plan))
        ensure_fresh(scope, plan)
        return scope

    def _scope(self, near: Sequence[str] = (), source: str = "") -> "Scope":
        from lineal.config import load_config
        from lineal.fuzz.scope import Scope

        with self._store().reading() as connection:
            return Scope(connection, self.root, load_config(self.root), near, source)

    def _campaigns(self) -> "Campaigns":
        from lineal.fuzz.campaigns import Campaigns

        self._fuzzing = self._fuzzing or Campaigns(self._state)
        return self._fuzzing

    def _step(self, plan: "Plan", name: str, *, is_manual: bool = False) -> str:
        steps = {s.id: s.asset or s.id for s in plan.steps if s.action == "manual" or not is_manual}
        (id,) = {name} if name in steps else self._ids([name])
        if id not in steps:
            kind = "manual step" if is_manual else "step"
            hint = f"Its {kind}s: {some(list(steps.values()), 12) or 'none'}."
            raise InputError(f"{name} is not a {kind} of plan {plan.id}.", hint)
        return id

    def _runs(self) -> "Runs":
        from lineal.plans.runs import Runs

        return Runs(self._store(), self.root, self._state)
