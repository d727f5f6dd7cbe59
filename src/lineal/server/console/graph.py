"""What the console draws of the graph."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Query, Response

from lineal.explore.views.briefs import tallies
from lineal.explore.views.placing import placement
from lineal.model.answers import Filter
from lineal.model.views import (
    Atlas,
    Inspection,
    LinkDetails,
    Matches,
    Move,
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
from lineal.server.documents.base import Paging, Text, exact
from lineal.server.documents.graph import Graph
from lineal.server.problems import looking_up
from lineal.server.routes.exports import FILE, attachment
from lineal.server.routes.graph import Name
from lineal.server.services import Served

router = APIRouter(prefix="/api/console", tags=["console"])

Pattern = Annotated[str, Query(max_length=1000, description="Part of a name, or a glob.")]


@router.get("/revision")
def get_revision(served: Served) -> Revision:
    """Cheap enough to poll."""
    return Revision(graph=served.views.revision())


@router.get("/overview")
def get_overview(served: Served) -> Overview:
    """What the workspace holds, in counts."""
    return served.views.overview()


@router.get("/estate")
def get_estate(served: Served) -> Atlas:
    """All that is drawn, laid out in layers."""
    return served.views.atlas()


@router.get("/findings")
def list_findings(
    served: Served, window: Paging, pattern: Pattern = "", code: Text | None = None
) -> Findings:
    """What the sources could not work out, the gravest first."""
    matching = served.views.findings(pattern)
    found = [finding for finding in matching if code in (None, finding.code)]
    codes = tallies(finding.code for finding in matching)
    return Findings(findings=window.of(found), codes=codes, **window.among(len(found)))


@router.get("/search")
def search(
    served: Served,
    q: Annotated[str, Query(max_length=1000)] = "",
    limit: Annotated[int, Query(ge=1, le=200)] = 8,
) -> Matches:
    """The best assets, columns and owners that hold every word, or else a near spelling."""
    return served.views.search(q, limit)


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
    """Assets, as the rows of a list."""
    rows = served.views.rows(Filter(pattern, kind, owner, tag), system, sort)
    return Listing(assets=window.of(rows), **window.among(len(rows)))


@router.post("/neighbourhood")
def get_neighbourhood(served: Served, order: NeighbourhoodOrder) -> Scene:
    """The cards around an asset, and those that each move adds."""
    moves = [Move(**dict(move)) for move in order.moves]
    with looking_up():
        return served.views.neighbourhood(order.asset, order.depth, moves)


@router.post("/subgraph")
def get_subgraph(served: Served, order: SubgraphOrder) -> Scene:
    """The cards of some assets, and the links between them."""
    column = (order.column.asset, order.column.column) if order.column else None
    return served.views.subgraph(order.assets, column)


@router.post("/layout")
def get_layout(order: LayoutOrder) -> Placement:
    """Places for boxes in layers, and a way round them for each link."""
    return placement(
        {box.id: (box.width, box.height) for box in order.boxes},
        ((link.source, link.target) for link in order.links),
        {box.id: box.layer for box in order.boxes},
    )


@router.get("/asset")
def inspect_asset(served: Served, asset: Name) -> Inspection:
    """All that is known of an asset."""
    with looking_up():
        found = served.views.inspect(asset)
    return replace(found, facets=exact(found.facets))


@router.get("/neighbours")
def list_neighbours(
    served: Served, asset: Name, side: Side, window: Paging, pattern: Pattern = ""
) -> Neighbours:
    """An asset's direct neighbours on one side, by name."""
    with looking_up():
        page, total = served.views.neighbours(asset, side, pattern, window.limit, window.offset)
    return Neighbours(assets=page, **window.among(total))


@router.get("/link")
def inspect_link(served: Served, source: Name, target: Name) -> LinkDetails:
    """The edges and column edges from one asset to another."""
    with looking_up():
        return served.views.inspect_link(source, target)


@router.get("/path")
def get_way(
    served: Served,
    start: Annotated[Text, Query(alias="from")],
    end: Annotated[Text, Query(alias="to")],
) -> Way:
    """A shortest way down, else up, else whichever way the links point."""
    with looking_up():
        return served.views.way(start, end)


@router.post("/export", response_model=Graph, responses=FILE)
def export_view(served: Served, order: ExportOrder) -> Response:
    """Some assets alone or with their lineage, or the whole graph, as a file."""
    with looking_up():
        file, warnings = served.views.export(
            order.format, order.assets, order.column, lineage=order.lineage
        )
    return attachment(order.format, file, warnings)
