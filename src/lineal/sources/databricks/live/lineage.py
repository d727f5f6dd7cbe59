"""The lineage that a workspace's system tables hold."""

from collections.abc import Sequence

from lineal.clients.databricks import UnreadError
from lineal.model.assets import Origin
from lineal.model.errors import InputError
from lineal.model.words import some
from lineal.sources.databricks.estate import Definition
from lineal.sources.databricks.live.visit import Visit
from lineal.sources.databricks.recorded.accesses import Access, Accesses

# A result that is too large for one answer is asked for in parts, and in no more than these.
MOST_PARTS = 64

_TABLES = {"table_lineage": Access._fields[:-2], "column_lineage": Access._fields}


def choose_warehouse(visit: Visit, definitions: Sequence[Definition], named: str) -> str | None:
    """To start one costs money, so that is done only to one that the user names."""
    warehouses = [one for one in definitions if one.kind == "warehouse"]
    if named:
        found = [one.key for one in warehouses if named in (one.key, one.name)]
        if not found and warehouses:
            hint = f"It has {some(sorted(one.name for one in warehouses))}."
            raise InputError(f"{visit.host} has no warehouse called {named}.", hint)
        return found[0] if found else named
    running = [one.key for one in warehouses if one.node["state"].text == "RUNNING"]
    if not running:
        why = "no SQL warehouse is running. Set DATABRICKS_WAREHOUSE_ID to have one started"
        visit.unread("recorded lineage or the Hive metastore", why)
    return min(running, default=None)


def read_lineage(visit: Visit, warehouse: str, accesses: Accesses) -> None:
    for table, columns in _TABLES.items():
        name, listed = f"system.access.{table}", ", ".join(columns)
        origin = Origin(f"{visit.host}/explore/data/system/access/{table}")
        # That a column was only read adds nothing to its table's having been.
        kept = "target_column_name IS NOT NULL" if table == "column_lineage" else "true"
        due, is_whole = [(0, 1)], True
        try:
            while due:
                part, parts = due.pop()
                share = f" AND pmod(hash({listed}), {parts}) = {part}" * (parts > 1)
                query = f"SELECT DISTINCT {listed} FROM {name} WHERE {kept}{share}"
                rows, is_cut = visit.client.rows(warehouse, query)
                if is_cut and parts < MOST_PARTS:
                    due += [(part + parts * step, 4 * parts) for step in range(4)]
                    continue
                is_whole &= not is_cut
                for row in rows:
                    accesses.add(Access(*(value or "" for value in row[: len(columns)])), origin)
        except UnreadError as error:
            visit.unread(name, error.message)
        if not is_whole:
            visit.unread(f"all of {name}", "it is too large. Export it, and scan the file")
