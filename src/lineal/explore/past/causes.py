"""Rank what may have gone wrong with an asset, among all that is odd upstream of it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from lineal.explore.columns import column_lineage
from lineal.explore.lookup import find_asset_or_column
from lineal.explore.past import signs
from lineal.explore.past.dossier import Archive, Dossier
from lineal.explore.past.signs import Clock, Sign
from lineal.graph import walk
from lineal.graph.order import children_of, closure, units
from lineal.model.assets import Asset, Edge
from lineal.model.commits import Commit
from lineal.model.history import RecordedRun
from lineal.model.inquiries import Cause, Diagnosis, Symptom
from lineal.model.kinds import BOX_KINDS, COMPUTE_KINDS, is_machinery
from lineal.model.mistakes import missing_column
from lineal.model.stamps import micros_of, now, stamp_of
from lineal.model.words import some, span
from lineal.store.graph import GraphReader

_WINDOW_MICROS = 7 * 86_400 * 10**6
_RUNS, _MOST_RUNS = 20, 500
_MOST_COMMITS = 5
# A sign that weighs this much is a fault, and explains others downstream.
_FAULT = 0.55
_SEEN_NOW = {"missing": 0.95, "schema_change": 0.8, "failing_check": 0.68, "late_run": 0.7}
# An asset, and the time until which what was well downstream may still suffer from its fault.
_Fault = tuple[str, str]
_ALWAYS = "9999"


@dataclass(frozen=True, slots=True)
class Suspects:
    """An asset and all that it depends on, each with its depth and its own parents among them."""

    start: Asset
    column: str | None
    assets: Mapping[str, Asset]
    depth: Mapping[str, int]
    parents: Mapping[str, Sequence[str]]
    # The columns that matter, in lower case, of those assets of which not all may.
    used: Mapping[str, set[str]]


def suspects(graph: GraphReader, text: str) -> Suspects:
    start, column = find_asset_or_column(graph, text)
    within, used = None, {}
    if column is not None:
        lineage = column_lineage(graph, start, column, None, downstream=False)
        within = {one.asset.id for one in lineage.assets}
        # A column that is gone is a finding, and no longer in the lineage.
        sure = (one for one in lineage.assets if not (one.whole or lineage.findings))
        used = {one.asset.id: set(map(str.lower, one.columns)) for one in sure}

    def edges_to(ids: Collection[str]) -> list[Edge]:
        edges = graph.edges_to(ids)
        return [e for e in edges if within is None or e.source in within or e.kind == "writes"]

    walked = walk.upstream([start.id], edges_to)
    assets = {
        id: asset
        for id, asset in graph.assets(walked.depth).items()
        if id == start.id or asset.kind not in COMPUTE_KINDS | BOX_KINDS
    }
    # On a walk upstream, an asset is reached from its children.
    parents = {start.id: [], **children_of(walked.parents)}
    return Suspects(start, column, assets, walked.depth, parents, used)


def diagnose(
    archive: Archive,
    among: Suspects,
    symptoms: Sequence[Symptom],
    since: str | None,
    at: str | None,
) -> Diagnosis:
    """`symptoms` are what the warehouse shows now."""
    return _Inquiry(archive, among, since, at).conclude(symptoms)


class _Inquiry:
    def __init__(
        self, archive: Archive, among: Suspects, since: str | None, at: str | None
    ) -> None:
        self._archive, self._among, self._at = archive, among, at
        self._dossier = Dossier(archive, among.assets.values(), at)
        # Data first, so that a run stands under the table that it writes, and not under its job.
        self._ids = sorted(
            among.assets, key=lambda id: (is_machinery(among.assets[id]), among.depth[id], id)
        )
        runs = self._dossier.runs(self._ids, _RUNS)
        short = [id for id, own in runs.items() if own[_RUNS - 1 :] and signs.is_all_bad(id, own)]
        runs |= self._dossier.runs(short, _MOST_RUNS)
        self._runs = {id: [_as_of(run, at) for run in own] for id, own in runs.items()}
        time = at or now()
        # If the runs stopped long ago, what went wrong did so then.
        last = max((run.started for runs in self._runs.values() for run in runs), default=time)
        since = since or stamp_of(micros_of(min(last, time)) - _WINDOW_MICROS)
        self._clock = Clock(since, archive.runs.last_time(at) or time, time)

    def conclude(self, symptoms: Sequence[Symptom]) -> Diagnosis:
        found = self._signs(symptoms)
        above = self._faults_above(found)
        commits = self._dossier.all_commits()
        causes, blamed = list[Cause](), dict[str, Cause]()
        for id, sign in found:
            # A change of columns that the asset has outlived explains nothing.
            sources = (one for one, time in above[id] if (sign.good or "") <= time)
            source = next(sources, None)
            cause = self._cause(id, sign, source)
            for commit, suspect in () if source else self._between(id, sign, commits):
                blamed[commit.hash] = max(blamed.get(commit.hash, suspect), suspect, key=_score)
                said = f"commit {commit.short} by {commit.person} came before: {commit.subject}"
                cause = replace(cause, evidence=(*cause.evidence, said))
            causes.append(cause)
        recent = [one for one in commits if one.landed >= self._clock.since] or commits[:1]
        causes += (self._recent(one) for one in recent[:_MOST_COMMITS] if one.hash not in blamed)
        causes += blamed.values()
        causes.sort(key=lambda one: (one.score, one.time), reverse=True)
        start, column, total = self._among.start, self._among.column, len(self._ids)
        notes = tuple(self._notes())
        return Diagnosis(start.name, start.id, column, (*causes,), total, self._clock.since, notes)

    def _faults_above(self, found: Sequence[tuple[str, Sign]]) -> dict[str, list[_Fault]]:
        """For each asset, the root fault upstream, and then the one that lasts longest.

        Neither of two in a cycle explains the other, and nor does a table's own writer.
        """
        own: dict[str, list[_Fault]] = defaultdict(list)
        for id, sign in found:
            if sign.weight >= _FAULT and not is_machinery(self._among.assets[id]):
                own[id].append((id, sign.time if sign.kind == "schema_change" else _ALWAYS))
        parents, depth = self._among.parents, self._among.depth
        above: dict[str, list[_Fault]] = {}
        for unit in units(parents):
            outer = {parent for id in unit for parent in parents[id]}.difference(unit)
            faults = {one for id in outer for one in (*above[id], *own[id])}
            ranked = sorted(faults, key=lambda one: (bool(above[one[0]]), -depth[one[0]], one))
            for id in unit:
                above[id] = [ranked[0], max(ranked, key=lambda one: one[1])] if ranked else []
        return above

    def _signs(self, symptoms: Sequence[Symptom]) -> list[tuple[str, Sign]]:
        """A run that wrote several of the assets counts once, as does the silence of all jobs."""
        dossier, clock, tests = self._dossier, self._clock, self._dossier.tests(_RUNS)
        live: dict[str, list[Sign]] = defaultdict(list)
        for one in symptoms:
            live[one.asset].append(_seen_now(one, clock.now))
        found: dict[object, tuple[str, Sign]] = {}
        for id in self._ids:
            runs = self._runs[id]
            recorded = (
                *signs.in_runs(id, runs, clock),
                *signs.in_assertions(id, [*runs, *tests[id]]),
                *signs.in_shifts(dossier.shifts(id), self._among.used.get(id), clock),
            )
            kinds = {"row_count" if one.kind == "missing" else one.kind for one in live[id]}
            for sign in (*live[id], *(one for one in recorded if one.kind not in kinds)):
                is_the_runs = sign.run and sign.run.job and sign.kind != "failing_check"
                owner = sign.run.id if sign.run and is_the_runs else id
                is_silence = sign.kind == "late_run" and sign.weight == signs.SILENCE
                found.setdefault(is_silence or (sign.kind, owner, sign.summary), (id, sign))
        return [*found.values(), *self._lacking(list(found.values()))]

    def _lacking(self, found: Sequence[tuple[str, Sign]]) -> Iterator[tuple[str, Sign]]:
        """Code that asks for a column that is not there shows a change that no scan saw."""
        assets = self._among.assets
        failed = {
            id: sign.time
            for id, sign in found
            if sign.kind == "failed_run" and sign.weight >= _FAULT
        }
        told = {id for id, sign in found if sign.kind == "schema_change"}
        # A finding is about today's code, so of an earlier time it only explains a failure.
        findings = self._archive.graph.findings(failed if self._at else assets)
        for one in sorted(findings, key=lambda one: one.asset not in failed):
            asker, column = one.asset or "", missing_column(one.message)
            id = self._without(column, asker, one.message) if column else None
            if id and id not in told:
                told.add(id)
                summary = f"it has no column {column}, which {assets[asker].name} asks for"
                weight, time = (
                    (0.8, failed[asker]) if asker in failed else (_FAULT, self._clock.now)
                )
                yield id, Sign("schema_change", weight, summary, time, (str(one.origin),))

    def _without(self, column: str, asker: str, message: str) -> str | None:
        """The parent that should have a column. Behind a CTE or a join, the last to be changed."""
        assets = self._among.assets
        parents = [assets[id] for id in self._among.parents[asker] if id in assets]
        if named := [one.id for one in parents if message.endswith(f" in {one.name}.")]:
            return named[0]
        if any(c.name.lower() == column for one in parents for c in one.columns):
            return None
        tables = [one.id for one in parents if one.columns]
        if len(tables) == 1:
            return tables[0]
        # The commit that made a file has changed no column.
        changes = ((one.landed, id) for id in tables for one in self._dossier.commits(id)[:-1])
        return max(changes, default=("", None))[1]

    def _cause(self, id: str, sign: Sign, source: str | None) -> Cause:
        assets, dossier = self._among.assets, self._dossier
        return Cause(
            kind=sign.kind,
            asset=assets[id].name,
            id=id,
            depth=self._among.depth[id],
            score=round(sign.weight * (0.55 if source else 1), 2),
            summary=sign.summary,
            system=dossier.system(id, sign.run),
            person=dossier.person(id, sign.run),
            time=sign.time,
            evidence=sign.evidence,
            follows=assets[source].name if source else None,
        )

    def _between(
        self, id: str, sign: Sign, commits: Sequence[Commit]
    ) -> Iterator[tuple[Commit, Cause]]:
        """Those to its code, or to code upstream, from when it was last well to when it was not."""
        if not commits or sign.weight < _FAULT or sign.kind in ("late_run", "missing"):
            return
        bad, files = sign.bad or sign.time, self._dossier.files
        above = closure([id], self._among.parents)
        upstream = {file for one in above & files.keys() for file in files[one]}
        earlier = [
            one for one in commits if one.landed <= bad and not upstream.isdisjoint(one.files)
        ]
        own = [one for one in earlier if not files[id].isdisjoint(one.files)]
        name = self._among.assets[id].name
        if sign.good:
            said = f"it landed after {name} was last well, and before this: {sign.summary}"
            ranked = (one for one in dict.fromkeys([*own, *earlier]) if one.landed > sign.good)
            blamed = [(one, 0.85 if one in own else 0.75) for one in islice(ranked, _MOST_COMMITS)]
        else:
            # The commit that made a file has changed no column.
            said = f"it is the last change to the code of {name} before this: {sign.summary}"
            score = 0.85 if sign.kind == "schema_change" else 0.55
            blamed = [(one, score) for one in own[:-1][:1] if one.landed >= self._clock.since]
        for commit, score in blamed:
            cause = self._of_commit(commit, score)
            yield commit, replace(cause, evidence=(said, *cause.evidence))

    def _recent(self, commit: Commit) -> Cause:
        since, end = micros_of(self._clock.since), micros_of(self._clock.now)
        newness = (micros_of(commit.landed) - since) / max(1, end - since)
        cause = self._of_commit(commit, 0.1 if newness < 0 else 0.2 + 0.2 * min(1, newness))
        runs: Sequence[RecordedRun] = self._runs[cause.id]
        if newness < 0:
            said = (
                f"the last change to this code, {span((end - micros_of(commit.landed)) / 1e6)} ago"
            )
            return replace(cause, evidence=(*cause.evidence, said))
        if runs and runs[0].started < commit.landed:
            return replace(cause, score=0.15, evidence=(*cause.evidence, "no run has had it yet"))
        return cause

    def _of_commit(self, commit: Commit, score: float) -> Cause:
        files = self._dossier.files
        id = next(id for id in self._ids if not files[id].isdisjoint(commit.files))
        return Cause(
            kind="commit",
            asset=self._among.assets[id].name,
            id=id,
            depth=self._among.depth[id],
            score=round(score, 2),
            summary=f"commit {commit.short}: {commit.subject}",
            system="git",
            person=commit.person,
            time=commit.landed,
            evidence=(f"it changed {some(commit.files)}",),
            commit=commit.hash,
        )

    def _notes(self) -> Iterator[str]:
        if not any(self._runs.values()):
            yield "No run of these is recorded, so none could be seen to fail or be late."
        if not self._archive.commits.repositories:
            yield "No commits are known: no scanned code is in a git repository."


def _seen_now(symptom: Symptom, time: str) -> Sign:
    weight = _SEEN_NOW.get(symptom.kind, 0.6)
    return Sign(symptom.kind, weight, symptom.summary, time, ("seen just now",), good=symptom.good)


def _as_of(run: RecordedRun, at: str | None) -> RecordedRun:
    is_later = at and run.ended and run.ended > at
    return replace(run, status="running", ended=None, error=None) if is_later else run


def _score(cause: Cause) -> float:
    return cause.score
