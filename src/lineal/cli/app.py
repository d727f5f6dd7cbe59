"""Assemble the commands, and turn errors into messages and exit statuses."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from lineal.cli import (
    access_commands,
    approval_commands,
    datahub_commands,
    demo_commands,
    event_commands,
    export_commands,
    graph_commands,
    inquiry_commands,
    migration_commands,
    plan_commands,
    query_commands,
    recovery_commands,
    server_commands,
    store_commands,
    worker_commands,
)
from lineal.cli.options import SERVER
from lineal.cli.terminal import Screen, print_json
from lineal.model.errors import InputError, LinealError

app = typer.Typer(
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (
    *graph_commands.COMMANDS,
    *inquiry_commands.COMMANDS,
    *event_commands.COMMANDS,
    *query_commands.COMMANDS,
    *export_commands.COMMANDS,
    *recovery_commands.COMMANDS,
    *plan_commands.COMMANDS,
    *approval_commands.COMMANDS,
    *worker_commands.COMMANDS,
    migration_commands.migrate,
    *datahub_commands.COMMANDS,
    demo_commands.demo,
    server_commands.serve,
    access_commands.log,
):
    # Left to itself, the list of commands cuts each one's sentence short.
    app.command(short_help=(command.__doc__ or "").partition("\n")[0])(command)
app.add_typer(access_commands.token)
app.add_typer(store_commands.GROUP)


@app.callback(invoke_without_command=True)
def lineal(
    context: typer.Context,
    folder: Annotated[
        Path, typer.Option("-C", metavar="DIR", help="The workspace. Paths start from it.")
    ] = Path(),
    server: Annotated[
        str | None,
        typer.Option(
            metavar="URL", envvar="LINEAL_SERVER", help="Work through it, as LINEAL_TOKEN."
        ),
    ] = None,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Lineage you can run.

    In a dbt project or a folder of SQL, start with `lineal scan`. To look around first, try
    `lineal demo`.
    """
    context.obj, context.meta[SERVER] = folder, server
    if version:
        from importlib.metadata import version as installed

        typer.echo(f"lineal {installed('lineal')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        typer.echo(context.get_help())


def invoke(arguments: Sequence[str]) -> int:
    """Run one command line, and return its exit status."""
    try:
        return int(app(list(arguments), prog_name="lineal", standalone_mode=False) or 0)
    except typer.Abort:
        return 130
    except LinealError as error:
        failure = error
    except typer.TyperException as error:
        context = getattr(error, "ctx", None)
        path = context.command_path if context else "lineal"
        failure = InputError(error.format_message(), f"See `{path} --help`.")
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        failure = InputError(f"{where}{error.strerror or error}.")
    screen = Screen(sys.stderr)
    screen.paragraph(failure.message, lead=("error: ", "bad"), hang=False)
    screen.paragraph(failure.hint)
    if "--json" in arguments:
        details = {"message": failure.message, "hint": failure.hint, "status": failure.exit_status}
        print_json({"error": details})
    return failure.exit_status
