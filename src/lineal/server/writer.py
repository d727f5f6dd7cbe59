"""Store events from one thread, which commits all the requests that are waiting together."""

import asyncio
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field

from lineal.files.text import MEGABYTE
from lineal.model.errors import LinealError
from lineal.model.history import IngestReport, Rejection
from lineal.server.log import log
from lineal.server.problems import HttpError, is_of_the_store

# A large batch is stored a part at a time, so that others' events get in between.
_PART_EVENTS, _PART_BYTES = 1_000, 2 * MEGABYTE
# Producers hang up after five seconds. It is better to tell them to come back.
_PATIENCE, _PATIENCE_FOR_A_MIB = 4.0, 4.0
_AGAIN = "Send the events again. One that is sent twice is stored once."


@dataclass(slots=True)
class _Part:
    events: Sequence[bytes]
    size: int
    rejected: Future[list[Rejection]] = field(default_factory=Future)


class Writer:
    """`room` is how many bytes of events may wait to be stored."""

    def __init__(
        self, ingest: Callable[[list[bytes]], IngestReport], room: int = 64 * MEGABYTE
    ) -> None:
        self._ingest, self._room = ingest, room
        self._waiting: deque[_Part] = deque()
        self._changed, self._is_open = threading.Condition(), True
        self._thread = threading.Thread(target=self._work, name="writer", daemon=True)
        self._thread.start()

    async def store(self, events: Sequence[bytes]) -> list[Rejection]:
        """When it returns, every event is on disk but for those that it lists."""
        rejected: list[Rejection] = []
        for start, part in _parts(events):
            self._queue(part)
            try:
                async with asyncio.timeout(_PATIENCE + _PATIENCE_FOR_A_MIB * part.size / MEGABYTE):
                    own = await asyncio.wrap_future(part.rejected)
            except TimeoutError:
                raise _not_stored("the store is busy") from None
            rejected += (Rejection(start + one.index, one.reason) for one in own)
        return rejected

    def close(self) -> None:
        """Take no more, and store what is waiting."""
        with self._changed:
            self._is_open = False
            self._changed.notify()
        self._thread.join()

    def _queue(self, part: _Part) -> None:
        # It stays in line if its request gives up, since not every producer tries again.
        part.rejected.set_running_or_notify_cancel()
        with self._changed:
            if not self._is_open:
                raise _not_stored("the server is stopping")
            if part.size > self._room:
                raise _not_stored("too many are waiting for the store")
            self._room -= part.size
            self._waiting.append(part)
            self._changed.notify()

    def _work(self) -> None:
        while group := self._next_group():
            self._commit(group)

    def _next_group(self) -> list[_Part]:
        group, size = list[_Part](), 0
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or not self._is_open)
            while self._waiting and size < _PART_BYTES:
                group.append(self._waiting.popleft())
                size += group[-1].size
            self._room += size
        return group

    def _commit(self, group: list[_Part]) -> None:
        try:
            report = self._ingest([event for part in group for event in part.events])
        except Exception as error:
            if isinstance(error, OSError) or is_of_the_store(error):
                why = error.message if isinstance(error, LinealError) else str(error)
                for part in group:
                    part.rejected.set_exception(_not_stored(why.rstrip(".")))
            elif len(group) > 1:  # One request's events must not cost the others theirs.
                for part in group:
                    self._commit([part])
            elif isinstance(error, LinealError):  # Such as a lineal.toml that is being edited.
                group[0].rejected.set_exception(_not_stored(error.message.rstrip(".")))
            else:
                group[0].rejected.set_exception(error)
            return
        reasons, start = {one.index: one.reason for one in report.rejected}, 0
        for part in group:
            places = (place for place in range(len(part.events)) if start + place in reasons)
            part.rejected.set_result([Rejection(at, reasons[start + at]) for at in places])
            start += len(part.events)


def _parts(events: Sequence[bytes]) -> Iterator[tuple[int, _Part]]:
    """Each with the place of its first event."""
    start = size = 0
    for end, event in enumerate(events, 1):
        # Even an empty event takes room while it waits.
        size += max(len(event), _PART_BYTES // _PART_EVENTS)
        if end == len(events) or size >= _PART_BYTES:
            yield start, _Part(events[start:end], size)
            start, size = end, 0


def _not_stored(why: str) -> HttpError:
    error = HttpError(503, f"The events are not stored yet: {why}.", _AGAIN)
    log.warning("%s Their producer was asked to try again.", error.message)
    return error
