"""The server's log, which holds nothing that a caller sent."""

import logging
import time
import traceback
from collections.abc import Callable

log = logging.getLogger("lineal.server")

_QUIET_SECONDS = 60


class _Lines(logging.Handler):
    """A producer that fails a thousand times a second gets one line a minute."""

    def __init__(self, say: Callable[[str], None]) -> None:
        super().__init__()
        self._say = say
        self._said: dict[str, float] = {}

    def emit(self, record: logging.LogRecord) -> None:
        text, now = record.getMessage().strip(), time.monotonic()
        if record.exc_info and record.exc_info[1]:
            text += "\n" + whereabouts(record.exc_info[1])
        self._said = {line: at for line, at in self._said.items() if now - at < _QUIET_SECONDS}
        if text not in self._said:
            self._said[text] = now
            try:
                self._say(f"{time.strftime('%H:%M:%S')} {text}")
            except OSError:  # Nobody reads the log any more, which is no reason to fail a request.
                return


def log_to(say: Callable[[str], None]) -> None:
    handler = _Lines(say)
    levels = {log.name: logging.INFO, "uvicorn.error": logging.ERROR, "asyncio": logging.ERROR}
    for name, level in levels.items():
        logger = logging.getLogger(name)
        logger.handlers, logger.propagate = [handler], False
        logger.setLevel(level)
    # It quotes the SQL that it does not understand, and an event may carry SQL.
    logging.getLogger("sqlglot").disabled = True


def whereabouts(error: BaseException) -> str:
    """An error's type and where it arose. Its message is left out, since that may quote data."""
    frames = traceback.extract_tb(error.__traceback__)[-8:]
    places = (f"  {frame.filename}:{frame.lineno} in {frame.name}" for frame in frames)
    return "\n".join([f"{type(error).__name__}, from:", *places])
