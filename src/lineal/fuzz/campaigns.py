"""Plan campaigns and run them. A plan that is run at once uses the copy that it was made on."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from lineal.fuzz.action import FuzzAction, campaign_of
from lineal.fuzz.bench import Bench
from lineal.fuzz.planner import SITE, Choice, Reach, compile_campaign, fingerprint
from lineal.fuzz.reports import evidence_files
from lineal.fuzz.scope import Scope
from lineal.model.errors import InputError
from lineal.model.faults import FuzzOptions
from lineal.model.plans import Plan
from lineal.model.runs import Run
from lineal.model.words import some
from lineal.plans.documents import stale
from lineal.plans.ledger import Ledger
from lineal.plans.runs import Opener, Request, Runs


class Campaigns:
    def __init__(self, state: Path) -> None:
        self._state = state
        self._kept: tuple[object, object, Bench] | None = None
        self._action: FuzzAction | None = None

    def plan(self, scope: Scope, reach: Reach, choice: Choice, options: FuzzOptions) -> Plan:
        _validate(choice, options)
        self.close()
        files, bench = _state_of_files(scope), Bench(scope, self._state, options.sample)
        bench.open()
        try:
            plan = compile_campaign(bench, reach, choice, options)
        except BaseException:
            bench.close()
            raise
        self._kept = _as_compiled(plan), files, bench
        return plan

    def run(
        self,
        runs: Runs,
        plan: Plan,
        fresh_scope: Callable[[], Scope],
        request: Request,
    ) -> Run:
        """`fresh_scope` raises if the plan is stale."""

        def conclude(run: Run) -> tuple[Run, dict[str, str]]:
            run = replace(run, campaign=campaign_of(plan, run))
            return run, evidence_files(run)

        try:
            return runs.run(plan, request, lambda: self.prepare(plan, fresh_scope()), conclude)
        finally:
            self._release()

    def prepare(self, plan: Plan, scope: Scope) -> Opener:
        def opened(_sites: object, ledger: Ledger, _jobs: object) -> dict[str, FuzzAction]:
            self._action = FuzzAction(plan, self._bench(scope, plan), ledger.done)
            return {SITE: self._action}

        return opened

    def close(self) -> None:
        self._release()
        if self._kept:
            self._kept[2].close()
            self._kept = None

    def _release(self) -> None:
        action, self._action = self._action, None
        if action:
            action.release()

    def _bench(self, scope: Scope, plan: Plan) -> Bench:
        assert plan.fuzz is not None
        if self._kept and self._kept[:2] == (_as_compiled(plan), _state_of_files(scope)):
            bench, self._kept = self._kept[2], None
            return bench
        self.close()
        bench = Bench(scope, self._state, plan.fuzz.sample)
        bench.open()
        return bench


def source_of(plan: Plan) -> str:
    """The dbt project that a campaign is about, if any."""
    return plan.sites[SITE].settings.get("source", "")


def ensure_fresh(scope: Scope, plan: Plan) -> None:
    if scope.site != plan.sites[SITE]:
        raise stale(plan, "it was made for another database or dbt target")
    names = {step.asset for step in plan.all_steps}
    now = fingerprint(scope, [id for id, asset in scope.assets.items() if asset.name in names])
    if changed := sorted({name for name, _ in now.items() ^ plan.fingerprint.items()}):
        raise stale(plan, f"the code, tests or lineage of {some(changed)} changed")


def _as_compiled(plan: Plan) -> object:
    """What it has before it is joined to a catalog."""
    return plan.work.all_steps, plan.fingerprint, plan.sites[SITE], plan.fuzz


def _validate(choice: Choice, options: FuzzOptions) -> None:
    for flag, value in (("--max-faults", choice.most), ("--sample", options.sample)):
        if value is not None and value < 1:
            raise InputError(f"{flag} cannot be {value}.", "Give 1 or more.")
    if options.min_score is not None and not 0 <= options.min_score <= 100:
        raise InputError(
            f"--min-score cannot be {options.min_score:g}.", "Give a percentage, 0 to 100."
        )


def _state_of_files(scope: Scope) -> object:
    """Changes when a file that holds data may have."""
    paths = [scope.root / a.name for a in scope.assets.values() if a.kind == "path"]
    if warehouse := scope.warehouse:
        databases = (warehouse.path, *(path for _, path in warehouse.attached))
        paths += (Path(f"{path}{end}") for path in databases for end in ("", ".wal"))
    return [(path.stat().st_size, path.stat().st_mtime_ns) for path in paths if path.exists()]
