"""Measure a case beside its peer."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

LINEAL = str(Path(sys.executable).with_name("lineal"))
# Rounds go on for this long, to at most so many.
SECONDS, MOST_ROUNDS = float(os.environ.get("LINEAL_BENCHMARK_SECONDS", "10")), 21

# A child's peak memory is at least its parent's, so each command gets a small parent of its own.
_LAUNCH = """
import os, sys, time
report, words = sys.argv[1], sys.argv[2:]
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(words[0], words, os.environ), 0)
open(report, "w").write(f"[{time.perf_counter() - started}, {usage.ru_maxrss / 1024}]")
sys.exit(os.waitstatus_to_exitcode(status))
"""
_ASK = """
import contextlib, statistics, sys, timeit, lineal
with lineal.Workspace() as workspace:
    def ask():
        with contextlib.suppress(*[lineal.InputError] * (sys.argv[2] == "True")):
            eval(sys.argv[1])
    first = timeit.timeit(ask, number=1)
    print(statistics.median(timeit.repeat(ask, number=1, repeat=11 if first < 0.3 else 3)))
"""


class UnavailableError(Exception):
    """A benchmark needs something that this machine lacks."""


class Cost(NamedTuple):
    """`megabytes` is the peak of the largest process."""

    seconds: float
    megabytes: float


class Row(NamedTuple):
    case: str
    cost: Cost
    peer: str
    peer_cost: Cost


class Command:
    """Calling it gives its cost, and leaves what it printed in `out`."""

    def __init__(self, *words, cwd=None, env=None):
        self.words, self.cwd, self.env, self.out = [*map(str, words)], cwd, env or {}, b""

    def __call__(self):
        with tempfile.NamedTemporaryFile() as report:
            words = sys.executable, "-IS", "-c", _LAUNCH, report.name, *self.words
            environment = os.environ | self.env
            done = subprocess.run(words, cwd=self.cwd, env=environment, capture_output=True)
            assert done.returncode == 0, (self.words, done.stdout[-999:], done.stderr[-999:])
            self.out = done.stdout
            return Cost(*json.load(report))


def lineal(*words, **place):
    return Command(LINEAL, *words, **place)


def python(code, *words, **place):
    return Command(sys.executable, "-c", code, *words, **place)


def question(expression, *, is_refused=False, **place):
    """An expression about `workspace`, timed in a process that has answered it once already."""
    command = python(_ASK, expression, is_refused, **place)
    return lambda: command()._replace(seconds=float(command.out))


def peak_of(pid):
    """The most megabytes that a process has held."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def forget(folder):
    return lambda: shutil.rmtree(folder / ".lineal", ignore_errors=True)


def find_dbt():
    if dbt := os.environ.get("LINEAL_DBT") or shutil.which("dbt"):
        return dbt
    raise UnavailableError("put dbt on PATH, or name it with LINEAL_DBT")


def median(costs):
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def compare(peer, ours, before=lambda: None, rounds=MOST_ROUNDS):
    """`peer` is a label and a function that gives a cost, and `ours` maps labels to such.

    They take turns, so that a busy moment costs all alike.
    """
    cases = dict([peer]) | ours
    costs, end = {label: [] for label in cases}, time.monotonic() + SECONDS
    for _ in range(rounds):
        for label, measure in cases.items():
            before()
            costs[label].append(measure())
        if time.monotonic() > end:
            break
    return [Row(label, median(costs[label]), peer[0], median(costs[peer[0]])) for label in ours]
