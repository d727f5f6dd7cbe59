"""What the graph is made of: assets, edges and findings, each with where it came from."""

from dataclasses import dataclass
from typing import Literal

from lineal.model.names import Ref

EdgeKind = Literal["feeds", "reads", "writes", "uses", "changed"]

RELATION_KINDS = frozenset({"table", "view"})


@dataclass(frozen=True, slots=True)
class Origin:
    """A file, relative to the workspace, or a URL; and a line where one is known."""

    file: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.file and self.line else self.file or ""


NOWHERE = Origin()


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    type: str | None = None


@dataclass(frozen=True, slots=True)
class Asset:
    """A table, a file, a dashboard: one source's view of it, or all of them merged.

    `kind` is empty when a source only mentions the asset and cannot tell.
    """

    ref: Ref
    name: str
    kind: str = ""
    origin: Origin = NOWHERE
    # The source makes this asset, rather than only reading or describing it.
    defined: bool = False
    # Other systems' names for it, such as dbt's unique id.
    aliases: tuple[Ref, ...] = ()
    owners: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    columns: tuple[Column, ...] = ()
    description: str = ""
    # As a bare name, it is known to be in the default schema.
    pinned: bool = False
    # It holds rows that nothing can make again. None: this source does not say.
    history: bool | None = None
    may_be_empty: bool = False
    # It is named like a table, but its rows lie outside the warehouse.
    external: bool = False
    # Why it has no recipe.
    note: str = ""
    # What a person does to bring it back.
    task: str = ""

    @property
    def id(self) -> str:
        return self.ref.id


@dataclass(frozen=True, slots=True)
class Edge:
    """Points downstream. `via` is the job or file that moves the data."""

    source: str
    target: str
    kind: EdgeKind = "feeds"
    via: str | None = None
    origin: Origin = NOWHERE


@dataclass(frozen=True, slots=True)
class ColumnEdge:
    """`target_column` is None when the source column shapes the whole table."""

    source: str
    source_column: str
    target: str
    target_column: str | None
    kind: Literal["direct", "indirect"] = "direct"
    expression: str = ""
    origin: Origin = NOWHERE


@dataclass(frozen=True, slots=True)
class Finding:
    """Something a source could not work out, and did not guess."""

    code: str
    message: str
    asset: str | None = None
    origin: Origin = NOWHERE
