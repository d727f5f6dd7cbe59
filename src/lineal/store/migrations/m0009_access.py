"""Keep tokens, browsers' sessions, each plan's authors and approvers, and the audit log."""

from sqlalchemy import Column, Connection, ForeignKey, Integer, MetaData, Table, Text

_REFUSAL = "The audit log is append-only"
_TRIGGERS = {
    "sqlite": [
        f"CREATE TRIGGER audit_log_no_{verb} BEFORE {verb} ON audit_log "
        f"BEGIN SELECT RAISE(ABORT, '{_REFUSAL}'); END"
        for verb in ("update", "delete")
    ],
    "postgresql": [
        "CREATE OR REPLACE FUNCTION audit_log_refuse() RETURNS trigger LANGUAGE plpgsql AS "
        f"$$ BEGIN RAISE EXCEPTION '{_REFUSAL}'; END $$",
        *(
            f"CREATE TRIGGER audit_log_no_{verb} BEFORE {verb} ON audit_log "
            f"FOR EACH {each} EXECUTE FUNCTION audit_log_refuse()"
            for verb, each in (("update", "ROW"), ("delete", "ROW"), ("truncate", "STATEMENT"))
        ),
    ],
}


def upgrade(connection: Connection) -> None:
    metadata = MetaData()

    def required(names: str) -> list[Column[str]]:
        return [Column(name, Text, nullable=False) for name in names.split()]

    # These two exist, and are here to be referred to.
    Table("plans", metadata, Column("id", Text, primary_key=True))
    Table("approvals", metadata, Column("id", Integer, primary_key=True))
    Table(
        "tokens",
        metadata,
        Column("id", Text, primary_key=True),
        Column("digest", Text, nullable=False, unique=True),
        *required("name role created_at created_by"),
        Column("expires_at", Text),
        Column("revoked_at", Text),
    )
    Table(
        "sessions",
        metadata,
        Column("digest", Text, primary_key=True),
        *required("name roles token_id expires_at"),
    )
    Table(
        "reviews",
        metadata,
        Column("plan_id", ForeignKey("plans.id", ondelete="CASCADE"), primary_key=True),
        Column("successes", Integer, nullable=False),
        *required("authors rules"),
    )
    of_an_approval = ForeignKey("approvals.id", ondelete="CASCADE")
    Table(
        "votes",
        metadata,
        Column("id", Integer, primary_key=True),
        Column("approval_id", of_an_approval, nullable=False, index=True),
        *required("name token_id created_at"),
    )
    Table(
        "audit_log",
        metadata,
        Column("seq", Integer, primary_key=True),
        *required("created_at actor via action subject detail hash"),
    )
    metadata.create_all(connection)
    for statement in (
        "INSERT INTO votes (approval_id, name, token_id, created_at) "
        "SELECT id, approver, '', created_at FROM approvals",
        *_TRIGGERS[connection.dialect.name],
    ):
        connection.exec_driver_sql(statement)
