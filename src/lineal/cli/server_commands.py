"""The command that serves the workspace over HTTP."""

import sys
from typing import Annotated

import typer

from lineal.cli.options import Json, open_workspace
from lineal.cli.terminal import Screen, print_json


def serve(
    context: typer.Context,
    host: Annotated[str, typer.Option(metavar="H", help="A loopback address.")] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any free port.")
    ] = 5463,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Answer to this name too, as a proxy's."),
    ] = None,
    json: Json = False,
) -> None:
    """Collect OpenLineage events, and serve the workspace's REST API."""
    from lineal.server.addresses import listen, proxy_names, url_of
    from lineal.server.environment import without_telemetry_settings

    root, names = open_workspace(context).root, proxy_names(allow_host or ())
    with listen(host, port) as listener:
        with without_telemetry_settings():
            from lineal.server.serving import serve_until_stopped

        url, (address, taken) = url_of(listener), listener.getsockname()[:2]

        def announce() -> None:
            screen = Screen(sys.stderr if json else None)
            screen.line("Lineal is serving at ", (url, "name"), ". Ctrl-C stops it.")
            screen.table([("workspace", str(root)), ("API", f"{url}/openapi.json")])
            screen.line()
            export = f"export OPENLINEAGE_URL={url}"
            screen.line(("Next, where your jobs run: ", "dim"), (export, "bold"))
            if json:
                print_json({"url": url, "host": address, "port": taken, "workspace": str(root)})
                sys.stdout.flush()

        serve_until_stopped(root, listener, names, announce, Screen(sys.stderr).paragraph)
