"""Take users' SQL apart into statements, and say which of them could reach outside a database.

DuckDB's own switch for this, `enable_external_access`, also stops models from reading their files.
"""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import duckdb

READ, WRITE, SESSION, ATTACH = "read", "write", "session", "attach"
BEGIN, COMMIT, ROLLBACK = "begin", "commit", "rollback"
# Neither runs. The first has no bearing on any row; the second might reach outside.
NEEDLESS, WITHHELD = "needless", "withheld"

_KINDS = {
    word: kind
    for kind, words in {
        READ: "select from with values table pivot unpivot describe desc show summarize",
        WRITE: "create insert update delete merge drop alter truncate comment copy call",
        SESSION: "set reset pragma use load install",
        ATTACH: "attach",
        BEGIN: "begin start",
        COMMIT: "commit end",
        ROLLBACK: "rollback abort",
        NEEDLESS: "detach checkpoint force vacuum analyze analyse explain",
    }.items()
    for word in words.split()
}
_TOKEN = re.compile(
    r"""--[^\n\r]*|/\*|[eE]'(?:[^'\\]|\\.|'')*'|'[^']*'|"[^"]*"|[^\W\d][\w$]*"""
    r"|\$((?:[^\W\d]\w*)?)\$.*?\$\1\$|[();]",
    re.S,
)
_COMMENT_END = re.compile(r"/\*|\*/")
# Settings that name a place to write to, or that the copy must decide for itself.
_OUR_SETTINGS = re.compile(
    r"temp_dir|_output|profil|(^|_)log|checkpoint|_database$|lock_conf|threads|access|^allowed_"
)
_SIDE_EFFECTS = re.compile(
    r"enable_(logging|profiling)|(postgres|mysql|sqlite|odbc)_(exec\w*|attach)|ducklake_\w+"
    r"|http_(post|put|patch|delete)\w*|start_ui\w*|json_execute\w*"
)
_ATTACH = re.compile(
    r"attach\s+(?:or\s+replace\s+)?(?:database\s+)?(?:if\s+not\s+exists\s+)?(?:database\s+)?"
    r"""'((?:[^']|'')*)'\s*(?:as\s+("(?:[^"]|"")+"|[\w$]+))?\s*(?:\((.*)\))?\s*""",
    re.I | re.S,
)
_PARSER = duckdb.connect(config={"threads": 1})


class Statement(NamedTuple):
    sql: str
    kind: str
    # Its first words, which hold no value and so no secret.
    verb: str = ""


class Attachment(NamedTuple):
    location: str
    # ` as NAME`, or nothing.
    alias: str
    # Less any that says whether it may be written.
    options: tuple[str, ...]

    @staticmethod
    def of(statement: Statement) -> Attachment:
        found = _ATTACH.fullmatch(statement.sql)
        assert found is not None
        options = re.findall(r"(?:'[^']*'|[^,'])+", found[3] or "")
        kept = (one.strip() for one in options if not re.match(r"\s*read_?(only|write)", one, re.I))
        alias = f" as {found[2]}" if found[2] else ""
        return Attachment(found[1].replace("''", "'"), alias, tuple(kept))

    @property
    def is_local(self) -> bool:
        """Whether it is a file on this machine, or in memory, rather than a server."""
        types = [one.lower() for one in self.options if one.lower().startswith("type")]
        is_file = ":" not in self.location[:1] + self.location[2:]
        known = all("duckdb" in one or "sqlite" in one for one in types)
        return known and (is_file or self.in_memory)

    @property
    def in_memory(self) -> bool:
        return not self.location or self.location.startswith(":memory:")

    def sql(self, location: str, *options: str) -> str:
        every = ", ".join((*self.options, *options))
        path = location.replace("'", "''")
        return f"attach if not exists '{path}'{self.alias}" + (f" ({every})" if every else "")


@lru_cache(maxsize=20_000)
def statements_in(text: str) -> tuple[Statement, ...]:
    found, start, depth = [], None, 0
    words: list[tuple[int, str]] = []
    for position, token in (*_tokens(text), (len(text), ";")):
        if token == ";":
            if start is not None:
                found.append(_classified(text[start:position].rstrip(), words))
            start, depth, words = None, 0, []
            continue
        start = position if start is None else start
        depth -= token == ")"
        words.append((depth, token.lower().strip('"')))
        depth += token == "("
    return tuple(found)


def _tokens(text: str) -> Iterator[tuple[int, str]]:
    position = 0
    while found := _TOKEN.search(text, position):
        position = found.end()
        if found[0] == "/*":
            depth = 1
            while depth and (mark := _COMMENT_END.search(text, position)):
                depth, position = depth + (1 if mark[0] == "/*" else -1), mark.end()
        elif not found[0].startswith("--"):
            yield found.start(), found[0]


def _classified(sql: str, tokens: list[tuple[int, str]]) -> Statement:
    words = [word for _, word in tokens]
    outer = [word for depth, word in tokens if not depth]
    first = next((word for word in words if word != "("), "")
    kind, verb = _KINDS.get(first, WITHHELD), first.upper() if first.isalpha() else ""
    called = (word for at, word in enumerate(words[:-1]) if words[at + 1] == "(")
    if effect := next(filter(_SIDE_EFFECTS.fullmatch, called), None):
        kind, verb = WITHHELD, f"{effect}()"
    elif first == "copy" and next((w for w in outer if w in ("from", "to")), "to") == "to":
        kind, verb = WITHHELD, "COPY ... TO"
    elif first == "with" and {"insert", "update", "delete", "merge"} & set(outer):
        kind = WRITE
    elif first in ("create", "drop") and (head := _head(words)) & {"secret", "temp", "temporary"}:
        kind = WITHHELD if "secret" in head and first == "drop" else SESSION
        sql = re.sub(r"(?i)\bpersistent\b", "", sql, count=1) if "persistent" in head else sql
    elif first in ("set", "reset", "pragma") and words[1:2] != ["variable"]:
        name = next((w for w in words[1:] if w not in ("global", "session", "local")), "")
        kind = NEEDLESS if _OUR_SETTINGS.search(name) else kind
    elif kind == ATTACH and not _ATTACH.fullmatch(sql):
        kind = WITHHELD
    if kind in (READ, WRITE, SESSION) and _hides_another(sql):
        kind = WITHHELD
    return Statement(sql, kind, verb)


def _head(words: list[str]) -> set[str]:
    """The words of a CREATE or DROP that say what kind of thing it is about."""
    head = set()
    for word in words[1:]:
        head.add(word)
        if word not in ("or", "replace", "temp", "temporary", "persistent"):
            break
    return head


def _hides_another(sql: str) -> bool:
    """DuckDB's parser has the last word, should it split the text otherwise than we did."""
    if ";" in sql:
        with contextlib.suppress(duckdb.Error):
            types = [one.type.name for one in _PARSER.extract_statements(sql)]
            # It turns one PIVOT into several statements.
            return len(types) > 1 and not set(types) <= {"SELECT", "CREATE", "INSERT", "MULTI"}
    return False
