"""Find what the changed code gets wrong that the base did not: by findings, and in its checks."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from difflib import get_close_matches

from lineal.explore.diff.sides import Side, Sides
from lineal.files.mirrors import is_code
from lineal.model.assets import Finding, Schema
from lineal.model.kinds import is_defined
from lineal.model.mistakes import is_mistake, missing_column, no_table
from lineal.model.names import Name, fold, is_tail
from lineal.model.recipes import DROPPED, THIS, Check
from lineal.sql.detection import detect_dialect
from lineal.sql.queries import mistakes_in

_THIS = "lineal_this"
_DIGITS = re.compile(r"\d+")


class Faults:
    """The head's findings that the base lacks, by the base's ids."""

    def __init__(self, sides: Sides) -> None:
        self.new = list(_new_findings(sides))
        self.mistakes = [one for one in self.new if one.asset and is_mistake(one.message)]
        self.drops = [
            one for one in self.new if one.code == DROPPED and one.asset in sides.base.assets
        ]
        was_compiled = all(one.code != "uncompiled" for one in sides.base.graph.findings())
        self.uncompiled = [one for one in self.new if one.code == "uncompiled" and was_compiled]
        self.unread = self.uncompiled + [
            one
            for one in self.new
            if one.code in ("unparsed", "unread")
            if one.code == "unread" or is_code(one.origin.file or "")
        ]


def unknown_inputs(sides: Sides) -> Iterator[tuple[Finding, bool]]:
    """Each new table that no code makes, and whether it looks like a slip for the former one."""
    for id, made in sides.new.items():
        former = sides.old[id].inputs.keys() - made.inputs.keys() if id in sides.old else ()
        names = [
            _DIGITS.sub("", sides.base.assets[one].ref.leaf) for one in former if one in sides.new
        ]
        for source in sorted(made.inputs.keys() - sides.base.assets.keys() - sides.new.keys()):
            asset = sides.head.assets[source]
            if not (is_defined(asset) or asset.columns or asset.aliases or asset.kind == "path"):
                leaf = _DIGITS.sub("", asset.ref.leaf)
                is_slip = leaf not in names and bool(get_close_matches(leaf, names, cutoff=0.8))
                message = f"{made.asset.name} now reads {asset.name}, which no code here makes."
                yield Finding("unresolved", message, id, made.asset.origin), is_slip


def failing_checks(sides: Sides, changed: set[str], gone: set[str]) -> Iterator[tuple[Check, str]]:
    """Those that can no longer run, each with why. `changed` and `gone` are the base's ids."""
    before = {
        (one.asset, one.name): one
        for every in sides.base.graph.checks(None).values()
        for one in every
    }
    lost = {name: id for id in gone for name in sides.namesakes(id)}
    for check in (one for every in sides.head.graph.checks(None).values() for one in every):
        reads = [check.asset, *check.reads]
        old = before.get((sides.in_base(check.asset), check.name))
        if absent := [id for id in reads if id in lost]:
            yield (
                replace(check, asset=lost[absent[0]]),
                no_table(sides.base.assets[lost[absent[0]]].name),
            )
        elif not old or old.sql != check.sql or not changed.isdisjoint(map(sides.in_base, reads)):
            known = set(map(_gist, _mistakes(old, sides.base))) if old else set()
            for mistake in _mistakes(check, sides.head):
                if _gist(mistake) not in known:
                    yield replace(check, asset=sides.in_base(check.asset)), mistake


def _mistakes(check: Check, side: Side) -> list[str]:
    own, reads = side.assets[check.asset], [side.assets[id] for id in check.reads]

    def schema_of(name: Name) -> Schema:
        key = fold(name)
        tables = ((one, fold(one.ref.parts)) for one in (own, *reads))
        found = (one for one, parts in tables if is_tail(key, parts) or is_tail(parts, key))
        asset = own if key == (_THIS,) else next(found, None)
        return asset.schema if asset else Schema()

    sql = check.sql.replace(THIS, _THIS)
    dialects = (one.dialect for one in side.recipes.get(check.asset, ()) if one.dialect)
    found = mistakes_in(sql, next(dialects, "") or detect_dialect([sql]), schema_of) if sql else []
    return [mistake.replace(_THIS, own.name) for mistake in found]


def _new_findings(sides: Sides) -> Iterator[Finding]:
    """A finding that has moved, with its file or within it, is not new."""

    def grouped(side: Side, id_of: Callable[[str], str]) -> dict[object, list[Finding]]:
        found: dict[object, list[Finding]] = defaultdict(list)
        for one in side.graph.findings():
            one = replace(one, asset=one.asset and id_of(one.asset))
            is_placed = one.asset in sides.old or one.asset in sides.new
            found[is_placed and one.asset, one.code, _gist(one.message)].append(one)
        return found

    old = grouped(sides.base, str)
    for key, now in grouped(sides.head, sides.in_base).items():
        files = {one.origin.file for one in old[key]}
        now.sort(key=lambda one: (one.origin.file in files, one.origin.file not in sides.files))
        yield from now[: max(len(now) - len(old[key]), 0)]


def _gist(message: str) -> str:
    """A line's number may change, and so may the names of the tables that lack a column."""
    return missing_column(message) or re.sub(r"(?<=line )\d+|(?<=\w:)\d+", "", message).lower()
