"""The other databases that code reaches."""

import re

from lineal.pycode.trace import ELSEWHERE
from lineal.pycode.values import Value, as_text
from lineal.sql.text.dialects import dialect_of

_SERVER = re.compile(r"(?:jdbc:)?([a-z][\w+]*)://(?:[^/@\s]*@)?([^/?;\s]*)", re.I)
HOST = re.compile(r"[\w.-]+(?::\d+)?")


def system_of(url: Value) -> str:
    """Its platform and host, and nothing else: the rest may hold a password."""
    found = _SERVER.match(as_text(url))
    if not found:
        return ELSEWHERE
    platform = found[1].lower().partition("+")[0]
    return f"{platform}://{found[2]}" if HOST.fullmatch(found[2]) else platform


def dialects_of(system: str) -> tuple[str, ...]:
    if not system:
        return ("databricks",)
    own = dialect_of(system.partition(":")[0])
    return (own, "databricks") if own else ("databricks", "postgres", "tsql")
