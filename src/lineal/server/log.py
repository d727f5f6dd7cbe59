"""The server's log, which holds nothing that a caller sent."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress

from lineal.model.access import Identity
from lineal.model.logs import JsonFormatter, whereabouts

log = logging.getLogger("lineal.server")
_access = logging.getLogger("lineal.access")

_QUIET_SECONDS = 60


class _TextFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        text = f"{time.strftime('%H:%M:%S')} {record.getMessage().strip()}"
        error = record.exc_info and record.exc_info[1]
        return f"{text}\n{whereabouts(error)}" if error else text


class _Lines(logging.Handler):
    """A producer that fails a thousand times a second gets one line a minute."""

    def __init__(self, say: Callable[[str], None]) -> None:
        super().__init__()
        self._say = say
        self._said: dict[tuple[str, str], float] = {}

    def emit(self, record: logging.LogRecord) -> None:
        if record.name == _access.name or self._is_news(record):
            # If nobody reads the log any more, that is no reason to fail a request.
            with suppress(OSError):
                self._say(self.format(record))

    def _is_news(self, record: logging.LogRecord) -> bool:
        error, now = record.exc_info and record.exc_info[1], time.monotonic()
        gist = record.getMessage(), whereabouts(error) if error else ""
        self._said = {one: at for one, at in self._said.items() if now - at < _QUIET_SECONDS}
        if is_news := gist not in self._said:
            self._said[gist] = now
        return is_news


def log_to(say: Callable[[str], None], *, as_json: bool = False) -> None:
    """Only a log that a program reads has a line for each request."""
    handler = _Lines(say)
    handler.setFormatter(JsonFormatter() if as_json else _TextFormatter())
    for name, level in {
        log.name: logging.INFO,
        _access.name: logging.INFO if as_json else logging.ERROR,
        "uvicorn.error": logging.ERROR,
        "asyncio": logging.ERROR,
    }.items():
        logger = logging.getLogger(name)
        logger.handlers, logger.propagate = [handler], False
        logger.setLevel(level)
    # It quotes the SQL that it does not understand, and an event may carry SQL.
    logging.getLogger("sqlglot").disabled = True


def log_access(method: str, route: str, status: int, seconds: float, who: Identity | None) -> None:
    if _access.isEnabledFor(logging.INFO):
        fields = {
            "method": method,
            "route": route,
            "status": status,
            "duration_ms": round(seconds * 1000, 2),
            "identity": who and who.name,
            "role": who and who.role,
        }
        _access.info("%s %s %d", method, route, status, extra={"fields": fields})
