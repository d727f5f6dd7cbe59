"""Say where each step and check of a recovery runs."""

import shlex

from lineal.clients.dbt.profile import read_profile
from lineal.clients.dbt.project import Project
from lineal.files.folders import relative
from lineal.model.plans import Site
from lineal.model.recipes import Check, Recipe
from lineal.recover.estate import Estate
from lineal.recover.scope import no_warehouse
from lineal.warehouses.duckdb import DuckDBFile
from lineal.warehouses.locate import profile_warehouse


class Sites:
    """Collects, in `used`, the sites that it hands out."""

    def __init__(self, estate: Estate) -> None:
        self._estate = estate
        self.used: dict[str, Site] = {}

    def of_recipe(self, recipe: Recipe) -> str:
        if recipe.node:
            return self._dbt(recipe.source, recipe.asset)
        return self._direct(self._estate.warehouse(recipe.asset), recipe.asset)

    def of_table(self, id: str) -> str:
        """Where to look at a table that is not built: through dbt if dbt has its database open."""
        warehouse = self._estate.warehouse(id)
        if warehouse is None:
            raise no_warehouse(self._estate, id)
        for site_id, site in sorted(self.used.items()):
            if site.action == "dbt" and site.resource == warehouse.namespace:
                return site_id
        return self._direct(warehouse, id)

    def of_check(self, check: Check, steps_site: str) -> str:
        if check.node:
            return self._dbt(check.source, check.asset)
        return steps_site or self._direct(None, check.asset)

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
            if not (root / spec.path).is_dir():
                raise no_warehouse(self._estate, asset)
            profile = read_profile(Project.at(spec.path, root, spec.options))
            warehouse = profile_warehouse(profile)
            if warehouse is None:
                raise no_warehouse(self._estate, asset)
            settings = {**spec.options, "project": spec.path, "target": profile.target}
            settings["database"] = relative(warehouse.path, root)
            self.used[source] = Site("dbt", warehouse.namespace, settings)
        return source

    def _direct(self, warehouse: DuckDBFile | None, asset: str) -> str:
        warehouse = warehouse or self._estate.warehouses.default
        if warehouse is None:
            raise no_warehouse(self._estate, asset)
        settings = {"database": relative(warehouse.path, self._estate.root)}
        self.used[warehouse.namespace] = Site("sql", warehouse.namespace, settings)
        return warehouse.namespace
