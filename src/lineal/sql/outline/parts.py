"""What an outline is made of."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from lineal.model.names import Name

# Some of the user's text, and its line. The text is empty where a column is only passed on.
Excerpt = tuple[str, int]
NO_EXCERPT: Excerpt = ("", 0)

# A column as written, with its qualifiers and fields.
Path = list[str]


class Perhaps(NamedTuple):
    """A name that is a column only if there is one, as `a` in `a.upper()`."""

    path: Path


class Position(NamedTuple):
    """An output (`order by 2`) or an input (`#2`, `$2`), counted from 1."""

    number: int
    of_output: bool = False


class Field(NamedTuple):
    of: "Term"
    name: str


class Record(NamedTuple):
    """A struct that is built here."""

    items: "list[Item | Star]"


class Apply(NamedTuple):
    """A call to a function that the parser does not know, and that a script may define."""

    function: str
    arguments: "list[Term]"


class Exists(NamedTuple):
    query: "Query"


class Star(NamedTuple):
    """Several columns: `t.*`, `(expression).*` or `COLUMNS('pattern')`."""

    excerpt: Excerpt
    path: Path | None = None
    of: "Term | None" = None
    exclude: Sequence[Path] = ()
    replace: "Sequence[Item]" = ()
    rename: Sequence[tuple[str, str]] = ()
    # A regular expression that is searched for in each name. Empty: it is only known when it runs.
    pattern: str | None = None


# What an expression uses, whether that value flows into its result, and where it says so.
Use = tuple[
    "Path | Perhaps | Position | Field | Record | Apply | Exists | Star | Query", bool, Excerpt
]
Term = list[Use]


class Item(NamedTuple):
    name: str
    term: Term
    # It has the type of what it uses: it is a column, under any name, or a struct.
    plain: bool = False
    # It is computed for each of these columns, as in `max(COLUMNS(*))`.
    each: Star | None = None


class Table(NamedTuple):
    """`key` is how a CTE of this name would be known."""

    name: Name
    key: str = ""


class File(NamedTuple):
    """`columns` are those that the call names. If `plain`, they are those of the file itself."""

    paths: tuple[str, ...]
    columns: tuple[str, ...] = ()
    plain: bool = True


class Call(NamedTuple):
    """A function that gives rows. `columns` are those that it is known to have."""

    function: str
    arguments: list[Term]
    columns: tuple[str, ...] = ()
    # It may have others, such as the fields of a struct.
    open: bool = True
    # The column that numbers its rows.
    counter: str = ""
    # The fields of its elements are its columns, and `columns` names the element.
    spreads: bool = False


class Pivot(NamedTuple):
    """`names` runs through `values` for each key. None: the data decides."""

    keys: Term
    values: list[Term]
    names: list[str] | None
    groups: "list[Item | Star] | None"


class Unpivot(NamedTuple):
    """Each of `groups` has a column for each of `values`, unless there is only one."""

    labels: list[str]
    values: list[str]
    groups: list[list[Path | Star]]
    values_first: bool
    keeps_nulls: bool


class Source(NamedTuple):
    """One item of a FROM clause, and how it is joined to those before it."""

    what: "Table | File | Call | Query | list[Source]"
    alias: str = ""
    columns: Sequence[str] = ()
    # It is pivoted before it gets its alias.
    reshape: Pivot | Unpivot | None = None
    on: Term | None = None
    using: Sequence[str] = ()
    natural: bool = False
    side: Literal["left", "right", "full", "semi"] = "left"
    # It can see the items before it.
    lateral: bool = False
    line: int = 0


class Select(NamedTuple):
    """The terms shape its rows. A name is an input in `before`, and first an output in `after`."""

    sources: list[Source]
    items: list[Item | Star]
    before: Term | None = None
    either: Term | None = None
    after: Term | None = None
    # Where it says that all its columns shape its rows.
    distinct: Excerpt | None = None


class Values(NamedTuple):
    columns: list[Item]


class Branch(NamedTuple):
    query: "Query"
    # UNION ALL adds rows. The others compare them, and EXCEPT takes no values from its branch.
    kind: Literal["all", "compare", "except"]
    # Matched by name, it keeps the columns of either side, of the left, or of both.
    by_name: Literal["", "either", "left", "both"]
    excerpt: Excerpt


class Combined(NamedTuple):
    first: "Query"
    branches: list[Branch]


class Cte(NamedTuple):
    key: str
    columns: Sequence[str]
    query: "Query"
    recursive: bool


class With(NamedTuple):
    ctes: list[Cte]
    query: "Query"


Query = Select | Values | Combined | With


class Function(NamedTuple):
    """A function or a macro whose body is one query or one expression."""

    parameters: list[str]
    query: Query
    columns: Sequence[str] = ()


class Put(NamedTuple):
    """One way in which a statement changes its target.

    rows    it adds the query's rows
    cells   it sets the query's columns, in rows that are there; `excluded` is what was just added
    filter  the query only decides which rows stay
    shape   the target takes the query's columns, and no rows
    """

    query: Query
    mode: Literal["rows", "cells", "filter", "shape"] = "rows"
    columns: Sequence[str] = ()
    by_name: bool = False
    # Columns of the target that the query passes over: partitions with a fixed value.
    skip: Sequence[str] = ()


class Alteration(NamedTuple):
    """A column is added (no `old`), dropped (no `new`), renamed, or given another type."""

    old: str
    new: str
    type: str | None = None
    # The column that a new one follows, if it is not last. Empty: it is first.
    after: str | None = None
