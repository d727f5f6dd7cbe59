"""Hand the graph over as a file, and answer Cypher."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING, Annotated, Any, Literal

from fastapi import APIRouter, Query, Response

from lineal.explore.exports import FORMATS
from lineal.server.documents.base import Text
from lineal.server.documents.graph import Graph, QueryOrder, Rows
from lineal.server.native import Show
from lineal.server.problems import looking_up
from lineal.server.routes.graph import Depth
from lineal.server.services import Served
from lineal.workspace import Workspace

if TYPE_CHECKING:
    FormatName = str
else:
    FormatName = Literal[*FORMATS]

_FILES = {
    one.media_type: {"schema": {"type": "string", "format": "binary"}}
    for one in FORMATS.values()
    if one.media_type != "application/json"
}
_WARNING = "Lineal-Warning"
_HEADERS = {
    _WARNING: {
        "description": "There if `depth` cut the lineage short, or the file is too big to draw.",
        "schema": {"type": "string"},
    }
}

FILE: dict[int | str, dict[str, Any]] = {200: {"content": _FILES, "headers": _HEADERS}}

router = APIRouter(prefix="/api/v1", tags=["graph"])


@router.get("/export", response_model=Graph, responses=FILE)
def export_graph(
    served: Served,
    format: FormatName = "json",
    asset: Annotated[tuple[Text, ...], Query(description="Assets, columns or globs.")] = (),
    upstream: bool = False,
    downstream: bool = False,
    depth: Depth = None,
) -> Response:
    """The whole graph, or some assets with their lineage: the bytes that `lineal export` writes."""
    warnings: list[str] = []
    # Without an asset, what can be wrong is the request and not a name.
    with looking_up() if asset else nullcontext():
        file = served.workspace.export_as(
            format,
            *asset,
            upstream=upstream,
            downstream=downstream,
            depth=depth,
            on_warning=warnings.append,
        )
    return attachment(format, file, warnings)


def attachment(format: str, file: bytes, warnings: Sequence[str]) -> Response:
    # As an attachment, since an SVG that a browser opened would be a page of this origin.
    saved = {"Content-Disposition": f'attachment; filename="lineage{FORMATS[format].extension}"'}
    if warnings:
        saved[_WARNING] = " ".join(warnings).encode("ascii", "backslashreplace").decode()
    return Response(file, headers=saved, media_type=FORMATS[format].media_type)


@router.post("/query")
async def query(served: Served, show: Show, order: QueryOrder) -> Rows:
    """Run one read-only Cypher query."""

    def answered(workspace: Workspace) -> Rows:
        result = workspace.query(**dict(order))
        return show(result, lambda: Rows.model_validate(result))

    return await served.as_a_query(answered)
