"""Write a CSV table that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence

_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")


def sheet(header: Sequence[str], rows: Iterable[Mapping[str, object]]) -> str:
    text = io.StringIO()
    table = csv.DictWriter(text, header)
    table.writeheader()
    table.writerows({name: _cell(value) for name, value in row.items()} for row in rows)
    written = text.getvalue()
    # Without the mark, Excel takes UTF-8 for the machine's own code page.
    return written if written.isascii() else f"\ufeff{written}"


def _cell(value: object) -> object:
    """A spreadsheet would run what looks like a formula, unless an apostrophe leads it."""
    if not isinstance(value, str):
        return value
    text = _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), value)
    return f"'{text}" if _FORMULA.match(text) else text
