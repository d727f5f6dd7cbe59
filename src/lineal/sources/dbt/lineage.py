"""The edges between a project's assets: those that dbt declares, and those that its SQL shows."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

from lineal.clients.dbt.manifest import Node
from lineal.files.folders import relative
from lineal.graph.naming import location_ref
from lineal.model.assets import Asset, ColumnEdge, Edge, Finding, Origin, Schema, Traced, weakest
from lineal.model.names import Name, Ref, qualify
from lineal.sources.base import Context
from lineal.sources.columns import column_edges, column_findings, traced
from lineal.sources.dbt.columns import Model, trace_models
from lineal.sources.dbt.models import UNPLACED, Compiled
from lineal.sources.dbt.obtain import Obtained
from lineal.sources.dbt.origins import Origins
from lineal.sources.dbt.seeds import header_of
from lineal.sql.columns.flows import Place
from lineal.sql.columns.inputs import Outside
from lineal.sql.columns.links import Links
from lineal.sql.essence import INLINED
from lineal.warehouses.files import file_schema

# A node's parents; with `through_ephemeral=True`, also theirs where they are ephemeral.
Parents = Callable[..., list[str]]


class Lineage:
    """`assets` are by dbt's unique id. They are given the columns that their SQL shows."""

    def __init__(
        self,
        obtained: Obtained,
        nodes: Mapping[str, Node],
        assets: dict[str, Asset],
        parents: Parents,
        origins: Origins,
        context: Context,
    ) -> None:
        self._obtained, self._nodes, self._assets = obtained, nodes, assets
        self._parents, self._origins, self._context = parents, origins, context
        self._node_of = {asset.id: nodes[id] for id, asset in assets.items()}
        self._file_schema, self._header = cache(file_schema), cache(header_of)
        self.undeclared: dict[str, Asset] = {}
        self.edges: list[Edge] = []
        self.column_edges: list[ColumnEdge] = []
        self.findings: list[Finding] = []

    def trace(self, compiled: Mapping[str, Compiled], dialect: str) -> None:
        inputs = {id: self._inputs(self._nodes[id], one, compiled) for id, one in compiled.items()}
        models = {
            self._assets[id].id: Model(self._nodes[id], one, _tables(inputs[id]))
            for id, one in compiled.items()
            if one.query
        }
        traces = trace_models(
            models, dialect, Outside(self.table, self.file), self._context.progress
        )
        for id, asset in self._assets.items():
            node, links = self._nodes[id], Links(is_blind=True)
            schema = self.table((asset.id,)) if node.resource_type == "seed" else Schema()
            if id in compiled and asset.id in traces:
                links, schema = traces[asset.id]
                self._add_columns(node, compiled[id], links, inputs[id])
            elif id in compiled:
                message = f"Its compiled SQL was not read for columns: {compiled[id].problem}."
                self.findings.append(Finding("unparsed", message, asset.id, asset.origin, True))
            self._add_edges(node, links, inputs.get(id, {}))
            self._assets[id] = _described(asset, schema)

    def table(self, name: Name) -> Schema:
        """A seed's header, or what the warehouse or another source has, or else dbt's own."""
        node = self._node_of.get(name[0])
        asset = self._assets[node.unique_id] if node else self.undeclared.get(name[0])
        if asset is None:
            return Schema()
        seen = self._context.schema(
            Asset(asset.ref, asset.name, asset.kind, external=asset.external)
        )
        known = seen if seen.complete or not asset.columns else asset.schema
        if not node or node.resource_type != "seed":
            return known
        file = self._context.root / (asset.origin.file or "")
        if not known.complete:
            read = self._file_schema(file)
            return read if read.complete else known
        # The table is as the last `dbt seed` left it, and the file may have changed since.
        names = self._header(file, str(node.config.get("delimiter") or ","))
        types = dict(zip(map(str.lower, known.names), known.types, strict=True))
        if not names or [name.lower() for name in names] == list(types):
            return known
        return Schema(names, tuple(types.get(name.lower()) for name in names), True)

    def file(self, path: str, script: str) -> Schema:
        location = self._location(path)
        return Schema() if "://" in path else self._file_schema(self._context.root / location)

    def _inputs(
        self, node: Node, compiled: Compiled, every: Mapping[str, Compiled]
    ) -> dict[Place, str]:
        """The asset that each table and file in a model's SQL is."""
        # The compiled SQL also holds that of the ephemeral models, and the sources' locations.
        inlined = [self._nodes[id] for id in self._parents(node, through_ephemeral=True)]
        own, inputs = self._assets[node.unique_id], dict[Place, str]()
        namespace = self._obtained.namespace
        for name in compiled.tables:
            schema = "main" if namespace.startswith("duckdb") else node.schema_
            ref = Ref(namespace, qualify(name, node.database, schema))
            if self._obtained.is_sketch:
                # A name may be short because the rest is not known, and then it is whole.
                short = Ref(namespace, tuple(part for part in name if part != UNPLACED))
                if name[1:] and short.id in self._node_of:
                    inputs[name] = short.id
                    continue
            # A bare name that is none of the project's tables may be the parser's mistake.
            if ref.id in self._node_of or len(name) > 1:
                inputs[name] = ref.id
                if ref.id not in self._node_of:
                    self.undeclared.setdefault(ref.id, Asset(ref, ref.name, origin=own.origin))
        external = [parent for parent in inlined if parent.is_external]
        for path in compiled.files:
            holders = [one for one in external if path in one.files or not external[1:]]
            if holders:
                inputs[path] = self._assets[holders[0].unique_id].id
            elif not external:
                ref = location_ref(location := self._location(path))
                inputs[path] = self.undeclared.setdefault(
                    ref.id, Asset(ref, location, "path", own.origin)
                ).id
        for parent in inlined:
            if parent.materialized == "ephemeral" and getattr(
                every.get(parent.unique_id), "query", None
            ):
                for alias in (parent.name, parent.table[-1]):
                    inputs[f"{INLINED}{alias}".lower(),] = self._assets[parent.unique_id].id
        return inputs

    def _location(self, path: str) -> str:
        profile = self._obtained.profile
        if profile and "://" not in path and not Path(path).is_absolute():
            return relative(profile.cwd / path, self._context.root)
        return path

    def _add_edges(self, node: Node, links: Links, inputs: Mapping[Place, str]) -> None:
        asset = self._assets[node.unique_id]
        known: dict[str, Traced] = {}
        for place, id in inputs.items():
            one = traced(links, place if isinstance(place, str) else (id,))
            known[id] = weakest(one, known.get(id, one))
        inlined = self._parents(node, through_ephemeral=True) if inputs else []
        declared = {self._assets[id].id for id in (*inlined, node.unique_id)}
        sources = [self._assets[id].id for id in self._parents(node)]
        for id in (*sources, *(id for id in known if id not in declared)):
            self.edges.append(
                Edge(id, asset.id, origin=asset.origin, traced=known.get(id, "table"))
            )

    def _add_columns(
        self, node: Node, compiled: Compiled, links: Links, inputs: Mapping[Place, str]
    ) -> None:
        asset, lines = self._assets[node.unique_id], compiled.lines
        first = self._origins.first_line(node)

        def at(line: int) -> Origin:
            is_known = first and 0 < line <= len(lines)
            return (
                Origin(asset.origin.file, first + lines[line - 1] - 1) if is_known else asset.origin
            )

        def id_of(place: Place) -> str | None:
            return inputs.get(place) if isinstance(place, str) else place[0]

        self.column_edges += column_edges(links, asset.id, id_of, at)
        # In messages, tables stand by their ids.
        names = {id: self._name(id) for id in sorted(set(inputs.values()), key=len, reverse=True)}
        for finding in column_findings(links, asset.id, at):
            message = finding.message
            for id, name in names.items():
                message = message.replace(id, name)
            self.findings.append(replace(finding, message=message))

    def _name(self, id: str) -> str:
        node = self._node_of.get(id)
        return (self._assets[node.unique_id] if node else self.undeclared[id]).name


def _tables(inputs: Mapping[Place, str]) -> dict[Name, str]:
    return {place: id for place, id in inputs.items() if not isinstance(place, str)}


def _described(asset: Asset, schema: Schema) -> Asset:
    """With the columns that its SQL gives. dbt's catalog or the YAML adds types."""
    if not schema.names or (asset.schema.complete and not schema.complete):
        return asset
    documented = {column.name.lower(): column for column in asset.columns}
    columns = [
        replace(column, type=own.type)
        if (own := documented.pop(column.name.lower(), None)) and own.type
        else column
        for column in schema.columns
    ]
    more = () if schema.complete else documented.values()
    return replace(asset, columns=(*columns, *more), partial=not schema.complete)
