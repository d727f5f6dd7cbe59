"""The child's end of the conversation with Lineal: one JSON object a line, each way."""

from __future__ import annotations

import importlib
import json
import os
import queue
import sys
import threading
from collections.abc import Callable
from typing import Any

_HERE = os.path.dirname(__file__)  # noqa: PTH120


def sibling(name: str) -> Any:
    """Another of these programs, imported late: it needs DuckDB, which not every dbt has."""
    sys.path.insert(0, _HERE)
    try:
        return importlib.import_module(name)
    finally:
        sys.path.remove(_HERE)


class Wire:
    def __init__(self) -> None:
        # Take the pipes for ourselves, so that nothing a model prints or reads can disturb them.
        self._out = os.fdopen(os.dup(1), "w", encoding="utf-8")
        self._in = os.fdopen(os.dup(0), encoding="utf-8")
        os.dup2(2, 1)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        # Python put this folder on the path, where it could hide a module of the project's.
        sys.path[:] = [entry for entry in sys.path if entry != _HERE]
        self._lock = threading.Lock()
        self.on_loss: Callable[[], None] = lambda: None
        self._requests: queue.Queue[dict[str, Any]] = queue.Queue()
        threading.Thread(target=self._listen, daemon=True).start()

    def receive(self) -> dict[str, Any]:
        return self._requests.get()

    def reply(self, request: dict[str, Any], **fields: Any) -> None:
        self._send({"id": request["id"], **fields})

    def progress(self, done: int) -> None:
        self._send({"progress": done})

    def _send(self, message: dict[str, Any]) -> None:
        with self._lock:
            self._out.write(json.dumps(message, default=str) + "\n")
            self._out.flush()

    def _listen(self) -> None:
        for line in self._in:
            self._requests.put(json.loads(line))
        # Lineal was killed. Nobody checks or records our work now, so stop and free the database.
        self.on_loss()
        os._exit(1)
