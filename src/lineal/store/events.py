"""Append to the two logs of events, and keep what they add up to.

These statements run for every request, and are plain SQL: to build one takes longer than to run it.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from sqlalchemy import Connection, TableClause

from lineal.store import tables as t
from lineal.store.dialects import dialect_of

Row = tuple[Any, ...]
# A run's weight: it tells nothing of lineage; it adds to its job's; it replaces its job's.
SILENT, ADDS, REPLACES = 0, 1, 2

# `{job}`, `{later}` and `{id}` are columns, as the index of runs by job has them.
_NEWEST = f"""
    FROM job_runs WHERE {{job}} = {{id}} AND weight = {REPLACES}
    ORDER BY time DESC, job_runs.id DESC LIMIT 1"""
_REPLACING = f"SELECT id, (SELECT shape {_NEWEST}) FROM subjects WHERE id IN (?)"
_ADDING = f"""
    SELECT DISTINCT subjects.id, later.shape FROM subjects CROSS JOIN job_runs AS later
    WHERE subjects.id IN (?) AND {{later}} = {{id}} AND later.weight = {ADDS}
    AND later.time >= coalesce((SELECT time {_NEWEST}), {1 - (1 << 63)})"""
_WIDER = """
    first = CASE WHEN excluded.first < schemas.first THEN excluded.first ELSE schemas.first END,
    last = CASE WHEN excluded.last > schemas.last THEN excluded.last ELSE schemas.last END"""
_NEWEST_USE = """
    SELECT time, shape FROM job_runs
    WHERE shape IN (SELECT shape FROM touches WHERE ref IN (?)) AND status = 'complete'
    ORDER BY time DESC, id DESC, job DESC LIMIT 1"""


class EventLog:
    """Rows are in the order of their table's columns, less any `seq`."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._sql = connection, dialect_of(connection)

    def add(self, table: TableClause, rows: Sequence[Row]) -> int:
        """Returns how many were not there already."""
        return t.insert_rows(self._connection, table, rows, "ON CONFLICT DO NOTHING")

    def put_subjects(self, rows: Sequence[Row]) -> None:
        self._put(t.subjects, rows, "id")

    def put_runs(self, rows: Sequence[Row]) -> None:
        self._put(t.job_runs, rows, "id", "job")

    def put_schemas(self, rows: Sequence[Row]) -> None:
        """A schema is stored once, with the span of time in which it was seen."""
        key = ", ".join(map(self._sql.indexed, ("ref", "reader")))
        ending = f"ON CONFLICT ({key}, digest) DO UPDATE SET {_WIDER}"
        t.insert_rows(self._connection, t.schemas, rows, ending)

    def subjects(self, ids: Collection[str]) -> Iterator[tuple[str, str]]:
        return self._rows("SELECT id, data FROM subjects WHERE id IN (?)", ids)

    def runs(self, ids: Collection[str]) -> Iterator[tuple[str, str, str, int, str]]:
        """The id, job and data of each, and its shape's id and data."""
        return self._rows(
            "SELECT r.id, r.job, r.data, r.shape, shapes.data FROM job_runs AS r "
            "JOIN shapes ON shapes.id = r.shape WHERE r.id IN (?)",
            ids,
        )

    def shapes(self, ids: Collection[int]) -> Iterator[tuple[int, str]]:
        return self._rows("SELECT id, data FROM shapes WHERE id IN (?)", ids)

    def known_shapes(self, ids: Collection[int]) -> set[int]:
        return self._values("SELECT id FROM shapes WHERE id IN (?)", ids)

    def forget_if_unused(self, shape: int, refs: Collection[str]) -> None:
        if not self._sql.run("SELECT 1 FROM job_runs WHERE shape = ? LIMIT 1", shape).all():
            self._sql.run("DELETE FROM shapes WHERE id = ?", shape)
            stale = "DELETE FROM touches WHERE shape = ? AND ref IN (?)"
            t.run_among(self._connection, stale, refs, shape)

    def current_shapes(self, jobs: Collection[str]) -> Iterator[tuple[str, int]]:
        """For each job, that of its newest run to replace its lineage, and of any run since."""
        columns = {"job": "job", "later": "later.job", "id": "subjects.id"}
        keys = {name: self._sql.indexed(column) for name, column in columns.items()}
        replacing = self._rows(_REPLACING.format_map(keys), jobs)
        yield from (row for row in replacing if row[1] is not None)
        yield from self._rows(_ADDING.format_map(keys), jobs)

    def newest_use(self, ref: str) -> tuple[int, str] | None:
        """The time and shape of the newest complete run that touches a dataset."""
        found = next(self._rows(_NEWEST_USE, [ref]), None)
        return (found[0], next(self.shapes([found[1]]))[1]) if found else None

    def parsing_jobs(self, refs: Collection[str]) -> set[str]:
        """The jobs whose SQL is read with the help of these datasets' schemas."""
        return self._values(
            "SELECT job FROM touches JOIN shapes ON id = shape WHERE ref IN (?) AND side = 'sql'",
            refs,
        )

    def has_any(self) -> bool:
        query = "SELECT 1 FROM events UNION ALL SELECT 1 FROM writes LIMIT 1"
        return bool(self._connection.exec_driver_sql(query).all())

    def has_mortals(self) -> bool:
        """Whether any event has dropped or renamed a dataset."""
        return bool(self._connection.exec_driver_sql("SELECT 1 FROM mortals LIMIT 1").all())

    def mortals(self, refs: Collection[str]) -> set[str]:
        """The datasets that some event drops or renames, and that go by one of these names."""
        return self._values("SELECT subject FROM mortals WHERE ref IN (?)", refs)

    def mortals_read_by(self, jobs: Collection[str]) -> set[str]:
        query = "SELECT subject FROM edges JOIN mortals ON ref = source WHERE target IN (?)"
        return self._values(query, jobs)

    def is_read(self, refs: Collection[str]) -> bool:
        query = "SELECT source FROM edges WHERE source IN (?) AND kind = 'reads' LIMIT 1"
        return bool(self._values(query, refs))

    def take_pending(self, most: int) -> list[str]:
        """Some of the subjects whose share of the graph is yet to be made."""
        run = self._sql.run
        taken = list(run("SELECT subject FROM pending ORDER BY subject LIMIT ?", most).scalars())
        if taken:
            run("DELETE FROM pending WHERE subject <= ?", taken[-1])
        return taken

    def count_pending(self) -> int:
        return int(self._connection.exec_driver_sql("SELECT count(*) FROM pending").scalar_one())

    def _put(self, table: TableClause, rows: Sequence[Row], *key: str) -> None:
        changes = ", ".join(f"{c.name} = excluded.{c.name}" for c in table.c if c.name not in key)
        ending = f"ON CONFLICT ({', '.join(map(self._sql.indexed, key))}) DO UPDATE SET {changes}"
        t.insert_rows(self._connection, table, rows, ending)

    def _rows(self, query: str, values: Collection[Any]) -> Iterator[Any]:
        return t.rows_among(self._connection, query, values)

    def _values(self, query: str, values: Collection[Any]) -> set[Any]:
        return {value for (value,) in self._rows(query, values)}
