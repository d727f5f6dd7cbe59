"""Record the jobs that have ended since the last scan."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import islice

from lineal.clients.bigquery import BigQuery, DeniedError, Record
from lineal.model.words import count
from lineal.sources.base import Context
from lineal.sources.bigquery.events import events_of
from lineal.sources.bigquery.jobs import Dataset, Work, is_hidden, work_of
from lineal.sources.openlineage.events import BadEventError, Event, read_event

MOST_JOBS = 50_000
_BATCH = 2_000
# A job may be listed a little after a younger one.
_OVERLAP_MILLISECONDS = 10 * 60 * 1_000


@dataclass(slots=True)
class History:
    cursor: str
    summary: str = "no jobs"
    unread: list[str] = field(default_factory=list)


def record_jobs(client: BigQuery, dataset: str, cursor: str, context: Context) -> History:
    """Everyone's jobs, or else the user's own. Each has a cursor, as rights may come later."""
    history, since = History(cursor), json.loads(cursor or "{}")
    for whose in ("all", "own"):
        reading = _Reading(client, dataset, whose == "all", context)
        try:
            since[whose] = reading.read(since.get(whose))
        except DeniedError as error:
            need = " It takes the permission bigquery.jobs.listAll." * (whose == "all")
            history.unread.append(error.message + need)
            continue
        history.cursor = json.dumps(since, sort_keys=True)
        history.summary = count(reading.new // 2, "new job")
        history.unread += reading.unread
        break
    return history


class _Reading:
    def __init__(self, client: BigQuery, dataset: str, everyones: bool, context: Context) -> None:
        self._client, self._everyones, self._context = client, everyones, context
        self._dataset = (client.project, dataset) if dataset else None
        self.new, self.unread = 0, list[str]()
        self._batch: list[Event] = []

    def read(self, since: int | None) -> int | None:
        """Gives where the next scan starts: at the oldest job that has not ended, or the newest."""
        start = since and datetime.fromtimestamp((since - _OVERLAP_MILLISECONDS) / 1_000, UTC)
        jobs = self._client.jobs(everyones=self._everyones, since=start or None)
        newest, running, hidden = since, list[int](), 0
        for done, job in enumerate(islice(jobs, MOST_JOBS), 1):
            created = int(float(job.get("statistics", {}).get("creationTime", 0)))
            newest = max(newest or 0, created)
            if (job.get("state") or job.get("status", {}).get("state")) != "DONE":
                running.append(created)
            elif created and job.get("configuration"):
                self._take(job)
            else:
                hidden += 1
            self._context.progress("Reading jobs", done, done + 1)
        if next(jobs, None):
            self.unread.append(f"Only the newest {count(MOST_JOBS, 'job')} were read.")
        if hidden:
            self.unread.append(f"BigQuery does not show you what {count(hidden, 'job')} did.")
        self._flush()
        return min(running, default=newest)

    def _take(self, job: Record) -> None:
        for one, work in self._statements(job):
            tables = (name[:2] for name in (*work.inputs, *work.outputs))
            if (work.inputs or work.outputs) and self._dataset in (None, *tables):
                try:
                    self._batch += [read_event(event) for event in events_of(one, work)]
                except BadEventError as error:
                    self.unread.append(
                        f"The job {one['jobReference']['jobId']} is left out. {error}"
                    )
        if len(self._batch) >= _BATCH:
            self._flush()

    def _statements(self, job: Record) -> Iterator[tuple[Record, Work]]:
        """A script's, in order, with its temporary tables looked through; or else the job."""
        jobs = [job]
        if int(job["statistics"].get("numChildJobs", 0)):
            parent = job["jobReference"]["jobId"]
            jobs = [*self._client.jobs(everyones=self._everyones, since=None, parent=parent)][::-1]
        behind: dict[Dataset, list[Dataset]] = {}
        for one in jobs:
            if (work := work_of(one)) is None:
                continue
            read = (behind.get(name, []) if is_hidden(name) else [name] for name in work.inputs)
            work.inputs = [*dict.fromkeys(name for names in read for name in names)]
            for name in filter(is_hidden, work.outputs):
                behind.setdefault(name, []).extend(work.inputs)
            work.outputs = [name for name in work.outputs if not is_hidden(name)]
            yield one, work

    def _flush(self) -> None:
        self.new += self._context.record.events(self._batch) if self._batch else 0
        self._batch = []
