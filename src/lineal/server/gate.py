"""Let a request through only if its caller's role allows its route. Its body is not yet read."""

import hmac
from urllib.parse import urlencode

from starlette.requests import HTTPConnection
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from lineal.server.callers import Callers, Credential
from lineal.server.log import log
from lineal.server.passage import Passage, passage_of
from lineal.server.problems import HttpError, respond

CSRF_HEADER = "X-CSRF-Token"


class Gate:
    def __init__(self, app: ASGIApp, callers: Callers) -> None:
        self._app, self._callers = app, callers

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = await self._refusal(HTTPConnection(scope), passage_of(scope))
        await (refusal or self._app)(scope, receive, send)

    async def _refusal(self, request: HTTPConnection, passage: Passage) -> Response | None:
        if (need := passage.destination.need) == "anyone":
            return None
        try:
            credential = passage.credential = await self._callers.identify(request)
        except HttpError as error:
            if error.status != 401:
                raise
            # Producers hide what they are answered, so this is where a person will look.
            if need == "producer":
                log.warning("Events were turned away, since they came with no token that works.")
            return _challenge(request, passage, error)
        route = f"{request.scope['method']} {passage.destination.template}"
        if need is None:
            hint = "Give it one in lineal/server/permissions.py."
            return respond(HttpError(403, f"No role is declared for {route}.", hint))
        if _may_be_forged(request, credential):
            hint = f"Reload the page. A script sends the `csrf` of /api/v1/whoami as {CSRF_HEADER}."
            return respond(HttpError(403, "The request lacks its session's CSRF token.", hint))
        if need == "known" or credential.who.may(need):
            return None
        await self._callers.note_refusal(credential.who, route, f"needs {need}")
        return respond(credential.who.refusal(need, f"use {route}"))


def _may_be_forged(request: HTTPConnection, credential: Credential) -> bool:
    """A browser adds its cookie whoever asks, but never a bearer token."""
    if not credential.session or request.scope["method"] in ("GET", "HEAD"):
        return False
    given = request.headers.get(CSRF_HEADER, "")
    return not hmac.compare_digest(given.encode(), credential.csrf.encode())


def _challenge(request: HTTPConnection, passage: Passage, error: HttpError) -> Response:
    headers, scope = request.headers, request.scope
    is_a_browser = "text/html" in headers.get("accept", "") and "authorization" not in headers
    if passage.destination.is_a_page and is_a_browser:
        asked = scope["raw_path"] + b"?" * bool(scope["query_string"]) + scope["query_string"]
        return RedirectResponse(f"/sign-in?{urlencode({'next': asked})}", 303)
    response = respond(error)
    fault = ', error="invalid_token"' if "authorization" in headers else ""
    response.headers["WWW-Authenticate"] = f'Bearer realm="Lineal"{fault}'
    return response
