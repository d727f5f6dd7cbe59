"""Tell where a query will not mean what it does in Neo4j, and no respelling can help."""

from collections.abc import Iterator
from itertools import combinations

from lineal.explore.cypher.landmarks import (
    Relationship,
    arguments,
    closing,
    relationship_after,
    relationships,
    variable,
)
from lineal.explore.cypher.tokens import Token, keys, point_at
from lineal.model.errors import InputError

_REUSE = (
    "Unlike in Neo4j, two relationships of one MATCH can be the same edge. To rule that out, name "
    "them and add WHERE id(r1) <> id(r2). To allow it, give each a MATCH of its own."
)
_LISTS = "Unlike in Neo4j, list[1] is the first item, and list[1..2] is the first two."
_SUBSTRING = "Unlike in Neo4j, substring counts from 1: substring('abc', 1, 2) is 'ab'."
_LOG = "Unlike in Neo4j, log is to base 10. Write ln or log10."
_CALLS = {"SUBSTRING": _SUBSTRING, "LOG": _LOG}
# After these words, a bracket opens a list. After any other, it picks from one.
_BEFORE_A_LIST = frozenset(
    "RETURN WITH UNWIND DISTINCT WHERE BY IN AND OR XOR NOT CASE WHEN THEN ELSE CONTAINS".split()
)
_AFTER_PATTERNS = frozenset("WHERE MATCH OPTIONAL UNWIND WITH RETURN CALL UNION".split())


def warnings(tokens: list[Token]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_warnings(tokens)))


def ensure_ends_are_known(cypher: str, tokens: list[Token]) -> None:
    """Without an arrow, the engine takes whichever node was typed first for the start."""
    unknown = {one.name for one in relationships(tokens) if not one.has_arrow}
    for at, token in enumerate(tokens):
        if token.key == "AS" and 0 < at < len(tokens) - 1:
            if variable(tokens[at - 1]) in unknown:
                unknown.add(variable(tokens[at + 1]))
        elif token.key.replace("_", "") in ("STARTNODE", "ENDNODE"):
            names = (variable(tokens[n]) for one in arguments(tokens, at) for n in one)
            if unknown.intersection(names):
                raise InputError(
                    f"{token.text} cannot tell the ends of a relationship that has no arrow.\n"
                    f"{point_at(cypher, token.start)}",
                    "Give it an arrow, or use r.source and r.target, which are the ends' ids.",
                )


def _warnings(tokens: list[Token]) -> Iterator[str]:
    for at, token in enumerate(tokens):
        if token.key == "MATCH" and _could_reuse_an_edge(tokens, at):
            yield _REUSE
        elif token.key == "[" and _counts_from_the_front(tokens, at):
            yield _LISTS
        elif token.key in _CALLS and arguments(tokens, at):
            yield _CALLS[token.key]


def _could_reuse_an_edge(tokens: list[Token], match: int) -> bool:
    found: list[Relationship] = []
    depth = tokens[match].depth
    for at in range(match + 1, len(tokens)):
        if tokens[at].depth > depth:
            continue
        if tokens[at].depth < depth or tokens[at].key in _AFTER_PATTERNS:
            break
        if one := relationship_after(tokens, at):
            found.append(one)
    return any(
        (not a.types or not b.types or a.types & b.types) and not _told_apart(tokens, a, b)
        for a, b in combinations(found, 2)
    )


def _told_apart(tokens: list[Token], a: Relationship, b: Relationship) -> bool:
    text = " ".join(map(variable, tokens)).replace("! =", "< >")
    return any(f"ID ( {x.name} ) < > ID ( {y.name} )" in text for x, y in ((a, b), (b, a)))


def _counts_from_the_front(tokens: list[Token], at: int) -> bool:
    before = tokens[at - 1]
    if before.key in _BEFORE_A_LIST or (before.kind == "sign" and before.key not in (")", "]")):
        return False
    inside = [token.text for token in tokens[at + 1 : closing(tokens, at)]]
    # -1 is the last item in both, and labels(n)[0] is respelled.
    is_from_the_end = len(inside) == 2 and inside[0] == "-" and inside[1].isdecimal()
    return not is_from_the_end and keys(tokens, at - 4, 2) != ("LABELS", "(")
