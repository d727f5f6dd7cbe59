"""The command that serves the workspace over HTTP."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lineal.cli.options import Json, open_workspace
from lineal.cli.terminal import Screen, print_json

if TYPE_CHECKING:
    from socket import socket

PORT = 5463


def serve(
    context: typer.Context,
    host: Annotated[str, typer.Option(metavar="H", help="A loopback address.")] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any free port.")
    ] = PORT,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Answer to this name too, as a proxy's."),
    ] = None,
    json: Json = False,
) -> None:
    """Serve the console and the REST API, and collect OpenLineage events."""
    from lineal.server.addresses import listen, proxy_names

    root, names = open_workspace(context).root, proxy_names(allow_host or ())

    def announce(url: str) -> None:
        screen = Screen(sys.stderr if json else None)
        screen.line("Lineal is serving at ", (url, "name"), ". Ctrl-C stops it.")
        screen.table(
            [("console", f"{url}/"), ("API", f"{url}/openapi.json"), ("workspace", str(root))]
        )
        screen.line()
        export = f"export OPENLINEAGE_URL={url}"
        screen.line(("Next, where your jobs run: ", "dim"), (export, "bold"))

    with listen(host, port) as listener:
        run_server(root, listener, announce, json, names)


def run_server(
    root: Path,
    listener: "socket",
    announce: Callable[[str], None],
    json: bool,
    proxies: frozenset[str] = frozenset(),
) -> None:
    """`announce` is given the server's URL, once it is listening."""
    from lineal.server.addresses import url_of
    from lineal.server.environment import without_telemetry_settings

    with without_telemetry_settings():
        from lineal.server.serving import serve_until_stopped

    url, (address, port) = url_of(listener), listener.getsockname()[:2]

    def on_listening() -> None:
        announce(url)
        if json:
            print_json({"url": url, "host": address, "port": port, "workspace": str(root)})
            sys.stdout.flush()

    serve_until_stopped(root, listener, proxies, on_listening, Screen(sys.stderr).paragraph)
