"""Time plans on Temporal: beside the local engine, and on two workers beside one."""

import json
import os
from contextlib import closing, contextmanager
from unittest.mock import patch

import servers
from temporal import Workers, ask, server
from timing import Row, compare, lineal

from lineal import Workspace


@contextmanager
def deployment(folder):
    """PostgreSQL as the store, and Temporal's development server."""
    with (
        servers.postgres() as postgres,
        postgres.database() as url,
        server() as address,
        patch.dict(os.environ, LINEAL_STORE=url, TEMPORAL_ADDRESS=address),
        closing(Workers(folder)) as workers,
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
        command = lineal("run", approve.plan, "--engine", engine, "--json", cwd=root)
        cost = command()
        assert [step["attempts"] for step in json.loads(command.out)["steps"]] == [1] * steps
        return cost

    return approve, run


def temporal(folder, steps):
    with (
        deployment(folder) as (root, workers, address),
        servers.web(lambda _: (200, {})) as web,
    ):
        approve, run = estate(root, steps, 100, f'http = "{web.url}"')
        approve()
        workers.start(root, "one", "two")
        peer = "the local engine", lambda: run("local")
        yield from compare(peer, {"on two workers": lambda: run("temporal")}, approve, rounds=1)
        assert len(web.requests) == 2 * steps
        listed = ask(address, "workflow", "list")
        assert max(int(one.get("historyLength", 0)) for one in listed) < 50


def two_workers(folder, steps):
    with deployment(folder) as (root, workers, _):
        approve, run = estate(root, steps + 1, steps, 'run = "[ $LINEAL_ASSET = j0 ] || sleep 2"')
        costs = []
        for name in ("one", "two"):
            approve()
            workers.start(root, name)
            costs.append(run("temporal"))
        yield Row("two workers", costs[1], "one worker", costs[0])
