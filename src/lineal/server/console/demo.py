"""Break and reset the demo, if that is what this workspace is."""

from collections.abc import Callable

from fastapi import APIRouter
from starlette.concurrency import run_in_threadpool

from lineal.demo import Demo
from lineal.model.access import Identity
from lineal.server.console.work_documents import DemoOrder, DemoState
from lineal.server.passage import Caller
from lineal.server.services import Served, Services

router = APIRouter(prefix="/api/console/demo", tags=["console"])


@router.get("")
def get_demo(served: Served) -> DemoState:
    demo = Demo(served.workspace.root)
    is_demo = demo.exists()
    return DemoState(is_demo=is_demo, is_broken=is_demo and demo.is_broken())


@router.post("/break")
async def break_demo(served: Served, caller: Caller, order: DemoOrder) -> DemoState:
    """Cause the demo's outage. Refused while a run is under way."""
    return await _changed(served, caller, Demo.damage)


@router.post("/reset")
async def reset_demo(served: Served, caller: Caller, order: DemoOrder) -> DemoState:
    """Return the demo to its healthy start. Refused while a run is under way."""
    return await _changed(served, caller, Demo.reset)


async def _changed(
    served: Services, caller: Identity, change: Callable[[Demo], object]
) -> DemoState:
    try:
        await served.in_turn(caller, lambda own: change(Demo(own.root)))
        await run_in_threadpool(served.note, caller, "demo.changed", change.__name__)
    finally:
        await served.lookout.forget()
    return await run_in_threadpool(get_demo, served)
