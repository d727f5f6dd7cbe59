"""Add events up into what is known of each run, job and dataset.

Every fact carries the time of the event that gave it, and the newest stands; at the same time, the
greater text. So the sum is the same in any order, and with any repetition.
"""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Raw, Struct

from lineal.graph.naming import dataset_named, job_id
from lineal.model.history import SCHEMA_SEEN
from lineal.sources.openlineage import facets as f
from lineal.sources.openlineage import hop
from lineal.sources.openlineage.events import Dataset, Event, Facets, Identified, encode

# Among a shape's facets, those of the job; and among a job's, the job that it is a part of.
OWN = ""
PARENT = "_parent"
# Among a shape's own facets, the notebook and the job on Databricks that the run was a part of.
CALLER = "_caller"
# Among a shape's own facets, the names of the machine that the run was on.
HOSTS = "_hosts"
# Among a dataset's facets, the new name that a dataset event gave it.
RENAMED_TO = "_renamedTo"
# Facets of an output that tell what one run did, rather than what the dataset is.
_OF_THE_RUN = frozenset({"columnLineage", "lineage", "lifecycleStateChange"})
# Facets of a dataset from which a use of it takes its figures.
_MEASURES = frozenset(
    "outputStatistics inputStatistics dataQualityMetrics dataQualityAssertions version".split()
)
_ENDS = {"COMPLETE": "complete", "FAIL": "failed", "ABORT": "aborted"}

Timed = dict[str, tuple[int, Raw]]


class Subject(Struct, omit_defaults=True, gc=False):
    """A job or a dataset."""

    namespace: str
    name: str
    facets: Timed = {}

    @property
    def newest(self) -> Facets:
        return {name: raw for name, (_, raw) in self.facets.items()}

    @property
    def has_seen_more(self) -> bool:
        """Whether another schema was seen since the last that is certain."""
        seen, sure = self.facets.get(SCHEMA_SEEN), self.facets.get("schema")
        return seen is not None and (sure is None or (seen[0] > sure[0] and seen[1] != sure[1]))


class Shape(Struct, omit_defaults=True, gc=False):
    """A run's lineage. Most runs of a job have the same, which is stored once."""

    job: str
    inputs: list[str] = []
    outputs: list[str] = []
    # By an output's id, or `OWN`.
    facets: dict[str, Facets] = {}


class RunState(Struct, omit_defaults=True, gc=False):
    """A job event is kept as a run that is `declared`."""

    first: int
    last: int
    # Its end, parent, caller, error, commit, and what `HopRun` has.
    facts: dict[str, tuple[int, Any]] = {}
    inputs: dict[str, dict[str, tuple[int, Any]]] = {}
    outputs: dict[str, dict[str, tuple[int, Any]]] = {}
    # The time of each of its shape's facets.
    times: dict[str, dict[str, int]] = {}


decode_subject = msgspec.json.Decoder(Subject).decode
decode_shape = msgspec.json.Decoder(Shape).decode
decode_state = msgspec.json.Decoder(RunState).decode


class RunTally:
    __slots__ = ("facets", "state")

    def __init__(self, state: RunState, facets: dict[str, Facets]) -> None:
        self.state, self.facets = state, facets

    def keep(self, owner: str, name: str, time: int, raw: Raw) -> None:
        times, facets = self.state.times.setdefault(owner, {}), self.facets.setdefault(owner, {})
        then = times.get(name)
        if then is None or time > then or (time == then and bytes(raw) > bytes(facets[name])):
            times[name], facets[name] = time, raw

    def shape(self, job: str) -> Shape:
        state, facets = self.state, self.facets
        # Alone it is no lineage, and must not replace what an earlier run said.
        if CALLER in state.facts and (state.inputs or state.outputs):
            own = {**facets.get(OWN, {}), CALLER: Raw(encode(state.facts[CALLER][1]))}
            facets = {**facets, OWN: own}
        return Shape(job, sorted(state.inputs), sorted(state.outputs), facets)

    def end(self) -> tuple[int, str]:
        """When it was last heard of, or ended; and how it stands."""
        return self.state.facts.get("end") or (self.state.last, "running")


class Tally:
    """`runs` are by id and job, and hold at the start what is stored of those to come."""

    def __init__(self, runs: dict[tuple[str, str], RunTally]) -> None:
        self.runs = runs
        self.subjects: dict[str, Subject] = {}
        # Datasets that some event drops or renames.
        self.mortal: set[str] = set()
        # By a dataset, the job that read it or else `OWN`, and its schema: the first and last time.
        self.schemas: dict[tuple[str, str, bytes], tuple[int, int]] = {}

    def add(self, event: Event) -> None:
        time, message = event.time, event.message
        if message.job is None:
            assert message.dataset is not None
            self._add_dataset(message.dataset, time)
            return
        key = run_key(event)
        job, own = self._subject(key[1], message.job), message.job.facets
        run = self.runs.get(key)
        if run is None:
            run = self.runs[key] = RunTally(RunState(time, time), {})
        state = run.state
        state.first, state.last = min(state.first, time), max(state.last, time)
        is_run = message.run is not None
        if hop.is_from_hop(message):
            message = hop.as_others_say_it(message)
            own, is_run = hop.job_facets(message), not hop.is_of_an_action(message)
        if end := _ENDS.get(message.event_type or "") if is_run else "declared":
            _note(state.facts, "end", time, end)
        for name, raw in own.items() if own else ():
            _keep(job.facets, name, time, raw)
            if name == "sql" or name == "lineage":
                run.keep(OWN, name, time, raw)
        if (code := f.read(own, "sourceCodeLocation", f.Location)) and code.version:
            _note(state.facts, "commit", time, code.version)
        if message.run and message.run.facets:
            self._add_run_facets(message.run.facets, job, state, time)
            _add_hop_run(message.run.facets, run, time)
        for dataset in message.inputs or ():
            self._add_schema(dataset, key[1], time)
            self._add_use(dataset, state.inputs, None, time, SCHEMA_SEEN)
        is_sure = message.run is None or message.event_type in ("COMPLETE", "OTHER", None)
        schema = "schema" if is_sure else SCHEMA_SEEN
        # dbt names a table for each test's failures, whether or not it stores them.
        for dataset in message.outputs or () if dbt_job_type(own) != "TEST" else ():
            self._add_use(dataset, state.outputs, run, time, schema)
            if is_sure:
                self._add_schema(dataset, OWN, time)

    def _add_schema(self, dataset: Dataset, reader: str, time: int) -> None:
        if dataset.facets and (raw := dataset.facets.get("schema")) is not None:
            key = dataset_named(dataset.namespace, dataset.name).id, reader, bytes(raw)
            first, last = self.schemas.get(key, (time, time))
            self.schemas[key] = min(first, time), max(last, time)

    def _add_run_facets(self, facets: Facets, job: Subject, state: RunState, time: int) -> None:
        # Older producers call it `parentRun`.
        if parent := f.read(facets, "parent" if "parent" in facets else "parentRun", f.Parent):
            _note(state.facts, "parent", time, parent.run.run_id.lower())
            _keep(job.facets, PARENT, time, Raw(encode(parent.job)))
        environment = f.read(facets, "environment-properties", f.Environment)
        if environment and (caller := environment.properties) and (caller.notebook or caller.job):
            _note(state.facts, CALLER, time, caller)
        if (query := f.read(facets, "bigquery_job", f.BigQueryJob)) and query.user:
            _note(state.facts, "user", time, query.user)
        if error := f.read(facets, "errorMessage", f.ErrorMessage):
            _note(state.facts, "error", time, error.message)

    def _add_use(
        self,
        dataset: Dataset,
        uses: dict[str, dict[str, tuple[int, Any]]],
        writer: RunTally | None,
        time: int,
        schema: str,
    ) -> None:
        id = dataset_named(dataset.namespace, dataset.name).id
        facets, use = self._subject(id, dataset).facets, uses.setdefault(id, {})
        for given in (dataset.facets, dataset.input_facets, dataset.output_facets):
            for name, raw in given.items() if given else ():
                if name not in _OF_THE_RUN:
                    _keep(facets, schema if name == "schema" else name, time, raw)
                    for fact, value in _measures(name, raw) if name in _MEASURES else ():
                        _note(use, fact, time, value)
                elif writer is not None:
                    writer.keep(id, name, time, raw)
                    if name == "lifecycleStateChange" and (change := self._change(id, raw)):
                        _note(use, "change", time, change)

    def _add_dataset(self, dataset: Dataset, time: int) -> None:
        id = dataset_named(dataset.namespace, dataset.name).id
        subject = self._subject(id, dataset)
        self._add_schema(dataset, OWN, time)
        for name, raw in (dataset.facets or {}).items():
            _keep(subject.facets, name, time, raw)
            if name == "lifecycleStateChange":
                self._change(id, raw)
        if old := renamed_from(dataset.facets):
            moved = Raw(encode(f.Identifier(dataset.namespace, dataset.name)))
            _keep(self.subjects[old].facets, RENAMED_TO, time, moved)

    def _change(self, id: str, raw: Raw) -> str | None:
        facet = f.read({"": raw}, "", f.Lifecycle)
        change = facet.lifecycle_state_change.lower() if facet else None
        if change == "drop":
            self.mortal.add(id)
        elif change == "rename" and facet and (old := facet.previous_identifier):
            self.mortal.add(old_id := dataset_named(old.namespace, old.name).id)
            self._subject(old_id, old)
        return change

    def _subject(self, id: str, named: Identified) -> Subject:
        subject = self.subjects.get(id)
        if subject is None:
            subject = self.subjects[id] = Subject(named.namespace, named.name)
        elif subject.name != named.name or subject.namespace != named.namespace:
            _spell(subject, named)
        return subject


def _add_hop_run(facets: Facets, run: RunTally, time: int) -> None:
    if told := f.read(facets, "hopRun", f.HopRun):
        for name, value in msgspec.structs.asdict(told).items():
            if value is not None:
                _note(run.state.facts, name, time, value)
        if hosts := hop.hosts_of(told):
            run.keep(OWN, HOSTS, time, Raw(encode(hosts)))


def run_key(event: Event) -> tuple[str, str]:
    job, run = event.message.job, event.message.run
    assert job is not None
    id = run.run_id.lower() if run else f"@{event.time}:{event.digest}"
    return id, job_id(job.namespace, job.name)


def dbt_job_type(facets: Facets | None) -> str | None:
    """None if the job is not dbt's."""
    kind = f.read(facets, "jobType", f.JobType)
    return (kind.job_type or "").upper() if kind and kind.integration == "DBT" else None


def renamed_from(facets: Facets | None) -> str | None:
    """The id of an output's former name."""
    facet = f.read(facets, "lifecycleStateChange", f.Lifecycle)
    old = facet and facet.lifecycle_state_change.upper() == "RENAME" and facet.previous_identifier
    return dataset_named(old.namespace, old.name).id if old else None


def absorb(stored: Subject, fresh: Subject) -> bool:
    """Add `fresh` to `stored`, and tell whether that changed more than times."""
    changed, was_newer = _spell(stored, fresh), stored.has_seen_more
    for name, (time, raw) in fresh.facets.items():
        before = stored.facets.get(name)
        _keep(stored.facets, name, time, raw)
        changed |= before is None or before[1] != stored.facets[name][1]
    return changed or stored.has_seen_more != was_newer


def _spell(subject: Subject, other: Identified) -> bool:
    """Of two spellings, such as in upper and lower case, always the same one."""
    if (other.name, other.namespace) <= (subject.name, subject.namespace):
        return False
    subject.name, subject.namespace = other.name, other.namespace
    return True


def _keep(facets: Timed, name: str, time: int, raw: Raw) -> None:
    old = facets.get(name)
    if old is None or time > old[0] or (time == old[0] and bytes(raw) > bytes(old[1])):
        facets[name] = time, raw


def _note(facts: dict[str, tuple[int, Any]], name: str, time: int, value: object) -> None:
    old = facts.get(name)
    if old is None or time > old[0] or (time == old[0] and encode(value) > encode(old[1])):
        facts[name] = time, value


def _measures(name: str, raw: Raw) -> Iterator[tuple[str, object]]:
    facets = {name: raw}
    if name == "version":
        if version := f.read(facets, name, f.Version):
            yield "snapshot", str(version.dataset_version)
    elif name == "dataQualityAssertions":
        if said := f.read(facets, name, f.Assertions):
            listed = [
                (one.name or one.assertion, one.column, one.success) for one in said.assertions
            ]
            yield "assertions", listed
    elif figures := f.read(facets, name, f.Statistics):
        size = figures.bytes if figures.size is None else figures.size
        yield from (
            pair for pair in (("rows", figures.row_count), ("bytes", size)) if pair[1] is not None
        )
