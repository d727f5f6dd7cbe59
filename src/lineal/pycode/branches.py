"""Take every arm of a branch that cannot be decided, and join what they leave.

A joined value remembers under which decisions each option arose. So a catalog and a schema that
one `if` chose together make two names, and not four.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import count
from typing import Any, TypeVar

from lineal.model.names import shared_start
from lineal.pycode.holes import HOLES
from lineal.pycode.launches import HOLE
from lineal.pycode.values import (
    MISSING,
    NONE,
    SCALARS,
    Either,
    External,
    Guard,
    Handle,
    Instance,
    Method,
    Names,
    Sources,
    Unknown,
    Value,
)

T = TypeVar("T")
Arm = tuple[Guard, Callable[[], T]]
MOST_OPTIONS = 64
_Journal = dict[tuple[int, Any], tuple[Names, Value]]


class Branches:
    def __init__(self) -> None:
        # The decisions that lead to the code that is being read.
        self.path: Guard = NONE
        # Inside an arm, what each changed name held before it.
        self.journal: _Journal | None = None
        self.steps = 0
        self._numbers = count(1)
        self._decisions: dict[tuple[int, Any], tuple[int, Value]] = {}
        # Lists and dictionaries that may hold fewer items than they show, or more. By id.
        self._doubted: dict[int, Value] = {}
        # What only some arms set: its holder, its value, and the decisions that leave it unset.
        self._absences: dict[tuple[int, Any], tuple[Names, Value, Guard]] = {}

    def store(self, names: Names, name: Any, value: Value) -> None:
        if self.journal is not None and (id(names), name) not in self.journal:
            self.journal[id(names), name] = names, names.get(name, MISSING)
        names[name] = value

    def doubt(self, container: T) -> T:
        self._doubted[id(container)] = container
        return container

    def is_doubted(self, container: Value) -> bool:
        return id(container) in self._doubted

    def absence(self, names: Names, name: Any) -> Guard | None:
        """The decisions under which a name that is there would not be. None, if it is sure."""
        _, value, guard = self._absences.get((id(names), name), (names, MISSING, NONE))
        is_open = value is names.get(name) and not any(-number in self.path for number in guard)
        return guard if is_open else None

    def decision(self, about: Value = None, question: Any = None) -> int:
        """The same question about the same object is decided alike each time."""
        if about is None:
            return next(self._numbers)
        key = id(about), question
        if key not in self._decisions:
            self._decisions[key] = next(self._numbers), about
        return self._decisions[key][0]

    def fork(
        self,
        arms: Sequence[Arm[T]],
        keeps: Callable[[T, Names], bool] = lambda _result, _names: True,
    ) -> list[T]:
        """`keeps` tells whether what an arm did to some names counts after it."""
        outer, path = self.journal, self.path
        results, left, before = [], [], _Journal()
        for guard, run in arms:
            journal = self.journal = _Journal()
            self.path = path | guard
            try:
                results.append(run())
            finally:
                self.journal, self.path = outer, path
                left.append(
                    {key: names.get(key[1], MISSING) for key, (names, _) in journal.items()}
                )
                for (_, name), (names, old) in journal.items():
                    if old is MISSING:
                        names.pop(name, None)
                    else:
                        names[name] = old
            before |= journal
        self.steps += len(before) + len(arms)
        for key, (names, old) in before.items():
            options = [
                (guard, changes.get(key, old))
                for (guard, _), result, changes in zip(arms, results, left, strict=True)
                if keeps(result, names)
            ]
            if (joined := self.either(options)) is not MISSING:
                self.store(names, key[1], joined)
                if old is MISSING:
                    self._note_absence(names, key, options)
        return results

    def _note_absence(
        self, names: Names, key: tuple[int, Any], arms: list[tuple[Guard, Value]]
    ) -> None:
        inner = self._absences.pop(key, (names, MISSING, NONE))[1]
        if guards := [guard for guard, value in arms if value is MISSING or value is inner]:
            self._absences[key] = names, names[key[1]], frozenset.intersection(*guards)

    def choose(self, arms: Sequence[Arm[Value]]) -> Value:
        return self.either(zip((guard for guard, _ in arms), self.fork(arms), strict=True))

    def one_of(self, values: Sequence[Value], about: Value, questions: Sequence[Any]) -> Value:
        """The value whose question about `about` is the one that is answered with yes."""
        if not 0 < len(values) <= MOST_OPTIONS:
            return Unknown("", self.sources(values))
        numbers = [self.decision(about, question) for question in questions]
        guards = (frozenset(n if n == own else -n for n in numbers) for own in numbers)
        return self.either(zip(guards, values, strict=True))

    def options(self, value: Value, given: Guard = NONE) -> list[tuple[Guard, Value]]:
        """Those that can be so here."""
        if type(value) is not Either:
            return [(NONE, value)]
        path = self.path | given
        found = [one for one in value.options if not any(-number in path for number in one[0])]
        return found or ([] if given else value.options)

    def given(self, value: Value) -> Value:
        """None is what is left when nothing was found, and is no part of a name."""
        if type(value) is not Either or all(one is not None for _, one in value.options):
            return value
        found = self.either(one for one in self.options(value) if one[1] is not None)
        return None if found is MISSING else found

    def spread(self, values: Sequence[Value], run: Callable[..., Value]) -> Value:
        """Call `run` with each combination of options that can occur together."""
        if not any(type(value) is Either for value in values):
            return run(*values)
        rows: list[tuple[Guard, tuple[Value, ...]]] = [(NONE, ())]
        for value in values:
            more = [
                (guard | own, (*row, option))
                for guard, row in rows
                for own, option in self.options(value, guard)
            ]
            if not 0 < len(more) <= MOST_OPTIONS:
                blurred = self._blurred([option for _, option in self.options(value)])
                more = [(guard, (*row, blurred)) for guard, row in rows]
            rows = more
        if len(rows) == 1:
            return run(*rows[0][1])
        return self.choose([(guard, _applied(run, row)) for guard, row in rows])

    def either(self, options: Iterable[tuple[Guard, Value]]) -> Value:
        found: dict[Any, tuple[Guard, Value]] = {}
        for outer, value in options:
            for own, option in value.options if type(value) is Either else ((NONE, value),):
                guard = outer | own
                if option is not MISSING and not any(-number in outer for number in own):
                    key = _key(option)
                    found[key] = (
                        _united(found[key], guard, option) if key in found else (guard, option)
                    )
        kept = list(found.values())
        # Code that asks for a widget and has something else in hand does not need the widget.
        kept = [one for one in kept if not (type(one[1]) is Unknown and one[1].absent)] or kept
        if len(kept) > MOST_OPTIONS:
            return self._blurred([option for _, option in kept])
        return Either(kept) if kept[1:] else kept[0][1] if kept else MISSING

    def sources(self, value: Value, depth: int = 4, seen: set[Any] | None = None) -> Sources:
        """The places whose rows are anywhere in it."""
        kind = type(value)
        if kind is Unknown or kind is Handle:
            return value.sources  # type: ignore[no-any-return]
        if kind is Either:
            value = [option for _, option in self.options(value)]
        elif kind is Method:
            value = [value.receiver]
        elif kind is dict or kind is Instance:
            value = (value if kind is dict else value.names).values()
        elif kind is not list and kind is not tuple:
            return NONE
        found: Sources = NONE
        self.steps += len(value) // 8
        for item in value if depth else ():
            if isinstance(item, SCALARS):
                continue
            if type(item) is not Unknown:
                # One container may be in another many times over, or in itself.
                seen = set() if seen is None else seen
                if (id(item), depth) in seen:
                    continue
                seen.add((id(item), depth))
            if more := self.sources(item, depth - 1, seen):
                found = found | more if found else more
        return found

    def _blurred(self, values: list[Value]) -> Value:
        """One value for too many. Of texts, it keeps what they begin and end with."""
        if not all(isinstance(value, str) for value in values):
            return Unknown("", self.sources(values))
        start = _common(values)
        end = _common([value[len(start) :][::-1] for value in values])[::-1]
        return start + HOLE * (not HOLES.match(start[-1:])) + end


def _common(texts: list[str]) -> str:
    return texts[0][: shared_start(min(texts), max(texts))]


def _applied(run: Callable[..., Value], row: tuple[Value, ...]) -> Callable[[], Value]:
    return lambda: run(*row)


def _united(first: tuple[Guard, Value], guard: Guard, value: Value) -> tuple[Guard, Value]:
    if type(value) is Unknown and value is not first[1]:
        value = replace(value, decision=0)  # What was decided of one does not hold of both.
    return first[0] & guard, value


def _key(value: Value) -> Any:
    if isinstance(value, (*SCALARS, External)):
        return type(value), value
    if type(value) is Unknown:
        return value.sources, value.relation, value.absent
    return id(value)
