"""Find out who is calling, from a bearer token or from a browser's cookie."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from starlette.concurrency import run_in_threadpool
from starlette.requests import HTTPConnection

from lineal.model.access import Identity, account
from lineal.model.errors import LinealError
from lineal.model.secrets import TOKEN_PREFIX
from lineal.model.stamps import digest
from lineal.server.log import log
from lineal.server.oidc import Issuer
from lineal.server.problems import HttpError
from lineal.workspace.doorway import Doorway

T = TypeVar("T")

# A browser keeps a cookie of this prefix only if it is Secure, and for this host alone.
COOKIE = "__Host-lineal"
_PATIENCE = 4.0
_QUIET_SECONDS = 60
_HOW = (
    "Send Authorization: Bearer TOKEN, or sign in at /sign-in. An admin runs `lineal token create`."
)


@dataclass(frozen=True, slots=True)
class Credential:
    """`session` is the cookie's secret, if it is a browser's. `until` is when it stops working."""

    who: Identity
    until: str | None = None
    session: str = ""

    @property
    def csrf(self) -> str:
        """Only a page that can read the server's answers can know it."""
        return digest("csrf", self.session) if self.session else ""


class Callers:
    """Nothing is cached, so that a token made or revoked anywhere counts from the next request."""

    def __init__(self, root: Path, *, is_exposed: bool) -> None:
        # Connections and threads of its own, so that no slow question or write keeps a caller out.
        self.doorway = Doorway(root)
        section = self.doorway.issuer()
        self._issuer, self._account = Issuer(section) if section else None, Credential(account())
        self._reading = ThreadPoolExecutor(4, "callers")
        self._writing = ThreadPoolExecutor(1, "refusals")
        # Once set it stays so, whatever becomes of the store.
        self._is_closed = is_exposed or self._issuer is not None
        self._refused: dict[tuple[str, str], float] = {}

    def asks_who(self) -> bool:
        """Whether callers must say who they are. It may read the store."""
        if not self._is_closed and self.doorway.has_tokens():
            self._is_closed = True
        return self._is_closed

    async def identify(self, request: HTTPConnection) -> Credential:
        """Or else raise: 401 if the caller is not known, and 503 if that cannot be told."""
        if not (self._is_closed or await self._ask(self.asks_who)):
            return self._account
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        # Any other scheme is a proxy's own.
        if scheme.lower() == "bearer":
            return await self._bearer(bearer.strip())
        if not (secret := request.cookies.get(COOKIE)):
            raise HttpError(401, "This server needs to know who is calling.", _HOW)
        found = await self._ask(lambda: self.doorway.session(secret))
        if found is None or (found[0].via == "oidc" and self._issuer is None):
            raise HttpError(401, "The session has ended.", "Sign in again.")
        return Credential(*found, secret)

    async def ensure_ready(self) -> None:
        await self._ask(self.doorway.has_tokens)

    async def note_refusal(self, who: Identity, route: str, why: str) -> None:
        """Once a minute, or a job with the wrong token would fill the audit log."""
        now = time.monotonic()
        self._refused = {key: at for key, at in self._refused.items() if now - at < _QUIET_SECONDS}
        if (who.name, route) not in self._refused:
            self._refused[who.name, route] = now
            noting = self._writing.submit(self._note_refusal, who, route, why)
            # Under a long scan, the answer goes now and the entry when the store is free.
            await asyncio.wait([asyncio.wrap_future(noting)], timeout=1)

    def close(self) -> None:
        self._reading.shutdown(cancel_futures=True)
        self._writing.shutdown()
        self.doorway.close()

    async def _bearer(self, secret: str) -> Credential:
        if secret.startswith(TOKEN_PREFIX):
            token = await self._ask(lambda: self.doorway.token(secret))
            if token and token.status == "active":
                return Credential(token.holder, token.expires)
            if token:
                raise HttpError(401, f"The token is {token.status}.", "Ask an admin for another.")
        elif self._issuer:
            return Credential(*await run_in_threadpool(self._issuer.identify, secret))
        raise HttpError(401, "The token is not one of this server's.", _HOW)

    async def _ask(self, question: Callable[[], T]) -> T:
        with suppress(TimeoutError):
            try:
                async with asyncio.timeout(_PATIENCE):
                    return await asyncio.wrap_future(self._reading.submit(question))
            except LinealError as error:
                log.error("%s", error.message)
        # Whoever asks is not yet known, and is not told where the store is.
        raise HttpError(
            503, "The store cannot be used now.", "Ask again. The server's log says why."
        )

    def _note_refusal(self, who: Identity, route: str, why: str) -> None:
        try:
            self.doorway.note(who, "refused", route, why)
        except LinealError as error:
            log.error("A refusal is not in the audit log. %s", error.message)
