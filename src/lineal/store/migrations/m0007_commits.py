"""Keep git's commits, and the changes that scans and events show in tables."""

from sqlalchemy import Connection

_OWNED = "repository INTEGER NOT NULL REFERENCES repositories (id) ON DELETE CASCADE"


def upgrade(connection: Connection) -> None:
    for statement in (
        "CREATE TABLE repositories (id INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE, "
        "head TEXT NOT NULL, depth TEXT NOT NULL)",
        f"CREATE TABLE authors (id INTEGER PRIMARY KEY, {_OWNED}, name TEXT NOT NULL, "
        "email TEXT NOT NULL, shown_name TEXT NOT NULL, shown_email TEXT NOT NULL)",
        f"CREATE TABLE commits (id INTEGER PRIMARY KEY, {_OWNED}, hash TEXT NOT NULL, "
        "author INTEGER NOT NULL, time BIGINT NOT NULL, landed BIGINT NOT NULL, "
        "subject TEXT NOT NULL)",
        "CREATE INDEX ix_commits_hash ON commits (hash)",
        f"CREATE TABLE paths ({_OWNED}, path TEXT NOT NULL, file INTEGER NOT NULL, "
        "is_former BOOLEAN NOT NULL, PRIMARY KEY (repository, path))",
        "CREATE INDEX ix_paths_file ON paths (file)",
        "CREATE TABLE changes (commit_id INTEGER NOT NULL, file INTEGER NOT NULL, "
        "status TEXT NOT NULL)",
        "CREATE INDEX ix_changes_commit_id ON changes (commit_id)",
        "CREATE INDEX ix_changes_file ON changes (file)",
        "CREATE TABLE shifts (seq INTEGER PRIMARY KEY, ref TEXT NOT NULL, data TEXT NOT NULL)",
        "CREATE INDEX ix_shifts_ref ON shifts (ref)",
        "CREATE TABLE schemas (ref TEXT NOT NULL, reader TEXT NOT NULL, digest BIGINT NOT NULL, "
        "first BIGINT NOT NULL, last BIGINT NOT NULL, data TEXT NOT NULL, "
        "PRIMARY KEY (ref, reader, digest))",
    ):
        connection.exec_driver_sql(statement)
