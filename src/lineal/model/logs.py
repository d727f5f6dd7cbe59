"""Write a long-running process's log as text, or as one JSON object to a line."""

import json
import logging
import time
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress

from lineal.model.secrets import scrub_by_form
from lineal.model.stamps import stamp_of

_QUIET_SECONDS = 60


def send_logs(say: Callable[[str], None], levels: Mapping[str, int], *, as_json: bool) -> None:
    """`levels` has the least level that is told, for each logger."""
    handler = _Lines(say)
    handler.setFormatter(_JsonFormatter() if as_json else _TextFormatter())
    for name, level in {"asyncio": logging.ERROR, **levels}.items():
        logger = logging.getLogger(name)
        logger.handlers, logger.propagate = [handler], False
        logger.setLevel(level)
    # It quotes the SQL that it does not understand, and an event may carry SQL.
    logging.getLogger("sqlglot").disabled = True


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
        if hasattr(record, "fields") or self._is_news(record):
            # If nobody reads the log any more, that is no reason to fail a request.
            with suppress(OSError, ValueError):
                self._say(self.format(record))

    def _is_news(self, record: logging.LogRecord) -> bool:
        error, now = record.exc_info and record.exc_info[1], time.monotonic()
        gist = record.getMessage(), whereabouts(error) if error else ""
        self._said = {one: at for one, at in self._said.items() if now - at < _QUIET_SECONDS}
        if is_news := gist not in self._said:
            self._said[gist] = now
        return is_news


class _JsonFormatter(logging.Formatter):
    """`log.info("...", extra={"fields": {...}})` adds fields to a line."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": stamp_of(round(record.created * 1e6)),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": scrub_by_form(record.getMessage().strip()),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and record.exc_info[1]:
            line["error"] = whereabouts(record.exc_info[1])
        return json.dumps(line, default=str)


def whereabouts(error: BaseException) -> str:
    """An error's type and where it arose. Its message is left out, since that may quote data."""
    frames = traceback.extract_tb(error.__traceback__)[-8:]
    places = (f"  {frame.filename}:{frame.lineno} in {frame.name}" for frame in frames)
    return "\n".join([f"{type(error).__name__}, from:", *places])
