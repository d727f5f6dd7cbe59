"""What each kind of database is called, and how it names a table.

Every source goes by these, so that two which meet one table give it one id.
"""

from lineal.model.names import Name

# What a driver, an adapter, Hop or AWS calls a platform, and what OpenLineage does.
_SPELLINGS = {
    spelling: platform
    for platform, spellings in {
        "postgres": "postgresql aurora-postgresql greenplum",
        "mysql": "aurora mariadb",
        "mssql": "sqlserver tsql mssqlnative jtds azuredb azuresqldb",
        "redshift": "redshift-serverless",
        "bigquery": "googlebigquery",
        "snowflake": "snowflakehv",
        "hive": "hive2",
        "teradata": "teradatasql",
        "vertica": "vertica5",
    }.items()
    for spelling in spellings.split()
}
PORTS = {
    "postgres": 5432,
    "mysql": 3306,
    "redshift": 5439,
    "mssql": 1433,
    "oracle": 1521,
    "db2": 50000,
    "neo4j": 7687,
    "mongodb": 27017,
}
_USUAL_SCHEMAS = {
    **dict.fromkeys(("postgres", "redshift", "snowflake"), "public"),
    **dict.fromkeys(("mssql", "fabric"), "dbo"),
    "duckdb": "main",
}
# These have one level above a table, which they call a database.
FLAT = frozenset({"mysql", "hive", "clickhouse", "teradata", "mongodb", "cassandra"})


def platform_named(spelling: str) -> str:
    return _SPELLINGS.get(spelling.lower(), spelling.lower())


def usual_schema(platform: str) -> str:
    """Empty if it has none, or each user has their own."""
    return _USUAL_SCHEMAS.get(platform_named(platform), "")


def namespace_at(platform: str, host: str, port: object = None) -> str:
    """Only the platform, if the host is not known."""
    platform = platform_named(platform)
    port = port or PORTS.get(platform)
    return f"{platform}://{host}" + f":{port}" * bool(port) if host else platform


def full_name(platform: str, name: Name, database: str, schema: str) -> Name:
    """A table's name, with what it leaves to its connection."""
    if platform in FLAT:
        database, schema = "", schema or database
    schema = schema or usual_schema(platform)
    name = (schema, *name) if schema and not name[1:] else name
    return (database, *name) if database and len(name) < 3 else name
