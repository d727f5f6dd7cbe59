"""Copies of tables, and snapshots: the copies and the state of a whole estate at one time."""

from dataclasses import dataclass, field

from lineal.model.assets import Column
from lineal.model.names import Name
from lineal.model.recipes import CheckResult
from lineal.model.stamps import age
from lineal.model.words import count, span

# The name under which a snapshot warns of one of its copies.
BACKUP = "backup"


@dataclass(frozen=True, slots=True)
class Shape:
    """What makes a table or a view again, without its rows, in its own warehouse's SQL."""

    columns: tuple[Column, ...]
    create: str
    kind: str = "table"
    # Make the types and sequences that it needs. Each may fail, if its object is there.
    before: tuple[str, ...] = ()
    # Make its partitions, which may be there too.
    parts: tuple[str, ...] = ()
    # Constraints, indexes, grants and the like, each under a key that says what it is.
    after: dict[str, str] = field(default_factory=dict)
    # Columns that the warehouse computes.
    generated: tuple[str, ...] = ()
    # The tables that its foreign keys refer to.
    references: tuple[Name, ...] = ()
    # Make the foreign keys that other tables have to it, which go if it is dropped.
    referrers: tuple[str, ...] = ()
    # Why these statements do not make all of it.
    caveat: str = ""

    @property
    def statements(self) -> tuple[str, ...]:
        """As a plan shows them."""
        return (*self.before, self.create, *self.after.values())


@dataclass(frozen=True, slots=True)
class Backup:
    """`location` is a path from the workspace or a URL; a view has none.

    A file that the user named has no `shape`, and a copy of a file has no `table`.
    """

    table: Name
    location: str = ""
    sha256: str = ""
    taken: str = ""
    rows: int | None = None
    checksum: str = ""
    shape: Shape | None = None
    snapshot: str = ""
    # The least and the greatest of each column of times or ids, if a rebuild is to be judged.
    ranges: dict[str, tuple[str, str]] = field(default_factory=dict)

    @property
    def source(self) -> str:
        """Where it comes from and how old it is, in words."""
        where = f"snapshot {self.snapshot}" if self.snapshot else self.location
        old = f"{span(max(1, round(age(self.taken))))} old" if self.taken else ""
        rows = count(self.rows, "row") if self.rows is not None else ""
        return ", ".join(filter(None, [where, old, rows]))


@dataclass(frozen=True, slots=True)
class Recorded:
    """A table as a snapshot found it. `key` is its name within `warehouse`."""

    asset: str
    warehouse: str
    key: str
    columns: tuple[Column, ...] = ()
    rows: int | None = None
    checksum: str = ""
    # The fingerprint of its recipe.
    code: str = ""
    checks: tuple[CheckResult, ...] = ()
    backup: Backup | None = None

    @property
    def failures(self) -> tuple[CheckResult, ...]:
        return tuple(check for check in self.checks if check.status == "failed")


@dataclass(frozen=True, slots=True)
class Snapshot:
    """It is `healthy` if every one of its tables passed its checks."""

    id: str
    taken: str
    healthy: bool
    tables: tuple[Recorded, ...]
    warnings: tuple[str, ...] = ()
    # These are not stored: its folder or URL, and the older snapshots that it pushed out.
    location: str = ""
    removed: tuple[str, ...] = ()


def differ(one: str, other: str) -> bool | None:
    """Whether two checksums are of different rows. None if they were not made the same way."""
    if not one or one.rpartition(":")[0] != other.rpartition(":")[0]:
        return None
    return one != other
