"""Read times as people and spreadsheets write them."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Literal

# Which comes first in a date such as 01/02/2026. Empty if nothing tells.
Order = Literal["day", "month", ""]

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_NUMBERS = re.compile(r"(\d{1,2})([/.-])(\d{1,2})\2(\d{4}|\d\d)\b")
_YEAR_FIRST = re.compile(r"(\d{4})[/.-](\d{1,2})[/.-](\d{1,2})")
_WORDS = re.compile(
    r"(?:[a-z]{3,9},? )??(?:(\d{1,2})[ .-]+([a-z]{3})[a-z]*|([a-z]{3})[a-z]*\.? (\d{1,2}))"
    r"[ ,.-]+(\d{4}|\d\d)\b"
)
_CLOCK = re.compile(
    r"(?:[t, ]+(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?(?:([ap])\.?m\.?)?)?"
    r" ?(?:z|utc|gmt)? ?(?:([+-])(\d\d):?(\d\d)?)?"
)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)


class AmbiguousError(ValueError):
    """Its day could be its month."""


def order_of(texts: Iterable[str]) -> Order:
    """One date such as 13/02/2026 tells for all. With dots, the day is always first."""
    signs: set[Order] = set()
    for found in filter(None, map(_NUMBERS.match, texts)):
        if int(found[1]) > 12 or int(found[3]) > 12 or found[2] == ".":
            signs.add("month" if int(found[3]) > 12 else "day")
    return signs.pop() if len(signs) == 1 else ""


def time_of(text: str, order: Order) -> str:
    """In ISO 8601 and UTC, which is also the zone of a time that has none. Raises ValueError."""
    try:
        return (
            _read(" ".join(text.lower().split()), order).astimezone(UTC).isoformat("T", "seconds")
        )
    except (OverflowError, OSError):
        raise ValueError(text) from None


def _read(text: str, order: Order) -> datetime:
    if re.fullmatch(r"\d{5}([.,]\d+)?", text):
        seconds = round(float(text.replace(",", ".")) * 86_400)
        return _SPREADSHEET_EPOCH + timedelta(seconds=seconds)
    if re.fullmatch(r"\d{10}(\d{3}|\.\d+)?", text):
        return datetime.fromtimestamp(int(text[:10]), UTC)
    if found := _YEAR_FIRST.match(text):
        year, month, day = map(int, found.groups())
    elif found := _NUMBERS.match(text):
        day, month, year = int(found[1]), int(found[3]), int(found[4])
        if not order and day != month and max(day, month) <= 12:
            raise AmbiguousError(text)
        if order == "month" or (not order and month > 12):
            day, month = month, day
    elif found := _WORDS.match(text):
        day, year = int(found[1] or found[4]), int(found[5])
        month = _MONTHS.index(found[2] or found[3]) + 1
    else:
        time = datetime.fromisoformat(text.upper())
        return time if time.tzinfo else time.replace(tzinfo=UTC)
    if not (clock := _CLOCK.fullmatch(text, found.end())):
        raise ValueError(text)
    hour, minute, second, hours, minutes = (int(clock[n] or 0) for n in (1, 2, 3, 6, 7))
    hour = hour % 12 + 12 * (clock[4] == "p") if clock[4] else hour
    ahead = timedelta(hours=hours, minutes=minutes) * (-1 if clock[5] == "-" else 1)
    year += 2000 * (year < 100)
    return datetime(year, month, day, hour, minute, second, tzinfo=UTC) - ahead
