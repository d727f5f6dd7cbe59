"""The report as Markdown, short enough for a pull request."""

from collections.abc import Iterator, Sequence

from lineal.files.markdown import escaped, table
from lineal.fuzz.reports import story
from lineal.model.faults import Campaign
from lineal.model.runs import Run

_MOST_MISSES, _MOST_LINES = 10, 40


def markdown(campaign: Campaign, run: Run) -> str:
    return "\n".join(_lines(campaign, run)) + "\n"


def _lines(campaign: Campaign, run: Run) -> Iterator[str]:
    yield f"## Lineal fuzz\n\n**{story.headline(campaign)}** {story.improvement(campaign)}".rstrip()
    yield from _list("Lineage bugs", story.lineage_bugs(campaign))
    if misses := story.misses(campaign)[:_MOST_MISSES]:
        yield "\n### Worst misses\n"
        yield from table(
            ["table", "fault", "predicted", "observed", "new test"],
            (
                [
                    one.fault.asset,
                    story.what_happens(one),
                    str(len(one.fault.predicted)),
                    str(len(one.observed)),
                    one.improved_by or "none found",
                ]
                for one in misses
            ),
        )
    yield "\n### Faults and tests\n"
    yield from table(
        ["fault", *story.COUNTED, "with new tests", "caught by"],
        (
            [
                row.kind,
                *(str(row.verdicts[verdict] or "") for verdict in story.COUNTED),
                f"{row.improved.caught} of {row.improved.total}",
                ", ".join(f"{name} ({number})" for name, number in row.tests.most_common(4))
                + (f" and {len(row.tests) - 4} more" if len(row.tests) > 4 else ""),
            ]
            for row in story.by_kind(campaign)
        ),
    )
    yield f"\n{story.blast_radius(campaign)}"
    title = "Tests written" if campaign.tests_written else "Tests that `--write-tests` would add"
    yield from _list(title, [f"{t.path}: {'; '.join(t.claims)}" for t in campaign.new_tests])
    yield from _list("Not in the score", list(story.caveats(campaign)))
    yield f"\n{story.LIMITS} Seed {campaign.options.seed}, plan {run.plan}, run {run.id}."


def _list(title: str, lines: Sequence[str]) -> Iterator[str]:
    if lines:
        yield f"\n### {title}\n"
        yield from (f"- {escaped(line)}" for line in lines[:_MOST_LINES])
        yield from [f"- and {len(lines) - _MOST_LINES:,} more"] if lines[_MOST_LINES:] else []
