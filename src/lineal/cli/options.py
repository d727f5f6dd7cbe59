"""Options that several commands share, and the workspace that they act on."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from lineal.cli.terminal import Screen

if TYPE_CHECKING:
    from lineal.workspace import Workspace

Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Approve the plan and run it.")]
PlanOnly = Annotated[bool, typer.Option("--plan-only", help="Save the plan and stop.")]
RunId = Annotated[str, typer.Argument(metavar="RUN", help="A run's id, or the start of it.")]
Jobs = Annotated[
    int | None, typer.Option(metavar="N", help="Steps at a time. By default, dbt's threads.")
]
Target = Annotated[
    str | None,
    typer.Option(
        "--target", metavar="NAME", help="The target in dbt's profiles.yml, or a bundle's."
    ),
]


def open_workspace(context: typer.Context) -> "Workspace":
    from lineal.workspace import Workspace

    workspace = Workspace(context.obj, on_message=Screen(sys.stderr).paragraph)
    context.call_on_close(workspace.close)
    return workspace
