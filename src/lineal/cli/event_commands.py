"""The command that sums up lineage events."""

from dataclasses import asdict

import typer

from lineal.cli import event_views
from lineal.cli.options import Json, open_workspace
from lineal.cli.terminal import Screen, print_json


def summary(context: typer.Context, json: Json = False) -> None:
    """Count the lineage events, and the datasets and runs in them."""
    total = open_workspace(context).summary()
    if json:
        print_json(asdict(total))
    else:
        event_views.summary(Screen(), total)


COMMANDS = (summary,)
