"""Tell of a job as OpenLineage events."""

import uuid

from lineal.clients.bigquery import Record
from lineal.graph.naming import openlineage_name, storage_named
from lineal.model.names import join_name
from lineal.model.stamps import stamp_of
from lineal.model.words import some
from lineal.sources.bigquery.jobs import ADDING, Dataset, Work
from lineal.sources.bigquery.tables import NAMESPACE
from lineal.sources.openlineage.writing import Document, event, facet, named

# The run facet that says who ran a job.
FACET = "bigquery_job"


def events_of(job: Record, work: Work) -> list[Document]:
    """The same job always gives the same events, so that to read it twice adds nothing."""
    reference, times = job["jobReference"], job.get("statistics", {})
    place = reference["projectId"], reference.get("location", ""), reference["jobId"]
    run_id = str(uuid.uuid5(uuid.NAMESPACE_URL, f"bigquery://{'/'.join(place)}"))
    user = job.get("user_email") or job.get("principal_subject", "")
    facets = {FACET: facet("RunFacet", user=user, jobId=place[2], location=place[1])}
    error = job.get("status", {}).get("errorResult") or job.get("errorResult")
    sql = {"sql": facet("JobFacet", query=work.sql, dialect="bigquery")} if work.sql else {}
    subject = named((f"{NAMESPACE}://{place[0]}", _job_name(work)), facets=sql)
    started = times.get("startTime") or times["creationTime"]
    run = {"runId": run_id, "facets": facets}
    first = event("RunEvent", _time(started), eventType="START", run=run, job=subject)
    ending, change, measured = "COMPLETE", {}, {}
    if error:
        ending = "ABORT" if error.get("reason") == "stopped" else "FAIL"
        said = {"message": error.get("message", ""), "programmingLanguage": "SQL"}
        facets = facets | {"errorMessage": facet("ErrorMessageRunFacet", **said)}
    elif work.verb.startswith("drop_") and work.verb.endswith(("_table", "_view")):
        change = {"lifecycleStateChange": facet("DatasetFacet", lifecycleStateChange="DROP")}
    elif work.rows is not None:
        rows = facet("OutputStatisticsOutputDatasetFacet", rowCount=int(work.rows))
        measured = {"outputStatistics": rows}
    last = event(
        "RunEvent",
        _time(times.get("endTime") or started),
        eventType=ending,
        run={"runId": run_id, "facets": facets},
        job=subject,
        inputs=[named(_name(one)) for one in work.inputs],
        outputs=[named(_name(one), facets=change, outputFacets=measured) for one in work.outputs],
    )
    return [first, last]


def _job_name(work: Work) -> str:
    """A job has only an id, so the runs of one are those that do the same to the same table.

    A run replaces the lineage of those before it, which is wrong where each adds rows of its own.
    """
    inputs, outputs = (sorted(map(_shown, side)) for side in (work.inputs, work.outputs))
    if not outputs:
        return f"read {some(inputs)}"
    verb = work.verb.partition("_")[0]
    verb = "write" if verb in ("select", "query", "create") else verb
    others = [one for one in inputs if one not in outputs] if verb in ADDING else []
    return f"{verb} {some(outputs)}" + (f" from {some(others)}" if others else "")


def _shown(dataset: Dataset) -> str:
    """With no dot, so that a job is never taken for its table."""
    return dataset if isinstance(dataset, str) else "/".join(dataset[1:])


def _name(dataset: Dataset) -> tuple[str, str]:
    if isinstance(dataset, str):
        return openlineage_name(storage_named(dataset).ref, "")
    return NAMESPACE, join_name(dataset)


def _time(milliseconds: str) -> str:
    return stamp_of(int(float(milliseconds)) * 1_000)
