"""What a database says that it holds, whichever way it was asked."""

from dataclasses import dataclass, field

from lineal.model.assets import Column
from lineal.model.names import Name
from lineal.sources.database.places import Place


@dataclass(frozen=True, slots=True)
class ForeignKey:
    columns: tuple[str, ...]
    table: Name
    referred: tuple[str, ...]


@dataclass(slots=True)
class Relation:
    """A table or a view. Its name, and the others here, are in full."""

    name: Name
    is_view: bool = False
    columns: list[Column] = field(default_factory=list)
    comment: str = ""
    # By column.
    comments: dict[str, str] = field(default_factory=dict)
    keys: list[ForeignKey] = field(default_factory=list)
    # A view's query, or its CREATE.
    sql: str = ""
    # Tables that the database says it is made from, and storage paths that hold its rows.
    needs: list[Name] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    # They are not listed, and what reads one is taken to read this.
    partitions: list[Name] = field(default_factory=list)
    tags: tuple[str, ...] = ()
    column_tags: tuple[tuple[str, str], ...] = ()
    owners: tuple[str, ...] = ()
    url: str = ""


@dataclass(slots=True)
class Catalog:
    place: Place
    # Each with its database, so that an empty one is there too.
    schemas: list[Name] = field(default_factory=list)
    relations: list[Relation] = field(default_factory=list)
    # A sentence for each thing that could not be read.
    unread: list[str] = field(default_factory=list)
