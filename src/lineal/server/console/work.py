"""What the console shows of damage, plans and runs."""

from typing import Literal

from fastapi import APIRouter
from starlette.concurrency import run_in_threadpool

from lineal.fuzz.reports import story
from lineal.model.access import person
from lineal.model.inquiries import Diagnosis
from lineal.server.console.work_documents import (
    Activity,
    Condition,
    FaultKinds,
    Freshness,
    PastCampaign,
    PastRun,
    PlanContext,
    Remarks,
)
from lineal.server.documents.base import Paging, Text
from lineal.server.documents.history import RecordedRun
from lineal.server.documents.runs import RunRecord
from lineal.server.passage import Caller
from lineal.server.problems import HttpError, looking_up
from lineal.server.routes.graph import Name
from lineal.server.routes.plans import Saved
from lineal.server.routes.runs import Found
from lineal.server.services import Served

router = APIRouter(prefix="/api/console", tags=["console"])


@router.get("/condition")
async def get_condition(served: Served) -> Condition:
    """What is missing, emptied or reshaped, what events report, and what checks last found."""
    return Condition.model_validate(await served.lookout.condition())


@router.get("/why")
async def get_diagnosis(served: Served, asset: Name) -> Diagnosis:
    """The likely root causes of trouble, by what is recorded and by the estate's condition."""
    condition = await served.lookout.condition()
    with looking_up():
        return await run_in_threadpool(served.oversight.diagnosis, asset, condition)


@router.post("/condition")
async def check_condition(served: Served) -> Condition:
    """Look for damage as a recovery does, checks included. No plan is saved."""
    return Condition.model_validate(await served.lookout.condition(checks=True))


@router.get("/activity")
def get_activity(
    served: Served, window: Paging, kind: Literal["recover", "drill", "undo", "fuzz"] | None = None
) -> Activity:
    """The runs of plans, newest first."""
    listed, campaign = served.oversight.activity(kind), None
    if last := served.oversight.last_campaign():
        run, found = last
        campaign = PastCampaign.beside(found, run=run.id, ended=run.ended, faults=len(found.faults))
    page = [
        PastRun.beside(run, run=run.id, kind=gist.kind, assets=gist.assets, steps=gist.steps)
        for run, gist in window.of(listed)
    ]
    return Activity(runs=page, campaign=campaign, **window.among(len(listed)))


@router.get("/mendings")
def list_mendings(served: Served, asset: Text) -> list[RecordedRun]:
    """The runs of plans that restored or rebuilt the asset with this id, newest first."""
    return RecordedRun.each(served.oversight.mendings(asset))


@router.get("/plans/{plan}")
def get_plan_context(served: Served, caller: Caller, saved: Saved) -> PlanContext:
    """What a plan's page needs, besides the plan."""
    compiled, run = served.oversight.last_run(saved)
    review = served.workspace.review(saved)
    return PlanContext(
        compiled=compiled,
        run=RunRecord.beside(run, run=run.id) if run else None,
        review=review,
        objection=served.workspace._objection(saved, caller.name) or None,
        own_vote=next((one for one in review.votes if person(one.by) == person(caller.name)), None),
        undoes=saved.undoes or None,
        writes=(saved.fuzz and saved.work.steps[-1].file) or None,
        definitions={
            step.id: [sql for one in step.backups if one.shape for sql in one.shape.statements]
            for step in saved.steps
            if step.backups
        },
        parents=saved.parents_among(step for step in saved.all_steps if step.role != "inline"),
        queries={s.id: {g.name: g.sql for g in s.gates if g.sql} for s in saved.all_steps},
    )


@router.post("/plans/{plan}/freshness")
async def check_freshness(served: Served, caller: Caller, saved: Saved) -> Freshness:
    """Scan what has changed on disk, and say whether the plan still holds."""
    return Freshness(
        stale=await served.in_turn(caller, lambda _: served.oversight.staleness(saved))
    )


@router.get("/runs/{run}/remarks")
def get_remarks(found: Found) -> Remarks:
    """What a campaign's report says beside its figures."""
    if found.campaign is None:
        raise HttpError(404, f"Run {found.record.id} is not a campaign that has ended.")
    return Remarks(
        limits=story.LIMITS,
        caveats=list(story.caveats(found.campaign)),
        lineage_bugs=story.lineage_bugs(found.campaign),
        blast_radius=story.blast_radius(found.campaign),
    )


@router.get("/fault-kinds")
def list_fault_kinds() -> FaultKinds:
    from lineal.fuzz.kinds import KINDS  # It loads the SQL parser.

    return FaultKinds(kinds=list(KINDS))
