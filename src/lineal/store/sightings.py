"""Remember what tables looked like, so that a recovery knows what to expect of one that is gone."""

import json
from collections.abc import Collection, Mapping

from sqlalchemy import Connection, delete, insert, select

from lineal.model.documents import dump, load
from lineal.model.sightings import Sighting
from lineal.store import tables as t


def read_sightings(
    connection: Connection, warehouse: str, names: Collection[str]
) -> dict[str, Sighting]:
    query = select(t.sightings).where(t.sightings.c.warehouse == warehouse)
    return {
        row.name: load(Sighting, json.loads(row.data))
        for chunk in t.chunks(names)
        for row in connection.execute(query.where(t.sightings.c.name.in_(chunk)))
    }


def write_sightings(connection: Connection, warehouse: str, seen: Mapping[str, Sighting]) -> None:
    old = delete(t.sightings).where(t.sightings.c.warehouse == warehouse)
    for chunk in t.chunks(seen):
        connection.execute(old.where(t.sightings.c.name.in_(chunk)))
        rows = [
            {"warehouse": warehouse, "name": name, "data": json.dumps(dump(seen[name]))}
            for name in chunk
        ]
        connection.execute(insert(t.sightings), rows)


def sighted_warehouses(connection: Connection) -> list[str]:
    return sorted(connection.scalars(select(t.sightings.c.warehouse).distinct()))
