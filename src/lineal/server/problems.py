"""Turn every failure into one shape of JSON, with the status that tells a client what to do."""

import asyncio
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lineal.model.access import NotPermittedError
from lineal.model.errors import InputError, LinealError, RefusedError, StoreError, UnreachableError
from lineal.server.log import log
from lineal.server.native import is_from_a_command
from lineal.server.wording import for_http

_RETRY_SECONDS = "5"
_LONGEST_MESSAGE = 4000
_SEE = "/openapi.json describes every route."


class HttpError(LinealError):
    """A failure whose status is known where it is raised."""

    def __init__(self, status: int, message: str, hint: str = "") -> None:
        super().__init__(message, hint)
        self.status = status


def is_of_the_store(error: BaseException) -> bool:
    """The store is busy, full or damaged: no fault of the caller, who should try again."""
    is_of_the_disk = isinstance(error, InputError) and isinstance(error.__cause__, OSError)
    return is_of_the_disk or isinstance(error, StoreError)


@contextmanager
def looking_up() -> Iterator[None]:
    """Around a call whose only input is a name, so that bad input means there is no such thing."""
    try:
        yield
    except InputError as error:
        if is_of_the_store(error):
            raise
        raise HttpError(404, error.message, error.hint) from error


def respond(error: LinealError, worded: Callable[[str], str] = for_http) -> Response:
    status = _status(error)
    message = worded(error.message[:_LONGEST_MESSAGE])
    said = {"message": message, "hint": worded(error.hint), "status": status}
    headers = {"Retry-After": _RETRY_SECONDS} if status == 503 else {}
    return Response(json.dumps({"error": said}), status, headers, "application/json")


def _status(error: LinealError) -> int:
    if isinstance(error, HttpError):
        return error.status
    if isinstance(error, UnreachableError | StoreError):
        return 503
    if isinstance(error, NotPermittedError):
        return 403
    return 409 if isinstance(error, RefusedError) else 400


async def on_invalid(_request: Request, error: Exception) -> Response:
    """The values are not repeated: a caller has them, and they may be secret."""
    assert isinstance(error, RequestValidationError)
    faults = []
    for fault in error.errors()[:5]:
        if fault["type"] == "json_invalid":
            faults.append(f"The body is not JSON, at character {fault['loc'][-1]}")
        else:
            place = ".".join(map(str, fault["loc"][1:] or fault["loc"]))
            faults.append(f"{place}: {fault['msg']}")
    return respond(HttpError(400, "; ".join(faults) + ".", _SEE))


async def on_unrouted(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    path = request.scope["path"]
    messages = {
        400: "The body cannot be read: it is nested too deeply, or is not JSON in UTF-8.",
        404: f"There is no route {path}.",
        405: f"{path} does not take {request.method}.",
    }
    status = error.status_code
    response = respond(HttpError(status, messages.get(status, str(error.detail)), _SEE))
    response.headers.update(error.headers or {})
    return response


class Problems:
    """Answers for whatever is raised beneath it."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        has_answered = False

        async def noting(message: Message) -> None:
            nonlocal has_answered
            has_answered = True
            await send(message)

        try:
            await self._app(scope, receive, noting)
            return
        except LinealError as error:
            failure = error
        except asyncio.CancelledError:
            failure = HttpError(503, "The server is stopping.", "Ask again when it is back.")
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            hint = "Check the server's disk and the workspace's permissions, and ask again."
            failure = HttpError(503, f"{where}{error.strerror or type(error).__name__}.", hint)
        except Exception:
            log.exception("A request met a fault in Lineal. Please report it.")
            hint = "The server's log says where. Please report it."
            failure = HttpError(500, "This request met a fault in Lineal.", hint)
        if not has_answered:
            await respond(failure, str if is_from_a_command(scope) else for_http)(
                scope, receive, send
            )
