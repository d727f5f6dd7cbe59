"""Take snapshots, and make, read and approve plans."""

from typing import Annotated, Literal

from fastapi import APIRouter, Body, Depends, Path

from lineal.model import plans as model
from lineal.model import runs
from lineal.model.policies import Review
from lineal.server.documents.base import Paging
from lineal.server.documents.plans import (
    Approval,
    ApproveOrder,
    CampaignPlan,
    DrillOrder,
    FuzzOrder,
    JointApproval,
    NoPlan,
    Plan,
    PlanRecord,
    Plans,
    PlanSource,
    RecoverOrder,
    Snapshot,
    SnapshotOrder,
    Snapshots,
    WithdrawOrder,
    plan_of,
)
from lineal.server.passage import Caller
from lineal.server.problems import looking_up
from lineal.server.services import Served
from lineal.workspace import Workspace

router = APIRouter(prefix="/api/v1", tags=["plans"])


def _saved(
    served: Served, plan: Annotated[str, Path(description="A plan's id, or the start of it.")]
) -> model.Plan:
    with looking_up():
        return served.workspace.plan(plan)


Saved = Annotated[model.Plan, Depends(_saved)]


@router.get("/snapshots")
def list_snapshots(served: Served, caller: Caller, window: Paging) -> Snapshots:
    """Newest first."""
    warnings: list[str] = []
    with served.own_workspace(caller, warnings.append) as workspace:
        listed = workspace.snapshots()
    page = [Snapshot.of(one) for one in window.of(listed)]
    return Snapshots(snapshots=page, warnings=warnings, **window.among(len(listed)))


@router.post("/snapshots")
async def take_snapshot(
    served: Served,
    caller: Caller,
    order: Annotated[SnapshotOrder, Body(default_factory=SnapshotOrder)],
) -> Snapshot:
    """Back up what cannot be rebuilt, and record the state of every table."""

    def taking(own: Workspace) -> Snapshot:
        taken = own.snapshot(*order.assets, **order.model_dump(exclude={"assets"}))
        served.note(caller, "snapshot", taken.id, "healthy" if taken.healthy else "not healthy")
        return Snapshot.of(taken)

    return await served.in_turn(caller, taking)


@router.post("/recover")
async def plan_recovery(
    served: Served,
    caller: Caller,
    order: Annotated[RecoverOrder, Body(default_factory=RecoverOrder)],
) -> Plan | NoPlan:
    """Compile and save a recovery of `assets`, or of what is found damaged. Nothing runs."""
    options, said = order.model_dump(exclude={"assets"}), list[str]()
    plan = await served.in_turn(
        caller, lambda own: own.recover(*order.assets, **options), said.append
    )
    return plan_of(plan) if plan else NoPlan(warnings=said)


@router.post("/drill")
async def plan_drill(
    served: Served, caller: Caller, order: Annotated[DrillOrder, Body(default_factory=DrillOrder)]
) -> Plan:
    """Compile and save a rehearsal, on a copy, of the loss of `assets` or of every table."""
    options = order.model_dump(exclude={"assets"})
    return await served.in_turn(caller, lambda own: plan_of(own.drill(*order.assets, **options)))


@router.post("/fuzz", response_model=CampaignPlan)
async def plan_campaign(
    served: Served, caller: Caller, order: Annotated[FuzzOrder, Body(default_factory=FuzzOrder)]
) -> Plan:
    """Compile and save a campaign of faults. Its run has the result."""
    return await served.in_turn(caller, lambda own: plan_of(own.fuzz(**order.model_dump())))


@router.get("/plans")
def list_plans(served: Served, window: Paging) -> Plans:
    """Newest first."""
    listed = served.workspace.plans()
    page = [PlanRecord.beside(one, plan=one.id) for one in window.of(listed)]
    return Plans(plans=page, **window.among(len(listed)))


@router.get("/plans/{plan}")
def get_plan(saved: Saved) -> CampaignPlan | Plan:
    """A plan, with what each step runs."""
    return plan_of(saved)


@router.get("/plans/{plan}/review")
def get_review(served: Served, saved: Saved) -> Review:
    """Who compiled a plan, who has approved it, and who still must."""
    return served.workspace.review(saved)


@router.post("/plans/{plan}/approve")
def approve_plan(
    served: Served,
    caller: Caller,
    saved: Saved,
    order: Annotated[ApproveOrder, Body(default_factory=ApproveOrder)],
) -> JointApproval | Approval:
    """Approve one run of a plan, in the caller's name."""
    with served.own_workspace(caller) as workspace:
        given = workspace.approve(saved, afresh=order.afresh)
    kind = JointApproval if isinstance(given, runs.JointApproval) else Approval
    return kind.beside(given, approved_by=given.by, approved_at=given.at)


@router.post("/plans/{plan}/withdraw")
def withdraw_approval(
    served: Served,
    caller: Caller,
    saved: Saved,
    order: Annotated[WithdrawOrder, Body(default_factory=WithdrawOrder)],
) -> Review:
    """Take back the caller's approval. A run that is under way is not stopped."""
    with served.own_workspace(caller) as workspace:
        return workspace.withdraw(saved, **order.model_dump())


@router.get("/plans/{plan}/export")
def export_plan(
    served: Served, caller: Caller, saved: Saved, format: Literal["airflow", "dagster", "prefect"]
) -> PlanSource:
    """An approved plan, as an orchestrator's Python."""
    with served.own_workspace(caller) as workspace:
        return PlanSource(plan=saved.id, format=format, source=workspace.export_plan(saved, format))
