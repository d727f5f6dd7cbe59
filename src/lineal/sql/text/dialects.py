"""Find the parser's dialect for a platform, or for what a user calls one."""

from difflib import get_close_matches

from sqlglot import Dialects

from lineal.model.errors import InputError
from lineal.model.platforms import platform_named

_KNOWN = sorted(dialect.value for dialect in Dialects if dialect.value)
_SPOKEN = {"awsathena": "athena", "glue": "spark"} | dict.fromkeys(
    ("mssql", "synapse", "t-sql"), "tsql"
)


def dialect_of(platform: str) -> str:
    """Empty if the parser has none for it."""
    name = platform_named(platform)
    return name if name in _KNOWN else _SPOKEN.get(name, "")


def dialect_named(name: str) -> str:
    if dialect := dialect_of(name):
        return dialect
    close = get_close_matches(name.lower(), _KNOWN, n=1)
    hint = f"Did you mean {close[0]}?" if close else f"Choose one of: {', '.join(_KNOWN)}."
    raise InputError(f"There is no SQL dialect called {name}.", hint)
