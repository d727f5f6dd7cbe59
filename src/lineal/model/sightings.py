"""What a table looked like in the warehouse: now, and when Lineal last saw it."""

from dataclasses import dataclass

from lineal.model.assets import Column


@dataclass(frozen=True, slots=True)
class TableState:
    """A table or view that exists. `has_rows` is None when that could not be told."""

    is_view: bool
    columns: tuple[Column, ...]
    has_rows: bool | None
    # It is a view, and something it selects from is gone.
    broken: bool = False
    # Counted for a table, but not for a view.
    rows: int = 0


@dataclass(frozen=True, slots=True)
class Sighting:
    """The memory of a table, which outlives the table itself."""

    columns: tuple[Column, ...]
    # The fingerprint of its recipe when these columns were first seen.
    code: str
    # Whether it was ever seen with rows; None if that could never be told.
    had_rows: bool | None
    first_seen: str
    # The last time that it was no emptier than it had been.
    last_whole: str
    # How many rows it had when it last had any; 0 for a view.
    rows: int = 0


def updated(old: Sighting | None, state: TableState, code: str, now: str) -> Sighting:
    """The memory of a table, after seeing it in `state`."""
    if old is None:
        return Sighting(state.columns, code, state.has_rows, now, now, state.rows)
    emptied = old.had_rows and state.has_rows is False
    return Sighting(
        columns=state.columns,
        code=old.code if old.columns == state.columns else code,
        had_rows=old.had_rows if state.has_rows is None else old.had_rows or state.has_rows,
        first_seen=old.first_seen,
        last_whole=old.last_whole if emptied else now,
        rows=state.rows or old.rows,
    )
