"""Infer what each column is for, from its values, its name, its tests and the joins that use it."""

import re
from collections.abc import Sequence

from lineal.fuzz.joins import Hints
from lineal.fuzz.profiles import Field, Role, Table, days
from lineal.warehouses.tables import Query, count_rows

_IDS = set("id key uuid guid pk fk sk sku ref".split())
# With these, a column is an id only if its values say so.
_MAYBE_IDS = set("code number no nbr num".split())
_CODES = set(
    "year month week day quarter hour weekday zip zipcode postcode postal phone lat lon lng "
    "latitude longitude version rank seq sequence index date time timestamp ts epoch".split()
)
_AMOUNTS = set("amount price cost total value revenue quantity qty count cents".split())
_CATEGORIES = set("status state type kind category class flag tier level code".split())
_EVENTS = set("created ordered order placed event occurred transaction loaded paid payment".split())
_NOT_EVENTS = set("birth dob born expiry expires expiration due end until required".split())
_MOST_CATEGORIES = 50
# The share of a foreign key's values that its parent must have.
_CONTAINED = 0.9


def assign_roles(query: Query, tables: Sequence[Table], hints: Hints) -> None:
    keys = [(t, f) for t in tables for f in t.fields if f.is_unique and _can_be_id(f)]
    for table in tables:
        for field in filter(_can_be_id, table.fields):
            _find_parent(query, table, field, keys, hints)
    for table in tables:
        # A unique column that refers to another table is this one's key only if it has no other.
        for field in sorted(table.fields, key=lambda one: one.parent is not None):
            field.role = "key" if _is_key(table, field, hints) else _role(field)
        spans = (days(query, table.sql, time) for time in table.of("time"))
        table.age = max(((s[-1][0] - s[0][0]).days for s in spans if s[1:]), default=None)
        times = [f for f in table.of("time") if f.filled >= 0.9 * table.rows and f.distinct > 1]
        times = [field for field in times if not _NOT_EVENTS & set(_words(field.name))]
        table.clock = min(times, key=lambda f: not _EVENTS & set(_words(f.name)), default=None)


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+", name)] or [
        ""
    ]


def _can_be_id(field: Field) -> bool:
    is_whole = field.holds in ("integer", "text") or field.type.endswith(",0)")
    # A loader makes floats of an id that has nulls.
    return field.filled > 0 and (is_whole or (field.holds == "number" and _is_id(field)))


def _is_id(field: Field) -> bool:
    return _words(field.name)[-1] in _IDS


def _is_key(table: Table, field: Field, hints: Hints) -> bool:
    if not field.is_unique or not _can_be_id(field):
        return False
    is_parent = any(child.parent == (table, field) for _, child in table.children)
    if is_parent or (table.id, field.name.lower()) in hints.keys:
        return True
    named = _words(field.name)[-1] in _IDS | _MAYBE_IDS
    is_first = field is table.fields[0] and (field.holds == "text" or table.rows >= 30)
    is_first &= not _AMOUNTS & set(_words(field.name))
    return table.key is None and field.filled == table.rows and (named or is_first)


def _role(field: Field) -> Role:
    words, values = _words(field.name), field.distinct
    repeats = values <= _MOST_CATEGORIES and 3 * values <= field.filled
    if not field.filled or field.holds == "other":
        return "other"
    if field.is_time:
        return "time"
    if field.parent or field.type == "UUID" or (_is_id(field) and _can_be_id(field)):
        return "foreign_key"
    if field.holds == "boolean":
        return "category"
    if field.holds == "text":
        return "code" if field.is_calendar else "category" if repeats else "text"
    if (
        field.holds == "integer"
        and repeats
        and (words[-1] in _CATEGORIES or words[0] in ("is", "has"))
    ):
        return "category"
    is_code = words[-1] in _CODES | _MAYBE_IDS or {"lat", "lon", "zip"} & set(words)
    return "code" if is_code and "per" not in words else "amount"


def _find_parent(
    query: Query, table: Table, field: Field, keys: list[tuple[Table, Field]], hints: Hints
) -> None:
    place = table.id, field.name.lower()
    ranked = []
    for other, key in keys:
        is_joined = (place, (other.id, key.name.lower())) in hints.pairs
        naming = _naming(field, other, key) if other is not table else 0
        # Of two unique columns, the parent is the one whose table they are named after.
        is_child = not field.is_unique or (
            key.parent is None
            and (naming, key.distinct) >= (_naming(key, table, field), field.distinct)
        )
        if (is_joined or naming) and is_child and _comparable(field, key):
            ranked.append((is_joined, naming, other, key))
    for _, _, other, key in sorted(ranked, key=lambda one: one[:2], reverse=True):
        known = f"{table.sql} where {field.sql} in (select {key.sql} from {other.sql})"
        if count_rows(query, known) >= _CONTAINED * field.filled:
            field.parent = other, key
            other.children.append((table, field))
            return


def _comparable(field: Field, key: Field) -> bool:
    def is_number(one: Field) -> bool:
        return one.holds in ("integer", "number") and one.type != "VARCHAR"

    return field.type == key.type or (is_number(field) and is_number(key))


def _naming(field: Field, table: Table, key: Field) -> int:
    """2 if a column is named after a table and its key, 1 if only after the key, or else 0."""
    own, theirs = _words(field.name), _words(key.name)
    if theirs[-1] not in _IDS | _MAYBE_IDS:
        return 0
    stem = "".join(word for word in own if word not in _IDS | _MAYBE_IDS)
    place = "".join(_words(table.short_name))
    plurals = (stem, f"{stem}s", f"{stem}es", f"{stem[:-1]}ies")
    if len(stem) > 2 and place.endswith(plurals) and (own == theirs or not theirs[1:]):
        return 2
    return int(own == theirs and bool(stem))
