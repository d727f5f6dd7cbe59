"""Complete the names of assets, columns, plans and runs in the user's shell."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

import typer

from lineal.model.errors import LinealError

if TYPE_CHECKING:
    from lineal.workspace import Workspace

# The shells' scripts insert a word as it is, so one that would need quotes is not offered.
_PLAIN = re.compile(r"\w[\w./@+-]*|/[\w./@+-]+")
_MOST = 500


def assets(context: typer.Context, incomplete: str) -> list[str]:
    def names(workspace: "Workspace") -> Iterator[str]:
        for asset in workspace.ls(incomplete, limit=_MOST):
            parts = asset.name.split(".")
            tails = (".".join(parts[start:]) for start in range(len(parts) if incomplete else 1))
            yield next((tail for tail in tails if tail.startswith(incomplete)), "")
        if table := incomplete.rpartition(".")[0]:
            yield from (f"{table}.{one.name}" for one in workspace.show(table).asset.columns)

    return _offered(context, names)


def plans(context: typer.Context) -> list[str]:
    return _offered(context, lambda workspace: (one.id for one in workspace.plans()))


def runs(context: typer.Context) -> list[str]:
    return _offered(context, lambda workspace: (one.id for one in workspace.runs()))


def _offered(context: typer.Context, words: Callable[["Workspace"], Iterable[str]]) -> list[str]:
    """A key press asks no server, and reports no error."""
    from lineal.workspace import Workspace

    given, found = context.find_root().params, dict[str, None]()
    try:
        with Workspace(given.get("folder") or ".") as workspace:
            for word in () if given.get("server") else words(workspace):
                found[word] = None
    except (LinealError, OSError):
        pass
    return [word for word in found if _PLAIN.fullmatch(word)]
