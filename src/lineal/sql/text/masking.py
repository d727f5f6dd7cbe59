"""Hide the credentials in SQL."""

import re

from lineal.model.secrets import MASK, is_secret_name, scrub
from lineal.model.stamps import digest

_SETS_UP = re.compile(
    r"\s*(create\s+(\w+\s+){0,3}(secret|stage)|set|declare|attach|copy|unload|pragma)\b", re.I
)
_CREDENTIALS = re.compile(r"\bidentified\b|(encryption|parquet)_key", re.I)
_STRING = re.compile(r"'(?:[^']|'')*'")
# Not `token` or `key` alone, which are the names of much ordinary data.
_COLUMNS = "password passwd pwd secret api_key apikey access_key secret_key access_token".split()
_COLUMN = rf"(?<![^\W_])(?:{'|'.join(_COLUMNS)})\b"
_GIVEN_NAME = re.compile(rf"\s*as\s+\W?\w*{_COLUMN}", re.I)
# A password that is set or compared, and the arguments of a function that takes a key.
_SECRET_VALUE = re.compile(
    rf"{_COLUMN}\W?\s*=\s*'(?:[^']|'')+'"
    r"|crypt(?:_\w+|by\w+)?\s*\((?:[^'()]|'(?:[^']|'')*'|\([^()]*\)){0,2000}+",
    re.I,
)
_TEXT = re.compile(rf"--[^\n]*|/\*.*?\*/|{_STRING.pattern}", re.S)


def masked(text: str) -> str:
    """A statement with its credentials hidden, and what may be passwords among its values."""
    return _without_passwords(_without_credentials(text))


def holds_credential(text: str) -> bool:
    """A value that is only compared with a column called `password` is none."""
    return _without_credentials(text) != text


def seal(text: str) -> str:
    """Tells apart statements that are masked alike and do different things.

    A credential may be changed without changing what a statement does. A value may not.
    """
    shown = _without_credentials(text)
    return digest(shown) if _without_passwords(shown) != shown else ""


def _without_credentials(text: str) -> str:
    names = re.findall(r"\w+", _STRING.sub("''", text)) if _SETS_UP.match(text) else []
    if any(is_secret_name(name) or _CREDENTIALS.search(name) for name in names):
        return _STRING.sub(f"'{MASK}'", text)
    # Only in strings and comments: `a.token=b.token` is code, and an edit to it must show.
    return text if scrub(text) == text else _TEXT.sub(lambda found: scrub(found[0]), text)


def _without_passwords(text: str) -> str:
    lower = text.lower()
    if not any(word in lower for word in (*_COLUMNS, "crypt")):
        return text

    def unless_plain(found: re.Match[str]) -> str:
        is_secret = found[0][0] == "'" and found[0] != "''" and _GIVEN_NAME.match(text, found.end())
        return f"'{MASK}'" if is_secret else found[0]

    named = _TEXT.sub(unless_plain, text)
    return _SECRET_VALUE.sub(lambda found: _STRING.sub(f"'{MASK}'", found[0]), named)


def without_strings(text: str) -> str:
    """A part of a statement that holds a credential somewhere."""
    return _TEXT.sub(lambda found: f"'{MASK}'" if found[0][0] == "'" else " ", text)
