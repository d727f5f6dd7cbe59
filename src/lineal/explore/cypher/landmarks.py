"""Find clauses, arguments and relationships among the tokens, by brackets and keywords alone."""

from dataclasses import dataclass
from itertools import pairwise

from lineal.explore.cypher.guard import calls_the_catalog
from lineal.explore.cypher.tokens import Token, keys

_CLAUSES = frozenset({"MATCH", "OPTIONAL", "UNWIND", "WITH", "RETURN", "UNION"})


@dataclass(frozen=True, slots=True)
class Relationship:
    """One `-[name:A|B*]->`. With no `types`, it matches any."""

    name: str
    types: frozenset[str]
    has_arrow: bool
    has_star: bool


def clauses(tokens: list[Token]) -> list[range]:
    """Those outside all brackets, each from its keyword to the next one's."""
    starts = [
        at
        for at, token in enumerate(tokens)
        if token.depth == 0
        and (token.key in _CLAUSES or calls_the_catalog(tokens, at))
        and keys(tokens, at - 1, 2) not in (("STARTS", "WITH"), ("ENDS", "WITH"))
    ]
    return [range(*pair) for pair in pairwise([*starts, len(tokens)])]


def closing(tokens: list[Token], opening: int) -> int:
    """Where a bracket is closed; past the end if it is not."""
    later = range(opening + 1, len(tokens))
    return next((at for at in later if tokens[at].depth <= tokens[opening].depth), len(tokens))


def arguments(tokens: list[Token], name: int) -> list[range]:
    """Of the function that is called here. Empty if none is, or if the call is malformed."""
    if keys(tokens, name + 1, 1) != ("(",):
        return []
    end, depth = closing(tokens, name + 1), tokens[name].depth + 1
    commas = [at for at in range(name, end) if tokens[at].key == "," and tokens[at].depth == depth]
    found = [range(a + 1, b) for a, b in pairwise([name + 1, *commas, end])]
    return found if all(found) and keys(tokens, end, 1) == (")",) else []


def relationship_after(tokens: list[Token], node: int) -> Relationship | None:
    """The one that follows a node's closing bracket."""
    points_back = keys(tokens, node + 1, 1) == ("<",)
    dash = node + 1 + points_back
    if tokens[node].key != ")" or keys(tokens, dash, 2) not in (("-", "-"), ("-", "[")):
        return None
    last = closing(tokens, dash + 1) + 1 if tokens[dash + 1].key == "[" else dash + 1
    name, types, has_star = "", set[str](), False
    for at in range(dash + 2, last - 1):
        if tokens[at].kind in ("word", "name"):
            if at == dash + 2:
                name = variable(tokens[at])
            else:
                types.add(variable(tokens[at]))
        elif tokens[at].key not in (":", "|"):
            has_star = tokens[at].key == "*"
            break
    has_arrow = points_back or keys(tokens, last + 1, 1) == (">",)
    return Relationship(name, frozenset(types), has_arrow, has_star)


def relationships(tokens: list[Token]) -> list[Relationship]:
    return [one for at in range(len(tokens)) if (one := relationship_after(tokens, at))]


def sizes_a_pattern(tokens: list[Token], at: int) -> bool:
    """Whether `size((a)-->())` starts here."""
    if tokens[at].key != "SIZE" or len(arguments(tokens, at)) != 1:
        return False
    opening = at + 2
    while tokens[opening].key == "(":
        if relationship_after(tokens, closing(tokens, opening)):
            return True
        opening += 1
    return False


def variable(token: Token) -> str:
    """A name as the engine compares it."""
    return token.text.strip("`").upper()
