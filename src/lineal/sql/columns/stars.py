"""Expand `*`, less what it leaves out, replaces and renames."""

import re
from collections.abc import Callable

from lineal.sql.columns.flows import Doubt, Flow, Read, Relation, Rest
from lineal.sql.columns.joins import beside, without
from lineal.sql.columns.links import BY_STAR
from lineal.sql.columns.scopes import Scope, one_of
from lineal.sql.outline.parts import Star, Term

# A repeat of a group that holds one, as in `(a+)+`, can take Python for ever on a short name.
_EXPLOSIVE = re.compile(r"[*+}|][^()]*+\)+[*+{]")
_MOST_REPEATS = 4


def expand(star: Star, scope: Scope, value: Callable[[Term, Scope], Flow]) -> Relation:
    relation, line = _everything(star, scope, value), star.excerpt[1]
    if star.exclude:
        keys = frozenset(path[0].lower() for path in star.exclude if len(path) == 1)
        relation = without(relation, keys, [scope.resolve(p, line) for p in star.exclude if p[1:]])
    if star.pattern is not None:
        relation = _matching(relation, star.pattern, line)
    names, rests = list(relation.names), relation.rests
    passed = (BY_STAR, line)
    flows = [
        Flow([(flow, True, passed)], flow.fields, flow.type) if type(flow) is Read else flow
        for flow in relation.flows
    ]
    changes = [(item.name, "", value(item.term, scope)) for item in star.replace]
    for old, new, flow in (*changes, *((old, new, None) for old, new in star.rename)):
        if (place := relation.place_of(old)) is not None:
            names[place], flows[place] = new or names[place], flow or flows[place]
        elif rests:
            names.append(new or old)
            flows.append(flow or one_of(rests, old, line))
            rests = [rest._replace(hidden=rest.hidden | {old.lower()}) for rest in rests]
    rests = [rest if rest.excerpt[1] else rest._replace(excerpt=star.excerpt) for rest in rests]
    return Relation(names, flows, rests=rests)


def named_like(alias: str, star: Star, column: str) -> str:
    """The name of what is computed for one of several columns. `\\1` is a part of its own name."""
    if "\\" not in alias:
        return alias or column
    try:
        found = _compiled(star.pattern or ".*").search(column)
        return found.expand(alias.replace("\\0", r"\g<0>")) if found else column
    except (re.error, IndexError):
        return column


def _everything(star: Star, scope: Scope, value: Callable[[Term, Scope], Flow]) -> Relation:
    if star.of is not None:
        struct = value(star.of, scope)
    elif not star.path:
        return scope.parts[0] if len(scope.parts) == 1 else beside(scope.parts)
    elif (named := scope.relation(star.path)) is not None:
        return named
    else:
        struct = scope.resolve(star.path, star.excerpt[1])
    return struct.fields or Relation([], [], rests=[Rest(None, struct)])


def _compiled(pattern: str) -> re.Pattern[str]:
    repeats = max(sum(map(one.count, "*+{")) for one in pattern.split("|"))
    if repeats > _MOST_REPEATS or _EXPLOSIVE.search(pattern):
        raise re.error("it could be slow")
    return re.compile(pattern)


def _matching(relation: Relation, pattern: str, line: int) -> Relation:
    try:
        search = _compiled(pattern).search if pattern else None
    except re.error:
        search = None
    if search is None:
        doubt = Doubt(
            "Which columns COLUMNS chooses is only known when it runs.", line, relation.everything
        )
        return Relation([], [], rests=[Rest(None, doubt)])
    return without(relation, frozenset(n.lower() for n in relation.names if not search(n)))
