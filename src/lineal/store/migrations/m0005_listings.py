"""Keep what a catalog has of each asset, by which plans are bound to it."""

from sqlalchemy import Connection


def upgrade(connection: Connection) -> None:
    for statement in (
        "CREATE TABLE listings (unit_id INTEGER NOT NULL REFERENCES units (id) ON DELETE CASCADE, "
        "ref TEXT NOT NULL, data TEXT NOT NULL)",
        "CREATE INDEX ix_listings_unit_id ON listings (unit_id)",
        "CREATE INDEX ix_listings_ref ON listings (ref)",
    ):
        connection.exec_driver_sql(statement)
