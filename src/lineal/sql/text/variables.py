"""Recognise the many ways to set a variable, and make a query of each."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from sqlglot.tokenizer_core import Token, TokenType

from lineal.sql.text.pieces import STRINGS, Piece, outermost

# `dual` has no data, and any column.
_TEXTS = {TokenType.STAR: "*", TokenType.VAR: "dual"}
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
        # The values that each was given, other than NULL: a string, or None for anything else.
        self._values: dict[str, list[Token | None]] = defaultdict(list)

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

    def parameters(self, piece: Piece, header: list[str]) -> list[Assignment]:
        """Of a routine or a cursor. Each may be a table, and owes nothing to a namesake."""
        starts = [n + 1 for n, word in enumerate(header[:-1]) if word in ("(", ",", "@")]
        places = {n + (header[n] in _MODES and n + 1 < len(header)) for n in starts}
        names = (piece.tokens[place] for place in sorted(places))
        return [
            self._all_of(piece, [name], [_word(TokenType.VAR, name)])
            for name in names
            if name.text.isidentifier()
        ]

    def constant(self, name: Token) -> Token | None:
        """The string that a variable holds, if it has never held anything else."""
        values = self._values.get(name.text.lower(), [])
        return values[0] if len(values) == 1 else None

    def taken_by(self, piece: Piece, words: list[str]) -> tuple[str, ...]:
        """The variables of `EXECUTE ... INTO`."""
        start = words.index("INTO") + 1 if "INTO" in words else len(words)
        end = words.index("USING", start) if "USING" in words[start:] else len(words)
        return tuple(
            name.text.lower() for name in _names(piece.tokens[start:end], words[start:end])
        )

    def rows_of_trigger(self, piece: Piece, header: list[str]) -> list[Assignment]:
        """Its old and new rows are those of its table. A trigger's function does not name one."""
        names = ("inserted", "deleted") if self._tsql else ("new", "old")
        self._names.update(names)
        if "ON" not in header[:-1]:
            return []
        table = _table_at(piece.tokens, header, header.index("ON") + 1)
        at = piece.tokens[0]
        return [self._all_of(piece, [_word(TokenType.VAR, at, name)], table) for name in names]

    def loop(self, piece: Piece, words: list[str]) -> list[Assignment]:
        """`FOR row IN query`, of which `words` stop short of the body."""
        over = next((n + 1 for n, word in enumerate(words) if word in ("IN", "AS")), len(words))
        names, tokens = (
            _names(piece.tokens[1 : over - 1], words[1 : over - 1]),
            piece.tokens[over : len(words)],
        )
        if not tokens:
            return []
        if words[over] == "ARRAY":
            return [self._value(piece, names, tokens[1:])]
        if {"SELECT", "WITH"} & {*words[over : over + 2]} or tokens[0].text.lower() in self._names:
            return [self._query(piece, names, tokens)]
        return [self._value(piece, names, [])]

    def assignments(
        self, piece: Piece, words: list[str], declaring: bool
    ) -> list[Assignment] | None:
        """None if `piece` sets no variable."""
        word = words[0]
        if declaring or word in ("DECLARE", "LET"):
            start = int(word in ("DECLARE", "LET"))
            start += 2 * (words[1:3] == ["OR", "REPLACE"])
            start += words[start : start + 1] in (["VAR"], ["VARIABLE"])
            return list(self._declared(piece, words, start))
        if word == "SET" and (self._dialect in _SETS_VARIABLES or words[1:2] == ["@"]):
            return self._set(piece, words, 1 + (words[1:2] in (["VAR"], ["VARIABLE"])))
        is_set = "=" in words[1:4] and piece.tokens[0].text.lower() in self._names
        if is_set or (":=" in words[1:5] and word != "SELECT"):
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
            yield from self.parameters(piece, words[:query])
            yield self._query(piece, tokens[name : name + 1], tokens[query + 1 :])
            return
        for first, end in _listed(words, start) if self._tsql else [(start, len(words))]:
            if first >= end:
                continue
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
            if words[sign + 1 : sign + 2] == ["CURSOR"] and "FOR" in words:
                return [self._query(piece, names, piece.tokens[words.index("FOR") + 1 :])]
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
        names = _names(tokens[into + 1 :], words[into + 1 :])
        return [self._query(piece, names, tokens[into - 1 : into])]

    def _selected(self, piece: Piece, words: list[str]) -> list[Assignment] | None:
        """T-SQL's `SELECT @a = x, @b = y FROM t`."""
        places, gone = [], set[int]()
        for index in outermost(words):
            if words[index] in _CLAUSES:
                break
            if words[index] == "@" and "=" in words[index + 2 : index + 4]:
                if words[index + 2] == "=":
                    gone.update(range(index, index + 3))
                elif words[index + 2] in "+-*/":
                    gone.add(index + 3)  # `@a += x` becomes `@a + x`.
                else:
                    continue
                places.append(index)
        kept = [token for index, token in enumerate(piece.tokens) if index not in gone]
        return [self._query(piece, [piece.tokens[n + 1] for n in places], kept)] if places else None

    def _into(self, piece: Piece, words: list[str]) -> list[Assignment] | None:
        tokens = piece.tokens
        if "INTO" not in words[2:] or words[0] == "RETURNING":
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
        if "RETURNING" not in words[:into]:
            return [self._query(piece, names, [*tokens[:into], *tokens[end:]])]
        returning = words.index("RETURNING")
        table = _table_at(tokens, words, 1 + (words[1] in ("INTO", "FROM")))
        values = [*tokens[returning + 1 : into], _word(TokenType.FROM, table[0]), *table]
        return [Assignment(piece.part(tokens[:returning])), self._value(piece, names, values)]

    def _all_of(self, piece: Piece, names: Sequence[Token], table: Sequence[Token]) -> Assignment:
        every = (_word(kind, table[0]) for kind in (TokenType.STAR, TokenType.FROM))
        return self._value(piece, names, [*every, *table])

    def _value(self, piece: Piece, names: Sequence[Token], value: Sequence[Token]) -> Assignment:
        at = value[0] if value else piece.tokens[0]
        value = value or [_word(TokenType.NULL, at)]
        return self._query(piece, names, [_word(TokenType.SELECT, at), *value])

    def _query(self, piece: Piece, names: Sequence[Token], query: Sequence[Token]) -> Assignment:
        if not query:
            return self._value(piece, names, query)
        if query[0].text.lower() in self._names and query[0].token_type is not TokenType.SELECT:
            # A cursor, or another variable that holds rows.
            return self._all_of(
                piece, names, [_word(TokenType.IDENTIFIER, query[0], f"@{query[0].text}")]
            )
        assigned = tuple(name.text.lower() for name in names) or ("",)
        self._names.update(assigned)
        if query[-1].token_type is not TokenType.NULL or query[2:]:
            is_text = len(query) == 2 and query[1].token_type in STRINGS
            self._values[assigned[0]].append(query[1] if is_text else None)
        return Assignment(replace(piece, tokens=query), assigned)


def _word(kind: TokenType, at: Token, text: str = "") -> Token:
    """A token that the user did not write, in the place of one that they did."""
    return Token(kind, text or _TEXTS.get(kind, kind.name), at.line, at.col, at.start, at.start - 1)


def _table_at(tokens: Sequence[Token], words: list[str], start: int) -> Sequence[Token]:
    end = start
    while words[end + 1 : end + 2] == ["."]:
        end += 2
    return tokens[start : end + 1]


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
