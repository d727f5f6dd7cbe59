"""Take a file apart into events, in memory that does not grow with it."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from lineal.files.streams import as_text, head_of, lines_of
from lineal.files.text import MEGABYTE
from lineal.sources.openlineage.events import (
    LENIENT,
    MOST_BYTES,
    TOO_DEEP,
    TOO_LONG,
    BadEventError,
    not_json,
    parse,
)

# The line on which it starts, and a JSON value, or why there is none.
Piece = tuple[int, Any]

_HEAD = 1 << 16
_TOO_LARGE = f"This is over the limit of {MOST_BYTES // MEGABYTE} MB for one event."
# What lies between events: the brackets and commas of an array, or of Marquez's page of events.
_BETWEEN = re.compile(
    r'(?:[\s,\[\]\x1a\x1e\ufeff]|\{\s*"events"\s*:\s*\[|"totalCount"\s*:\s*\d+\s*|\})*'
)
# One of the first lines is a whole object, and another follows; or two begin one at the margin.
_LINES = re.compile(r"(?:[^\n]*\n){0,3}?\{[^\n]*\}[ \t\r]*\n\s*\S|\s*\{[^\n]*\n\{")


def pieces(contents: IO[bytes]) -> Iterator[Piece]:
    head, encoding = head_of(contents, MEGABYTE)
    is_lines = bool(_LINES.match(head)) and head.lstrip()[:1] != "["
    if is_lines and encoding is None:
        return _lines(contents)
    text = as_text(contents)
    return _lines(text) if is_lines else _values(text)


def _lines(file: IO[Any]) -> Iterator[Piece]:
    """JSON Lines, in which a broken line costs only itself."""
    for number, line in enumerate(lines_of(file, MOST_BYTES + 2), 1):
        if len(line) > MOST_BYTES + 1:
            yield number, BadEventError(_TOO_LARGE)
        elif line := line.strip(
            "\r\n\t ,\x1a\x1e" if isinstance(line, str) else b"\r\n\t ,\x1a\x1e"
        ):
            try:
                value = parse(line)
            except BadEventError as error:
                value = error
            except RecursionError:
                value = BadEventError(TOO_DEEP)
            yield from ((number, one) for one in (value if type(value) is list else [value]))


def _values(file: IO[str]) -> Iterator[Piece]:
    """Objects of any layout, in arrays or not. Past a fault, their starts cannot be told."""
    text, start, line, is_all = "", 0, 1, False
    while True:
        between = _BETWEEN.match(text, start)
        assert between is not None
        line, start = line + between[0].count("\n"), between.end()
        if start == len(text) and is_all:
            return
        try:
            if not is_all and len(text) - start < _HEAD:
                raise json.JSONDecodeError("", text, start)
            value, end = LENIENT.raw_decode(text, start)
        except json.JSONDecodeError as error:
            # A fault that the end of the text cannot explain will not go away with more of it.
            is_cut = not error.msg or error.msg.startswith("Unterm") or len(text) - error.pos < 16
            if is_all or not is_cut:
                fault = f"{not_json(error)} What follows it was not read."
                yield line + text.count("\n", start, error.pos), BadEventError(fault)
                return
            if len(text) - start > 2 * MOST_BYTES:
                yield line, BadEventError(f"{_TOO_LARGE} What follows it was not read.")
                return
            more = file.read(max(MEGABYTE, len(text) - start))
            text, start, is_all = text[start:] + more, 0, not more
        except (RecursionError, ValueError) as error:
            why = TOO_DEEP if isinstance(error, RecursionError) else TOO_LONG
            yield line, BadEventError(f"{why} What follows it was not read.")
            return
        else:
            yield line, value
            line, start = line + text.count("\n", start, end), end
