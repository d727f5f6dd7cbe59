"""Show a campaign's plan and its report in a terminal."""

from collections import Counter
from pathlib import Path

from lineal.cli import plan_views, run_views
from lineal.cli.terminal import Piece, Screen
from lineal.fuzz.reports import story
from lineal.model.faults import Campaign
from lineal.model.plans import Plan
from lineal.model.runs import Run
from lineal.model.words import count, some

_MOST_SHOWN = 8
_VERDICT_STYLES = {"missed": "bad", "warned": "warn", "harmless": "dim"}


def plan(screen: Screen, saved: Plan) -> None:
    assert saved.fuzz is not None
    faults = [step.fault for step in saved.steps if step.fault]
    kinds, tables = {fault.kind for fault in faults}, Counter(fault.asset for fault in faults)
    size = f"{count(len(faults), 'fault')} of {count(len(kinds), 'kind')}"
    screen.line((f"Plan {saved.id}: {size}, with seed {saved.fuzz.seed}", "bold"))
    for settings in (site.settings for site in saved.work.sites.values()):
        place = f"a copy of {settings['database']}" if settings["database"] else "a new database"
        target = f", dbt target {settings['target']}" if "target" in settings else ""
        screen.sentence(f"on {place}{target}", "  ", "dim")
    screen.line()
    rows = []
    for name, number in tables.items():
        exposures = sorted({one for f in faults if f.asset == name for one in f.exposures})
        reach = f", reaching {some(exposures, 3)}" if exposures else ""
        rows.append(((name, "name"), f"{count(number, 'fault')}{reach}"))
    screen.table(rows)
    screen.line()
    folder = saved.work.steps[-1].file
    writes = f"New tests are added to {folder}/." if folder else "No test is written."
    screen.sentence(f"The database is only read. {writes}")
    plan_views.write_backs(screen, saved)
    if saved.warnings:
        screen.heading("Before you approve")
        _remarks(screen, list(saved.warnings))


def plan_in_full(screen: Screen, saved: Plan) -> None:
    plan(screen, saved)
    for fault in (step.fault for step in saved.steps if step.fault):
        screen.heading(f"{fault.asset}: {fault.summary} ({count(fault.rows, 'row')})")
        for sql in fault.sql:
            screen.paragraph(f"{sql};", "  ")
    for step in saved.write_backs:
        screen.heading(step.id)
        plan_views.targets(screen, step)


def report(screen: Screen, run: Run, root: Path) -> None:
    campaign = run.campaign
    assert campaign is not None
    screen.line()
    if campaign.faults:
        screen.line((story.headline(campaign), "bold"))
        screen.sentence(story.improvement(campaign), style="good")
        _findings(screen, campaign)
        _matrix(screen, campaign)
        screen.heading("What this does not prove")
        screen.sentence(story.LIMITS, "  ", "dim")
        _remarks(screen, list(story.caveats(campaign)))
        screen.line()
    for step in [step for step in run.steps if step.status == "failed"][:_MOST_SHOWN]:
        screen.paragraph(f"{step.id}: {step.message}", ("failed: ", "bad"))
    if campaign.tests_written:
        folder = Path(campaign.tests_written[0]).parent.as_posix()
        screen.line(
            ("Written: ", "dim"), f"{count(len(campaign.tests_written), 'test')} in {folder}/"
        )
    screen.line(("Report: ", "dim"), run_views.report_of(run, root))
    run_views.written_back(screen, run)
    if not campaign.meets_minimum:
        said = "The score is below" if campaign.score.total else "There is no score to meet"
        screen.line((f"{said} the minimum of {campaign.options.min_score:g}%.", "bad"))
    if run.status != "succeeded":
        screen.next(["run", run.plan])
    elif campaign.new_tests and not campaign.tests_written:
        seed = ["--seed", str(campaign.options.seed)] * bool(campaign.options.seed)
        screen.next(["fuzz", *seed, "--write-tests"])
    else:
        screen.next(["fuzz", "--seed", str(campaign.options.seed + 1)])


def _findings(screen: Screen, campaign: Campaign) -> None:
    if bugs := story.lineage_bugs(campaign):
        screen.line()
        screen.line((f"LINEAGE BUG: {count(len(bugs), 'fault')} changed data unpredicted.", "bad"))
        _remarks(screen, bugs, "bad")
    if misses := story.misses(campaign):
        screen.heading(f"Worst misses, of {len(misses):,}" if misses[_MOST_SHOWN:] else "Misses")
        for result in misses[:_MOST_SHOWN]:
            screen.sentence(story.what_happens(result), ("  - ", "bad"))
            radius = f"{len(result.fault.predicted)} predicted, {len(result.observed)} changed"
            new = "a new test catches it" if result.improved_by else "no safe test was found"
            screen.sentence(f"in {result.fault.asset}; tables: {radius}; {new}", "    ", "dim")


def _matrix(screen: Screen, campaign: Campaign) -> None:
    """Kinds of fault, against their verdicts and as many of the tests as there is room for."""
    rows = story.by_kind(campaign)
    verdicts = [verdict for verdict in story.COUNTED if any(r.verdicts[verdict] for r in rows)]
    width = max(len(row.kind) for row in rows)
    room = screen.width - width - sum(len(verdict) + 1 for verdict in verdicts) - 13
    every = story.best_tests(rows)
    tests = every[: max(0, room // 3)]
    screen.heading("Faults and tests")
    numbers = "".join(f"{number:>3}" for number, _ in enumerate(tests, 1))
    screen.line((f"  {'':<{width}} {' '.join(verdicts)}    after {numbers}", "dim"))
    for row in rows:
        pieces: list[Piece] = [f"  {row.kind:<{width}}"]
        for verdict in verdicts:
            cell = f"{row.verdicts[verdict] or '.':>{len(verdict) + 1}}"
            pieces.append(
                (cell, _VERDICT_STYLES.get(verdict, "") if row.verdicts[verdict] else "dim")
            )
        pieces.append(f"{f'{row.improved.caught}/{row.improved.total}':>9} ")
        pieces += ((f"{row.tests[n] or '.':>3}", "" if row.tests[n] else "dim") for n in tests)
        screen.line(*pieces)
    screen.line()
    for number, name in enumerate(tests, 1):
        screen.sentence(name, (f"  {number:>2}  ", "dim"), "dim")
    if others := len(every) - len(tests):
        screen.sentence(
            f"{count(others, 'more test')} caught a fault; see the report.", "  ", "dim"
        )
    screen.sentence(story.blast_radius(campaign), "  ", "dim")


def _remarks(screen: Screen, lines: list[str], style: str = "warn") -> None:
    for line in lines[: 2 * _MOST_SHOWN]:
        screen.paragraph(line, ("  ! ", style))
    if more := lines[2 * _MOST_SHOWN :]:
        screen.sentence(f"and {len(more):,} more, which --json lists", "    ", "dim")
