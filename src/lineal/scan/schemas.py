"""Tell each source the columns of the tables that it reads, and does not make."""

from collections import defaultdict
from collections.abc import Callable, Collection
from functools import cache

from sqlalchemy import Connection

from lineal.graph.identity import same_as
from lineal.model.assets import Asset, Schema
from lineal.model.errors import UnreachableError
from lineal.model.fragments import Fragment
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
        self._answers: dict[str, dict[Asset, Schema]] = {}

    def asked_by(self, source: str) -> Callable[[Asset], Schema]:
        answers = self._answers[source] = {}

        def schema(table: Asset) -> Schema:
            if table not in answers:
                answers[table] = self._schema(table, source)
            return answers[table]

        return schema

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
        answers = self._answers[source].items()
        return any(self._schema(table, source) != schema for table, schema in answers)

    def _schema(self, table: Asset, asker: str) -> Schema:
        described = same_as(table, self._described(table.ref.leaf, asker))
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
                if asset.columns and not asset.observed and asset.origin.file not in reread:
                    found.append(asset)
        return found


def _catalog(warehouse: Warehouse) -> dict[str, Schema]:
    try:
        return warehouse.schemas()
    except UnreachableError:
        return {}  # The scan says so when it comes to look at the tables.
