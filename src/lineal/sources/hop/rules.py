"""The words in which a rule says what a type of box does to fields."""

import re
from collections.abc import Callable
from typing import NamedTuple

from lineal.sources.hop.addresses import address_in
from lineal.sources.hop.rows import Field
from lineal.sources.hop.visit import Visit

Effect = Callable[[Visit], object]


class Rule(NamedTuple):
    does: str
    effects: tuple[Effect, ...]


def rule(does: str, *effects: Effect) -> Rule:
    """With no effects, rows pass through as they are."""
    return Rule(does, effects)


def by_type(*tables: dict[str, Rule]) -> dict[str, Rule]:
    """A table's key is the types that share a rule. Their case has changed between versions."""
    pairs = (pair for table in tables for pair in table.items())
    return {type.lower(): one for types, one in pairs for type in types.split()}


def makes(name: str, of: str = "", note: str = "", *, each: str = "") -> Effect:
    """For `each` item, the field at `name` comes from the fields at `of`.

    `note` says how; a `<tag>` in it is the item's value there.
    """

    def effect(visit: Visit) -> None:
        for item in visit.each(each):
            used = visit.fields(of, item)
            words = (visit.text(w[1:-1], item) if w[0] == "<" else w for w in note.split())
            if made := visit.text(name, item):
                visit.make(made, used, described(" ".join(words).lower(), used, made))

    return effect


def described(how: str, used: list[Field], made: str) -> str:
    return f"{how} {', '.join(one.name for one in used)} as {made}".strip()


def adds(names: str) -> Effect:
    """Fields that come from no column, such as a row's number."""

    def effect(visit: Visit) -> None:
        for name in visit.texts(names):
            visit.row.add_beside(Field(name))

    return effect


def constants(each: str, name: str, value: str) -> Effect:
    def effect(visit: Visit) -> None:
        for item in visit.each(each):
            visit.row.put(Field(visit.text(name, item), text=visit.text(value, item) or None))

    return effect


def computes(each: str, name: str, code: str, names_in: Callable[[str], set[str]]) -> Effect:
    """The field at `name` comes from those that the expression at `code` mentions."""

    def effect(visit: Visit) -> None:
        for item in visit.each(each):
            used, made = mentioned(visit, names_in(visit.text(code, item))), visit.text(name, item)
            visit.make(made, used, described("formula of", used, made))

    return effect


def mentioned(visit: Visit, names: set[str]) -> list[Field]:
    """Where not all fields are known, any other name may be one."""
    fields = visit.row.fields
    if any(name.lower() not in fields for name in names):
        visit.row.doubt(visit.row.open)
    return [fields[key] for key in sorted({name.lower() for name in names} & fields.keys())]


def in_brackets(formula: str) -> set[str]:
    return set(re.findall(r"\[([^\]]+)\]", formula))


def shapes(by: str, note: str) -> Effect:
    """The fields at `by` decide which rows there are, or their order."""
    return lambda visit: visit.shape(visit.fields(by), note)


def keeps(names: str, *, unless: str = "") -> Effect:
    def effect(visit: Visit) -> None:
        if not visit.is_on(unless):
            kept = visit.fields(names)
            visit.row.fields, visit.row.open = {one.name.lower(): one for one in kept}, {}

    return effect


def drops(names: str, *, when: str = "", unless: str = "") -> Effect:
    def effect(visit: Visit) -> None:
        is_due = (not when or visit.is_on(when)) and not visit.is_on(unless)
        for name in visit.texts(names) if is_due else ():
            visit.row.fields.pop(name.lower(), None)

    return effect


def afresh(visit: Visit) -> None:
    """Its rows have none of the fields that came in."""
    visit.row.fields, visit.row.open = {}, {}


def opaque(visit: Visit) -> None:
    """Any field may have gone into any other."""
    visit.row.doubt()
    visit.row.open = {}
    visit.row.fields = {k: Field(f.name, f.sources) for k, f in visit.row.fields.items()}


def calls_host(paths: str) -> Effect:
    return lambda visit: visit.use_host(address_in(visit.text(paths))[0])


def connects(kind: str = "rdbms", paths: str = "connection") -> Effect:
    return lambda visit: visit.text(paths) and visit.connection(kind, paths)


def unfollowed(what: str) -> Effect:
    """For a box that moves data in a way that is not read."""

    def effect(visit: Visit) -> None:
        opaque(visit)
        visit.tell("unresolved", f"{what}, which is not followed. Declare it in lineal.toml.")

    return effect
