"""Find what lineage events say is wrong: a newest run that failed, or assertions that did."""

from collections.abc import Iterable
from dataclasses import dataclass

from lineal.model.history import RecordedRun
from lineal.model.words import some


@dataclass(frozen=True, slots=True)
class Report:
    """The newest word on an asset. `problem` is empty if that is good."""

    time: str
    problem: str


def reports(runs: Iterable[RecordedRun]) -> dict[str, Report]:
    """By asset, from ended runs, oldest first."""
    made: dict[str, Report] = {}
    tested: dict[str, Report] = {}
    for run in runs:
        time, error = run.ended or run.started, (run.error or "").strip().partition("\n")[0][:300]
        failure = f"failed{f': {error}' if error else ''}" if run.status == "failed" else ""
        if run.job:
            made[run.job] = Report(time, failure and f"its newest run {failure}")
        for use in run.outputs:
            made[use.asset] = Report(time, failure and f"the newest run of {run.actor} {failure}")
        for use in (use for use in (*run.inputs, *run.outputs) if use.assertions):
            failed = [
                f"{one.name} of {one.column}" if one.column else one.name
                for one in use.assertions
                if not one.success
            ]
            tested[use.asset] = Report(time, f"it fails {some(failed, 3)}" if failed else "")
    return tested | made | {id: report for id, report in tested.items() if report.problem}
