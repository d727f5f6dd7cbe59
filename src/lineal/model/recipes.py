"""How an asset is rebuilt, and how it is known to be healthy."""

from dataclasses import dataclass
from typing import Literal

from lineal.model.assets import NOWHERE, Origin

FRESHNESS = "freshness"
THIS = "{{ this }}"
# The code of the finding about an assertion that has no check.
UNRUNNABLE = "unrunnable"
# The code of a draft's finding about a table that a script does away with.
DROPPED = "dropped"

# What a rebuild could cost, and so how the present rows are protected.
#   derived      nothing: the rows follow from other tables
#   loaded       rows that have left the file or literals it is loaded from; they are set aside
#   incremental  also older rows that have left its inputs; a rebuild must keep the time range
#   appended     also rows of earlier runs; a rebuild must keep the time range and the row count
Contents = Literal["derived", "loaded", "incremental", "appended"]


@dataclass(frozen=True, slots=True)
class Statement:
    sql: str
    origin: Origin = NOWHERE
    # It makes a macro, a type or a sequence that the database may already have.
    shared: bool = False
    # Credentials are masked in `sql`; the true text is read from the file when it runs.
    masked: bool = False
    # A hash of the true text, where values are masked too.
    seal: str = ""


@dataclass(frozen=True, slots=True)
class Recipe:
    """Builds an asset from nothing. `fingerprint` changes when its code does."""

    asset: str
    action: str
    fingerprint: str
    origin: Origin = NOWHERE
    contents: Contents = "derived"
    statements: tuple[Statement, ...] = ()
    dialect: str = ""
    # The dbt node that builds it, and the selector that picks that node.
    node: str = ""
    selector: str = ""
    # The id of the scanned source that holds it; the store fills it in.
    source: str = ""


@dataclass(frozen=True, slots=True)
class Check:
    """A query whose rows are failures, or a dbt test. `reads` holds every asset that it needs.

    One that is `fresh` has, as `sql`, a query of `THIS` for the time of its newest row.
    A catalog's `assertion` may call its table `THIS` in any query.
    """

    asset: str
    name: str
    action: Literal["sql", "dbt", "fresh"]
    fingerprint: str
    origin: Origin = NOWHERE
    reads: tuple[str, ...] = ()
    sql: str = ""
    node: str = ""
    severity: Literal["error", "warn"] = "error"
    where: str | None = None
    warn_if: str = "!= 0"
    error_if: str = "!= 0"
    # The seconds since then at which it fails, and warns; 0 for never.
    ages: tuple[float, float] = (0, 0)
    # The URN of the assertion that it stands for.
    assertion: str = ""
    source: str = ""


@dataclass(frozen=True, slots=True)
class Sample:
    """A few rows, as text."""

    columns: tuple[str, ...]
    rows: tuple[tuple[str | None, ...], ...]


@dataclass(frozen=True, slots=True)
class CheckResult:
    """A gate that fails on rows has a `sample` of them. It is users' data, and so not evidence."""

    name: str
    status: Literal["passed", "warned", "failed", "skipped"]
    message: str = ""
    sample: Sample | None = None
