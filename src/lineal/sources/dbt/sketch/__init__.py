"""A manifest made from a project's files alone, for when dbt cannot be run."""

import re
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

from lineal.clients.dbt.manifest import Group, Macro, Manifest, Metadata
from lineal.clients.dbt.profile import read_target
from lineal.clients.dbt.project import PROJECT_FILE, Project
from lineal.files.text import read_text
from lineal.model.errors import InputError
from lineal.sources.dbt.sketch.files import File, blocks, files_of
from lineal.sources.dbt.sketch.nodes import Nodes
from lineal.sources.dbt.sketch.properties import keyed, variables_of
from lineal.sources.dbt.sketch.templates import Renderer
from lineal.sql.detection import detect_dialect

_ADAPTERS = (
    "athena|bigquery|clickhouse|databricks|duckdb|fabric|mysql|oracle|postgres|redshift|snowflake"
    "|spark|sqlserver|synapse|trino"
)
# Where a project lets on which warehouse it is for, the surest first.
_CLUES = (
    (("requirements*.txt", "pyproject.toml"), rf"\bdbt[-_]({_ADAPTERS})\b"),
    (("*profiles*.y*ml*", "*/profiles*.y*ml*"), rf"\btype: *\W?({_ADAPTERS})\b"),
    ((PROJECT_FILE,), f"({_ADAPTERS})"),
    (("README*",), f"({_ADAPTERS})"),
)
_SAMPLE = 60


class Sketch(NamedTuple):
    manifest: Manifest
    # Without the target's database and schema, names lack them.
    is_placed: bool
    # What keeps models from being compiled, and how many, the commonest first.
    doubts: list[tuple[str, int]]
    # How many models the variables and the target turn off.
    disabled: int


def sketch(project: Project) -> Sketch:
    projects = [project, *project.packages()]
    files = [file for one in projects for file in files_of(one)]
    macros = {
        f"macro.{file.package}.{block.name}": Macro(
            name=block.name,
            package_name=file.package,
            original_file_path=file.shown,
            macro_sql=block.whole,
        )
        for file in files
        if file.role == "macro-paths" and file.path.suffix.lower() == ".sql"
        for block in blocks(read_text(file.path), "macro")
    }
    variables = variables_of(project)
    target = read_target(project)
    target = target._replace(type=target.type or _named(project) or _detected(files))
    nodes = Nodes(projects, files, Renderer(macros.values(), variables, target), target)
    groups = (entry.says for entry in nodes.entries.get("groups", ()))
    manifest = Manifest(
        metadata=Metadata(project_name=project.setting("name"), adapter_type=target.type),
        nodes=nodes.found,
        macros=macros,
        groups={g["name"]: Group(name=g["name"], owner=keyed(g.get("owner"))) for g in groups},
    )
    doubts = Counter(nodes.doubts.values()).most_common()
    return Sketch(manifest, bool(target.schema), doubts, nodes.disabled)


def _named(project: Project) -> str:
    """The adapter of the first clue that names just one."""
    folders = {project.folder, project.workspace}
    for patterns, clue in _CLUES:
        files = (file for at in folders for pattern in patterns for file in at.glob(pattern))
        named = set[str]()
        for file in files:
            with suppress(InputError):
                named.update(re.findall(clue, read_text(file).lower()))
        if len(named) == 1:
            return named.pop()
    return ""


def _detected(files: list[File]) -> str:
    models = [f for f in files if f.role == "model-paths" and f.path.suffix.lower() == ".sql"]
    texts = (read_text(file.path) for file in models[:: len(models) // _SAMPLE + 1])
    bare = (re.sub(r"\{%.*?%\}|\{#.*?#\}|\{\{\s*config.*?\}\}", "", t, flags=re.S) for t in texts)
    return detect_dialect([re.sub(r"\{\{.*?\}\}", "x", text, flags=re.S) for text in bare])
