"""Ask a Lineal server, as a command does."""

import json
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import urlencode, urlsplit

from lineal.clients.web import NoAnswerError, Response, is_loopback, origin, request
from lineal.model.access import NotPermittedError
from lineal.model.errors import InputError, LinealError, RefusedError, UnreachableError
from lineal.model.secrets import TOKEN_VARIABLE

# Asks for all that the terminal's views need, and for hints in the words of the command line.
NATIVE = "application/vnd.lineal.command+json"

# A scan or a snapshot answers when it is done.
_SECONDS = 6 * 3600
_MOST_BYTES = 1 << 31
_ERRORS: dict[int, type[LinealError]] = {
    400: InputError,
    403: NotPermittedError,
    404: InputError,
    409: RefusedError,
    413: InputError,
    503: UnreachableError,
}


class Server:
    """`say` is told what the server remarks on the way."""

    def __init__(self, url: str, token: str, say: Callable[[str], None]) -> None:
        try:
            parts = urlsplit(url.strip())
            is_plain = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_plain = False
        if not is_plain or "@" in parts.netloc or parts.query or parts.fragment:
            hint = f"Give one such as https://lineal.example.com, and a token in {TOKEN_VARIABLE}."
            raise InputError("The server's URL is not a plain http:// or https:// address.", hint)
        self.url, self._say = url.strip().rstrip("/"), say
        self._headers = {"Accept": f"{NATIVE}, */*"}
        if token := token.strip():
            self._headers["Authorization"] = f"Bearer {token}"
            if parts.scheme == "http" and not is_loopback(parts.hostname or ""):
                say(f"The token goes to {self.url} unencrypted. Use https:// if it has that.")

    def get(self, path: str, **query: object) -> Any:
        return self._value(self.fetch(path, **query))

    def post(self, path: str, **body: object) -> Any:
        given = {name: value for name, value in body.items() if value is not None}
        return self._value(self._ask("POST", path, json.dumps(given).encode()))

    def fetch(self, path: str, **query: object) -> Response:
        given = {name: value for name, value in query.items() if value is not None}
        return self._ask("GET", f"{path}?{urlencode(given, doseq=True)}".removesuffix("?"), None)

    def _ask(self, method: str, path: str, body: bytes | None) -> Response:
        headers: Mapping[str, str] = self._headers | {"Content-Type": "application/json"}
        try:
            answer = request(method, self.url + path, headers, body, _SECONDS, _MOST_BYTES)
        except NoAnswerError as error:
            hint = "Check the URL. To work in this folder, unset LINEAL_SERVER."
            raise UnreachableError(error.message, hint) from None
        if answer.status < 300:
            return answer
        try:
            said = json.loads(answer.content)["error"]
            message, hint = str(said["message"]), str(said["hint"])
        except (ValueError, LookupError, TypeError):
            raise self._stranger(answer) from None
        if answer.status == 401:
            hint = f"Set {TOKEN_VARIABLE} to a token that an admin of {self.url} has made."
            raise RefusedError(message, hint)
        raise _ERRORS.get(answer.status, LinealError)(message, hint)

    def _value(self, answer: Response) -> Any:
        try:
            document = json.loads(answer.content)
        except ValueError:
            raise self._stranger(answer) from None
        if not answer.headers.get("content-type", "").startswith(NATIVE):
            return document
        for message in document["messages"]:
            self._say(message)
        return document["value"]

    def _stranger(self, answer: Response) -> LinealError:
        kind = UnreachableError if answer.status in (502, 503, 504) else InputError
        moved = answer.headers.get("location", "")
        hint = (
            f"It points to {origin(moved)}." if "://" in moved else "Check the URL and its proxy."
        )
        return kind(f"{self.url} answered {answer.status}, and not as Lineal does.", hint)
