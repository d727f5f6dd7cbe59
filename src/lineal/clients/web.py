"""Make one HTTP request."""

import http.client
import ipaddress
import re
import urllib.error
import urllib.request
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import quote, urlsplit

from lineal.model.errors import LinealError


class NoAnswerError(LinealError):
    """The server could not be reached, or did not answer."""


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    # By their names in lower case.
    headers: dict[str, str]
    content: bytes

    @property
    def text(self) -> str:
        return self.content.decode(errors="replace")


class _StayPut(urllib.request.HTTPRedirectHandler):
    """A redirect would turn a POST into a GET, and could take credentials to another host."""

    def redirect_request(self, *_: object) -> None:
        return None


def origin(url: str) -> str:
    """All of a URL that is safe to show: the path of a webhook is its secret."""
    try:
        # A password may hold a slash, which would end the host.
        parts = urlsplit(re.sub(r"(?<=://)[^/:@]*:(?!\d+/).*@", "", url, count=1))
    except ValueError:
        return "a malformed URL"
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def request(
    method: str,
    url: str,
    headers: Mapping[str, str],
    body: bytes | None,
    seconds: float,
    most_bytes: int = 4 << 20,
) -> Response:
    if not url.lower().startswith(("http://", "https://")):
        raise LinealError("A URL in lineal.toml does not start with http:// or https://.")
    try:
        plain = quote(url, safe="%/:=&?~#+!$,;'@()*[]")
        asked = urllib.request.Request(
            plain, body, {"User-Agent": "lineal", **headers}, method=method
        )
        try:
            answer = urllib.request.build_opener(_StayPut).open(asked, timeout=seconds)
        except urllib.error.HTTPError as refusal:
            answer = refusal
        with answer:
            named = {name.lower(): value for name, value in answer.headers.items()}
            return Response(answer.status, named, answer.read(most_bytes))
    except (ValueError, http.client.InvalidURL):
        # Its own words would quote the value.
        message = f"The URL or a header for {origin(url)} is malformed."
        raise LinealError(message, "Give credentials in a header, and on one line.") from None
    except (OSError, http.client.HTTPException) as error:
        reason = getattr(error, "reason", error)
        said = getattr(reason, "strerror", None) or str(reason) or type(reason).__name__
        raise NoAnswerError(f"No answer from {origin(url)}: {said}.") from None
