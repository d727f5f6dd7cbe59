"""How dialects differ in what a name means."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from sqlglot import exp

_FOLDS: dict[str, Literal["lower", "upper"]] = {
    "postgres": "lower",
    "materialize": "lower",
    "risingwave": "lower",
    "snowflake": "upper",
    "oracle": "upper",
    "exasol": "upper",
}
_LATERAL_ALIASES = (
    "duckdb",
    "snowflake",
    "redshift",
    "spark",
    "databricks",
    "clickhouse",
    "teradata",
)
_PSEUDO_COLUMNS = {
    "oracle": "rownum rowid level user uid systimestamp connect_by_isleaf connect_by_iscycle",
    "snowflake": "level metadata$filename metadata$file_row_number"
    " metadata$action metadata$isupdate metadata$row_id",
    "bigquery": "_table_suffix _partitiontime _partitiondate _file_name",
    "postgres": "ctid xmin xmax tableoid user session_user current_schema current_role",
    "redshift": "user sysdate",
    "tsql": "system_user user session_user",
    "duckdb": "rowid user current_schema",
    "sqlite": "rowid",
    "trino": "$path $bucket $partition $file_size $file_modified_time",
    "spark": "_metadata",
    "databricks": "_metadata _rescued_data",
}


@dataclass(frozen=True, slots=True)
class Habits:
    dialect: str
    # The case that it gives a name with no quotes. Empty: case never tells two columns apart.
    folds: Literal["", "lower", "upper"]
    # A select item can use the alias of an earlier one.
    lateral_aliases: bool
    # `sum(x)` with no alias is called `sum`.
    names_by_function: bool
    # The keys of `JOIN ... USING` come first in `*`.
    keys_first: bool
    # A table's alias can stand for its row; a variable's name needs no `@`.
    rows_are_values: bool
    bare_variables: bool
    # An INSERT with no list may leave out the last columns.
    short_inserts: bool
    # A list of names after a table's alias may leave out the last columns.
    short_aliases: bool
    # Names that every table seems to have, and that come from none.
    pseudo_columns: frozenset[str]

    def spelling(self, name: "exp.Expr") -> str:
        """A name as the database's catalog would have it."""
        text = name.name
        if not self.folds or name.args.get("quoted"):
            return text
        return text.lower() if self.folds == "lower" else text.upper()

    def key(self, name: "exp.Expr") -> str:
        """Equal for two spellings of one name."""
        return self.spelling(name) if self.folds else name.name.lower()

    def declared(self, names: Sequence["exp.Expr | None"]) -> list[str]:
        """New columns keep the user's spelling, unless only the catalog's tells two apart."""
        written = [name.name if name else "" for name in names]
        if self.folds == "lower" or (self.folds and len({*map(str.lower, written)}) < len(written)):
            return [self.spelling(name) if name else "" for name in names]
        return written

    def shown(self, spelling: str) -> str:
        """A name for a column that is known only from a reference to it."""
        return spelling.lower() if self.folds == "upper" and spelling.isupper() else spelling


@cache
def habits_of(dialect: str) -> Habits:
    return Habits(
        dialect=dialect,
        folds=_FOLDS.get(dialect, ""),
        lateral_aliases=dialect in _LATERAL_ALIASES,
        names_by_function=dialect in ("postgres", "redshift"),
        keys_first=dialect not in ("duckdb", "sqlite"),
        rows_are_values=dialect in ("bigquery", "duckdb", "postgres"),
        bare_variables=dialect not in ("tsql", "fabric"),
        short_inserts=dialect in ("postgres", "redshift", "databricks", "spark", "clickhouse"),
        short_aliases=dialect in ("duckdb", "postgres", "redshift"),
        pseudo_columns=frozenset({"default", *_PSEUDO_COLUMNS.get(dialect, "").split()}),
    )
