"""The store's tables as queries see them. Types, keys and indexes are in the migrations."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import Any

from sqlalchemy import Connection, TableClause, column, table

from lineal.model.fragments import SourceSpec
from lineal.model.history import Write
from lineal.store.dialects import dialect_of


def _table(name: str, columns: str) -> TableClause:
    return table(name, *map(column, columns.split()))


sources = _table("sources", "id type path options digest discovered revision")
units = _table("units", "id source_id file digest")
mentions = _table("mentions", "unit_id ref data")
leaves = _table("leaves", "unit_id leaf ref")
edges = _table("edges", "unit_id source target kind via file line traced basis")
column_edges = _table("column_edges", "unit_id source target file basis data")
checks = _table("checks", "unit_id ref data")
recipes = _table("recipes", "unit_id ref data")
listings = _table("listings", "unit_id ref data")
usage = _table("usage", "unit_id ref data")
findings = _table("findings", "unit_id ref code message file line of_columns")
assets = _table("assets", "id name kind data")
refs = _table("refs", "ref asset_id")
sightings = _table("sightings", "warehouse name data")
plans = _table("plans", "id document created_at surroundings")
approvals = _table("approvals", "id plan_id approver created_at")
runs = _table("runs", "id approval_id status started_at ended_at")
ledger = _table("ledger", "seq run_id step_id event created_at data")
evidence = _table("evidence", "id run_id folder seal")
handovers = _table("handovers", "plan_id name data")
version = _table("store_version", "version revision")
events = _table("events", "seq time subject digest body")
writes = _table("writes", f"seq {' '.join(Write._fields)} source target digest")
subjects = _table("subjects", "id system data")
job_runs = _table("job_runs", "id job status time weight shape data")
shapes = _table("shapes", "id job data")
touches = _table("touches", "ref side shape")
mortals = _table("mortals", "ref subject")
schemas = _table("schemas", "ref reader digest first last data")
pending = _table("pending", "subject")
repositories = _table("repositories", "id path head depth")
authors = _table("authors", "id repository name email shown_name shown_email")
commits = _table("commits", "id repository hash author time landed subject")
paths = _table("paths", "repository path file is_former")
changes = _table("changes", "commit_id file status")
shifts = _table("shifts", "seq ref data")

# The source that owns all that is derived from events. No scan reads or forgets it.
RECORDED = "events"
# The one that owns what follows from several of the others. Every scan ends by making it anew.
DERIVED = SourceSpec("derived", "")


def insert_rows(
    connection: Connection, into: TableClause, rows: Sequence[tuple[Any, ...]], ending: str = ""
) -> int:
    """Straight to the driver, since to bind each value takes longer than to store it.

    Rows are in the order of the table's columns, less any `seq`. Returns how many were written.
    """
    return dialect_of(connection).insert(_columns(into), rows, ending) if rows else 0


def rows_among(
    connection: Connection, query: str, values: Collection[Any], *before: object
) -> Iterator[Any]:
    """Of a query in plain SQL, whose `IN (?)` stands for `values`, after any other parameters."""
    for result in dialect_of(connection).run_among(query, values, *before):
        yield from result.all()


def run_among(
    connection: Connection, statement: str, values: Collection[Any], *before: object
) -> int:
    """Returns how many rows it changed."""
    return sum(one.rowcount for one in dialect_of(connection).run_among(statement, values, *before))


@cache
def _columns(into: TableClause) -> str:
    return f"{into.name} ({', '.join(one.name for one in into.c if one.name != 'seq')})"
