"""Read recorded runs by what they did to one asset, and as they stood at a time."""

import json
from collections.abc import Collection, Iterator
from heapq import merge
from itertools import islice
from typing import TYPE_CHECKING, Any

from sqlalchemy import func, select

from lineal.graph.naming import dataset_named
from lineal.model.assets import Column
from lineal.model.history import RecordedRun, Write
from lineal.model.stamps import micros_of, stamp_of
from lineal.store import tables as t
from lineal.store.events import ADDS, REPLACES
from lineal.store.history import HistoryReader, _refs, _time, _touching

if TYPE_CHECKING:
    from lineal.store.history import Query

_runs, _writes, _events = t.job_runs.c, t.writes.c, t.events.c
_FIRST = func.json_extract(_runs.data, "$.first")
_END_OF_TIME = (1 << 63) - 1
_THEN = f"""
    WITH newest AS (
        SELECT job, max(time) AS time FROM job_runs WHERE weight = {REPLACES} AND time <= ?1
        GROUP BY job)
    SELECT DISTINCT job_runs.job, shape FROM job_runs LEFT JOIN newest USING (job)
    WHERE job_runs.time <= ?1 AND (
        weight = {REPLACES} AND job_runs.time = newest.time
        OR weight = {ADDS} AND job_runs.time >= coalesce(newest.time, job_runs.time))"""


class PastReader(HistoryReader):
    """Runs are newest first. Those `until` a time had begun by then."""

    def making(self, asset: str, until: str | None, limit: int) -> list[RecordedRun]:
        """Those that wrote a dataset, or were of a job."""
        runs = self._among(_touching(asset, "out", "job"), until).limit(limit)
        wanted = _writes.target.in_(_refs(asset)), _writes.ts_micros <= _micros(until)
        writes = select(t.writes).where(*wanted).order_by(_writes.ts_micros.desc()).limit(limit)
        results = (self._connection.execute(query).all() for query in (runs, writes))
        return list(self._recorded([*islice(merge(*results, key=_time, reverse=True), limit)]))

    def reading(
        self, asset: str, until: str | None, limit: int, *, asserting: bool = False
    ) -> list[RecordedRun]:
        query = self._among(_touching(asset, "in"), until)
        query = query.where(_runs.data.contains('"assertions":')) if asserting else query
        return list(self._recorded([*self._connection.execute(query.limit(limit))]))

    def first_after(self, asset: str, time: str) -> RecordedRun | None:
        """Of those that `making` gives."""
        later = _runs.time >= micros_of(time), micros_of(time) <= _FIRST
        query = self._among(_touching(asset, "out", "job"), None).where(*later).order_by(None)
        rows = self._connection.execute(query.order_by(_runs.time).limit(1)).all()
        return next(self._recorded([*rows]), None)

    def with_runs(self, assets: Collection[str]) -> set[str]:
        """Those that some event names."""
        named = select(t.units.c.id).where(t.units.c.source_id == t.RECORDED)
        query = select(t.refs.c.asset_id).join(t.mentions, t.mentions.c.ref == t.refs.c.ref)
        query = query.where(t.mentions.c.unit_id.in_(named))
        chunks = (query.where(t.refs.c.asset_id.in_(chunk)) for chunk in t.chunks(assets))
        return {id for chunk in chunks for id in self._connection.scalars(chunk)}

    def last_time(self, until: str | None) -> str | None:
        """When anything at all was last recorded."""
        times = (
            self._connection.scalar(select(func.max(column)).where(column <= _micros(until)))
            for column in (_runs.time, _writes.ts_micros)
        )
        last = max((time for time in times if time is not None), default=None)
        return None if last is None else stamp_of(last)

    def schemas(self, asset: str, run: str, side: str) -> tuple[Column, ...]:
        """The columns that a run's last word gives one of its `inputs` or `outputs`."""
        refs = set(self._connection.scalars(_refs(asset)))
        events = sorted((one.event for one in self.events(run, 0, None)), key=_event_time)
        said = (_columns(dataset, refs) for event in events for dataset in event.get(side) or ())
        return next(filter(None, [*said][::-1]), ())

    def declared_schemas(
        self, assets: Collection[str]
    ) -> Iterator[tuple[str, str, tuple[Column, ...]]]:
        """Oldest first, from dataset events: the asset, the time and the columns."""
        query = (
            "SELECT asset_id, time, subject, body FROM events JOIN refs ON ref = subject "
            "WHERE seq IN (SELECT seq FROM events WHERE subject IN "
            "(SELECT ref FROM refs WHERE asset_id IN (?)))"
        )
        for id, time, ref, body in sorted(
            map(tuple, t.rows_among(self._connection, query, assets))
        ):
            if columns := _columns(json.loads(body).get("dataset") or {}, {ref}):
                yield id, stamp_of(time), columns

    def shapes_at(self, time: str) -> list[tuple[str, int]]:
        """Each job, with each shape that made up its lineage then."""
        rows = self._connection.exec_driver_sql(_THEN, (micros_of(time),))
        return sorted((job, shape) for job, shape in rows)

    def writes_until(self, time: str) -> list[Write]:
        """One for each source and target."""
        until = _writes.ts_micros <= micros_of(time)
        one = select(func.min(_writes.seq)).where(until).group_by(_writes.source, _writes.target)
        query = select(*(_writes[name] for name in Write._fields)).where(_writes.seq.in_(one))
        return [Write(*row) for row in self._connection.execute(query)]

    def _among(self, shapes: "Query", until: str | None) -> "Query":
        query = select(t.job_runs).where(_runs.status != "declared", _runs.shape.in_(shapes))
        query = query if until is None else query.where(micros_of(until) >= _FIRST)
        return query.order_by(_runs.time.desc(), _runs.id.desc())


def _micros(until: str | None) -> int:
    return _END_OF_TIME if until is None else micros_of(until)


def _event_time(event: dict[str, Any]) -> str:
    return str(event.get("eventTime"))


def _columns(dataset: dict[str, Any], refs: Collection[str]) -> tuple[Column, ...]:
    """A facet may hold anything."""
    try:
        if dataset_named(dataset["namespace"], dataset["name"]).id not in refs:
            return ()
        fields = dataset["facets"]["schema"]["fields"]
        return tuple(Column(str(one["name"]), str(one.get("type") or "") or None) for one in fields)
    except (KeyError, TypeError, AttributeError):
        return ()
