"""Find saved plans, run them, and check their evidence."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from lineal.model.answers import Verification
from lineal.model.errors import InputError, RefusedError
from lineal.model.words import some
from lineal.workspace.planning import Planning, several

if TYPE_CHECKING:
    from lineal.model.plans import Plan
    from lineal.model.runs import PlanRecord, Run, RunRecord, StepResult
    from lineal.plans.runs import Request
    from lineal.plans.standing import Standing
    from lineal.plans.temporal.following import Follower


class PlanOperations(Planning):
    def plan(self, id: str) -> "Plan":
        """A saved plan, by its id or the start of it."""
        from lineal.plans.documents import load_plan
        from lineal.store.records import Records

        with self._store().reading() as connection:
            return load_plan(Records(connection), id)

    def plans(self) -> "tuple[PlanRecord, ...]":
        """The saved plans, newest first."""
        return self._runs().plans()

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

    def runs(self) -> "tuple[RunRecord, ...]":
        """The runs, newest first."""
        return self._runs().runs()

    def standing(self, run: str) -> "Standing":
        """How a run and each of its steps stand, while it is under way or after it has ended."""
        from lineal.plans.standing import standing

        runs = self._runs()
        record = runs.find(run)
        return standing(runs, record, self.plan(record.plan))

    def report(self, run: "Run", name: str) -> bytes:
        """A file of the evidence that an invocation sealed, such as `report.html`."""
        return (Path(run.evidence) / name).read_bytes()

    def verify(self, run: str) -> Verification:
        """Compare a run's evidence with the hashes that it was sealed with."""
        runs = self._runs()
        return runs.vault.verify(runs.find(run).id)

    def export_plan(self, plan: "Plan | str", format: str) -> str:
        """An approved plan, as the Python of an `airflow` DAG, `dagster` job or `prefect` flow."""
        from lineal.plans import orchestrators

        saved = self._saved(plan)
        orchestrators.ensure_exportable(saved, format)
        self._runs().approvals.in_force(saved)
        self._ensure_fresh(saved)
        return orchestrators.source(saved, format, self.root)

    def _ensure_ready(self, plan: "Plan") -> None:
        """Refuse a plan that is not approved, or is running. Only `run` sees if it is stale."""
        runs = self._runs()
        with runs.locks.alone(plan.id):
            runs.approvals.in_force(plan)

    def _saved(self, plan: "Plan | str") -> "Plan":
        return self.plan(plan if isinstance(plan, str) else plan.id)

    def _request(
        self, plan: "Plan", by: str, jobs: int | None, done: Sequence[str], step: str | None
    ) -> "Request":
        from lineal.plans.runs import Request

        confirmed = [self._step(plan, name, is_manual=True) for name in several(done)]
        only = None if step is None else self._step(plan, step)
        return Request(by, self._catalogs(), jobs, confirmed, only)

    def _step(self, plan: "Plan", name: str, *, is_manual: bool = False) -> str:
        steps = {s.id: s.asset or s.id for s in plan.steps if s.action == "manual" or not is_manual}
        (id,) = {name} if name in steps else self._ids([name])
        if id not in steps:
            kind = "manual step" if is_manual else "step"
            hint = f"Its {kind}s: {some(list(steps.values()), 12) or 'none'}."
            raise InputError(f"{name} is not a {kind} of plan {plan.id}.", hint)
        return id

    @contextmanager
    def _follower(self, plan: "Plan") -> Iterator["Follower"]:
        from lineal.config import load_config
        from lineal.plans.temporal.following import Follower
        from lineal.plans.temporal.link import linked

        config = load_config(self.root)
        with linked(config.temporal) as link:
            yield Follower(link, self._runs(), plan, config, self._say)
