"""Keep credentials out of anything that is stored or shown."""

import os
import re
from collections.abc import Iterable
from functools import lru_cache

MASK = "*****"

# One of Lineal's own tokens is this, and then so many random bytes in hexadecimal.
TOKEN_PREFIX, TOKEN_BYTES = "lineal_tk_", 24
TOKEN_VARIABLE, STORE_VARIABLE = "LINEAL_TOKEN", "LINEAL_STORE"
_TOKEN = re.compile(rf"{TOKEN_PREFIX}[0-9a-f]{{8,}}")

_SECRET_NAME = re.compile(
    r"secret|passw(or)?d|(^|_)pass($|_)|token($|_)|credential|(api|access|private|account)_?key",
    re.I,
)
_SECRET_VARIABLE = re.compile(
    r"pwd|passphrase|passcode|bearer|(?<!by)(?<!com)pass$|(?:^|_)(?:db)?(?:pw|psw|auth|authorization)$|"
    r"(?:^|(?:app|auth|client|license|encryption)_?)key$",
    re.I,
)
_URL_PASSWORD = re.compile(r"(://[^\s/:@'\"]*:)[^\s/'\"]+(?=@)")
# Only without spaces or quotes, as in a connection string or a URL: `password = 'x'` is a filter.
_KEYS = (
    "password passwd pwd token secret sig signature credential api_key apikey accountkey".split()
)
_PAIR = re.compile(rf"((?:\b|_)(?:{'|'.join(_KEYS)})=)[^\s&;'\"{{$]+", re.I)
_PAIR_END = re.compile(rf"=(?<=(?i:{'|'.join(key[-3:] for key in _KEYS)})=)")
# What follows one of these in a command is a credential, unless it is a variable.
_IN_COMMAND = re.compile(
    r"""((?:\bBearer|\bBasic|(?<![\w-])--[\w-]*(?:password|token|secret|api-key)|"""
    r"""[\w-]*(?:key|token):)\s+['"]?|(?:password|token|secret|key)=['"]?|"""
    r"""(?:\s-u|--user)\s+['"]?[^\s:'"]+:)([^\s'"${][^\s'"]*)""",
    re.I,
)
# One in quotes of its own, which may hold anything. A quote before `; ` closes something else.
_QUOTED_IN_COMMAND = re.compile(
    r"""((?:(?<![\w-])--[\w-]*(?:password|token|secret|api-key)\s+|"""
    r"""(?:password|token|secret|key)=)(['"]))(?![\s${]|[;&|)]+\s)"""
    r"""((?<=')[^']+|(?<=")(?:\\.|[^"\\])+)(?=\2)""",
    re.I,
)
# What lies between a shell's separators. There is none in quotes, or from a here-document on.
_SHELL_PART = re.compile(
    r"""(?:<<.*|\\.|'[^']*'?|"(?:\\.|[^"\\])*"?|[^;&|<>)]|\)(?=[^\s;&|<>)]))+""", re.S
)
# The long, random part of a webhook's URL.
_IN_URL = re.compile(r"(?<=[/=])(?=[\w-]*\d)(?=[\w-]*[A-Z])(?=[\w-]*[a-z])[A-Za-z0-9]{20,}")
# In a store's URL. The first takes any sign, since a malformed URL has a password too.
_USER_PASSWORD = re.compile(r"\A([^:]*://[^:/?]*):(?!\d+/[^@?]*\?).*(?=@)", re.S)
_OPTION_PASSWORD = re.compile(r"(?<=[?&])(?:ssl)?password=[^&]*&?")
# Shorter values, such as "1" or "true", would mask ordinary text.
_SHORTEST_SECRET = 6


def is_secret_name(name: str) -> bool:
    """Whether a variable or setting of this name is taken to hold a credential."""
    return _SECRET_NAME.search(name) is not None


def is_secret_variable(name: str) -> bool:
    """Of a project's variable. It is too eager for columns, or for the environment with its PWD."""
    return is_secret_name(name) or _SECRET_VARIABLE.search(name) is not None


@lru_cache(maxsize=1)
def _secret_names(names: tuple[str, ...]) -> list[str]:
    return [name for name in names if is_secret_name(name)]


def scrub(text: str) -> str:
    """Mask passwords in URLs and connection strings, and the values of secret variables."""
    return scrub_by_form(_without_variables(text)) if text else text


def _without_variables(text: str) -> str:
    for name in _secret_names(tuple(os.environ)):
        value = os.environ.get(name, "")
        if len(value) >= _SHORTEST_SECRET:
            text = text.replace(value, MASK)
    return text


def scrub_by_form(text: str) -> str:
    """For text from another machine, of which this one's variables say nothing."""
    if TOKEN_PREFIX in text:
        text = _TOKEN.sub(MASK, text)
    if "://" in text:
        text = _URL_PASSWORD.sub(rf"\1{MASK}", text)
    # The search is slow, and most text can be ruled out by what stands before its `=` signs.
    return _PAIR.sub(rf"\1{MASK}", text) if _PAIR_END.search(text) else text


def child_environment() -> dict[str, str]:
    """For every program that is not Lineal itself: no token, and no password in the store's URL.

    The URL stays, or a command that calls `lineal` would use `.lineal/` in silence.
    """
    env = {name: value for name, value in os.environ.items() if name != TOKEN_VARIABLE}
    if STORE_VARIABLE in env:
        env[STORE_VARIABLE] = _without_password(env[STORE_VARIABLE])
    return env


def _without_password(url: str) -> str:
    return _USER_PASSWORD.sub(r"\1", _OPTION_PASSWORD.sub("", url)).rstrip("?&")


def masked_url(url: str) -> str:
    return _IN_URL.sub(MASK, scrub(url))


def masked_command(command: str) -> str:
    """A command as it may be stored, should someone have typed a credential into it.

    Its separators stay, or two commands would be approved as one.
    """
    # These have ends of their own, and are masked whole whatever a shell would make of them.
    command = _URL_PASSWORD.sub(rf"\1{MASK}", _without_variables(command))
    command = _QUOTED_IN_COMMAND.sub(rf"\1{MASK}", command)
    return _SHELL_PART.sub(lambda part: _IN_COMMAND.sub(rf"\1{MASK}", masked_url(part[0])), command)


def credentials_in(command: str) -> list[str]:
    """What `masked_command` hides, so that it can be hidden in what the command prints."""
    # Also as a whole, since it may be a URL, which no shell reads.
    parts = (command, *_SHELL_PART.findall(command))
    bare = [found[2] for part in parts for found in _IN_COMMAND.finditer(part)]
    quoted = [found[3] for found in _QUOTED_IN_COMMAND.finditer(command)]
    return bare + quoted + _IN_URL.findall(command)


def without(values: Iterable[str], text: str) -> str:
    """`scrub`, and mask these values too."""
    for value in sorted(set(values), key=len, reverse=True):
        text = text.replace(value, MASK) if len(value) >= _SHORTEST_SECRET else text
    return scrub(text)
