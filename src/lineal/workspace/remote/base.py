"""What a server's operations share. One that is not sent there is refused, and opens no store."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn, TypeVar
from urllib.parse import quote

from pydantic import ValidationError

from lineal.clients.lineal_server import Server
from lineal.model.documents import load
from lineal.model.errors import InputError
from lineal.model.plans import Plan
from lineal.model.secrets import TOKEN_VARIABLE
from lineal.workspace import Workspace

T = TypeVar("T")

_PAGE = 10_000


class Remote(Workspace):
    """`root` is only where files are read and written, such as that of `-o`."""

    def __init__(self, root: Path, url: str, on_message: Callable[[str], None]) -> None:
        super().__init__(root, on_message=on_message)
        self._server = Server(url, os.environ.get(TOKEN_VARIABLE, ""), on_message)

    def _store(self, *, create: bool = False) -> NoReturn:
        self._refuse("This")

    def _refuse(self, what: str) -> NoReturn:
        raise InputError(
            f"{what} cannot be done through the server at {self._server.url}.",
            "Run it in a checkout of the project, with no LINEAL_SERVER or --server.",
        )

    def _get(self, kind: type[T], path: str, /, **query: object) -> T:
        return self._loaded(kind, self._server.get(f"/api/v1{path}", **query))

    def _post(self, kind: type[T], path: str, /, **body: object) -> T:
        return self._loaded(kind, self._server.post(f"/api/v1{path}", **body))

    def _pages(self, kind: type[T], path: str, /, **query: object) -> tuple[T, ...]:
        listed: list[T] = []
        while True:
            page = self._server.get(f"/api/v1{path}", **query, limit=_PAGE, offset=len(listed))
            listed += (self._loaded(kind, one) for one in page)
            if len(page) < _PAGE:
                return tuple(listed)

    def _plan_or_none(self, path: str, /, **body: object) -> Plan | None:
        value = self._server.post(f"/api/v1{path}", **body)
        return None if value is None else self._loaded(Plan, value)

    def _loaded(self, kind: type[T], value: Any) -> T:
        try:
            return load(kind, value)
        except ValidationError:
            message = f"The answer of {self._server.url} is not one that this Lineal can read."
            raise InputError(message, "Use the version that its /api/health names.") from None


def path_of(*parts: "Plan | str") -> str:
    words = (part if isinstance(part, str) else part.id for part in parts)
    # A proxy would take a part that is only dots for a step up.
    return "".join("/" + quote(word, safe="").replace(".", "%2E") for word in words)
