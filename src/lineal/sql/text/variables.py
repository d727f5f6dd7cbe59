"""Recognise the many ways to set a variable, and make a query of each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from sqlglot.tokenizer_core import Token, TokenType

from lineal.sql.text.pieces import Piece, outermost

_MODES = frozenset({"IN", "OUT", "INOUT", "VARIADIC", "@"})
_CLAUSES = frozenset({"FROM", "WHERE", "LIMIT", "USING"})
# Here SELECT INTO never makes a table.
_INTO_IS_A_VARIABLE = ("oracle", "mysql", "snowflake")
_SETS_VARIABLES = ("bigquery", "snowflake", "databricks", "spark", "mysql")


@dataclass(frozen=True, slots=True)
class Assignment:
    """`piece` is a query with a column for each name. With no names, it makes a table variable."""

    piece: Piece
    names: tuple[str, ...] = ()


class Variables:
    """The names, in lower case, that a script has declared or set so far."""

    def __init__(self, dialect: str) -> None:
        self._dialect, self._tsql = dialect, dialect in ("tsql", "fabric")
        self._names: set[str] = set()

    @property
    def are_in_use(self) -> bool:
        return bool(self._names) or self._dialect in _INTO_IS_A_VARIABLE

    def named_in(self, tokens: Sequence[Token]) -> tuple[str, ...]:
        if not self._names:
            return ()
        names = (
            token.text.lower()
            for before, token in pairwise(tokens)
            if not self._tsql or before.text == "@" or before.text.upper() == "FROM"
        )
        return tuple(sorted(self._names.intersection(names)))

    def enter(self, header: Sequence[Token], words: list[str]) -> None:
        """Take the parameters of a routine."""
        starts = (n + 1 for n, word in enumerate(words[:-1]) if word in ("(", ",", "@"))
        for index in starts:
            index += words[index] in _MODES and index + 1 < len(words)
            self._names.add(header[index].text.lower())

    def rows_of_trigger(self, piece: Piece, header: list[str]) -> list[Assignment]:
        """Its old and new rows are those of its table. A trigger's function does not name one."""
        names = ("inserted", "deleted") if self._tsql else ("new", "old")
        self._names.update(names)
        if "ON" not in header[:-1]:
            return []
        start = end = header.index("ON") + 1
        while header[end + 1 : end + 2] == ["."]:
            end += 2
        at, kinds = piece.tokens[start], (TokenType.SELECT, TokenType.STAR, TokenType.FROM)
        query = [*(_word(kind, at) for kind in kinds), *piece.tokens[start : end + 1]]
        return [Assignment(replace(piece, tokens=query), (name,)) for name in names]

    def loop(self, piece: Piece, words: list[str]) -> list[Assignment]:
        """`FOR row IN query`, of which `words` stop short of the body."""
        name, over = piece.tokens[1 : len(words)][:1], piece.tokens[3 : len(words)]
        if not over:
            return []
        if not {"SELECT", "WITH"} & {*words[3:5]}:
            is_cursor = over[0].text.lower() in self._names
            return [self._value(piece, name, over[:1] if is_cursor else [])]
        return [self._query(piece, name, over)]

    def assignments(
        self, piece: Piece, words: list[str], declaring: bool
    ) -> list[Assignment] | None:
        """None if `piece` sets no variable."""
        word = words[0]
        if declaring or word in ("DECLARE", "LET"):
            return list(self._declared(piece, words, int(word in ("DECLARE", "LET"))))
        if word == "SET" and (self._dialect in _SETS_VARIABLES or words[1:2] == ["@"]):
            return self._set(piece, words, 1 + (words[1:2] in (["VAR"], ["VARIABLE"])))
        if ":=" in words[1:5] and word != "SELECT":
            return self._set(piece, words, 0)
        if word in ("FETCH", "OPEN"):
            return self._cursor(piece, words)
        if self._tsql:
            return self._selected(piece, words) if word in ("SELECT", "WITH") else None
        return self._into(piece, words)

    def _declared(self, piece: Piece, words: list[str], start: int) -> Iterator[Assignment]:
        tokens = piece.tokens
        if "CURSOR" in words[start : start + 3]:
            query = next((n for n in outermost(words) if words[n] in ("FOR", "IS")), len(words))
            name = start + (words[start] == "CURSOR")
            yield self._query(piece, tokens[name : name + 1], tokens[query + 1 :])
            return
        for first, end in _listed(words, start) if self._tsql else [(start, len(words))]:
            name = first + (words[first] == "@")
            own = list(outermost(words[:end], name + 1))
            value = next((n for n in own if words[n] in ("=", ":=", "DEFAULT")), end)
            if "TABLE" in words[name + 1 : name + 3] and self._tsql:
                table = words.index("TABLE", name)
                made = [
                    _word(TokenType.CREATE, tokens[first]),
                    tokens[table],
                    *tokens[first : name + 1],
                ]
                yield Assignment(replace(piece, tokens=[*made, *tokens[table + 1 : end]]))
                continue
            # `DECLARE a, b INT DEFAULT 0`
            others = [tokens[n + 1] for n in own if words[n] == "," and n + 1 < value]
            for one in (*tokens[name : name + 1], *others):
                yield self._value(piece, [one], tokens[value + 1 : end])

    def _set(self, piece: Piece, words: list[str], start: int) -> list[Assignment] | None:
        found = []
        for first, end in _listed(words, start):
            sign = next((n for n in outermost(words[:end], first) if words[n] in ("=", ":=")), None)
            if sign is None or ("." in words[first:sign] and start):
                return None
            names = _names(piece.tokens[first:sign], words[first:sign])
            value = piece.tokens[sign + 1 : end]
            if words[sign - 1] in "+-*/" and words[sign - 1]:
                value = [*piece.tokens[first:sign], *value]
            if len(names) > 1 and words[sign + 1 : sign + 3] != ["(", "SELECT"]:
                found.append(self._value(piece, names, value[1:-1]))
            elif len(names) > 1:
                found.append(self._query(piece, names, value))
            else:
                found.append(self._value(piece, names, value))
        return found

    def _cursor(self, piece: Piece, words: list[str]) -> list[Assignment]:
        tokens = piece.tokens
        if words[0] == "OPEN":
            query = words.index("FOR") + 1 if "FOR" in words else len(words)
            is_query = words[query : query + 1] in (["SELECT"], ["WITH"])
            return [self._query(piece, tokens[1:2], tokens[query:])] if is_query else []
        if "INTO" not in words:
            return []
        into = words.index("INTO")
        cursor = tokens[into - 3 if words[into - 1] == "COLLECT" else into - 1]
        made = [
            _word(kind, tokens[0]) for kind in (TokenType.STAR, TokenType.FROM, TokenType.PARAMETER)
        ]
        return [self._value(piece, _names(tokens[into + 1 :], words[into + 1 :]), [*made, cursor])]

    def _selected(self, piece: Piece, words: list[str]) -> list[Assignment] | None:
        """T-SQL's `SELECT @a = x, @b = y FROM t`."""
        places = []
        for index in outermost(words):
            if words[index] in _CLAUSES:
                break
            if words[index] == "@" and words[index + 2 : index + 3] == ["="]:
                places.append(index)
        gone = {place + step for place in places for step in range(3)}
        kept = [token for index, token in enumerate(piece.tokens) if index not in gone]
        return [self._query(piece, [piece.tokens[n + 1] for n in places], kept)] if places else None

    def _into(self, piece: Piece, words: list[str]) -> list[Assignment] | None:
        tokens = piece.tokens
        if "INTO" not in words[2:]:
            return None
        own = list(outermost(words))
        into = next(
            (n for n in own if words[n] == "INTO" and words[n - 1] not in ("INSERT", "MERGE")), 0
        )
        if not into or not (words[0] in ("SELECT", "WITH") or "RETURNING" in words[:into]):
            return None
        end = into + 1 + (words[into + 1 : into + 2] == ["STRICT"])
        first = end
        while end < len(words) and (
            end == first
            or {words[end - 1], words[end]} & {",", "."}
            or words[end - 1] in ("@", ":")
        ):
            end += 1
        names = _names(tokens[first:end], words[first:end])
        known = bool(names) and names[0].text.lower() in self._names
        if (
            not names
            or words[first] in ("OUTFILE", "DUMPFILE")
            or not (known or self._dialect in _INTO_IS_A_VARIABLE)
        ):
            return None
        kept = [*tokens[: into - 2 * (words[into - 1] == "COLLECT")], *tokens[end:]]
        if "RETURNING" in words[:into]:
            return [Assignment(replace(piece, tokens=kept))]
        return [self._query(piece, names, kept)]

    def _value(self, piece: Piece, names: Sequence[Token], value: Sequence[Token]) -> Assignment:
        at = value[0] if value else piece.tokens[0]
        value = value or [_word(TokenType.NULL, at)]
        return self._query(piece, names, [_word(TokenType.SELECT, at), *value])

    def _query(self, piece: Piece, names: Sequence[Token], query: Sequence[Token]) -> Assignment:
        if not query:
            return self._value(piece, names, query)
        assigned = tuple(name.text.lower() for name in names) or ("",)
        self._names.update(assigned)
        return Assignment(replace(piece, tokens=query), assigned)


def _word(kind: TokenType, at: Token) -> Token:
    """A token that the user did not write, in the place of one that they did."""
    text = {TokenType.STAR: "*", TokenType.PARAMETER: "@"}.get(kind, kind.name)
    return Token(kind, text, at.line, at.col, at.start, at.start - 1)


def _listed(words: list[str], start: int) -> list[tuple[int, int]]:
    """Where each item of a list starts and ends."""
    commas = [index for index in outermost(words, start) if words[index] == ","]
    spans = zip([start, *(comma + 1 for comma in commas)], [*commas, len(words)], strict=True)
    return [(first, end) for first, end in spans if first < end]


def _names(tokens: Sequence[Token], words: list[str]) -> list[Token]:
    """The variables in a list. Of `row.field`, that is the row."""
    names, wanted = [], True
    for token, word in zip(tokens, words, strict=True):
        if word == ",":
            wanted = True
        elif wanted and word not in ("(", "@", ":"):
            names.append(token)
            wanted = False
    return names
