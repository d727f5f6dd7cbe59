"""Publish lineage to DataHub, and take back what was written there."""

from typing import TYPE_CHECKING

from lineal.explore.lookup import no_graph
from lineal.explore.selection import Selection
from lineal.workspace.planning import Planning

if TYPE_CHECKING:
    from lineal.model.catalog import Target
    from lineal.model.plans import Plan


class PublishingOperations(Planning):
    def publish(self, *assets: str, platform: str = "", env: str = "") -> "Plan | None":
        """Compile and save a plan that adds to DataHub the lineage that it lacks; None if none.

        With `assets`, only their lineage. `platform` and `env` are for the names of the datasets
        that were not read from DataHub.
        """
        plan = self._catalogs().publication(*self._lineage(assets, platform, env))
        return plan and self._save(plan)

    def publish_as_file(self, *assets: str, platform: str = "", env: str = "") -> bytes:
        """The same lineage, as a file that `datahub ingest` takes."""
        from lineal.publish.datasets import as_file

        return as_file(self._lineage(assets, platform, env)[0])

    def retract(self, *runs: str) -> "Plan | None":
        """Compile and save a plan that takes back what these runs, or all, wrote to DataHub.

        None if that is nothing.
        """
        plan = self._catalogs().retraction(runs)
        return plan and self._save(plan)

    def _lineage(
        self, assets: tuple[str, ...], platform: str, env: str
    ) -> "tuple[list[Target], str]":
        """And the revision of the graph."""
        from lineal.config import load_config
        from lineal.publish.datasets import Namer, environment, lineage_of
        from lineal.store.graph import GraphReader
        from lineal.store.sightings import sighted_warehouses
        from lineal.warehouses.locate import locate

        self._scanner().refresh({})
        config = load_config(self.root)
        with self._store().reading() as connection:
            reader, graph = GraphReader(connection), Selection(connection, assets).graph
            if not graph.assets:
                raise no_graph()
            specs = [source.spec for source in reader.sources()]
            warehouses = locate(self.root, config, specs, sighted_warehouses(connection))
            known = {one.asset: one for one in reader.listings([a.id for a in graph.assets])}
            namer = Namer(known, warehouses, platform, environment(env, config.datahub))
            return lineage_of(graph, namer), reader.revision()
