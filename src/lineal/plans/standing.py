"""Say how a run stands, from its ledger and, once it has ended, its evidence."""

import json
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from lineal.model.documents import load
from lineal.model.errors import InputError
from lineal.model.faults import Campaign
from lineal.model.plans import WRITE_BACK, Plan, Step
from lineal.model.runs import Drill, Finished, Run, RunRecord, StepResult
from lineal.model.words import some
from lineal.plans import evidence
from lineal.plans.documents import load_plan
from lineal.plans.ledger import Ledger
from lineal.plans.runs import Runs
from lineal.plans.summary import shown_steps
from lineal.store.records import Records


@dataclass(frozen=True, slots=True)
class Standing:
    """`pending` are the ids of the steps that a run under way has yet to come to, and `stopped`
    of those that were acting when it was stopped.

    Only a run whose last invocation sealed its evidence has `evidence` and what follows it.
    """

    record: RunRecord
    kind: str
    steps: tuple[StepResult, ...]
    kept: tuple[StepResult, ...]
    pending: frozenset[str]
    stopped: frozenset[str]
    evidence: str | None = None
    warnings: tuple[str, ...] = ()
    campaign: Campaign | None = None
    drill: Drill | None = None

    def as_run(self, evidence: str) -> Run:
        record, rest = self.record, (self.warnings, self.campaign, self.drill)
        return Run(record.id, record.plan, record.status, evidence, self.steps, self.kept, *rest)

    def step(self, id: str) -> StepResult:
        results = {result.id: result for result in (*self.steps, *self.kept)}
        if id not in results:
            hint = f"Its steps: {some(list(results), 12)}."
            raise InputError(f"Run {self.record.id} has no step {id}.", hint)
        return results[id]


def standing(runs: Runs, record: RunRecord, plan: Plan) -> Standing:
    ledger, is_live = Ledger(runs.store, record.id), record.status == "running"
    results = {step.id: _result(step, ledger, is_live) for step in plan.all_steps}
    ahead = results.keys() - ledger.recent.keys() - ledger.done.keys()
    found = Standing(
        record,
        plan.kind,
        steps=shown_steps(plan, results),
        kept=tuple(results[step.id] for step in plan.kept),
        pending=frozenset(ahead if is_live else ()),
        stopped=frozenset(id for id, one in ledger.recent.items() if record.stopped and not one),
    )
    if not (record.ended and record.evidence):
        return found
    try:
        folder = runs.vault.local(record.evidence)
    except InputError as error:
        return replace(found, warnings=(error.with_hint,))
    with suppress(OSError, ValueError, LookupError, TypeError):
        return _concluded(found, folder)
    warning = f"The evidence in {folder} cannot be read. See `lineal verify {record.id}`."
    return replace(found, warnings=(warning,))


def finished(runs: Runs, run: str) -> Finished | None:
    """None unless its work is sealed for a write-back."""
    if not (sealed := Ledger(runs.store, run).sealed):
        return None
    (folder, hash, at), record = sealed, runs.find(run)
    with runs.store.reading() as connection:
        is_campaign = load_plan(Records(connection), record.plan).fuzz is not None
    if not is_campaign:
        return Finished(hash, at, None)
    if evidence.problems(path := runs.vault.local(folder), hash):
        message = f"The evidence of run {run}, which has its tests, is not as it was sealed."
        raise InputError(message, f"See `lineal verify {run}`.")
    return Finished(hash, at, _campaign(path, is_complete=True))


def _result(step: Step, ledger: Ledger, is_live: bool) -> StepResult:
    if result := ledger.recent.get(step.id) or ledger.done.get(step.id):
        return result
    if not is_live:
        return ledger.unsettled(step, "blocked", "interrupted")
    return ledger.unsettled(step, "running" if step.id in ledger.recent else "blocked")


def _concluded(found: Standing, folder: Path) -> Standing:
    """With what is only worked out at the end, and so is not in the ledger."""
    run = json.loads((folder / "run.json").read_bytes())
    said = {step["id"]: load(StepResult, step) for step in run["steps"]}
    steps = (
        replace(one, status=said[one.id].status, message=said[one.id].message)
        if one.id in said
        else one
        for one in found.steps
    )
    is_complete = all(one.done for one in said.values() if one.role != WRITE_BACK)
    return replace(
        found,
        steps=tuple(steps),
        evidence=str(folder),
        warnings=tuple(map(str, run["warnings"])),
        campaign=_campaign(folder, is_complete=is_complete) if found.kind == "fuzz" else None,
        drill=load(Drill, run) if "critical_path" in run else None,
    )


def _campaign(folder: Path, *, is_complete: bool) -> Campaign:
    """Its document is flat: each part's fields stand beside the others'."""
    flat: dict[str, Any] = json.loads((folder / "campaign.json").read_bytes())
    faults = [{**one, "fault": one} for one in flat["faults"]]
    parts = {"options": flat, "clean": flat, "faults": faults}
    return load(Campaign, {**flat, **parts, "complete": is_complete})
