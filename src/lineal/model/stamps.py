"""Content hashes and times, in the one form that everything stored uses."""

import hashlib
import json
from datetime import UTC, datetime

_CANONICAL = json.JSONEncoder(sort_keys=True, separators=(",", ":"), default=str)


def canonical(value: object) -> str:
    """JSON that is the same text for the same value."""
    return _CANONICAL.encode(value)


def digest(*values: object) -> str:
    return hashlib.sha256(canonical(values).encode()).hexdigest()


def now() -> str:
    """UTC, at a fixed width, so that times sort as text."""
    return datetime.now(UTC).isoformat(timespec="microseconds")


def age(stamp: str) -> float:
    """Seconds since then. A time with no zone is in UTC."""
    then = datetime.fromisoformat(stamp)
    return (datetime.now(UTC) - (then if then.tzinfo else then.replace(tzinfo=UTC))).total_seconds()
