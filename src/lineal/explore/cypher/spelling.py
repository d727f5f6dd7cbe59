"""Respell a query for the engine, word by word, so that it means what it would in Neo4j."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from lineal.explore.cypher.functions import respell_calls
from lineal.explore.cypher.guard import FORBIDDEN, calls_the_catalog, first_clause
from lineal.explore.cypher.ordering import keep_order
from lineal.explore.cypher.tokens import Token, gap_before, keys
from lineal.model.errors import InputError

# The engine reserves these for statements that cannot run here. `Column` is one of our labels.
_RESERVED = frozenset(
    "COLUMN TABLE GROUP DEFAULT PRIMARY MACRO DBTYPE GLOB HEADERS ONLY PROFILE".split()
)
_FUNCTIONS = {
    "TYPE": "label",
    "TOSTRING": "to_string",
    "TOINTEGER": "to_int64",
    "TOFLOAT": "to_double",
    "TOBOOLEAN": "to_bool",
    "STARTNODE": "start_node",
    "ENDNODE": "end_node",
    "SPLIT": "string_split",
}
_AFTER_ITEMS = ("ORDER", "SKIP", "LIMIT", "UNION")


@dataclass(frozen=True, slots=True)
class Spelled:
    """`parameters` are those that `text` still needs."""

    text: str
    parameters: dict[str, object]
    # Where each token starts in `text`, and where it did in the query.
    places: tuple[tuple[int, int], ...]
    # It has a `*` that lists every path; and such a `*` with no direction and no upper bound.
    lists_paths: bool
    wanders: bool

    def origin(self, position: int) -> int:
        """Where the token at a position in `text` was typed."""
        at = bisect_right(self.places, position, key=lambda place: place[0])
        return self.places[max(0, at - 1)][1]


def spell(tokens: list[Token], parameters: Mapping[str, object], hops: int) -> Spelled:
    """`hops` is more than the longest path in the graph."""
    needed: dict[str, object] = {}
    first = first_clause(tokens)
    words = [
        token.text if at < first else _word(tokens, at, parameters, needed)
        for at, token in enumerate(tokens)
    ]
    _list_labels(tokens, words)
    stars = list(_stars(tokens))
    endless = [star for star in stars if _bound(tokens, words, star, hops)]
    respell_calls(tokens, words)
    keep_order(tokens, words)
    pieces: list[str] = []
    places: list[tuple[int, int]] = []
    length = 0
    for at, (token, word) in enumerate(zip(tokens, words, strict=True)):
        if not word:
            continue
        gap = gap_before(tokens, at)
        places.append((length + len(gap), token.start))
        pieces += gap, word
        length += len(gap) + len(word)
    places.append((length, tokens[-1].end))
    wanders = any(_is_undirected(tokens, star) for star in endless)
    return Spelled("".join(pieces), needed, tuple(places), bool(stars), wanders)


def headings(cypher: str, tokens: list[Token], given: list[str]) -> tuple[str, ...]:
    """Columns are called what was typed, such as `count(a)`. The engine says `COUNT(a._ID)`."""
    outer = [at for at, token in enumerate(tokens) if token.depth == 0]
    start = next((at + 1 for at in outer if tokens[at].key == "RETURN"), None)
    if start is None or first_clause(tokens):
        return tuple(given)
    start += keys(tokens, start, 1) == ("DISTINCT",)
    end = next((at for at in outer if at > start and tokens[at].key in _AFTER_ITEMS), len(tokens))
    commas = [at for at in outer if start < at < end and tokens[at].key == ","]
    items = [tokens[a + 1 : b] for a, b in zip([start - 1, *commas], [*commas, end], strict=True)]
    if len(items) != len(given) or any(not item or item[-1].text == "*" for item in items):
        return tuple(given)
    return tuple(
        name
        if (len(item) == 1 and item[0].kind == "name") or keys(item, len(item) - 2, 1) == ("AS",)
        else cypher[item[0].start : item[-1].end]
        for item, name in zip(items, given, strict=True)
    )


def _word(
    tokens: list[Token], at: int, parameters: Mapping[str, object], needed: dict[str, object]
) -> str:
    token, (following,) = tokens[at], keys(tokens, at + 1, 1)
    if token.kind == "parameter":
        return _parameter(token.text, parameters, needed)
    if token.kind == "word":
        word = token.text.upper()
        if word in _RESERVED or (word in FORBIDDEN and not calls_the_catalog(tokens, at)):
            return f"`{token.text}`"
    if token.key in _FUNCTIONS and following == "(":
        return _FUNCTIONS[token.key]
    # To the engine nothing contains empty text, though everything starts with it.
    if token.key == "CONTAINS" and _is_empty_text(tokens[at + 1 : at + 3], parameters):
        return "STARTS WITH"
    if token.key == "!" and following == "=":
        return "<"
    if token.key == "=" and keys(tokens, at - 1, 1) == ("!",):
        return ">"
    return token.text


def _is_empty_text(operand: list[Token], parameters: Mapping[str, object]) -> bool:
    if not operand or keys(operand, 1, 1) == ("+",):
        return False
    if operand[0].kind == "parameter":
        return parameters.get(operand[0].text[1:].strip("`")) == ""
    return operand[0].text in ("''", '""')


def _parameter(text: str, parameters: Mapping[str, object], needed: dict[str, object]) -> str:
    name = text[1:].strip("`")
    if name not in parameters:
        # The engine would take it for null, and find nothing.
        raise InputError(f"The query needs a value for {text}.", f"Give --param {name}=VALUE.")
    value = parameters[name]
    if type(value) is int:
        # As a parameter it would get the narrowest type that holds it, and overflow in a sum.
        return f" {value} " if value >= 0 else f"({value})"
    # Its own name might be a keyword.
    needed[alias := f"p{len(needed)}"] = value
    return f"${alias} "


def _list_labels(tokens: list[Token], words: list[str]) -> None:
    """The engine's `labels(n)` is one string, of which `labels(n)[0]` would be a letter."""
    for at in range(len(tokens)):
        if keys(tokens, at, 2) == ("LABELS", "(") and keys(tokens, at + 3, 1) == (")",):
            words[at], words[at + 3] = "[label", ")]"
            # Lists count from 1 here, and nobody who types this means an error.
            if keys(tokens, at + 4, 1) == ("[",) and words[at + 5 : at + 6] == ["0"]:
                words[at + 5] = "1"


def _stars(tokens: list[Token]) -> Iterator[int]:
    """The place of each `*` in `-[r:A|B*` that does not ask for shortest paths."""
    for at in range(len(tokens)):
        if keys(tokens, at, 2) != ("-", "["):
            continue
        star = at + 2
        while star < len(tokens) and (
            tokens[star].kind in ("word", "name") or tokens[star].key in (":", "|")
        ):
            star += 1
        sign, kind = keys(tokens, star, 2)
        if sign == "*" and kind not in ("SHORTEST", "WSHORTEST", "ALL"):
            yield star


def _bound(tokens: list[Token], words: list[str], star: int, hops: int) -> bool:
    """Keep a path off edges that it has used, and say whether it had no upper bound.

    Left alone, the engine goes round each cycle for as long as it may, and silently stops at 30.
    """
    at = star + 1
    if keys(tokens, at, 1)[0] in ("TRAIL", "ACYCLIC"):
        at += 1
    else:
        words[star] += " TRAIL "

    def is_number(place: int) -> bool:
        return place < len(words) and words[place].strip().isdecimal()

    least = int(words[at]) if is_number(at) else None
    at += least is not None
    if keys(tokens, at, 1) == ("..",):
        if is_number(at + 1):
            return False
        words[at] += str(max(hops, least or 0))
    elif least is None:
        words[at - 1] += f" 1..{hops} "
    else:
        return False
    return True


def _is_undirected(tokens: list[Token], star: int) -> bool:
    def bracket(places: range) -> int:
        return next((at for at in places if tokens[at].depth < tokens[star].depth), star)

    opening, closing = bracket(range(star, -1, -1)), bracket(range(star, len(tokens)))
    return keys(tokens, opening - 2, 1) != ("<",) and keys(tokens, closing + 2, 1) != (">",)
