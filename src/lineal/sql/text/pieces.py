"""Cut a script at its semicolons, passing over the lines that are meant for a client program."""

import re
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from threading import get_ident

from sqlglot import Dialect
from sqlglot.errors import SqlglotError
from sqlglot.tokenizer_core import Token, TokenType
from sqlglot.tokens import Tokenizer

# `.timer on`, `\set x`
_CLIENT_LINE = re.compile(r"[.\\][a-zA-Z][^\n]*")
_STATEMENT_END = re.compile(r";[ \t]*\n|\Z")
_BATCH_END = re.compile(
    r"^[ \t]*(GO([ \t]+\d+)?[ \t]*+;?[ \t]*+(--.*)?|:(setvar|r|on|connect)\b.*)$", re.I | re.M
)
_SQL_PLUS_END = re.compile(r"^[ \t]*/[ \t]*$", re.M)
_SQL_PLUS_LINE = re.compile(
    r"(@|(rem|remark|pro|prompt|spool|whenever|show|define|undefine|accept|connect|conn|column|col"
    r"|pause|host|quit|variable"
    r"|set[ \t]+(?!transaction|role|constraint)\w+)\b(?![ \t]*(:=|\()))[^\n]*",
    re.I,
)
# mysqldump's `/*!50001 CREATE VIEW ... */`, which only other databases take for a comment.
_VERSIONED = re.compile(r"/\*!\d{5}((?:[^*]|\*(?!/))*+)\*/")
_CELL_END = re.compile(r"^-- COMMAND -+$", re.M)
_CLIENT_COPY = re.compile(r"^\\(copy\b.*)", re.I | re.M)
_DELIMITER = re.compile(r"^[ \t]*delimiter[ \t]+(\S+)[ \t]*$", re.I | re.M)
_INLINE_ROWS = re.compile(r"^(copy\b[^\n]*\bfrom stdin\b[^\n]*;\n)(.*?^\\\.$)", re.I | re.M | re.S)

# Its tree would take several times the memory of its tokens.
MOST_TOKENS = 1_000_000

STRINGS = frozenset(
    {TokenType.STRING, TokenType.HEREDOC_STRING, TokenType.RAW_STRING, TokenType.NATIONAL_STRING}
)


@dataclass(frozen=True, slots=True)
class Piece:
    """Some tokens of `script`, whose first line is `offset` lines down its file."""

    script: str
    offset: int
    tokens: Sequence[Token]
    # Where its text starts and ends. A comment before the semicolon is part of it.
    start: int
    end: int
    problem: str = ""

    @property
    def text(self) -> str:
        return self.script[self.start : self.end].rstrip()

    @property
    def line(self) -> int:
        if not self.tokens:
            return self.offset + self.script.count("\n", 0, self.start) + 1
        return self.line_of(self.tokens[0])

    def line_of(self, token: Token) -> int:
        # The tokenizer gives the line on which a token ends.
        return self.offset + token.line - self.script.count("\n", token.start, token.end)

    def part(self, tokens: Sequence[Token]) -> "Piece":
        end = self.end if tokens[-1] is self.tokens[-1] else tokens[-1].end + 1
        return Piece(self.script, self.offset, tokens, tokens[0].start, end)


def words_of(tokens: Sequence[Token]) -> list[str]:
    """Each token in upper case. A string, a quoted name or a variable's name is never a keyword."""
    words, last = [], ""
    for token in tokens:
        is_text = token.token_type in STRINGS or token.token_type is TokenType.IDENTIFIER
        words.append(last := "" if is_text or last in ("@", ".") else _word(token))
    return words


def _word(token: Token) -> str:
    return "INTO" if token.token_type is TokenType.BULK_COLLECT_INTO else token.text.upper()


def outermost(words: Sequence[str], start: int = 0) -> Iterator[int]:
    """The places of the words that are in no brackets and no CASE."""
    depth = 0
    for index in range(start, len(words)):
        word = words[index]
        if word in ("(", "[", "CASE"):
            depth += 1
        elif depth and word in (")", "]", "END"):
            depth -= 1
        elif not depth:
            yield index


def cut(script: str, dialect: str, offset: int = 0) -> Iterator[Piece]:
    script = _without_client_lines(script, dialect)
    client = _SQL_PLUS_LINE if dialect == "oracle" else _CLIENT_LINE
    while script:
        used = yield from _cut_while_possible(
            _tokenizer(dialect, get_ident()), client, script, offset
        )
        offset += script.count("\n", 0, used)
        script = script[used:]


@cache
def _tokenizer(dialect: str, _thread: int) -> Tokenizer:
    """sqlglot's own takes all that follows PRINT, END or CALL as one string, up to a semicolon."""
    theirs = Dialect.get_or_raise(dialect).tokenizer_class
    ours: type[Tokenizer] = type("Tokenizer", (theirs,), {"COMMANDS": set()})
    return ours(dialect)


def _without_client_lines(script: str, dialect: str) -> str:
    """Every line stays where it is."""
    if dialect in ("tsql", "fabric"):
        return _BATCH_END.sub(";", script)
    if dialect == "oracle":
        return _SQL_PLUS_END.sub(";", script)
    if dialect == "mysql":
        first, *rest = _DELIMITER.split(_VERSIONED.sub(r"\1", script))
        sections = zip(rest[::2], rest[1::2], strict=True)
        ends = (re.sub(rf"(?m){re.escape(mark)}[ \t]*$", ";", text) for mark, text in sections)
        return first + "".join(ends)
    if dialect in ("databricks", "spark"):
        return _CELL_END.sub(";", script)
    if "\n\\." in script:
        script = _INLINE_ROWS.sub(lambda found: found[1] + "\n" * found[2].count("\n"), script)
    return _CLIENT_COPY.sub(r"\1;", script) if dialect == "postgres" else script


def _cut_while_possible(
    tokenizer: Tokenizer, client_line: re.Pattern[str], script: str, offset: int
) -> Generator[Piece, None, int]:
    """Returns how far it got: an unclosed quote or comment throws the tokenizer off from there."""
    cut_short = False
    try:
        tokens = tokenizer.tokenize(script)
    except SqlglotError:
        tokens, cut_short = tokenizer.tokens, True
    # It is kept for the next script, and would hold these until then.
    tokenizer.tokenize("")
    kinds = [*[token.token_type for token in tokens], TokenType.SEMICOLON]
    first = 0
    while first < len(tokens) or cut_short:
        start = tokens[first].start if first < len(tokens) else tokens[-1].end + 1 if tokens else 0
        if client := client_line.match(script, start):
            while first < len(tokens) and tokens[first].start < client.end():
                first += 1
            if first == len(tokens) or tokens[first - 1].end > client.end():
                return client.end()
            continue
        end = kinds.index(TokenType.SEMICOLON, first)
        if end == len(tokens) and cut_short:
            found = _STATEMENT_END.search(script, start)
            assert found is not None
            yield Piece(script, offset, (), start, found.end(), "a quote or comment is not closed")
            return found.end()
        last = tokens[end].start if end < len(tokens) else len(script)
        if end - first > MOST_TOKENS:
            problem = f"it has over the limit of {MOST_TOKENS:,} tokens"
            yield Piece(script, offset, tokens[first : first + 100], start, last, problem)
        elif end > first:
            yield Piece(script, offset, tokens[first:end], start, last)
        first = end + 1
    return len(script)
