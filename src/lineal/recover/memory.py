"""Remember tables that are known to be healthy, as what to expect next time."""

from collections import defaultdict
from collections.abc import Iterable

from sqlalchemy import Connection

from lineal.model.backups import Recorded
from lineal.model.plans import Plan
from lineal.model.runs import Run
from lineal.model.sightings import Sighting
from lineal.model.stamps import now
from lineal.store.sightings import read_sightings, write_sightings
from lineal.warehouses.locate import Warehouses


def verified_in(run: Run, plan: Plan, warehouses: Warehouses) -> Iterable[Recorded]:
    steps = {step.id: step for step in plan.steps if step.table}
    for result in run.steps:
        if result.id in steps and result.status == "verified" and result.columns:
            step = steps[result.id]
            id = plan.sites[step.gates[0].site].settings["warehouse"]
            key = warehouses.known[id].key(step.table)
            yield Recorded(result.name, id, key, result.columns, result.rows, code=step.code)


def remember(connection: Connection, tables: Iterable[Recorded], warehouses: Warehouses) -> None:
    by_namespace: dict[str, dict[str, Recorded]] = defaultdict(dict)
    for table in (one for one in tables if one.columns):
        by_namespace[warehouses.known[table.warehouse].namespace][table.key] = table
    time = now()
    for namespace, listed in by_namespace.items():
        old = read_sightings(connection, namespace, listed.keys())
        seen = {
            key: Sighting(
                columns=table.columns,
                code=table.code,
                had_rows=bool(table.rows),
                first_seen=old[key].first_seen if key in old else time,
                last_whole=time,
                rows=table.rows or 0,
            )
            for key, table in listed.items()
        }
        write_sightings(connection, namespace, seen)
