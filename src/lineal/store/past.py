"""Read recorded runs by what they did to assets, and as they stood at a time.

A question may be about thousands of assets, so these are plain SQL: to build each statement would
take longer than to run it.
"""

import json
from collections.abc import Collection, Iterator
from typing import Any

from lineal.model.assets import Column
from lineal.model.history import RecordedRun, Write
from lineal.model.stamps import micros_of, stamp_of
from lineal.store import tables as t
from lineal.store.dialects import dialect_of
from lineal.store.events import ADDS, REPLACES
from lineal.store.history import HistoryReader, time_of

_END_OF_TIME = (1 << 63) - 1
_REFS = "SELECT ref FROM refs WHERE asset_id = ?1"
# When a run began.
_FIRST = "{first}"
_RUNS = f"""
    SELECT * FROM job_runs WHERE status != 'declared'
    AND shape IN (SELECT shape FROM touches WHERE ref IN ({_REFS}) AND side IN ({{}}))"""
_MAKING = _RUNS.format("'out', 'job'")
_NEWEST = f"AND {_FIRST} <= ?2 ORDER BY time DESC, id DESC LIMIT ?3"
_TESTING = f"""{_RUNS.format("'in'")} AND data LIKE '%"assertions":%' {_NEWEST}"""
_WRITES = f"""
    SELECT * FROM writes WHERE target IN ({_REFS}) AND ts_micros <= ?2
    ORDER BY ts_micros DESC, seq DESC LIMIT ?3"""
_THEN = f"""
    WITH newest AS (
        SELECT job, max(time) AS time FROM job_runs WHERE weight = {REPLACES} AND time <= ?1
        GROUP BY job)
    SELECT DISTINCT job_runs.job, shape FROM job_runs LEFT JOIN newest USING (job)
    WHERE job_runs.time <= ?1 AND (
        weight = {REPLACES} AND job_runs.time = newest.time
        OR weight = {ADDS} AND job_runs.time >= coalesce(newest.time, job_runs.time))"""

Runs = dict[str, list[RecordedRun]]


class PastReader(HistoryReader):
    """Runs are by asset, and newest first. Those `until` a time had begun by then."""

    def making(self, assets: Collection[str], until: str | None, limit: int) -> Runs:
        """Those that wrote a dataset, or were of a job."""
        return self._each(assets, (f"{_MAKING} {_NEWEST}", _WRITES), _micros(until), limit)

    def testing(self, assets: Collection[str], until: str | None, limit: int) -> Runs:
        """Those that read a dataset, and asserted something."""
        return self._each(assets, (_TESTING,), _micros(until), limit)

    def first_after(self, assets: Collection[str], time: str) -> Runs:
        """The first to begin since, of those that `making` gives."""
        query = f"{_MAKING} AND time >= ?2 AND {_FIRST} >= ?2 ORDER BY time LIMIT ?3"
        return self._each(assets, (query,), micros_of(time), 1)

    def with_runs(self, assets: Collection[str]) -> set[str]:
        """Those that some event names."""
        query = (
            "SELECT asset_id FROM refs JOIN mentions USING (ref) JOIN units ON id = unit_id "
            "WHERE source_id = ? AND asset_id IN (?)"
        )
        return {id for (id,) in t.rows_among(self._connection, query, assets, t.RECORDED)}

    def last_time(self, until: str | None) -> str | None:
        """When anything at all was last recorded."""
        query = (
            "SELECT max(time) FROM job_runs WHERE time <= ?1 "
            "UNION ALL SELECT max(ts_micros) FROM writes WHERE ts_micros <= ?1"
        )
        times = dialect_of(self._connection).run(query, _micros(until)).scalars()
        last = max((time for time in times if time is not None), default=None)
        return None if last is None else stamp_of(last)

    def schemas(
        self, assets: Collection[str]
    ) -> Iterator[tuple[str, str, str, str, tuple[Column, ...]]]:
        """The asset, the job that read it or else "", the first and last time, and the columns."""
        query = (
            "SELECT asset_id, reader, first, last, data FROM refs JOIN schemas USING (ref) "
            "WHERE asset_id IN (?) ORDER BY asset_id, ref, reader, digest"
        )
        for id, reader, first, last, data in t.rows_among(self._connection, query, assets):
            if columns := _columns(json.loads(data)):
                yield id, reader, stamp_of(first), stamp_of(last), columns

    def shapes_at(self, time: str) -> list[tuple[str, int]]:
        """Each job, with each shape that made up its lineage then."""
        rows = dialect_of(self._connection).run(_THEN, micros_of(time))
        return sorted((job, shape) for job, shape in rows)

    def writes_until(self, time: str) -> list[Write]:
        """One for each source and target."""
        one = "SELECT min(seq) FROM writes WHERE ts_micros <= ? GROUP BY source, target"
        query = f"SELECT {', '.join(Write._fields)} FROM writes WHERE seq IN ({one}) ORDER BY seq"
        return [Write(*row) for row in dialect_of(self._connection).run(query, micros_of(time))]

    def _each(
        self, assets: Collection[str], queries: tuple[str, ...], time: int, limit: int
    ) -> Runs:
        sql, found = dialect_of(self._connection), dict[str, list[Any]]()
        spelled = [query.format(first=sql.number("data", "first")) for query in queries]
        for id in assets:
            rows = [row for query in spelled for row in sql.run(query, id, time, limit).all()]
            found[id] = sorted(rows, key=time_of, reverse=True)[:limit]
        distinct = list(dict.fromkeys(row for rows in found.values() for row in rows))
        runs = dict(zip(distinct, self._recorded(distinct), strict=True))
        return {id: [runs[row] for row in rows] for id, rows in found.items()}


def _micros(until: str | None) -> int:
    return _END_OF_TIME if until is None else micros_of(until)


def _columns(facet: Any) -> tuple[Column, ...]:
    """A facet may hold anything."""
    try:
        fields = facet["fields"]
        return tuple(Column(str(one["name"]), str(one.get("type") or "") or None) for one in fields)
    except (KeyError, TypeError, AttributeError):
        return ()
