"""Turn rows of Databricks' lineage tables into edges that are observed."""

from dataclasses import replace
from typing import NamedTuple

from lineal.graph.naming import storage_named
from lineal.model.assets import Asset, ColumnEdge, Edge, EdgeKind, Finding, Origin
from lineal.model.fragments import Fragment
from lineal.model.names import split_name
from lineal.sources.databricks.names import (
    mention,
    notebook_at,
    ref_by_id,
    ref_by_name,
    table_called,
    without_credentials,
)

_KINDS = {
    "JOB": "job",
    "NOTEBOOK": "notebook",
    "PIPELINE": "pipeline",
    "DBSQL_QUERY": "query",
    "DBSQL_DASHBOARD": "legacy_dashboard",
    "DASHBOARD_V3": "lakeview_dashboard",
}
# As people write them.
_ALIKE = {"DLT_PIPELINE": "PIPELINE", "QUERY": "DBSQL_QUERY", "DASHBOARD": "DASHBOARD_V3"}


class Access(NamedTuple):
    """A row, under the system tables' names. What it does not say is empty."""

    entity_type: str = ""
    entity_id: str = ""
    source_table_full_name: str = ""
    source_path: str = ""
    source_type: str = ""
    target_table_full_name: str = ""
    target_path: str = ""
    target_type: str = ""
    source_column_name: str = ""
    target_column_name: str = ""


class Accesses:
    def __init__(self) -> None:
        self._assets: dict[str, Asset] = {}
        self._ids: dict[tuple[str, ...], str | None] = {}
        self._edges: dict[tuple[str, str, EdgeKind, str | None], Origin] = {}
        self._columns: dict[tuple[str, str, str, str], Origin] = {}
        self._unknown: dict[tuple[str, Origin], None] = {}

    def add(self, row: Access, origin: Origin) -> None:
        source, target = self._data(row[2:5], origin), self._data(row[5:8], origin)
        if source is None and target is None:
            return
        by = self._entity(row.entity_type.upper(), row.entity_id, origin)
        if source and target:
            self._edges.setdefault((source, target, "feeds", by), origin)
            if row.source_column_name and row.target_column_name:
                key = source, row.source_column_name, target, row.target_column_name
                self._columns.setdefault(key, origin)
        elif source and by is None:
            by = self._readers(source, origin)
        if by and source:
            is_shown = self._assets[by].kind.endswith("dashboard")
            self._edges.setdefault((source, by, "feeds" if is_shown else "reads", None), origin)
        if by and target:
            self._edges.setdefault((by, target, "writes", None), origin)

    def fragment(self) -> Fragment:
        traced = {(source, target) for source, _, target, _ in self._columns}
        edges = (
            Edge(*key, origin, "columns" if key[:2] in traced else "table", "observed")
            for key, origin in self._edges.items()
        )
        columns = (
            ColumnEdge(*key, "direct", key[1], origin, "observed")
            for key, origin in self._columns.items()
        )
        findings = (
            Finding(
                "unresolved",
                f"The entity_type {type} is none of {', '.join(_KINDS)}. It counts as a query.",
                None,
                origin,
            )
            for type, origin in self._unknown
        )
        assets = tuple(self._assets.values())
        return Fragment(assets, tuple(edges), tuple(columns), findings=tuple(findings))

    def _data(self, said: tuple[str, ...], origin: Origin) -> str | None:
        if said not in self._ids:
            self._ids[said] = self._new_data(said[0], said[1], said[2].upper(), origin)
        return self._ids[said]

    def _new_data(self, name: str, path: str, type: str, origin: Origin) -> str | None:
        if name.startswith("/") or ":/" in name:
            name, path = "", name
        table = None
        if name and all(parts := split_name(name)):
            table = self._add(table_called(parts, "view" if type.endswith("VIEW") else "", origin))
        if not path or (table and type != "PATH"):
            return table
        named = storage_named(without_credentials(path))
        # As recorded, it gives way to the spelling that code has.
        place = self._add(replace(named.mention(), origin=origin))
        if table:
            self._edges.setdefault((place, table, "feeds", None), origin)
        return place

    def _entity(self, type: str, id: str, origin: Origin) -> str | None:
        key = type, id
        if key not in self._ids:
            self._ids[key] = self._add(self._new_entity(type, id, origin)) if type and id else None
        return self._ids[key]

    def _new_entity(self, type: str, id: str, origin: Origin) -> Asset:
        kind = _KINDS.get(_ALIKE.get(type, type))
        if kind is None:
            self._unknown[type, origin] = None
            asset = mention("query", f"{type.lower()}/{id}", origin)
            return replace(asset, name=f"{type.lower()} {id}", recorded=True)
        # An export may have been joined to the notebooks' paths.
        if kind == "notebook" and "/" in id:
            return notebook_at(id, origin)
        return replace(mention(kind, id, origin), recorded=True)

    def _readers(self, source: str, origin: Origin) -> str:
        """Stands for clients that have no id. One for each table, so that it joins no two."""
        name = f"queries on {self._assets[source].name}"
        ref, called = ref_by_id("query", f"on/{source}"), ref_by_name("query", name)
        return self._add(Asset(ref, name, "query", origin, aliases=(called,), recorded=True))

    def _add(self, asset: Asset) -> str:
        if asset.id not in self._assets or asset.kind == "view":
            self._assets[asset.id] = asset
        return asset.id
