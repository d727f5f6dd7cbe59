"""Mask the credentials that producers put into events: in URLs, settings, commands and code."""

import re
from functools import lru_cache
from typing import Any

from lineal.model.secrets import MASK, is_secret_name, scrub_by_form
from lineal.sql.text.masking import masked

_WORD = r"(?:passw(?:or)?d|passphrase|pwd|secret|token|(?:api|access|private|account)[_.-]?key)"
_NAME = rf"{_WORD}[\w.-]{{0,60}}+"
_QUOTED, _BARE = r"""[^"'\n]+""", r"""[^\s"'$;&]+"""


def _after(value: str, *leads: str) -> re.Pattern[str]:
    return re.compile(f"({'|'.join(leads)}){value}", re.I)


_IN_URLS = (
    _after(r"""(?!\d+[/?])[^\s'"]{1,200}(?=@[\w\[])""", r"""://[^\s/:@'"]*+:"""),
    _after(r"""[^\s/:@'"]++(?=@)""", r"\bhttps?://", r"\bthin:\w+/"),
    _after(_BARE, r"hooks\.slack\.com/services/"),
)
_IN_SQL = (
    _after(_QUOTED, r"\bpassword\s+'", r"""\bidentified\s+by\s+["']"""),
    _after(_BARE, r"\bidentified\s+by\s+"),
)
_IN_CODE = (
    _after(
        _QUOTED,
        rf"""{_NAME}["']?\]?\s*(?::\s*\w+\s*=|[=:])\s*["']""",
        rf"""\.(?:option|set\w*|config|put)\(\s*["'][\w.-]*?{_NAME}["']\s*,\s*["']""",
        r"""\bauth\s*=\s*\w*\(\s*["'][^"']*["']\s*,\s*["']""",
    ),
    _after(
        _BARE,
        r"""authorization["']?\s*[=:]\s*["']?(?:bearer|basic)\s+""",
        rf"""(?<![\w-])--[\w-]{{0,60}}?{_WORD}(?:[\s=]+["']?|["']\s*,\s*["'])""",
        rf"""(?-i:(?:PASSWORD|SECRET|TOKEN|_KEY)[A-Z_]{{0,60}}=)|x-[\w-]{{0,30}}?{_WORD}:\s*""",
        r"""\s(?:-u|--user)\s+["']?[^\s:"']+:""",
        r"""\b(?:mysql|mariadb)\w*\s[^\n;|]{0,200}?(?<=\s)(?-i:-p)["']?""",
        r"""\b(?:sqlcmd|bcp)\s[^\n;|]{0,200}?(?<=\s)(?-i:-P)\s*["']?""",
    ),
    *_IN_SQL,
)
# Text with none of these has nothing for any pattern to find.
_SIGN = re.compile(r"pass|pwd|secret|token|key|cred|sig|auth|identified|crypt|hooks|@|\s-")
_SETTING = re.compile(r"(?i:authorization|pwd|cookie|passphrase|user_info|fernet_key)$|_KEY$")
_OPTION = re.compile(rf"--[\w-]*{_WORD}", re.I)
_STATEMENT = re.compile(r"(?:'[^']*'|[^;])++")
# Such a value is a setting about a credential and not the credential.
_PLAIN_VALUES = ("", "true", "false", "none", "null")
# Most of a usual event. They hold names, in which a credential comes with an `@` or a `=`.
_STRUCTURE = frozenset({"schema", "columnLineage"})
_LONGEST_CACHED = 500


def mask_credentials(event: dict[str, Any], body: bytes) -> bool:
    """In place. `body` is its JSON. Returns whether there were any."""
    return _mask(event, "", frozenset() if b"@" in body or b"=" in body else _STRUCTURE)


def _mask(holder: Any, key: str, passed: frozenset[str]) -> bool:
    is_list, is_changed = type(holder) is list, False
    places: Any = enumerate(holder) if is_list else holder.items()
    for place, value in places:
        kind = type(value)
        if kind is str:
            label = _label(holder, place, key) if is_list or place == "value" else place
            shown = (_cached if len(value) < _LONGEST_CACHED else _masked)(value, label)
            if shown != value:
                holder[place], is_changed = shown, True
        elif (kind is dict or kind is list) and place not in passed:
            is_changed |= _mask(value, key if is_list else place, passed)
    return is_changed


def _label(holder: Any, place: int | str, key: str) -> str:
    """What an argument, or the value of a pair, is called. A tag called `secret` describes data."""
    if isinstance(place, int):
        before = holder[place - 1] if place else None
        return "password" if isinstance(before, str) and _OPTION.fullmatch(before) else key
    labels = (holder.get("name"), holder.get("key")) if key != "tags" else ()
    return next((one for one in labels if isinstance(one, str) and _is_secret(one)), "value")


def _masked(text: str, key: str) -> str:
    if _is_secret(key):
        return text if text.lower() in _PLAIN_VALUES else MASK
    if not _SIGN.search(text.lower()):
        return text
    if key == "query":
        return _hidden(_STATEMENT.sub(lambda found: masked(found[0]), text), _IN_SQL)
    text = _hidden(text, _IN_URLS)
    if key == "name":  # A path's partition may well be `token=ETH`.
        path, *rest = re.split(r"([?;\s])", text, maxsplit=1)
        return path + scrub_by_form("".join(rest))
    return _hidden(scrub_by_form(text), _IN_CODE)


_cached = lru_cache(maxsize=1 << 13)(_masked)


@lru_cache(maxsize=1 << 12)
def _is_secret(name: str) -> bool:
    setting = name.replace(".", "_").replace("-", "_")
    return is_secret_name(setting) or _SETTING.search(setting) is not None


def _hidden(text: str, patterns: tuple[re.Pattern[str], ...]) -> str:
    for pattern in patterns:
        text = pattern.sub(rf"\1{MASK}", text)
    return text
