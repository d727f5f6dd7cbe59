"""Start runs, watch them, stop them, and look back on them."""

from typing import Annotated

from fastapi import APIRouter, Body, Depends, Path, Query, Response

from lineal.plans.standing import Standing
from lineal.server.documents.base import Paging
from lineal.server.documents.plans import NoPlan, Plan, plan_of
from lineal.server.documents.runs import (
    AnyRun,
    RunOrder,
    RunRecord,
    Runs,
    StepLog,
    Verification,
    run_of,
)
from lineal.server.native import Show
from lineal.server.passage import Caller
from lineal.server.problems import looking_up
from lineal.server.routes.plans import Saved
from lineal.server.services import Served

router = APIRouter(prefix="/api/v1", tags=["runs"])


def _found(
    served: Served, run: Annotated[str, Path(description="A run's id, or the start of it.")]
) -> Standing:
    with looking_up():
        return served.workspace.standing(run)


Found = Annotated[Standing, Depends(_found)]


@router.post("/plans/{plan}/run", status_code=202)
def run_plan(
    served: Served,
    caller: Caller,
    saved: Saved,
    order: Annotated[RunOrder, Body(default_factory=RunOrder)],
    response: Response,
) -> AnyRun:
    """Start an approved plan, or resume its run. Poll `Location` until it is not `running`."""
    served.workspace._ensure_ready(saved)  # To start a process only for it to refuse is slow.
    run = served.runners.start(caller, saved.id, order.jobs, order.done, order.engine)
    response.headers["Location"] = f"/api/v1/runs/{run}"
    return run_of(served.workspace.standing(run))


@router.get("/runs")
def list_runs(served: Served, show: Show, window: Paging) -> Runs:
    """The runs of plans, newest first."""
    listed = served.workspace.runs()
    page = [RunRecord.beside(one, run=one.id) for one in window.of(listed)]
    return show(window.of(listed), lambda: Runs(runs=page, **window.among(len(listed))))


@router.get("/runs/{run}")
def get_run(show: Show, found: Found) -> AnyRun:
    """A run and its steps as they stand now, whoever started it."""
    return show(found, lambda: run_of(found))


@router.get("/runs/{run}/log")
def get_step_log(found: Found, step: Annotated[str, Query(description="A step's id.")]) -> StepLog:
    """What a step printed. It is empty until the step ends."""
    with looking_up():
        return StepLog(step=step, log=found.step(step).log)


@router.post("/runs/{run}/stop")
def stop_run(served: Served, caller: Caller, found: Found) -> AnyRun:
    """Interrupt a run of this server's or Temporal's. It seals its evidence, and can be resumed."""
    if served.runners.stop(found.record.id):
        about = f"{found.kind} plan {found.record.plan}"
        served.note(caller, "run.stopped", found.record.id, about)
    else:
        with served.own_workspace(caller) as workspace:
            workspace.stop(found.record.id)
    return run_of(served.workspace.standing(found.record.id))


@router.get("/runs/{run}/verify")
def verify_run(served: Served, found: Found) -> Verification:
    """Compare a run's evidence with the hashes that it was sealed with."""
    result = served.workspace.verify(found.record.id)
    return Verification.beside(result, intact=not result.problems)


@router.post("/runs/{run}/undo")
def plan_undo(served: Served, caller: Caller, show: Show, found: Found) -> Plan | NoPlan:
    """Compile and save a plan that puts back what a run set aside. Nothing runs."""
    with served.own_workspace(caller) as workspace:
        plan = workspace.undo(found.record.id)
    return show(plan, lambda: plan_of(plan) if plan else NoPlan())
