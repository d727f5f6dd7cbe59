"""Time plans on Temporal: a large one beside the local engine, and two workers beside one."""

import json
import os
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path
from unittest.mock import patch

from timing import LINEAL, compare, measured

from lineal import Workspace

sys.path.append(str(Path(__file__).parent.parent / "tests"))

import servers
import temporal


@contextmanager
def deployment(folder):
    """PostgreSQL as the store, and Temporal's development server."""
    with (
        servers.postgres() as postgres,
        postgres.database() as url,
        temporal.server() as address,
        patch.dict(os.environ, LINEAL_STORE=url, TEMPORAL_ADDRESS=address),
        closing(temporal.Workers(folder)) as workers,
    ):
        (folder / "project").mkdir()
        yield folder / "project", workers, address


def estate(root, steps, width, action):
    """Layers of jobs, each of which needs two of the layer before. Gives a function to run them."""
    sections = []
    for n in range(steps):
        needs = sorted({max(0, n - width), max(0, n - width - 1)}) if n else []
        sections.append(f'[assets.j{n}]\nkind = "job"\n{action}')
        sections.append(f"needs = {json.dumps([f'j{one}' for one in needs])}")
    (root / "lineal.toml").write_text("\n".join(sections))

    def approve():
        with Workspace(root) as workspace:
            plan = workspace.recover(*(f"j{n}" for n in range(min(steps, width))))
            workspace.approve(plan)
            approve.plan = plan.id

    def run(engine):
        out, _, _ = measured(root, LINEAL, "run", approve.plan, "--engine", engine, "--json")
        assert [step["attempts"] for step in json.loads(out)["steps"]] == [1] * steps

    return approve, run


def large_plan(folder, steps=5_000):
    with (
        deployment(folder) as (root, workers, address),
        servers.web(lambda _: (200, {})) as web,
    ):
        approve, run = estate(root, steps, 100, f'http = "{web.url}"')
        approve()
        workers.start(root, "one", "two")
        peer = (f"{steps:,} HTTP steps, locally", lambda: run("local"))
        compare(peer, [("on Temporal, two workers", lambda: run("temporal"))], 1, approve)
        assert len(web.requests) == 2 * steps
        listed = temporal.ask(address, "workflow", "list")
        events = max(int(one.get("historyLength", 0)) for one in listed)
        size = max(int(one.get("historySizeBytes", 0)) for one in listed)
        print(f"  {len(listed):,} workflows; the longest history: {events} events, {size:,} bytes")


def two_workers(folder):
    with deployment(folder) as (root, workers, _):
        approve, run = estate(root, 49, 48, 'run = "[ $LINEAL_ASSET = j0 ] || sleep 4"')
        seconds = []
        for name in ("one", "two"):
            approve()
            workers.start(root, name)
            started = time.perf_counter()
            run("temporal")
            seconds.append(time.perf_counter() - started)
        print(f"  48 steps of 4 s: one worker {seconds[0]:.1f} s, two {seconds[1]:.1f} s")
        print(f"  two are {seconds[0] / seconds[1]:.2f} times as fast")
