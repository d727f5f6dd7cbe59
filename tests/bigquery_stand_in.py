"""BigQuery's REST API on loopback, after its discovery document. A page holds two items."""

from contextlib import contextmanager
from urllib.parse import parse_qsl, urlsplit

from servers import web

PROJECT = "acme-data"
START = 1_770_000_000_000
HOUR = 3_600_000


def reference(name):
    dataset, table = name.split(".")
    return {"projectId": PROJECT, "datasetId": dataset, "tableId": table}


class Project:
    def __init__(self):
        self.tables, self.jobs = {}, []
        # By the end of a path, or by a parameter that is true: a status to answer with.
        self.refusals = {}

    def table(self, name, *fields, **more):
        fields = [
            {"name": one, "type": "INTEGER"} if isinstance(one, str) else one for one in fields
        ]
        kind = "VIEW" if "view" in more else "TABLE"
        self.tables[name] = {
            "tableReference": reference(name),
            "type": kind,
            "schema": {"fields": fields},
            **more,
        }

    def job(self, hour, configuration, user="ann@example.com", error=None, **statistics):
        created = START + int(hour * HOUR)
        times = {"creationTime": created, "startTime": created + 10, "endTime": created + 5_000}
        job = {
            "jobReference": {
                "projectId": PROJECT,
                "jobId": f"job{len(self.jobs)}",
                "location": "EU",
            },
            "state": "DONE",
            "status": {"state": "DONE"}
            | ({"errorResult": {"reason": "invalidQuery", "message": error}} if error else {}),
            "user_email": user,
            "configuration": configuration,
            "statistics": {key: str(time) for key, time in times.items()} | statistics,
        }
        self.jobs.append(job)
        return job

    def answer(self, request):
        url = urlsplit(request.path)
        asked, path = (
            dict(parse_qsl(url.query)),
            url.path.removeprefix(f"/bigquery/v2/projects/{PROJECT}/"),
        )
        for key, status in self.refusals.items():
            if path.endswith(key) or asked.get(key, "").lower() == "true":
                return _error(status)
        match path.split("/"):
            case ["datasets"]:
                names = sorted({name.partition(".")[0] for name in self.tables})
                return _page(
                    "datasets",
                    [{"datasetReference": {"projectId": PROJECT, "datasetId": n}} for n in names],
                    asked,
                )
            case ["datasets", dataset, "tables"] if found := [
                t for n, t in self.tables.items() if n.startswith(f"{dataset}.")
            ]:
                return _page(
                    "tables",
                    [{key: t[key] for key in ("tableReference", "type")} for t in found],
                    asked,
                )
            case ["datasets", dataset, "tables", table]:
                return 200, self.tables[f"{dataset}.{table}"]
            case ["jobs"]:
                jobs = [
                    job
                    for job in self.jobs
                    if job["statistics"].get("parentJobId") == asked.get("parentJobId")
                    if int(job["statistics"]["creationTime"])
                    >= int(asked.get("minCreationTime", 0))
                    if asked.get("allUsers", "").lower() == "true"
                    or job["user_email"] == "me@example.com"
                ]
                return _page(
                    "jobs",
                    sorted(jobs, key=lambda job: job["statistics"]["creationTime"], reverse=True),
                    asked,
                )
        return _error(404)


def _page(key, items, asked):
    start = int(asked.get("pageToken", 0))
    return 200, {key: items[start : start + 2]} | (
        {"nextPageToken": str(start + 2)} if items[start + 2 :] else {}
    )


def _error(status):
    told = {
        "reason": {403: "accessDenied", 404: "notFound"}.get(status, "invalid"),
        "message": f"No ({status}).",
    }
    return status, {"error": {"code": status, "message": told["message"], "errors": [told]}}


@contextmanager
def bigquery(monkeypatch):
    project = Project()
    with web(project.answer) as server:
        monkeypatch.setenv("BIGQUERY_EMULATOR_HOST", server.url)
        project.requests = server.requests
        yield project
