"""Write a long-running process's log as one JSON object to a line."""

import json
import logging
import traceback

from lineal.model.secrets import scrub_by_form
from lineal.model.stamps import stamp_of


class JsonFormatter(logging.Formatter):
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
