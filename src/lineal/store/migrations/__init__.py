"""Numbered migrations. A released one is never edited: a change is a new module, added here."""

from importlib import import_module

from sqlalchemy import Connection, column, inspect, select, table, update

MIGRATIONS = (
    "m0001_initial",
    "m0002_columns",
    "m0003_events",
    "m0004_surroundings",
    "m0005_listings",
    "m0006_usage",
    "m0007_commits",
    "m0008_handovers",
    "m0009_access",
    "m0010_names",
)

_version = table("store_version", column("version"))


def version_of(connection: Connection) -> int:
    """How many migrations the store has had."""
    if not inspect(connection).has_table("store_version"):
        return 0
    return int(connection.execute(select(_version.c.version)).scalar_one())


def migrate(connection: Connection) -> None:
    """Apply what the store lacks, inside the caller's transaction."""
    for number in range(version_of(connection), len(MIGRATIONS)):
        import_module(f"{__name__}.{MIGRATIONS[number]}").upgrade(connection)
        connection.execute(update(_version).values(version=number + 1))
