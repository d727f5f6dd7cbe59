"""Build the graph, and ask it questions."""

from typing import Annotated

from fastapi import APIRouter, Body, Depends, Query

from lineal.server.documents.base import SAFE, Offset, Paging, Text, Window
from lineal.server.documents.graph import Asset, Assets, Details, Lineage, Route, Scan, ScanOrder
from lineal.server.native import Show
from lineal.server.passage import Caller
from lineal.server.problems import looking_up
from lineal.server.services import Served
from lineal.workspace import Workspace

router = APIRouter(prefix="/api/v1", tags=["graph"])

# In the query and not the path, where browsers and proxies would tidy an id's slashes and dots.
Name = Annotated[Text, Query(description="An id or the tail of a name, perhaps with `.column`.")]
Depth = Annotated[int | None, Query(ge=0, le=SAFE, description="Go no further than so many hops.")]
Time = Annotated[Text | None, Query(description="ISO 8601, or an age such as `6h`.")]


async def _whole_unless_asked(
    limit: Annotated[int | None, Query(ge=1, le=SAFE, description="By default, all.")] = None,
    offset: Offset = 0,
) -> Window:
    return Window(limit or SAFE, offset)


Whole = Annotated[Window, Depends(_whole_unless_asked)]


@router.post("/scan")
async def scan(
    served: Served,
    caller: Caller,
    show: Show,
    order: Annotated[ScanOrder, Body(default_factory=ScanOrder)],
) -> Scan:
    """Read the sources in `lineal.toml`, or else the workspace's folder."""

    def scanning(own: Workspace) -> Scan:
        # Beforehand, since even a scan that fails may have run dbt.
        served.note(caller, "scan", detail=f"target {order.target}" if order.target else "")
        report = own.scan(**order.model_dump())
        return show(report, lambda: Scan.model_validate(report))

    return await served.in_turn(caller, scanning)


@router.get("/assets")
def list_assets(
    served: Served,
    show: Show,
    window: Paging,
    pattern: Annotated[str, Query(max_length=1000, description="Part of a name, or a glob.")] = "",
    kind: Text | None = None,
    owner: Text | None = None,
    tag: Text | None = None,
) -> Assets:
    """Assets, by name."""
    workspace, wanted = served.workspace, {"kind": kind, "owner": owner, "tag": tag}
    page = workspace.ls(pattern or None, limit=window.limit, offset=window.offset, **wanted)
    total = workspace.count_assets(pattern or None, **wanted)
    return show(page, lambda: Assets(assets=Asset.each(page), **window.among(total)))


@router.get("/show")
def show_asset(served: Served, show: Show, asset: Name) -> Details:
    """An asset with its neighbours, recipe, checks and findings."""
    with looking_up():
        details = served.workspace.show(asset)
    return show(details, lambda: Details.of(details))


@router.get("/impact")
def get_impact(
    served: Served,
    show: Show,
    asset: Name,
    window: Whole,
    depth: Depth = None,
    at: Time = None,
    kind: Text | None = None,
) -> Lineage:
    """Everything downstream of an asset or a column, the most severe first, and its people."""
    with looking_up():
        walked = served.workspace.impact(asset, depth=depth, at=at, kind=kind)
    return show(walked, lambda: Lineage.of(walked, window))


@router.get("/trace")
def get_trace(
    served: Served,
    show: Show,
    asset: Name,
    window: Whole,
    depth: Depth = None,
    at: Time = None,
    kind: Text | None = None,
) -> Lineage:
    """Everything upstream of an asset or a column, nearest first."""
    with looking_up():
        walked = served.workspace.trace(asset, depth=depth, at=at, kind=kind)
    return show(walked, lambda: Lineage.of(walked, window))


@router.get("/path")
def get_path(
    served: Served,
    show: Show,
    start: Annotated[Text, Query(alias="from")],
    end: Annotated[Text, Query(alias="to")],
) -> Route:
    """A shortest way from one asset down to another."""
    with looking_up():
        way = served.workspace.path(start, end)
    return show(way, lambda: Route.of(way))
