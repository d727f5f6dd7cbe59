"""Take snapshots, and make, read and approve plans."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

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
    PublishOrder,
    RecoverOrder,
    RetractOrder,
    Snapshot,
    SnapshotOrder,
    Snapshots,
    WithdrawOrder,
    plan_of,
)
from lineal.server.native import Show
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
def list_snapshots(served: Served, caller: Caller, show: Show, window: Paging) -> Snapshots:
    """Newest first."""
    with served.own_workspace(caller, show.messages.append) as workspace:
        listed = workspace.snapshots()
    page, counts = window.of(listed), window.among(len(listed))
    return show(
        page,
        lambda: Snapshots(snapshots=[*map(Snapshot.of, page)], warnings=show.messages, **counts),
    )


@router.post("/snapshots")
async def take_snapshot(
    served: Served,
    caller: Caller,
    show: Show,
    order: Annotated[SnapshotOrder, Body(default_factory=SnapshotOrder)],
) -> Snapshot:
    """Back up what cannot be rebuilt, and record the state of every table."""

    def taking(own: Workspace) -> Snapshot:
        taken = own.snapshot(*order.assets, **order.model_dump(exclude={"assets"}))
        served.note(caller, "snapshot", taken.id, "healthy" if taken.healthy else "not healthy")
        return show(taken, lambda: Snapshot.of(taken))

    return await served.in_turn(caller, taking)


class _Compiler:
    def __init__(self, served: Served, caller: Caller, show: Show) -> None:
        self._served, self._caller, self._show = served, caller, show

    async def __call__(self, compile: Callable[[Workspace], model.Plan | None]) -> Any:
        show = self._show

        def compiled(own: Workspace) -> Plan | NoPlan:
            plan = compile(own)
            # With a plan, they told of progress that is over by now.
            show.messages[:] = () if plan else show.messages
            return show(plan, lambda: plan_of(plan) if plan else NoPlan(warnings=show.messages))

        return await self._served.in_turn(self._caller, compiled, show.messages.append)


Compiler = Annotated[_Compiler, Depends()]


@router.post("/recover", response_model=Plan | NoPlan)
async def plan_recovery(
    compiler: Compiler, order: Annotated[RecoverOrder, Body(default_factory=RecoverOrder)]
) -> Any:
    """Compile and save a recovery of `assets`, or of what is found damaged. Nothing runs."""
    options = order.model_dump(exclude={"assets"})
    return await compiler(lambda own: own.recover(*order.assets, **options))


@router.post("/drill", response_model=Plan)
async def plan_drill(
    compiler: Compiler, order: Annotated[DrillOrder, Body(default_factory=DrillOrder)]
) -> Any:
    """Compile and save a rehearsal, on a copy, of the loss of `assets` or of every table."""
    options = order.model_dump(exclude={"assets"})
    return await compiler(lambda own: own.drill(*order.assets, **options))


@router.post("/fuzz", response_model=CampaignPlan)
async def plan_campaign(
    compiler: Compiler, order: Annotated[FuzzOrder, Body(default_factory=FuzzOrder)]
) -> Any:
    """Compile and save a campaign of faults. Its run has the result."""
    return await compiler(lambda own: own.fuzz(**order.model_dump()))


@router.post("/publish", response_model=Plan | NoPlan)
async def plan_publication(
    compiler: Compiler, order: Annotated[PublishOrder, Body(default_factory=PublishOrder)]
) -> Any:
    """Compile and save a plan that adds to DataHub the lineage that it lacks."""
    options = order.model_dump(exclude={"assets"}, exclude_none=True)
    return await compiler(lambda own: own.publish(*order.assets, **options))


@router.post("/retract", response_model=Plan | NoPlan)
async def plan_retraction(
    compiler: Compiler, order: Annotated[RetractOrder, Body(default_factory=RetractOrder)]
) -> Any:
    """Compile and save a plan that takes back what these runs, or all, wrote to DataHub."""
    return await compiler(lambda own: own.retract(*order.runs))


@router.get("/plans")
def list_plans(served: Served, show: Show, window: Paging) -> Plans:
    """Newest first."""
    listed = served.workspace.plans()
    page = [PlanRecord.beside(one, plan=one.id) for one in window.of(listed)]
    return show(window.of(listed), lambda: Plans(plans=page, **window.among(len(listed))))


@router.get("/plans/{plan}")
def get_plan(show: Show, saved: Saved) -> CampaignPlan | Plan:
    """A plan, with what each step runs."""
    return show(saved, lambda: plan_of(saved))


@router.get("/plans/{plan}/review")
def get_review(served: Served, saved: Saved) -> Review:
    """Who compiled a plan, who has approved it, and who still must."""
    return served.workspace.review(saved)


@router.post("/plans/{plan}/approve")
def approve_plan(
    served: Served,
    caller: Caller,
    show: Show,
    saved: Saved,
    order: Annotated[ApproveOrder, Body(default_factory=ApproveOrder)],
) -> JointApproval | Approval:
    """Approve one run of a plan, in the caller's name."""
    with served.own_workspace(caller) as workspace:
        given = workspace.approve(saved, afresh=order.afresh)
    kind = JointApproval if isinstance(given, runs.JointApproval) else Approval
    return show(given, lambda: kind.beside(given, approved_by=given.by, approved_at=given.at))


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
