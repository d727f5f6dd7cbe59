"""Read a DuckDB file's catalog."""

from pathlib import Path

from lineal.model.assets import Column
from lineal.sources.database.catalog import Catalog, ForeignKey, Relation
from lineal.sources.database.places import Place
from lineal.warehouses.duckdb import DuckDBFile

_OWN = "database_name = current_database()"
_QUERIES = (
    f"select schema_name from duckdb_schemas() where {_OWN} "
    "and schema_name not in ('information_schema', 'pg_catalog')",
    f"select schema_name, table_name, comment, null from duckdb_tables() where {_OWN} union all "
    "select schema_name, view_name, comment, sql from duckdb_views() "
    f"where {_OWN} and not internal",
    "select schema_name, table_name, column_name, data_type, comment from duckdb_columns() "
    f"where {_OWN} and not internal and column_name is not null order by column_index",
    "select schema_name, table_name, constraint_column_names, referenced_table, "
    f"referenced_column_names from duckdb_constraints() where {_OWN} "
    "and constraint_type = 'FOREIGN KEY' order by constraint_index",
)


def read_file(path: Path, namespace: str) -> Catalog:
    file = DuckDBFile(namespace, path, path.parent)
    schemas, listed, columns, keys = file.answers(*_QUERIES)
    relations = {
        (schema, name): Relation(
            (file.catalog, schema, name), bool(sql), comment=comment or "", sql=sql or ""
        )
        for schema, name, comment, sql in listed
    }
    for schema, name, column, type, comment in columns:
        relations[schema, name].columns.append(Column(column, type))
        if comment:
            relations[schema, name].comments[column] = comment
    for schema, name, own, table, referred in keys:
        # DuckDB has no foreign key across schemas.
        key = ForeignKey(tuple(own), (file.catalog, schema, table), tuple(referred))
        relations[schema, name].keys.append(key)
    place = Place(namespace, database=file.catalog)
    return Catalog(place, [(file.catalog, name) for (name,) in schemas], list(relations.values()))
