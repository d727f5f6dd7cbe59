"""What one run of a file was found to do."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from lineal.model.names import Name
from lineal.sql.steps import Step

# Of a table in a database that the code does not name.
ELSEWHERE = "?"


class Place(NamedTuple):
    """A `path` is as Spark takes it, and a `file` as Python does. `system` is another database."""

    kind: Literal["table", "path", "file", "topic"]
    parts: Name
    system: str = ""


class Spot(NamedTuple):
    file: str
    line: int


class Site(NamedTuple):
    """Where something happens, and on whose behalf."""

    spot: Spot
    # The files whose top level is running, outermost first, each at its own innermost line.
    runners: tuple[Spot, ...]
    # Those of them that have globals and widgets of their own.
    roots: tuple[Spot, ...]


class Access(NamedTuple):
    """To `use` a table is to need it, though no rows are read: OPTIMIZE, DESCRIBE, GRANT."""

    verb: Literal["read", "write", "use"]
    place: Place
    site: Site
    # "table" or "view", if this makes it.
    makes: str = ""


class Flow(NamedTuple):
    source: Place
    target: Place
    site: Site
    # Its place among the trace's steps, if SQL alone moves the data.
    step: int | None = None


class Remark(NamedTuple):
    code: str
    message: str
    site: Site
    # The name that it is about.
    about: str = ""


class Statement(NamedTuple):
    """A step for column lineage. Unless `in_place`, its lines are not those of the file."""

    step: Step
    site: Site
    in_place: bool = False


@dataclass(slots=True)
class Trace:
    # Dictionaries, as sets that keep their order.
    accesses: dict[Access, None] = field(default_factory=dict)
    flows: dict[Flow, None] = field(default_factory=dict)
    findings: dict[Remark, None] = field(default_factory=dict)
    failures: dict[Remark, None] = field(default_factory=dict)
    # Each file that is imported, run or opened, and where.
    uses: dict[tuple[str, Spot], None] = field(default_factory=dict)
    statements: list[Statement] = field(default_factory=list)
    # The views of a pipeline, which code may read before they are declared.
    views: dict[Name, frozenset[Place]] = field(default_factory=dict)
    # All that a pipeline declares.
    datasets: set[Name] = field(default_factory=set)
    # The folder under which each schema keeps its tables, by its name in lower case.
    schemas: dict[str, str] = field(default_factory=dict)
    # Where a read or a write has a name that is not known.
    misses: set[tuple[str, Site]] = field(default_factory=set)
    # Whether each SQL cell was parsed to its end.
    cells: dict[Spot, bool] = field(default_factory=dict)
