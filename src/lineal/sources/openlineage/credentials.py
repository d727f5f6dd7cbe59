"""Mask the credentials that producers put into events: in URLs, settings, commands and SQL."""

import re
from typing import Any

from lineal.model.secrets import MASK, is_secret_name, scrub_by_form
from lineal.sql.text.masking import masked

# What follows a word when it names a value: as a key, in an assignment, or in a name-value pair.
_VALUED = (
    rb"""[\w.-]*+(?:":"|",(?:"(?:name|type)":"[^"]*",)*"value":"|"""
    rb"""\\?["']?\s*[=:(]\s*[^\s{\[]|\s+[^\s"])"""
)
# To walk an event costs more than all else that is done with it. Each of these begins with a
# literal, which is quick to look for, and no event without one has anything to mask.
_SIGNS = [
    (word, re.compile(word + rest).search)
    for word, rest in (
        (b"pass", _VALUED),
        (b"pwd", _VALUED),
        (b"secret", _VALUED),
        (b"token", _VALUED),
        (b"credential", _VALUED),
        (b"key", rb'(?<!"key)' + _VALUED),
        (b"sig", rb"(?:nature)?="),
        (b"crypt", _VALUED),
        (b"identified", rb"\s"),
        (b"authorization", _VALUED),
    )
]
_IN_URL = re.compile(rb"""://[^\s/:@'"]*+:[^\s/'"@]++@""").search
_WORDS = r"password|passwd|pwd|secret|token|(?:api|access|private|account)[_.-]?key"
_IN_CODE = re.compile(
    rf"""((?:{_WORDS})["']?\s*[=:]\s*["']|\b(?:password|identified\s+by)\s+')[^"'\n]+"""
    rf"""|(authorization["']?\s*[=:]\s*["']?(?:bearer|basic)\s+|--[\w-]*(?:{_WORDS})\s+["']?)"""
    r"""[^\s"'$]+""",
    re.I,
)
_STATEMENT = re.compile(r"(?:'[^']*'|[^;])++")
# Such a value is a setting about a credential and not the credential.
_PLAIN_VALUES = ("", "true", "false", "none", "null")


def may_hold_credential(body: bytes) -> bool:
    if b"@" in body and _IN_URL(body):
        return True
    lower = body.lower()
    return any(word in lower and search(lower) for word, search in _SIGNS)


def without_credentials(value: Any, key: str = "") -> Any:
    if isinstance(value, dict):
        # Variables and parameters come as pairs. A tag called `secret` says what the data is.
        labels = (value.get("name"), value.get("key")) if key != "tags" else ()
        named = next((one for one in labels if isinstance(one, str) and _is_secret(one)), "value")
        return {k: without_credentials(v, named if k == "value" else k) for k, v in value.items()}
    if isinstance(value, list):
        return [without_credentials(one, key) for one in value]
    return _masked(value, key) if isinstance(value, str) else value


def _masked(text: str, key: str) -> str:
    if _is_secret(key):
        return text if text.lower() in _PLAIN_VALUES else MASK
    if key == "query":
        text = _STATEMENT.sub(lambda found: masked(found[0]), text)
        return _IN_CODE.sub(lambda found: _hidden(found) if "'" in found[0] else found[0], text)
    return _IN_CODE.sub(_hidden, scrub_by_form(text))


def _is_secret(name: str) -> bool:
    setting = name.replace(".", "_").replace("-", "_")
    return is_secret_name(setting) or setting.lower().endswith(("authorization", "pwd"))


def _hidden(found: re.Match[str]) -> str:
    return (found[1] or found[2]) + MASK
