"""What a table looked like in the warehouse: now, and when Lineal last saw it."""

from collections.abc import Sequence
from dataclasses import dataclass

from lineal.model.assets import Column
from lineal.model.words import count, some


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


@dataclass(frozen=True, slots=True)
class Shift:
    """A change in a table between two looks at it: in its columns, or else in its row count.

    `seen_in` is `warehouse`, `code`, `catalog` or `events`. It happened before `time`.
    """

    asset: str
    time: str
    seen_in: str
    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    # Each column, with its old type and its new one.
    retyped: tuple[tuple[str, str, str], ...] = ()
    rows: tuple[int, int] | None = None
    # When it was last seen as it had been, if that is known.
    after: str | None = None

    @property
    def columns(self) -> set[str]:
        """Those that it concerns, in lower case."""
        names = (*self.added, *self.removed, *(name for name, _, _ in self.retyped))
        return set(map(str.lower, names))

    def __str__(self) -> str:
        if self.rows:
            return f"from {self.rows[0]:,} to {count(self.rows[1], 'row')}"
        retyped = [f"{name} from {old} to {new}" for name, old, new in self.retyped]
        parts = {"removed": self.removed, "changed": retyped, "added": self.added}
        return "; ".join(f"{verb} {some(names)}" for verb, names in parts.items() if names)


def reshaped(
    asset: str, time: str, seen_in: str, old: Sequence[Column], new: Sequence[Column]
) -> Shift | None:
    """None if they are the same, but for order, case, or a type that one of them does not know."""
    before, after = ({one.name.lower(): one for one in side} for side in (old, new))
    added = tuple(one.name for key, one in after.items() if key not in before)
    removed = tuple(one.name for key, one in before.items() if key not in after)
    retyped = tuple(
        (one.name, was, one.type)
        for key, one in after.items()
        if one.type and key in before and (was := before[key].type)
        if was.lower() != one.type.lower()
    )
    is_changed = added or removed or retyped
    return Shift(asset, time, seen_in, added, removed, retyped) if is_changed else None


def is_odd_count(before: int, after: int) -> bool:
    """Tables grow, but seldom shrink by a tenth, or double."""
    return bool(before) and (after < 0.9 * before or after >= 2 * before)
