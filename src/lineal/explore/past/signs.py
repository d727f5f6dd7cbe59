"""Find what is odd about one asset, in its runs and in its changes of shape."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile
from statistics import median

from lineal.explore.past.dossier import error_of, failed_assertions, rows_of, use_of
from lineal.model.history import RecordedRun
from lineal.model.inquiries import CauseKind
from lineal.model.sightings import Shift, is_odd_count
from lineal.model.stamps import micros_of
from lineal.model.words import count, some, span

# A run that is later or longer by less than this is not odd, however regular the others were.
_SLACK_SECONDS = 60
# So many earlier runs say what is usual, however many have been odd since.
_BASELINE = 5
# The weight of being late when every job is.
SILENCE = 0.28


@dataclass(frozen=True, slots=True)
class Sign:
    """It began after `good`, if that is known, and by `bad`. `weight` is between 0 and 1."""

    kind: CauseKind
    weight: float
    summary: str
    time: str
    evidence: tuple[str, ...] = ()
    run: RecordedRun | None = None
    good: str | None = None
    bad: str | None = None


@dataclass(frozen=True, slots=True)
class Clock:
    """`heard` is when anything at all was last recorded. What is older than `since` is past."""

    since: str
    heard: str
    now: str


def in_runs(id: str, runs: Sequence[RecordedRun], clock: Clock) -> Iterator[Sign]:
    """`runs` are newest first. Each job's are set beside its own."""
    # A recovery keeps to no schedule, and makes good what went wrong before it.
    recoveries = [run for run in runs if (run.operation or "").startswith("lineal ")]
    mended = next((run.started for run in recoveries if run.status == "complete"), "")
    for job in dict.fromkeys(run.actor for run in runs):
        own = [run for run in runs if run.actor == job]
        is_retired = own[0] is not runs[0] and _time(own[0]) < clock.since
        ended = [run for run in own if run.status != "running"]
        if ended and not is_retired and _time(ended[0]) >= mended:
            yield from _failures(ended, clock)
            yield from _row_counts(id, [run for run in ended if run.status == "complete"], clock)
        if not is_retired and own[0] not in recoveries:
            yield from _lateness(own, clock)


def is_all_bad(id: str, runs: Sequence[RecordedRun]) -> bool:
    """Whether earlier ones are needed, to tell when it began."""
    return sum(run.status == "complete" and rows_of(run, id) != 0 for run in runs) < _BASELINE


def in_assertions(id: str, runs: Sequence[RecordedRun]) -> Iterator[Sign]:
    """Each job's newest word counts."""

    def asserts(run: RecordedRun) -> bool:
        uses = use_of(run.inputs, id), use_of(run.outputs, id)
        return any(use and use.assertions for use in uses)

    said = sorted(filter(asserts, runs), key=_time, reverse=True)
    for job in dict.fromkeys(run.actor for run in said):
        own = [run for run in said if run.actor == job]
        if failing := list(takewhile(lambda run: failed_assertions(run, id), own)):
            summary = f"it failed {some(failed_assertions(own[0], id), 3)}"
            onset = _onset(own, failing)
            yield Sign(
                "failing_check", 0.68, summary, _time(own[0]), (_run(own[0]),), own[0], *onset
            )


def in_shifts(shifts: Sequence[Shift], used: set[str] | None, clock: Clock) -> Iterator[Sign]:
    """`used` are the columns that matter, in lower case; None if any may."""
    recent = [one for one in shifts if one.time >= clock.since]
    for at, shift in enumerate(recent):
        later = recent[at + 1 :]
        if shift.rows and is_odd_count(*shift.rows) and not any(one.rows for one in later):
            evidence = ("a scan counted them; it may have happened earlier",)
            yield Sign("row_count", 0.6, f"it went {shift}", shift.time, evidence)
        elif not shift.rows:
            back = {name.lower() for one in later for name in one.added}
            is_grave = shift.retyped or not back.issuperset(map(str.lower, shift.removed))
            weight = 0.25 if not is_grave else 0.55 if shift.seen_in == "code" else 0.8
            weight = weight if used is None or used & shift.columns else min(weight, 0.4)
            how = "an event" if shift.seen_in == "events" else f"a scan of the {shift.seen_in}"
            evidence = (f"{how} showed it; it may have happened earlier",)
            summary = f"its columns changed: {shift}"
            yield Sign("schema_change", weight, summary, shift.time, evidence, good=shift.after)


def _failures(ended: Sequence[RecordedRun], clock: Clock) -> Iterator[Sign]:
    failing = list(takewhile(lambda run: run.status != "complete", ended))
    earlier = [run for run in ended if run.status == "failed" and _time(run) >= clock.since]
    if not (failing or earlier):
        return
    run, good = (failing or earlier)[0], _onset(ended, failing)[0]
    verb = "failed" if run.status == "failed" else "was aborted"
    evidence = [*filter(None, [error_of(run)]), _run(run)]
    if failing:
        evidence += [f"{len(failing)} runs in a row have not completed"] * bool(failing[1:])
        summary = f"the newest run of {run.actor} {verb}"
        yield Sign(
            "failed_run", 0.9, summary, _time(run), (*evidence,), run, good, failing[-1].started
        )
    else:
        summary = f"a run of {run.actor} failed, though a later one completed"
        yield Sign("failed_run", 0.3, summary, _time(run), (*evidence,), run)


def _row_counts(id: str, complete: Sequence[RecordedRun], clock: Clock) -> Iterator[Sign]:
    """The fewer the earlier runs, the further out it must be. One in ten may have been as far."""
    counted = [(run, n) for run in complete if (n := rows_of(run, id)) is not None]
    counts = [n for _, n in counted]
    for streak in range(len(counts) - 1, 0, -1):
        odd, earlier = counts[:streak], sorted(counts[streak:])
        usual, factor = median(earlier), 1.5 if earlier[2:] else 2 if earlier[1:] else 4
        least, most = earlier[len(earlier) // 10], earlier[-1 - len(earlier) // 10]
        is_low = max(odd) < least and max(odd) <= usual / factor
        is_high = min(odd) > most and min(odd) >= usual * factor > 0
        run, first, good = counted[0][0], counted[streak - 1][0], counted[streak][0]
        # What has long been so is the new usual, unless it is nothing.
        is_new = streak == 1 or first.started >= clock.since or not odd[0]
        if (is_low or is_high) and is_new and len(earlier) >= min(streak, _BASELINE):
            summary = f"{run.actor} wrote {count(odd[0], 'row')}, where {round(usual):,} is usual"
            spread = f"{count(len(earlier), 'earlier run')}: {earlier[0]:,} to {earlier[-1]:,}"
            evidence = (
                spread,
                *[f"{streak} runs in a row have been like it"] * (streak > 1),
                _run(run),
            )
            weight, onset = 0.72 if not odd[0] else 0.62, (good.started, first.started)
            yield Sign("row_count", weight, summary, _time(run), evidence, run, *onset)
            return


def _lateness(runs: Sequence[RecordedRun], clock: Clock) -> Iterator[Sign]:
    """The longest earlier gap counts as usual, so that a weekend is not late."""
    last = runs[0]
    gaps = [_seconds(old.started, new.started) for new, old in pairwise(runs)]
    lengths = [_seconds(run.started, run.ended) for run in runs[1:] if run.ended]
    took = _seconds(last.started, last.ended or clock.now)
    if gaps[1:] and last.ended and _is_beyond(_seconds(last.started, clock.now), gaps):
        # If all events have stopped, it may be they, and not the job.
        is_alone = _is_beyond(_seconds(last.started, clock.heard), gaps)
        summary = (
            f"{last.actor} is late: it has not run for {span(_seconds(last.started, clock.now))}"
        )
        others = "other jobs have run since it was due" if is_alone else "nor has any other job"
        evidence = f"it usually runs every {span(median(gaps))}", others
        yield Sign("late_run", 0.7 if is_alone else SILENCE, summary, _time(last), evidence, last)
    elif lengths[1:] and _is_beyond(took, [2 * length for length in lengths]):
        how = "took" if last.ended else "has been running for"
        evidence = f"it usually takes {span(median(lengths))}", _run(last)
        summary, weight = f"{last.actor} {how} {span(took)}", 0.5 if last.ended else 0.7
        yield Sign("late_run", weight, summary, _time(last), evidence, last)
    elif gaps[2:] and _is_beyond(gaps[0], gaps[1:], 1.1):
        summary = f"{last.actor} ran {span(gaps[0] - median(gaps[1:]))} later than usual"
        evidence = f"it usually runs every {span(median(gaps[1:]))}", _run(last)
        yield Sign("late_run", 0.5, summary, _time(last), evidence, last)


def _is_beyond(seconds: float, usual: Sequence[float], factor: float = 1.25) -> bool:
    return seconds > max(factor * median(usual), 1.05 * max(usual)) + _SLACK_SECONDS


def _onset(
    runs: Sequence[RecordedRun], bad: Sequence[RecordedRun]
) -> tuple[str | None, str | None]:
    """The starts of the last good one, and of the first of the `bad`, with which `runs` begin."""
    return next((run.started for run in runs[len(bad) :]), None), bad[-1].started if bad else None


def _run(run: RecordedRun) -> str:
    return f"run {run.id}" + (f", on {run.host}" if run.host else "")


def _time(run: RecordedRun) -> str:
    return run.ended or run.started


def _seconds(start: str, end: str) -> float:
    return (micros_of(end) - micros_of(start)) / 1e6
