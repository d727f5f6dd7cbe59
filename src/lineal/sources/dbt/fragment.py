"""Turn a manifest into a fragment."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping

from lineal.clients.dbt.manifest import Node
from lineal.clients.dbt.project import PROJECT_FILE
from lineal.files.folders import relative
from lineal.model.assets import Asset, Column, Finding, Origin
from lineal.model.fragments import Fragment
from lineal.model.names import Ref, fold
from lineal.model.recipes import Check, Contents, Recipe, Statement
from lineal.model.secrets import scrub
from lineal.model.words import count
from lineal.sources.base import Context
from lineal.sources.cache import Cache
from lineal.sources.dbt.code import Code
from lineal.sources.dbt.freshness import freshness_of
from lineal.sources.dbt.lineage import Lineage
from lineal.sources.dbt.models import read_models
from lineal.sources.dbt.obtain import Obtained
from lineal.sources.dbt.origins import Origins
from lineal.sources.dbt.owners import owners_of
from lineal.sources.dbt.sketch.parsed import ParsedModels
from lineal.sql.text.dialects import dialect_of
from lineal.sql.text.masking import masked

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
    obtained: Obtained, catalog: Mapping[str, tuple[Column, ...]], context: Context, cache: Cache
) -> Fragment:
    return _Builder(obtained, catalog, context).build(cache)


class _Builder:
    def __init__(
        self, obtained: Obtained, catalog: Mapping[str, tuple[Column, ...]], context: Context
    ) -> None:
        self._obtained, self._catalog, self._context = obtained, catalog, context
        self._root = context.root
        self._dialect = dialect_of(obtained.manifest.metadata.adapter_type)
        self._nodes = dict(sorted(obtained.manifest.resources().items()))
        self._code, self._origins = Code(obtained), Origins(obtained)
        self._assets = {
            id: self._asset(node)
            for id, node in self._nodes.items()
            if node.resource_type in _ASSETS
        }
        self._findings: list[Finding] = []
        self._by_table = 0

    def build(self, cache: Cache) -> Fragment:
        lineage = self._lineage(cache)
        recipe_of = self._draft if self._context.drafting else self._recipe
        recipes = [recipe for id in self._assets if (recipe := recipe_of(self._nodes[id]))]
        tests = [node for node in self._nodes.values() if node.resource_type == "test"]
        checks = [check for test in tests for check in self._checks(test)]
        checks += filter(None, (freshness_of(self._nodes[id], a) for id, a in self._assets.items()))
        if self._obtained.caveat and self._obtained.project:
            file = relative(self._obtained.project.folder / PROJECT_FILE, self._root)
            rough = f" Lineage is by table in {count(self._by_table, 'model')}."
            message = self._obtained.caveat + rough * bool(self._by_table)
            self._findings.append(Finding("uncompiled", message, None, Origin(file)))
        kinds = Counter(node.resource_type for node in self._nodes.values())
        counts = ", ".join(count(kinds[kind], kind) for kind in (*_ASSETS, "test") if kinds[kind])
        target = f"target {self._obtained.profile.target}, " if self._obtained.profile else ""
        return Fragment(
            assets=(*self._assets.values(), *lineage.undeclared.values()),
            edges=tuple(lineage.edges),
            column_edges=tuple(lineage.column_edges),
            checks=tuple(checks),
            recipes=tuple(recipes),
            findings=(*self._findings, *lineage.findings),
            summary=f"{counts or 'no models'}; {target}{self._obtained.how}",
        )

    def _lineage(self, cache: Cache) -> Lineage:
        in_sql = [
            node
            for node in self._nodes.values()
            if node.resource_type in ("model", "snapshot") and node.language == "sql"
        ]
        lineage = Lineage(
            self._obtained, self._nodes, self._assets, self._parents, self._origins, self._context
        )
        parsed = ParsedModels(self._obtained.manifest, self._obtained.project)
        render = (lambda _: "") if self._obtained.is_sketch else parsed.sql
        for node in in_sql if self._context.drafting else ():
            # dbt listed the columns of the tables as they are, and not as this code will make them.
            if "get_columns_in_relation" in self._code.text(node):
                node.compiled_code = render(node) or node.compiled_code
        compiled = read_models(in_sql, self._dialect, render, cache, self._context)
        lineage.trace(compiled, self._dialect)
        lacking = [node for node in in_sql if node.raw_code and node.unique_id not in compiled]
        if lacking and not self._obtained.caveat:
            message = (
                f"The manifest has no compiled SQL for {count(len(lacking), 'model')}, so lineage "
                "there is by table. Run `dbt compile`, and scan again."
            )
            origin = self._assets[lacking[0].unique_id].origin
            self._findings.append(Finding("uncompiled", message, None, origin, of_columns=True))
        self._by_table = 0 if self._obtained.is_sketch else len(lacking)
        return lineage

    def _asset(self, node: Node) -> Asset:
        if node.resource_type == "exposure":
            ref = Ref("exposure", (node.package_name, node.name), exact=True)
            name, kind = node.name, _EXPOSURE_KINDS.get(node.type, node.type) or "dashboard"
        elif node.materialized == "ephemeral":
            # It has no table, and so may share a name with one.
            ref = Ref("dbt", node.table, exact=True)
            name, kind = ref.name, "ephemeral"
        else:
            ref = Ref(self._obtained.namespace, node.table)
            name, kind = ref.name, _KINDS.get(node.materialized, "table")
        aliases = [Ref("dbt", tuple(node.unique_id.split(".")))]
        # dbt-ol takes an ephemeral model for a table, and a source's name for its identifier.
        reported = (*node.table[:-1], node.name) if node.resource_type == "source" else node.table
        if kind == "ephemeral" or reported != node.table:
            aliases.append(Ref(self._obtained.namespace, reported))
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
            files=tuple(sorted({self._origins.file(m) for m in self._code.macros(node.raw_code)})),
            column_tags=tuple((c.name, tag) for c in node.columns.values() for tag in c.labels),
            columns=self._catalog.get(node.unique_id) or documented,
            partial=not self._catalog.get(node.unique_id),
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

    def _draft(self, node: Node) -> Recipe | None:
        if node.resource_type in ("source", "exposure"):
            return None
        asset, sql = self._assets[node.unique_id], node.language == "sql" and node.compiled_code
        return Recipe(
            asset=asset.id,
            action="dbt",
            fingerprint=self._code.beyond_sql(node),
            origin=asset.origin,
            statements=(Statement(masked(sql)),) if sql else (),
            dialect=self._dialect,
            node=node.unique_id,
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
                sql=masked(test.compiled_code or "") if self._context.drafting else "",
                node=test.unique_id,
                severity="warn" if test.only_warns else "error",
                where=scrub(str(test.config.get("where") or "")) or None,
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
