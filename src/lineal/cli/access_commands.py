"""The commands for tokens and for the audit log."""

import sys
from collections.abc import Sequence
from dataclasses import asdict
from typing import Annotated

import typer

from lineal.cli.options import Json, open_workspace
from lineal.cli.terminal import Screen, local_time, print_json
from lineal.model.access import ROLES, LogCheck, Token
from lineal.model.words import count

token = typer.Typer(name="token", help="Create, list and revoke tokens.", rich_markup_mode=None)


@token.command()
def create(
    context: typer.Context,
    name: Annotated[str, typer.Argument(metavar="NAME", help="Whose it is: a person or a job.")],
    role: Annotated[str, typer.Option("--role", metavar="ROLE", help=f"{', '.join(ROLES)}.")],
    expires: Annotated[
        str | None, typer.Option(metavar="LENGTH", help="Such as 90d. By default, never.")
    ] = None,
    json: Json = False,
) -> None:
    """Make a token, and show it once. From the first one on, the server asks who is calling."""
    workspace = open_workspace(context)
    secret, made = workspace.create_token(name, role, expires=expires)
    if json:
        print_json({"token": secret, **asdict(made)})
        return
    # Only the secret goes to stdout, so that a script can keep it.
    Screen().line(secret)
    screen = Screen(sys.stderr)
    until = f", until {local_time(made.expires)[0]}" if made.expires else ""
    screen.paragraph(
        f"That is token {made.id}, for {name} as {role}{until}. It is not shown again. Send it as "
        "Authorization: Bearer, paste it into the sign-in page, or set LINEAL_TOKEN to it."
    )
    if len(workspace.tokens()) == 1:
        screen.paragraph(
            "From now on the server lets nobody in without a token, producers included.",
            style="warn",
        )
        screen.next(["serve"])


@token.command("list")
def list_tokens(context: typer.Context, json: Json = False) -> None:
    """List the tokens, without their secrets."""
    listed = open_workspace(context).tokens()
    _show(listed, count(len(listed), "token"), json)
    if not (listed or json):
        Screen().next(["token", "create", "NAME", "--role", "admin"])


@token.command()
def revoke(
    context: typer.Context,
    which: Annotated[
        str, typer.Argument(metavar="TOKEN", help="A token or its id; or a name, for all of its.")
    ],
    json: Json = False,
) -> None:
    """End a token at once. Its browsers' sessions and the approvals that it gave end too."""
    revoked = open_workspace(context).revoke_token(which)
    _show(revoked, f"Revoked {count(len(revoked), 'token')}", json)


def _show(tokens: Sequence[Token], title: str, json: bool) -> None:
    if json:
        print_json({"tokens": [asdict(one) for one in tokens]})
        return
    screen = Screen()
    screen.line((title, "bold"))
    screen.table(
        (
            one.id,
            (one.name, "name"),
            one.role,
            (one.status, "good" if one.status == "active" else "dim"),
            f"until {local_time(end)[0]}" if (end := one.revoked or one.expires) else "",
        )
        for one in tokens
    )


def log(
    context: typer.Context,
    match: Annotated[
        str, typer.Argument(metavar="TEXT", help="Only entries with this name, action or id.")
    ] = "",
    limit: Annotated[int, typer.Option(metavar="N", min=1, max=10**9, help="The newest N.")] = 50,
    verify: Annotated[bool, typer.Option("--verify", help="Check its chain of hashes.")] = False,
    json: Json = False,
) -> None:
    """Show the audit log: who did what, and when."""
    workspace, screen = open_workspace(context), Screen()
    if verify:
        _report(workspace.verify_log(), json)
        return
    entries, total = workspace.log(match, limit=limit)
    if json:
        print_json({"entries": [asdict(entry) for entry in entries], "total": total})
        return
    part = f"The newest {len(entries):,} of " if total > len(entries) else ""
    screen.line((f"{part}{total:,} {'entry' if total == 1 else 'entries'}", "bold"))
    screen.table(
        (
            local_time(one.at),
            (one.actor, "name"),
            one.action,
            ": ".join(filter(None, (one.subject, one.detail))),
        )
        for one in entries
    )
    screen.next(["log", "--verify"])


def _report(check: LogCheck, json: bool) -> None:
    if json:
        print_json({**asdict(check), "intact": check.broken_at is None})
    elif check.broken_at is None:
        Screen().line(("The audit log is intact.", "good"))
        Screen().table([("entries", f"{check.entries:,}"), ("newest hash", check.head)])
    else:
        Screen().line(
            (f"The audit log was altered, at or just before entry {check.broken_at}.", "bad")
        )
    raise typer.Exit(0 if check.broken_at is None else 1)
