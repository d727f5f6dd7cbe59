"""Follow each request from its arrival to its answer, for the metrics and the access log."""

import time
from dataclasses import dataclass
from http import HTTPMethod
from typing import Annotated

from fastapi import Depends, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lineal.model.access import Identity
from lineal.server.callers import Credential
from lineal.server.log import log_access
from lineal.server.metrics import Metrics
from lineal.server.permissions import Destination, Destinations


@dataclass(slots=True)
class Passage:
    destination: Destination
    # Set by the gate.
    credential: Credential | None = None


class Passages:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics
        self._destinations: Destinations | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._destinations = self._destinations or Destinations(scope["app"].routes)
        destination = self._destinations.find(scope["method"], scope["path"])
        passage = scope["lineal.passage"] = Passage(destination)
        began, status = time.perf_counter(), 500

        async def noting(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, noting)
        finally:
            seconds = time.perf_counter() - began
            method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "OTHER"
            self._metrics.count_request(method, destination.template, status, seconds)
            who = passage.credential.who if passage.credential else None
            log_access(method, destination.template, status, seconds, who)


def passage_of(scope: Scope) -> Passage:
    passage: Passage = scope["lineal.passage"]
    return passage


async def _credential(request: Request) -> Credential:
    credential = passage_of(request.scope).credential
    assert credential is not None, "a route that anyone may use has no caller"
    return credential


Presented = Annotated[Credential, Depends(_credential)]


async def _caller(credential: Presented) -> Identity:
    return credential.who


Caller = Annotated[Identity, Depends(_caller)]
