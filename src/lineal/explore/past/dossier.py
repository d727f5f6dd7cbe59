"""Gather what is recorded of some assets: runs, assertions, commits and changes of shape."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from sqlalchemy import Connection

from lineal.explore.code import files_of
from lineal.explore.past.dbt_results import last_invocations
from lineal.explore.views.briefs import systems_of
from lineal.model.assets import Asset, Column
from lineal.model.commits import Commit
from lineal.model.history import RecordedRun, Use
from lineal.model.kinds import BOX_KINDS, own_file
from lineal.model.names import path_ref
from lineal.model.sightings import Shift, reshaped
from lineal.store.commits import CommitReader
from lineal.store.past import PastReader, Runs
from lineal.store.shifts import read_shifts
from lineal.store.survey import Survey

# A time, whether it is the last at which some columns were seen or the first, and those.
_Seen = tuple[str, bool, tuple[Column, ...]]


class Archive:
    """All that the store has of the past. `own` are Lineal's own runs."""

    def __init__(self, connection: Connection, root: Path, own: Iterable[RecordedRun] = ()) -> None:
        self.connection, self.root, self._own = connection, root, own
        self.graph, self.runs = Survey(connection), PastReader(connection)
        self.commits = CommitReader(connection, root)

    @cached_property
    def unlogged(self) -> dict[str, list[RecordedRun]]:
        """By asset, the runs that are in no event: Lineal's, and the last of each dbt project."""
        found = defaultdict(list)
        for run in (*self._own, *last_invocations(self.graph, self.root)):
            for use in (*run.inputs, *run.outputs):
                found[use.asset].append(run)
        return found


class Dossier:
    """Of `assets`, up to a time. Runs and commits are newest first, and runs are by asset."""

    def __init__(self, archive: Archive, assets: Collection[Asset], until: str | None) -> None:
        self._archive, self._graph, self._until = archive, archive.graph, until
        self.assets = {asset.id: asset for asset in assets}
        # For each, whose runs are its own; and whether all are, or only those that name no output.
        self._makers: dict[str, dict[str, bool]] = {id: {id: True} for id in self.assets}
        for edge in sorted(self._graph.edges_to(self.assets), key=lambda e: e.basis == "code"):
            if edge.kind == "writes":
                self._makers[edge.target][edge.source] = edge.basis == "code"
        for asset in assets:
            if asset.kind in BOX_KINDS and (file := own_file(asset)):
                whole = self._graph.asset_ids([path_ref(file).id]).values()
                self._makers[asset.id] |= dict.fromkeys(whole, True)
        self._named = archive.runs.with_runs({id for ids in self._makers.values() for id in ids})
        self._known = self.assets | self._graph.assets(self._named - self.assets.keys())
        self._systems = systems_of(self._graph, self._known.values())

    def runs(self, ids: Collection[str], limit: int) -> Runs:
        """Those that wrote each, or were of it, or of the code that writes it."""
        makers = {maker for id in ids for maker in self._makers[id]} & self._named
        found = self._archive.runs.making(makers, self._until, limit)
        return {
            id: _newest(self._own(id, found), self._unlogged(id, "outputs"), limit) for id in ids
        }

    def tests(self, limit: int) -> Runs:
        """Those that read each, and asserted something of it."""
        found = self._archive.runs.testing(self._named & self.assets.keys(), self._until, limit)
        return {
            id: [
                run
                for run in _newest(found.get(id, []), self._unlogged(id, "inputs"), limit)
                if (use := use_of(run.inputs, id)) and use.assertions
            ]
            for id in self.assets
        }

    def first_run_after(self, id: str, time: str) -> RecordedRun | None:
        found = self._archive.runs.first_after(self._makers[id].keys() & self._named, time)
        others = (run for run in self._archive.unlogged.get(id, ()) if use_of(run.outputs, id))
        later = [*self._own(id, found), *(run for run in others if run.started >= time)]
        return min(later, key=lambda run: (run.started, run.id), default=None)

    def commits(self, id: str) -> list[Commit]:
        return self._before(self._archive.commits.changing(self.files[id]))

    def all_commits(self) -> list[Commit]:
        every = {file for files in self.files.values() for file in files}
        return self._before(self._archive.commits.changing(every))

    def shifts(self, id: str) -> list[Shift]:
        """Oldest first."""
        seen = (one for one in self._shifts.get(id, ()) if one.time <= (self._until or one.time))
        return sorted(seen, key=lambda one: one.time)

    def system(self, id: str, run: RecordedRun | None = None) -> str:
        """That of the run's job, if it has one."""
        job = self._job(run)
        own = run.operation.partition(" ")[0] if run and run.operation and not run.job else ""
        return own if own in ("dbt", "lineal") else self._systems[job.id if job else id]

    def person(self, id: str, run: RecordedRun | None = None) -> str | None:
        """Who started the run, or else who owns its job or the asset."""
        if run and (run.user or not run.job) and not (run.operation or "").startswith("dbt "):
            return run.user or run.actor
        job = self._job(run)
        return ", ".join((job and job.owners) or self.assets[id].owners) or None

    @cached_property
    def files(self) -> dict[str, set[str]]:
        return files_of(self._graph, self.assets.values())

    @cached_property
    def _shifts(self) -> dict[str, list[Shift]]:
        found = defaultdict(list)
        for shift in read_shifts(self._archive.connection, self.assets):
            found[shift.asset].append(shift)
        told: dict[str, dict[str, list[_Seen]]] = defaultdict(lambda: defaultdict(list))
        for id, reader, first, last, columns in self._archive.runs.schemas(self._named):
            told[id][reader] += [(first, False, columns), (last, True, columns)]
        for id, series in told.items():
            # Its writer's word counts. Without one, each reader's: two may name other columns.
            chosen = [series[""]] if "" in series else series.values()
            found[id] += {str(one): one for seen in chosen for one in _between(id, seen)}.values()
        return found

    def _job(self, run: RecordedRun | None) -> Asset | None:
        if run and run.job and run.job not in self._known:
            self._known |= (found := self._graph.assets([run.job]))
            self._systems |= systems_of(self._graph, found.values())
        return self._known.get(run.job or "") if run else None

    def _own(self, id: str, found: Runs) -> list[RecordedRun]:
        return [
            run
            for maker, are_all in self._makers[id].items()
            for run in found.get(maker, ())
            if are_all or not run.outputs
        ]

    def _unlogged(self, id: str, side: str) -> list[RecordedRun]:
        every = (
            run for run in self._archive.unlogged.get(id, ()) if use_of(getattr(run, side), id)
        )
        return [run for run in every if self._until is None or run.started <= self._until]

    def _before(self, commits: list[Commit]) -> list[Commit]:
        return [one for one in commits if self._until is None or one.landed <= self._until]


def _between(id: str, seen: list[_Seen]) -> Iterator[Shift]:
    """Of a return to an earlier schema, it is only known that it came after the other's last."""
    for (after, _, old), (time, is_last, new) in pairwise(sorted(seen, key=lambda one: one[:2])):
        if shift := reshaped(id, after if is_last else time, "events", old, new):
            yield shift if is_last else replace(shift, after=after)


def _newest(logged: list[RecordedRun], others: list[RecordedRun], limit: int) -> list[RecordedRun]:
    """dbt and Lineal may have sent events of the same runs."""
    spans = [(run.started, run.ended or run.started) for run in logged]
    unseen = (
        o for o in others if not any(a <= (o.ended or b) and o.started <= b for a, b in spans)
    )
    runs = {(run.id, run.job): run for run in (*unseen, *logged)}.values()
    return sorted(runs, key=lambda run: (run.ended or run.started, run.id), reverse=True)[:limit]


def use_of(uses: Iterable[Use], id: str) -> Use | None:
    return next((use for use in uses if use.asset == id), None)


def rows_of(run: RecordedRun, id: str) -> int | None:
    """How many it wrote there, or else in all."""
    use = use_of(run.outputs, id)
    return use.rows if use and use.rows is not None else run.rows_written


def failed_assertions(run: RecordedRun, id: str) -> list[str]:
    uses = (use for use in (*run.inputs, *run.outputs) if use.asset == id)
    failed = (one for use in uses for one in use.assertions if not one.success)
    return [f"{one.name} of {one.column}" if one.column else one.name for one in failed]


def error_of(run: RecordedRun) -> str | None:
    """Its first lines, which say what happened; the rest is where."""
    return " ".join(" ".join((run.error or "").strip().splitlines()[:2]).split())[:300] or None
