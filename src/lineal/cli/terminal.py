"""Write lines, paragraphs and tables. Users' text is never read as markup or as control codes."""

import json
import os
import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from typing import TextIO

from lineal.model.words import about, command, visible

# Text, or text with the name of a style.
Piece = str | tuple[str, str]

_STYLES = {"bold": "1", "dim": "2", "bad": "31", "good": "32", "warn": "33", "name": "36"}
# As these are suggested, all that follows them is assets.
_ABOUT_ASSETS = ("history", "impact", "recover", "show", "trace", "why")
_WIDEST = 100
_NARROWEST_COLUMN = 28


class Screen:
    def __init__(self, stream: TextIO | None = None, *, suggests: bool = True) -> None:
        self._stream, self._suggests = stream or sys.stdout, suggests
        self.is_terminal = self._stream.isatty() and os.environ.get("TERM") != "dumb"
        self._colour = self.is_terminal and not os.environ.get("NO_COLOR")
        columns = shutil.get_terminal_size().columns if self.is_terminal else _WIDEST
        self.width = max(40, min(_WIDEST, columns))

    def line(self, *pieces: Piece) -> None:
        text = "".join(self._styled(piece) for piece in pieces).rstrip(" ")
        encoding = self._stream.encoding or "utf-8"
        self._stream.write(text.encode(encoding, "replace").decode(encoding) + "\n")
        self._stream.flush()

    def lines(self, text: str) -> None:
        """With no wrapping, as a log needs."""
        for one in text.split("\n"):
            self.line(one)

    def paragraph(self, text: str, lead: Piece = "", style: str = "", *, hang: bool = True) -> None:
        """Text wrapped between words, after `lead`. Its own line breaks and indents are kept."""
        margin = len(_text(lead))
        for source in text.splitlines():
            own = " " * (len(source) - len(source.lstrip(" ")))
            # A lead that does not hang takes room from the first line alone.
            taken = "" if hang else " " * len(_text(lead))
            wrapped = textwrap.wrap(
                source,
                max(_NARROWEST_COLUMN, self.width - margin * hang),
                initial_indent=taken,
                subsequent_indent=own,
                break_long_words=False,
                break_on_hyphens=False,
            )
            for part in wrapped or [""]:
                self.line(lead, (part.removeprefix(taken) if lead else part, style))
                lead = " " * margin if hang else ""

    def sentence(self, text: str, lead: Piece = "", style: str = "", *, hang: bool = True) -> None:
        """A paragraph with no line breaks of its own: any that it holds is part of a name."""
        self.paragraph(visible(text), lead, style, hang=hang)

    def table(self, rows: Iterable[Sequence[Piece]], indent: int = 2) -> None:
        """Aligned columns, of which the last wraps. A name is never cut short."""
        listed = list(rows)
        widths = [max(len(_text(cell)) for cell in column) for column in zip(*listed, strict=True)]
        for *cells, last in listed:
            pieces: list[Piece] = [" " * indent]
            for cell, width in zip(cells, widths, strict=False):
                pieces += [cell, " " * (width - len(_text(cell)) + 2)]
            self.beside(pieces, last, indent + 4)

    def beside(self, pieces: Sequence[Piece], last: Piece, indent: int) -> None:
        """`last` after `pieces` if there is room for it to wrap there, and otherwise below."""
        used, text = sum(len(_text(piece)) for piece in pieces), _text(last)
        style = "" if isinstance(last, str) else last[1]
        room = self.width - used
        if len(text) <= room or not text:
            self.line(*pieces, last)
        elif room >= _NARROWEST_COLUMN and max(map(len, text.split())) <= room:
            first, *rest = textwrap.wrap(text, room, break_on_hyphens=False)
            self.line(*pieces, (first, style))
            self.paragraph("\n".join(rest), " " * used, style)
        else:
            self.line(*pieces)
            self.paragraph(text, " " * indent, style)

    def rest(self, listed: Sequence[object], shown: int) -> None:
        """Say how many were left out, after the first `shown`."""
        if listed[shown:]:
            self.line(f"  and {len(listed) - shown:,} more. --json lists them.")

    def heading(self, title: str) -> None:
        self.line()
        self.line((title, "bold"))

    def next(self, *commands: Sequence[str]) -> None:
        """End with what to type."""
        if self._suggests:
            self.line()
            self.line(("Next: ", "dim"), (" && ".join(map(_command, commands)), "bold"))

    def _styled(self, piece: Piece) -> str:
        text, style = _text(piece), "" if isinstance(piece, str) else piece[1]
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if self._colour and style and text else text


def _command(words: Sequence[str]) -> str:
    return here(*(about(*words) if words[0] in _ABOUT_ASSETS else words))


def here(*words: str) -> str:
    """A `lineal` command line that can be pasted, for the workspace that this one is about."""
    given, place = sys.argv[1:], list[str]()
    while given and given[0].startswith(("-C", "--server")) and words[0] != "-C":
        length = 2 if given[0] in ("-C", "--server") else 1
        given, place = given[length:], place + given[:length]
    return command(*place, *words)


def agrees(question: str) -> bool:
    sys.stderr.write(f"{question} [y/N] ")
    sys.stderr.flush()
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def local_time(stamp: str) -> tuple[str, str]:
    time = datetime.fromisoformat(stamp)
    with suppress(
        OverflowError, ValueError, OSError
    ):  # An event's time may be at the calendar's end.
        time = time.astimezone()
    return time.strftime("%Y-%m-%d %H:%M:%S"), "dim"


def print_json(document: object) -> None:
    sys.stdout.write(as_json(document))


def as_json(document: object) -> str:
    return json.dumps(document, indent=2) + "\n"


def _text(piece: Piece) -> str:
    return visible(piece if isinstance(piece, str) else piece[0])
