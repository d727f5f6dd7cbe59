"""Take the statements out of procedures and control flow.

Every branch is read, once, in the order written. Conditions and loops are not worked out.
"""

import re
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace

from sqlglot.tokenizer_core import Token

from lineal.sql.text import tsql
from lineal.sql.text.pieces import STRINGS, Piece, cut, outermost, words_of
from lineal.sql.text.variables import Assignment, Variables

_NO_PROCEDURES = ("duckdb", "sqlite", "clickhouse")
_ROUTINE = re.compile(
    r"(?:(?:create|alter)\s+(?:or\s+\w+\s+)?(?:definer\s*=\s*\S+\s+)?"
    r"(?:(?:non)?editionable\s+|secure\s+|temp(?:orary)?\s+|constraint\s+)*)?"
    r"(proc|procedure|function|trigger|package|event|task|pipe)\s",
    re.I,
)
_OTHER_LANGUAGE = re.compile(r"\blanguage\s+'?(?!(?:plpg)?sql\b)(\w+)", re.I)
_PLAIN = frozenset({"SELECT", "WITH", "INSERT", "UPDATE", "DELETE", "MERGE", "CREATE", "DROP"})
_TRANSACTION = frozenset(
    ["TRANSACTION", "TRAN", "WORK", "ISOLATION", "READ", "DISTRIBUTED", "NAME"]
)
# A condition or a loop's range ends at the first of these.
_HEADS = {
    **dict.fromkeys(("IF", "ELSIF", "ELSEIF", "WHEN", "CASE"), ("THEN",)),
    **dict.fromkeys(("WHILE", "FOR", "FOREACH"), ("LOOP", "DO")),
}
_NO_DATA = frozenset(
    "ASSERT BREAK CALL CLOSE CONTINUE DBCC DEALLOCATE DENY EXIT GET GOTO ITERATE LEAVE"
    " LOCK NULL PERFORM PIPE PRAGMA RAISE RAISERROR RESIGNAL SAVE SAVEPOINT SIGNAL THROW"
    " UNLOCK WAITFOR".split()
)
_BEFORE_ANOTHER_AS = ("EXECUTE", "EXEC", "OLD", "NEW")
_MOST_NESTED = 20
# Blocks that open one straight after another. Each costs a pass over what follows it.
_MOST_OPENED = 100


@dataclass(frozen=True, slots=True)
class Found:
    """A statement. It is `enclosed` in a procedure or a block, and `conditional` in a branch."""

    piece: Piece
    enclosed: bool = False
    conditional: bool = False
    # The variables that it sets, and those that it names.
    assigns: tuple[str, ...] = ()
    variables: tuple[str, ...] = ()
    # It runs SQL that is put together when it runs.
    dynamic: bool = False


def find_statements(script: str, dialect: str, offset: int = 0) -> Iterator[Found]:
    if dialect in _NO_PROCEDURES:
        return map(Found, cut(script, dialect, offset))
    return _Blocks(dialect, Variables(dialect), 0).read(script, offset)


class _Blocks:
    def __init__(self, dialect: str, variables: Variables, nesting: int) -> None:
        self._dialect, self._variables, self._nesting = dialect, variables, nesting
        self._tsql = dialect in ("tsql", "fabric")
        self._in_routine = nesting > 0
        self._declaring = False
        # For each open block, whether it may be passed over; and the same for what comes next.
        self._open: list[bool] = []
        self._next_is_conditional = False

    def read(self, script: str, offset: int) -> Iterator[Found]:
        for piece in cut(script, self._dialect, offset):
            todo = [piece]
            if piece.problem:
                yield self._found(todo.pop())
            elif self._tsql:
                todo = yield from self._tsql_pieces(piece)
            while todo:
                yield from self._take_all(todo.pop())

    def _take_all(self, piece: Piece) -> Iterator[Found]:
        for _ in range(_MOST_OPENED):
            if not (rest := (yield from self._take(piece))):
                return
            piece = rest
        yield self._found(replace(piece, problem="it is nested too deeply"))

    def _tsql_pieces(self, piece: Piece) -> Generator[Found, None, list[Piece]]:
        parts = list(tsql.divide(piece))
        for index, part in enumerate(parts):
            # A routine's header runs up to its AS, and is not divided as statements are.
            if routine := _ROUTINE.match(part.text):
                whole = piece.part([token for rest in parts[index:] for token in rest.tokens])
                for earlier in parts[:index]:
                    yield from self._take(earlier)
                body = yield from self._routine(whole, routine[1].lower())
                return list(tsql.divide(body))[::-1] if body else []
        return parts[::-1]

    def _take(self, piece: Piece) -> Generator[Found, None, Piece | None]:
        """Read the start of `piece`. Returns what is left of it."""
        tokens = piece.tokens
        word = words_of(tokens[:1])[0]
        routine = _ROUTINE.match(piece.script, piece.start, piece.end)
        if routine and (word in ("CREATE", "ALTER") or self._in_routine):
            return (yield from self._routine(piece, routine[1].lower()))
        if word in _PLAIN and not (self._enclosed or self._variables.are_in_use or self._tsql):
            yield Found(piece)
            return None
        words = words_of(tokens)
        used = self._control(words)
        if used is None:
            yield from self._statement(piece, words)
            self._next_is_conditional = False
            return None
        if word in ("FOR", "FOREACH", "FORALL"):
            yield from self._assigned(self._variables.loop(piece, words[: used - 1]))
        return piece.part(tokens[used:]) if tokens[used:] else None

    def _control(self, words: list[str]) -> int | None:
        """How many of the first words only steer the flow. None: they begin a statement."""
        word, after = words[0], words[1] if words[1:] else ""
        if word == "BEGIN" and after not in _TRANSACTION:
            if len(words) == 1 and not (self._tsql or self._enclosed):
                return None
            self._open.append(self._next_is_conditional or after == "CATCH")
            self._declaring = self._next_is_conditional = False
            return 1 + (after in ("TRY", "CATCH", "ATOMIC")) + 2 * (after == "NOT")
        if word in ("END", "UNTIL") and self._enclosed:
            del self._open[-1:]
            return len(words)
        if self._tsql and word in ("IF", "WHILE", "ELSE"):
            self._next_is_conditional = True
            return len(words)
        if word in _HEADS:
            end = next((n for n in outermost(words, 1) if words[n] in _HEADS[word]), None)
            if end is not None and word not in ("ELSIF", "ELSEIF", "WHEN"):
                self._open.append(True)
            return end and end + 1
        if word == "FORALL":
            return next((n for n in outermost(words) if words[n] in _PLAIN), None)
        if word in ("LOOP", "REPEAT"):
            self._open.append(True)
        elif word == "EXCEPTION":
            self._open[-1:] = [True]
        elif word == "DECLARE" and self._dialect in ("postgres", "redshift", "oracle", "snowflake"):
            self._declaring = True
        elif word != "ELSE":
            return _label(words)
        return 1

    def _routine(self, piece: Piece, kind: str) -> Generator[Found, None, Piece | None]:
        """A function stays a definition, which its callers read through."""
        tokens, words = piece.tokens, words_of(piece.tokens)
        start = self._body_start(words)
        self._open.clear()
        yield from self._assigned(self._variables.parameters(piece, words[:start]))
        if kind == "trigger" or "TRIGGER" in words[:start]:
            yield from self._assigned(self._variables.rows_of_trigger(piece, words[:start]))
        first = tokens[start] if start < len(tokens) else None
        if kind == "function" and words[0] == "CREATE":
            yield Found(piece)
        if first is not None and first.token_type in STRINGS:
            outside = piece.script[piece.start : first.start] + piece.script[first.end : piece.end]
            if not (language := _OTHER_LANGUAGE.search(outside)):
                yield from self._inside(piece, first)
            elif kind != "function":
                yield Found(replace(piece, problem=f"it is written in {language[1]}"))
            return None
        is_expression = kind == "function" and not {"BEGIN", "IS"} & {*words[start - 1 : start + 1]}
        if first is None or (is_expression and self._dialect != "oracle"):
            return None
        self._declaring = self._dialect == "oracle"
        self._in_routine |= self._tsql or self._declaring
        self._next_is_conditional = not (self._in_routine or words[start] == "BEGIN")
        return piece.part(tokens[start:])

    def _body_start(self, words: list[str]) -> int:
        is_mysql = self._dialect == "mysql"
        for index in outermost(words):
            before, word = words[index - 1], words[index]
            if word in ("BEGIN", "DECLARE"):
                return index
            is_type = words[index - 2 : index - 1] == ["@"] or before in _BEFORE_ANOTHER_AS
            if (word in ("AS", "IS") and not is_type) or (word == "DO" and is_mysql):
                return index + 1
            if is_mysql and index and word in _PLAIN and before not in ("AFTER", "BEFORE"):
                return index
        return len(words)

    def _statement(self, piece: Piece, words: list[str]) -> Iterator[Found]:
        word, tokens = words[0], piece.tokens
        if word in ("DO", "EXEC", "EXECUTE") and (run := self._run(piece, words)) is not None:
            yield from run
        elif (found := self._variables.assignments(piece, words, self._declaring)) is not None:
            yield from self._assigned(found)
        elif word == "RETURN":
            query = next((n for n, one in enumerate(words) if one in ("SELECT", "WITH")), 0)
            if query:
                bracket = words[query - 1] == "("
                yield self._found(piece.part(tokens[query - bracket :]))
        elif word not in _NO_DATA and not (self._enclosed and _is_call(words)):
            yield self._found(piece)

    def _run(self, piece: Piece, words: list[str]) -> Iterator[Found] | None:
        """DO and EXECUTE, of a string or of a procedure. None: it is a statement like any other."""
        if any(token.text.lower() == "sp_rename" for token in piece.tokens[:4]):
            return None
        code = [
            token
            for token, word in zip(piece.tokens[1:], words[1:], strict=True)
            if word not in ("IMMEDIATE", "(", ")", "LANGUAGE", "PLPGSQL", "@", ":")
        ]
        runs_text = not self._tsql or words[1:2] == ["("]
        for index, token in enumerate(code[:3]):
            if token.text.lower() == "sp_executesql":
                code, runs_text = code[index + 1 :], True
        if not runs_text or not code or (self._dialect == "oracle" and words[0] == "EXEC"):
            return iter(())
        is_whole = not code[1:] or code[1].text.upper() in ("USING", "INTO", ",")
        text = code[0] if code[0].token_type in STRINGS else self._variables.constant(code[0])
        if text is not None and is_whole:
            into = self._variables.taken_by(piece, words)
            found = self._inside(piece, text)
            return (replace(one, assigns=into) for one in found) if into else found
        return iter([replace(self._found(piece), dynamic=True)])

    def _inside(self, piece: Piece, string: Token) -> Iterator[Found]:
        if self._nesting == _MOST_NESTED:
            return iter([Found(replace(piece, problem="it is nested too deeply"))])
        inner = _Blocks(self._dialect, self._variables, self._nesting + 1)
        return inner.read(string.text, piece.line_of(string) - 1)

    def _assigned(self, assignments: Sequence[Assignment]) -> Iterator[Found]:
        for assignment in assignments:
            yield replace(self._found(assignment.piece), assigns=assignment.names)

    def _found(self, piece: Piece) -> Found:
        conditional = self._next_is_conditional or any(self._open)
        named = self._variables.named_in(piece.tokens)
        return Found(piece, self._enclosed, conditional, variables=named)

    @property
    def _enclosed(self) -> bool:
        return self._in_routine or self._declaring or self._next_is_conditional or bool(self._open)


def _label(words: list[str]) -> int | None:
    """`again:` or `<<again>>`."""
    if words[1:2] == [":"]:
        return 2
    text = "".join(words[:5])
    if found := re.match(r"<<\w*>>", text):
        return next(n for n in range(1, 6) if "".join(words[:n]) == found[0])
    return None


def _is_call(words: list[str]) -> bool:
    """PL/SQL calls a procedure by its name alone."""
    rest = next((n for n, word in enumerate(words) if n and word not in (".", "")), len(words))
    plain = words[0] in _PLAIN or words[0] in ("COMMIT", "ROLLBACK")
    return not plain and (words[rest:] == [] or words[rest] == "(") and words[1:2] != [""]
