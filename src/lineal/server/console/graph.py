"""What the console draws of the graph."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from lineal.model.views import (
    Inspection,
    LinkDetails,
    Matches,
    Overview,
    Placement,
    Scene,
    Side,
    Sort,
    Way,
)
from lineal.server.console.graph_documents import (
    ExportOrder,
    Findings,
    LayoutOrder,
    Listing,
    NeighbourhoodOrder,
    Neighbours,
    Revision,
    SubgraphOrder,
)
from lineal.server.documents.base import Paging, Text
from lineal.server.routes.graph import Name
from lineal.server.services import Served

router = APIRouter(prefix="/api/console", tags=["console"])

Pattern = Annotated[str, Query(max_length=1000)]


@router.get("/revision")
def get_revision(served: Served) -> Revision:
    raise NotImplementedError


@router.get("/overview")
def get_overview(served: Served) -> Overview:
    raise NotImplementedError


@router.get("/findings")
def list_findings(
    served: Served, window: Paging, pattern: Pattern = "", code: Text | None = None
) -> Findings:
    raise NotImplementedError


@router.get("/search")
def search(
    served: Served, q: Pattern = "", limit: Annotated[int, Query(ge=1, le=200)] = 8
) -> Matches:
    raise NotImplementedError


@router.get("/assets")
def list_rows(
    served: Served,
    window: Paging,
    pattern: Pattern = "",
    kind: Text | None = None,
    system: Text | None = None,
    owner: Text | None = None,
    tag: Text | None = None,
    sort: Sort = "name",
) -> Listing:
    raise NotImplementedError


@router.post("/neighbourhood")
def get_neighbourhood(served: Served, order: NeighbourhoodOrder) -> Scene:
    raise NotImplementedError


@router.post("/subgraph")
def get_subgraph(served: Served, order: SubgraphOrder) -> Scene:
    raise NotImplementedError


@router.post("/layout")
def get_layout(order: LayoutOrder) -> Placement:
    raise NotImplementedError


@router.get("/asset")
def inspect_asset(served: Served, asset: Name) -> Inspection:
    raise NotImplementedError


@router.get("/neighbours")
def list_neighbours(
    served: Served, asset: Name, side: Side, window: Paging, pattern: Pattern = ""
) -> Neighbours:
    raise NotImplementedError


@router.get("/link")
def inspect_link(served: Served, source: Name, target: Name) -> LinkDetails:
    raise NotImplementedError


@router.get("/path")
def get_way(
    served: Served,
    start: Annotated[Text, Query(alias="from")],
    end: Annotated[Text, Query(alias="to")],
) -> Way:
    raise NotImplementedError


@router.post("/export")
def export_view(served: Served, order: ExportOrder) -> Response:
    raise NotImplementedError
