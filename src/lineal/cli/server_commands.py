"""The command that serves the workspace over HTTP."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lineal.cli.options import Json, LogFormat, open_workspace
from lineal.cli.terminal import Screen, print_json

if TYPE_CHECKING:
    from socket import socket

PORT = 5463


def serve(
    context: typer.Context,
    host: Annotated[
        str, typer.Option(metavar="H", help="Beyond loopback, it takes a token or an issuer.")
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any free port.")
    ] = PORT,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Answer to this name too, as a proxy's."),
    ] = None,
    log_format: LogFormat = "text",
    drain: Annotated[
        float,
        typer.Option(metavar="SECONDS", min=0, help="Once told to stop, serve unready this long."),
    ] = 0,
    json: Json = False,
) -> None:
    """Serve the console and the REST API, and collect OpenLineage events."""
    from lineal.server.addresses import is_exposed, listen, proxy_names
    from lineal.server.log import log
    from lineal.workspace.doorway import Doorway

    root, names = open_workspace(context).root, proxy_names(allow_host or ())
    with Doorway(root) as doorway:
        has_sign_in = doorway.has_tokens() or doorway.issuer() is not None

    def announce(url: str) -> None:
        if log_format == "json":
            fields = {"url": url, "host": listener.getsockname()[0], "sign_in": has_sign_in}
            log.info("Lineal is serving at %s.", url, extra={"fields": fields})
            return
        screen = Screen(sys.stderr if json else None)
        screen.line("Lineal is serving at ", (url, "name"), ". Ctrl-C stops it.")
        rows = [("console", f"{url}/"), ("API", f"{url}/openapi.json"), ("workspace", str(root))]
        if has_sign_in:
            rows.append(("sign-in", "required; a job sends a producer's token"))
        if is_exposed(listener):
            rows.append(("listening", f"on {host or 'every address'}, with no TLS: add a proxy"))
        screen.table(rows)
        screen.line()
        export = f"export OPENLINEAGE_URL={url}" + " OPENLINEAGE_API_KEY=TOKEN" * has_sign_in
        screen.line(("Next, where your jobs run: ", "dim"), (export, "bold"))

    with listen(host, port, has_sign_in=has_sign_in) as listener:
        run_server(root, listener, announce, json, names, log_format == "json", drain)


def run_server(
    root: Path,
    listener: "socket",
    announce: Callable[[str], None],
    json: bool,
    proxies: frozenset[str] = frozenset(),
    logs_json: bool = False,
    drain: float = 0,
) -> None:
    """`announce` is given the server's URL, once it is listening."""
    from lineal.server.addresses import url_of
    from lineal.server.environment import without_telemetry_settings
    from lineal.server.log import log_to

    with without_telemetry_settings():
        from lineal.server.serving import serve_until_stopped

    url, (address, port) = url_of(listener), listener.getsockname()[:2]

    def on_listening() -> None:
        announce(url)
        if json:
            print_json({"url": url, "host": address, "port": port, "workspace": str(root)})
            sys.stdout.flush()

    screen = Screen(sys.stderr)
    log_to(screen.lines, as_json=logs_json)
    serve_until_stopped(root, listener, proxies, on_listening, drain)
