"""Clusters, their policies and init scripts, and what of them Unity Catalog cannot use."""

import re

from lineal.model.assets import Asset
from lineal.sources.databricks.estate import Definition, Estate, Scope
from lineal.sources.databricks.libraries import add_libraries
from lineal.sources.databricks.names import home_owner, ref_by_id, ref_by_name, without_credentials
from lineal.sources.databricks.nodes import Node, embedded
from lineal.sources.databricks.places import is_on_dbfs, local_path
from lineal.sources.databricks.values import is_credential

_OLDEST_RUNTIME = (11, 3)
# Global init scripts do not run in these.
_STANDARD_MODES = ("USER_ISOLATION", "DATA_SECURITY_MODE_STANDARD")
_USE_A_MODE = "Use standard or dedicated access mode."
_USE_A_LOCATION = "Unity Catalog reaches storage through an external location instead."
_LEGACY_SETTINGS = {
    "spark.databricks.passthrough.enabled": "credential passthrough",
    "spark.databricks.acl.dfAclsEnabled": "legacy table access control",
}
_OTHER_METASTORE = re.compile(r"javax\.jdo\.option\.ConnectionURL|hive\.metastore\.uris")
_GLUE = "spark.databricks.hive.metastore.glueCatalog.enabled"
# In a policy, the rest of an attribute's path under one of these is a single key.
_MAPS = ("spark_conf", "spark_env_vars")


def read_cluster(estate: Estate, cluster: Definition) -> None:
    add_cluster(estate, cluster.asset(), cluster.node, cluster)


def add_cluster(estate: Estate, asset: Asset, spec: Node, holder: Definition) -> str:
    id = estate.add(asset)
    add_compute(estate, spec, id, holder.scope)
    add_libraries(estate, spec["libraries"], id, holder.scope)
    if spec["data_security_mode"].text not in _STANDARD_MODES:
        for script in holder.scope.global_scripts:
            estate.uses(script, id, spec.origin)
    # One that is yet to be made takes its policy's mode or the workspace's, which is not known.
    is_open = not holder.is_deployed or (holder.kind == "job" and spec["policy_id"])
    if not (is_open or spec["data_security_mode"] or spec["kind"]):
        message = f"It has no access mode that can use Unity Catalog. {_USE_A_MODE}"
        estate.fail(id, "access_mode", message, spec.origin)
    return id


def read_policy(estate: Estate, policy: Definition) -> None:
    id, node = estate.add(policy.asset()), policy.node
    add_libraries(estate, node["libraries"], id, policy.scope)
    add_compute(estate, _imposed(node), id, policy.scope)


def read_warehouse(estate: Estate, warehouse: Definition) -> None:
    _check_identity(estate, warehouse.node["instance_profile_arn"], estate.add(warehouse.asset()))


def add_compute(estate: Estate, spec: Node, id: str, scope: Scope) -> None:
    """What the settings of a cluster need and break, for the cluster, policy or pipeline `id`."""
    estate.needs("cluster_policy", spec["policy_id"], id, scope)
    for script in spec["init_scripts"]:
        for place, settings in script.fields.items():
            if settings["destination"].text:
                _add_init_script(estate, place, settings["destination"], id, scope)
    version, mode = spec["spark_version"], spec["data_security_mode"]
    number = re.match(r"(?:[a-z-]+:)?(\d{1,3})\.(\d{1,3})\.", f"{version.text}.")
    if number and (int(number[1]), int(number[2])) < _OLDEST_RUNTIME:
        message = f"It runs {version.text}. Unity Catalog needs Databricks Runtime 11.3 or later."
        estate.fail(id, "old_runtime", message, version.origin)
    if mode.text == "NONE" or mode.text.startswith("LEGACY_"):
        message = f"Its access mode, {mode.text}, cannot use Unity Catalog. {_USE_A_MODE}"
        estate.fail(id, "access_mode", message, mode.origin)
    _check_identity(estate, spec["aws_attributes"]["instance_profile_arn"], id)
    check_settings(estate, spec["spark_conf"], id)
    check_settings(estate, spec["spark_env_vars"], id)


def check_settings(estate: Estate, settings: Node, id: str) -> None:
    """Only their keys are ever told."""
    for key, value in settings.fields.items():
        is_on = value.text.lower() == "true"
        if is_credential(key):
            message = f"It sets {key}, a storage credential. {_USE_A_LOCATION}"
            estate.fail(id, "storage_credential", message, value.origin)
        elif key in _LEGACY_SETTINGS and is_on:
            message = f"It turns on {_LEGACY_SETTINGS[key]}, with {key}. {_USE_A_MODE}"
            estate.fail(id, "access_mode", message, value.origin)
        elif _OTHER_METASTORE.search(key) or (key == _GLUE and is_on):
            message = f"It uses an external Hive metastore, with {key}. Federate or upgrade that."
            estate.fail(id, "hive_metastore", message, value.origin)


def _check_identity(estate: Estate, profile: Node, id: str) -> None:
    if profile.text:
        message = f"It has an instance profile. {_USE_A_LOCATION}"
        estate.fail(id, "instance_profile", message, profile.origin)


def _add_init_script(estate: Estate, place: str, path: Node, by: str, scope: Scope) -> None:
    name = without_credentials(path.text)
    if place == "dbfs" and not name.startswith("dbfs:"):
        name = f"dbfs:/{name.lstrip('/')}"
    elif scope.bundle is not None:
        name = local_path(path, scope) or name
    ref, called = ref_by_id("init_script", name), ref_by_name("init_script", name)
    asset = Asset(ref, name, "init_script", path.origin, aliases=(called,), owners=home_owner(name))
    estate.uses(estate.add(asset), by, path.origin)
    if is_on_dbfs(name):
        message = f"The init script {name} is on DBFS. Move it to a volume or a workspace file."
        for id in (asset.id, by):
            estate.fail(id, "init_script_on_dbfs", message, path.origin)


def _imposed(policy: Node) -> Node:
    """What a policy fixes or suggests, in the shape of a cluster's settings."""
    rules = embedded(policy["definition"]).fields
    rules = rules | embedded(policy["policy_family_definition_overrides"]).fields
    flat: dict[str, Node] = {}
    maps: dict[str, dict[str, Node]] = {name: {} for name in (*_MAPS, "aws_attributes")}
    scripts = []
    for path, rule in rules.items():
        value = rule["value"] if rule["type"].text == "fixed" else rule["defaultValue"]
        first, _, rest = path.partition(".")
        if not value.text:
            continue
        if first in maps:
            maps[first][rest] = value
        elif first == "init_scripts" and (found := re.fullmatch(r".+\.(\w+)\.destination", rest)):
            settings = Node({"destination": value}, value.origin)
            scripts.append(Node({found[1]: settings}, value.origin))
        else:
            flat[path] = value
    flat |= {name: Node(fields, policy.origin) for name, fields in maps.items()}
    return Node({**flat, "init_scripts": Node(scripts, policy.origin)}, policy.origin)
