"""Give the order in which to move the estate."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query, Response

from lineal.migrate.schedule import narrowed
from lineal.model import migration as model
from lineal.server.documents.base import SAFE, Text
from lineal.server.documents.migration import Migration
from lineal.server.native import Show
from lineal.server.problems import looking_up
from lineal.server.routes.graph import Whole
from lineal.server.services import Served

router = APIRouter(prefix="/api/v1", tags=["graph"])

_FILES = {
    "csv": ("migration.csv", "text/csv"),
    "parquet": ("lineage.parquet", "application/vnd.apache.parquet"),
}
_BINARY = {"schema": {"type": "string", "format": "binary"}}
_FILE: dict[int | str, dict[str, Any]] = {
    200: {"content": {media_type: _BINARY for _, media_type in _FILES.values()}}
}


def _chosen(
    served: Served,
    start: Annotated[Text | None, Query(alias="from", description="Only its scope.")] = None,
    owner: Text | None = None,
    island: Annotated[int | None, Query(ge=0, le=SAFE)] = None,
    wave: Annotated[int | None, Query(ge=1, le=SAFE)] = None,
) -> tuple[model.Migration, model.Migration]:
    with looking_up():
        whole = served.views.migration(start)
    return whole, narrowed(whole, owner, island, wave)


# The whole, and the part that the filters leave.
Chosen = Annotated[tuple[model.Migration, model.Migration], Depends(_chosen)]


@router.get("/migration")
def get_migration(show: Show, chosen: Chosen, window: Whole) -> Migration:
    """Assets in the order to move them. A filter keeps the waves and islands of the whole."""
    return show(chosen[1], lambda: Migration.of(chosen[1], window))


@router.get("/migration/export", response_class=Response, responses=_FILE)
def export_migration(
    served: Served, chosen: Chosen, format: Literal["csv", "parquet"] = "csv"
) -> Response:
    """The same assets as CSV, or their lineage table as Parquet."""
    name, media_type = _FILES[format]
    return Response(
        served.workspace.export_migration(chosen[1], format),
        headers={"Content-Disposition": f'attachment; filename="{name}"'},
        media_type=media_type,
    )
