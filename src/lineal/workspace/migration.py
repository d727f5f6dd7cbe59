"""Order a migration, and hand it to other tools."""

import os
from typing import TYPE_CHECKING

from lineal.explore.lookup import find_asset, no_graph
from lineal.model.answers import Filter
from lineal.workspace.planning import Planning

if TYPE_CHECKING:
    from lineal.model.migration import Migration
    from lineal.model.plans import Plan


class MigrationOperations(Planning):
    def migrate(
        self,
        start: str | None = None,
        *,
        owner: str | None = None,
        mapping: str | os.PathLike[str] | None = None,
    ) -> "Migration":
        """Every asset, or those in the scope of `start`, in the order to move them.

        `mapping` is a CSV file of old tables and their new names. Nothing is changed.
        """
        from lineal.migrate.schedule import narrowed, schedule

        with self._graph() as graph:
            if not graph.count(Filter()):
                raise no_graph()
            first = None if start is None else find_asset(graph, start)
            file = None if mapping is None else self.root / mapping
            return narrowed(schedule(graph, self.root, first, file), owner)

    def export_migration(self, migration: "Migration", format: str) -> bytes:
        """Its assets as `csv`, or its lineage table as `parquet`."""
        from lineal.migrate.tables import writer_of

        return writer_of(format)(migration)

    def plan_lineage_table(self, migration: "Migration", table: str = "lineage") -> "Plan":
        """Compile and save a plan that writes its lineage table into the warehouse."""
        return self._save(self._loads().plan(migration, table))
