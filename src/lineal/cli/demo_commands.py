"""The command that makes the demo, breaks it and resets it."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from lineal.cli.options import Json
from lineal.cli.server_commands import PORT, run_server
from lineal.cli.terminal import Screen, agrees, print_json
from lineal.model.errors import InputError, RefusedError
from lineal.model.secrets import STORE_VARIABLE, TOKEN_VARIABLE

_FOLDER = Path("lineal-demo")


def demo(
    context: typer.Context,
    folder: Annotated[
        Path | None, typer.Argument(metavar="DIR", help="A new folder; by default, lineal-demo.")
    ] = None,
    no_serve: Annotated[
        bool, typer.Option("--no-serve", help="Tell the whole story here, and start no server.")
    ] = False,
    port: Annotated[
        int | None, typer.Option(metavar="N", min=0, max=65535, help="0 takes any free port.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The seed of the made-up data.")] = 1,
    break_: Annotated[bool, typer.Option("--break", help="Cause the outage again.")] = False,
    reset: Annotated[bool, typer.Option("--reset", help="Return to the healthy start.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Confirm --break or --reset.")] = False,
    json: Json = False,
) -> None:
    """Make a small shop's warehouse, break it, and open the console to recover it."""
    from lineal.cli import demo_story
    from lineal.demo import Demo

    for name in (TOKEN_VARIABLE, STORE_VARIABLE, "LINEAL_ENGINE"):  # The demo is no team's.
        os.environ.pop(name, None)
    if break_ and reset:
        raise InputError("--break and --reset cannot be combined.", "Give one of them.")
    if break_ or reset:
        here = Demo(context.obj).exists() or not (context.obj / _FOLDER).exists()
        _change(context.obj / (folder or (Path() if here else _FOLDER)), reset, yes, json)
        return
    shop = context.obj / (folder or _FOLDER)
    if no_serve:
        raise typer.Exit(0 if demo_story.tell(shop, seed, json) else 1)
    from lineal.server.addresses import listen

    try:
        listener = listen("127.0.0.1", PORT if port is None else port)
    except InputError:
        if port is not None:
            raise
        listener = listen("127.0.0.1", 0)
    screen = Screen(sys.stderr if json else None)
    with listener:
        demo_story.set_up(screen, shop, seed)
        run_server(shop.resolve(), listener, lambda url: demo_story.invite(screen, url), json)


def _change(folder: Path, reset: bool, yes: bool, json: bool) -> None:
    from lineal.cli import demo_story
    from lineal.demo import Demo

    shop, screen = Demo(folder), Screen(sys.stderr if json else None)
    shop.ensure_own()
    question = (
        f"Replace the warehouse and files of the demo in {folder.resolve()} with healthy ones?"
        if reset
        else f"Drop and empty tables of the demo in {folder.resolve()}?"
    )
    if not (yes or (sys.stdin.isatty() and agrees(question))):
        raise RefusedError("It was not confirmed, and nothing was changed.", "--yes confirms it.")
    (demo_story.reset if reset else demo_story.cause_outage)(screen, shop)
    if json:
        print_json({"folder": str(folder.resolve()), "is_broken": shop.is_broken()})
