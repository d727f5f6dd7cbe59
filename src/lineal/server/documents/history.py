"""Lineage events: what became of those that were sent, and what they record."""

from collections.abc import Sequence
from typing import Literal, Self

from pydantic import Field

from lineal.model.history import Assertion, RecordedStatus, Rejection
from lineal.server.documents.base import Document, Int64, JsonObject, Names, Page


class Stored(Document):
    status: Literal["success"] = "success"


class BatchSummary(Document):
    received: int
    successful: int
    failed: int
    retriable: int
    non_retriable: int


class FailedEvent(Document):
    index: int
    reason: str
    retriable: bool


class BatchReport(Document):
    """As OpenLineage specifies. No failure is retriable: when a retry could help, all gets 503."""

    status: Literal["success", "partial_success"]
    summary: BatchSummary
    failed_events: Sequence[FailedEvent]

    @classmethod
    def of(cls, received: int, rejected: Sequence[Rejection]) -> Self:
        failed = [FailedEvent(index=r.index, reason=r.reason, retriable=False) for r in rejected]
        summary = BatchSummary(
            received=received,
            successful=received - len(failed),
            failed=len(failed),
            retriable=0,
            non_retriable=len(failed),
        )
        status: Literal["success", "partial_success"] = "partial_success" if failed else "success"
        return cls(status=status, summary=summary, failed_events=failed)


class TableReport(Document):
    received: int
    new: int = Field(description="The rows that were not stored before.")


class Summary(Document):
    events: int
    datasets: int
    runs: int
    operations: dict[str, int]
    systems: Names
    actors: Names
    commit_seq_max: Int64 | None
    jobs: int
    statuses: dict[str, int]
    first: str | None
    last: str | None


class Use(Document):
    asset: str
    name: str
    snapshot: str | None
    rows: Int64 | None
    bytes: Int64 | None
    change: str | None
    assertions: Sequence[Assertion]


class RecordedRun(Document):
    id: str
    job: str | None
    actor: str
    status: RecordedStatus
    started: str
    ended: str | None
    inputs: Sequence[Use]
    outputs: Sequence[Use]
    operation: str | None
    parent: str | None
    error: str | None
    commit_seq: Int64 | None
    host: str | None
    user: str | None
    commit: str | None
    rows_read: Int64 | None
    rows_written: Int64 | None
    errors: Int64 | None


class RecordedRuns(Page):
    runs: Sequence[RecordedRun]


class StoredEvent(Document):
    seq: int
    event: JsonObject


class Events(Document):
    events: Sequence[StoredEvent]
    next_after: int | None = Field(description="`after` for the next page; null on the last.")
