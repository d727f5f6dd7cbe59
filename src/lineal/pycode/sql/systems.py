"""The other databases that code reaches."""

import re

from lineal.pycode.trace import ELSEWHERE
from lineal.pycode.values import Value, as_text

_SERVER = re.compile(r"(?:jdbc:)?([a-z][\w+]*)://(?:[^/@\s]*@)?([^/?;\s]*)", re.I)
HOST = re.compile(r"[\w.-]+(?::\d+)?")
_DIALECTS = {name: name for name in "postgres mysql oracle snowflake redshift teradata".split()} | {
    "postgresql": "postgres",
    "sqlserver": "tsql",
    "mssql": "tsql",
}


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
    own = _DIALECTS.get(system.partition(":")[0])
    return (own, "databricks") if own else ("databricks", "postgres", "tsql")
