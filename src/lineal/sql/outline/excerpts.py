"""Find the user's own text around a name: its select item, or its part of a condition.

The tree records where names are, but not where expressions begin and end. The tokens do.
"""

import re
from bisect import bisect_right
from collections.abc import Sequence

from sqlglot.tokenizer_core import Token
from sqlglot.tokenizer_core import TokenType as T

from lineal.sql.outline.parts import Excerpt
from lineal.sql.text.masking import without_strings

_LONGEST = 240
_COMMENT = re.compile(r"""('(?:[^']|'')*'|"[^"]*")|--[^\n]*|/\*.*?\*/""", re.S)

_OPENS = frozenset({T.L_PAREN, T.L_BRACKET, T.L_BRACE, T.CASE})
_CLOSES = frozenset({T.R_PAREN, T.R_BRACKET, T.R_BRACE, T.END})
# Their word is shown before each of their parts.
_LABELLED = frozenset({T.WHERE, T.GROUP_BY, T.HAVING, T.QUALIFY, T.ORDER_BY, T.ON, T.WHEN})
_LISTS = frozenset({T.SELECT, T.SET, T.VALUES})
_UNLABELLED = frozenset({T.FROM, T.JOIN, T.INTO, T.THEN, T.LIMIT, T.FETCH, T.OFFSET, T.WINDOW})
# Their word begins their text.
_LEADING = frozenset({T.UNION, T.INTERSECT, T.PIVOT, T.UNPIVOT, T.LATERAL, T.USING})
# Before a bracket, these are functions or belong to a star.
_UNLESS_CALLED = frozenset({T.LEFT, T.RIGHT, T.FULL, T.INNER, T.CROSS, T.NATURAL, T.EXCEPT})
_SEPARATORS = frozenset({T.COMMA, T.AND, T.BETWEEN, T.DISTINCT})
_MARKS = _OPENS | _CLOSES | _LABELLED | _LISTS | _UNLABELLED | _LEADING | _UNLESS_CALLED
_MARKS |= _SEPARATORS


class _Span:
    __slots__ = ("clause", "end", "excerpt", "first")

    def __init__(self, first: int, clause: Token | None) -> None:
        self.first, self.end, self.clause = first, 0, clause
        self.excerpt: Excerpt | None = None


class Excerpts:
    """`offset` is added to the tokens' lines. If `masks`, the text may hold a credential."""

    def __init__(self, script: str, tokens: Sequence[Token], offset: int, *, masks: bool) -> None:
        self._script, self._tokens, self._offset, self._masks = script, tokens, offset, masks
        # From each start to the next, the text is in that span. A subquery interrupts one.
        self._starts, self._spans = [0], [_Span(0, None)]
        self._divide()

    def at(self, position: int) -> Excerpt:
        span = self._spans[bisect_right(self._starts, position) - 1]
        if span.excerpt is None:
            span.excerpt = self._excerpt(span)
        return span.excerpt

    def _excerpt(self, span: _Span) -> Excerpt:
        first = self._tokens[min(span.first, len(self._tokens) - 1)]
        text = self._script[first.start : self._tokens[span.end - 1].end + 1]
        if self._masks:
            text = without_strings(text)
        text = text[: 4 * _LONGEST]
        if "--" in text or "/*" in text:
            text = _COMMENT.sub(lambda found: found[1] or " ", text)
        if span.clause and span.clause.token_type in _LABELLED:
            text = f"{span.clause.text.lower()} {text}"
        text = " ".join(text.split())
        return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…", first.line + self._offset

    def _divide(self) -> None:
        tokens, starts, spans = self._tokens, self._starts, self._spans
        kinds = [token.token_type for token in tokens]
        span, between = spans[0], False
        # Commas and clause words divide a statement or a subquery, but not a call's arguments.
        divides = True
        outer: list[tuple[_Span, bool]] = []
        for index in [index for index, kind in enumerate(kinds) if kind in _MARKS]:
            kind, clause, first = kinds[index], span.clause, index + 1
            if kind in _OPENS:
                outer.append((span, divides))
                divides = divides and clause is not None and clause.token_type is T.VALUES
                if not (divides := divides and span.first == index and kind is T.L_PAREN):
                    continue
            elif kind in _CLOSES:
                if outer and divides:
                    span.end = index
                    starts.append(tokens[index].start)
                    spans.append(outer[-1][0])
                span, divides = outer.pop() if outer else (span, divides)
                continue
            elif not divides:
                if kind is not T.SELECT and not (kind is T.FROM and kinds[index - 1] is T.L_PAREN):
                    continue
                clause, divides = tokens[index], True
            elif kind in _SEPARATORS:
                if kind is T.DISTINCT and span.first == index:
                    span.first = first
                if kind is not T.COMMA:
                    in_list = clause is None or clause.token_type in _LISTS
                    stays, between = between or in_list or kind is not T.AND, kind is T.BETWEEN
                    if stays:
                        continue
            elif (
                kinds[index - 1] in (T.DOT, T.ALIAS, T.DISTINCT, T.COLON) and kind is not T.SELECT
            ) or (kind in _UNLESS_CALLED and kinds[first : first + 1] == [T.L_PAREN]):
                continue
            else:
                clause, first = tokens[index], index if kind in _LEADING else first
            if not outer or span is not outer[-1][0]:
                span.end = index
            span = _Span(first, clause)
            starts.append(tokens[index].start)
            spans.append(span)
        for unclosed in (span, *(one for one, _ in outer)):
            unclosed.end = len(tokens)
