"""The table mappings of a DMS task: which tables it takes, and what it calls them afterwards."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

# A schema and a table.
Pair = tuple[str, str]

_RENAMING: dict[str, Callable[[str, str, str], str]] = {
    "rename": lambda name, value, old: value,
    "convert-lowercase": lambda name, value, old: name.lower(),
    "convert-uppercase": lambda name, value, old: name.upper(),
    "add-prefix": lambda name, value, old: value + name,
    "add-suffix": lambda name, value, old: name + value,
    "remove-prefix": lambda name, value, old: name.removeprefix(value),
    "remove-suffix": lambda name, value, old: name.removesuffix(value),
    "replace-prefix": lambda name, value, old: (
        value + name.removeprefix(old) if name.startswith(old) else name
    ),
    "replace-suffix": lambda name, value, old: (
        name.removesuffix(old) + value if name.endswith(old) else name
    ),
}


@dataclass(frozen=True, slots=True)
class Rule:
    """`target` is `schema`, `table` or `column`; a selection has none."""

    action: str
    target: str
    schema: str
    table: str
    column: str
    value: str
    old: str
    expression: str
    # The columns by which a selection leaves rows out.
    filters: tuple[str, ...]

    def fits(self, pair: Pair) -> bool:
        if self.action == "explicit":
            return pair == (self.schema, self.table)
        return like(pair[0], self.schema) and like(pair[1], self.table)

    @property
    def only(self) -> Pair | None:
        """The one table that it names. An underscore is taken as people mean it."""
        if self.action == "explicit":
            return self.schema, self.table
        return (
            None if is_wild(self.schema + self.table) else (plain(self.schema), plain(self.table))
        )


class Mappings:
    """Raises ValueError if the text is no table mapping."""

    def __init__(self, text: str) -> None:
        try:
            listed = json.loads(text)["rules"]
            kinds = ("selection", "transformation")
            self._rules = [_rule(one) for one in listed if one.get("rule-type") in kinds]
        except (AttributeError, LookupError, TypeError) as error:
            raise ValueError(error) from None
        self.selections = [one for one in self._rules if one.action in ("include", "explicit")]

    def takes(self, pair: Pair) -> bool:
        is_excluded = any(one.action == "exclude" and one.fits(pair) for one in self._rules)
        return not is_excluded and any(one.fits(pair) for one in self.selections)

    def target_of(self, pair: Pair) -> Pair | None:
        """None if an expression decides."""
        schema = _renamed(pair[0], list(self._about("schema", pair)))
        table = _renamed(pair[1], list(self._about("table", pair)))
        return (schema, table) if schema and table else None

    def filters(self, pair: Pair) -> list[str]:
        return [column for one in self.selections if one.fits(pair) for column in one.filters]

    def column_rules(self, pair: Pair) -> list[Rule]:
        changing = (*_RENAMING, "remove-column", "include-column", "add-column")
        return [one for one in self._about("column", pair) if one.action in changing]

    def _about(self, target: str, pair: Pair) -> Iterator[Rule]:
        return (one for one in self._rules if one.target == target and one.fits(pair))


def column_after(column: str, rules: list[Rule]) -> str | None:
    """Empty if it is left behind, and None if an expression names it."""
    own = [one for one in rules if one.action != "add-column" and like(column, one.column)]
    actions = {one.action for one in own}
    is_choosy = any(one.action == "include-column" for one in rules)
    if "remove-column" in actions or (is_choosy and "include-column" not in actions):
        return ""
    return _renamed(column, own)


def like(name: str, pattern: str) -> bool:
    """`%` is any characters, `_` is one, and brackets hold a set."""
    swapped = {"%": "*", "_": "?", "*": "[*]", "?": "[?]"}
    return fnmatchcase(name, re.sub(r"\[.*?\]|.", lambda m: swapped.get(m[0], m[0]), pattern))


def is_wild(pattern: str) -> bool:
    return any(mark in plain(pattern) for mark in "%[")


def plain(pattern: str) -> str:
    return pattern.replace("[_]", "_")


def _renamed(name: str, rules: list[Rule]) -> str | None:
    for rule in (one for one in rules if one.action in _RENAMING):
        if rule.expression or "${" in rule.value:
            return None
        name = _RENAMING[rule.action](name, rule.value, rule.old)
    return name


def _rule(given: dict[str, Any]) -> Rule:
    where = given.get("object-locator") or {}
    schema, table, column = (where.get(f"{of}-name") or "%" for of in ("schema", "table", "column"))
    value, old, expression = (str(given.get(k) or "") for k in ("value", "old-value", "expression"))
    filters = tuple(one["column-name"] for one in given.get("filters") or ())
    action, target = given["rule-action"], given.get("rule-target") or ""
    return Rule(action, target, schema, table, column, value, old, expression, filters)
