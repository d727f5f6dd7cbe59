"""Find one's way in SQL that cannot be parsed yet, since it has widgets and holes in it."""

import re
from collections.abc import Iterator
from functools import lru_cache

from lineal.pycode.holes import HOLES

# No search may start over at each of many marks that nothing closes.
_QUOTED = r"""'(?<!\\')(?:[^'\\]++|\\.)*+'|"(?<!\\")(?:[^"\\]++|\\.)*+"|`[^`]*+`|\$\$.*?\$\$"""
_STRINGS = re.compile(_QUOTED, re.S)
_MARKS = re.compile(rf"{_QUOTED}|(--[^\n]*+|/\*.*?\*/)|(;)|/\*.*", re.S)
_BRACKETS = re.compile(r"[()]")
_WORD = re.compile(r"zzhole(\d+)zz", re.I)
NAME = r"(?:`[^`]+`|[\w$]+)(?:\.(?:`[^`]+`|[\w$]+))*"


@lru_cache(maxsize=1024)
def statements(text: str) -> list[tuple[int, str]]:
    """Each without its comments, and with the number of lines before it."""
    found, pieces, end = [], list[str](), 0
    for mark in _MARKS.finditer(text):
        if mark[1] or mark[2]:
            pieces += text[end : mark.start()], " " + "\n" * mark[0].count("\n")
            end = mark.end()
        if mark[2]:
            found.append("".join(pieces))
            pieces = []
    listed, line = [], 0
    for one in (*found, "".join((*pieces, text[end:]))):
        if body := one.lstrip():
            listed.append((line + one.count("\n", 0, len(one) - len(body)), body.rstrip()))
        line += one.count("\n")
    return listed


def mask_of(text: str) -> str:
    """Of the same length, with nothing in its quotes that could be taken for code."""
    return _STRINGS.sub(
        lambda found: f"{found[0][0]}{'_' * (len(found[0]) - 2)}{found[0][-1]}", text
    )


def closing(mask: str, start: int) -> int:
    """Where the bracket that opens at `start` has ended."""
    depth = 0
    for found in _BRACKETS.finditer(mask, start):
        depth += 1 if found[0] == "(" else -1
        if not depth:
            return found.end()
    return len(mask)


def outermost(mask: str) -> str:
    """With nothing in its brackets either."""
    pieces, end = list[str](), 0
    while (start := mask.find("(", end)) >= 0:
        stop = closing(mask, start)
        pieces += mask[end : start + 1], ("_" * (stop - start - 2) + ")")[: stop - start - 1]
        end = stop
    return "".join((*pieces, mask[end:]))


def calls(text: str, pattern: re.Pattern[str]) -> Iterator[tuple[int, int, int]]:
    """Where each call starts, where its arguments do, and where it ends. The last comes first."""
    mask, found = mask_of(text), list[tuple[int, int, int]]()
    for one in pattern.finditer(mask):
        if not found or one.start() >= found[-1][2]:
            found.append((one.start(), one.end(), closing(mask, one.end() - 1)))
    return reversed(found)


def blank(text: str) -> str:
    """What keeps the lines after it where they are."""
    return " " + "\n" * text.count("\n")


def as_words(text: str) -> str:
    """With a word for each hole, as a parser needs."""
    return HOLES.sub(lambda found: f"zzhole{ord(found[0])}zz", text)


def as_holes(text: str) -> str:
    return _WORD.sub(lambda found: chr(min(int(found[1][:7]), 0x10FFFF)), text)


def has_word(text: str) -> bool:
    return _WORD.search(text) is not None
