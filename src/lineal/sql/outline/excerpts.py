"""Find the user's own text around a name: its select item, or its part of a condition.

The tree records where names are, but not where expressions begin and end. The tokens do.
"""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import compress, count

from sqlglot.tokenizer_core import Token
from sqlglot.tokenizer_core import TokenType as T

from lineal.sql.outline.parts import Excerpt
from lineal.sql.text.masking import without_strings

_LONGEST = 240
_COMMENT = re.compile(r"""('(?:[^']|'')*'|"[^"]*")|--[^\n]*|/\*.*?\*/""", re.S)

_OPENS = frozenset({T.L_PAREN, T.L_BRACKET, T.L_BRACE, T.CASE})
_CLOSES = frozenset({T.R_PAREN, T.R_BRACKET, T.R_BRACE, T.END})
# Their word is shown before each of their parts.
_LABELS: dict[T | None, str] = {
    kind: f"{kind.name.lower().replace('_', ' ')} "
    for kind in (T.WHERE, T.GROUP_BY, T.HAVING, T.QUALIFY, T.ORDER_BY, T.ON, T.WHEN)
}
_LISTS = frozenset({T.SELECT, T.SET, T.VALUES})
_UNLABELLED = frozenset(
    {T.FROM, T.JOIN, T.INTO, T.THEN, T.LIMIT, T.FETCH, T.OFFSET, T.WINDOW, T.APPLY}
)
# Their word begins their text.
_LEADING = frozenset({T.UNION, T.INTERSECT, T.PIVOT, T.UNPIVOT, T.LATERAL, T.USING})
# Before a bracket, these are functions or belong to a star.
_UNLESS_CALLED = frozenset({T.LEFT, T.RIGHT, T.FULL, T.INNER, T.CROSS, T.NATURAL, T.EXCEPT})
_CLAUSES = {*_LABELS, *_LISTS, *_UNLABELLED, *_LEADING, *_UNLESS_CALLED}
_MARKS = frozenset({*_OPENS, *_CLOSES, *_CLAUSES, T.COMMA, T.AND, T.BETWEEN, T.DISTINCT})
# After these, a clause's word is a name, or a part of IS DISTINCT FROM.
_NAMING = frozenset({T.DOT, T.ALIAS, T.DISTINCT, T.COLON})
# Looking a member up on an enum is slow.
_COMMA, _AND, _BETWEEN, _SELECT, _VALUES = T.COMMA, T.AND, T.BETWEEN, T.SELECT, T.VALUES
_FROM, _BRACKET = T.FROM, T.L_PAREN


class _Span:
    __slots__ = ("clause", "end", "excerpt", "first")

    def __init__(self, first: int, clause: T | None) -> None:
        self.first, self.end, self.clause = first, 0, clause
        self.excerpt: Excerpt | None = None


class Excerpts:
    """If `masks`, the text may hold a credential.

    `offset` is added to the tokens' lines. It is None for a function, which other files may call.
    """

    def __init__(
        self, script: str, tokens: Sequence[Token], offset: int | None, *, masks: bool
    ) -> None:
        self._script, self._tokens, self._offset, self._masks = script, tokens, offset, masks
        # From each start to the next, the text is in that span. A subquery interrupts one.
        self._starts, self._spans = [0], [_Span(0, None)]
        self._divide()

    def at(self, position: int) -> Excerpt:
        span = self._spans[bisect_right(self._starts, position) - 1]
        if span.excerpt is None:
            span.excerpt = self._excerpt(span)
        return span.excerpt

    def line(self, line: int) -> Excerpt:
        """For a column that is only passed on."""
        return "", line and self._line(line)

    def _line(self, line: int) -> int:
        return 0 if self._offset is None else line + self._offset

    def _excerpt(self, span: _Span) -> Excerpt:
        tokens, clause = self._tokens, span.clause
        first = tokens[span.first if span.first < len(tokens) else -1]
        text = self._script[first.start : tokens[span.end - 1].end + 1]
        if self._masks:
            text = without_strings(text)
        if "\n" in text or "/*" in text or "  " in text:
            text = text[: 8 * _LONGEST]
            if "--" in text or "/*" in text:
                text = _COMMENT.sub(lambda found: found[1] or " ", text)
            text = " ".join(text.split())
        if clause is _SELECT and text[:3] in ("as ", "AS "):  # SELECT AS STRUCT
            text = text.split(" ", 2)[-1]
        if len(text) > _LONGEST:
            text = f"{text[:_LONGEST]}…"
        return _LABELS.get(clause, "") + text, self._line(first.line)

    def _divide(self) -> None:
        tokens, starts, spans = self._tokens, self._starts, self._spans
        kinds = [token.token_type for token in tokens]
        if kinds[0] in (T.INSERT, T.MERGE):  # In some dialects VALUES is no keyword.
            kinds = [_VALUES if t.text in ("VALUES", "values") else t.token_type for t in tokens]
        span, between = spans[0], False
        # Commas and clause words divide a statement or a subquery, but not a call's arguments.
        divides = True
        outer: list[tuple[_Span, bool]] = []
        for index in compress(count(), map(_MARKS.__contains__, kinds)):
            kind, clause, first = kinds[index], span.clause, index + 1
            if kind in _OPENS:
                outer.append((span, divides))
                divides = divides and clause is _VALUES and span.first == index
                if not divides:
                    continue
            elif kind in _CLOSES:
                if outer and divides:
                    span.end = index
                    starts.append(tokens[index].start)
                    spans.append(outer[-1][0])
                span, divides = outer.pop() if outer else (span, divides)
                continue
            elif not divides:
                if kind is not _SELECT and (kind is not _FROM or kinds[index - 1] is not _BRACKET):
                    continue
                clause, divides = kind, True
            elif kind is _COMMA:
                pass
            elif kind not in _CLAUSES:
                stays, between = between or kind is not _AND, kind is _BETWEEN
                span.first += span.first == index  # SELECT DISTINCT
                if stays or clause is None or clause in _LISTS:
                    continue
            elif (kinds[index - 1] in _NAMING and kind is not _SELECT) or (
                kind in _UNLESS_CALLED and kinds[first : first + 1] == [_BRACKET]
            ):
                continue
            else:
                clause, first = kind, index if kind in _LEADING else first
            if not outer or span is not outer[-1][0]:
                span.end = index
            span = _Span(first, clause)
            starts.append(tokens[index].start)
            spans.append(span)
        for unclosed in (span, *(one for one, _ in outer)):
            unclosed.end = len(tokens)
