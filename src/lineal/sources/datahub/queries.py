"""Let SQL from a catalog run only if it can do nothing but read tables.

Whoever may edit an assertion need have no rights in the warehouse.
"""

import re

from sqlglot import exp, parse
from sqlglot.errors import ErrorLevel, SqlglotError

from lineal.model.names import Name
from lineal.sources.datahub.conditions import UnrunnableError
from lineal.sql.habits import habits_of
from lineal.sql.reads import reads_of
from lineal.sql.text.masking import holds_credential

_ACTS = (exp.DML, exp.DDL, exp.Into, exp.Lock, exp.Command, exp.NextValueFor, exp.Placeholder)
_NO_TABLES = (exp.ReadCSV, exp.ReadParquet, exp.Summarize, exp.Describe, exp.Show)
# DuckDB takes a name that looks like a file's for that file, quoted whole or in parts.
_EXTENSIONS = frozenset(
    "csv tsv json jsonl ndjson parquet gz zst xlsx xls db ddb duckdb sqlite sqlite3 avro arrow "
    "arrows shp gpkg fgb geojson vortex lance txt blob".split()
)
_UNKNOWN = (exp.Anonymous, exp.AnonymousAggFunc)
# Functions that the parser has no class for, and that only compute.
_HARMLESS = frozenset(
    "age btrim cardinality every isfinite now octet_length regexp_matches strpos timezone today "
    "date_part date_sub epoch_ms to_days to_hours to_seconds".split()
)
_MOST_CHARACTERS = 100_000


def value_query(statement: str, dialect: str, engine: str) -> tuple[str, list[Name]]:
    """A query of one value in `engine`'s dialect, and the tables that it reads."""
    tree = _harmless(statement, dialect)
    if len(tree.selects) != 1 or tree.is_star:
        raise UnrunnableError("its query does not give one value")
    return _written(tree, engine), list(reads_of(tree, habits_of(dialect)).tables)


def row_filter(clause: str, dialect: str, engine: str) -> str:
    tree = _harmless(f"select 1 where {re.sub(r'(?i)^ *where +', '', clause.strip())}", dialect)
    if {key for key, value in tree.args.items() if value} != {"expressions", "where"}:
        raise UnrunnableError("its filter is not one condition")
    return _written(tree.args["where"].this, engine)


def _harmless(text: str, dialect: str) -> exp.Query:
    if len(text) > _MOST_CHARACTERS:
        raise UnrunnableError(f"its SQL has over {_MOST_CHARACTERS:,} characters")
    if holds_credential(text):
        raise UnrunnableError("its SQL holds a credential, which would be stored")
    try:
        trees = [one for one in parse(text, dialect) if one and not isinstance(one, exp.Semicolon)]
    except (SqlglotError, RecursionError):
        raise UnrunnableError("its SQL does not parse") from None
    if len(trees) != 1 or not isinstance(tree := trees[0], exp.Query) or tree.find(*_ACTS):
        raise UnrunnableError("its SQL is not one query that only reads")
    for call in tree.find_all(*_UNKNOWN):
        if call.name.lower() not in _HARMLESS or isinstance(call.parent, exp.Dot):
            raise UnrunnableError(f"it calls {call.name}, which may do more than compute")
    if tree.find(*_NO_TABLES) or not all(map(_is_a_table, tree.find_all(exp.Table))):
        raise UnrunnableError("it reads something other than a table")
    return tree


def _is_a_table(table: exp.Table) -> bool:
    if not isinstance(table.this, exp.Identifier):
        return False
    names = [part.name.lower() for part in table.parts]
    is_file = len(names) > 1 and names[-1] in _EXTENSIONS
    return not (is_file or re.search(r"[/\\:*?.]", "".join(names)))


def _written(tree: exp.Expr, engine: str) -> str:
    """From the tree, so that what runs is what was looked at."""
    try:
        return tree.sql(engine, comments=False, unsupported_level=ErrorLevel.RAISE)
    except (SqlglotError, RecursionError):
        raise UnrunnableError(f"its SQL cannot be written for {engine}") from None
