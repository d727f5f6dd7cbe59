"""What the graph is made of: assets, edges and findings, each with where it came from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from lineal.model.names import Ref

EdgeKind = Literal["feeds", "reads", "writes", "uses", "changed"]

# What is known of the columns that pass along an edge.
#   table    not everything: any column of the source may reach any of the target
#   star     its column edges, and that the source's other columns arrive under their own names
#   columns  its column edges are all there is
Traced = Literal["table", "star", "columns"]

# How an edge is known.
#   code      a scan read it
#   observed  a lineage event reports it
#   reported  likewise, but its columns come from SQL, which a scan of that SQL reads better
#   catalog   DataHub has it; its columns give way to a scan's in the same manner
Basis = Literal["code", "observed", "reported", "catalog"]

# The same, as people are told it.
Provenance = Literal["parsed", "observed", "both"]

RELATION_KINDS = frozenset({"table", "view"})
# Files of code. What one reads and writes is told by its `reads` and `writes` edges.
FILE_KINDS = frozenset({"sql_file", "notebook", "python_file", "wheel"})


def weakest(*known: Traced) -> Traced:
    return min(known, key=("table", "star", "columns").index)


@dataclass(frozen=True, slots=True)
class Origin:
    """A file, relative to the workspace, or a URL; and a line where one is known."""

    file: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.file and self.line else self.file or ""


NOWHERE = Origin()


@dataclass(frozen=True, slots=True)
class Failure:
    """Something in an asset that has to change for Unity Catalog."""

    code: str
    message: str
    origin: Origin = NOWHERE


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    type: str | None = None


class Schema(NamedTuple):
    """A table's columns, in a form that is cheap to compare and to cache."""

    names: tuple[str, ...] = ()
    types: tuple[str | None, ...] = ()
    # Otherwise it may have others, and these in another order.
    complete: bool = False
    # The columns, in lower case, that an INSERT with no list passes over.
    generated: tuple[str, ...] = ()

    @staticmethod
    def of(columns: Sequence[Column], *, complete: bool = True) -> "Schema":
        names, types = tuple(c.name for c in columns), tuple(c.type for c in columns)
        return Schema(names, types, complete and bool(columns))

    @property
    def columns(self) -> tuple[Column, ...]:
        return tuple(map(Column, self.names, self.types))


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
    # It may have more columns than those.
    partial: bool = False
    # They were seen in the warehouse, and are not what some code says.
    observed: bool = False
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
    # How `lineal.toml` says to bring it back, in words.
    task: str = ""
    # Only lineage events or a catalog know of it.
    recorded: bool = False
    # The names that an event says are this very asset.
    links: tuple[Ref, ...] = ()
    # What the newest event says became of it under this name.
    fate: Literal["", "dropped", "renamed"] = ""
    # Its page in the system that it lives in.
    url: str = ""
    failures: tuple[Failure, ...] = ()
    # Names like its own, in lower case, that are known to be another's: a copy's, for one.
    apart: tuple[str, ...] = ()
    # Other files that its definition rests on, such as those of dbt's macros.
    files: tuple[str, ...] = ()
    # Each is a column and one of its tags.
    column_tags: tuple[tuple[str, str], ...] = ()

    @property
    def id(self) -> str:
        return self.ref.id

    @property
    def schema(self) -> Schema:
        return Schema.of(self.columns, complete=not self.partial)


@dataclass(frozen=True, slots=True)
class Edge:
    """Points downstream. `via` is the job or file that moves the data."""

    source: str
    target: str
    kind: EdgeKind = "feeds"
    via: str | None = None
    origin: Origin = NOWHERE
    traced: Traced = "table"
    basis: Basis = "code"
    # The `via` of each observed edge that `graph/provenance.py` folded into it; "" for none.
    seen: tuple[str, ...] = ()

    @property
    def provenance(self) -> Provenance:
        return "observed" if self.basis != "code" else "both" if self.seen else "parsed"

    @property
    def observed_via(self) -> tuple[str, ...]:
        """The jobs or files that recorded lineage says move this data."""
        return tuple(filter(None, self.seen if self.basis == "code" else [self.via]))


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
    basis: Basis = "code"


@dataclass(frozen=True, slots=True)
class Finding:
    """Something a source could not work out, and did not guess."""

    code: str
    message: str
    asset: str | None = None
    origin: Origin = NOWHERE
    # Only column lineage is in doubt: which table feeds which is still certain.
    of_columns: bool = False

    @property
    def is_of_a_source(self) -> bool:
        """Whether it bears on all of one, and so may explain many others."""
        return self.code in ("unread", "uncompiled")
