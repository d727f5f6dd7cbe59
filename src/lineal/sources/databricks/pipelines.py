"""A declarative pipeline: its code, and where it publishes."""

import re
from bisect import bisect_left
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import takewhile

from lineal.pycode.launches import HOLE, Launch
from lineal.pycode.library import WHEEL
from lineal.sources.databricks.compute import add_compute, check_settings
from lineal.sources.databricks.estate import Definition, Estate, Scope
from lineal.sources.databricks.libraries import add_libraries
from lineal.sources.databricks.nodes import Node
from lineal.sources.databricks.places import find_code, local_path
from lineal.sources.databricks.values import filled, settings_of


def read_pipeline(estate: Estate, pipeline: Definition) -> None:
    id, node, scope = estate.add(pipeline.asset()), pipeline.node, pipeline.scope
    for cluster in node["clusters"]:
        add_compute(estate, cluster, id, scope)
    check_settings(estate, node["configuration"], id)
    # An entry of `libraries` is code, a JAR or a wheel.
    add_libraries(estate, [*node["libraries"], *node["environment"]["dependencies"]], id, scope)
    schema = node["schema"] or node["target"]
    if "catalog" not in node or node["catalog"].text in ("", "hive_metastore"):
        message = "It publishes to the Hive metastore. Clone it into one that has a `catalog`."
        estate.fail(id, "hive_metastore", message, (node["catalog"] or schema).origin)
    catalog = node["catalog"].text or ("hive_metastore" if schema else "")
    root = local_path(node["root_path"], scope) if node["root_path"] else None
    launch = Launch(
        "",
        settings=settings_of(node["configuration"], {}),
        environment={} if root is None else {"PYTHONPATH": root},
        catalog=filled(catalog, {}),
        schema=filled(schema.text, {}),
        pipeline=id,
    )
    for entry in node["libraries"]:
        path = entry["notebook"]["path"] or entry["file"]["path"] or entry["glob"]["include"]
        if not path.text:
            continue
        found = _matches(estate, path, scope) if "glob" in entry or "*" in path.text else []
        for file in found or filter(None, [find_code(estate, path, id, scope)]):
            estate.start(id, replace(launch, path=file), path.origin)
    if "ingestion_definition" in node:
        message = "It ingests from another system, and what it writes is not read."
        estate.report("unresolved", message, id, node["ingestion_definition"].origin)


def _matches(estate: Estate, glob: Node, scope: Scope) -> list[str]:
    paths, pattern = estate.files.library.paths, local_path(glob, scope)
    if pattern is not None:
        start = re.split(r"[*?\[]", pattern)[0]
        near = takewhile(lambda path: path.startswith(start), paths[bisect_left(paths, start) :])
        return [path for path in near if _fits(path, pattern)]
    # A path in the workspace: the longest tail of it that some scanned folder ends with.
    parts = filled(glob.text, {}).strip("/").split("/")
    for cut in range(len(parts)):
        tail = "/".join(parts[cut:])
        if "*" in parts[cut]:
            break
        found = [path for path in paths if _fits(path, tail) or _fits(path, f"**/{tail}")]
        if found and HOLE not in tail:
            return found
    return []


def _fits(path: str, pattern: str) -> bool:
    """Only `**` reaches into folders."""
    if WHEEL in path or path.endswith((".whl", ".txt")):
        return False
    if "**" in pattern:
        return fnmatchcase(path, pattern) or fnmatchcase(path, pattern.replace("/**/", "/"))
    is_level = path.count("/") == pattern.count("/")
    return (is_level and fnmatchcase(path, pattern)) or path.startswith(f"{pattern}/")
