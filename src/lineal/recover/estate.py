"""The part of the graph that a recovery looks at, beside what the warehouse now holds."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from sqlalchemy import Connection

from lineal.config import AssetSection, Config
from lineal.files.folders import absolute
from lineal.graph.order import children_of, cycles
from lineal.graph.walk import downstream
from lineal.model.assets import RELATION_KINDS, Asset, Edge, Origin
from lineal.model.kinds import BOX_KINDS, has_dbt_node, is_catalogued, is_defined
from lineal.model.names import DECLARED, Ref, split_name
from lineal.model.recipes import Recipe
from lineal.model.sightings import Sighting, TableState
from lineal.recover.snapshots.library import Found, Library
from lineal.store.graph import GraphReader
from lineal.store.sightings import read_sightings, sighted_warehouses
from lineal.warehouses.base import Warehouse
from lineal.warehouses.locate import locate

# `emptied`: it had rows before. `broken`: a view whose table is gone. `unknown`: out of our sight.
Presence = Literal["present", "empty", "emptied", "missing", "broken", "unknown"]

_INSPECTED = ("database", "bigquery")

_NOTHING_SAID = AssetSection()


class Estate:
    """Reads only the assets that it is asked to `load`."""

    def __init__(self, connection: Connection, root: Path, state: Path, config: Config) -> None:
        self._connection, self.root, self.state, self.config = connection, root, state, config
        self.library = Library(root, state, config)
        self.graph = GraphReader(connection)
        self.sources = {source.spec.id: source.spec for source in self.graph.sources()}
        self.dbt_sources = [spec for spec in self.sources.values() if spec.type == "dbt"]
        # The ids of those that are a project's folder, and not a manifest alone.
        self.projects = {spec.id for spec in self.dbt_sources if (root / spec.path).is_dir()}
        self.warehouses = locate(
            root, config, self.sources.values(), sighted_warehouses(connection)
        )
        # A view that only a database's own catalog knows of is no part of the project.
        self._inspected = {s.path for s in self.sources.values() if s.type in _INSPECTED}
        self._sql_sources = {
            absolute(root, spec.path): id for id, spec in self.sources.items() if spec.type == "sql"
        }
        self.assets: dict[str, Asset] = {}
        self.parents: dict[str, list[str]] = {}
        # From the table that is referred to, to the one that refers to it.
        self.foreign_keys: set[tuple[str, str]] = set()
        # Tables that a script from outside their recipe's source also writes to.
        self.overwritten: dict[str, Origin] = {}
        self.programs = self.graph.programs()
        self._program_files = {one.origin.file for one in self.programs.values()} - {None}
        # The notebooks and scripts that write each asset, and the jobs that events say do.
        self.writers: dict[str, set[str]] = defaultdict(set)
        self.recipes: dict[str, list[Recipe]] = {}
        self.states: dict[str, TableState | None] = {}
        # How each should be: as the healthy snapshot has it, or else as it was last seen.
        self.sightings: dict[str, Sighting] = {}
        self.last_rows: dict[str, int] = {}
        self._surveyed: set[str] = set()
        written = {Ref(DECLARED, split_name(name)).id: name for name in config.assets}
        # The heading in `lineal.toml` of each asset that has one.
        self.headings = {id: written[ref] for ref, id in self.graph.asset_ids(written).items()}

    def edges_from(self, ids: Collection[str]) -> list[Edge]:
        edges = [edge for edge in self.graph.edges_from(ids) if edge.kind in ("feeds", "uses")]
        return self._heeded(edges)

    def load(self, ids: Iterable[str], *, survey: bool = True) -> None:
        wanted = set(ids)
        assets = self.graph.assets(wanted - self.assets.keys())
        self.assets |= assets
        self.recipes |= self.graph.recipes(assets)
        parents: dict[str, set[str]] = {id: set() for id in assets}
        edges = self.graph.edges_to(assets)
        for edge in edges:
            program = self.programs.get(edge.source)
            is_whole = program.kind not in BOX_KINDS if program else edge.basis != "code"
            if edge.kind == "writes" and is_whole:
                self.writers[edge.target].add(edge.source)
        for edge in self._heeded(edges):
            recipes = self.recipes.get(edge.target, [])
            if edge.kind == "writes":
                if recipes and self._source_of(edge.origin) not in {r.source for r in recipes}:
                    self.overwritten[edge.target] = edge.origin
            # What a script writes into a dbt model's table plays no part in rebuilding it.
            elif edge.source != edge.target and not (edge.via and any(r.node for r in recipes)):
                if edge.kind in ("feeds", "uses"):
                    parents[edge.target].add(edge.source)
                if edge.kind == "uses":
                    self.foreign_keys.add((edge.source, edge.target))
        self.parents |= {id: sorted(found) for id, found in parents.items()}
        tables: dict[Warehouse, list[Asset]] = defaultdict(list)
        for id in wanted - self._surveyed if survey else ():
            if id in self.assets and (warehouse := self.warehouse(id)):
                tables[warehouse].append(self.assets[id])
                self._surveyed.add(id)
        for warehouse, listed in tables.items():
            self._survey(warehouse, listed)

    @cached_property
    def children(self) -> dict[str, list[str]]:
        """Among the assets that are loaded when it is first asked for."""
        return children_of(self.parents)

    def warehouse(self, id: str) -> Warehouse | None:
        return self.warehouses.of(self.assets[id])

    def section(self, id: str) -> AssetSection:
        return self.config.assets[self.headings[id]] if id in self.headings else _NOTHING_SAID

    def job(self, id: str) -> str:
        """The action with which `lineal.toml` says to make it; empty if it names none."""
        section = self.section(id)
        named = {"command": section.run, "python": section.call, "http": section.http}
        action = next((name for name, given in named.items() if given), section.action or "")
        return "" if self.assets[id].history else action

    def healthy(self, id: str) -> Found | None:
        """The table, in the snapshot that the recovery goes by."""
        warehouse = self.warehouse(id)
        return (
            self.library.find(warehouse, warehouse.key(self.assets[id].ref.parts))
            if warehouse
            else None
        )

    def is_table(self, id: str) -> bool:
        """What only `lineal.toml` knows of, and the warehouse never had, need not be one."""
        asset, section = self.assets[id], self.section(id)
        if asset.ref.namespace == DECLARED and id not in self.sightings and asset.task:
            return bool(section.restore) or section.kind in RELATION_KINDS
        return (asset.kind in RELATION_KINDS and not asset.external) or bool(self.warehouse(id))

    def is_dbts(self, id: str) -> bool:
        """Whether a dbt project here, rather than a manifest alone, knows of it."""
        return bool(self.projects) and has_dbt_node(self.assets[id])

    def is_recoded(self, id: str) -> bool:
        """Whether its own code has changed since its columns were seen."""
        recipe, seen = self.recipe(id), self.sightings.get(id)
        return recipe is not None and seen is not None and seen.code != recipe.fingerprint

    def pretend_missing(self, ids: Iterable[str]) -> None:
        for id in ids:
            if state := self.states.get(id):
                seen = self.sightings.get(id) or Sighting(state.columns, "", state.has_rows, "", "")
                self.sightings[id] = replace(seen, rows=state.rows, had_rows=state.has_rows)
                self.last_rows[id], self.states[id] = state.rows, None

    def recipe(self, id: str) -> Recipe | None:
        """The one way to build it. dbt's outranks a script's; two of a kind are none."""
        every = self.recipes.get(id, [])
        best = [recipe for recipe in every if recipe.node] or every
        if self.assets[id].history or len({recipe.fingerprint for recipe in best}) != 1:
            return None
        return best[0] if best[0].node or id not in self.overwritten else None

    def is_stray(self, id: str) -> bool:
        """Whether only a script beside a dbt project knows of it, and it was never seen to exist.

        Such a script is often a one-off, or meant for another database.
        """
        asset = self.assets[id]
        beside_dbt = bool(self.dbt_sources) and self.config.warehouse is None
        from_script = asset.ref.namespace in ("", "file") and asset.kind in (
            *RELATION_KINDS,
            "path",
        )
        absent = self.presence(id) in ("missing", "unknown") and id not in self.sightings
        return beside_dbt and from_script and absent and not asset.task

    def is_elsewhere(self, id: str) -> bool:
        """Whether a notebook, a script or a catalog names it, and the warehouse never had it.

        Such code may well run on Spark, and such a table be on another server.
        """
        asset = self.assets[id]
        absent = self.presence(id) in ("missing", "unknown") and id not in self.sightings
        is_ours = id in self.recipes or id in self.headings or self.is_dbts(id)
        is_told = asset.origin.file in self._program_files or is_catalogued(asset)
        return is_told and absent and not is_ours

    def is_read_by_recipe(self, id: str) -> bool:
        return bool(
            self.graph.recipes({e.target for e in self.edges_from([id]) if e.basis != "catalog"})
        )

    def should_exist(self, id: str) -> bool:
        """Whether its absence is damage: it was seen once, or some code here makes it."""
        made = is_defined(self.assets[id])
        return (made or id in self.sightings) and not (self.is_stray(id) or self.is_elsewhere(id))

    def missing_besides(self, ids: Collection[str]) -> list[str]:
        """The names of the other tables that should exist, and do not."""
        absent: list[str] = []
        others = [asset for id, asset in self.graph.assets().items() if id not in ids]
        for warehouse in self.warehouses.known.values():
            inside = [a for a in others if a.defined and self.warehouses.of(a) == warehouse]
            states = warehouse.survey({asset.ref.parts for asset in inside}, closely=False)
            absent += (a.id for a in inside if states.get(a.ref.parts, True) is None)
        self.load(absent)
        return sorted(self.assets[id].name for id in absent if self.should_exist(id))

    def is_inline(self, id: str) -> bool:
        return self.assets[id].kind == "ephemeral"

    def is_view(self, id: str) -> bool:
        state = self.states.get(id)
        return state.is_view if state else self.assets[id].kind == "view"

    def local_file(self, id: str) -> str:
        """The path of a file on this machine, from the workspace; empty for any other asset."""
        asset = self.assets[id]
        is_here = asset.kind == "path" and asset.ref.namespace == "file" and not asset.recorded
        return asset.ref.parts[0] if is_here else ""

    def presence(self, id: str) -> Presence:
        if (file := self.local_file(id)) and id in self.recipes:
            return "present" if (self.root / file).exists() else "missing"
        if id not in self.states:
            return "unknown"
        state, seen = self.states[id], self.sightings.get(id)
        if state is None or state.broken:
            return "missing" if state is None else "broken"
        if state.has_rows is False:
            had_rows = seen is not None and seen.had_rows and not self.assets[id].may_be_empty
            return "emptied" if had_rows else "empty"
        return "present"

    def _heeded(self, edges: list[Edge]) -> list[Edge]:
        """Of what events and programs say, only flows into assets with no recipe to say it better.

        A catalog is heeded there too, where it says that one table depends on another.
        Data that returns to a scanned table, as by reverse ETL, must not make the project a cycle.
        """
        firm, said = [], []
        for edge in edges:
            ends = edge.source, edge.target, edge.via
            if edge.basis == "code" and self.programs.keys().isdisjoint(ends):
                firm.append(edge)
            elif edge.kind == "feeds" and (edge.via or edge.origin.file not in self._inspected):
                said.append(edge)
        built = self.graph.recipes({edge.target for edge in said})
        known = {(edge.source, edge.target) for edge in firm}
        said = [
            edge
            for edge in said
            if edge.target not in built
            or (
                edge.basis == "catalog" and not edge.via and (edge.source, edge.target) not in known
            )
        ]
        targets = self.graph.assets({edge.target for edge in said})
        scanned = [id for id, asset in targets.items() if not asset.recorded]
        cycle_of = cycles(downstream(scanned, self.graph.edges_from).parents)

        def returns(edge: Edge) -> bool:
            is_within = cycle_of.get(edge.source, edge.source) == cycle_of.get(
                edge.target, edge.target
            )
            return is_within and not targets[edge.target].recorded

        return [*firm, *(edge for edge in said if not returns(edge))]

    def _source_of(self, origin: Origin) -> str | None:
        """The innermost SQL source that holds a file."""
        file, places = absolute(self.root, origin.file or ""), self._sql_sources
        return next((places[path] for path in (file, *file.parents) if path in places), None)

    def _survey(self, warehouse: Warehouse, assets: list[Asset]) -> None:
        states = warehouse.survey({asset.ref.parts for asset in assets})
        keys = {asset.id: warehouse.key(asset.ref.parts) for asset in assets}
        seen = read_sightings(self._connection, warehouse.namespace, set(keys.values()))
        self.states |= {a.id: states[a.ref.parts] for a in assets if a.ref.parts in states}
        self.sightings |= {id: seen[key] for id, key in keys.items() if key in seen}
        for id in keys:
            old = self.sightings.get(id)
            self.last_rows[id] = old.rows if old else 0
            if (found := self.healthy(id)) and found[1].columns:
                # A scan may have come after the damage. A healthy snapshot cannot have.
                (snapshot, table), rows = found, found[1].rows or 0
                taken = Sighting((), "", rows > 0, snapshot.taken, snapshot.taken, rows)
                self.sightings[id] = replace(old or taken, columns=table.columns, code=table.code)
