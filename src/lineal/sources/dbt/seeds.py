"""Read the names of a seed's columns, as dbt does."""

import csv
from pathlib import Path


def header_of(file: Path, delimiter: str) -> tuple[str, ...]:
    """Empty if it cannot be read."""
    try:
        with file.open(encoding="utf-8-sig", newline="") as text:
            return tuple(name.strip() for name in next(csv.reader(text, delimiter=delimiter), ()))
    except (OSError, UnicodeError, TypeError, csv.Error):
        return ()
