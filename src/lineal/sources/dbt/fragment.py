"""Turn a manifest into a fragment."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

from lineal.clients.dbt.manifest import Node
from lineal.clients.dbt.project import PROJECT_FILE
from lineal.files.folders import relative
from lineal.model.assets import Asset, Column, Edge, Finding, Origin
from lineal.model.fragments import Fragment
from lineal.model.names import Ref, fold, path_ref, qualify
from lineal.model.recipes import Check, Contents, Recipe
from lineal.model.secrets import scrub
from lineal.model.words import count
from lineal.sources.base import Context
from lineal.sources.dbt.code import Code
from lineal.sources.dbt.obtain import Obtained
from lineal.sources.dbt.origins import Origins
from lineal.sources.dbt.owners import owners_of
from lineal.sources.dbt.undeclared import CompiledReads

_ASSETS = ("model", "seed", "snapshot", "source", "exposure")
# dbt replaces these whole on every run, so they hold no history.
_REPLACED = ("table", "view", "ephemeral", "external", "seed")
_KINDS = {
    "view": "view",
    "external": "view",
    "materialized_view": "view",
    "table_function": "function",
}
_EXPOSURE_KINDS = {"ml": "ml_model"}


def build_fragment(
    obtained: Obtained, catalog: Mapping[str, tuple[Column, ...]], context: Context
) -> Fragment:
    return _Builder(obtained, catalog, context).build()


class _Builder:
    def __init__(
        self, obtained: Obtained, catalog: Mapping[str, tuple[Column, ...]], context: Context
    ) -> None:
        self._obtained, self._catalog, self._root = obtained, catalog, context.root
        self._nodes = dict(sorted(obtained.manifest.resources().items()))
        self._code, self._origins = Code(obtained), Origins(obtained)
        adapter, project = obtained.manifest.metadata.adapter_type, obtained.project
        self._namespace = obtained.profile.namespace if obtained.profile else adapter
        cache = project.state_folder(context.state) / "reads.json" if project else None
        self._compiled = CompiledReads(adapter, cache)
        self._assets = {
            id: self._asset(node)
            for id, node in self._nodes.items()
            if node.resource_type in _ASSETS
        }
        self._tables = {asset.id for asset in self._assets.values()}
        self._undeclared: dict[str, Asset] = {}
        self._findings: list[Finding] = []

    def build(self) -> Fragment:
        edges = [edge for id in self._assets for edge in self._edges(self._nodes[id])]
        recipes = [recipe for id in self._assets if (recipe := self._recipe(self._nodes[id]))]
        tests = [node for node in self._nodes.values() if node.resource_type == "test"]
        checks = [check for test in tests for check in self._checks(test)]
        self._compiled.save()
        if self._obtained.caveat and self._obtained.project:
            file = relative(self._obtained.project.folder / PROJECT_FILE, self._root)
            self._findings.append(Finding("uncompiled", self._obtained.caveat, None, Origin(file)))
        kinds = Counter(node.resource_type for node in self._nodes.values())
        counts = ", ".join(count(kinds[kind], kind) for kind in (*_ASSETS, "test") if kinds[kind])
        target = f"target {self._obtained.profile.target}, " if self._obtained.profile else ""
        return Fragment(
            assets=(*self._assets.values(), *self._undeclared.values()),
            edges=tuple(edges),
            checks=tuple(checks),
            recipes=tuple(recipes),
            findings=tuple(self._findings),
            summary=f"{counts or 'no models'}; {target}{self._obtained.how}",
        )

    def _asset(self, node: Node) -> Asset:
        if node.resource_type == "exposure":
            ref = Ref("exposure", (node.package_name, node.name), exact=True)
            name, kind = node.name, _EXPOSURE_KINDS.get(node.type, node.type) or "dashboard"
        elif node.materialized == "ephemeral":
            # It has no table, and so may share a name with one.
            ref = Ref("dbt", node.table, exact=True)
            name, kind = ref.name, "ephemeral"
        else:
            ref = Ref(self._namespace, node.table)
            name, kind = ref.name, _KINDS.get(node.materialized, "table")
        aliases = [Ref("dbt", tuple(node.unique_id.split(".")))]
        if node.version is not None and node.version == node.latest_version:
            aliases.append(Ref("dbt", (node.resource_type, node.package_name, node.name)))
        documented = tuple(Column(c.name, c.data_type) for c in node.columns.values())
        history = self._history(node)
        return Asset(
            ref=ref,
            name=name,
            kind="" if node.resource_type == "source" else kind,
            origin=self._origins.of(node, node.source_name, node.name),
            defined=node.resource_type != "source",
            aliases=tuple(aliases),
            owners=owners_of(node, self._obtained.manifest),
            tags=tuple(sorted({*node.tags, *(node.config.get("tags") or ())})),
            columns=self._catalog.get(node.unique_id) or documented,
            description=scrub(node.description),
            history=False if node.materialized in _REPLACED else bool(history) or None,
            may_be_empty=node.resource_type == "seed" and self._is_header_only(node),
            external=node.is_external,
            note=history or ("it is a dbt source" if node.resource_type == "source" else ""),
        )

    def _history(self, node: Node) -> str:
        """Why its rows cannot be made again; empty if they can."""
        if node.resource_type == "snapshot":
            return "it is a dbt snapshot"
        # Set for a whole folder, `full_refresh` reaches tables and views, which it does not affect.
        if node.resource_type != "model" or node.materialized in _REPLACED:
            return ""
        if node.config.get("full_refresh") is False:
            return "it has full_refresh: false"
        if self._only_appends(node) and not re.search(
            r"is_incremental|\bthis\b", self._code.text(node)
        ):
            return "each run appends to the rows it has"
        return ""

    def _only_appends(self, node: Node) -> bool:
        strategy = node.config.get("incremental_strategy") or "default"
        keyed = node.config.get("unique_key") or node.config.get("pre-hook")
        appends = strategy == "append" or (strategy in ("default", "merge") and not keyed)
        return node.materialized == "incremental" and appends

    def _is_header_only(self, seed: Node) -> bool:
        file = self._root / (self._origins.of(seed).file or "")
        return (
            file.is_file()
            and file.stat().st_size < 100_000
            and b"\n" not in file.read_bytes().strip()
        )

    def _edges(self, node: Node) -> Iterator[Edge]:
        asset = self._assets[node.unique_id]
        parents = self._parents(node)
        for id in parents:
            yield Edge(self._assets[id].id, asset.id, origin=asset.origin)
        if node.resource_type not in ("model", "snapshot"):
            return
        # The compiled SQL also holds that of the ephemeral models, and the sources' locations.
        inlined = self._parents(node, through_ephemeral=True)
        declared = {self._assets[id].id for id in (*inlined, node.unique_id)}
        tables, files = self._compiled.of(node)
        schema = "main" if self._namespace.startswith("duckdb") else node.schema_
        for name in tables:
            ref = Ref(self._namespace, qualify(name, node.database, schema))
            # A bare name that is none of the project's tables may be the parser's mistake.
            if ref.id not in declared and (len(name) > 1 or ref.id in self._tables):
                if ref.id not in self._tables:
                    self._undeclared.setdefault(ref.id, Asset(ref, ref.name, origin=asset.origin))
                yield Edge(ref.id, asset.id, origin=asset.origin)
        for location in () if any(self._nodes[id].is_external for id in inlined) else files:
            profile = self._obtained.profile
            if profile and "://" not in location and not Path(location).is_absolute():
                location = relative(profile.cwd / location, self._root)
            ref = path_ref(location)
            self._undeclared.setdefault(ref.id, Asset(ref, location, "path", asset.origin))
            yield Edge(ref.id, asset.id, origin=asset.origin)

    def _parents(self, node: Node, *, through_ephemeral: bool = False) -> list[str]:
        """The assets that a node depends on, looking through metrics and the like."""
        found, seen, todo = [], set[str](), list(node.depends_on.nodes)
        while todo:
            if (id := todo.pop()) in seen:
                continue
            seen.add(id)
            parent = self._nodes.get(id)
            if parent is None:
                if node.resource_type != "test" and not through_ephemeral:
                    asset = self._assets[node.unique_id]
                    message = f"{asset.name} depends on {id}, which is disabled or missing."
                    self._findings.append(Finding("unresolved", message, asset.id, asset.origin))
                continue
            if id in self._assets:
                found.append(id)
            if id not in self._assets or (through_ephemeral and parent.materialized == "ephemeral"):
                todo += parent.depends_on.nodes
        return sorted(found)

    def _recipe(self, node: Node) -> Recipe | None:
        # A model with no code is another project's, which this one only refers to.
        if node.resource_type != "seed" and not (node.resource_type == "model" and node.raw_code):
            return None
        asset = self._assets[node.unique_id]
        contents: Contents = "loaded" if node.resource_type == "seed" else "derived"
        if node.materialized == "incremental":
            contents = "incremental"
        return Recipe(
            asset=asset.id,
            action="inline" if asset.kind == "ephemeral" else "dbt",
            fingerprint=self._code.fingerprint(node),
            origin=asset.origin,
            contents=contents,
            node=node.unique_id,
            selector=".".join(node.fqn),
        )

    def _checks(self, test: Node) -> Iterator[Check]:
        parents = self._parents(test)
        if not set(test.depends_on.nodes) <= self._nodes.keys():
            return
        subject = self._subject(test, parents)
        tested = self._nodes[subject] if subject else test
        # A test of an ephemeral model runs that model's SQL, and so reads what it reads.
        reads = tuple(self._assets[id].id for id in self._parents(test, through_ephemeral=True))
        for id in [subject] if subject else parents:
            yield Check(
                asset=self._assets[id].id,
                name=test.name,
                action="dbt",
                fingerprint=self._code.fingerprint(test),
                origin=self._origins.of(test, tested.source_name, tested.name, test.column_name),
                reads=reads,
                node=test.unique_id,
                severity="warn" if str(test.config.get("severity")).lower() == "warn" else "error",
                where=scrub(test.config.get("where") or "") or None,
                warn_if=str(test.config.get("warn_if") or "!= 0"),
                error_if=str(test.config.get("error_if") or "!= 0"),
            )

    def _subject(self, test: Node, parents: list[str]) -> str | None:
        """The node that a generic test is declared on. dbt does not record it for a source."""
        if test.attached_node in parents:
            return test.attached_node
        model = str(test.test_metadata.get("kwargs", {}).get("model", ""))
        named = fold(tuple(re.findall(r"""['"]([^'"]+)['"]""", model)))
        nodes = (self._nodes[id] for id in parents)
        return next((n.unique_id for n in nodes if fold((n.source_name, n.name)) == named), None)
