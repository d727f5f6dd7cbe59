"""The store's tables as queries see them. Types, keys and indexes are in the migrations."""

from collections.abc import Collection, Iterator
from typing import TypeVar

from sqlalchemy import TableClause, column, table

T = TypeVar("T")


def _table(name: str, columns: str) -> TableClause:
    return table(name, *map(column, columns.split()))


sources = _table("sources", "id type path options digest discovered revision")
units = _table("units", "id source_id file digest")
mentions = _table("mentions", "unit_id ref data")
leaves = _table("leaves", "unit_id leaf ref")
edges = _table("edges", "unit_id source target kind via file line traced")
column_edges = _table("column_edges", "unit_id source target file data")
checks = _table("checks", "unit_id ref data")
recipes = _table("recipes", "unit_id ref data")
findings = _table("findings", "unit_id ref code message file line of_columns")
assets = _table("assets", "id name kind data")
refs = _table("refs", "ref asset_id")
sightings = _table("sightings", "warehouse name data")
plans = _table("plans", "id document created_at")
approvals = _table("approvals", "id plan_id approver created_at")
runs = _table("runs", "id approval_id status started_at ended_at")
ledger = _table("ledger", "seq run_id step_id event created_at data")
evidence = _table("evidence", "id run_id folder seal")


def chunks(values: Collection[T]) -> Iterator[list[T]]:
    """Pieces that fit the smallest limit that SQLite builds put on a statement's parameters."""
    listed = list(values)
    return (listed[start : start + 900] for start in range(0, len(listed), 900))
