"""Remove old events and recorded runs, but for those that today's graph is made from."""

import secrets

from sqlalchemy import Connection

from lineal.model.stamps import micros_of
from lineal.model.upkeep import Pruned
from lineal.store import tables as t
from lineal.store.dialects import dialect_of
from lineal.store.events import EventLog

_SUPERSEDED = """
    DELETE FROM job_runs WHERE time < ? AND EXISTS (
        SELECT 1 FROM job_runs AS later WHERE later.shape = job_runs.shape
        AND later.time > job_runs.time
        AND later.status = job_runs.status AND later.weight = job_runs.weight)"""
_LAST_USES = """
    SELECT ref, shape, max(time) FROM touches JOIN job_runs USING (shape)
    WHERE ref IN (SELECT ref FROM mortals) AND status = 'complete' GROUP BY ref, shape"""
_UNUSED = "NOT EXISTS (SELECT 1 FROM job_runs WHERE job_runs.shape = {})"
# The last row of a log stays, or SQLite would give its number again, and a cursor would skip that.
_EVENTS = """
    DELETE FROM events WHERE time < ?1 AND seq < (SELECT max(seq) FROM events)
    AND NOT EXISTS (SELECT 1 FROM job_runs WHERE job_runs.id = events.subject)
    AND seq NOT IN (
        SELECT max(seq) FROM events JOIN subjects ON id = subject WHERE time < ?1 GROUP BY id)"""
# The greatest `commit_seq` is where a feed goes on from.
_WRITES = """
    DELETE FROM writes WHERE ts_micros < ?
    AND seq NOT IN (SELECT max(seq) FROM writes GROUP BY source, target)
    AND (commit_seq IS NULL OR commit_seq < (SELECT max(commit_seq) FROM writes))"""
_OLD = """
    SELECT (SELECT count(*) FROM events WHERE time < ?1)
        + (SELECT count(*) FROM writes WHERE ts_micros < ?1)"""


def prune(connection: Connection, before: str, *, dry_run: bool) -> Pruned:
    """A dry run does the same and takes it back, so that it counts the same."""
    run, time = dialect_of(connection).run, micros_of(before)
    with connection.begin_nested() as attempt:
        runs = run(_SUPERSEDED, time).rowcount
        old = set(run("SELECT DISTINCT shape FROM job_runs WHERE time < ?", time).scalars())
        former = "DELETE FROM job_runs WHERE time < ? AND shape IN (?)"
        runs += t.run_among(connection, former, old - _shapes_in_force(connection), time)
        run(f"DELETE FROM touches WHERE {_UNUSED.format('touches.shape')}")
        run(f"DELETE FROM shapes WHERE {_UNUSED.format('shapes.id')}")
        events = run(_EVENTS, time).rowcount + run(_WRITES, time).rowcount
        if runs or events:
            run("UPDATE sources SET revision = ? WHERE id = ?", secrets.token_hex(8), t.RECORDED)
        kept = run(_OLD, time).scalar_one()
        if dry_run:
            attempt.rollback()
    return Pruned(before, events, runs, kept, dry_run)


def _shapes_in_force(connection: Connection) -> set[int]:
    """Each job's lineage, and that which tells whether a dropped dataset has come back."""
    run = dialect_of(connection).run
    jobs = run("SELECT DISTINCT job FROM shapes").scalars().all()
    shapes = {shape for _, shape in EventLog(connection).current_shapes(jobs)}
    uses, newest = run(_LAST_USES).all(), dict[str, int]()
    for ref, _, time in uses:
        newest[ref] = max(time, newest.get(ref, time))
    return shapes | {shape for ref, shape, time in uses if time == newest[ref]}
