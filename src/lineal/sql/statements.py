"""Split a script into statements and parse each alone, so that a bad one costs only itself."""

import re
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from difflib import get_close_matches

from sqlglot import Dialect, Dialects, exp
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.tokenizer_core import Token, TokenType

from lineal.model.errors import InputError
from lineal.model.secrets import MASK, is_secret_name, scrub

_SPELLINGS = {"postgresql": "postgres", "sqlserver": "tsql", "mssql": "tsql", "t-sql": "tsql"}
# A line for the client, not the database: `.timer on`, `\set x`.
_CLIENT_LINE = re.compile(r"[.\\][a-zA-Z][^\n]*")
_STATEMENT_END = re.compile(r";[ \t]*\n|\Z")
_BATCH_END = re.compile(r"^([ \t]*)GO[ \t]*;?[ \t]*$", re.I | re.M)
_CREDENTIALS = re.compile(r"\bidentified\b|(encryption|parquet)_key", re.I)
_STRING = re.compile(r"'(?:[^']|'')*'")
_TEXT = re.compile(rf"--[^\n]*|/\*.*?\*/|{_STRING.pattern}", re.S)


@dataclass(frozen=True, slots=True)
class Parsed:
    """`tree` is None when the statement does not parse; `problem` then says why."""

    text: str
    line: int
    tree: exp.Expr | None
    problem: str = ""


def dialect_named(name: str) -> str:
    """sqlglot's name for a dialect."""
    known = sorted(dialect.value for dialect in Dialects if dialect.value)
    wanted = _SPELLINGS.get(name.lower(), name.lower())
    if wanted not in known:
        close = get_close_matches(wanted, known, n=1)
        hint = f"Did you mean {close[0]}?" if close else f"Choose one of: {', '.join(known)}."
        raise InputError(f"There is no SQL dialect called {name}.", hint)
    return wanted


def parse_script(script: str, dialect_name: str) -> Iterator[Parsed]:
    dialect = Dialect.get_or_raise(dialect_name)
    if dialect_name == "tsql":
        script = _BATCH_END.sub(r"\1;", script)
    line = 1
    while script:
        used = yield from _parse_while_possible(dialect, script, line)
        line += script.count("\n", 0, used)
        script = script[used:]


def _parse_while_possible(dialect: Dialect, script: str, line: int) -> Generator[Parsed, None, int]:
    """Returns how far it got: an unclosed quote or comment throws the tokenizer off from there."""
    tokenizer, cut_short = dialect.tokenizer(), False
    try:
        tokens = tokenizer.tokenize(script)
    except SqlglotError:
        tokens, cut_short = tokenizer.tokens, True
    first = counted = 0
    while first < len(tokens) or cut_short:
        start = tokens[first].start if first < len(tokens) else tokens[-1].end + 1 if tokens else 0
        line, counted = line + script.count("\n", counted, start), start
        if client := _CLIENT_LINE.match(script, start):
            while first < len(tokens) and tokens[first].start < client.end():
                first += 1
            if first == len(tokens) or tokens[first - 1].end > client.end():
                return client.end()
            continue
        end = first
        while end < len(tokens) and tokens[end].token_type != TokenType.SEMICOLON:
            end += 1
        if end == len(tokens) and cut_short:
            found = _STATEMENT_END.search(script, start)
            assert found is not None
            problem = "a quote or comment is not closed"
            yield Parsed(script[start : found.end()], line, None, problem)
            return found.end()
        if end > first:
            text = script[start : tokens[end].start if end < len(tokens) else len(script)]
            yield _parse(dialect, script, text.rstrip(), line, tokens[first:end])
        first = end + 1
    return len(script)


def masked(text: str) -> str:
    """A statement with its credentials hidden."""
    words = _STRING.sub("''", text)
    sets_up = re.match(r"\s*(create\s+(\w+\s+){0,3}secret|set|attach|copy|pragma)\b", words, re.I)
    names = re.findall(r"\w+", words) if sets_up else []
    if any(is_secret_name(name) or _CREDENTIALS.search(name) for name in names):
        return _STRING.sub(f"'{MASK}'", text)
    # Only in strings and comments: `a.token=b.token` is code, and an edit to it must show.
    return text if scrub(text) == text else _TEXT.sub(lambda found: scrub(found[0]), text)


def _parse(dialect: Dialect, script: str, text: str, line: int, tokens: list[Token]) -> Parsed:
    try:
        trees = dialect.parser().parse(tokens, script)
    except ParseError as error:
        detail = error.errors[0] if error.errors else {}
        near = str(detail.get("highlight", ""))[:40]
        where = f" at {near!r}" if near and "'" not in near else ""
        offset = max(0, int(detail.get("line") or 0) - tokens[0].line)
        return Parsed(text, line, None, f"syntax error{where} on line {line + offset}")
    except RecursionError:
        return Parsed(text, line, None, "it is nested too deeply")
    except Exception:
        # On syntax it does not expect, sqlglot can fail with any error at all.
        return Parsed(text, line, None, "the parser does not know this syntax")
    tree = trees[0] if trees else None
    if tree is None or isinstance(tree, exp.Command):
        return Parsed(text, line, None, "the parser does not know this syntax")
    return Parsed(text, line, tree)
