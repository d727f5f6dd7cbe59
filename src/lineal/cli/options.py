"""Options that several commands share, and the workspace that they act on."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from lineal.cli import completion
from lineal.cli.terminal import Screen, print_json
from lineal.model.graph_documents import Document

if TYPE_CHECKING:
    from lineal.workspace import Workspace

SERVER = "lineal.server"

Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Approve the plan and run it.")]
PlanOnly = Annotated[bool, typer.Option("--plan-only", help="Save the plan and stop.")]
RunId = Annotated[
    str,
    typer.Argument(
        metavar="RUN", autocompletion=completion.runs, help="A run's id, or the start of it."
    ),
]
Jobs = Annotated[
    int | None, typer.Option(metavar="N", help="Steps at a time. By default, dbt's threads.")
]
Engine = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="local or temporal. By default, what LINEAL_ENGINE says."),
]
LogFormat = Annotated[
    Literal["text", "json"], typer.Option(help="json is one object to a line, for a program.")
]
Output = Annotated[
    Path | None, typer.Option("-o", "--output", metavar="FILE", help="Write to this file.")
]
At = Annotated[
    str | None,
    typer.Option(
        metavar="TIME", help="As recorded runs had it then: a time, or an age such as 6h."
    ),
]
Target = Annotated[
    str | None,
    typer.Option(
        "--target",
        metavar="NAME",
        help="dbt's or a bundle's target, Hop's environment, or AWS's profile.",
    ),
]


def open_workspace(context: typer.Context) -> "Workspace":
    from lineal.workspace import Workspace

    say = Screen(sys.stderr).paragraph
    if url := context.meta.get(SERVER):
        from lineal.workspace.remote import RemoteWorkspace

        return RemoteWorkspace(context.obj, url, say)
    workspace = Workspace(context.obj, on_message=say)
    context.call_on_close(workspace.close)
    return workspace


def deliver(
    workspace: "Workspace", content: bytes, about: Document, output: Path | None, json: bool
) -> None:
    """To the file of `-o`, or else to stdout. `about` is what `--json` says of it."""
    if output is not None:
        (workspace.root / output).write_bytes(content)
        if json:
            print_json({**about, "file": str(workspace.root / output)})
        else:
            Screen(sys.stderr).line(f"Wrote {output}")
    elif json:
        print_json({**about, "source": content.decode()})
    elif sys.stdout.isatty():
        screen = Screen()
        for line in content.decode().removesuffix("\n").split("\n"):
            screen.line(line.removesuffix("\r"))
    else:
        sys.stdout.flush()
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()


def asset_argument(help: str, metavar: str = "ASSET") -> Any:
    return typer.Argument(metavar=metavar, autocompletion=completion.assets, help=help)


def asset_option(help: str, *names: str) -> Any:
    return typer.Option(*names, metavar="ASSET", autocompletion=completion.assets, help=help)
