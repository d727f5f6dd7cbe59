"""Tell which parts of the graph a query could touch, so that only those need be copied.

Columns and runs outnumber assets many times. In any doubt, a query needs everything.
"""

from lineal.explore.cypher.tokens import Token, keys

COLUMNS, RUNS = "columns", "runs"

_PARTS = {
    **dict.fromkeys(("COLUMN", "HAS_COLUMN", "FLOWS", "SHAPES"), COLUMNS),
    **dict.fromkeys(("RUN", "FORMERASSET", "RUN_OF", "INPUT", "OUTPUT", "PART_OF"), RUNS),
}


def needs(tokens: list[Token]) -> frozenset[str]:
    """Assets, their edges, owners and tags are always there."""
    if any(_could_match_anything(tokens, at) for at in range(len(tokens))):
        return frozenset({COLUMNS, RUNS})
    names = (token.text.strip("`").upper() for token in tokens if token.kind in ("word", "name"))
    return frozenset(_PARTS[name] for name in names if name in _PARTS)


def _could_match_anything(tokens: list[Token], at: int) -> bool:
    """Whether a relationship with no type starts here, or a node with no label and no edge."""
    before, sign, second, third, fourth = keys(tokens, at - 1, 5)
    if tokens[at].kind == "sign" and not sign.isascii():  # The engine knows many dashes.
        return True
    if sign == "-":
        return second == "-" or (second == "[" and ":" not in (third, fourth))
    if sign != "(" or before not in ("MATCH", ",", "=", "(") or ":" in (second, third):
        return False
    after = (n + 1 for n in range(at + 1, len(tokens)) if tokens[n].depth <= tokens[at].depth)
    return keys(tokens, next(after, len(tokens)), 1)[0] not in ("-", "<")
