"""Time functions beside a peer."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LINEAL = str(Path(sys.executable).with_name("lineal"))


def command(*words, cwd=None):
    return lambda: subprocess.run(words, cwd=cwd, check=True, capture_output=True)


def find_dbt():
    dbt = os.environ.get("LINEAL_DBT") or shutil.which("dbt")
    if dbt is None:
        print("  skipped: put dbt on PATH, or name it with LINEAL_DBT")
    return dbt


def measured(folder, *words):
    """Its output, its seconds, and the megabytes of its largest process."""
    with tempfile.TemporaryFile() as out:
        started = time.perf_counter()
        process = subprocess.Popen(words, cwd=folder, stdout=out, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        assert status == 0, words
        out.seek(0)
        return out.read(), seconds, usage.ru_maxrss / 1024


def compare(peer, ours, rounds, before=lambda: None):
    """Each is a (label, function). They take turns, so that a busy moment costs all alike."""
    seconds = {label: [] for label, _ in (peer, *ours)}
    for _ in range(rounds):
        for label, function in (peer, *ours):
            before()
            started = time.perf_counter()
            function()
            seconds[label].append(time.perf_counter() - started)
    base = statistics.median(seconds[peer[0]])
    for label, times in seconds.items():
        median = statistics.median(times)
        print(f"  {label:<44} {median:8.3f} s  {median / base:5.2f} x", flush=True)


def show_growth(taken):
    """Each label has the (seconds, megabytes) of its rounds, and is set against the one before."""
    before = None
    for label, results in taken.items():
        seconds, megabytes = map(statistics.median, zip(*results, strict=True))
        ratio = seconds / (before or seconds)
        print(f"  {label:<24} {seconds:7.2f} s {ratio:6.2f} x {megabytes:6.0f} MB")
        before = seconds
