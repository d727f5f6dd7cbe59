"""What every form of the report says, in words and in counts."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from lineal.model.faults import NOTICED, UNNOTICED, Campaign, FaultResult, Score
from lineal.model.words import count, some

LIMITS = (
    "A campaign proves only that these faults, made one at a time in this data, were or were not "
    "noticed. Other rows, smaller errors, values that are wrong but plausible, and mistakes in the "
    "models themselves were not tried."
)
# The verdicts, as the matrix shows them.
COUNTED = (*NOTICED, *UNNOTICED, "harmless")


@dataclass(frozen=True, slots=True)
class KindRow:
    """One kind of fault: how many had each verdict, and how many each test caught."""

    kind: str
    verdicts: Counter[str]
    tests: Counter[str]
    improved: Score


def headline(campaign: Campaign) -> str:
    if not campaign.score.total:
        return (
            f"No score: none of {count(len(campaign.faults), 'fault')} changed anything downstream."
        )
    return f"Score: {campaign.score} of the faults that matter are noticed."


def improvement(campaign: Campaign) -> str:
    if not campaign.new_tests:
        return ""
    more = campaign.improved.total - campaign.score.total
    also = f" They also catch {count(more, 'harmless fault')}." if more else ""
    return f"With {count(len(campaign.new_tests), 'new test')}: {campaign.improved}.{also}"


def misses(campaign: Campaign) -> list[FaultResult]:
    """The worst first: those that really changed what a dashboard or the like reads."""
    unnoticed = (result for result in campaign.faults if result.verdict in UNNOTICED)
    return sorted(unnoticed, key=lambda result: not (result.observed and result.exposures))


def what_happens(result: FaultResult) -> str:
    fault, tables = result.fault, [name.rpartition(".")[2] for name in result.observed]
    made = f"{fault.summary} ({count(result.rows, 'row')})"
    if result.exposures:
        reach = f"reaches {some(result.exposures, 2)}"
    else:
        reach = f"changes {some(tables, 2)}" if tables else "changes nothing downstream"
    said = f"only {some(result.warned_by, 1)} warns" if result.warned_by else "no test notices"
    return f"{made} {reach}; {said}"


def lineage_bugs(campaign: Campaign) -> list[str]:
    return [
        f"{r.fault.asset}: {r.fault.summary} changed {some(r.unpredicted)}, "
        "which lineage says it cannot reach"
        for r in campaign.faults
        if r.unpredicted
    ]


def blast_radius(campaign: Campaign) -> str:
    ran = [result for result in campaign.faults if result.verdict not in ("crashed", "invalid")]
    predicted = sum(len(result.fault.predicted) for result in ran)
    observed = sum(len(result.observed) for result in ran)
    outside = sum(len(result.unpredicted) for result in ran)
    return (
        f"Lineage predicted {count(predicted, 'change')} to tables and views, for the faults that "
        f"did not crash. Checksums showed {observed:,}, {outside or 'none'} of them unpredicted."
    )


def by_kind(campaign: Campaign) -> list[KindRow]:
    rows = []
    for kind in sorted({result.fault.kind for result in campaign.faults}):
        own = [result for result in campaign.faults if result.fault.kind == kind]
        tests = Counter(name for r in own if r.verdict == "caught" for name in r.caught_by)
        improved = Score.of(result.improved_verdict for result in own)
        rows.append(KindRow(kind, Counter(result.verdict for result in own), tests, improved))
    return rows


def best_tests(rows: list[KindRow]) -> list[str]:
    """The tests that caught anything, those that caught most first."""
    totals = sum((row.tests for row in rows), Counter[str]())
    return sorted(totals, key=lambda name: (-totals[name], name))


def caveats(campaign: Campaign) -> Iterator[str]:
    """What the score leaves out."""
    clean = campaign.clean
    if not campaign.complete:
        yield "The campaign did not finish. The score is that of the faults that were run."
    if campaign.options.sample:
        yield f"Large tables were cut to about {count(campaign.options.sample, 'row')} first."
    if campaign.faults and not clean.tests and not clean.failing_tests:
        yield "The project has no tests, so only a crash can be noticed."
    yield from (f"Test {name} catches nothing: {why}." for name, why in clean.failing_tests.items())
    yield from (f"{name} is not covered: {why}." for name, why in clean.not_covered.items())
    yield from (f"{name} varies: {why}." for name, why in clean.unstable.items())
    yield from clean.notes
    if partial := sum(bool(result.not_covered) for result in campaign.faults):
        beyond = sorted({name for result in campaign.faults for name in result.not_covered})
        yield (
            f"The verdicts of {count(partial, 'fault')} leave out {some(beyond)}, and their tests: "
            "what the fault does there could not be seen."
        )
    for name in sorted({name for result in campaign.faults for name in result.reordered}):
        yield f"{name} varies: it depends on the order in which rows are stored."
    if invalid := [result for result in campaign.faults if result.verdict == "invalid"]:
        yield f"{count(len(invalid), 'fault')} could not be made, for example: {invalid[0].message}"
