"""Trace one query, such as a view's or a report's, from its result back to its tables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from lineal.model.assets import Schema
from lineal.model.names import Name
from lineal.sources.draft import Use
from lineal.sql import SURPRISES
from lineal.sql.classify import effects_of
from lineal.sql.columns.estate import Estate
from lineal.sql.columns.inputs import Outside
from lineal.sql.detection import detect_dialect
from lineal.sql.effects import Effect
from lineal.sql.outline.parts import Put
from lineal.sql.scripts import Script
from lineal.sql.steps import Step
from lineal.sql.text.masking import masked
from lineal.sql.text.statements import parse_script

# The id and the columns of the table that a name stands for; None if it is no asset.
TableOf = Callable[[Name], tuple[str, Schema] | None]

_RESULT = ("",)


@dataclass(slots=True)
class Selected:
    """`failure` says why the query was not read; `doubts`, what is unsure of its columns."""

    tables: list[str] = field(default_factory=list)
    columns: dict[str, list[Use]] = field(default_factory=dict)
    # What decides which rows there are, and the tables of which any column may matter.
    shaping: list[Use] = field(default_factory=list)
    # Tables whose unlisted columns arrive under their own names.
    starred: list[str] = field(default_factory=list)
    files: Sequence[str] = ()
    failure: str = ""
    doubts: list[str] = field(default_factory=list)

    def column(self, name: str) -> list[Use] | None:
        """What a column of the result comes from; None if there is no such column."""
        for listed, uses in self.columns.items():
            if listed.lower() == name.lower():
                return uses
        if len(self.starred) == 1:
            return [Use(self.starred[0], name)]
        return [Use(table) for table in self.starred] or None


def trace_select(sql: str, dialect: str, table_of: TableOf, names: Sequence[str] = ()) -> Selected:
    """`sql` may also be a CREATE VIEW. `names` are the result's columns, where those are known.

    An empty `dialect` is worked out from the text.
    """
    try:
        dialect = dialect or detect_dialect([sql])
        effect, failure = _query_in(sql, dialect)
        return _trace(effect, dialect, table_of, names) if effect else Selected(failure=failure)
    except SURPRISES:
        return Selected(failure="the parser does not know this syntax")


def _query_in(sql: str, dialect: str) -> tuple[Effect | None, str]:
    found, failure = None, "it is not a query"
    for parsed in parse_script(sql, dialect):
        failure = parsed.problem or failure
        for effect in effects_of(parsed, dialect, masks=masked(sql) != sql):
            if effect.verb in ("query", "create") and effect.puts:
                found = effect
    return found, failure


def _trace(effect: Effect, dialect: str, table_of: TableOf, names: Sequence[str]) -> Selected:
    known = {name: found for name in effect.reads.tables if (found := table_of(name))}
    outside = Outside(lambda name: known[name][1] if name in known else Schema())
    written = {name: name for name in effect.reads.tables}
    put = Put(effect.puts[0].query, columns=effect.puts[0].columns)
    step = Step("create", _RESULT, 0, written, effect.reads.files, [put])
    (resolution,) = Estate(outside, str).resolve([Script("", dialect, steps=[step])])
    links, result = resolution.links[0], resolution.shapes[_RESULT][0]
    # An engine has its own way to name `count(*)`, or the second of two columns with one name.
    is_aligned = result.complete and len(set(result.names)) == len(result.names) == len(names)
    is_renamed = is_aligned and {*map(str.lower, names)} != {*map(str.lower, result.names)}
    renamed = dict(zip(result.names, names, strict=True)) if is_renamed else {}
    selected = Selected(
        tables=list(dict.fromkeys(id for id, _ in known.values())),
        columns={renamed.get(name, name): [] for name in result.names},
        files=effect.reads.files,
        doubts=[
            *links.problems,
            *(f"What {call} reads is not known." for call in effect.reads.unknown),
        ],
    )
    for link in links.links:
        if not isinstance(link.place, str) and link.place in known:
            use = Use(known[link.place][0], link.column, link.direct, link.expression)
            if link.target is None:
                selected.shaping.append(use)
            else:
                selected.columns.setdefault(renamed.get(link.target, link.target), []).append(use)
    for name, (id, _) in known.items():
        if links.is_blind or name in links.doubted:
            selected.shaping.append(Use(id))
        if name in links.starred:
            selected.starred.append(id)
    return selected
