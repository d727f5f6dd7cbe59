"""The commands that work for Temporal, and stop a run there."""

import logging
import sys
from typing import Annotated

import typer

from lineal.cli.options import Json, RunId, open_workspace
from lineal.cli.terminal import Screen, print_json
from lineal.model.words import some, span


def worker(
    context: typer.Context,
    queue: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Serve this queue, and not `default`.")
    ] = None,
    jobs: Annotated[int, typer.Option(metavar="N", min=1, help="Steps at a time.")] = 4,
    grace: Annotated[
        float, typer.Option(metavar="SECONDS", min=0, help="For steps to end, once it is stopped.")
    ] = 30,
    metrics: Annotated[
        str | None, typer.Option(metavar="ADDRESS:PORT", help="Serve Prometheus metrics there.")
    ] = None,
    json: Json = False,
) -> None:
    """Do the steps of plans that run on Temporal, until it is stopped."""
    from lineal.plans.temporal.queues import DEFAULT
    from lineal.workspace.working import Checkout

    queues, screen = queue or [DEFAULT], Screen(sys.stderr if json else None)
    logging.basicConfig(level=logging.INFO)
    with (
        Checkout(context.obj) as checkout,
        checkout.working(queues, jobs, grace, metrics) as (link, wait),
    ):
        name, address = link.client.identity, link.client.service_client.config.target_host
        screen.line(f"Worker {name} serves ", (some(queues), "name"), ". Ctrl-C stops it.")
        screen.table([("Temporal", address), ("workspace", str(checkout.root))])
        if json:
            print_json({"worker": name, "queues": queues, "temporal": address})
            sys.stdout.flush()
        try:
            wait()
        except KeyboardInterrupt:
            screen.line(f"Stopping. A step that needs over {span(grace)} goes to another worker.")


def stop(context: typer.Context, run: RunId, json: Json = False) -> None:
    """Stop a run that is on Temporal or a server. It can be resumed."""
    workspace = open_workspace(context)
    workspace.stop(run)
    record = workspace.standing(run).record
    if json:
        print_json({"run": record.id, "plan": record.plan, "status": record.status})
    else:
        said = "is being stopped" if record.status == "running" else "is stopped"
        Screen().line((f"Run {record.id} {said}.", "bold"))
        Screen().next(["run", record.plan])


COMMANDS = (worker, stop)
