"""Make room for lineage events, and for what is derived from them."""

from typing import Any

from sqlalchemy import BigInteger, Column, Connection, Index, Integer, MetaData, Table, Text


def upgrade(connection: Connection) -> None:
    for change in (
        "ALTER TABLE store_version ADD COLUMN revision TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE edges ADD COLUMN basis TEXT NOT NULL DEFAULT 'code'",
        "ALTER TABLE column_edges ADD COLUMN basis TEXT NOT NULL DEFAULT 'code'",
        "INSERT INTO sources VALUES ('events', 'events', '', '{}', '', FALSE, '')",
        "DROP INDEX ix_units_source_id",
        "CREATE INDEX ix_units_file ON units (source_id, file)",
    ):
        connection.exec_driver_sql(change)
    metadata = MetaData()

    def text(name: str, *, key: bool = False, null: bool = False) -> Column[Any]:
        return Column(name, Text, nullable=null, primary_key=key)

    def number(name: str, *, key: bool = False, null: bool = False) -> Column[Any]:
        return Column(name, BigInteger, nullable=null, primary_key=key)

    # The two logs. Their unique indexes begin with the time, so that they mostly grow at one end.
    Table(
        "events",
        metadata,
        Column("seq", Integer, primary_key=True),
        number("time"),
        text("subject"),
        number("digest"),
        text("body"),
        Index("ix_events_once", "time", "subject", "digest", unique=True),
    )
    Table(
        "writes",
        metadata,
        Column("seq", Integer, primary_key=True),
        text("event_id"),
        text("actor"),
        text("operation"),
        text("input_table", null=True),
        number("input_snapshot", null=True),
        text("output_table"),
        number("output_snapshot", null=True),
        text("source_system", null=True),
        text("source_instance", null=True),
        text("target_system", null=True),
        text("target_instance", null=True),
        number("ts_micros"),
        number("commit_seq", null=True),
        text("source", null=True),
        text("target"),
        number("digest"),
        Index("ix_writes_once", "ts_micros", "digest", unique=True),
        Index("ix_writes_source", "source", "ts_micros"),
        Index("ix_writes_target", "target", "ts_micros"),
    )

    # What the events add up to.
    Table("subjects", metadata, text("id", key=True), text("system", null=True), text("data"))
    Table(
        "job_runs",
        metadata,
        text("id", key=True),
        text("job", key=True),
        text("status"),
        number("time"),
        Column("weight", Integer, nullable=False),
        number("shape"),
        text("data"),
        Index("ix_job_runs_job", "job", "weight", "time"),
        Index("ix_job_runs_shape", "shape", "time"),
        Index("ix_job_runs_time", "time"),
    )
    Table("shapes", metadata, number("id", key=True), text("job"), text("data"))
    small: dict[str, Any] = {"sqlite_with_rowid": False}
    keys = text("ref", key=True), text("side", key=True), number("shape", key=True)
    Table("touches", metadata, *keys, **small)
    Table("mortals", metadata, text("ref", key=True), text("subject", key=True), **small)
    Table("pending", metadata, text("subject", key=True), **small)
    metadata.create_all(connection)
