"""Take in lineage events. Nothing is acknowledged before it is on disk."""

from typing import Any

from fastapi import APIRouter, Request
from starlette.concurrency import run_in_threadpool

from lineal.files.text import MEGABYTE
from lineal.server.batches import ensure_modest, events_in, is_array
from lineal.server.documents.history import BatchReport, Stored, TableReport
from lineal.server.log import log
from lineal.server.problems import HttpError
from lineal.server.services import services_of

SINGLE, BATCH, TABLE = "/api/v1/lineage", "/api/v1/lineage/batch", "/api/v1/lineage_events"
LIMITS = {SINGLE: 16 * MEGABYTE, BATCH: 32 * MEGABYTE, TABLE: 32 * MEGABYTE}

_EVENT = {
    "type": "object",
    "additionalProperties": True,
    "description": "An OpenLineage RunEvent, JobEvent or DatasetEvent.",
}

router = APIRouter(tags=["events"])


def _taking(media_type: str, schema: dict[str, Any]) -> dict[str, Any]:
    """These bodies are handed on as bytes, so FastAPI cannot describe them."""
    return {"requestBody": {"required": True, "content": {media_type: {"schema": schema}}}}


@router.post(SINGLE, openapi_extra=_taking("application/json", _EVENT))
async def post_event(request: Request) -> Stored:
    """Store one OpenLineage event."""
    body = await request.body()
    if is_array(body):
        reason, hint = "The body is an array, and not one event", f"Send a batch to {BATCH}."
    elif rejected := await services_of(request).ingest([body]):
        reason = f"The event was not stored: {rejected[0].reason}"
        hint = "Send one OpenLineage run, job or dataset event, as a JSON object."
    else:
        return Stored()
    log.warning("An event was rejected. The answer to its producer says why.")
    raise HttpError(400, f"{reason.rstrip('.')}.", hint)


@router.post(BATCH, openapi_extra=_taking("application/json", {"type": "array", "items": _EVENT}))
async def post_event_batch(request: Request) -> BatchReport:
    """Store the good events of an array, and report each of the others."""
    events = await run_in_threadpool(events_in, await request.body())
    rejected = await services_of(request).ingest(events)
    if rejected:
        log.warning("Events of a batch were rejected. The answer to its producer says why.")
    return BatchReport.of(len(events), rejected)


@router.post(
    TABLE, openapi_extra=_taking("application/octet-stream", {"type": "string", "format": "binary"})
)
async def post_lineage_events(request: Request) -> TableReport:
    """Store a `lineage_events` table, sent as Parquet or Arrow IPC."""
    table = await request.body()
    await run_in_threadpool(ensure_modest, table)
    return TableReport.model_validate(await services_of(request).ingest_table(table))
