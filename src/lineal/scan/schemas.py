"""Tell each source the columns of the tables that it reads, and does not make."""

from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cache

from sqlalchemy import Connection

from lineal.graph.identity import same_as
from lineal.model.assets import Asset, Schema
from lineal.model.errors import UnreachableError
from lineal.model.fragments import Fragment
from lineal.model.kinds import is_inspected
from lineal.model.names import Name
from lineal.store.graph import GraphReader
from lineal.store.sightings import read_sightings
from lineal.warehouses.base import Warehouse
from lineal.warehouses.locate import Warehouses


class KnownSchemas:
    """From the source that makes a table, or else the warehouse, or else as it was last seen.

    `stored` are the sources whose stored fragments count until they are read again.
    """

    def __init__(
        self, connection: Connection, warehouses: Warehouses, stored: Collection[str]
    ) -> None:
        self.fragments: dict[str, Fragment] = {}
        self._connection, self._warehouses, self._stored = connection, warehouses, set(stored)
        self._catalog = cache(_catalog)
        self._by_leaf: dict[str, dict[str, list[Asset]]] = {}
        self._listed: dict[str, dict[str, frozenset[Name]]] = {}
        self._answers: dict[str, dict[Asset, Schema]] = {}

    def asked_by(self, source: str) -> Callable[[Asset], Schema]:
        answers = self._answers[source] = {}

        def schema(table: Asset) -> Schema:
            if table not in answers:
                answers[table] = self._schema(table, source)
            return answers[table]

        return schema

    def listed_for(self, source: str) -> Callable[[str], frozenset[Name]]:
        listed = self._listed[source] = {}

        def tables(namespace: str) -> frozenset[Name]:
            if namespace not in listed:
                listed[namespace] = self._tables(namespace, source)
            return listed[namespace]

        return tables

    def _tables(self, namespace: str, asker: str) -> frozenset[Name]:
        found = [a for id, fresh in self.fragments.items() if id != asker for a in fresh.assets]
        found += GraphReader(self._connection).mentions_in(namespace, self._stored - {asker})
        return frozenset(
            one.ref.parts for one in found if one.ref.namespace == namespace and one.kind == "table"
        )

    def take(self, source: str, fragment: Fragment) -> None:
        self.fragments[source] = fragment
        by_leaf = self._by_leaf[source] = defaultdict(list)
        for asset in fragment.assets:
            if asset.columns:
                by_leaf[asset.ref.leaf].append(asset)
        if fragment.only is None:
            self._stored.discard(source)

    def have_changed_for(self, source: str) -> bool:
        if self.fragments.keys() == {source}:
            return False
        if any(self._tables(place, source) != was for place, was in self._listed[source].items()):
            return True
        answers = self._answers[source].items()
        return any(self._schema(table, source) != schema for table, schema in answers)

    def _schema(self, table: Asset, asker: str) -> Schema:
        named = self._described(table.ref.leaf, asker)
        described = same_as(table, named)
        if all(one.partial for one in described):
            described += same_as(replace(table, recorded=True), filter(is_inspected, named))
        best = min(described, key=lambda one: (one.partial, not one.defined, one.id), default=table)
        warehouse = self._warehouses.of(table)
        if warehouse is None or (best.defined and not best.partial):
            return best.schema
        key = warehouse.key(table.ref.parts)
        if key in self._catalog(warehouse):
            return self._catalog(warehouse)[key]
        seen = read_sightings(self._connection, warehouse.namespace, [key])
        return Schema.of(seen[key].columns) if seen else best.schema

    def _described(self, leaf: str, asker: str) -> list[Asset]:
        found = [
            a for id, fresh in self._by_leaf.items() if id != asker for a in fresh.get(leaf, ())
        ]
        if others := self._stored - {asker}:
            for id, asset in GraphReader(self._connection).mentions(leaf, others):
                reread = self.fragments[id].only or () if id in self.fragments else ()
                is_told = not asset.observed or is_inspected(asset)
                if asset.columns and is_told and asset.origin.file not in reread:
                    found.append(asset)
        return found


def _catalog(warehouse: Warehouse) -> dict[str, Schema]:
    try:
        return warehouse.schemas()
    except UnreachableError:
        return {}  # The scan says so when it comes to look at the tables.
