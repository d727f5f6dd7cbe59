"""Create the graph, the sightings, and the record of plans and runs."""

from typing import Any

from sqlalchemy import Boolean, Column, Connection, ForeignKey, Integer, MetaData, Table, Text


def upgrade(connection: Connection) -> None:
    metadata = MetaData()

    def table(name: str, *columns: Column[Any]) -> Table:
        return Table(name, metadata, *columns)

    def text(name: str, *, key: bool = False, index: bool = False) -> Column[str]:
        return Column(name, Text, nullable=False, primary_key=key, index=index)

    def serial(name: str) -> Column[int]:
        return Column(name, Integer, primary_key=True)

    def link(name: str, to: str, *, nullable: bool = False) -> Column[Any]:
        return Column(name, ForeignKey(to, ondelete="CASCADE"), nullable=nullable, index=True)

    def unit() -> Column[Any]:
        return link("unit_id", "units.id")

    def origin() -> tuple[Column[Any], ...]:
        return Column("file", Text), Column("line", Integer)

    def ends() -> tuple[Column[Any], ...]:
        return text("source", index=True), text("target", index=True), text("kind")

    version = table("store_version", Column("version", Integer, nullable=False))

    # Fragments, with names as written. A unit is one file's share of a fragment.
    table(
        "sources",
        text("id", key=True),
        text("type"),
        text("path"),
        text("options"),
        text("digest"),
        Column("discovered", Boolean, nullable=False),
    )
    table("units", serial("id"), link("source_id", "sources.id"), text("file"), text("digest"))
    table("mentions", unit(), text("ref", index=True), text("data"))
    table("leaves", unit(), text("leaf", index=True), text("ref", index=True))
    table("edges", unit(), *ends(), Column("via", Text), *origin())
    table(
        "column_edges",
        unit(),
        *ends(),
        text("source_column"),
        Column("target_column", Text),
        text("expression"),
        *origin(),
    )
    table("checks", unit(), text("ref", index=True), text("data"))
    table("recipes", unit(), text("ref", index=True), text("data"))
    # A finding with no unit comes from merging names.
    table(
        "findings",
        link("unit_id", "units.id", nullable=True),
        Column("ref", Text, index=True),
        text("code"),
        text("message"),
        *origin(),
    )

    # Derived from the mentions.
    table("assets", text("id", key=True), text("name"), text("kind"), text("data"))
    table("refs", text("ref", key=True), text("asset_id", index=True))

    table("sightings", text("warehouse", key=True), text("name", key=True), text("data"))

    table("plans", text("id", key=True), text("document"), text("created_at"))
    table(
        "approvals", serial("id"), link("plan_id", "plans.id"), text("approver"), text("created_at")
    )
    table(
        "runs",
        text("id", key=True),
        link("approval_id", "approvals.id"),
        text("status"),
        text("started_at"),
        Column("ended_at", Text),
    )
    table(
        "ledger",
        serial("seq"),
        link("run_id", "runs.id"),
        text("step_id"),
        text("event"),
        text("created_at"),
        text("data"),
    )
    table("evidence", serial("id"), link("run_id", "runs.id"), text("folder"), text("seal"))

    metadata.create_all(connection)
    connection.execute(version.insert().values(version=0))
