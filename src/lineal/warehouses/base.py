"""What recovery asks of a warehouse, whichever kind it is."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from lineal.model.assets import Column, Schema
from lineal.model.backups import Shape
from lineal.model.names import Name
from lineal.model.recipes import Statement
from lineal.model.sightings import TableState


class Warehouse(Protocol):
    """A database, as a value: it holds no connection, and nothing here writes to it."""

    @property
    def id(self) -> str:
        """Tells it from every other, and holds no credential."""

    @property
    def namespace(self) -> str: ...

    @property
    def label(self) -> str:
        """How a person would name it."""

    @property
    def address(self) -> str:
        """What a user's program connects to. It may hold a password."""

    @property
    def catalog(self) -> str: ...

    @property
    def dialect(self) -> str: ...

    def __hash__(self) -> int: ...

    def key(self, table: Name) -> str:
        """One spelling for a table, however fully its name was qualified."""

    def ensure_readable(self) -> None: ...

    def ensure_free(self) -> None:
        """Raise unless a writer could start now."""

    def survey(
        self, tables: Collection[Name], *, closely: bool = True
    ) -> dict[Name, TableState | None]:
        """None for a table that is missing. One in a catalog that is not at hand is left out.

        Unless `closely`, only the catalog is read: no view is bound, and no row is looked for.
        """

    def schemas(self) -> dict[str, Schema]:
        """The columns of every table and view, by `key`."""


@dataclass(frozen=True, slots=True)
class Copy:
    """A table to make, and the Parquet file of its rows. A view has none."""

    table: Name
    shape: Shape
    file: Path | None


class Connection(ABC):
    """One session. A statement that the warehouse rejects raises QueryError."""

    @abstractmethod
    def query(self, *statements: str) -> Sequence[Sequence[Any]]:
        """Run statements, and return the last one's rows."""

    @abstractmethod
    def name(self, table: Name) -> str:
        """The table's name in SQL."""

    @abstractmethod
    def spelling(self, table: Name) -> Name:
        """The name under which the table is there, or would be made."""

    @abstractmethod
    def kind(self, table: Name) -> str | None:
        """The word with which it is dropped, such as `table`; None if there is no such thing."""

    @abstractmethod
    def columns(self, table: Name) -> tuple[Column, ...]: ...

    @abstractmethod
    def comment(self, table: Name) -> str | None: ...

    @abstractmethod
    def measure(self, table: Name, columns: Sequence[Column] = ()) -> tuple[int, str]:
        """How many rows it has, and a checksum of them that does not depend on their order.

        `columns` are its own, if they are at hand.
        """

    @abstractmethod
    def shape(self, table: Name) -> tuple[Name, Shape]:
        """Its name as the warehouse spells it, and what would make it again."""

    @abstractmethod
    def save(self, table: Name, file: Path) -> tuple[int, str]:
        """Write its rows as Parquet that gives them back exactly, and `measure` them."""

    @abstractmethod
    def load(self, copies: Sequence[Copy], *, exactly: bool) -> list[str]:
        """Put these in the place of their tables, after `begin`. Returns warnings.

        `exactly`: no constraint that a table has gained since may keep its rows out.
        """

    @abstractmethod
    def put_back(self, copy: Copy) -> None:
        """`load`, exactly and in a transaction of its own."""

    @abstractmethod
    def measure_copy(self, copy: Copy) -> tuple[int, str]:
        """`measure` of a file's rows. The checksum is empty if it cannot be had."""

    def count_beyond(self, copy: Copy) -> int | None:
        """How many of the table's rows the copy lacks, if that can be told."""
        return None

    @abstractmethod
    def freeze(self, tables: Collection[Name]) -> None:
        """From now on, see the warehouse as it is at one moment."""

    @abstractmethod
    def begin(self, tables: Sequence[Name], shared: Sequence[str] = ()) -> None:
        """Start the transaction that replaces these, and keep other writers out of them.

        `shared` statements make macros or types that may be there already.
        """

    @abstractmethod
    def replacing(
        self, tables: Sequence[Name], rebuilt_later: Collection[str]
    ) -> AbstractContextManager[list[str]]:
        """Drop the tables, and once they have been made again, give back what they had.

        `rebuilt_later` are the keys of views that need not survive. It gives a list of warnings.
        """

    @abstractmethod
    def destroy(self, tables: Sequence[Name]) -> list[str]:
        """Drop these, in a drill's copy. Returns a warning for each that has to stay."""

    @abstractmethod
    def address(self) -> str:
        """That of the database that it is connected to."""

    @abstractmethod
    def run_script(self, statement: str) -> None:
        """Run one of the user's own statements."""

    @abstractmethod
    def end_script(self) -> None:
        """One script's choice of schema must reach neither the next nor the checks."""

    def read_files_beside(self, statements: Sequence[Statement], root: Path) -> None:  # noqa: B027
        """Say where the relative paths in statements start."""

    @contextmanager
    def tolerating(self) -> Iterator[None]:
        """An error inside does not end the transaction."""
        yield

    @abstractmethod
    def cancel(self) -> None:
        """End the statement under way, and any later one, from another thread."""

    def count(self, relation: str) -> int:
        return int(self.query(f"select count(*) from {relation} as _counted")[0][0])


class Connector(Protocol):
    """Hands out up to `capacity` connections at once. One that ends takes back what is open."""

    capacity: int
    # Its engine is newer than the warehouse, which may reject a view that it makes.
    is_newer: bool

    def connect(self, *, read_only: bool = False) -> AbstractContextManager[Connection]: ...

    def close(self) -> None:
        """Let go of the warehouse. It may be connected to again."""

    def kill(self) -> None: ...
