"""The commands that work for Temporal, and stop a run there."""

import logging
import sys
from typing import Annotated

import typer

from lineal.cli.options import Json, LogFormat, RunId, open_workspace
from lineal.cli.terminal import Screen, print_json
from lineal.model.logs import send_logs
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
    log_format: LogFormat = "text",
    json: Json = False,
) -> None:
    """Do the steps of plans that run on Temporal, until it is stopped."""
    from lineal.plans.temporal.queues import DEFAULT
    from lineal.workspace.working import WorkerProject

    queues, screen, log = queue or [DEFAULT], Screen(sys.stderr), logging.getLogger("lineal.worker")
    levels, as_json = {log.name: logging.INFO, "temporalio": logging.ERROR}, log_format == "json"
    send_logs(screen.lines, levels, as_json=as_json)
    with (
        WorkerProject(context.obj) as project,
        project.working(queues, jobs, grace, metrics) as (link, wait),
    ):
        name, address = link.client.identity, link.client.service_client.config.target_host
        about = {"worker": name, "queues": queues, "temporal": address}
        said = f"Worker {name} serves {some(queues)} at {address}. Ctrl-C stops it."
        try:
            log.info("%s", said, extra={"fields": about})
            if json:
                print_json(about)
                sys.stdout.flush()
            wait()
        except KeyboardInterrupt:
            log.info("Stopping. A step that needs over %s goes to another worker.", span(grace))
    log.info("Stopped.")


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
