"""The tables, files and variables that one step reads."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from lineal.model.assets import Schema
from lineal.model.names import Name, fold
from lineal.sql.columns.flows import CONSTANT, Flow, Place, Relation, Rest, Stored, either
from lineal.sql.columns.queries import value_of
from lineal.sql.habits import habits_of
from lineal.sql.outline.parts import File
from lineal.sql.scripts import Script
from lineal.sql.steps import Step

# A lasting table is known by its schema. One that lineage passes through has its columns' flows.
State = Schema | Relation
UNKNOWN = Schema()


class Outside(NamedTuple):
    """What is known apart from the scripts. A schema with no columns says that nothing is."""

    table: Callable[[Name], Schema]
    # By its path as written, and the script that names it.
    file: Callable[[str, str], Schema] = lambda _path, _script: UNKNOWN


class Inputs:
    """`states` has the step's tables and variables, and its target as it was before."""

    def __init__(
        self, script: Script, step: Step, states: Mapping[Name, State], outside: Outside
    ) -> None:
        self.habits, self.outside = habits_of(script.dialect), outside
        self.before = states.get(step.target, UNKNOWN)
        self._script, self._step, self._states = script.file, step, states
        self._relations: dict[Place, Relation] = {}

    def variables(self) -> dict[str, Flow]:
        return {
            name[0]: value_of(state) if isinstance(state, Relation) else CONSTANT
            for name, state in self._states.items()
            if name[0][:1] == "@"
        }

    def table(self, written: Name) -> tuple[Name, Relation]:
        """With the name that qualifies its columns: in full, unless it is known by another."""
        name, target = self._step.names.get(written), self._step.target
        if name is None and written[-1:] != target[-1:]:  # One of the database's own.
            return written, Relation([], [], rests=[Rest(None)])
        full = name or target
        is_renamed = fold(full[-1:]) != fold(written[-1:])
        return written if is_renamed else full, self.relation(full)

    def relation(self, place: Place) -> Relation:
        if place not in self._relations:
            self.define(
                place, UNKNOWN if isinstance(place, str) else self._states.get(place, UNKNOWN)
            )
        return self._relations[place]

    def define(self, place: Place, state: State) -> None:
        relation = state if isinstance(state, Relation) else Stored(place, state, self.habits.shown)
        self._relations[place] = relation

    def file(self, file: File) -> Relation:
        for path in (path for path in file.paths if path not in self._relations):
            if file.columns:
                self.define(path, Schema(file.columns, (None,) * len(file.columns), True))
            else:
                self.define(path, self.outside.file(path, self._script) if file.plain else UNKNOWN)
        first, *others = every = [self._relations[path] for path in file.paths]
        if not others:
            return first
        flows = [either(filter(None, (one.find(name) for one in every))) for name in first.names]
        unlisted = either(rest.everything for one in others for rest in one.rests)
        return Relation(first.names, flows, unlisted, first.rests)

    def count_unlisted(self) -> int:
        """How many of those that were asked for have columns that are not known."""
        return sum(isinstance(one, Stored) and bool(one.rests) for one in self._relations.values())

    def unseen(self) -> list[Relation]:
        """Those that the statement reads in some way that its outline does not show."""
        tables = (name for name in self._step.names.values() if name[0][:1] != "@")
        places: list[Place] = [*tables, *self._step.files]
        return [self.relation(place) for place in places if place not in self._relations]
