"""Remember what tables looked like, so that a recovery knows what to expect of one that is gone."""

import json
from collections.abc import Collection, Mapping

from sqlalchemy import Connection, select

from lineal.model.documents import dump, load
from lineal.model.sightings import Sighting
from lineal.store import tables as t
from lineal.store.dialects import dialect_of


def read_sightings(
    connection: Connection, warehouse: str, names: Collection[str]
) -> dict[str, Sighting]:
    query = select(t.sightings).where(t.sightings.c.warehouse == warehouse)
    rows = dialect_of(connection).among(query, t.sightings.c.name, names)
    return {row.name: load(Sighting, json.loads(row.data)) for row in rows}


def write_sightings(connection: Connection, warehouse: str, seen: Mapping[str, Sighting]) -> None:
    """A scan and a run may write these at once, and so do it in one order."""
    rows = [(warehouse, name, json.dumps(dump(seen[name]))) for name in sorted(seen)]
    key = f"warehouse, {dialect_of(connection).indexed('name')}"
    ending = f"ON CONFLICT ({key}) DO UPDATE SET data = excluded.data"
    t.insert_rows(connection, t.sightings, rows, ending)


def sighted_warehouses(connection: Connection) -> list[str]:
    return sorted(connection.scalars(select(t.sightings.c.warehouse).distinct()))
