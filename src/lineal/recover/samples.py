"""Take a few of the rows on which a check fails, before its step is rolled back."""

import json

from lineal.model.errors import QueryError
from lineal.model.recipes import Sample
from lineal.model.secrets import MASK, is_secret_name, scrub
from lineal.warehouses.base import Connection

_ROWS, _COLUMNS, _CHARACTERS = 10, 60, 200


class _Number(str):
    """A number as it is written, since a float could round it."""


def sample_of(sql: str, db: Connection) -> Sample | None:
    """None if they cannot be had: the check has failed all the same."""
    # As JSON, since a connection gives rows without their columns' names.
    query = f"select cast(row_to_json(lineal_row) as text) from ({sql}\n) lineal_row limit {_ROWS}"
    try:
        with db.tolerating():
            texts = db.query(query)
        rows = [json.loads(text, parse_float=_Number, parse_int=_Number) for (text,) in texts]
    except (QueryError, ValueError):
        return None
    if not rows:
        return None
    columns = tuple(rows[0])[:_COLUMNS]
    return Sample(columns, tuple(tuple(_cell(name, row[name]) for name in columns) for row in rows))


def _cell(column: str, value: object) -> str | None:
    if value is None:
        return None
    if is_secret_name(column):
        return MASK
    text = scrub(value if isinstance(value, str) else _json(value))
    return text if len(text) <= _CHARACTERS else f"{text[:_CHARACTERS]}…"


def _json(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_json(key)}: {_json(one)}" for key, one in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_json, value))}]"
    return value if isinstance(value, _Number) else json.dumps(value, ensure_ascii=False)
