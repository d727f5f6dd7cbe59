"""Cut large inputs down, so that each row that is kept still finds the rows that it refers to."""

from collections.abc import Sequence

from lineal.fuzz.profiles import Table
from lineal.graph.order import units
from lineal.model.names import Name
from lineal.warehouses.sandbox import Sandbox
from lineal.warehouses.tables import count_rows, quoted

_SCHEMA = "lineal_whole"
_PARTS = 1_000_000


def take_sample(sandbox: Sandbox, tables: Sequence[Table], most: int) -> dict[str, Name]:
    """Returns where the whole of each table that was cut is kept.

    A table that refers to one that was cut keeps the rows of the parents that are left, and is cut
    no further: a parent keeps all its children, so that sums over them stay right. It is therefore
    the largest of a family that decides how much of the parent is kept.
    """
    by_id = {table.id: table for table in tables}
    parents = {t.id: {f.parent[0].id for f in t.fields if f.parent} for t in tables}
    order = [id for unit in units(parents) for id in unit]
    largest = {table.id: table.rows for table in tables}
    for id in reversed(order):
        for parent in parents[id]:
            largest[parent] = max(largest[parent], largest[id])
    wholes: dict[str, Name] = {}
    kept: dict[str, str] = {}
    sandbox.run(f"create schema if not exists {_SCHEMA}")
    for table in (by_id[id] for id in order):
        conditions = [
            f"({field.sql} in (select {key.sql} from {kept[other.id]}) or ({field.sql} in "
            f"(select {key.sql} from {quoted(*wholes[other.id])})) is not true)"
            for field in table.fields
            for other, key in filter(None, [field.parent])
            if other.id in kept
        ]
        if not conditions and table.rows > most:
            # Evenly spread, and in no step with any pattern in the rows.
            spread = f"{table.position} % {_PARTS} * 618033 % {_PARTS}"
            conditions = [f"{spread} < {max(1, _PARTS * most // largest[table.id])}"]
        if conditions:
            wholes[table.id] = _SCHEMA, f"whole_{len(kept)}"
            kept[table.id] = quoted(_SCHEMA, f"kept_{len(kept)}")
            where = " and ".join(conditions)
            sandbox.run(
                f"create table {quoted(*wholes[table.id])} as from {table.sql}",
                f"create table {kept[table.id]} as from {table.sql} where {where}",
            )
    # Children first, since a table cannot be replaced while a constraint refers to it.
    for id, rows in reversed(kept.items()):
        if count_rows(sandbox.query, rows) < by_id[id].rows:
            sandbox.run(f"create or replace table {by_id[id].sql} as from {rows}")
    return wholes
