"""What one pipeline or workflow hands to another that it runs, and gets back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from lineal.model.assets import Asset, Schema
from lineal.sources.hop.diagrams import Diagram
from lineal.sources.hop.drawing import Drawing
from lineal.sources.hop.projects import Project
from lineal.sources.hop.rows import Row
from lineal.sources.hop.shelf import Shelf
from lineal.sources.hop.variables import Values, Variables


@dataclass(slots=True)
class Call:
    project: Project
    # The caller's variables, and the values that it gives to parameters.
    inherited: Variables
    passed: Values = field(default_factory=dict)
    # Whether a parameter takes the caller's value of the same name, in place of its default.
    passes_all: bool = True
    # The result rows of what ran before.
    result: Row | None = None
    # Rows for a mapping's input transforms, by name; under "" for any.
    inputs: Mapping[str, Row] = field(default_factory=dict)
    # Metadata to inject: by a transform's name, the value for each key.
    injected: Mapping[str, Mapping[str, str]] = field(default_factory=dict)


@dataclass(slots=True)
class Outcome:
    # The variables that it sets for what runs afterwards.
    variables: dict[str, str | None] = field(default_factory=dict)
    result: Row | None = None
    # The rows that leave each transform.
    rows: dict[str, Row] = field(default_factory=dict)
    # Those of its variables that last only to the end of the nearest workflow.
    local: set[str] = field(default_factory=set)

    def assign(self, name: str, value: str | None, *, is_local: bool) -> None:
        self.variables[name] = value
        self.local = self.local | {name} if is_local else self.local - {name}


class Reader(Protocol):
    """What a box needs of the whole scan."""

    shelf: Shelf
    drawing: Drawing
    schema: Callable[[Asset], Schema]

    def declared_as(self, kind: str, name: str) -> list[Diagram]: ...

    def run(self, diagram: Diagram, call: Call) -> Outcome: ...
