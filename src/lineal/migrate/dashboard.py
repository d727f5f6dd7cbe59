"""Choose what the console lists of a migration, and what it draws beside the list."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from lineal.model.migration import Migrant, Migration

List = Literal["order", "chain", "waited", "orphans"]
# The listed assets; one of them, with what it needs and what needs it; or the critical chain.
Subject = Literal["listed", "near", "chain"]

# More cards than this say nothing in half a window.
_MOST_DRAWN = 120
_OF_A_SIDE, _OF_A_CHAIN = 20, 40


@dataclass(frozen=True, slots=True)
class Picture:
    of: Subject
    assets: Sequence[Migrant]
    left_out: int = 0


def listed(migration: Migration, list: List) -> Sequence[Migrant]:
    if list == "waited":
        return migration.most_waited_on
    if list == "orphans":
        return [one for one in migration.assets if one.orphan]
    if list == "chain":
        ids = {one.id for one in migration.assets}
        return [one for one in migration.critical_chain if one.id in ids]
    return migration.assets


def picture(whole: Migration, rows: Sequence[Migrant], selected: str | None) -> Picture:
    """Neighbours are drawn whatever the filter, since it is others' assets that hold one up."""
    chosen = next((one for one in whole.assets if one.id == selected), None)
    if chosen:
        needs = set(chosen.needs)
        above = [one for one in whole.assets if one.id in needs]
        below = [one for one in whole.assets if chosen.id in one.needs and one.id not in needs]
        near = [*above[-_OF_A_SIDE:], chosen, *below[:_OF_A_SIDE]]
        return Picture("near", near, len(above) + len(below) + 1 - len(near))
    if len(rows) <= _MOST_DRAWN:
        return Picture("listed", rows)
    chain = whole.critical_chain
    return Picture("chain", chain[:_OF_A_CHAIN], len(chain[_OF_A_CHAIN:]))
