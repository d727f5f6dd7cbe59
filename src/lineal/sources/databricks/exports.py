"""Jobs, pipelines, clusters, policies and dashboards, as the API takes and gives them."""

import posixpath
from collections.abc import Iterator

from lineal.sources.databricks.dashboards import LAKEVIEW_SUFFIX
from lineal.sources.databricks.estate import Definition, Scope
from lineal.sources.databricks.nodes import Node

_ID_FIELDS = {
    "job": "job_id",
    "pipeline": "pipeline_id",
    "cluster": "cluster_id",
    "cluster_policy": "policy_id",
    "lakeview_dashboard": "dashboard_id",
}
# What the answer to a listing, or a dbx deployment file, keeps them under.
_LISTS = ("jobs", "workflows", "pipelines", "clusters", "policies", "dashboards")


def definition_of(
    kind: str, node: Node, scope: Scope, place: str = "", label: str = ""
) -> Definition:
    """`place` is its key if it has no id."""
    inner = node["settings"] or node["new_settings"] or node["spec"]
    node = node.plus(inner.fields)
    id = (node[_ID_FIELDS.get(kind, "id")] or node["id"]).text
    return Definition(kind, id or place, node, scope, bool(id), label)


def exported(document: Node, file: str) -> Iterator[Definition]:
    name = posixpath.basename(file)
    if name.lower().endswith(LAKEVIEW_SUFFIX) and "serialized_dashboard" not in document:
        node = Node({"serialized_dashboard": document}, document.origin)
        yield Definition(
            "lakeview_dashboard", file, node, Scope(), label=name[: -len(LAKEVIEW_SUFFIX)]
        )
        return
    entries, label, taken = list(_entries(document)), posixpath.splitext(name)[0], set[str]()
    for number, (kind, node) in enumerate(entries, 1):
        place = f"{file}#{node['name'].text or number}" if entries[1:] else file
        yield definition_of(
            kind, node, Scope(), f"{place}#{number}" if place in taken else place, label
        )
        taken.add(place)


def _entries(node: Node) -> Iterator[tuple[str, Node]]:
    if kind := _kind(node.plus((node["settings"] or node["new_settings"] or node["spec"]).fields)):
        is_bare = kind == "cluster_policy" and any(map(_is_rule, node.fields.values()))
        yield kind, Node({"definition": node}, node.origin) if is_bare else node
        return
    environments = (node["environments"] or node).fields.values()
    holders = (node, *(one for one in environments if one["workflows"] or one["jobs"]))
    for one in (*node, *(entry for holder in holders for key in _LISTS for entry in holder[key])):
        yield from _entries(one)


def _kind(node: Node) -> str | None:
    has_tasks = any("task_key" in task for task in node["tasks"])
    if has_tasks or any(key.endswith("_task") and one.fields for key, one in node.fields.items()):
        return "job"
    if "job_id" in node and "name" in node:
        return "job"
    if any(key in one for one in node["libraries"] for key in ("notebook", "file", "glob")):
        return "pipeline"
    if "serialized_dashboard" in node:
        return "lakeview_dashboard"
    if (
        "definition" in node
        or "policy_family_id" in node
        or any(map(_is_rule, node.fields.values()))
    ):
        return "cluster_policy"
    return "cluster" if node["spark_version"].text else None


def _is_rule(node: Node) -> bool:
    return node["type"].text in (
        "fixed",
        "forbidden",
        "allowlist",
        "blocklist",
        "regex",
        "range",
        "unlimited",
    )
