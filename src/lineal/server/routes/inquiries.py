"""Tell what has happened to an asset, why it may be wrong, and where a column goes."""

from typing import Annotated

from fastapi import APIRouter, Query

from lineal.model.inquiries import Audit, Diagnosis, Timeline
from lineal.server.documents.base import Text
from lineal.server.problems import looking_up
from lineal.server.routes.graph import Name, Time
from lineal.server.services import Served

router = APIRouter(prefix="/api/v1", tags=["graph"])


@router.get("/why")
def get_why(served: Served, asset: Name, since: Time = None, at: Time = None) -> Diagnosis:
    """The likely root causes of trouble, by what is recorded. No table is looked at."""
    with looking_up():
        return served.workspace.why(asset, since=since, at=at, look=False)


@router.get("/history")
def get_history(
    served: Served,
    asset: Name,
    since: Time = None,
    at: Time = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
) -> Timeline:
    """An asset's runs, commits and changes of shape, newest first; or a commit's first runs."""
    with looking_up():
        return served.workspace.history(asset, since=since, at=at, limit=limit)


@router.get("/audit")
def get_audit(served: Served, column: Text | None = None, tag: Text | None = None) -> Audit:
    """Everywhere that a column, or those with a tag, come from and go."""
    with looking_up():
        return served.workspace.audit(column, tag=tag)
