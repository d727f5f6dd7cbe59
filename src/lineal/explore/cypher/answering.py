"""Answer one query: check it, see that the copy is current, and ask the engine."""

import json
import math
import os
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from lineal.explore.cypher import copies, differences, process
from lineal.explore.cypher.failures import explain, stopped
from lineal.explore.cypher.functions import counts_a_pattern
from lineal.explore.cypher.guard import admit
from lineal.explore.cypher.needs import needs
from lineal.explore.cypher.reach import MOST_HOPS
from lineal.explore.cypher.spelling import headings, spell
from lineal.explore.cypher.tokens import Token, tokenize
from lineal.model.errors import InputError, LinealError
from lineal.model.queries import DEFAULT_LIMIT, DEFAULT_SECONDS, QueryResult

MEMORY = 4 << 30
# The engine stops itself, but not while it plans a query or hands over rows.
_GRACE_SECONDS = 2
_LONGEST_SECONDS = 86_400


View = Callable[[], AbstractContextManager[copies.Contents]]


@dataclass(frozen=True, slots=True)
class Query:
    cypher: str
    tokens: list[Token]
    parameters: dict[str, object]
    limit: int
    seconds: float

    @staticmethod
    def of(
        cypher: str, parameters: Mapping[str, object], limit: int | None, seconds: float | None
    ) -> "Query":
        """Raises InputError for all that can be refused without the engine."""
        limit = DEFAULT_LIMIT if limit is None else limit
        seconds = DEFAULT_SECONDS if seconds is None else seconds
        if limit < 1:
            raise InputError(f"The limit cannot be {limit}.", "Give 1 or more rows.")
        if not seconds > 0 or math.isinf(seconds):
            raise InputError(f"The time limit cannot be {seconds}.", "Give a number of seconds.")
        tokens = admit(cypher, tokenize(cypher))
        differences.ensure_ends_are_known(cypher, tokens)
        needed = spell(tokens, parameters, MOST_HOPS).parameters
        try:
            json.dumps([cypher, needed], ensure_ascii=False, allow_nan=False).encode()
        except (TypeError, ValueError) as error:
            hint = "Use valid Unicode. A parameter is text, a number, a list or a map."
            raise InputError(f"The query cannot be sent: {error}.", hint) from error
        return Query(cypher, tokens, dict(parameters), limit, min(seconds, _LONGEST_SECONDS))


def answer(query: Query, view: View, home: Path | None) -> QueryResult:
    """The copy is kept in `home`. If that is None or read-only, it lasts for this query."""
    from filelock import FileLock

    with _folder(home) as folder:
        lock, parts = FileLock(folder / "lock"), needs(query.tokens)
        with view() as contents:
            copy = copies.find(folder, contents, parts)
        if copy is None:
            with lock:
                copy = _current(folder, view, parts)
        with suppress(_UnopenedError):
            return _run(query, copy)
        # A newer copy took its place before the engine had it open. Under the lock, none can.
        with lock:
            return _run(query, _current(folder, view, parts))


class _UnopenedError(LinealError):
    """The engine could not open the copy."""


def _current(folder: Path, view: View, parts: frozenset[str]) -> copies.Copy:
    # The store is looked at afresh, so that those who waited for the lock share one copy.
    with view() as contents:
        return copies.find(folder, contents, parts) or copies.build(folder, contents, parts)


def _run(query: Query, copy: copies.Copy) -> QueryResult:
    spelled = spell(query.tokens, query.parameters, copy.hops)
    request = {
        "op": "query",
        "file": str(copy.file),
        "cypher": spelled.text,
        "parameters": spelled.parameters,
        "limit": query.limit,
        "seconds": query.seconds,
        "memory": MEMORY,
        "hops": MOST_HOPS,
        "unoptimized": counts_a_pattern(query.tokens),
    }
    reply = process.ask(request, copy.file.parent, query.seconds + _GRACE_SECONDS)
    if reply.get("unopened"):
        hint = f"Remove {copy.file.parent}: the next query makes it again."
        raise _UnopenedError(f"Cannot open the copy of the graph: {reply['error']}", hint)
    if reply.get("crashed") and "bad_alloc" not in reply["error"]:
        raise stopped(reply["error"], query.tokens)
    if "error" in reply:
        raise explain(reply["error"], query.cypher, spelled, query.seconds, MEMORY)
    warning = f"A * with no arrow stops at {copy.hops} hops. With * SHORTEST, it does not."
    return QueryResult(
        headings(query.cypher, query.tokens, reply["columns"]),
        tuple(map(tuple, reply["rows"])),
        reply["truncated"],
        (warning,) * spelled.wanders + differences.warnings(query.tokens),
    )


@contextmanager
def _folder(home: Path | None) -> Iterator[Path]:
    if home is not None:
        with suppress(OSError):
            home.mkdir(exist_ok=True)
    if home is not None and home.is_dir() and os.access(home, os.W_OK):
        yield home
    else:
        with tempfile.TemporaryDirectory(prefix="lineal-") as temporary:
            yield Path(temporary)
