"""Look at the tables that a scan found, in the warehouse."""

from collections import defaultdict
from dataclasses import replace

from lineal.model.assets import Asset, Column
from lineal.model.errors import UnreachableError
from lineal.model.fragments import Fragment
from lineal.model.sightings import Shift, Sighting, updated
from lineal.model.stamps import now
from lineal.sources.base import Context
from lineal.store.database import Store
from lineal.store.sightings import read_sightings
from lineal.warehouses.base import Warehouse


class WarehouseView:
    """The fragments' tables as the warehouse has them, or last had them."""

    def __init__(
        self, context: Context, store: Store, fragments: list[Fragment], look_again: bool
    ) -> None:
        self.sightings: dict[str, dict[str, Sighting]] = defaultdict(dict)
        self.shifts: list[Shift] = []
        self.missing: set[str] = set()
        self.emptied: set[str] = set()
        self._columns: dict[str, tuple[Column, ...]] = {}
        self._code = {r.asset: r.fingerprint for fragment in fragments for r in fragment.recipes}
        tables: dict[Warehouse, dict[str, Asset]] = defaultdict(dict)
        for asset in (asset for fragment in fragments for asset in fragment.assets):
            if warehouse := context.warehouses.of(asset):
                tables[warehouse][asset.id] = asset
        for warehouse, assets in tables.items():
            # Of several names for one table, that with the recipe comes last, and so is kept.
            ordered = sorted(assets.values(), key=lambda asset: asset.id in self._code)
            try:
                self._look(warehouse, ordered, store, look_again)
            except UnreachableError as error:
                context.say(f"{error.message}\nIts tables were not looked at. {error.hint}")

    def with_columns(self, fragment: Fragment) -> Fragment:
        """They are a mention of their own, so that what the code says is still there to ask for."""
        seen = {
            id: Asset(
                asset.ref,
                asset.name,
                origin=asset.origin,
                columns=self._columns[id],
                observed=True,
                pinned=True,
                recorded=asset.recorded,
            )
            for asset in (fragment.assets if self._columns else ())
            if (id := asset.id) in self._columns
        }
        return replace(fragment, assets=(*fragment.assets, *seen.values()))

    def _look(self, warehouse: Warehouse, assets: list[Asset], store: Store, again: bool) -> None:
        states, time = warehouse.survey({asset.ref.parts for asset in assets}), now()
        keys = {asset.id: warehouse.key(asset.ref.parts) for asset in assets}
        with store.reading() as connection:
            old = read_sightings(connection, warehouse.namespace, set(keys.values()))
        for asset in assets:
            key, state = keys[asset.id], states.get(asset.ref.parts)
            if state is not None and state.columns:
                self._columns[asset.id] = state.columns
                # Of a table that code builds, that code's scan remembers more than a catalog's.
                if key not in old or (again and not (asset.recorded and old[key].code)):
                    seen = updated(old.get(key), state, self._code.get(asset.id, ""), time)
                    is_first = key not in self.sightings[warehouse.namespace]
                    self.sightings[warehouse.namespace][key] = seen
                    if (
                        is_first
                        and key in old
                        and not state.is_view
                        and old[key].rows != state.rows
                    ):
                        rows = old[key].rows, state.rows
                        self.shifts.append(Shift(asset.id, time, "warehouse", rows=rows))
            elif key in old:
                self._columns[asset.id] = old[key].columns
            if state is None and asset.ref.parts in states:
                if key in old or asset.id in self._code:
                    self.missing.add(asset.id)
            elif state and state.has_rows is False and key in old and old[key].had_rows:
                self.emptied.add(asset.id)
