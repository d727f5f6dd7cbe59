"""Work out what each table should look like, from what was seen of it before the damage.

A first scan often comes after the damage, and then shows what is wrong rather than what is right.
So a sighting counts as evidence only if something has broken since it was made.
"""

from collections.abc import Collection
from typing import Literal

from lineal.graph.order import units
from lineal.model.assets import Column
from lineal.recover.estate import Estate
from lineal.recover.scope import Scope

Emptiness = Literal["expected", "warn", "fail"]


class Expectations:
    def __init__(self, estate: Estate, scope: Scope, may_be_empty: Collection[str]) -> None:
        self._estate, self._scope, self._may_be_empty = estate, scope, may_be_empty
        changed = [id for id in scope.roles if self._has_changed(id)]
        # The last time at which something that is broken now was still whole.
        self._before = max((estate.sightings[id].last_whole for id in changed), default="")
        self._recoded: set[str] = set()
        self.emptiness: dict[str, Emptiness] = {}
        for id in (id for unit in units(scope.parents) for id in unit):
            if estate.is_recoded(id) or self._recoded.intersection(scope.parents[id]):
                self._recoded.add(id)
            self.emptiness[id] = self._emptiness(id)

    def columns(self, id: str) -> tuple[tuple[Column, ...], bool]:
        """The columns that it should have, and whether to lack one is a failure."""
        seen = self._estate.sightings.get(id)
        if seen is None:
            # Documentation often names columns that are long gone.
            return self._estate.assets[id].columns, False
        is_earlier = self._has_changed(id) or seen.last_whole <= self._before
        predates = is_earlier or self._estate.healthy(id) is not None
        return seen.columns, predates and id not in self._recoded

    def lost_rows(self, id: str) -> int:
        """How many rows a table had, if it has lost them all."""
        seen = self._estate.sightings.get(id)
        return seen.rows if seen and self._estate.presence(id) in ("missing", "emptied") else 0

    def _has_changed(self, id: str) -> bool:
        seen, state = self._estate.sightings.get(id), self._estate.states.get(id)
        if seen is None:
            return False
        lost_column = state is not None and state.columns and set(seen.columns) - set(state.columns)
        return bool(lost_column) or self._estate.presence(id) in ("missing", "emptied", "broken")

    def _emptiness(self, id: str) -> Emptiness:
        estate, role = self._estate, self._scope.roles[id]
        seen, presence = estate.sightings.get(id), estate.presence(id)
        if id in self._may_be_empty or estate.assets[id].may_be_empty:
            return "expected"
        if (found := estate.healthy(id)) and found[1].rows == 0:
            return "expected"
        if presence == "present" or (seen is not None and seen.had_rows):
            return "fail"
        if seen is not None and seen.had_rows is False and seen.first_seen <= self._before:
            return "fail" if role == "damaged" and presence == "empty" else "expected"
        # Empty before the rebuild and after it, from inputs that passed: nothing is lost.
        if role == "downstream" and presence == "empty":
            return "warn"
        parents = self._scope.parents[id]
        return "warn" if any(self.emptiness.get(p, "fail") != "fail" for p in parents) else "fail"
