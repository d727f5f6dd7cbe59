"""Say which queue can reach the system that a step works on, and what Temporal calls it."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from lineal.config import Config, expand
from lineal.files.folders import absolute
from lineal.model.errors import InputError
from lineal.model.plans import Plan, Site, Step

DEFAULT = "default"


@dataclass(frozen=True, slots=True)
class Queue:
    """One of a user's queues is three of Temporal's, so that no kind of work waits for another.

    Their names hold the store's id, so that workspaces can share a namespace.
    """

    store: str
    name: str

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[\w.-]{1,100}", self.name, re.ASCII):
            hint = "Use up to 100 letters, digits, dots, hyphens and underscores."
            raise InputError(f"A queue cannot be called {self.name!r}.", hint)

    @property
    def runs(self) -> str:
        return f"lineal/{self.store}/{self.name}/runs"

    @property
    def steps(self) -> str:
        return f"lineal/{self.store}/{self.name}/steps"

    @property
    def faults(self) -> str:
        return f"lineal/{self.store}/{self.name}/faults"


class Routes:
    def __init__(self, plan: Plan, config: Config, root: Path) -> None:
        self._plan, self._config, self._root = plan, config, root
        self._sources = {absolute(root, expand(s.path)): s.queue for s in config.sources if s.queue}
        dbts = (site for site in plan.sites.values() if site.action == "dbt")
        self._resources = {name: self._of_project(site) for site in dbts for name in site.resources}

    @cached_property
    def conductor(self) -> str:
        """A drill's copy lies on one machine, so all of it runs where the warehouse is in reach."""
        if self._plan.kind != "drill":
            return DEFAULT
        sites = (site for site in self._plan.sites.values() if "database" in site.settings)
        return next(map(self._of_database, sites), DEFAULT)

    @cached_property
    def needed(self) -> set[str]:
        if self._plan.kind == "drill":
            return {self.conductor}
        work = self._plan.work.all_steps
        acts = {self.of(step.site, step) for step in work if step.acts}
        checks = {self.of(g.site, step) for step in work for g in step.gates if not g.skip}
        return {self.conductor, *acts, *checks}

    def of(self, id: str, step: Step) -> str:
        site = self._plan.sites[id]
        if "database" in site.settings:
            return self._of_database(site)
        section = self._config.assets.get(step.section)
        if section and section.queue:
            return section.queue
        return self._of_database(site) if site.resources else DEFAULT

    def _of_database(self, site: Site) -> str:
        shared = (self._resources.get(name, "") for name in site.resources)
        if own := self._of_project(site) or next(filter(None, shared), ""):
            return own
        if self._config.warehouse:
            return self._config.warehouse.queue or DEFAULT
        # With no [warehouse], the warehouse is the sources'.
        named = set(self._sources.values())
        return named.pop() if len(named) == 1 else DEFAULT

    def _of_project(self, site: Site) -> str:
        path = site.settings.get("project") or site.settings.get("source", "").partition(":")[2]
        if not path:
            return ""
        folder = absolute(self._root, path)
        return next(filter(None, map(self._sources.get, (folder, *folder.parents))), "")


def stays_put(site: Site) -> bool:
    """Whether all its calls must go to one worker: dbt starts once, and a file has one writer."""
    return site.action == "dbt" or any(name.startswith("duckdb:") for name in site.resources)
