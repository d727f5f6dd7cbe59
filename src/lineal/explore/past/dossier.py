"""Gather what is recorded of some assets: runs, assertions, commits and changes of shape."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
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
from lineal.model.kinds import BOX_KINDS, is_machinery, own_file
from lineal.model.names import path_ref
from lineal.model.sightings import Shift, reshaped
from lineal.store.commits import CommitReader
from lineal.store.past import PastReader
from lineal.store.shifts import read_shifts
from lineal.store.survey import Survey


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
    """Of `assets`, up to a time. Runs and commits are newest first."""

    def __init__(self, archive: Archive, assets: Collection[Asset], until: str | None) -> None:
        self._archive, self._graph, self._until = archive, archive.graph, until
        self.assets = {asset.id: asset for asset in assets}
        self._makers: dict[str, set[str]] = {id: {id} for id in self.assets}
        for edge in self._graph.edges_to(self.assets):
            if edge.kind == "writes" and edge.basis == "code":
                self._makers[edge.target].add(edge.source)
        for asset in assets:
            if asset.kind in BOX_KINDS and (file := own_file(asset)):
                self._makers[asset.id] |= {*self._graph.asset_ids([path_ref(file).id]).values()}
        self._named = archive.runs.with_runs({id for ids in self._makers.values() for id in ids})
        self._systems = systems_of(self._graph, assets)

    def runs(self, id: str, limit: int) -> list[RecordedRun]:
        """Those that wrote it, or were of it, or of the code that writes it."""
        makers = sorted(self._makers[id] & self._named)
        logged = (
            run for one in makers for run in self._archive.runs.making(one, self._until, limit)
        )
        return self._newest(
            [*logged], [r for r in self._unlogged(id) if use_of(r.outputs, id)], limit
        )

    def tests(self, id: str, limit: int) -> list[RecordedRun]:
        """Those that read it, and asserted something of it."""
        past = self._archive.runs
        logged = past.reading(id, self._until, limit, asserting=True) if id in self._named else []
        others = [run for run in self._unlogged(id) if use_of(run.inputs, id)]
        every = self._newest(logged, others, limit)
        return [run for run in every if (use := use_of(run.inputs, id)) and use.assertions]

    def first_run_after(self, id: str, time: str) -> RecordedRun | None:
        logged = (
            self._archive.runs.first_after(one, time) for one in self._makers[id] & self._named
        )
        others = (r for r in self._archive.unlogged.get(id, ()) if use_of(r.outputs, id))
        later = [*filter(None, logged), *(run for run in others if run.started >= time)]
        return min(later, key=lambda run: (run.started, run.id), default=None)

    def commits(self, id: str) -> list[Commit]:
        return self._before(self._archive.commits.changing(self.files[id]))

    def all_commits(self) -> list[Commit]:
        every = {file for files in self.files.values() for file in files}
        return self._before(self._archive.commits.changing(every))

    def shifts(self, id: str, runs: Sequence[RecordedRun]) -> list[Shift]:
        """Those that scans saw, and that events show among `runs` or else among its readers."""
        seen = [*self._scanned.get(id, ())]
        if id in self._named and not is_machinery(self.assets[id]):
            told = [*self._declared.get(id, ()), *self._schemas(id, runs, "outputs")]
            by_reader: dict[str | None, list[tuple[str, tuple[Column, ...]]]] = defaultdict(list)
            for run in () if told else self._archive.runs.reading(id, self._until, len(runs) or 20):
                by_reader[run.job] += self._schemas(id, [run], "inputs")
            # One reader may name other columns than the next.
            for series in (told, *by_reader.values()):
                pairs = pairwise(sorted(series, key=lambda pair: pair[0]))
                shifts = (reshaped(id, time, "events", old, new) for (_, old), (time, new) in pairs)
                seen += [
                    one for one in shifts if one and str(one) not in map(str, seen * (not told))
                ]
        return [one for one in seen if self._until is None or one.time <= self._until]

    def system(self, id: str, run: RecordedRun | None = None) -> str:
        """That of the run's job, if it has one."""
        if run and run.job and run.job not in self._systems:
            self._systems |= systems_of(self._graph, self._graph.assets([run.job]).values())
        own = run.operation.partition(" ")[0] if run and run.operation and not run.job else ""
        return (
            own if own in ("dbt", "lineal") else self._systems.get((run and run.job) or id, "other")
        )

    def person(self, id: str, run: RecordedRun | None = None) -> str | None:
        """Who started the run, or else who owns its job or the asset."""
        if run and (run.user or not run.job) and not (run.operation or "").startswith("dbt "):
            return run.user or run.actor
        job = self._graph.assets([run.job]).get(run.job) if run and run.job else None
        return ", ".join((job and job.owners) or self.assets[id].owners) or None

    @cached_property
    def files(self) -> dict[str, set[str]]:
        return files_of(self._graph, self.assets.values())

    @cached_property
    def _scanned(self) -> dict[str, list[Shift]]:
        found = defaultdict(list)
        for shift in read_shifts(self._archive.connection, self.assets):
            found[shift.asset].append(shift)
        return found

    @cached_property
    def _declared(self) -> dict[str, list[tuple[str, tuple[Column, ...]]]]:
        found = defaultdict(list)
        for id, time, columns in self._archive.runs.declared_schemas(self._named):
            found[id].append((time, columns))
        return found

    def _schemas(
        self, id: str, runs: Iterable[RecordedRun], side: str
    ) -> Iterator[tuple[str, tuple[Column, ...]]]:
        for run in runs:
            is_sure = run.job and (run.status == "complete" or side == "inputs")
            if is_sure and (columns := self._archive.runs.schemas(id, run.id, side)):
                yield run.ended or run.started, columns

    def _unlogged(self, id: str) -> list[RecordedRun]:
        every = self._archive.unlogged.get(id, ())
        return [run for run in every if self._until is None or run.started <= self._until]

    def _before(self, commits: list[Commit]) -> list[Commit]:
        return [one for one in commits if self._until is None or one.landed <= self._until]

    def _newest(
        self, logged: list[RecordedRun], others: list[RecordedRun], limit: int
    ) -> list[RecordedRun]:
        """dbt and Lineal may have sent events of the same runs."""
        spans = [(run.started, run.ended or run.started) for run in logged]
        unseen = (
            o for o in others if not any(a <= (o.ended or b) and o.started <= b for a, b in spans)
        )
        runs = {(run.id, run.job): run for run in (*unseen, *logged)}.values()
        return sorted(runs, key=lambda run: (run.ended or run.started, run.id), reverse=True)[
            :limit
        ]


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
