"""What an expression can stand for. Known text, numbers and containers are Python's own."""

import ast
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from lineal.model.names import Name
from lineal.pycode.holes import has_hole, hole
from lineal.pycode.trace import Place

Value = Any
Names = dict[Any, Value]
# Decisions that all hold. Each is a number, and its negative is the opposite decision.
Guard = frozenset[int]
Sources = frozenset[Place]

NONE: frozenset[Any] = frozenset()
MISSING: Value = object()
# What a call that ends the program gives.
EXIT: Value = object()
SCALARS = (str, int, float, type(None))
LONGEST_TEXT = 1 << 20
LONGEST_LIST = 10_000
_LONGEST_PATH = 4096


class Default(str):
    """A value that whoever starts the code may replace. It makes names, but decides no branch."""

    label: str

    def __new__(cls, text: str, label: str) -> "Default":
        made = super().__new__(cls, text)
        made.label = label
        return made


class DefaultNumber(int):
    """The same, once it has been read as a number."""


@dataclass(eq=False, slots=True)
class Unknown:
    """Anything at all. A DataFrame is one of these, with the places that its rows come from."""

    label: str = ""
    sources: Sources = NONE
    # The table or the SQL statement whose very columns it has.
    relation: Name = ()
    # To ask for it raises an error, unless someone supplies it.
    absent: bool = False
    # The decision that it is true, once something has asked.
    decision: int = 0


@dataclass(eq=False, slots=True)
class Either:
    """One of several values, after branches have met."""

    options: list[tuple[Guard, Value]]


@dataclass(frozen=True, slots=True)
class External:
    """A module, class or function that is not among the files, by its dotted name."""

    name: str


@dataclass(eq=False, slots=True)
class Handle:
    """An object of a library's that Lineal knows, such as a reader with its options."""

    kind: str
    state: Names = field(default_factory=dict)
    sources: Sources = NONE


@dataclass(eq=False, slots=True)
class Method:
    receiver: Value
    name: str


@dataclass(eq=False, slots=True)
class Scope:
    names: Names
    parent: "Scope | None" = None
    # Where each `global` or `nonlocal` name lives.
    outer: dict[str, Names] = field(default_factory=dict)

    @property
    def globals(self) -> Names:
        return self.parent.globals if self.parent else self.names

    def find(self, name: str) -> Value:
        scope: Scope | None = self
        while scope is not None:
            if name in (names := scope.outer.get(name, scope.names)):
                return names[name]
            scope = scope.parent
        return MISSING


@dataclass(eq=False, slots=True)
class Function:
    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
    scope: Scope
    file: str
    defaults: Names
    # "property", "staticmethod", "classmethod" or "contextmanager".
    mode: str = ""
    owner: "Class | None" = None
    # Those that `singledispatch` calls in its place.
    variants: "list[Function]" = field(default_factory=list)
    setter: "Function | None" = None


@dataclass(eq=False, slots=True)
class Partial:
    """A bound method too."""

    function: Value
    args: tuple[Value, ...]
    kwargs: Names = field(default_factory=dict)


@dataclass(eq=False, slots=True)
class Class:
    name: str
    names: Names = field(default_factory=dict)
    # Its ancestors among the files, nearest first, and the last names of its others.
    bases: "list[Class]" = field(default_factory=list)
    foreign: frozenset[str] = NONE
    fields: list[str] = field(default_factory=list)
    children: "list[Class]" = field(default_factory=list)

    def find(self, name: str, after: "Class | None" = None) -> Value:
        line = [self, *self.bases]
        line = line[line.index(after) + 1 :] if after in line else line
        return next((one.names[name] for one in line if name in one.names), MISSING)

    @property
    def is_enum(self) -> bool:
        return any(name.endswith("Enum") for name in self.foreign)


@dataclass(eq=False, slots=True)
class Instance:
    of: Class
    names: Names = field(default_factory=dict)


@dataclass(eq=False, slots=True)
class Module:
    path: str
    names: Names


def is_known(value: Value, depth: int = 4) -> bool:
    """Whether Python itself can be left to work with it."""
    if isinstance(value, str):
        return not has_hole(value)
    if isinstance(value, (list, tuple, dict)):
        items = (*value, *value.values()) if isinstance(value, dict) else value
        is_small = depth > 0 and len(items) <= 10**depth
        return is_small and all(is_known(item, depth - 1) for item in items)
    return isinstance(value, (*SCALARS, PurePosixPath))


def like(origin: Value, value: Value) -> Value:
    """What is read from a default decides no more than the default does."""
    if not isinstance(origin, (Default, DefaultNumber)):
        return value
    if type(value) is dict and type(origin) is Default:
        return {
            key: Default(one, str(key)) if type(one) is str else _undecided(one)
            for key, one in value.items()
        }
    return _undecided(value)


def _undecided(value: Value) -> Value:
    if type(value) is bool:
        return Unknown()
    return DefaultNumber(value) if type(value) is int else value


def as_path(*parts: Value) -> PurePosixPath:
    texts = [as_text(part) for part in parts]
    return PurePosixPath(*texts if sum(map(len, texts)) < _LONGEST_PATH else hole(""))


def as_text(value: Value) -> str:
    """What `str` gives, with a hole for what is not known."""
    if isinstance(value, str):
        return value
    if value is None:
        return hole("None")
    if isinstance(value, PurePosixPath) or is_known(value):
        return str(value)
    if isinstance(value, Instance) and value.of.foreign & {"str", "StrEnum"}:
        return as_text(value.names.get("value", MISSING))
    if isinstance(value, External):
        return hole(value.name.rpartition(".")[2])
    return hole(value.label if isinstance(value, Unknown) else "")
