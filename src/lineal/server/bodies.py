"""Read each request's body within its limit, and hand it on whole and unpacked."""

import asyncio
import codecs
import zlib
from collections.abc import Iterator, Mapping

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lineal.files.text import MEGABYTE
from lineal.server.log import log
from lineal.server.problems import HttpError

_USUAL_LIMIT = MEGABYTE
# Of all the bodies that are held at one time. Small ones are always let in, so that a flood of
# events cannot keep out an approval.
_MOST_HELD = 256 * MEGABYTE
_SMALL = 16 << 10
_SILENT_SECONDS = 60
_PIECE = 64 << 10
_REPLACED = (b"content-encoding", b"content-length", b"content-type", b"transfer-encoding")


class Bodies:
    """`limits` has the most bytes for each path that takes more than the usual."""

    def __init__(self, app: ASGIApp, limits: Mapping[str, int]) -> None:
        self._app, self._limits, self._held = app, limits, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        body, held = bytearray(), 0
        try:
            try:
                limit = self._limits.get(scope["path"], _USUAL_LIMIT)
                reader = _Reader(Headers(scope=scope), limit)
                while not reader.is_done:
                    for piece in reader.unpack(await _next(receive)):
                        held, self._held = held + len(piece), self._held + len(piece)
                        if self._held > _MOST_HELD and held > _SMALL:
                            message = "The server is holding all the requests that it has room for."
                            raise HttpError(503, message, "Send it again in a few seconds.")
                        body += piece
            except HttpError as error:
                # Producers hide what they are answered, so this is where a person will look.
                if scope["path"] in self._limits:
                    log.warning("A body for %s was refused with %d.", scope["path"], error.status)
                raise
            whole = bytes(body).removeprefix(codecs.BOM_UTF8)
            body.clear()
            await self._hand_on(scope, whole, receive, send)
        finally:
            self._held -= held

    async def _hand_on(self, scope: Scope, body: bytes, receive: Receive, send: Send) -> None:
        # curl calls JSON a form. It is the guard that keeps real forms out, and not their type.
        scope["headers"] = [
            *(pair for pair in scope["headers"] if pair[0] not in _REPLACED),
            (b"content-type", b"application/json"),
            (b"content-length", b"%d" % len(body)),
        ]
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await self._app(scope, replay, send)


async def _next(receive: Receive) -> Message:
    try:
        async with asyncio.timeout(_SILENT_SECONDS):
            message = await receive()
    except TimeoutError:
        raise HttpError(408, "The rest of the body did not come.", "Send it again.") from None
    if message["type"] != "http.request":
        raise HttpError(400, "The connection was closed before the body ended.")
    return message


class _Reader:
    """The limit holds for the bytes as they are sent, and as they are unpacked."""

    def __init__(self, headers: Headers, limit: int) -> None:
        self._limit, self._sent, self._unpacked, self.is_done = limit, 0, 0, False
        codings = ",".join(headers.getlist("content-encoding")).lower().replace(",", " ").split()
        codings = [coding for coding in codings if coding != "identity"]
        if codings not in ([], ["gzip"], ["x-gzip"]):
            message = f"The Content-Encoding {', '.join(codings)[:100]} is not supported."
            raise HttpError(415, message, "Send the body as it is, or with gzip.")
        self._member = zlib.decompressobj(31) if codings else None
        self._check(int(headers.get("content-length", 0)))

    def unpack(self, message: Message) -> Iterator[bytes]:
        data: bytes = message.get("body", b"")
        self._sent += len(data)
        self._check(self._sent)
        self.is_done = not message.get("more_body")
        if self._member is None:
            yield data
            return
        hint = "Send all of it, and send Content-Encoding: gzip only with gzip."
        try:
            # In short lengths, since zlib copies all that is left each time that a member ends.
            for start in range(0, len(data), _SMALL):
                yield from self._inflate(data[start : start + _SMALL])
        except zlib.error:
            raise HttpError(400, "The body is not valid gzip.", hint) from None
        if self.is_done and self._sent and not self._member.eof:
            raise HttpError(400, "The body's gzip is cut short.", hint)

    def _inflate(self, data: bytes) -> Iterator[bytes]:
        assert self._member is not None
        while data:
            if self._member.eof:  # One gzip may follow another.
                self._member = zlib.decompressobj(31)
            piece = self._member.decompress(data, _PIECE)
            self._unpacked += len(piece)
            self._check(self._unpacked, ", once it is unpacked")
            yield piece
            data = self._member.unused_data if self._member.eof else self._member.unconsumed_tail

    def _check(self, size: int, when: str = "") -> None:
        if size > self._limit:
            message = f"The body is over this route's limit of {self._limit // MEGABYTE} MiB{when}."
            hint = "Send less at a time. A file of events of any size is read by `lineal scan`."
            raise HttpError(413, message, hint)
