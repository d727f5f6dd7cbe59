"""Remember the tables that a run verified, as what to expect next time."""

from pathlib import Path

from sqlalchemy import Connection

from lineal.model.plans import Plan
from lineal.model.runs import Run
from lineal.model.sightings import Sighting
from lineal.model.stamps import now
from lineal.store.sightings import read_sightings, write_sightings
from lineal.warehouses.duckdb import table_key


def remember(connection: Connection, plan: Plan, run: Run) -> None:
    steps, time = {step.id: step for step in plan.steps if step.table}, now()
    verified = [r for r in run.steps if r.id in steps and r.status == "verified" and r.columns]
    databases = {site.resource: Path(site.settings["database"]) for site in plan.sites.values()}
    for namespace, database in databases.items():
        results = {
            table_key(database, steps[result.id].table): result
            for result in verified
            if plan.sites[steps[result.id].site].resource == namespace
        }
        old = read_sightings(connection, namespace, results.keys())
        seen = {
            key: Sighting(
                columns=result.columns,
                code=steps[result.id].code,
                had_rows=bool(result.rows),
                first_seen=old[key].first_seen if key in old else time,
                last_whole=time,
                rows=0 if steps[result.id].is_view else result.rows or 0,
            )
            for key, result in results.items()
        }
        write_sightings(connection, namespace, seen)
