"""Show what lineage events recorded in a terminal."""

from collections.abc import Mapping, Sequence

from lineal.cli.terminal import Screen, local_time
from lineal.model.history import RecordedRun, Summary, Use
from lineal.model.words import count, some

RUN_STYLES = {"complete": "good", "running": "warn", "failed": "bad", "aborted": "warn"}
_MOST_NAMES = 12
_MOST_CHARACTERS = 300


def summary(screen: Screen, total: Summary) -> None:
    if not total.first or not total.last:
        screen.line("There are no lineage events yet.")
        screen.line("Scan a file of them, or point an OpenLineage producer at the server.")
        screen.next(["serve"])
        return
    sizes = count(total.events, "event"), count(total.runs, "run"), count(total.datasets, "dataset")
    screen.line((f"{sizes[0]}, with {sizes[1]} and {sizes[2]}.", "bold"))
    facts = {
        "from": local_time(total.first)[0],
        "to": local_time(total.last)[0],
        "jobs": f"{total.jobs:,}" if total.jobs else "",
        "their runs": _counts(total.statuses),
        "operations": _counts(total.operations),
        "systems": some(total.systems, _MOST_NAMES),
        "actors": some(total.actors, _MOST_NAMES),
        "last commit": "" if total.commit_seq_max is None else str(total.commit_seq_max),
    }
    screen.table(((label, "dim"), value) for label, value in facts.items() if value)
    screen.next(["ls"])


def runs(screen: Screen, asset: str, listed: Sequence[RecordedRun]) -> None:
    if listed:
        screen.heading("Newest runs")
    for run in listed:
        status = f"{run.status:8}", RUN_STYLES[run.status]
        screen.beside(
            ["  ", local_time(run.ended or run.started), "  ", status, "  "], run.actor, 6
        )
        told = [
            _use(verb, use, run.job == asset)
            for verb, uses in (("read", run.inputs), ("wrote", run.outputs))
            for use in uses
            if asset in (use.asset, run.job)
        ]
        screen.sentence(some(told, 4), " " * 6, "dim")
        error = (run.error or "").strip().partition("\n")[0]
        screen.paragraph(error[:_MOST_CHARACTERS], " " * 6, "bad")


def _use(verb: str, use: Use, with_name: bool) -> str:
    failed = [
        f"{a.name}({a.column})" if a.column else a.name for a in use.assertions if not a.success
    ]
    facts = (
        use.change,
        use.rows is not None and count(use.rows, "row"),
        use.snapshot and f"snapshot {use.snapshot}",
        f"failed {some(failed, 3)}" if failed else use.assertions and "assertions passed",
    )
    said = ", ".join(fact for fact in facts if isinstance(fact, str))
    return f"{verb} {use.name if with_name else 'it'}{f' ({said})' * bool(said)}"


def _counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{number:,} {name}" for name, number in counts.items())
