"""Content hashes and times, in the one form that everything stored uses."""

import hashlib
import json
from datetime import UTC, datetime, timedelta

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_CANONICAL = json.JSONEncoder(sort_keys=True, separators=(",", ":"), default=str)


def canonical(value: object) -> str:
    """JSON that is the same text for the same value."""
    return _CANONICAL.encode(value)


def digest(*values: object) -> str:
    return hashlib.sha256(canonical(values).encode()).hexdigest()


def now() -> str:
    """UTC, at a fixed width, so that times sort as text."""
    return datetime.now(UTC).isoformat(timespec="microseconds")


def stamp_of(micros: int) -> str:
    """Microseconds since 1970 as `now` writes them, or the nearest time that has a date."""
    held = min(max(micros, -62_135_596_800_000_000), 253_402_300_799_999_999)
    return (EPOCH + timedelta(microseconds=held)).isoformat(timespec="microseconds")


def age(stamp: str) -> float:
    """Seconds since then. A time with no zone is in UTC."""
    then = datetime.fromisoformat(stamp)
    return (datetime.now(UTC) - (then if then.tzinfo else then.replace(tzinfo=UTC))).total_seconds()
