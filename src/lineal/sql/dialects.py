"""Choose a dialect for scripts that do not name one."""

from collections.abc import Sequence

from lineal.sql.effects import effects_of
from lineal.sql.statements import parse_script

# In order of preference: the first that reads the most wins.
_CANDIDATES = ("duckdb", "postgres", "snowflake", "bigquery", "spark", "tsql", "mysql", "oracle")
_SAMPLE_FILES = 30
_SAMPLE_CHARACTERS = 50_000


def detect_dialect(scripts: Sequence[str]) -> str:
    spread = scripts[:: max(1, len(scripts) // _SAMPLE_FILES)]
    sample = [script for script in spread if len(script) <= _SAMPLE_CHARACTERS]
    unread: dict[str, int] = {}
    for dialect in _CANDIDATES:
        unread[dialect] = sum(
            effect.verb == "unread"
            for script in sample
            for statement in parse_script(script, dialect)
            for effect in effects_of(statement, dialect)
        )
        if not unread[dialect]:
            break
    # Where no dialect reads it all, a slightly better count is chance.
    best = min(unread, key=unread.__getitem__)
    return best if 2 * unread[best] < unread[_CANDIDATES[0]] else _CANDIDATES[0]
