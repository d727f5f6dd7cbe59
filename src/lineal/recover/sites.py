"""Say where each step and check of a recovery runs."""

import shlex

from lineal.clients.dbt.profile import read_profile
from lineal.clients.dbt.project import Project
from lineal.model.kinds import is_catalogued
from lineal.model.plans import RESTORE, Site
from lineal.model.recipes import Check, Recipe
from lineal.recover.estate import Estate
from lineal.recover.scope import no_warehouse
from lineal.warehouses.base import Warehouse
from lineal.warehouses.duckdb import DuckDBFile
from lineal.warehouses.locate import project_warehouse

COMMAND = "command"


def warehouse_site(action: str, warehouse: Warehouse) -> tuple[str, Site]:
    settings = {"warehouse": warehouse.id, "database": warehouse.label}
    return f"{action}:{warehouse.id}", Site(action, (warehouse.id,), settings)


class Sites:
    """Collects, in `used`, the sites that it hands out."""

    def __init__(self, estate: Estate) -> None:
        self._estate = estate
        self.used: dict[str, Site] = {}

    def of_recipe(self, recipe: Recipe) -> str:
        if recipe.node:
            return self._dbt(recipe.source, recipe.asset)
        return self._direct("sql", recipe.asset)

    def of_restore(self, id: str) -> str:
        return self._direct(RESTORE, id)

    def of_job(self, action: str, id: str) -> str:
        """A program may open any DuckDB file, and so has them to itself. So may a remote one."""
        estate = self._estate
        files = sorted(
            k for k, one in estate.warehouses.known.items() if isinstance(one, DuckDBFile)
        )
        if action == "http" and estate.warehouse(id) is None:
            self.used["http"] = Site(action)
            return "http"
        self.used[f"{action}:here"] = Site(action, tuple(files))
        return f"{action}:here"

    def can_look_at(self, id: str) -> bool:
        """Otherwise it is in a warehouse that only dbt can reach, or only others know of."""
        estate = self._estate
        if estate.is_elsewhere(id):
            return False
        asset = estate.assets[id]
        is_far = estate.is_dbts(id) or asset.recorded or is_catalogued(asset)
        return estate.warehouse(id) is not None or not is_far

    def of_table(self, id: str) -> str:
        """Where to look at a table that is not built: through dbt if dbt has its database open."""
        warehouse = self._estate.warehouse(id)
        if warehouse is None:
            raise no_warehouse(self._estate, id)
        for site_id, site in sorted(self.used.items()):
            if site.action == "dbt" and site.settings.get("warehouse") == warehouse.id:
                return site_id
        return self._direct("sql", id)

    def of_check(self, check: Check, tables_site: str) -> str:
        if check.node:
            return self._dbt(check.source, check.asset)
        return tables_site or self._direct("sql", check.asset)

    def command(self, recipe: Recipe, *, full_refresh: bool) -> str:
        """What a person would type to have dbt do the same."""
        settings = self.used[recipe.source].settings
        verb = "seed" if recipe.node.startswith("seed.") else "run"
        words = ["dbt", verb, "--select", recipe.selector, "--target", settings["target"]]
        words += ["--vars", settings["vars"]] if "vars" in settings else []
        return shlex.join(words + ["--full-refresh"] * full_refresh)

    def _dbt(self, source: str, asset: str) -> str:
        if source not in self.used:
            spec, root = self._estate.sources[source], self._estate.root
            if source not in self._estate.projects:
                raise no_warehouse(self._estate, asset)
            project = Project.at(spec.path, root, spec.options)
            profile, warehouse = read_profile(project), project_warehouse(project)
            site = warehouse_site("dbt", warehouse)[1] if warehouse else None
            settings = {**spec.options, "project": spec.path, "target": profile.target}
            settings |= site.settings if site else {"database": profile.namespace}
            self.used[source] = Site("dbt", site.resources if site else (source,), settings)
        return source

    def _direct(self, action: str, asset: str) -> str:
        warehouse = self._estate.warehouse(asset) or self._estate.warehouses.default
        if warehouse is None:
            raise no_warehouse(self._estate, asset)
        id, self.used[id] = warehouse_site(action, warehouse)
        return id
