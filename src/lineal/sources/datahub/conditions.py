"""Write an assertion's operator and parameters as SQL that DuckDB and PostgreSQL both run."""

import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from lineal.warehouses.tables import literal

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.A)
_COMPARISONS = {
    "LESS_THAN": "<",
    "LESS_THAN_OR_EQUAL_TO": "<=",
    "GREATER_THAN": ">",
    "GREATER_THAN_OR_EQUAL_TO": ">=",
    "EQUAL_TO": "=",
    "NOT_EQUAL_TO": "<>",
}
_STATES = {"NULL": "is null", "NOT_NULL": "is not null", "IS_TRUE": "= true", "IS_FALSE": "= false"}
_TEXTS = {
    "CONTAIN": ("contains", "strpos({0}, {1}) > 0"),
    "START_WITH": ("starts with", "left({0}, length({1})) = {1}"),
    "END_WITH": ("ends with", "right({0}, length({1})) = {1}"),
    "REGEX_MATCH": ("matches", "regexp_matches({0}, {1})"),
}


class UnrunnableError(Exception):
    """Says why an assertion cannot be run."""


class Condition(NamedTuple):
    """`words` are what follows its subject."""

    sql: str
    words: str


def condition(subject: str, rule: Mapping[str, Any], dialect: str, *, is_number: bool) -> Condition:
    """What must hold of `subject`, which is SQL."""
    operator, given = rule["operator"], rule.get("parameters") or {}

    def value(key: str) -> str:
        return _value(given[key]["value"], is_number or given[key].get("type") == "NUMBER")

    if operator in _TEXTS:
        if given["value"].get("type") in ("LIST", "SET"):
            raise UnrunnableError("it has a list in the place of one pattern")
        (verb, template), text = _TEXTS[operator], literal(given["value"]["value"])
        template = "{0} ~ {1}" if verb == "matches" and dialect == "postgres" else template
        return Condition(template.format(f"cast({subject} as text)", text), f"{verb} {text}")
    if operator in _STATES:
        rest = _STATES[operator]
    elif operator in _COMPARISONS:
        # Some tools give the one bound under the name of its side.
        key = next((key for key in ("value", "minValue", "maxValue") if given.get(key)), "value")
        rest = f"{_COMPARISONS[operator]} {value(key)}"
    elif operator == "BETWEEN":
        low, high = (_is_set(given.get(key)) and value(key) for key in ("minValue", "maxValue"))
        one_sided = f">= {low}" if low else f"<= {value('maxValue')}"
        rest = f"between {low} and {high}" if low and high else one_sided
    elif operator in ("IN", "NOT_IN"):
        rest = f"{operator.lower().replace('_', ' ')} ({_members(given['value']['value'])})"
    else:
        raise UnrunnableError(f"only the tool that made it knows its operator, {operator}")
    return Condition(f"{subject} {rest}", rest)


def number(text: object) -> str:
    if not _NUMBER.fullmatch(str(text).strip()):
        raise UnrunnableError(f"{ascii(text)[:40]} stands in the place of a number")
    return str(text).strip()


def _is_set(parameter: Mapping[str, Any] | None) -> bool:
    return parameter is not None and parameter["value"] not in ("", "null", "None")


def _value(text: str, is_number: bool) -> str:
    return number(text) if is_number else literal(text)


def _members(text: str) -> str:
    try:
        listed = json.loads(text)
    except ValueError:
        listed = None
    if not isinstance(listed, list) or all(one is None for one in listed):
        raise UnrunnableError("its values are no JSON list, or an empty one")
    # As text they take the column's type, whatever that is.
    texts = (one if isinstance(one, str) else json.dumps(one) for one in listed if one is not None)
    return ", ".join(map(literal, texts))
