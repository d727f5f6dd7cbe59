"""The actions that do a recovery's steps."""

from pathlib import Path

from lineal.clients.dbt.command import find_dbt
from lineal.clients.dbt.profile import read_profile
from lineal.clients.dbt.project import Project
from lineal.model.plans import Plan
from lineal.plans.actions import Action
from lineal.plans.documents import stale
from lineal.recover.actions.dbt import DbtAction
from lineal.recover.actions.protection import Protection
from lineal.recover.actions.sql import SqlAction
from lineal.recover.estate import Estate
from lineal.warehouses.writer import choose_engine


def open_actions(estate: Estate, plan: Plan, state: Path, jobs: int | None) -> dict[str, Action]:
    """An action for each site, once it is clear that they can work. None has started yet."""
    actions: dict[str, Action] = {}
    protection = Protection(estate.root, state / "aside")
    # SQL first: it mostly loads what dbt reads, and each change of hands starts dbt again.
    for id, site in sorted(plan.sites.items(), key=lambda item: item[1].action == "dbt"):
        warehouse = estate.warehouses.known.get(site.resource)
        if warehouse is None:
            raise stale(plan, f"the warehouse is no longer {site.settings['database']}")
        warehouse.ensure_free()
        if site.action == "dbt":
            project = Project.at(site.settings["project"], estate.root, site.settings)
            dbt = find_dbt(project, read_profile(project), state)
            actions[id] = DbtAction(dbt, plan, id, jobs or dbt.profile.threads, protection)
        else:
            engine = choose_engine(warehouse, estate.root, estate.config)
            actions[id] = SqlAction(warehouse, engine, estate.root, protection)
    return actions
