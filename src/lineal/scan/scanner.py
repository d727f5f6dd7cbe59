"""Read the chosen sources, look at the warehouse, and store it all in one transaction."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from sqlalchemy import Connection

from lineal.clients.datahub.server import TYPE as DATAHUB
from lineal.clients.datahub.server import configured_address
from lineal.config import FILE, load_config
from lineal.files.folders import listing_once
from lineal.model.answers import ScanReport, SourceReport
from lineal.model.assets import Finding, Origin
from lineal.model.errors import InputError
from lineal.model.fragments import Fragment, ScannedSource, SourceSpec
from lineal.model.words import some
from lineal.scan.checkout import Checkout
from lineal.scan.derived import derive
from lineal.scan.garbage import few_collections
from lineal.scan.recorder import StoreRecorder
from lineal.scan.repositories import Repositories
from lineal.scan.schemas import KnownSchemas
from lineal.scan.selection import Selection, Selector
from lineal.scan.warehouse import WarehouseView
from lineal.sources.base import Context, Source, installed_sources
from lineal.sources.declared import SPEC as DECLARED
from lineal.sources.declared import DeclaredSource, places_digest
from lineal.sources.logs import LogSource
from lineal.store.database import Store
from lineal.store.events import EventLog
from lineal.store.fragments import replace_fragments
from lineal.store.graph import GraphReader
from lineal.store.shifts import add_shifts
from lineal.store.sightings import sighted_warehouses, write_sightings
from lineal.warehouses.locate import locate

# Enough for schemas to go from one source to another and back, twice.
_MOST_ROUNDS = 4


def _unread(spec: SourceSpec, error: InputError) -> Fragment:
    """With no digest, so that a recovery reads it again, and stops if it still cannot."""
    message = f"This {spec.type} project was not read. {error.with_hint}"
    finding = Finding("unread", message, None, Origin(spec.path))
    return Fragment(findings=(finding,), summary="not read")


class Scanner:
    """`open_store` is called only once there is something to store.

    With a `checkout`, the store is shared, and the sources of other folders are left as they are.
    """

    def __init__(
        self,
        root: Path,
        state: Path,
        connection: Connection,
        open_store: Callable[[], Store],
        say: Callable[[str], None],
        progress: Callable[[str, int, int], None],
        checkout: Checkout | None = None,
    ) -> None:
        self._root, self._state, self._open_store = root, state, open_store
        self._say, self._progress = say, progress
        stored, self._sighted = GraphReader(connection).sources(), sighted_warehouses(connection)
        self._checkout, self._may_sketch = checkout, True
        self._foreign = checkout.foreign(GraphReader(connection), stored) if checkout else set()
        self._stored = {source.spec.id: source for source in stored}
        # The last parts of the names of the tables whose columns the latest reading gave.
        self._described: set[str] = set()
        self._config = load_config(root)
        self._recorder = StoreRecorder(open_store)
        self._types = installed_sources()
        own = [source for source in stored if source.spec.id not in self._foreign]
        has_events = EventLog(connection).has_any()
        self._selector = Selector(root, self._config, self._types, own, has_events)

    @listing_once()
    def scan(self, paths: Sequence[str], type: str | None, options: dict[str, str]) -> ScanReport:
        selection = self._own(self._selector.select(paths, type, options))
        if self._foreign and not paths:
            self._say(
                f"The shared store keeps what another folder scanned: {self._paths(self._foreign)}."
                " If that is gone for good, `lineal scan --forget PATH` removes it."
            )
        if unused := self._unused(options, [spec for spec, _ in selection.read.values()]):
            self._say(f"{unused} It has no effect.")
        report = self._read(selection, look_again=True)
        if informed := self._better_informed(selection):
            later = self._read(Selection(informed), look_again=False)
            report = replace(
                later, sources=report.sources, missing=report.missing, emptied=report.emptied
            )
        followed = self._follow_git() if type is None else ()
        return replace(report, sources=(*report.sources, *followed))

    def forget(self, paths: Sequence[str], type: str | None) -> ScanReport:
        selector = Selector(self._root, self._config, self._types, [*self._stored.values()], False)
        return self._read(selector.without(paths, type), look_again=False)

    def draft(self, like: Sequence[ScannedSource], moved: Sequence[SourceSpec]) -> None:
        """Read only code, as another workspace with those sources does. No table is looked at."""
        selection = self._selector.like(like, moved)
        store, context = self._open_store(), replace(self._context(selection), drafting=True)
        specs = {id: spec for id, (spec, _) in selection.read.items()}
        with store.reading() as connection:
            fragments = self._fragments(specs, selection, context, connection)
        with store.writing_graph() as connection:
            read = [(ScannedSource(specs[id], "", True), one) for id, one in fragments.items()]
            replace_fragments(connection, read)
            derive(connection, self._root)

    def read_again(self, ids: Sequence[str]) -> None:
        sources = {id: (self._stored[id].spec, self._stored[id].discovered) for id in ids}
        self._read(Selection(sources), look_again=False)

    @listing_once()
    def refresh(self, options: dict[str, str], *, for_question: bool = False) -> None:
        """Read again the sources whose files have changed, or that `options` now apply to.

        What tables looked like at the last scan is kept: a recovery is about to compare with it.
        So is what a URL gave, since a recovery must not wait on another system; but the DataHub
        of `lineal.toml` is read if it never was, or plans would lack it in silence.
        """
        self._may_sketch = for_question
        if for_question:
            self._follow_git()
        self._refresh_files(options)
        # To pass over a target would put the plan on a warehouse that was not meant.
        if unused := self._unused(options, [one.spec for one in self._stored.values()]):
            raise InputError(unused, f"Leave it out. [warehouse] in {FILE} says where SQL runs.")
        catalog = SourceSpec(DATAHUB, configured_address(self._config.datahub))
        if catalog.path and catalog.id not in self._stored:
            self._say("Reading DataHub, which no scan has yet")
            self._read(Selection({catalog.id: (catalog, True)}), look_again=False)

    def _unused(self, options: dict[str, str], specs: Sequence[SourceSpec]) -> str:
        """A sentence on the options that none of these sources takes, if there are any."""
        taken = {key for spec in specs for key in self._source(spec).options}
        unused = [f"--{key.replace('_', '-')}" for key in options if key not in taken]
        types = sorted({spec.type for spec in specs if spec != DECLARED})
        return f"No source here ({', '.join(types)}) takes {' or '.join(unused)}." * bool(unused)

    def _better_informed(self, read: Selection) -> dict[str, tuple[SourceSpec, bool]]:
        """The other sources that lacked the columns of a table which those just read describe."""
        others = {
            id: one
            for id, one in self._stored.items()
            if id not in read.read and id not in self._foreign and not one.spec.is_url
            if one.spec.type in self._types and not getattr(self._source(one.spec), "is_joint", 0)
        }
        if not others:
            return {}
        with self._open_store().reading() as connection:
            doubts = GraphReader(connection).doubts_of_columns()
        lacking = {
            id for id, said in doubts if self._described & set(re.findall(r"\w+", said.lower()))
        }
        context = self._context(Selection())
        return {
            id: (one.spec, one.discovered)
            for id, one in others.items()
            # One that has changed was not asked for, and may be half edited.
            if id in lacking and self._source(one.spec).digest(one.spec, context) == one.digest
        }

    def _follow_git(self) -> tuple[SourceReport, ...]:
        repositories = Repositories(self._root, self._open_store(), self._say)
        return tuple(repositories.follow()) if self._config.git.scan else ()

    def _refresh_files(self, options: dict[str, str]) -> None:
        declared = self._stored.get(DECLARED.id)
        was = declared.digest.partition(":")[0] if declared else None
        moved = self._config.sources if was is None else was != places_digest(self._config)
        if self._foreign and all(
            one.spec.is_url or id in self._foreign for id, one in self._stored.items()
        ):
            raise self._elsewhere(self._foreign)
        if moved or not self._stored:
            selection = self._selector.select((), None, options)
            selection.read = {id: one for id, one in selection.read.items() if not one[0].is_url}
            for id in selection.read.keys() & self._stored.keys():
                # A target that was given to the last scan must not quietly become the default one.
                spec, discovered = selection.read[id]
                kept = self._stored[id].spec.options | spec.options
                selection.read[id] = replace(spec, options=kept), discovered
            self._read(self._own(selection), look_again=False)
            return
        selection, context = Selection(), self._context(Selection())
        for id, source in self._stored.items():
            if source.spec.is_url or id in self._foreign:
                continue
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

    def _own(self, selection: Selection) -> Selection:
        if taken := selection.read.keys() & self._foreign:
            raise self._elsewhere(taken)
        return selection

    def _paths(self, ids: set[str]) -> str:
        return some(sorted({self._stored[id].spec.path for id in ids}))

    def _elsewhere(self, ids: set[str]) -> InputError:
        return InputError(
            f"The shared store has files from `{self._paths(ids)}`, and {self._root} has none.",
            "Run this in a checkout of that project, or give this one a store of its own with "
            "?schema=NAME in LINEAL_STORE. If they are all gone: lineal scan --forget PATH",
        )

    @few_collections()
    def _read(self, selection: Selection, *, look_again: bool) -> ScanReport:
        store, context = self._open_store(), self._context(selection)
        specs = {id: spec for id, (spec, _) in selection.read.items()}
        logs = [id for id, spec in specs.items() if isinstance(self._source(spec), LogSource)]
        with store.reading() as connection:
            others = {id: spec for id, spec in specs.items() if id not in logs}
            fragments = self._fragments(others, selection, context, connection)
        assets = (asset for one in fragments.values() for asset in one.assets)
        self._described = {asset.ref.leaf for asset in assets if asset.columns}
        view = WarehouseView(context, store, list(fragments.values()), look_again)
        # Last, since what is appended stays; and outside any reading, which would hold up the WAL.
        try:
            fragments |= {id: self._source(specs[id]).read(specs[id], context) for id in logs}
        finally:
            self._recorder.settle(self._progress)
        with store.writing_graph() as connection:
            revisions = {one.spec.id: one.revision for one in GraphReader(connection).sources()}
            read = [
                (self._scanned(spec, discovered, fragments[id], revisions), fragments[id])
                for id, (spec, discovered) in selection.read.items()
            ]
            described = [(source, view.with_columns(fragment)) for source, fragment in read]
            replace_fragments(connection, described, selection.forget)
            derive(connection, self._root)
            add_shifts(connection, view.shifts)
            for namespace, sightings in view.sightings.items():
                write_sightings(connection, namespace, sightings)
            graph = GraphReader(connection)
            self._stored = {source.spec.id: source for source in graph.sources()}
            self._foreign -= selection.forget
            if self._checkout:
                self._checkout.adopt(selection.read)
            reports = (
                SourceReport(s.spec.type, s.spec.path, f.summary) for s, f in read if f.summary
            )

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

    def _fragments(
        self,
        specs: dict[str, SourceSpec],
        selection: Selection,
        context: Context,
        connection: Connection,
    ) -> dict[str, Fragment]:
        """A source is read again if a later one knows more of the tables that it asked about."""
        kept = self._stored.keys() - selection.forget
        schemas = KnownSchemas(connection, context.warehouses, kept)
        due = list(specs)
        for _ in range(_MOST_ROUNDS):
            for id in due:
                spec = specs[id]
                asking = replace(
                    context, schema=schemas.asked_by(id), tables=schemas.listed_for(id)
                )
                try:
                    schemas.take(id, self._source(spec).read(spec, asking))
                except InputError as error:
                    if id not in selection.incidental:
                        raise
                    schemas.take(id, _unread(spec, error))
            due = [id for id in specs if schemas.have_changed_for(id)]
        return schemas.fragments

    def _scanned(
        self, spec: SourceSpec, discovered: bool, fragment: Fragment, revisions: dict[str, str]
    ) -> ScannedSource:
        if fragment.only is not None and revisions.get(spec.id) != self._stored[spec.id].revision:
            raise InputError(
                f"Another scan of {spec.path} ended while this one ran.", "Run `lineal scan` again."
            )
        return ScannedSource(spec, fragment.digest, discovered, fragment.revision)

    def _context(self, selection: Selection) -> Context:
        specs = {id: s.spec for id, s in self._stored.items() if id not in selection.forget}
        specs |= {id: spec for id, (spec, _) in selection.read.items()}
        return Context(
            root=self._root,
            state=self._state,
            config=self._config,
            warehouses=locate(self._root, self._config, specs.values(), self._sighted),
            sources=tuple(specs.values()),
            stored=self._stored,
            say=self._say,
            progress=self._progress,
            record=self._recorder,
            typed=self._selector.typed,
            may_sketch=self._may_sketch,
        )

    def _source(self, spec: SourceSpec) -> Source:
        if spec.type == DECLARED.type:
            return DeclaredSource()
        if spec.type not in self._types:
            message = f"{spec.path} was scanned as {spec.type}, which is no longer installed."
            raise InputError(message, "Install the package that provides it.")
        return self._types[spec.type]
