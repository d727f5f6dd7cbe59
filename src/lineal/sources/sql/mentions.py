"""The assets that scripts name.

Each file mentions what it reads, so that its share of the fragment stands when another file goes.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache

from lineal.files.folders import relative_prefix
from lineal.graph.identity import merge, same_as
from lineal.graph.naming import location_ref
from lineal.model.assets import Asset, Failure, Origin
from lineal.model.names import Name, Ref, path_ref
from lineal.pycode.failures import path_failure, table_failure
from lineal.sources.sql.surroundings import Surroundings
from lineal.sql.columns.estate import Estate
from lineal.sql.columns.flows import Place
from lineal.sql.definitions import Definitions
from lineal.sql.scripts import Write

_OF_SPARK = ("databricks", "spark", "spark2", "hive")


class Mentions:
    def __init__(self, surroundings: Surroundings, definitions: Definitions) -> None:
        self._surroundings, self._definitions = surroundings, definitions
        self._warehouse = surroundings.context.warehouses.default
        # What is written to, by its id as written.
        self.made: dict[str, Asset] = {}
        self._read: dict[tuple[str | None, Place], tuple[str, Asset]] = {}
        self._scripts: dict[str, Asset] = {}
        self._failures: dict[str | None, dict[Failure, None]] = defaultdict(dict)
        self._table_of: dict[str, str] = {}
        self._by_leaf: dict[str, list[Asset]] = defaultdict(list)
        self.table_named = cache(self._table_named)
        root, folder = surroundings.context.root, surroundings.folder
        self._prefix = relative_prefix(folder, root)

    def id_of(self, name: Name) -> str:
        return Ref(self._surroundings.namespace, name).id

    def read(self, place: Place, origin: Origin, *, pinned: bool = False) -> str:
        key = origin.file, place
        if key not in self._read or pinned:
            asset = self._asset(place, origin)
            self._read[key] = asset.id, replace(asset, pinned=True) if pinned else asset
        return self._read[key][0]

    def written(self, write: Write) -> str | None:
        effect, origin = write.effect, write.statement.origin
        if not (place := effect.path or effect.target):
            return None
        asset = self._asset(place, origin)
        id = asset.id
        if id not in self.made or (effect.verb == "create" and not self.made[id].defined):
            defined = effect.verb in ("create", "export")
            kind = asset.kind or ("view" if effect.is_view else "table")
            # Run on DuckDB, a write to a bare name goes to the default schema, and nowhere else.
            pinned = self._warehouse is not None
            self.made[id] = replace(
                asset, kind=kind if defined else "", defined=defined, pinned=pinned
            )
        return id

    def script(self, origin: Origin) -> str:
        file = origin.file or ""
        if file not in self._scripts:
            name = file.removeprefix(self._prefix)
            aliases = (Ref("file", (name,), exact=True),)
            self._scripts[file] = Asset(
                path_ref(file), name, "sql_file", Origin(file), True, aliases
            )
        return self._scripts[file].id

    def note_failures(self, write: Write, dialect: str) -> None:
        """What must change for Unity Catalog. In other SQL, a name with no catalog is in order."""
        effect, origin = write.effect, write.statement.origin
        for place in (*effect.reads.tables, *effect.reads.files, effect.path or effect.target):
            if not place:
                continue
            found = path_failure(place) if isinstance(place, str) else table_failure(place)
            if found and (dialect in _OF_SPARK or found[0] == "hive_metastore"):
                self._failures[origin.file][Failure(*found, origin)] = None

    def merge(self, elsewhere: Iterable[Write]) -> None:
        """`orders` in one file and `main.orders` in the next are one table, with one recipe."""
        others = (
            replace(
                self._asset(one.effect.target, one.statement.origin),
                defined=one.effect.verb == "create",
            )
            for one in elsewhere
            if one.effect.target and one.effect.verb not in ("drop", "suspect")
        )
        for asset in (*self.made.values(), *others):
            self._by_leaf[asset.ref.leaf].append(asset)
        alike = (asset for assets in self._by_leaf.values() if assets[1:] for asset in assets)
        self._table_of = {id: id for id in self.made} | merge(alike).asset_of

    def table_of(self, id: str, name: Name) -> str | None:
        """The made asset that a written id stands for."""
        table = self._table_of.get(id) or self.table_named(name)
        return table if table in self.made else id if id in self.made else None

    def _table_named(self, name: Name) -> str:
        ref = Ref(self._surroundings.namespace, name)
        if ref.id in self._table_of:
            return self._table_of[ref.id]
        same = same_as(Asset(ref, ref.name), self._by_leaf.get(ref.leaf, ()))
        return self._table_of.get(same[0].id, same[0].id) if same else ref.id

    def assets(self, estate: Estate) -> tuple[Asset, ...]:
        made = []
        for asset in self.made.values():
            if asset.defined and not asset.ref.exact:
                schema = estate.schema(asset.ref.parts)
                asset = replace(asset, columns=schema.columns, partial=not schema.complete)
            made.append(asset)
        scripts = (
            replace(script, failures=tuple(self._failures[file]))
            if self._failures[file]
            else script
            for file, script in self._scripts.items()
        )
        return (*made, *(asset for _, asset in self._read.values()), *scripts)

    def _asset(self, place: Place, origin: Origin) -> Asset:
        if isinstance(place, str):
            location = self._surroundings.location(place, origin.file or "")
            return Asset(location_ref(location), location.rstrip("/"), "path", origin)
        ref = Ref(self._surroundings.namespace, place)
        definition = self._definitions.named(place[0], origin.file) if place[1:] else None
        is_attached = definition is not None and definition.effect.attaches
        is_own = (
            is_attached and self._warehouse and self._warehouse.catalog.lower() == place[0].lower()
        )
        return Asset(ref, ref.name, origin=origin, external=is_attached and not is_own)
