"""Turn scripts into a fragment."""

import glob
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from lineal.files.folders import natural, relative
from lineal.graph.identity import merge
from lineal.model.assets import Asset, Edge, Finding, Origin
from lineal.model.fragments import Fragment
from lineal.model.names import Name, Ref, fold, join_name, path_ref
from lineal.model.recipes import Recipe
from lineal.model.secrets import scrub
from lineal.model.stamps import digest
from lineal.sources.base import Context
from lineal.sql.definitions import Definitions
from lineal.sql.order import overtaken
from lineal.sql.recipes import Build, build_of, statements_of
from lineal.sql.scripts import Script, Write


def namespace_of(context: Context) -> str:
    """Only a configured warehouse is evidence of where these tables are."""
    default = context.warehouses.default
    return default.namespace if default and context.config.warehouse else ""


def build_fragment(scripts: list[Script], folder: Path, dialect: str, context: Context) -> Fragment:
    """`scripts` are in natural order, and their files are named from `folder`."""
    return _Builder(scripts, folder, dialect, context).build()


class _Builder:
    def __init__(self, scripts: list[Script], folder: Path, dialect: str, context: Context) -> None:
        self._scripts, self._folder, self._dialect = scripts, folder, dialect
        self._root, self._warehouse = context.root, context.warehouses.default
        self._namespace = namespace_of(context)
        self._definitions = Definitions(scripts)
        self._findings = [finding for script in scripts for finding in script.findings]
        self._assets: dict[str, Asset] = {}
        self._asset_of: dict[str, str] = {}
        self._edges: dict[tuple[str, str, str, str | None], Edge] = {}
        self._writes: dict[str, list[Write]] = defaultdict(list)

    def build(self) -> Fragment:
        for script in self._scripts:
            for write in script.writes:
                self._add(write)
        # `orders` in one file and `main.orders` in the next are one table, with one recipe.
        self._asset_of = merge(self._assets.values()).asset_of
        by_table: dict[str, list[Write]] = defaultdict(list)
        for id, writes in self._writes.items():
            if id in self._asset_of:
                by_table[self._asset_of[id]] += writes
        builds = {id: self._build_of(id, writes) for id, writes in by_table.items()}
        self._heed_order(builds)
        recipes = [recipe for id, build in builds.items() if (recipe := self._recipe(id, build))]
        self._add_foreign_keys(builds)
        return Fragment(
            assets=tuple(self._assets.values()),
            edges=tuple(self._edges.values()),
            recipes=tuple(recipes),
            findings=tuple(self._findings),
        )

    def _add(self, write: Write) -> None:
        effect, origin = write.effect, write.statement.origin
        if effect.verb in ("drop", "suspect"):
            # Neither shows that there is such a table, so alone it makes no asset.
            self._writes[Ref(self._namespace, effect.target).id].append(write)
            return
        inputs = self._inputs(write)
        target = self._table(effect.target, origin) if effect.target else None
        if effect.verb == "export":
            target = self._path(effect.path, origin)
        if not inputs and target is None:
            return
        script = self._script(origin)
        for source in inputs:
            self._edge(Edge(source, script, "reads", None, origin))
            if target is not None:
                self._edge(Edge(source, target, "feeds", script, origin))
        for what in effect.reads.unknown:
            message = f"What this reads through {what} is only known when it runs."
            self._findings.append(Finding("unresolved", scrub(message), target, origin))
        if target is None:
            return
        self._edge(Edge(script, target, "writes", None, origin))
        self._writes[target].append(write)
        asset = self._assets[target]
        if effect.verb in ("create", "export") and not asset.defined:
            ref = Ref(self._namespace, effect.target) if effect.target else asset.ref
            asset = replace(
                asset,
                ref=ref,
                name=ref.name if effect.target else asset.name,
                kind=asset.kind or ("view" if effect.is_view else "table"),
                origin=origin,
                defined=True,
                columns=effect.columns,
            )
        # Run on DuckDB, a write to a bare name goes to the default schema, and nowhere else.
        self._assets[target] = replace(asset, pinned=asset.pinned or self._warehouse is not None)

    def _inputs(self, write: Write) -> list[str]:
        """What a statement reads, itself or through the macros that it calls."""
        ids, origin, target = [], write.statement.origin, fold(write.effect.target)
        for reads in (one.effect.reads for one in (write, *self._definitions.needed_by(write))):
            for name in reads.tables:
                ids.append(id := self._table(name, origin))
                # `create table staging.orders as from orders` does not read its own result.
                if write.effect.verb == "create" and fold(name) == target[-1:] != target:
                    self._assets[id] = replace(self._assets[id], pinned=True)
            ids += (self._path(path, origin) for path in reads.files)
        return ids

    def _build_of(self, id: str, writes: list[Write]) -> Build:
        writes.sort(key=lambda write: (natural(write.statement.origin.file or ""), write.place))
        if self._assets[id].external:
            return Build(why_not="it is in an attached database")
        if self._assets[id].kind != "path":
            return build_of(writes)
        if len(writes) > 1:
            return Build(why_not="several statements write it")
        return Build((writes[0],), "loaded")

    def _heed_order(self, builds: dict[str, Build]) -> None:
        """Within a script the order is certain. Between numbered files it is only likely."""
        numbered = (script for script in self._scripts if Path(script.file).name[0].isdigit())
        runs = [script.writes for script in self._scripts]
        runs.append([write for script in numbered for write in script.writes])
        pairs = {(id(a), id(b)): (a, b) for run in runs for a, b in overtaken(run, self._id)}
        for earlier, later in pairs.values():
            reader, origin = self._id(earlier.effect.target), later.statement.origin
            why = f"it is built from {join_name(later.effect.target)}, which {origin} then changes"
            result = "A rebuild reads the result."
            if origin.file == earlier.statement.origin.file and later.effect.verb != "alter":
                result = "So it has no recipe."
                builds[reader] = Build(history=builds[reader].history, why_not=why)
            message = f"{self._assets[reader].name}{why.removeprefix('it')}. {result}"
            self._findings.append(Finding("order", message, reader, earlier.statement.origin))

    def _recipe(self, id: str, build: Build) -> Recipe | None:
        asset = self._assets[id]
        self._assets[id] = replace(asset, history=build.history or None, note=build.why_not)
        if not build.writes:
            if build.doubt:
                message = f"{asset.name} has no recipe: {build.why_not}."
                self._findings.append(Finding("unresolved", message, id, asset.origin))
            return None
        statements = tuple(statements_of(build.writes, self._definitions))
        return Recipe(
            asset=id,
            action="sql",
            # Without files and lines: a statement that only moves is the same recipe.
            fingerprint=digest([statement.sql for statement in statements]),
            origin=build.writes[0].statement.origin,
            contents=build.contents,
            statements=statements,
            dialect=self._dialect,
        )

    def _add_foreign_keys(self, builds: dict[str, Build]) -> None:
        """No rows flow along one, but it ties together how two tables are rebuilt."""
        for child, build in builds.items():
            for write in build.writes:
                for parent in map(self._id, write.effect.reads.references):
                    if parent != child and parent in builds and builds[parent].writes:
                        self._edge(Edge(parent, child, "uses", None, write.statement.origin))

    def _id(self, name: Name) -> str:
        written = Ref(self._namespace, name).id
        return self._asset_of.get(written, written)

    def _table(self, name: Name, origin: Origin) -> str:
        ref = Ref(self._namespace, name)
        if ref.id not in self._assets:
            definition = self._definitions.named(name[0], origin.file) if name[1:] else None
            is_own = self._warehouse and self._warehouse.catalog.lower() == name[0].lower()
            attached = definition is not None and definition.effect.attaches and not is_own
            self._assets[ref.id] = Asset(ref, ref.name, origin=origin, external=attached)
        return ref.id

    def _path(self, location: str, origin: Origin) -> str:
        location = scrub(location)
        if "://" not in location and not Path(location).is_absolute():
            # Scripts are run from the workspace, from the scanned folder or from their own.
            starts = self._root, self._folder, (self._root / (origin.file or "")).parent
            found = (s for s in starts if any(glob.iglob(location, root_dir=s)))  # noqa: PTH207
            location = relative(next(found, self._root) / location, self._root)
        ref = path_ref(location)
        return self._assets.setdefault(ref.id, Asset(ref, location.rstrip("/"), "path", origin)).id

    def _script(self, origin: Origin) -> str:
        file = origin.file or ""
        ref = path_ref(file)
        if ref.id not in self._assets:
            name = relative(self._root / file, self._folder)
            aliases = (Ref("file", (name,), exact=True),)
            self._assets[ref.id] = Asset(ref, name, "sql_file", Origin(file), True, aliases)
        return ref.id

    def _edge(self, edge: Edge) -> None:
        self._edges.setdefault((edge.source, edge.target, edge.kind, edge.via), edge)
