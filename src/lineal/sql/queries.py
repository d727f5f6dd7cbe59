"""Read SQL that is one query, such as a dbt model's."""

from lineal.sql.classify import effects_of
from lineal.sql.outline.parts import Query
from lineal.sql.reads import Reads
from lineal.sql.text.masking import masked
from lineal.sql.text.statements import parse_script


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
    reads.tables = list(dict.fromkeys(reads.tables))
    return reads, query, "" if query else problem
