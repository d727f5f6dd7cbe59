"""Read what events recorded: runs, the events themselves, and their sum."""

import json
from collections.abc import Collection, Iterable, Iterator
from heapq import merge
from itertools import islice
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, Select, case, distinct, func, select, union

from lineal.graph.hosts import HOSTS
from lineal.graph.naming import JOBS, LOCAL, job_id
from lineal.graph.recorded import HOP_RUNS
from lineal.model.history import (
    SCHEMA_SEEN,
    Assertion,
    RecordedRun,
    StoredEvent,
    Summary,
    Use,
    Write,
)
from lineal.model.stamps import stamp_of
from lineal.store import tables as t
from lineal.store.dialects import chunks, dialect_of

if TYPE_CHECKING:
    Query = Select[*tuple[Any, ...]]

_runs, _writes = t.job_runs.c, t.writes.c
_ARE_RUNS = _runs.status != "declared"
_PAGE = 900
_FROM_HOP = f"{job_id(HOP_RUNS, '')}%"
_FACTS = ("parent", "error", "host", "user", "commit", "rows_read", "rows_written", "errors")


class HistoryReader:
    """Ids of assets, in and out, are those of merged assets."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def revision(self) -> str:
        """Changes whenever an event is added, or old ones are removed."""
        last = (select(func.max(log.c.seq)).scalar_subquery() for log in (t.events, t.writes))
        pruned = select(*last, t.sources.c.revision).where(t.sources.c.id == t.RECORDED)
        return repr(tuple(self._connection.execute(pruned).one()))

    def runs(
        self,
        asset: str | None = None,
        source: str | None = None,
        limit: int | None = None,
        offset: int = 0,
    ) -> Iterator[RecordedRun]:
        """Newest first: all, or an asset's, or with `source` those behind the edge between two."""
        runs, writes = select(t.job_runs).where(_ARE_RUNS, _once()), [select(t.writes)]
        if asset is not None and source is not None:
            runs = runs.where(
                _runs.shape.in_(_touching(source, "in", "job")),
                _runs.shape.in_(_touching(asset, "out", "job")),
            )
            writes = [
                writes[0].where(_writes.source.in_(_refs(source)), _writes.target.in_(_refs(asset)))
            ]
        elif asset is not None:
            runs = runs.where(_runs.shape.in_(_touching(asset)))
            writes = [
                writes[0].where(_writes.target.in_(_refs(asset))),
                writes[0].where(
                    _writes.source.in_(_refs(asset)), _writes.target.not_in(_refs(asset))
                ),
            ]
        most = None if limit is None else limit + offset
        queries = [
            runs.order_by(_runs.time.desc(), _runs.id.desc(), _runs.job),
            *(one.order_by(_writes.ts_micros.desc(), _writes.digest.desc()) for one in writes),
        ]
        results = (self._connection.execute(query.limit(most)) for query in queries)
        rows = islice(merge(*results, key=time_of, reverse=True), offset, most)
        while page := list(islice(rows, _PAGE)):
            yield from self._recorded(page)

    def newest(self) -> Iterator[RecordedRun]:
        """Oldest first: for each lineage that a job has had, its last run to complete or fail."""
        ended, other = ("complete", "failed"), t.job_runs.alias()
        times = select(other.c.time).where(
            other.c.shape == t.shapes.c.id, other.c.status.in_(ended)
        )
        last = times.order_by(other.c.time.desc()).limit(1).correlate(t.shapes).scalar_subquery()
        query = select(t.job_runs).join_from(
            t.shapes, t.job_runs, (_runs.shape == t.shapes.c.id) & (_runs.time == last)
        )
        rows = self._connection.execute(query.where(_runs.status.in_(ended))).all()
        yield from self._recorded(sorted(rows, key=lambda row: (row.time, row.id, row.job)))

    def events(self, run: str | None, after: int, limit: int | None) -> Iterator[StoredEvent]:
        """In the order in which they came."""
        events = t.events.c
        query = select(events.seq, events.body).where(events.seq > after)
        if run is not None:
            # By way of the run's times, so that the log needs no index but its own.
            found = self._connection.scalars(select(_runs.data).where(_runs.id == run.lower()))
            times = [state[end] for state in map(json.loads, found) for end in ("first", "last")]
            during = events.time.between(min(times, default=0), max(times, default=0))
            own = select(events.seq).where(during, events.subject == run.lower())
            query = query.where(events.seq.in_(own))
        for seq, body in self._connection.execute(query.order_by(events.seq).limit(limit)):
            yield StoredEvent(seq, json.loads(body))

    def bodies(self, assets: Collection[str] | None) -> Iterator[str]:
        """By time: all events, or those about these assets and of the runs that touch them."""
        events = t.events.c
        wanted = None if assets is None else self._subjects_around(assets)
        order = events.time, events.subject, events.digest
        for subject, body in self._connection.execute(
            select(events.subject, events.body).order_by(*order)
        ):
            if wanted is None or subject in wanted:
                yield body

    def told_by_events(self) -> set[str]:
        """The assets that OpenLineage events name."""
        query = select(t.refs.c.asset_id).where(t.refs.c.ref.in_(select(t.subjects.c.id)))
        return set(self._connection.scalars(query))

    def writes(self) -> Iterator[tuple[Write, str | None, str]]:
        """In the order in which they came, each with the assets that it joins."""
        source, target = t.refs.alias(), t.refs.alias()
        query = (
            select(*(_writes[name] for name in Write._fields), source.c.asset_id, target.c.asset_id)
            .outerjoin_from(t.writes, source, source.c.ref == _writes.source)
            .join(target, target.c.ref == _writes.target)
        )
        for *row, read, written in self._connection.execute(query.order_by(_writes.seq)):
            yield Write(*row), read, written

    def facets(self, asset: str) -> dict[str, Any]:
        query = select(t.subjects.c.data).where(t.subjects.c.id.in_(_refs(asset)))
        stored = self._connection.scalars(query.order_by(t.subjects.c.id))
        every = [
            ("schema" if name == SCHEMA_SEEN else name, timed)
            for data in stored
            for name, timed in json.loads(data).get("facets", {}).items()
        ]
        newest = {name: facet for name, (_, facet) in sorted(every, key=lambda pair: pair[1][0])}
        return {
            name: facet
            for name, facet in sorted(newest.items())
            if name[:1] != "_" and not (isinstance(facet, dict) and facet.get("_deleted"))
        }

    def summary(self) -> Summary:
        def rows(query: Any) -> list[Any]:
            return list(self._connection.execute(query))

        def one(*columns: Any) -> Any:
            return self._connection.execute(select(*columns)).one()

        count = func.count()
        written, joined, cursor = one(
            count, func.count(_writes.source), func.max(_writes.commit_seq)
        )
        (events,) = one(func.count(t.events.c.time))
        ((runs,),) = rows(select(func.count(distinct(_runs.id))).where(_ARE_RUNS))
        times = [
            time
            for column in (t.events.c.time, _writes.ts_micros)
            for end in (func.min, func.max)
            if (time := one(end(column))[0]) is not None
        ]
        systems = union(
            select(t.subjects.c.system),
            select(func.coalesce(_writes.target_system, LOCAL)),
            select(func.coalesce(_writes.source_system, LOCAL)).where(_writes.source.is_not(None)),
        )
        named = select(t.mentions.c.ref).join_from(
            t.units, t.mentions, t.mentions.c.unit_id == t.units.c.id
        )
        is_job = t.refs.c.ref.like(f"{JOBS}%")
        is_data = ~is_job & ~t.refs.c.ref.like(f"{HOSTS}:%")
        kinds = (func.count(distinct(case((on, t.refs.c.asset_id)))) for on in (is_data, is_job))
        ((datasets, jobs),) = rows(
            select(*kinds).where(t.refs.c.ref.in_(named.where(t.units.c.source_id == t.RECORDED)))
        )
        return Summary(
            events=events + written,
            datasets=datasets,
            runs=runs + joined,
            operations=dict(
                sorted(rows(select(_writes.operation, count).group_by(_writes.operation)))
            ),
            systems=tuple(sorted(system for (system,) in rows(systems) if system)),
            actors=tuple(sorted(actor for (actor,) in rows(select(_writes.actor).distinct()))),
            commit_seq_max=cursor,
            jobs=jobs,
            statuses=dict(
                sorted(
                    rows(
                        select(_runs.status, count).where(_ARE_RUNS, _once()).group_by(_runs.status)
                    )
                )
            ),
            first=stamp_of(min(times)) if times else None,
            last=stamp_of(max(times)) if times else None,
        )

    def _subjects_around(self, assets: Collection[str]) -> set[str]:
        found: set[str] = set()
        for chunk in chunks(assets):
            refs = select(t.refs.c.ref).where(t.refs.c.asset_id.in_(chunk))
            ends = t.touches.c.ref.in_(refs), t.touches.c.side.in_(("out", "job"))
            runs = select(case((_ARE_RUNS, _runs.id), else_=_runs.job))
            found.update(self._connection.scalars(refs))
            found.update(
                self._connection.scalars(
                    runs.where(_runs.shape.in_(select(t.touches.c.shape).where(*ends)))
                )
            )
        return found

    def _recorded(self, rows: list[Any]) -> Iterator[RecordedRun]:
        states = [json.loads(row.data) if "data" in row._fields else None for row in rows]
        self._add_what_hop_recorded(rows, states)
        refs: set[str] = set()
        for row, state in zip(rows, states, strict=True):
            if state is None:
                refs.update(filter(None, (row.source, row.target)))
            else:
                refs.update((row.job, *state.get("inputs", ()), *state.get("outputs", ())))
        query = select(t.refs.c.ref, t.assets.c.id, t.assets.c.name).join_from(
            t.refs, t.assets, t.assets.c.id == t.refs.c.asset_id
        )
        assets = {ref: (ref, ref) for ref in refs}
        found = dialect_of(self._connection).among(query, t.refs.c.ref, refs)
        assets.update((ref, (id, name)) for ref, id, name in found)
        for row, state in zip(rows, states, strict=True):
            yield _of_write(row, assets) if state is None else _of_job(row, state, assets)

    def _add_what_hop_recorded(self, rows: list[Any], states: list[Any]) -> None:
        """Hop's events have a run's datasets, and its own record has the host and the counts."""
        told = {row.id: state for row, state in zip(rows, states, strict=True) if state}
        query = select(_runs.id, _runs.data).where(_runs.job.like(_FROM_HOP))
        for id, data in dialect_of(self._connection).among(query, _runs.id, told):
            told[id]["facts"] = json.loads(data).get("facts", {}) | told[id].get("facts", {})


def _once() -> Any:
    """Leaves out a record of Hop's if the same run of the same asset is known in another way."""
    other, mine, theirs = t.job_runs.alias(), t.refs.alias(), t.refs.alias()
    twin = select(other.c.id).where(
        other.c.id == _runs.id,
        ~other.c.job.like(_FROM_HOP) | (other.c.job < _runs.job),
        mine.c.ref == _runs.job,
        theirs.c.ref == other.c.job,
        mine.c.asset_id == theirs.c.asset_id,
    )
    return ~_runs.job.like(_FROM_HOP) | ~twin.correlate(t.job_runs).exists()


def _refs(asset: str) -> "Query":
    return select(t.refs.c.ref).where(t.refs.c.asset_id == asset)


def _touching(asset: str, *sides: str) -> "Query":
    query = select(t.touches.c.shape).where(t.touches.c.ref.in_(_refs(asset)))
    return query.where(t.touches.c.side.in_(sides)) if sides else query


def time_of(row: Any) -> int:
    return int(row.time if "data" in row._fields else row.ts_micros)


def _of_write(row: Any, assets: dict[str, tuple[str, str]]) -> RecordedRun:
    def use(ref: str, snapshot: int | None, change: str | None = None) -> tuple[Use]:
        return (Use(*assets[ref], None if snapshot is None else str(snapshot), change=change),)

    time = stamp_of(row.ts_micros)
    return RecordedRun(
        id=row.event_id,
        job=None,
        actor=row.actor,
        status="complete",
        started=time,
        ended=time,
        inputs=use(row.source, row.input_snapshot) if row.source else (),
        outputs=use(row.target, row.output_snapshot, row.operation),
        operation=row.operation,
        commit_seq=row.commit_seq,
    )


def _of_job(row: Any, state: dict[str, Any], assets: dict[str, tuple[str, str]]) -> RecordedRun:
    def uses(side: str) -> Iterable[Use]:
        for ref, timed in state.get(side, {}).items():
            told = _values(timed)
            assertions = tuple(Assertion(*one) for one in told.pop("assertions", ()))
            yield Use(*assets[ref], **told, assertions=assertions)

    facts, outputs = _values(state.get("facts", {})), tuple(uses("outputs"))
    return RecordedRun(
        id=row.id,
        job=assets[row.job][0],
        actor=assets[row.job][1],
        status=row.status,
        started=stamp_of(state["first"]),
        ended=None if row.status == "running" else stamp_of(row.time),
        inputs=tuple(uses("inputs")),
        outputs=outputs,
        operation=next((use.change for use in outputs if use.change), None),
        **{name: facts.get(name) for name in _FACTS},
    )


def _values(timed: dict[str, list[Any]]) -> dict[str, Any]:
    return {name: value for name, (_, value) in timed.items()}
