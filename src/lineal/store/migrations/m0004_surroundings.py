"""Keep what a plan leaves out, which is no part of its hashed document."""

from sqlalchemy import Connection


def upgrade(connection: Connection) -> None:
    connection.exec_driver_sql(
        "ALTER TABLE plans ADD COLUMN surroundings TEXT NOT NULL DEFAULT '{}'"
    )
