"""A cube, and which of its measures and levels a piece of MDX uses."""

import re
from dataclasses import dataclass, field

from lineal.model.assets import Asset
from lineal.model.names import Name, fold
from lineal.sources.draft import Use

MEASURES = "measures"

_BRACKETED = r"\[(?:[^\]]|\]\]){0,1000}+\]"
_SEGMENT = re.compile(rf"&?{_BRACKETED}|[^\W\d]\w*")
_TOKEN = re.compile(
    rf"/\*.*?(?:\*/|\Z)|(?://|--)[^\n]*|\$\{{[^{{}}]*\}}|"
    rf"((?:{_SEGMENT.pattern})(?:\s*\.\s*(?:{_SEGMENT.pattern}))*+)",
    re.S,
)


@dataclass(slots=True)
class Cube:
    """A measure's column has its name, and a level's is `Dimension.Level`."""

    asset: Asset
    name: str
    columns: dict[str, list[Use]] = field(default_factory=dict)
    lines: dict[str, int] = field(default_factory=dict)
    # The columns behind each name that MDX may use, in lower case: a level, a hierarchy, a set.
    names: dict[Name, list[str]] = field(default_factory=dict)
    measures: list[str] = field(default_factory=list)
    # The columns of each dimension, by its name.
    dimensions: dict[str, list[str]] = field(default_factory=dict)
    default: str = ""

    def add_measure(self, name: str, uses: list[Use], line: int) -> None:
        self.measures.append(name)
        self._add(name, uses, line, (MEASURES, name), (name,))

    def add_level(
        self, dimension: str, hierarchy: str, level: str, uses: list[Use], line: int
    ) -> None:
        own = () if hierarchy in ("", dimension) else (hierarchy,)
        column, dotted = ".".join((dimension, *own, level)), ".".join((dimension, *own))
        wholes = [(dimension,), (dotted,), (dimension, hierarchy or dimension), own]
        self.dimensions.setdefault(dimension, []).append(column)
        self._add(column, uses, line, *wholes, *((*whole, level) for whole in wholes))

    def take_dimension(self, base: "Cube", dimension: str, line: int) -> None:
        for column in base.dimensions.get(dimension, ()):
            names = (name for name, columns in base.names.items() if column in columns)
            self._add(column, [Use(base.asset.id, column)], line, *names)

    def _add(self, column: str, uses: list[Use], line: int, *names: Name) -> None:
        self.columns.setdefault(column, []).extend(uses)
        self.lines.setdefault(column, line)
        for name in dict.fromkeys(filter(None, map(fold, names))):
            self.names.setdefault(name, []).append(column)

    def columns_at(self, name: Name) -> list[str]:
        """A member may be at any level of its hierarchy."""
        name = fold(name)
        if name[0] == MEASURES and name[1:] in ((), ("members",), ("allmembers",)):
            return self.measures
        starts = (name[:length] for length in range(min(len(name), 3), 0, -1))
        return next((self.names[start] for start in starts if start in self.names), [])

    def columns_in(self, mdx: str) -> list[str]:
        found = (column for name in names_in(mdx) for column in self.columns_at(name))
        return list(dict.fromkeys(found))


def names_in(mdx: str) -> list[Name]:
    """Also those in strings, which is where formulas and members are often written."""
    return [
        tuple(
            part.lstrip("&")[1:-1].replace("]]", "]") if part[-1] == "]" else part
            for part in _SEGMENT.findall(token[1])
        )
        for token in _TOKEN.finditer(mdx)
        if token[1]
    ]


def cube_in(mdx: str) -> str:
    """The name after the last FROM, which is that of the innermost query."""
    names = names_in(mdx)
    places = [place for place, name in enumerate(names[:-1]) if fold(name) == ("from",)]
    return names[places[-1] + 1][-1] if places else ""
