"""Open a dbt project on a copy of its database."""

import json
import re
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from lineal.clients.dbt.command import Dbt
from lineal.clients.dbt.manifest import Node, read_manifest
from lineal.fuzz.inputs import add_input, local_name
from lineal.fuzz.pipeline import Input, Model, Pipeline, Relation, Test, first_words
from lineal.fuzz.scope import Scope
from lineal.graph.order import units
from lineal.model.errors import QueryError
from lineal.model.secrets import scrub
from lineal.warehouses.sandbox import Sandbox
from lineal.warehouses.tables import kind_of, quoted

_PARSED = "partial_parse.msgpack"
# Here a source is a path that is given to a function, and no table can take its place.
_AS_PATH = re.compile(r"(read_\w+|_scan|_read)\s*\(\s*\[?\s*\{\{-?\s*source\b", re.I)
_NO_TABLE = ("ephemeral", "table_function")


def open_dbt(scope: Scope, dbt: Dbt, sandbox: Sandbox) -> Pipeline:
    target = sandbox.folder / "target"
    target.mkdir()
    # What an earlier dbt parsed saves this one most of its start.
    for earlier in (dbt.project.target_folder, dbt.folder):
        with suppress(OSError):
            shutil.copyfile(earlier / _PARSED, target / _PARSED)
    arguments = replace(dbt, folder=target).arguments("run")
    errors = sandbox.open_with_dbt(
        [*arguments, "--full-refresh", "--select", "fqn:*", "--threads", "1"]
    )
    pipeline = _Reader(scope, sandbox, target).read(dbt.project.tests_folder / "lineal")
    if dbt.project.settings.get("data_tests") or dbt.project.settings.get("tests"):
        pipeline.test_config = "{{ config(severity='error', error_if='!= 0') }}\n"
    pipeline.notes += (f"An on-run-start hook failed: {scrub(error)}" for error in errors)
    return pipeline


class _Reader:
    def __init__(self, scope: Scope, sandbox: Sandbox, target: Path) -> None:
        self._scope, self._sandbox = scope, sandbox
        manifest = read_manifest(target / "manifest.json")
        self._project, self._nodes = manifest.metadata.project_name, manifest.resources()
        self._catalog = sandbox.query("select current_database()")[0][0]
        by_alias = {
            ".".join(alias.parts): asset
            for asset in scope.assets.values()
            for alias in asset.aliases
            if alias.namespace == "dbt"
        }
        self._assets = {id: by_alias[id] for id in sorted(self._nodes) if id in by_alias}

    def read(self, tests_folder: Path) -> Pipeline:
        pipeline = self._pipeline = Pipeline(tests_folder, is_dbt=True)
        built = {self._assets[node.unique_id].id: node for node in self._of("snapshot", "model")}
        # A source may be the table of a seed or a model. Tests then read it as dbt's order needs.
        taken = set(built)
        for node in (*self._of("seed"), *self._of("source")):
            id = self._assets[node.unique_id].id
            if id not in taken:
                taken |= set() if node.is_external else {id}
                self._add_input(node)
        parents = {id: self._reads(node) | self._scope.parents[id] for id, node in built.items()}
        fed = {one.relation.id for one in pipeline.inputs}
        for id in (id for unit in units(parents) for id in unit):
            model = self._model(built[id], frozenset(parents[id] - {id}))
            if not model.parents & fed and self._loads_files(model):
                self._add_input(built[id])
                fed.add(id)
            else:
                pipeline.models.append(model)
                fed |= {id} if model.parents & fed else set()
        for _, node in sorted(self._nodes.items()):
            if node.resource_type == "test" and set(node.depends_on.nodes) <= self._nodes.keys():
                self._add_test(node)
        return pipeline

    def _of(self, *types: str) -> list[Node]:
        return [node for id in self._assets if (node := self._nodes[id]).resource_type in types]

    def _reads(self, node: Node) -> set[str]:
        return {self._assets[id].id for id in node.depends_on.nodes if id in self._assets}

    def _relation(self, node: Node) -> Relation:
        asset, table = self._assets[node.unique_id], local_name(node.table, self._catalog)
        return Relation(asset.id, asset.name, table, node.materialized == "view")

    def _add_input(self, node: Node) -> None:
        relation, setup = replace(self._relation(node), is_view=False), tuple[str, ...]()
        readers = [one for one in self._nodes.values() if node.unique_id in one.depends_on.nodes]
        try:
            if node.is_external:
                if not readers or any(_AS_PATH.search(one.raw_code) for one in readers):
                    return
                relation, setup = self._stand_in(node, relation)
            elif node.resource_type == "model" or (
                node.resource_type == "seed" and not kind_of(self._sandbox.query, node.table)
            ):
                self._sandbox.run(f"create schema if not exists {quoted(*node.table[:-1])}")
                self._sandbox.run_node(node.unique_id)
            elif not readers and not kind_of(self._sandbox.query, node.table):
                return
            reloaded = node.is_external or node.resource_type == "model"
            input = Input(relation, self._reference(node), setup, reloaded)
            add_input(self._pipeline, self._sandbox, input)
        except QueryError as error:
            self._pipeline.not_covered[relation.name] = f"it cannot be read: {first_words(error)}"

    def _stand_in(self, node: Node, relation: Relation) -> tuple[Relation, tuple[str, ...]]:
        """A table with the rows of a source's files, which models and tests then read instead."""
        location = self._sandbox.location(node.unique_id)
        table = (f"lineal_files_{node.source_name}", node.table[-1])
        setup = (
            f"create schema if not exists {quoted(table[0])}",
            f"create or replace table {quoted(*table)} as select * from {location}",
        )
        self._sandbox.run(*setup)
        self._sandbox.relocate(node.unique_id, (self._catalog, *table))
        return replace(relation, table=table), tuple(map(scrub, setup))

    def _loads_files(self, model: Model) -> bool:
        parents = (self._scope.assets[id] for id in model.parents)
        reads_files = any(asset.kind == "path" or asset.external for asset in parents)
        return reads_files and bool(model.outputs) and not model.not_covered

    def _model(self, node: Node, parents: frozenset[str]) -> Model:
        relation, why = self._relation(node), ""
        if node.resource_type == "snapshot":
            why = "it is a snapshot, which `dbt run` does not run"
        elif node.language != "sql":
            why = "it is a Python model, which could write outside the copy"
        elif not node.raw_code:
            why = "it belongs to another project"
        outputs = () if node.materialized in _NO_TABLE else (relation,)
        job = "" if node.materialized == "ephemeral" else node.unique_id
        return Model(relation.id, relation.name, parents, outputs, job, not_covered=why)

    def _add_test(self, node: Node) -> None:
        reads = self._reads(node)
        test = Test(node.name, frozenset(reads), node.unique_id, only_warns=node.only_warns)
        self._pipeline.tests.append(test)
        kind, column = node.test_metadata.get("name"), node.column_name.strip('"')
        field = str(node.test_metadata.get("kwargs", {}).get("field", "")).strip('"')
        if kind == "unique" and len(reads) == 1:
            self._pipeline.keys.add((min(reads), column))
        elif kind == "relationships" and len(reads) == 2:
            # Which of the two it is declared on is not recorded for a source. The data will tell.
            for child, parent in (sorted(reads), sorted(reads, reverse=True)):
                self._pipeline.references.add(((child, column), (parent, field)))

    def _reference(self, node: Node) -> str:
        if node.resource_type == "source":
            return f"{{{{ source({_text(node.source_name)}, {_text(node.name)}) }}}}"
        names = (
            [node.name] if node.package_name == self._project else [node.package_name, node.name]
        )
        version = f", v={json.dumps(node.version)}" if node.version is not None else ""
        return f"{{{{ ref({', '.join(map(_text, names))}{version}) }}}}"


def _text(name: str) -> str:
    """A string in Jinja."""
    return f"'{name}'" if re.fullmatch(r"[\w .-]+", name) else json.dumps(name)
