"""Show causes, timelines, people and audits in a terminal."""

from collections.abc import Sequence
from itertools import groupby

from lineal.cli.event_views import RUN_STYLES
from lineal.cli.terminal import Piece, Screen, local_time
from lineal.model.inquiries import Audit, Diagnosis, Entry, Passage, Person, Timeline
from lineal.model.words import count, some

_MOST_CAUSES, _MOST_PEOPLE, _MOST_STEPS = 10, 15, 100


def diagnosis(screen: Screen, found: Diagnosis) -> None:
    name = f"{found.asset}.{found.column}" if found.column else found.asset
    among = f"it and {count(found.examined - 1, 'asset')} upstream" if found.examined > 1 else "it"
    if not found.causes:
        screen.sentence(f"Nothing odd was found for {name}, in {among}.", style="bold")
    elif (first := found.causes[0]).score < 0.5:
        screen.sentence(
            f"Nothing is plainly wrong for {name}, in {among}. To rule out:", style="bold"
        )
    else:
        screen.sentence(f"The likeliest cause for {name} is in {first.asset}.", style="bold")
    for rank, cause in enumerate(found.causes[:_MOST_CAUSES], 1):
        screen.line()
        # A table that was emptied is of this kind too.
        label = "no data" if cause.kind == "missing" else cause.kind.replace("_", " ")
        kind = label, "bad" if cause.score >= 0.5 else "warn"
        screen.line(f"{rank:2}. ", (cause.asset, "name"), "  ", kind)
        screen.paragraph(cause.summary, "    ")
        told = (cause.system, cause.person, local_time(cause.time)[0])
        screen.sentence(" · ".join(filter(None, told)), "    ", "dim")
        for line in (
            *cause.evidence,
            *[f"it may follow from {cause.follows}"] * bool(cause.follows),
        ):
            screen.paragraph(line, "    - ", "dim")
    screen.rest(found.causes, _MOST_CAUSES)
    _notes(screen, found.notes)
    first_asset = found.causes[0].asset if found.causes else found.asset
    is_lost = found.causes and found.causes[0].kind == "missing"
    screen.next(["recover" if is_lost else "history", first_asset])


def timeline(screen: Screen, found: Timeline) -> None:
    if found.at:
        _load(screen, found, local_time(found.at)[0])
    elif found.entries:
        screen.line((f"The history of {found.asset}, newest first.", "bold"))
    else:
        screen.line((f"Nothing is recorded of {found.asset}.", "bold"))
    for at, entry in enumerate(found.entries):
        if not at:
            screen.line()
        style = RUN_STYLES.get(entry.outcome or "", "name")
        screen.beside(
            [local_time(entry.time), "  ", (f"{entry.kind:6}", style), "  "], entry.summary, 29
        )
        screen.sentence(" · ".join(_facts(entry)), " " * 29, "dim")
        if entry.run and entry.run.error and entry.kind == "run":
            screen.paragraph(entry.run.error, " " * 29, "bad")
    if found.truncated:
        screen.line(("There is more: raise --limit, or go back with --at.", "warn"))
    _notes(screen, found.notes)
    screen.next(["ls"] if found.id.startswith("commit:") else ["why", found.asset])


def _load(screen: Screen, found: Timeline, at: str) -> None:
    load = found.load
    if load is None or load.run is None:
        screen.sentence(f"No recorded run had written {found.asset} by {at}.", style="bold")
        return
    run, commit = load.run, load.commit
    is_during = run.ended is None or (found.at or "")[:19] <= run.ended[:19]
    how = "was being written by" if is_during else "had last been written by"
    screen.sentence(f"At {at}, {found.asset} {how} {run.job}.", style="bold")
    ended = local_time(run.ended)[0] if run.ended else "now"
    facts = {
        "run": f"{run.id}, {run.status}{f', on {run.host}' * bool(run.host)}",
        "from": f"{local_time(run.started)[0]} to {ended}",
        "commit": commit and f"{commit.short} by {commit.person}: {commit.subject}",
        "": "the last to land before the run, which does not name its commit" * load.inferred,
    }
    screen.table(((label, "dim"), value) for label, value in facts.items() if value)


def _facts(entry: Entry) -> list[str]:
    run, commit = entry.run, entry.commit
    if entry.kind == "commit" and commit:
        first = f"first recorded run {local_time(run.started)[0]}" if run else None
        return [*filter(None, [commit.short, entry.person, some(commit.files, 2), first])]
    ran = [run.host and f"on {run.host}", f"run {run.id}"] if run else []
    return [
        *filter(
            None, [entry.system, entry.person, *ran, f"code {commit.short}" if commit else None]
        )
    ]


def people(screen: Screen, listed: Sequence[Person]) -> None:
    developers = sorted((one for one in listed if one.changed), key=lambda one: -one.commits)
    rows: list[list[Piece]] = [
        [
            one.name,
            (one.email or "", "dim"),
            f"{count(one.commits, 'commit')} to {count(len(one.changed), 'asset')}, "
            f"last on {local_time(one.last_commit or '')[0][:10]}",
        ]
        for one in developers
    ]
    _people(screen, "Developers", rows)
    rows = [
        [
            one.name,
            (view.asset, "name"),
            count(view.times, "time")
            + f", from {view.place}" * bool(view.place)
            + (f", last on {local_time(view.last)[0][:10]}" if view.last else ""),
        ]
        for one in sorted(listed, key=lambda one: -sum(view.times for view in one.views))
        for view in one.views
    ]
    _people(screen, "Report users", rows)


def _people(screen: Screen, title: str, rows: Sequence[Sequence[Piece]]) -> None:
    if rows:
        screen.heading(title)
        screen.table(rows[:_MOST_PEOPLE])
        screen.rest(rows, _MOST_PEOPLE)


def audit(screen: Screen, found: Audit) -> None:
    assets = {name for step in found.steps for name in (step.source, step.target) if name}
    subject = f"The tag {found.tag}" if found.tag else found.subject
    screen.sentence(f"{subject} is in, or used by, {count(len(assets), 'asset')}.", style="bold")
    titles = {"entry": "Entry", "flow": "Flow", "exit": "Exit", "viewed": "Who looks at it"}
    for stage, group in groupby(found.steps, lambda step: step.stage):
        screen.heading(titles[stage])
        for step in (steps := list(group))[:_MOST_STEPS]:
            _step(screen, step)
        screen.rest(steps, _MOST_STEPS)
    _notes(screen, found.gaps[:_MOST_CAUSES])
    screen.rest(found.gaps, _MOST_CAUSES)
    screen.next(["audit", *["--tag"] * bool(found.tag), found.subject, "-o", "audit.html"])


def _step(screen: Screen, step: Passage) -> None:
    ends = (step.source, step.source_column), (step.target, step.target_column)
    way = " → ".join(".".join(filter(None, end)) for end in ends if end[0])
    marks = [
        {"indirect": "indirect", "table": "any column"}.get(step.how or ""),
        "not tagged" * (step.tagged is False),
    ]
    screen.beside(["  ", (way, "name"), "  "], (", ".join(filter(None, marks)), "warn"), 6)
    is_copy = (step.transformation or "").lower() == (step.source_column or "").lower()
    screen.paragraph("" if is_copy else step.transformation or "", "      ")
    told = (
        step.code,
        step.actor,
        step.time and local_time(step.time)[0],
        step.changed_by and f"code by {step.changed_by}",
    )
    screen.sentence(" · ".join(filter(None, told)), "      ", "dim")


def _notes(screen: Screen, notes: Sequence[str]) -> None:
    for at, note in enumerate(notes):
        if not at:
            screen.line()
        screen.paragraph(note, style="warn")
