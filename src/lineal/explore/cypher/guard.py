"""Refuse what is not one query that reads the graph, and say why.

This is the first of four layers. `spelling.py` quotes the words that it looks for, so one that it
misses is only a name. The engine is read-only, and its process can open no file or socket.
"""

from lineal.explore.cypher.tokens import Token, keys, point_at
from lineal.model.errors import InputError

_DEEPEST = 64
_CATALOG = ("SHOW_TABLES", "TABLE_INFO", "SHOW_CONNECTION", "SHOW_FUNCTIONS", "DB_VERSION")

WRITES = "A query cannot change the graph."
_FILES = "A query cannot read or write files."
_EXTENSIONS = "A query cannot load extensions."
_CALLS = "A query cannot call procedures or change settings."
_STATEMENTS = {
    **dict.fromkeys("CREATE MERGE SET DELETE DETACH DROP ALTER COMMENT REMOVE".split(), WRITES),
    **dict.fromkeys("BEGIN COMMIT ROLLBACK CHECKPOINT ANALYZE".split(), WRITES),
    **dict.fromkeys("COPY EXPORT IMPORT ATTACH USE".split(), _FILES),
    **dict.fromkeys("LOAD INSTALL UNINSTALL UPDATE FORCE".split(), _EXTENSIONS),
    "CALL": _CALLS,
}
_HINTS = {
    WRITES: "The graph comes from its sources: change those, and run `lineal scan`.",
    _FILES: "To save an answer, add --json. To save the graph, use `lineal export`.",
    _EXTENSIONS: "Start it with MATCH, UNWIND, WITH or RETURN.",
    _CALLS: f"Only these can be called: {', '.join(_CATALOG).lower()}.",
}
_CLAUSES = frozenset({"MATCH", "OPTIONAL", "UNWIND", "WITH", "RETURN", "CALL"})
# `call` may be a variable, as in `WHERE call IN (...)`.
_AFTER_A_NAME = _CLAUSES | set("AND OR XOR IN WHERE CONTAINS THEN ELSE WHEN SKIP LIMIT".split())

# All that begin something other than reading, bar the clauses that a read-only engine refuses.
FORBIDDEN = frozenset(_STATEMENTS) - {"CREATE", "MERGE", "SET", "DELETE", "DETACH"}


def admit(cypher: str, tokens: list[Token]) -> list[Token]:
    """The tokens of its one statement."""
    end = len(tokens)
    while end and tokens[end - 1].key == ";":
        end -= 1
    tokens = tokens[:end]
    if not tokens:
        raise InputError("The query is empty.", "Try: MATCH (a:Asset) RETURN a.name, a.kind")
    first = first_clause(tokens)
    for at, token in enumerate(tokens):
        if token.kind == "unclosed":
            message = f"A quote or a comment is not closed.\n{point_at(cypher, token.start)}"
            raise InputError(message, "Close it. In a string, write a backslash twice.")
        if abs(token.depth) > _DEEPEST:
            raise InputError(
                f"The query has over {_DEEPEST} levels of brackets.", "Split it with WITH."
            )
        if token.key == ";":
            message = f"Only one query can run at a time.\n{point_at(cypher, token.start)}"
            raise InputError(message, "Run each on its own, or join them with UNION.")
        if reason := _objection(tokens, at, is_first=at == first):
            raise refusal(reason, point_at(cypher, token.start))
    if keys(tokens, first, 1)[0] not in _CLAUSES:
        where = point_at(cypher, tokens[min(first, end - 1)].start)
        hint = "Start it with MATCH, UNWIND, WITH or RETURN: MATCH (a:Asset) RETURN a.name"
        raise InputError(f"This is not a Cypher query.\n{where}", hint)
    return tokens


def refusal(reason: str, where: str = "") -> InputError:
    return InputError(f"{reason}\n{where}".rstrip(), _HINTS[reason])


def first_clause(tokens: list[Token]) -> int:
    start = keys(tokens, 0, 2)
    return 2 if start == ("EXPLAIN", "LOGICAL") else int(start[0] in ("EXPLAIN", "PROFILE"))


def calls_the_catalog(tokens: list[Token], at: int) -> bool:
    word, name, bracket = keys(tokens, at, 3)
    return word == "CALL" and name in _CATALOG and bracket == "("


def _objection(tokens: list[Token], at: int, *, is_first: bool) -> str:
    word, second, third = keys(tokens, at, 3)
    if word == "LOAD" and (second in ("FROM", "CSV") or (second, third) == ("WITH", "HEADERS")):
        return _FILES
    if calls_the_catalog(tokens, at):
        return ""
    if is_first:
        return _STATEMENTS.get(word, "")
    is_procedure = second.isidentifier() and second not in _AFTER_A_NAME and third in ("(", ".")
    return _CALLS if word == "CALL" and (is_procedure or second == "{") else ""
