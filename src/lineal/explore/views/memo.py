"""Keep what was worked out from the graph, for as long as the graph stays the same."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

T = TypeVar("T")


class Memo:
    """It holds the `most` values that were last used. Threads that want one wait for the first."""

    def __init__(self, most: int) -> None:
        self._most, self._lock = most, threading.Lock()
        self._revision = ""
        self._kept: dict[Hashable, tuple[threading.Lock, list[Any]]] = {}

    def get(self, revision: str, key: Hashable, make: Callable[[], T]) -> T:
        with self._lock:
            if revision != self._revision:
                self._revision, self._kept = revision, {}
            making, made = self._kept[key] = self._kept.pop(key, (threading.Lock(), []))
            if len(self._kept) > self._most:
                del self._kept[next(iter(self._kept))]
        with making:
            if not made:
                made.append(make())
        value: T = made[0]
        return value
