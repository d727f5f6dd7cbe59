"""Tell what lineage events have recorded."""

from typing import Annotated

from fastapi import APIRouter, Query

from lineal.model.errors import InputError
from lineal.server.documents.base import SAFE, Paging, Text
from lineal.server.documents.history import Events, RecordedRun, RecordedRuns, StoredEvent, Summary
from lineal.server.problems import looking_up
from lineal.server.services import Served

router = APIRouter(prefix="/api/v1", tags=["events"])


@router.get("/summary")
def get_summary(served: Served) -> Summary:
    """What all the events add up to."""
    return Summary.model_validate(served.workspace.summary())


@router.get("/recorded-runs")
def list_recorded_runs(
    served: Served, window: Paging, asset: Text | None = None, source: Text | None = None
) -> RecordedRuns:
    """Newest first: all, or an asset's, or those behind the edge from `source` to `asset`."""
    if source and not asset:
        raise InputError("asset: it is needed with source.", "Name both ends of the edge.")
    with looking_up():
        # One more than a page shows whether there is another, without counting them all.
        runs = served.workspace.recorded_runs(
            asset, source=source, limit=window.limit + 1, offset=window.offset
        )
    more = window.among(window.offset + len(runs))["next_offset"]
    return RecordedRuns(runs=RecordedRun.each(runs[: window.limit]), next_offset=more)


@router.get("/events")
def list_events(
    served: Served,
    run: Annotated[Text | None, Query(description="An OpenLineage run's id.")] = None,
    after: Annotated[int, Query(ge=0, le=SAFE, description="The last `seq` that was seen.")] = 0,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> Events:
    """OpenLineage events as they were sent, less any credentials, in the order of arrival."""
    events = served.workspace.events(run=run, after=after, limit=limit + 1)
    more = events[limit - 1].seq if len(events) > limit else None
    return Events(events=StoredEvent.each(events[:limit]), next_after=more)
