"""Have a server compile and run plans, and follow its runs."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import PurePath
from typing import Any

from lineal.model.answers import Verification
from lineal.model.backups import Snapshot
from lineal.model.errors import LinealError, RefusedError, UnreachableError
from lineal.model.plans import Plan
from lineal.model.runs import PlanRecord, Run, RunRecord, StepResult
from lineal.model.times import stamp_at
from lineal.plans.standing import Standing
from lineal.workspace.remote.base import Remote, path_of

_LOOK_SECONDS = 0.25
# A server may be restarted under a run that is on Temporal.
_PATIENCE = 120


class RemoteRuns(Remote):
    def snapshot(self, *assets: str, **options: Any) -> Snapshot:
        return self._post(Snapshot, "/snapshots", assets=assets, **options)

    def snapshots(self) -> tuple[Snapshot, ...]:
        return self._pages(Snapshot, "/snapshots")

    def recover(
        self, *assets: str, before: str | datetime | None = None, **options: Any
    ) -> Plan | None:
        return self._plan_or_none("/recover", assets=assets, before=stamp_at(before), **options)

    def drill(self, *assets: str, before: str | datetime | None = None, **options: Any) -> Plan:
        return self._post(Plan, "/drill", assets=assets, before=stamp_at(before), **options)

    def fuzz(self, **options: Any) -> Plan:
        return self._post(Plan, "/fuzz", **options)

    def undo(self, run: str) -> Plan | None:
        return self._plan_or_none(path_of("runs", run, "undo"))

    def publish(self, *assets: str, platform: str = "", env: str = "") -> Plan | None:
        options = {"platform": platform or None, "env": env or None}
        return self._plan_or_none("/publish", assets=assets, **options)

    def retract(self, *runs: str) -> Plan | None:
        return self._plan_or_none("/retract", runs=runs)

    def plan(self, id: str) -> Plan:
        return self._get(Plan, path_of("plans", id))

    def plans(self) -> tuple[PlanRecord, ...]:
        return self._pages(PlanRecord, "/plans")

    def export_plan(self, plan: Plan | str, format: str) -> str:
        path = path_of("plans", plan, "export")
        return self._get(dict[str, str], path, format=format.lower())["source"]

    def runs(self) -> tuple[RunRecord, ...]:
        return self._pages(RunRecord, "/runs")

    def standing(self, run: str) -> Standing:
        return self._get(Standing, path_of("runs", run))

    def verify(self, run: str) -> Verification:
        return self._get(Verification, path_of("runs", run, "verify"))

    def stop(self, run: str) -> None:
        self._post(dict[str, Any], path_of("runs", run, "stop"))

    def _ensure_ready(self, plan: Plan) -> None:
        """The server says so when it is asked to run it."""

    def run(
        self,
        plan: Plan | str,
        *,
        step: str | None = None,
        on_step: Callable[[StepResult], None] | None = None,
        on_start: Callable[[str], None] | None = None,
        **options: Any,
    ) -> Run:
        if step is not None:
            self._refuse("A run with --step")
        id = str(self._post(dict[str, Any], path_of("plans", plan, "run"), **options)["run"])
        try:
            (on_start or (lambda _: None))(id)
            ended = self._follow(id, on_step or (lambda _: None))
        except KeyboardInterrupt:
            with suppress(RefusedError):  # It may just have ended.
                self.stop(id)
            raise
        record = ended.record
        if record.stopped or ended.evidence is None:
            how = "was stopped" if record.stopped else "was cut short on the server"
            said = " ".join((f"Run {id} {how}.", *ended.warnings))
            raise LinealError(said, f"Resume it with `lineal run {record.plan}`.")
        folder = path_of("api", "console", "runs", id, "evidence", PurePath(ended.evidence).name)
        return ended.as_run(self._server.url + folder)

    def report(self, run: Run, name: str) -> bytes:
        return self._server.fetch(f"{run.evidence.removeprefix(self._server.url)}/{name}").content

    def _follow(self, id: str, report: Callable[[StepResult], None]) -> Standing:
        told: dict[str, tuple[str, int]] = {}
        heard = time.monotonic()
        while True:
            asked = time.monotonic()
            try:
                now = self.standing(id)
            except UnreachableError as error:
                if asked - heard > _PATIENCE:
                    hint = "The run may still be going on. `lineal runs` shows how it stands."
                    raise UnreachableError(error.message, hint) from None
                time.sleep(1)
                continue
            heard = time.monotonic()
            for result in _news(now, told):
                told[result.id] = result.status, result.attempts
                report(result)
            if now.record.status != "running":
                return now
            time.sleep(max(_LOOK_SECONDS, 3 * (heard - asked)))


def _news(now: Standing, told: dict[str, tuple[str, int]]) -> Sequence[StepResult]:
    results = {one.id: one for one in (*now.kept, *now.steps) if one.id not in now.pending}
    return [one for one in results.values() if told.get(one.id) != (one.status, one.attempts)]
