"""Read SQL that is one query, such as a dbt model's or a check's."""

from collections.abc import Callable

from sqlglot import exp

from lineal.model.assets import Schema
from lineal.model.mistakes import is_mistake
from lineal.model.names import Name
from lineal.sql.classify import effects_of
from lineal.sql.columns.estate import Estate
from lineal.sql.columns.inputs import Outside
from lineal.sql.outline.parts import Put, Query
from lineal.sql.reads import Reads
from lineal.sql.scripts import Script
from lineal.sql.steps import Step
from lineal.sql.text.masking import masked
from lineal.sql.text.statements import parse_script

NO_COLUMNS = "it selects no columns, as when a macro lists those of a table that is missing"


def read_query(sql: str, dialect: str) -> tuple[Reads, Query | None, str]:
    """What it reads; and its outline, or else why there is none. Of several, the last counts."""
    reads, query, problem, masks = Reads(), None, "it is not a query", masked(sql) != sql
    for parsed in parse_script(sql, dialect):
        query, problem = None, parsed.problem or problem
        for effect in effects_of(parsed, dialect, masks=masks):
            reads.tables += effect.reads.tables
            reads.files += effect.reads.files
            if effect.verb == "query" and effect.puts:
                query = effect.puts[0].query
        if query and parsed.tree and _selects_nothing(parsed.tree):
            query, problem = None, NO_COLUMNS
    reads.tables = list(dict.fromkeys(reads.tables))
    return reads, query, "" if query else problem


def _selects_nothing(tree: exp.Expr) -> bool:
    selects = tree.find_all(exp.Select)
    return any(not one.expressions and not one.find_ancestor(exp.Exists) for one in selects)


def mistakes_in(sql: str, dialect: str, schema_of: Callable[[Name], Schema]) -> list[str]:
    """Why a query cannot run on tables with those columns."""
    reads, query, _ = read_query(sql, dialect)
    if query is None:
        return []
    step = Step("query", (), 0, {name: name for name in reads.tables}, reads.files, [Put(query)])
    (resolution,) = Estate(Outside(schema_of), str).resolve([Script("", dialect, steps=[step])])
    return list(filter(is_mistake, resolution.links[0].problems))
