"""Small phrases that messages share."""

import re
import shlex
from collections.abc import Iterable, Sequence

_UNSEEN = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some(names: Sequence[str], most: int = 5) -> str:
    """The first few names, and how many more there are."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def did_you_mean(typed: str, known: Iterable[str]) -> str:
    """A question that names the nearest of `known`; empty if none is near."""
    from difflib import get_close_matches

    return "".join(f"Did you mean {one}?" for one in get_close_matches(typed, known, n=1))


def visible(text: str) -> str:
    """On one line, with control characters shown as escapes."""
    return _UNSEEN.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def span(seconds: float) -> str:
    """A length of time, in the largest unit of which it has two."""
    for unit, size in (("day", 86_400), ("hour", 3_600), ("minute", 60)):
        if seconds >= 2 * size:
            return count(round(seconds / size), unit)
    return (
        f"{seconds:.1f} seconds"
        if seconds % 1 > 0 and seconds < 10
        else count(round(seconds), "second")
    )


def command(*words: str) -> str:
    """A `lineal` command line that can be pasted, and stays on one line."""
    return " ".join(["lineal", *map(_quoted, words)])


def about(verb: str, *assets: str) -> list[str]:
    """The words of a command, in which no asset's name can be taken for an option."""
    return [verb, *["--"] * any(name.startswith("-") for name in assets), *assets]


def _quoted(word: str) -> str:
    if word.isprintable():
        return shlex.quote(word)
    # bash, zsh and ksh read this. With no quote inside it, any other shell takes it for text.
    parts = (
        one
        if one.isprintable() and one not in "'\\!"
        else "".join(map(_escaped, one.encode(errors="replace")))
        for one in word
    )
    return f"$'{''.join(parts)}'"


def _escaped(byte: int) -> str:
    return f"\\{byte:03o}"
