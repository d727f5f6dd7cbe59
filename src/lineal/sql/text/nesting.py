"""Hold a statement to what the parser can nest. Compiled, it would overflow the stack or hang."""

import re
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from sqlglot.tokenizer_core import Token, TokenType

from lineal.sql.text.pieces import Piece

T = TypeVar("T")

DEEPEST = 500
# The parser reads each `struct(` both as a type and as a call, and counts no node for the type.
DEEPEST_STRUCT = 12
MOST_OPEN_WORDS = 100_000

# So many levels fit on any thread's stack.
_SURE = 1_000
# Twice what the parser has been seen to use for one.
_BYTES_FOR_A_LEVEL = 8 << 10
_OPENING = frozenset({TokenType.L_PAREN, TokenType.L_BRACKET, TokenType.L_BRACE})
_CLOSING = frozenset({TokenType.R_PAREN, TokenType.R_BRACKET, TokenType.R_BRACE})
# These open no level, and generated SQL has very many of them.
_FLAT = frozenset(
    TokenType[name]
    for name in "ALIAS ALL AND COMMA DCOLON DOT EQ FALSE IDENTIFIER NULL NUMBER OR STRING THEN TRUE"
    " UNION VAR WHEN".split()
)
_STRUCTS = frozenset({TokenType.STRUCT, TokenType.OBJECT, TokenType.NESTED, TokenType.FILE})
_STRUCT = re.compile("struct|object|nested|file|row")
_SIZING = threading.Lock()


def with_room(piece: Piece, parse: Callable[[], T]) -> T:
    """Raises RecursionError for a statement that is over the limits."""
    may_nest = (text := piece.text).count("(") > DEEPEST_STRUCT and _STRUCT.search(text.lower())
    levels = _levels(piece.tokens) if may_nest or len(piece.tokens) > _SURE else 0
    if levels <= _SURE:
        return parse()
    with ThreadPoolExecutor(1) as thread:
        with _SIZING:
            usual = threading.stack_size((levels + _SURE) * _BYTES_FOR_A_LEVEL)
            try:
                parsed = thread.submit(parse)
            except RuntimeError:  # There is no memory for such a stack.
                raise RecursionError from None
            finally:
                threading.stack_size(usual)
        return parsed.result()


def _levels(tokens: Sequence[Token]) -> int:
    """The most that it could nest. Any other token may open a level, until its bracket closes."""
    most = level = structs = 0
    outer: list[tuple[int, int]] = []
    last = None
    for token in tokens:
        kind = token.token_type
        if kind in _CLOSING and outer:
            most, (level, structs) = max(most, level), outer.pop()
        elif kind not in _FLAT:
            if kind in _OPENING:
                outer.append((level, structs))
                structs += last in _STRUCTS
            level += 1
            if len(outer) > DEEPEST or structs > DEEPEST_STRUCT or level > MOST_OPEN_WORDS:
                raise RecursionError
        last = kind
    return max(most, level)
