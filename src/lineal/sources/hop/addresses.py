"""Take the credentials out of URLs, and find their hosts. Either may hold unset variables."""

import re

from lineal.model.secrets import MASK, masked_url

# A password may hold any character, so all up to the last `@` goes, unless a port comes first.
_USER = re.compile(r"(?<=://)(?:[^/@:?;]*:(?!(?:\d+|\$\{[^}]*\})(?:[/?;]|$)).*@|[^/?;]*@)", re.S)
# Azure's container stands where a user would.
_CONTAINER = re.compile(r"(?:abfss?|wasbs?)://[\w-]+@", re.I)
# As in a bot's `/bot123:TOKEN/`.
_AFTER_AN_ID = re.compile(r"(?<=\w:)[\w-]{30,}")
_ADDRESS = re.compile(r"(\[[^\]]*\]|(?:\$\{[^}]*\}|[^:/,\\\s])*)(?:\\\w+)?(?::([^/,]*))?")


def plain_url(url: str) -> str:
    """Without its user, query and options, and with anything that looks like a token masked."""
    url = url.strip() if _CONTAINER.match(url) else _USER.sub("", url.strip())
    return masked_url(_AFTER_AN_ID.sub(MASK, re.split(r"[?;]|#(?!\{)", url)[0])).rstrip("/")


def address_in(text: str) -> tuple[str, str]:
    """The host and the port of a URL, or of the first in a list of servers."""
    found = _ADDRESS.match(plain_url(text if "://" in text else f"x://{text}").partition("://")[2])
    return (found[1], found[2] or "") if found else ("", "")


def is_known_host(host: str) -> bool:
    return re.fullmatch(r"[\w.-]+|\[[\w:.]+\]", host) is not None
