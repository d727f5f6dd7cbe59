"""Post events to the OpenLineage collector that the environment names."""

import json
import os
import queue
import threading
import time
from collections.abc import Mapping

from lineal.clients.web import origin, request
from lineal.model.errors import LinealError
from lineal.model.words import count

_SECONDS = 5
_PAUSES = (0.2, 1.0)
_PASSING = (429, 502, 503, 504)


class Emitter:
    """Sends from a thread of its own, so that a collector that is slow or down holds up nothing."""

    def __init__(self, url: str) -> None:
        endpoint = os.environ.get("OPENLINEAGE_ENDPOINT") or "api/v1/lineage"
        self._url = f"{url.rstrip('/')}/{endpoint.lstrip('/')}"
        self._headers = {"Content-Type": "application/json"}
        if key := os.environ.get("OPENLINEAGE_API_KEY"):
            self._headers["Authorization"] = f"Bearer {key}"
        self._waiting: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._given = self._sent = 0
        self._problem = ""
        self._thread = threading.Thread(target=self._send_all, daemon=True)

    @staticmethod
    def configured() -> "Emitter | None":
        url = os.environ.get("OPENLINEAGE_URL", "").strip()
        is_off = os.environ.get("OPENLINEAGE_DISABLED", "").lower() == "true"
        return Emitter(url) if url and not is_off else None

    def emit(self, event: Mapping[str, object]) -> None:
        if not self._given:
            self._thread.start()
        self._given += 1
        self._waiting.put(json.dumps(event).encode())

    def close(self) -> str | None:
        """Wait for as long as events keep going out. Returns a warning, if some did not."""
        self._waiting.put(None)
        seen = -1
        while self._thread.is_alive() and seen != self._sent:
            seen = self._sent
            self._thread.join(2 * _SECONDS)
        if lost := self._given - self._sent:
            why = self._problem or f"{origin(self._url)} is too slow."
            return f"OPENLINEAGE_URL did not get {count(lost, 'event')} of {self._given:,}. {why}"
        return None

    def _send_all(self) -> None:
        while (body := self._waiting.get()) is not None:
            if not self._url.lower().startswith(("http://", "https://")):
                self._problem = "It does not start with http:// or https://."
                return
            try:
                status = self._send(body)
            except LinealError as error:
                self._problem = error.message
                return
            if status < 300:
                self._sent += 1
            else:
                self._problem = f"{origin(self._url)} answered {status}."
                if status not in (400, 413, 422):  # Those are about the one event.
                    return

    def _send(self, body: bytes) -> int:
        for pause in (0, *_PAUSES):
            time.sleep(pause)
            status = request("POST", self._url, self._headers, body, _SECONDS).status
            if status not in _PASSING:
                break
        return status
