"""Put an asset's runs, commits and changes of shape on one timeline."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from lineal.explore.lookup import find_asset_or_column
from lineal.explore.past.dossier import Archive, Dossier, error_of, failed_assertions, rows_of
from lineal.model.assets import Asset
from lineal.model.commits import COMMITS, Commit
from lineal.model.errors import InputError
from lineal.model.history import RecordedRun
from lineal.model.inquiries import Entry, RunGist, Timeline
from lineal.model.kinds import BOX_KINDS, is_file, own_file
from lineal.model.sightings import Shift
from lineal.model.words import count, some

_HASH = re.compile(rf"(?:{COMMITS}:)?([0-9a-f]{{6,64}})")
_VERBS = {"complete": "completed", "running": "is running", "aborted": "was aborted"}
_SEEN = {
    "warehouse": "the database",
    "code": "its code",
    "catalog": "the catalog",
    "events": "events",
}


def timeline(
    archive: Archive, text: str, since: str | None, at: str | None, limit: int
) -> Timeline:
    """`text` names an asset, or else starts the hash of a commit."""
    if limit < 1:
        raise InputError(f"The limit cannot be {limit}.", "Give 1 or more.")
    try:
        asset, column = find_asset_or_column(archive.graph, text)
    except InputError:
        if commit := _commit_called(archive, text):
            return _of_commit(archive, commit)
        raise
    id, dossier = asset.id, Dossier(archive, [asset], at)
    runs, commits = dossier.runs([id], limit + 1)[id], dossier.commits(id)
    ran = [_run(dossier, id, run, *_version(archive, run, commits)) for run in runs]
    shifts = [one for one in dossier.shifts(id) if _concerns(one, column)]
    entries = [
        *ran,
        *(_test(dossier, id, run) for run in dossier.tests(limit + 1)[id]),
        *(_commit(dossier, id, commit) for commit in commits[: limit + 1]),
        *(_shift(dossier, shift) for shift in shifts),
    ]
    entries = [one for one in entries if since is None or one.time >= since]
    entries.sort(key=lambda one: one.time, reverse=True)
    return Timeline(
        asset=asset.name,
        id=id,
        entries=tuple(entries[:limit]),
        truncated=len(entries) > limit,
        at=at,
        load=_load(ran, at) if at else None,
        notes=tuple(_notes(archive, dossier, id, bool(runs))),
    )


def _load(ran: Sequence[Entry], at: str) -> Entry | None:
    """A run that failed may have written rows first. A time is often typed without its fraction."""
    runs = sorted(((one.run, one) for one in ran if one.run), key=lambda pair: pair[0].started)
    # One that never reported its end is over once its job has started again.
    last = {run.job: run for run, _ in runs}
    during = [
        one
        for run, one in runs
        if (at[:19] <= run.ended[:19] if run.ended else last[run.job] is run)
    ]
    return during[-1] if during else next((one for one in ran if one.outcome == "complete"), None)


def _notes(archive: Archive, dossier: Dossier, id: str, has_runs: bool) -> Iterator[str]:
    if not has_runs:
        yield "No run is recorded. Runs come from OpenLineage events, Hop, BigQuery and dbt."
    if dossier.files[id] and not archive.commits.repositories:
        yield "No commits are known: its code was in no git repository when it was scanned."


def _version(
    archive: Archive, run: RecordedRun, commits: Sequence[Commit]
) -> tuple[Commit | None, bool]:
    """The commit that a run ran, and whether that is only inferred."""
    said = _HASH.fullmatch((run.commit or "").lower())
    if said and len(named := archive.commits.starting_with(said[1])) == 1:
        return replace(named[0], files=()), False
    return next((one for one in commits if one.landed <= run.started), None), True


def _past(run: RecordedRun, id: str) -> RunGist:
    when = run.started, run.ended
    return RunGist(run.id, run.actor, run.status, *when, rows_of(run, id), run.host, error_of(run))


def _run(
    dossier: Dossier, id: str, run: RecordedRun, commit: Commit | None, inferred: bool
) -> Entry:
    past, failed = _past(run, id), failed_assertions(run, id)
    what = run.operation if run.operation and not run.job else run.actor
    facts = (
        f"{what} {_VERBS.get(run.status, run.status)}",
        past.rows is not None and count(past.rows, "row"),
        run.errors and count(run.errors, "error"),
        failed and f"failing {some(failed, 3)}",
    )
    summary = ", ".join(fact for fact in facts if isinstance(fact, str))
    system, person = dossier.system(id, run), dossier.person(id, run)
    time = run.ended or run.started
    return Entry(
        time, "run", summary, system, person, past, commit, inferred and bool(commit), run.status
    )


def _test(dossier: Dossier, id: str, run: RecordedRun) -> Entry:
    failed = failed_assertions(run, id)
    summary = f"{run.actor}: {f'failed {some(failed, 3)}' if failed else 'its checks passed'}"
    about = dossier.system(id, run), dossier.person(id, run), replace(_past(run, id), rows=None)
    return Entry(
        run.ended or run.started,
        "check",
        summary,
        *about,
        outcome="failed" if failed else "complete",
    )


def _commit(dossier: Dossier, id: str, commit: Commit) -> Entry:
    run = dossier.first_run_after(id, commit.landed)
    past = _past(run, id) if run else None
    return Entry(
        commit.landed, "commit", commit.subject, "git", commit.person, past, commit, bool(run)
    )


def _shift(dossier: Dossier, shift: Shift) -> Entry:
    summary, system = f"{shift} (seen in {_SEEN[shift.seen_in]})", dossier.system(shift.asset)
    return Entry(shift.time, "rows" if shift.rows else "schema", summary, system)


def _concerns(shift: Shift, column: str | None) -> bool:
    return column is None or not shift.columns or column.lower() in shift.columns


def _commit_called(archive: Archive, text: str) -> Commit | None:
    start = _HASH.fullmatch(text.strip().lower())
    found = archive.commits.starting_with(start[1]) if start else []
    if found[1:]:
        listed = "\n  ".join(f"{one.hash[:16]} {one.subject}" for one in found)
        raise InputError(f"{text} starts several commits.", f"Name one of:\n  {listed}")
    return found[0] if found else None


def _of_commit(archive: Archive, commit: Commit) -> Timeline:
    """When it landed, and for each asset that it changed, the first run since."""

    def is_changed(asset: Asset) -> bool:
        return asset.kind not in BOX_KINDS and not files.isdisjoint({own_file(asset), *asset.files})

    files, graph = set(commit.files), archive.graph
    ids = graph.asset_ids({one.id for one in graph.made_by_scans() if is_changed(one)})
    assets = graph.assets(set(ids.values())).values()
    dossier, entries, unrun = Dossier(archive, assets, None), dict[str, Entry](), []
    for asset in sorted(assets, key=lambda one: (not is_file(one), one.name)):
        if run := dossier.first_run_after(asset.id, commit.landed):
            entry = _run(dossier, asset.id, run, commit, True)
            entry = replace(entry, summary=f"first run of {asset.name} since: {entry.summary}")
            entries.setdefault(f"{run.id} {run.job or asset.id}", entry)
        elif is_file(asset) or not any(
            is_file(one) and one.origin.file == asset.origin.file for one in assets
        ):
            unrun.append(asset.name)
    own = Entry(commit.landed, "commit", commit.subject, "git", commit.person, commit=commit)
    notes = [f"No run has been recorded since of {some(unrun, 20)}."] * bool(unrun)
    notes += ["It changed no code that was scanned."] * (not assets)
    ordered = sorted([*entries.values(), own], key=lambda one: one.time, reverse=True)
    return Timeline(commit.short, commit.asset.id, tuple(ordered), notes=tuple(notes))
