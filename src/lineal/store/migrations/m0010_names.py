"""Index assets by name and by kind, so that a page of a list reads only its own."""

from sqlalchemy import Connection

# As `dialects.py` orders them. An entry of PostgreSQL's B-tree holds at most 2,704 bytes.
_NAME = {"sqlite": "name COLLATE NOCASE", "postgresql": "left(lower(name), 500)"}


def upgrade(connection: Connection) -> None:
    for index, key in (("name", _NAME[connection.dialect.name]), ("kind", "kind")):
        connection.exec_driver_sql(f"CREATE INDEX ix_assets_{index} ON assets ({key})")
