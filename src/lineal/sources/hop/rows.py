"""What is known of the rows on a hop: their fields, and the columns that each comes from."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from lineal.model.assets import Traced, weakest
from lineal.sources.hop.diagrams import Box

_MOST_STEPS = 16


class Source(NamedTuple):
    dataset: str
    column: str
    is_direct: bool = True


# The boxes that a value has passed, each with what it did to the value.
Trail = tuple[tuple[Box, str], ...]
Sources = Mapping[Source, Trail]


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    sources: Sources = field(default_factory=dict)
    # Its value, if all rows share one, with `{name}` for each part that they do not.
    text: str | None = None
    # It is a JSON or XML document as it was read, so a path in it is a column of its source.
    is_document: bool = False


@dataclass(slots=True)
class Row:
    # By name in lower case, which is how Hop finds them.
    fields: dict[str, Field] = field(default_factory=dict)
    # The columns that decide which rows there are.
    shapers: dict[Source, Trail] = field(default_factory=dict)
    # Each dataset that has a part in them, and how well its columns were followed.
    datasets: dict[str, Traced] = field(default_factory=dict)
    # Datasets whose unlisted columns are fields too, as after `select *`.
    open: dict[str, Trail] = field(default_factory=dict)

    def put(self, one: Field) -> None:
        if one.name:
            self.fields[one.name.lower()] = one

    def add_beside(self, one: Field) -> None:
        """As Hop does, it numbers a field whose name is taken."""
        name, number = one.name, 0
        while name.lower() in self.fields:
            name = f"{one.name}_{(number := number + 1)}"
        self.put(replace(one, name=name))

    def draw_on(self, other: "Row") -> None:
        """Take all but the other's fields."""
        self.shapers = other.shapers | self.shapers
        for id, traced in other.datasets.items():
            self.datasets[id] = weakest(traced, self.datasets.get(id, traced))

    def doubt(self, datasets: Iterable[str] | None = None) -> None:
        """Any of their columns may be in any field."""
        self.datasets |= dict.fromkeys(self.datasets if datasets is None else datasets, "table")

    def through(self, box: Box) -> "Row":
        fields = {
            key: replace(one, sources=noted(one.sources, box)) if one.sources else one
            for key, one in self.fields.items()
        }
        open = {id: extended(trail, box) for id, trail in self.open.items()}
        return Row(fields, noted(self.shapers, box), dict(self.datasets), open)


def union(rows: Iterable[Row]) -> Row:
    """The rows of several hops, one after another."""
    merged = Row()
    for row in rows:
        merged.draw_on(row)
        merged.open |= row.open
        for key, one in row.fields.items():
            if other := merged.fields.get(key):
                text = one.text if one.text == other.text else None
                is_document = one.is_document and other.is_document
                one = Field(other.name, {**one.sources, **other.sources}, text, is_document)
            merged.fields[key] = one
    return merged


def extended(trail: Trail, box: Box, note: str = "") -> Trail:
    if trail and trail[-1][0] is box:
        earlier = trail[-1][1]
        notes = earlier if note in earlier else ", ".join(filter(None, (earlier, note)))
        return (*trail[:-1], (box, notes))
    return (*trail, (box, note))


def noted(sources: Sources, box: Box, note: str = "") -> dict[Source, Trail]:
    return {source: extended(trail, box, note) for source, trail in sources.items()}


def sources_of(fields: Iterable[Field]) -> dict[Source, Trail]:
    return {source: trail for one in fields for source, trail in one.sources.items()}


def indirect(sources: Sources) -> dict[Source, Trail]:
    return {source._replace(is_direct=False): trail for source, trail in sources.items()}


def told(trail: Trail) -> str:
    """A long one loses the boxes that did nothing to the value."""
    steps = [f"{box.name} ({note})" if note else box.name for box, note in trail]
    if len(steps) > _MOST_STEPS:
        middle = (step if note else "…" for step, (_, note) in zip(steps, trail, strict=True))
        kept = [steps[0], *list(middle)[1:-1], steps[-1]]
        steps = [s for s, last in zip(kept, ["", *kept], strict=False) if (s, last) != ("…", "…")]
    return " → ".join(steps)
