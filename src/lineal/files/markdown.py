"""Write Markdown in which users' text stays text."""

import re
from collections.abc import Iterable, Iterator, Sequence

# An underscore inside a word is no emphasis.
_MARKUP = re.compile(r"[\\`*\[\]<>|#&~$!]|(?<![^\W_])_|_(?![^\W_])")
# A log of CI shows them as a terminal does.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", _visible(" ".join(text.split())))


def code_block(text: str) -> Iterator[str]:
    return (f"    {_visible(line.expandtabs())}" for line in text.splitlines())


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    for cells in (header, ["---"] * len(header), *rows):
        yield f"| {' | '.join(map(escaped, cells))} |"


def _visible(text: str) -> str:
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)
