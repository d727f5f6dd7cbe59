"""Read from a DuckDB's catalog what would make a table again."""

import re
from collections import defaultdict

from lineal.model.backups import Shape
from lineal.model.errors import QueryError
from lineal.model.names import Name, fold, join_name, split_name
from lineal.warehouses.tables import Query, catalog_filter, columns_of, literal, quoted

_IDENTIFIER = r'(?:"(?:[^"]|"")+"|[^\s".(]+)'
_REFERENCE = re.compile(rf"REFERENCES ((?:{_IDENTIFIER}\.)*{_IDENTIFIER}) ?\(")
_SEQUENCE = re.compile(r"nextval\('((?:[^']|'')+)'")
_STRING = re.compile(r"'(?:[^']|'')*'")


def shape_of(query: Query, table: Name) -> tuple[Name, Shape]:
    """With its full name."""
    rows = query(
        "select * from (select database_name, schema_name, table_name, 'table', sql, comment from "
        "duckdb_tables() union all select database_name, schema_name, view_name, 'view', sql, "
        f"comment from duckdb_views()) where {catalog_filter(table)}"
    )
    if not rows:
        raise QueryError(f"Table with name {join_name(table)} does not exist.")
    catalog, schema, name, kind, create, comment = rows[0]
    columns, here = columns_of(query, table), quoted(schema, name)
    after = {"comment": f"comment on {kind} {here} is {literal(comment)}"} if comment else {}
    if kind == "view":
        return (catalog, schema, name), Shape(columns, create, kind, after=after)
    described = query(
        "select column_name, comment, column_default from duckdb_columns() "
        f"where (comment is not null or column_default is not null) and {catalog_filter(table)}"
    )
    for column, text, _ in described:
        if text:
            target = quoted(schema, name, column)
            after[f"comment on {column}"] = f"comment on column {target} is {literal(text)}"
    defaults = {column: default for column, _, default in described if default}
    return (catalog, schema, name), Shape(
        columns,
        create,
        before=tuple(_sequences(query, catalog, schema, " ".join(defaults.values()))),
        after=indexes_of(query, table) | after,
        generated=tuple(c.name for c in columns if _is_generated(c.name, c.type or "", create)),
        references=tuple(_references((catalog, schema, name), create)),
    )


def indexes_of(query: Query, table: Name) -> dict[str, str]:
    where = f"sql is not null and {catalog_filter(table)}"
    listed = f"select index_name, sql from duckdb_indexes() where {where}"
    return {f"index {name.lower()}": sql for name, sql in query(listed)}


def foreign_keys(query: Query) -> dict[Name, list[Name]]:
    """The tables that each refers to, all by their full names in lower case."""
    found: dict[Name, list[Name]] = defaultdict(list)
    for *name, create in query(
        "select database_name, schema_name, table_name, sql from duckdb_tables() "
        "where contains(sql, 'REFERENCES')"
    ):
        found[fold(tuple(name))] += map(fold, _references(tuple(name), create))
    return found


def _references(table: Name, create: str) -> list[Name]:
    # DuckDB has no foreign key across schemas.
    named = (split_name(name)[-1] for name in _REFERENCE.findall(_STRING.sub("''", create)))
    return [(*table[:-1], name) for name in dict.fromkeys(named) if name != table[-1]]


def _is_generated(column: str, type: str, create: str) -> bool:
    """Before DuckDB 2, only the text of the table says so."""
    spellings = (column, quoted(column))
    starts = (f"{lead}{name} {type}" for name in spellings for lead in ("(", ", "))
    return any(f"{start} GENERATED ALWAYS AS" in create for start in starts)


def _sequences(query: Query, catalog: str, schema: str, defaults: str) -> list[str]:
    """Each starts after the last value that it gave."""
    names = {
        split_name(name.replace("''", "'"))[-1].lower() for name in _SEQUENCE.findall(defaults)
    }
    listed = (
        "select schema_name, sequence_name, sql from duckdb_sequences() "
        f"where database_name = {literal(catalog)}"
    )
    statements = []
    for home, name, sql in query(listed) if names else ():
        if name.lower() in names:
            options = sql[sql.rindex(" INCREMENT BY") :]
            statements += [f"create schema if not exists {quoted(home)}"] if home != schema else []
            statements.append(f"create sequence if not exists {quoted(home, name)}{options}")
    return statements
