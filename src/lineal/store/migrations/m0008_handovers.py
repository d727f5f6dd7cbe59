"""Keep what one worker hands to another, so that no rows or logs pass through Temporal."""

from sqlalchemy import Connection


def upgrade(connection: Connection) -> None:
    connection.exec_driver_sql(
        "CREATE TABLE handovers (plan_id TEXT NOT NULL, name TEXT NOT NULL, data TEXT NOT NULL, "
        "PRIMARY KEY (plan_id, name))"
    )
