"""What the console shows of damage, plans and runs."""

from fastapi import APIRouter

from lineal.model import conditions
from lineal.server.console.work_documents import Activity, Condition, DemoOrder, DemoState
from lineal.server.documents.base import Paging

router = APIRouter(prefix="/api/console", tags=["console"])


@router.get("/condition")
async def get_condition() -> Condition:
    return Condition.model_validate(conditions.Condition("no"))


@router.post("/condition")
async def check_condition() -> Condition:
    return Condition.model_validate(conditions.Condition("no"))


@router.get("/activity")
def get_activity(window: Paging, kind: str | None = None) -> Activity:
    return Activity(runs=[], campaign=None, **window.among(0))


@router.get("/demo")
def get_demo() -> DemoState:
    return DemoState(is_demo=False, is_broken=False)


@router.post("/demo/break")
def break_demo(order: DemoOrder) -> DemoState:
    return get_demo()


@router.post("/demo/reset")
def reset_demo(order: DemoOrder) -> DemoState:
    return get_demo()
