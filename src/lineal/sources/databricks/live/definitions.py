"""A workspace's jobs, pipelines, compute, queries and dashboards."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from lineal.clients.databricks import Record, UnreadError
from lineal.model.assets import Asset, Origin
from lineal.sources.databricks.estate import Definition, Scope
from lineal.sources.databricks.exports import definition_of
from lineal.sources.databricks.live.visit import Visit
from lineal.sources.databricks.names import page, ref_by_id, ref_by_name
from lineal.sources.databricks.nodes import node_of


class _Listed(NamedTuple):
    kind: str
    id_field: str
    # Whether an entry of the listing leaves out something that is needed.
    is_short: Callable[[Record], object] = lambda _: False


_LISTINGS = {
    "jobs": _Listed(
        "job", "job_id", lambda job: job.get("has_more") or "run_as" not in job.get("settings", ())
    ),
    "pipelines": _Listed("pipeline", "pipeline_id", lambda _: True),
    "clusters": _Listed("cluster", "cluster_id"),
    "cluster policies": _Listed("cluster_policy", "policy_id"),
    "warehouses": _Listed("warehouse", "id"),
    "queries": _Listed("query", "id"),
    "legacy dashboards": _Listed("legacy_dashboard", "id", lambda one: not one.get("widgets")),
    "dashboards": _Listed(
        "lakeview_dashboard", "dashboard_id", lambda one: not one.get("serialized_dashboard")
    ),
}


def list_definitions(visit: Visit, scope: Scope) -> list[Definition]:
    *listings, statuses = visit.each("Listing", visit.listing, [*_LISTINGS, "cluster libraries"])
    installed = {
        one.get("cluster_id"): [status.get("library") for status in one.get("library_statuses", ())]
        for one in statuses
    }
    found: list[Definition] = []
    for what, records in zip(_LISTINGS, listings, strict=True):
        wanted = [one for one in records if _LISTINGS[what].id_field in one and _is_kept(one)]
        if what == "clusters":
            wanted = [one | {"libraries": installed.get(one["cluster_id"])} for one in wanted]
        found += visit.each(f"Reading {what}", partial(_definition, visit, scope, what), wanted)
    return found


def global_init_scripts(visit: Visit) -> list[tuple[Asset, bool]]:
    """Each, and whether it is enabled. What one holds is not fetched: it is often a secret."""
    found = []
    for script in visit.listing("global init scripts"):
        id = str(script.get("script_id"))
        name, link = script.get("name") or id, f"{visit.host}/settings/workspace/compute"
        asset = Asset(
            ref_by_id("init_script", id),
            name,
            "init_script",
            Origin(link),
            defined=True,
            aliases=(ref_by_name("init_script", name),),
            owners=tuple(filter(None, [script.get("created_by")])),
            url=link,
        )
        found.append((asset, bool(script.get("enabled"))))
    return found


def _is_kept(record: Record) -> bool:
    """Not what is in the trash, nor a cluster that was made for one run."""
    is_trashed = record.get("lifecycle_state") == "TRASHED" or record.get("is_archived")
    return not is_trashed and record.get("cluster_source", "UI") in ("UI", "API")


def _definition(visit: Visit, scope: Scope, what: str, record: Record) -> Definition:
    kind, id_field, is_short = _LISTINGS[what]
    id = str(record[id_field])
    link, problem = page(visit.host, kind, id), None
    try:
        record = record | visit.client.get(what, id) if is_short(record) else record
    except UnreadError as error:
        problem = error.message
    found = replace(definition_of(kind, node_of(record, Origin(link)), scope), key=id)
    if problem:
        visit.unread(f"all of {found.name}", problem, found.id, link)
    return found
