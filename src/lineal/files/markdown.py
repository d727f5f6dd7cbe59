"""Write Markdown in which users' text stays text."""

import re
from collections.abc import Iterable, Iterator, Sequence

# An underscore inside a word is no emphasis.
_MARKUP = re.compile(r"[\\`*\[\]<>|#&~$!]|(?<![^\W_])_|_(?![^\W_])")


def escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    for cells in (header, ["---"] * len(header), *rows):
        yield f"| {' | '.join(map(escaped, cells))} |"
