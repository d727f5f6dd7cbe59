"""Read the chosen sources, look at the warehouse, and store it all in one transaction."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from sqlalchemy import Connection

from lineal.config import FILE, load_config
from lineal.model.answers import ScanReport, SourceReport
from lineal.model.assets import Asset, Column
from lineal.model.errors import InputError
from lineal.model.fragments import Fragment, ScannedSource, SourceSpec
from lineal.model.sightings import Sighting, updated
from lineal.model.stamps import now
from lineal.scan.selection import Selection, Selector
from lineal.sources.base import Context, Source, installed_sources
from lineal.sources.declared import SPEC as DECLARED
from lineal.sources.declared import DeclaredSource, places_digest
from lineal.store.database import Store
from lineal.store.fragments import replace_fragments
from lineal.store.graph import GraphReader
from lineal.store.sightings import read_sightings, sighted_warehouses, write_sightings
from lineal.warehouses.duckdb import DuckDBFile
from lineal.warehouses.locate import locate


class Scanner:
    """`open_store` is called only once there is something to store."""

    def __init__(
        self,
        root: Path,
        state: Path,
        connection: Connection,
        open_store: Callable[[], Store],
        say: Callable[[str], None],
    ) -> None:
        self._root, self._state, self._open_store, self._say = root, state, open_store, say
        stored, self._sighted = GraphReader(connection).sources(), sighted_warehouses(connection)
        self._stored = {source.spec.id: source for source in stored}
        self._config = load_config(root)
        self._types = installed_sources()
        self._selector = Selector(root, self._config, self._types, stored)

    def scan(self, paths: Sequence[str], type: str | None, options: dict[str, str]) -> ScanReport:
        return self._read(self._selector.select(paths, type, options), look_again=True)

    def refresh(self, options: dict[str, str]) -> None:
        """Read again the sources whose files have changed, or that `options` now apply to.

        What tables looked like at the last scan is kept: a recovery is about to compare with it.
        """
        declared = self._stored.get(DECLARED.id)
        was = declared.digest.partition(":")[0] if declared else None
        moved = self._config.sources if was is None else was != places_digest(self._config)
        if moved or not self._stored:
            selection = self._selector.select((), None, options)
            for id in selection.read.keys() & self._stored.keys():
                # A target that was given to the last scan must not quietly become the default one.
                spec, discovered = selection.read[id]
                kept = self._stored[id].spec.options | spec.options
                selection.read[id] = replace(spec, options=kept), discovered
            self._read(selection, look_again=False)
            return
        selection, context = Selection(), self._context(Selection())
        for id, source in self._stored.items():
            reader = self._source(source.spec)
            given = {key: value for key, value in options.items() if key in reader.options}
            spec = replace(source.spec, options=source.spec.options | given)
            if not context.path(spec).exists():
                selection.forget.add(id)
            elif spec != source.spec or reader.digest(spec, context) != source.digest:
                selection.read[id] = (spec, source.discovered)
        if declared is None and (self._root / FILE).exists():
            selection.read[DECLARED.id] = (DECLARED, True)
        if selection.read or selection.forget:
            self._say("The project has changed since the last scan; scanning what changed")
            self._read(selection, look_again=False)

    def _read(self, selection: Selection, *, look_again: bool) -> ScanReport:
        store, context = self._open_store(), self._context(selection)
        read: list[tuple[ScannedSource, Fragment]] = []
        for spec, discovered in selection.read.values():
            source = self._source(spec)
            # Before reading: a file that changes meanwhile must look changed afterwards.
            digest = source.digest(spec, context)
            read.append((ScannedSource(spec, digest, discovered), source.read(spec, context)))
        view = _WarehouseView(context, store, [fragment for _, fragment in read], look_again)
        with store.writing() as connection:
            described = [(source, view.with_columns(fragment)) for source, fragment in read]
            replace_fragments(connection, described, selection.forget)
            for namespace, sightings in view.sightings.items():
                write_sightings(connection, namespace, sightings)
            graph = GraphReader(connection)
            reports = (SourceReport(s.spec.type, s.spec.path, f.summary) for s, f in read)

            def names(written: set[str]) -> tuple[str, ...]:
                assets = graph.assets(set(graph.asset_ids(written).values())).values()
                return tuple(sorted(asset.name for asset in assets))

            return ScanReport(
                tuple(reports),
                *graph.size(),
                findings=tuple(graph.findings()),
                missing=names(view.missing),
                emptied=names(view.emptied),
            )

    def _context(self, selection: Selection) -> Context:
        specs = {id: s.spec for id, s in self._stored.items() if id not in selection.forget}
        specs |= {id: spec for id, (spec, _) in selection.read.items()}
        return Context(
            root=self._root,
            state=self._state,
            config=self._config,
            warehouses=locate(self._root, self._config, specs.values(), self._sighted),
            sources=tuple(specs.values()),
            stored=frozenset(self._stored),
            say=self._say,
        )

    def _source(self, spec: SourceSpec) -> Source:
        if spec.type == DECLARED.type:
            return DeclaredSource()
        if spec.type not in self._types:
            message = f"{spec.path} was scanned as {spec.type}, which is no longer installed."
            raise InputError(message, "Install the package that provides it.")
        return self._types[spec.type]


class _WarehouseView:
    """The fragments' tables as the warehouse has them, or last had them."""

    def __init__(
        self, context: Context, store: Store, fragments: list[Fragment], look_again: bool
    ) -> None:
        self.sightings: dict[str, dict[str, Sighting]] = defaultdict(dict)
        self.missing: set[str] = set()
        self.emptied: set[str] = set()
        self._columns: dict[str, tuple[Column, ...]] = {}
        self._code = {r.asset: r.fingerprint for fragment in fragments for r in fragment.recipes}
        tables: dict[DuckDBFile, dict[str, Asset]] = defaultdict(dict)
        for asset in (asset for fragment in fragments for asset in fragment.assets):
            if warehouse := context.warehouses.of(asset):
                tables[warehouse][asset.id] = asset
        for warehouse, assets in tables.items():
            # Of several names for one table, that with the recipe comes last, and so is kept.
            ordered = sorted(assets.values(), key=lambda asset: asset.id in self._code)
            self._look(warehouse, ordered, store, look_again)

    def with_columns(self, fragment: Fragment) -> Fragment:
        assets = (
            replace(asset, columns=self._columns[asset.id], pinned=True)
            if asset.id in self._columns
            else asset
            for asset in fragment.assets
        )
        return replace(fragment, assets=tuple(assets))

    def _look(self, warehouse: DuckDBFile, assets: list[Asset], store: Store, again: bool) -> None:
        states, time = warehouse.survey({asset.ref.parts for asset in assets}), now()
        keys = {asset.id: warehouse.key(asset.ref.parts) for asset in assets}
        with store.reading() as connection:
            old = read_sightings(connection, warehouse.namespace, set(keys.values()))
        for asset in assets:
            key, state = keys[asset.id], states.get(asset.ref.parts)
            if state is not None and state.columns:
                self._columns[asset.id] = state.columns
                if again or key not in old:
                    seen = updated(old.get(key), state, self._code.get(asset.id, ""), time)
                    self.sightings[warehouse.namespace][key] = seen
            elif key in old:
                self._columns[asset.id] = old[key].columns
            if state is None and asset.ref.parts in states:
                if key in old or asset.id in self._code:
                    self.missing.add(asset.id)
            elif state and state.has_rows is False and key in old and old[key].had_rows:
                self.emptied.add(asset.id)
