"""Parse TOML, and find the line of a key in it, which `tomllib` does not keep."""

import re
import tomllib
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from lineal.model.errors import InputError

# Keys, and places in lists.
Keys = Sequence[str | int]

_PLACE = re.compile(r"\(at line (\d+), column (\d+)\)")
_CLOSING = re.compile("]|'''|\"\"\"")


def parse_toml(text: str, shown: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{shown} is not valid TOML: {error}.", _hint(text, error)) from None
    except (ValueError, RecursionError):
        raise InputError(f"{shown} nests too deeply, or has an endless number.") from None


def line_of(text: str, keys: Keys) -> int:
    """Of the statement that has most of `keys`. `text` is valid."""
    best, found = 0, 1
    table, counts = list[str | int](), Counter[tuple[str | int, ...]]()
    for line, lines, value in _statements(text):
        if lines[0].lstrip().startswith("["):
            table = []
            while value and isinstance(value, dict):
                ((key, value),) = value.items()
                table.append(key)
                if isinstance(value, list):
                    counts[tuple(table)] += 1
                table += [counts[tuple(table)] - 1] if counts[tuple(table)] else []
            value = {}
        for key in reversed(table):
            value = {key: value}
        if (depth := _depth(value, keys)) > best:
            # A list of tables may go on over many lines.
            sign = re.compile(rf"""(?<![\w-]){re.escape(str(keys[depth - 1]))}["']?\s*[=.\]]""")
            best = depth
            found = line + next((n for n, one in enumerate(lines) if sign.search(one)), 0)
    return found


def _statements(text: str) -> Iterator[tuple[int, list[str], Any]]:
    """Each header and each assignment, which is valid TOML by itself, with its first line."""
    lines: list[str] = []
    for number, line in enumerate(text.split("\n"), 1):
        lines.append(line)
        if not lines[1:] or _CLOSING.search(line):
            try:
                value = tomllib.loads("\n".join(lines))
            except tomllib.TOMLDecodeError:
                continue
            yield number - len(lines) + 1, lines, value
            lines = []


def _depth(value: Any, keys: Keys) -> int:
    for depth, key in enumerate(keys):
        value = dict(enumerate(value)) if isinstance(value, list) else value
        if not isinstance(value, dict) or key not in value:
            return depth
        value = value[key]
    return len(keys)


def _hint(text: str, error: tomllib.TOMLDecodeError) -> str:
    """A word processor's signs cannot be told from the plain ones by eye."""
    place = _PLACE.search(str(error))
    sign = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1] if place else ""
    if not sign.isascii() and not sign.isalpha():
        return f"There is a {unicodedata.name(sign, 'control character').lower()}. Type it plain."
    return "Text goes in quotes; write a Windows path in 'single quotes'."
