"""Small phrases that messages share."""

from collections.abc import Sequence


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some(names: Sequence[str], most: int = 5) -> str:
    """The first few names, and how many more there are."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def span(seconds: float) -> str:
    """A length of time, in the largest unit of which it has two."""
    for unit, size in (("day", 86_400), ("hour", 3_600), ("minute", 60)):
        if seconds >= 2 * size:
            return count(round(seconds / size), unit)
    return (
        f"{seconds:.1f} seconds"
        if seconds % 1 > 0 and seconds < 10
        else count(round(seconds), "second")
    )
