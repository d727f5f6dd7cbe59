"""The command that runs Cypher."""

import json as _json
import sys
from pathlib import Path
from typing import Annotated

import typer

from lineal.cli.options import Json, open_workspace
from lineal.cli.terminal import Screen, print_json
from lineal.files.text import read_stream
from lineal.model.errors import InputError


def query(
    context: typer.Context,
    cypher: Annotated[
        str | None, typer.Argument(metavar="CYPHER", help="The query. By default, from stdin.")
    ] = None,
    file: Annotated[
        Path | None, typer.Option("-f", "--file", metavar="FILE", help="Read the query from it.")
    ] = None,
    param: Annotated[
        list[str] | None,
        typer.Option(
            "-p", "--param", metavar="NAME=TEXT", help="A value for $NAME. Or NAME:=JSON."
        ),
    ] = None,
    limit: Annotated[
        int | None, typer.Option(metavar="N", help="The most rows. By default, 10,000.")
    ] = None,
    timeout: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="The most time. By default, 30.")
    ] = None,
    schema: Annotated[
        bool, typer.Option("--schema", help="List the labels, relationships and properties.")
    ] = False,
    json: Json = False,
) -> None:
    """Ask about assets, columns, owners and runs in read-only Cypher."""
    from lineal.cli import query_views

    if schema:
        print_json(query_views.schema_document()) if json else query_views.schema(Screen())
        return
    workspace = open_workspace(context)
    text = _text(cypher, file and workspace.root / file)
    parameters = dict(map(_parameter, param or ()))
    result = workspace.query(text, parameters, limit=limit, seconds=timeout)
    if json:
        print_json({name: getattr(result, name) for name in result.__slots__})
    else:
        query_views.rows(Screen(), result)
    query_views.caveats(Screen(sys.stderr), result)


def _text(cypher: str | None, file: Path | None) -> str:
    if file is not None and cypher is not None:
        raise InputError("There are two queries.", "Give CYPHER or --file, and not both.")
    if file is not None:
        # It may be a pipe, as `<(...)` makes.
        with file.open("rb") as stream:
            return read_stream(stream, file)
    if cypher is None and sys.stdin.isatty():
        hint = 'Try `lineal query "MATCH (a:Asset) RETURN a.name"`, or `lineal query --schema`.'
        raise InputError("There is no query.", hint)
    return read_stream(sys.stdin.buffer, "The query") if cypher in (None, "-") else cypher or ""


def _parameter(given: str) -> tuple[str, object]:
    name, equals, value = given.removeprefix("$").partition("=")
    hint = """Write --param name=orders for text, and n:=3 or 'names:=["a", "b"]' for JSON."""
    if not name or not equals:
        raise InputError(f"The parameter {given} needs a name and a value.", hint)
    if not name.endswith(":"):
        return name, value
    try:
        return name[:-1], _json.loads(value)
    except (ValueError, RecursionError) as error:
        raise InputError(f"The value of {name[:-1]} is not JSON: {error}.", hint) from error


COMMANDS = (query,)
