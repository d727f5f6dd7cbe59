"""Find and read the files that define jobs, pipelines, clusters and dashboards."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from lineal.files.folders import absolute, relative, walk
from lineal.files.text import MEGABYTE, glimpse, read_text
from lineal.model.assets import Finding
from lineal.model.errors import InputError
from lineal.sources.code.files import Files
from lineal.sources.databricks.bundles import (
    BUNDLE_FILES,
    OVERRIDES,
    Bundle,
    definitions_of,
    load_bundle,
    load_file,
)
from lineal.sources.databricks.dashboards import LAKEVIEW_SUFFIX
from lineal.sources.databricks.estate import Definition, Estate
from lineal.sources.databricks.exports import exported
from lineal.sources.databricks.nodes import DefinitionError
from lineal.sources.databricks.packaging import PROJECT_FILES, Project, project_of
from lineal.sources.databricks.places import local_path
from lineal.sources.databricks.reading import read_all
from lineal.sources.workloads import Workloads

_HEAD = 1 << 15
_TASKS = "notebook|spark_python|python_wheel|spark_jar|spark_submit|sql|pipeline|run_job|dbt"
_JSON_SIGNS = re.compile(
    rf'"(?:{_TASKS})_task"\s*:\s*\{{|"task_key"\s*:\s*"|"serialized_dashboard"\s*:'
    r'|"(?:notebook|file)"\s*:\s*\{\s*"path"|"glob"\s*:\s*\{\s*"include"'
    r'|"spark_version"\s*:\s*(?:"(?:\d+\.\w+\.x-|[^\d"])|\{\s*"(?:type|value|values|pattern)")'
    r'|"policy_family_id"\s*:|"definition"\s*:\s*"\{(?:\\n|\s)*\\"'
    r'|"(?:spark_conf|init_scripts|aws_attributes)\.[^"]+"\s*:\s*\{'
)
# dbt's artifacts, events, ARM templates, Data Factory, notebooks, JSON Schema and Terraform.
_OTHER_JSON = re.compile(
    r'"(?:dbt_schema_version|eventTime|contentVersion|typeProperties|nbformat|cell_type'
    r'|\$ref|additionalProperties|terraform_version)"\s*:'
)
_BUNDLE = re.compile(r"""^["']?(?:bundle|include|targets)["']?\s*:""", re.M)
_RESOURCES = re.compile(r"^resources\s*:", re.M)
_RESOURCE = re.compile(
    r"^\s+(?:- +)?(?:task_key|spark_version|libraries|file_path|serialized_dashboard)\s*:", re.M
)
_GROUP = re.compile(r"^\s+(?:jobs|pipelines|clusters|dashboards)\s*:\s*(?:#.*)?$", re.M)


def is_definition(path: Path) -> bool:
    name = path.name.lower()
    if name.endswith(LAKEVIEW_SUFFIX):
        return True
    if not name.endswith((".json", ".yml", ".yaml")):
        return False
    try:
        with path.open("rb") as file:
            data = file.read(_HEAD)
    except OSError:
        return name in BUNDLE_FILES
    head = glimpse(data).replace("\r", "\n")
    if name.endswith(".json"):
        return bool(_JSON_SIGNS.search(head)) and not _OTHER_JSON.search(head)
    if name in BUNDLE_FILES and _BUNDLE.search(head):
        # Other tools have a `bundle.yml` too.
        return name.startswith("databricks") or re.search(r"^bundle\s*:", head, re.M) is not None
    return all(sign.search(head) for sign in (_RESOURCES, _GROUP, _RESOURCE))


def read_definitions(
    paths: Sequence[str], root: Path, files: Files, target: str | None
) -> Workloads:
    """`paths` are relative to the workspace `root`. What a bundle uses is read through it."""
    findings: list[Finding] = []
    definitions: list[Definition] = []
    taken: set[str] = set()
    # Bundles come first, since they say which of the others are theirs.
    for file in sorted(paths, key=lambda path: (not _is_root(path), _is_json(path), path)):
        if file in taken:
            continue
        try:
            if _is_json(file):
                definitions += exported(load_file(file, root), file)
                continue
            bundle = load_bundle(file, root)
            taken.update(bundle.included)
            try:
                found = definitions_of(bundle, target)
                definitions += (_with_file(one, bundle, taken) for one in found)
            finally:
                findings += bundle.findings
        except DefinitionError as error:
            findings.append(Finding("unparsed", error.message, None, error.origin))
    has_wheels = any(any(one.node.under("python_wheel_task")) for one in definitions)
    estate = Estate(files, definitions, _projects(paths, root) if has_wheels else ())
    for one in findings:
        estate.report(one.code, one.message, one.asset, one.origin)
    read_all(estate)
    return estate.workloads()


def inputs_of(paths: Sequence[str], root: Path) -> list[Path]:
    """The other files whose change could change what `read_definitions` gives."""
    found = set(_project_files(paths, root))
    for file in filter(_is_root, paths):
        with suppress(DefinitionError):
            bundle = load_bundle(file, root)
            found.update(absolute(root, other) for other in bundle.included)
            found.update(absolute(root, bundle.folder).glob(OVERRIDES.format("*")))
            for node in bundle.tree["resources"].under("file_path"):
                found.add(absolute(root, posixpath.dirname(node.origin.file or "")) / node.text)
    return sorted(filter(Path.is_file, found - {absolute(root, path) for path in paths}))


def _is_root(path: str) -> bool:
    return posixpath.basename(path).lower() in BUNDLE_FILES


def _is_json(path: str) -> bool:
    return path.lower().endswith(".json")


def _with_file(definition: Definition, bundle: Bundle, taken: set[str]) -> Definition:
    """A bundle's dashboard, with what its file holds."""
    path = definition.node["file_path"]
    if definition.kind != "lakeview_dashboard" or not path.text:
        return definition
    file = local_path(path, definition.scope)
    if file is None or not absolute(bundle.root, file).is_file():
        message = f"Its file, {path.text}, is not there."
        bundle.findings.append(Finding("missing", message, definition.id, path.origin))
        return definition
    taken.add(file)
    try:
        content = load_file(file, bundle.root)
    except DefinitionError as error:
        bundle.findings.append(Finding("unparsed", error.message, definition.id, error.origin))
        return definition
    return replace(definition, node=definition.node.plus({"serialized_dashboard": content}))


def _projects(paths: Sequence[str], root: Path) -> list[Project]:
    texts: dict[str, dict[str, str]] = defaultdict(dict)
    for path in _project_files(paths, root):
        with suppress(InputError):
            texts[posixpath.dirname(relative(path, root))][path.name] = read_text(path, MEGABYTE)
    return [project_of(folder, found) for folder, found in sorted(texts.items())]


def _project_files(paths: Sequence[str], root: Path) -> Iterator[Path]:
    tops = {_top(folder, root) for folder in {absolute(root, path).parent for path in paths}}
    for top in tops:
        if tops.isdisjoint(top.parents):
            with suppress(InputError):
                for folder, names in walk(top, lambda _: False):
                    yield from (folder / name for name in PROJECT_FILES if name in names)


def _top(folder: Path, root: Path) -> Path:
    """Where the source of a definition's wheels may be: in its repository, or else near it."""
    near = (folder, *folder.parents)
    if root in near:
        return next((one for one in near[: near.index(root)] if (one / ".git").exists()), root)
    # Outside the workspace, nothing says how far up the project goes.
    marks = (".git", *BUNDLE_FILES, *PROJECT_FILES)
    return next((one for one in near[:4] if any((one / x).exists() for x in marks)), folder)
