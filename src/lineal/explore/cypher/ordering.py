"""Make the engine keep to an ORDER BY that is not the query's last word."""

from lineal.explore.cypher.landmarks import clauses
from lineal.explore.cypher.tokens import Token, keys

# Under an aggregate with no grouping, the optimizer drops a sort, even one that a LIMIT depends on.
# It does not look past an UNWIND. To switch it off would make `* SHORTEST` start from every node.
_BARRIER = " UNWIND [1] AS `in order` "


def keep_order(tokens: list[Token], words: list[str]) -> None:
    is_ordered = False
    for clause in clauses(tokens):
        first, second, third = keys(tokens, clause.start, 3)
        if first not in ("WITH", "RETURN"):
            is_ordered &= first != "UNION"
            continue
        # Any call may be an aggregate. A `*` groups, and would show the barrier's variable.
        has_star = (third if second == "DISTINCT" else second) == "*"
        if is_ordered and not has_star and any(tokens[at].key == "(" for at in clause):
            words[clause.start] = _BARRIER + words[clause.start]
        outer = {tokens[at].key: at for at in clause if tokens[at].depth == 0}
        if first == "WITH" and "ORDER" in outer:
            is_ordered = True
            # The engine sorts in a WITH only for a SKIP or a LIMIT.
            if outer.keys().isdisjoint({"SKIP", "LIMIT"}):
                words[outer.get("WHERE", clause.stop) - 1] += " SKIP 0 "
