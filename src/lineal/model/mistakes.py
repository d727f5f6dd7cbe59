"""Word the findings about code that cannot run, and know them again inside any source's message."""

import re

_NO_COLUMN = re.compile(r"There is no column (number \d+|.+?(?= in ))")
_UNEQUAL = re.compile(r"Columns are matched by position, but \d+ (?:is|are) given for \d+")


def no_column(name: str, where: str) -> str:
    return f"There is no column {name} in {where}."


def no_table(name: str) -> str:
    return f"There is no table {name}."


def no_position(number: int) -> str:
    return f"There is no column number {number}."


def unequal(given: int, wanted: int) -> str:
    verb = "is" if given == 1 else "are"
    return f"Columns are matched by position, but {given} {verb} given for {wanted}."


def missing_column(message: str) -> str | None:
    """In lower case."""
    found = _NO_COLUMN.search(message)
    return found[1].lower() if found else None


def is_mistake(message: str) -> bool:
    return bool(_NO_COLUMN.search(message) or _UNEQUAL.search(message))
