"""Saved queries, and the two kinds of dashboard."""

from lineal.pycode.launches import HOLE, Launch
from lineal.sources.databricks.estate import Definition, Estate
from lineal.sources.databricks.nodes import Node, embedded
from lineal.sources.databricks.values import filled

LAKEVIEW_SUFFIX = ".lvdash.json"


def read_lakeview(estate: Estate, dashboard: Definition) -> None:
    id, node = estate.add(dashboard.asset()), dashboard.node
    estate.needs("warehouse", node["warehouse_id"], id, dashboard.scope)
    for dataset in embedded(node["serialized_dashboard"])["datasets"]:
        lines = list(dataset["queryLines"]) or [dataset["query"]]
        text = "\n".join(line.text.removesuffix("\n") for line in lines)
        parameters = {
            one["keyword"].text: _first(one["defaultSelection"]["values"]["values"])
            for one in dataset["parameters"]
        }
        # A dataset may be a table or a metric view as it is.
        if not text and (table := dataset["asset_name"].text):
            text, parameters = "SELECT * FROM IDENTIFIER(:name)", {"name": table}
        catalog, schema = (
            filled((node[f"dataset_{key}"] or dataset[key]).text, {})
            for key in ("catalog", "schema")
        )
        launch = Launch("", parameters, catalog=catalog, schema=schema)
        estate.query(id, text, lines[0].origin, launch)


def read_legacy_dashboard(estate: Estate, dashboard: Definition) -> None:
    id = estate.add(dashboard.asset())
    for widget in dashboard.node["widgets"]:
        estate.needs("query", widget["visualization"]["query"]["id"], id, dashboard.scope)


def read_query(estate: Estate, query: Definition) -> None:
    id, node = estate.add(query.asset()), query.node
    estate.needs("warehouse", node["warehouse_id"], id, query.scope)
    parameters = {one["name"].text: _default(one) for one in node["parameters"]}
    launch = Launch("", parameters, catalog=node["catalog"].text, schema=node["schema"].text)
    estate.query(id, node["query_text"].text, node.origin, launch)


def _first(values: Node) -> str:
    return next((one["value"].text or one.text for one in values), HOLE)


def _default(parameter: Node) -> str:
    for key in ("text_value", "numeric_value"):
        if "value" in parameter[key]:
            return parameter[key]["value"].text
    return _first((parameter["enum_value"] or parameter["query_backed_value"])["values"])
