"""Tell a load balancer and Prometheus how the server is."""

from importlib.metadata import version

from fastapi import APIRouter, Response

from lineal.server.documents.base import Health, Ready
from lineal.server.metrics import MEDIA_TYPE
from lineal.server.problems import HttpError
from lineal.server.services import Served

VERSION = version("lineal")

router = APIRouter(tags=["server"])


@router.head("/api/health", include_in_schema=False)
@router.get("/api/health")
async def health() -> Health:
    """Answers as long as the server does, whatever the store is doing."""
    return Health(status="ok", version=VERSION)


@router.head("/api/ready", include_in_schema=False)
@router.get("/api/ready")
async def ready(served: Served) -> Ready:
    """503 if the store cannot be read, or the server has been told to stop."""
    if served.is_stopping:
        raise HttpError(503, "The server is stopping.", "Ask another, or again when it is back.")
    await served.callers.ensure_ready()
    return Ready(status="ready")


@router.get("/metrics", include_in_schema=False)
def metrics(served: Served) -> Response:
    return Response(served.metrics.text(served.workspace.runs()), media_type=MEDIA_TYPE)
