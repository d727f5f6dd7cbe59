"""What lineage events say has happened."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

RecordedStatus = Literal["running", "complete", "failed", "aborted"]
# Among a dataset's facets, a schema that can add columns and remove none: a reader may name only
# those that it uses, and a run that has not completed may have written nothing.
SCHEMA_SEEN = "_schemaSeen"


class Write(NamedTuple):
    """A row of `lineage_events`, with its columns in their order."""

    event_id: str
    actor: str
    operation: str
    input_table: str | None
    input_snapshot: int | None
    output_table: str
    output_snapshot: int | None
    source_system: str | None
    source_instance: str | None
    target_system: str | None
    target_instance: str | None
    ts_micros: int
    commit_seq: int | None


@dataclass(frozen=True, slots=True)
class Assertion:
    name: str
    column: str | None
    success: bool


@dataclass(frozen=True, slots=True)
class Use:
    """A run's reading or writing of an asset, which may since have left the graph.

    `snapshot` is text, since it may use all of 64 bits.
    """

    asset: str
    name: str
    snapshot: str | None = None
    rows: int | None = None
    bytes: int | None = None
    # What became of an output, in lower case: create, overwrite, drop, rename and so on.
    change: str | None = None
    assertions: tuple[Assertion, ...] = ()


@dataclass(frozen=True, slots=True)
class RecordedRun:
    """A run of an OpenLineage job, or one row of `lineage_events`. Several may share an `id`.

    `job` is an asset's id. `actor` is its name, or who wrote. Times are ISO 8601, in UTC.
    """

    id: str
    job: str | None
    actor: str
    status: RecordedStatus
    started: str
    ended: str | None
    inputs: tuple[Use, ...] = ()
    outputs: tuple[Use, ...] = ()
    operation: str | None = None
    # The id of the run that it was a part of.
    parent: str | None = None
    error: str | None = None
    commit_seq: int | None = None
    # The machine that it ran on, and who started it.
    host: str | None = None
    user: str | None = None
    # The version of its code, if the run says.
    commit: str | None = None
    # Of the whole run, as its engine counts them.
    rows_read: int | None = None
    rows_written: int | None = None
    errors: int | None = None


@dataclass(frozen=True, slots=True)
class StoredEvent:
    """An OpenLineage event as it was sent, less any credentials. `seq` grows with each arrival."""

    seq: int
    event: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Rejection:
    """`index` counts from 0. `reason` names the field."""

    index: int
    reason: str


@dataclass(frozen=True, slots=True)
class IngestReport:
    """Of the events `received`, all but the `rejected` are on disk; `new` were not before."""

    received: int
    new: int
    rejected: tuple[Rejection, ...] = ()


@dataclass(frozen=True, slots=True)
class Summary:
    events: int
    datasets: int
    runs: int
    operations: dict[str, int]
    systems: tuple[str, ...]
    actors: tuple[str, ...]
    commit_seq_max: int | None
    jobs: int
    # How many OpenLineage runs have each status.
    statuses: dict[str, int]
    first: str | None
    last: str | None
