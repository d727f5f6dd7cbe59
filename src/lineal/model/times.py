"""Read the times, and the lengths of time, that people type."""

import re
from datetime import UTC, datetime, timedelta

from lineal.model.errors import InputError

_SPAN = re.compile(r"\s*(\d+(?:\.\d+)?)\s*([a-z]*)\s*", re.I)
_UNITS = {
    word: size
    for size, words in {
        0.001: "ms",
        1: "s sec secs second seconds",
        60: "m min mins minute minutes",
        3_600: "h hr hrs hour hours",
        86_400: "d day days",
        604_800: "w week weeks",
    }.items()
    for word in words.split()
} | {"": 1}
_LONGEST = 10 * 365 * 86_400


def seconds_in(text: str) -> float | None:
    """Of a length of time such as `90s` or `2h`; None if it is none."""
    found = _SPAN.fullmatch(text)
    size = _UNITS.get(found[2].lower()) if found else None
    return float(found[1]) * size if found and size and float(found[1]) * size <= _LONGEST else None


def moment(given: str | datetime) -> datetime:
    """A time with no zone is local, as the times that Lineal shows are."""
    try:
        if isinstance(given, str):
            text = given.strip().removesuffix("ago")
            seconds = None if text[-1:].isdigit() else seconds_in(text)
            if seconds is not None:
                return datetime.now().astimezone() - timedelta(seconds=seconds)
            given = datetime.fromisoformat(re.sub(r"(?i)\s*(UTC|Z)$", "+00:00", text))
        given.astimezone(UTC)  # It may be at the calendar's end.
        return given if given.tzinfo else given.astimezone()
    except (ValueError, OverflowError):
        hint = "Write 2026-03-01, '2026-03-01 14:30', 2026-03-01T13:30Z, or an age such as 6h."
        raise InputError(f"{given} is not a time.", hint) from None


def stamp_at(given: str | datetime | None) -> str | None:
    """A `moment`, as stored times are written."""
    if given is None:
        return None
    return moment(given).astimezone(UTC).isoformat(timespec="microseconds")
