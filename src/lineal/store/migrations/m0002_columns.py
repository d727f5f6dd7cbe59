"""Make room for column lineage."""

from sqlalchemy import Column, Connection, ForeignKey, Integer, MetaData, Table, Text


def upgrade(connection: Connection) -> None:
    for change in (
        "DROP TABLE column_edges",  # No source wrote to it.
        "ALTER TABLE edges ADD COLUMN traced TEXT NOT NULL DEFAULT 'table'",
        "ALTER TABLE findings ADD COLUMN of_columns BOOLEAN NOT NULL DEFAULT FALSE",
        "ALTER TABLE sources ADD COLUMN revision TEXT NOT NULL DEFAULT ''",
    ):
        connection.exec_driver_sql(change)
    metadata = MetaData()
    Table("units", metadata, Column("id", Integer, primary_key=True))
    # A row has all of one file's edges between two assets. A row for each would be most of a scan.
    Table(
        "column_edges",
        metadata,
        Column("unit_id", ForeignKey("units.id", ondelete="CASCADE"), nullable=False, index=True),
        Column("source", Text, nullable=False, index=True),
        Column("target", Text, nullable=False, index=True),
        Column("file", Text),
        Column("data", Text, nullable=False),
    ).create(connection)
