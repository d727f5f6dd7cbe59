"""Read definitions into workloads, the same way whether files or a workspace gave them."""

from collections.abc import Callable

from lineal.sources.databricks.compute import read_cluster, read_policy, read_warehouse
from lineal.sources.databricks.dashboards import read_lakeview, read_legacy_dashboard, read_query
from lineal.sources.databricks.estate import Definition, Estate
from lineal.sources.databricks.jobs import read_job
from lineal.sources.databricks.nodes import DefinitionError
from lineal.sources.databricks.pipelines import read_pipeline

_READERS: dict[str, Callable[[Estate, Definition], None]] = {
    "job": read_job,
    "pipeline": read_pipeline,
    "cluster": read_cluster,
    "cluster_policy": read_policy,
    "warehouse": read_warehouse,
    "query": read_query,
    "legacy_dashboard": read_legacy_dashboard,
    "lakeview_dashboard": read_lakeview,
}


def read_all(estate: Estate) -> None:
    for definition in estate.definitions:
        try:
            _READERS[definition.kind](estate, definition)
        except DefinitionError as error:
            estate.report("unparsed", error.message, definition.id, error.origin)
