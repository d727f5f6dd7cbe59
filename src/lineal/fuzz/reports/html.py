"""The report as one HTML file, which loads nothing and runs no script."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from lineal.fuzz.reports import story
from lineal.model.faults import Campaign, FaultResult
from lineal.model.runs import Run
from lineal.plans.report import template

_MOST_MISSES = 10


@dataclass(frozen=True, slots=True)
class _Matrix:
    """One table's faults, with the project's tests and the new ones that any of them set off."""

    table: str
    faults: list[FaultResult]
    tests: list[str]
    new_tests: list[str]


def html(campaign: Campaign, run: Run) -> str:
    tables = dict.fromkeys(result.fault.asset for result in campaign.faults)
    fired = {name for result in campaign.faults for name in (*result.caught_by, *result.warned_by)}
    return template(Path(__file__).with_name("report.html.jinja")).render(
        campaign=campaign,
        run=run,
        story=story,
        misses=story.misses(campaign),
        most_misses=_MOST_MISSES,
        verdicts=Counter(result.verdict for result in campaign.faults),
        matrices=[_matrix(campaign, table) for table in tables],
        idle=[name for name in campaign.clean.tests if name not in fired],
        caveats=list(story.caveats(campaign)),
    )


def _matrix(campaign: Campaign, table: str) -> _Matrix:
    faults = [result for result in campaign.faults if result.fault.asset == table]
    tested = (result for result in faults if result.verdict != "crashed")
    tests = Counter(name for result in tested for name in (*result.caught_by, *result.warned_by))
    new_tests = sorted({result.improved_by for result in faults} - {""})
    return _Matrix(table, faults, [name for name, _ in tests.most_common()], new_tests)
