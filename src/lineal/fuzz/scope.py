"""What the graph says of the project that a campaign is about."""

from collections import defaultdict
from collections.abc import Collection
from functools import cached_property
from pathlib import Path

from sqlalchemy import Connection

from lineal.clients.dbt.profile import read_profile
from lineal.clients.dbt.project import Project
from lineal.config import Config
from lineal.files.folders import relative
from lineal.fuzz.buildable import Buildable, is_exposure
from lineal.graph.order import children_of, closure, units
from lineal.graph.walk import downstream, upstream
from lineal.model.errors import InputError
from lineal.model.fragments import SourceSpec
from lineal.model.plans import Site
from lineal.model.recipes import UNRUNNABLE
from lineal.model.stamps import digest
from lineal.model.words import some
from lineal.store.sightings import sighted_warehouses
from lineal.warehouses.duckdb import DuckDBFile
from lineal.warehouses.locate import locate, profile_warehouse


class Scope:
    """One dbt project, if the workspace has any, and otherwise all its SQL.

    `near` are assets that help to choose among several projects. `source` is an earlier choice.
    """

    def __init__(
        self,
        connection: Connection,
        root: Path,
        config: Config,
        near: Collection[str] = (),
        source: str = "",
    ) -> None:
        graph, self.root, self.config = Buildable(connection), root, config
        self.assets = graph.assets()
        self.recipes, self.checks = graph.recipes(self.assets), graph.checks(self.assets)
        found = graph.findings(self.assets)
        self.unrunnable = [one.message for one in found if one.code == UNRUNNABLE]
        # What each asset needs, and those of them whose rows flow into it.
        self.parents: dict[str, set[str]] = defaultdict(set)
        self.feeders: dict[str, set[str]] = defaultdict(set)
        for edge in graph.edges_from(None):
            if edge.kind in ("feeds", "uses"):
                self.parents[edge.target].add(edge.source)
            if edge.kind == "feeds":
                self.feeders[edge.target].add(edge.source)
        self.column_edges = graph.column_edges_from(None)
        self._specs = [one.spec for one in graph.sources()]
        related = {*downstream(near, graph.edges_from).depth, *upstream(near, graph.edges_to).depth}
        self._spec = self._choose(related, source)
        self.project = Project.at(self._spec.path, root, self._spec.options) if self._spec else None
        self.profile = read_profile(self.project) if self.project else None
        if self.profile:
            self.warehouse = profile_warehouse(self.profile)
            is_duckdb = self.profile.is_local_duckdb
        else:
            seen = sighted_warehouses(connection)
            default = locate(root, config, self._specs, seen).default
            self.warehouse = default if isinstance(default, DuckDBFile) else None
            is_duckdb = self.warehouse is not None or config.warehouse is None
        if not is_duckdb:
            raise InputError(
                "A campaign needs the warehouse to be a DuckDB on this machine, and it is not.",
                "Choose another target with --target, or check [warehouse] in lineal.toml."
                if self._spec
                else "Check [warehouse] in lineal.toml.",
            )

    @property
    def site(self) -> Site:
        """The place of the campaign, as a plan records it."""
        settings = {"database": relative(self.warehouse.path, self.root) if self.warehouse else ""}
        if self._spec and self.profile:
            settings |= {"source": self._spec.id, "target": self.profile.target}
        return Site("fuzz", ("copy",), settings)

    def exposed(self, ids: Collection[str]) -> list[str]:
        """The names of the exposures that read any of these, or another exposure that does."""
        reached, names = set(ids), []
        for id in self._exposures:
            if self.parents[id] & reached:
                reached.add(id)
                names.append(self.assets[id].name)
        return sorted(names)

    @cached_property
    def _exposures(self) -> list[str]:
        parents = {id: self.parents[id] for id, asset in self.assets.items() if is_exposure(asset)}
        return [id for unit in units(parents) for id in unit]

    def fingerprint(self, inputs: Collection[str]) -> dict[str, str]:
        """Of the inputs, all that they reach, and all that those need."""
        ids = closure(closure(inputs, children_of(self.parents)), self.parents) & self.assets.keys()
        return {
            self.assets[id].name: digest(
                id,
                self.assets[id].kind,
                sorted({recipe.fingerprint for recipe in self.recipes.get(id, ())}),
                sorted({check.fingerprint for check in self.checks.get(id, ())}),
                sorted(self.parents[id]),
            )[:16]
            for id in sorted(ids)
        }

    def _choose(self, related: set[str], source: str) -> SourceSpec | None:
        specs = [spec for spec in self._specs if spec.type == "dbt"]
        projects = [spec for spec in specs if (self.root / spec.path).is_dir()]
        if specs and not projects:
            message = "A manifest alone does not say where the data is."
            raise InputError(
                message, "Run `lineal scan` in the dbt project, with its profiles.yml."
            )
        wanted = {source, *(r.source for id in related for r in self.recipes.get(id, ()))}
        projects = [spec for spec in projects if spec.id in wanted] or projects
        if projects[1:]:
            raise InputError(
                f"There are several dbt projects here: {some([spec.path for spec in projects])}.",
                f"A campaign is about one. Name it: lineal -C {projects[0].path} fuzz",
            )
        return projects[0] if projects else None
