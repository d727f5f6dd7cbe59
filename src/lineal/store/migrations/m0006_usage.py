"""Keep who looks at each report."""

from sqlalchemy import Connection


def upgrade(connection: Connection) -> None:
    for statement in (
        "CREATE TABLE usage (unit_id INTEGER NOT NULL REFERENCES units (id) ON DELETE CASCADE, "
        "ref TEXT NOT NULL, data TEXT NOT NULL)",
        "CREATE INDEX ix_usage_unit_id ON usage (unit_id)",
        "CREATE INDEX ix_usage_ref ON usage (ref)",
    ):
        connection.exec_driver_sql(statement)
