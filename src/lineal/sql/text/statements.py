"""Parse a script's statements."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from threading import get_ident

from sqlglot import Dialect, exp
from sqlglot.errors import ParseError
from sqlglot.parser import Parser

from lineal.sql import SURPRISES
from lineal.sql.text.blocks import Found, find_statements
from lineal.sql.text.nesting import with_room
from lineal.sql.text.pieces import Piece, cut
from lineal.sql.text.respelling import respellings

LOST = "Lineal lost its way in this script, and did not read the rest"
_UNKNOWN = "the parser does not know this syntax"
# The parser tries some forms both ways at each level, which would never end. It usually makes
# less than one node for each token.
_NODES_FOR_A_TOKEN, _SPARE_NODES = 30, 10_000


@dataclass(frozen=True, slots=True)
class Parsed:
    """`tree` is None when the statement does not parse; `problem` then says why.

    `text` is the user's. `found.piece`, from which the tree was made, may be in other words.
    """

    text: str
    line: int
    found: Found
    tree: exp.Expr | None
    problem: str = ""


def parse_script(script: str, dialect_name: str, offset: int = 0) -> Iterator[Parsed]:
    try:
        yield from _statements(script, dialect_name, offset)
    except (*SURPRISES, MemoryError) as error:
        problem = (
            "there is too little memory for its script" if type(error) is MemoryError else LOST
        )
        whole = Piece(script, offset, (), 0, len(script), problem)
        yield Parsed(whole.text, whole.line, Found(whole), None, problem)


def _statements(script: str, dialect_name: str, offset: int) -> Iterator[Parsed]:
    parser = _parser(dialect_name, get_ident())
    for found in find_statements(script, dialect_name, offset):
        text, line = found.piece.text, found.piece.line
        tree, problem = _parse(parser, found.piece)
        others = () if found.assigns else respellings(text, dialect_name, parses=tree is not None)
        for other in others:
            pieces = list(cut(other, dialect_name, line - 1))
            trees = [_parse(parser, piece)[0] for piece in pieces]
            if trees and all(one is not None for one in trees):
                for piece, one in zip(pieces, trees, strict=True):
                    yield Parsed(text, line, replace(found, piece=piece), one)
                break
        else:
            yield Parsed(text, line, found, tree, problem)


@cache
def _parser(dialect: str, _thread: int) -> Parser:
    return Dialect.get_or_raise(dialect).parser()


def _parse(parser: Parser, piece: Piece) -> tuple[exp.Expr | None, str]:
    if piece.problem:
        return None, piece.problem
    tokens = list(piece.tokens)
    parser.max_nodes = _NODES_FOR_A_TOKEN * len(tokens) + _SPARE_NODES
    try:
        trees = with_room(piece, lambda: parser.parse(tokens, piece.script))
    except ParseError as error:
        detail = error.errors[0] if error.errors else {}
        if str(detail.get("description")).startswith("Maximum number of AST nodes"):
            return None, "the parser finds too many ways to read it"
        near = str(detail.get("highlight", ""))[:40]
        where = f" at {near!r}" if near and "'" not in near else ""
        line = max(piece.line, piece.offset + int(detail.get("line") or 0))
        return None, f"syntax error{where} on line {line}"
    except RecursionError:
        return None, "it is nested too deeply"
    except Exception:
        # On syntax it does not expect, sqlglot can fail with any error at all.
        return None, _UNKNOWN
    tree = trees[0] if trees else None
    return (None, _UNKNOWN) if tree is None or isinstance(tree, exp.Command) else (tree, "")
