"""Measure Lineal beside its peers, at a usual size and at ten times that.

Usage: python benchmarks/run.py [--write] [NAME ...]
"""

import argparse
import os
import re
import sys
import tempfile
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[1]
# The servers, stand-ins and writers of files are the tests' own.
sys.path.append(str(REPOSITORY / "tests"))

from collector import collector
from columns import accuracy, sql, tpc_ds
from commits import commits
from datahub import datahub
from events import events
from faults import fuzz, fuzz_large
from migration import migration
from notebooks import notebooks
from pipelines import hop
from queries import cypher, picture
from questions import postgres, questions
from recovery import backups, dbt, planning
from timing import UnavailableError
from workers import temporal, two_workers

from console import console

PAGE = REPOSITORY / "docs" / "performance.md"
# Each with its usual size, and what that counts. One with no size makes its own table.
BENCHMARKS = {
    accuracy: (None, ""),
    sql: (1_000, "models"),
    tpc_ds: (100, "queries"),
    notebooks: (1_000, "notebooks"),
    hop: (200, "pipelines"),
    commits: (5_000, "commits"),
    datahub: (5_000, "datasets"),
    events: (5_000, "events"),
    collector: (200, "jobs"),
    questions: (10_000, "assets"),
    postgres: (100_000, "assets"),
    cypher: (10_000, "assets"),
    picture: (2_000, "assets"),
    console: (2_000, "assets"),
    migration: (5_000, "assets"),
    dbt: (30, "models"),
    planning: (1_000, "steps"),
    backups: (1_000_000, "rows"),
    temporal: (200, "steps"),
    two_workers: (16, "steps"),
    fuzz: (10_000, "rows"),
    fuzz_large: (1_000_000, "rows"),
}


def figure(number):
    """To two digits, which is all that another run would repeat."""
    return f"{number:,.0f}" if number >= 9.95 else f"{number:#.2g}"


def cells(cost):
    seconds = cost.seconds
    time = f"{figure(seconds)} s" if seconds >= 0.1 else f"{figure(seconds * 1e3)} ms"
    return time, f"{cost.megabytes:,.0f} MB"


def measure(benchmark, *size):
    with tempfile.TemporaryDirectory() as folder:
        return [*benchmark(Path(folder), *size)]


def table(benchmark):
    usual, unit = BENCHMARKS[benchmark]
    if usual is None:
        return measure(benchmark)
    sizes = usual, 10 * usual
    lines = [("case", unit, "time", "memory", "peer", "time", "memory", "ratio")]
    for rows in zip(*(measure(benchmark, size) for size in sizes), strict=True):
        for size, row in zip(sizes, rows, strict=True):
            ratio = row.cost.seconds / row.peer_cost.seconds
            case, peer = (row.case, row.peer) if size == usual else ("", "")
            shown = figure(ratio) if ratio >= 0.1 else f"1/{1 / ratio:.0f}"
            lines.append((case, f"{size:,}", *cells(row.cost), peer, *cells(row.peer_cost), shown))
    return lines


def markdown(lines):
    head, *rows = lines
    return "".join(f"| {' | '.join(row)} |\n" for row in (head, ["---"] * len(head), *rows))


def write(name, text):
    pattern = rf"(?<=<!-- {name} -->\n)(\|.*\n)*"
    page, found = re.subn(pattern, lambda _: text, PAGE.read_text())
    assert found == 1, f"{PAGE} needs one line <!-- {name} -->"
    PAGE.write_text(page)


def main():
    named = {benchmark.__name__: benchmark for benchmark in BENCHMARKS}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of: {', '.join(named)}")
    parser.add_argument("--write", action="store_true", help="put the tables into the docs")
    given = parser.parse_args()
    if unknown := set(given.names) - named.keys():
        parser.error(f"there is no benchmark {', '.join(sorted(unknown))}")
    os.environ.update(DO_NOT_TRACK="1", DBT_SEND_ANONYMOUS_USAGE_STATS="false")
    for name in given.names or named:
        print(f"\n{name}", flush=True)
        try:
            print(text := markdown(table(named[name])), end="", flush=True)
        except (UnavailableError, pytest.skip.Exception) as reason:
            print(f"skipped: {reason}")
            continue
        if given.write:
            write(name, text)


if __name__ == "__main__":
    main()
