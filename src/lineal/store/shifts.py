"""Keep the changes that scans see in tables' columns and row counts."""

import json
from collections.abc import Collection, Iterable
from dataclasses import asdict

from sqlalchemy import Connection

from lineal.model.sightings import Shift
from lineal.store import tables as t
from lineal.store.dialects import dialect_of

_NEWEST_FIRST = "SELECT data FROM shifts WHERE ref = ? ORDER BY seq DESC"


def add_shifts(connection: Connection, shifts: Iterable[Shift]) -> None:
    def is_new(one: Shift) -> bool:
        """An emptied table is remembered as it was, and so seems emptied again at each scan."""
        if not one.rows or one.rows[1]:
            return True
        earlier = dialect_of(connection).run(_NEWEST_FIRST, one.asset).scalars().all()
        last = next(filter(None, (json.loads(text)["rows"] for text in earlier)), None)
        return last is None or last[1] != 0

    rows = [(one.asset, json.dumps(asdict(one))) for one in shifts if is_new(one)]
    t.insert_rows(connection, t.shifts, rows)


def read_shifts(connection: Connection, assets: Collection[str]) -> list[Shift]:
    """Oldest first."""
    query = "SELECT seq, asset_id, data FROM refs JOIN shifts USING (ref) WHERE asset_id IN (?)"
    found = []
    for _, id, text in sorted(map(tuple, t.rows_among(connection, query, assets))):
        data = json.loads(text)
        names = tuple(data["added"]), tuple(data["removed"]), tuple(map(tuple, data["retyped"]))
        rows = tuple(data["rows"]) if data["rows"] else None
        found.append(Shift(id, data["time"], data["seen_in"], *names, rows))
    return found
