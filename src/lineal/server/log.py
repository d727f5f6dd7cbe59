"""The server's log, which holds nothing that a caller sent."""

import logging
from collections.abc import Callable

from lineal.model.access import Identity
from lineal.model.logs import send_logs

log = logging.getLogger("lineal.server")
_access = logging.getLogger("lineal.access")


def log_to(say: Callable[[str], None], *, as_json: bool = False) -> None:
    """Only a log that a program reads has a line for each request."""
    levels = {
        log.name: logging.INFO,
        _access.name: logging.INFO if as_json else logging.ERROR,
        "uvicorn.error": logging.ERROR,
    }
    send_logs(say, levels, as_json=as_json)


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
