"""Content hashes and times, in the one form that everything stored uses."""

import hashlib
import json
from datetime import UTC, datetime, timedelta

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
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
    return (_EPOCH + timedelta(microseconds=held)).isoformat(timespec="microseconds")


def micros_of(stamp: str) -> int:
    """The inverse of `stamp_of`. A time with no zone is in UTC."""
    return (_time(stamp) - _EPOCH) // _MICROSECOND


def age(stamp: str) -> float:
    """Seconds since then. A time with no zone is in UTC."""
    return (datetime.now(UTC) - _time(stamp)).total_seconds()


def _time(stamp: str) -> datetime:
    time = datetime.fromisoformat(stamp)
    return time if time.tzinfo else time.replace(tzinfo=UTC)
