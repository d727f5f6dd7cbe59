"""Answer a `lineal` command with the value itself, which has more than the API's document of it."""

import json
from collections.abc import Callable
from typing import Annotated, TypeVar, cast

from fastapi import Depends, Request, Response
from pydantic_core import to_jsonable_python
from starlette.datastructures import Headers
from starlette.types import Scope

from lineal.clients.lineal_server import NATIVE

D = TypeVar("D")


def is_from_a_command(scope: Scope) -> bool:
    return NATIVE in Headers(scope=scope).get("accept", "")


class _Show:
    def __init__(self, request: Request) -> None:
        self._is_native = is_from_a_command(request.scope)
        # What the work had to say on its way.
        self.messages: list[str] = []

    def __call__(self, value: object, document: Callable[[], D]) -> D:
        if not self._is_native:
            return document()
        whole = {"value": to_jsonable_python(value), "messages": self.messages}
        # FastAPI passes a response on, whatever the route declares.
        return cast(D, Response(json.dumps(whole), media_type=NATIVE))


async def _show(request: Request) -> _Show:
    return _Show(request)


Show = Annotated[_Show, Depends(_show)]
