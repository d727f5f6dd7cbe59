"""An asset bundle: its files merged into one configuration, for one target."""

import os
import posixpath
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from lineal.files.folders import absolute, relative
from lineal.files.text import MEGABYTE, read_text
from lineal.model.assets import Asset, Finding, Origin
from lineal.model.errors import InputError
from lineal.model.secrets import is_secret_name
from lineal.model.words import some
from lineal.sources.databricks.estate import Definition, Scope
from lineal.sources.databricks.names import ref_by_name
from lineal.sources.databricks.nodes import DefinitionError, Node, parse_json, parse_yaml
from lineal.sources.databricks.variables import Substitution

BUNDLE_FILES = ("databricks.yml", "databricks.yaml", "bundle.yml", "bundle.yaml")
OVERRIDES = ".databricks/bundle/{}/variable-overrides.json"
LARGEST_FILE = 64 * MEGABYTE

_KINDS = {
    "jobs": "job",
    "pipelines": "pipeline",
    "clusters": "cluster",
    "cluster_policies": "cluster_policy",
    "dashboards": "lakeview_dashboard",
    "sql_warehouses": "warehouse",
}
_LOOKUPS = {kind: kind for kind in (*_KINDS.values(), "query")} | {"dashboard": "legacy_dashboard"}
# In these lists, two entries with the same key are one.
_KEYED = {
    "tasks": "task_key",
    "job_clusters": "job_cluster_key",
    "environments": "environment_key",
    "parameters": "name",
    "clusters": "label",
}
_OVERRIDDEN = ("bundle", "workspace", "resources", "artifacts", "permissions")
_VARIABLE = "BUNDLE_VAR_"


def load_file(file: str, root: Path) -> Node:
    try:
        text = read_text(path := absolute(root, file), LARGEST_FILE)
    except InputError as error:
        raise DefinitionError(Origin(file), error.message.replace(str(path), file)) from None
    return (parse_json if file.lower().endswith(".json") else parse_yaml)(text, file)


def bundle_environment() -> dict[str, str]:
    """The variables of the environment that a bundle reads."""
    return {key: value for key, value in os.environ.items() if key.startswith(_VARIABLE)}


@dataclass(slots=True)
class Bundle:
    """`included` are the other files that it is made of."""

    file: str
    root: Path
    tree: Node
    included: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.file)

    def report(self, message: str, origin: Origin, code: str = "unresolved") -> None:
        self.findings.append(Finding(code, message, None, origin))


def load_bundle(file: str, root: Path) -> Bundle:
    bundle = Bundle(file, root, load_file(file, root))
    for pattern in bundle.tree["include"]:
        try:
            found = sorted(absolute(root, bundle.folder).glob(pattern.text.removeprefix("./")))
        except (ValueError, NotImplementedError, OSError):
            found = []
        if not found and "*" not in pattern.text:
            bundle.report(f"It includes {pattern.text}, which is not there.", pattern.origin)
        for other in (relative(path, root) for path in found if path.is_file()):
            if other != file and other not in bundle.included:
                bundle.included.append(other)
                try:
                    bundle.tree = merged(
                        bundle.tree, Node(load_file(other, root).fields, pattern.origin)
                    )
                except DefinitionError as error:
                    bundle.report(error.message, error.origin, "unparsed")
    return bundle


def merged(base: Node, over: Node, key: str = "") -> Node:
    """Mappings are merged, lists are joined, and otherwise `over` wins."""
    if over.value is None:
        return base
    if isinstance(base.value, dict) and isinstance(over.value, dict):
        return base.plus({k: merged(base[k], one, k) for k, one in over.value.items()})
    if not (isinstance(base.value, list) and isinstance(over.value, list)):
        return over
    items = list(base)
    places = {_key(one, key): place for place, one in enumerate(items)}
    for one in over:
        if (name := _key(one, key)) and name in places:
            items[places[name]] = merged(items[places[name]], one)
        else:
            items.append(one)
    return Node(items, base.origin)


def _key(entry: Node, list_name: str) -> str:
    name = entry[_KEYED.get(list_name, "")].text
    return name.lower() or "default" if list_name == "clusters" else name


def definitions_of(bundle: Bundle, target: str | None) -> list[Definition]:
    name, chosen = _target(bundle, target)
    base = bundle.tree
    tree = base.plus(
        {key: merged(base[key], chosen[key]) for key in _OVERRIDDEN if key != "resources"}
    )
    variables, references = _variables(bundle, name, chosen)
    tree = _with_defaults(tree, name).plus({"var": variables})
    whole = tree.plus({"resources": merged(base["resources"], chosen["resources"])})
    fill = Substitution(whole, bundle.report).apply
    host = fill(tree["workspace"]["host"]).text.rstrip("/")
    scope = Scope(
        host=host if re.fullmatch(r"https://[\w.-]+", host) else "",
        bundle=bundle.folder if "bundle" in base or bundle.file.endswith(BUNDLE_FILES) else None,
        deployed_to=fill(tree["workspace"]["file_path"]).text,
        references=references,
    )
    for placeholder, asset in list(references.items()):
        called = fill(Node(asset.name, asset.origin)).text
        references[placeholder] = replace(asset, ref=ref_by_name(asset.kind, called), name=called)
    if python := tree["python"] or tree["experimental"]["python"]:
        bundle.report("Resources that Python code defines are not read.", python.origin)
    run_as, shared = fill(chosen["run_as"] or base["run_as"]), fill(tree["permissions"])
    found = []
    for group, kind in _KINDS.items():
        for key in whole["resources"][group].fields:
            # Filled first, so that a target can change a part of what a complex variable gives.
            own, over = (fill(one["resources"][group][key]) for one in (base, chosen))
            node = merged(own, over)
            permissions = Node([*node["permissions"], *shared], node.origin)
            node = node.plus({"run_as": node["run_as"] or run_as, "permissions": permissions})
            found.append(Definition(kind, f"{bundle.file}#{key}", node, scope, label=key))
            references[f"${{resources.{group}.{key}.id}}"] = found[-1].asset()
    return found


def _target(bundle: Bundle, wanted: str | None) -> tuple[str, Node]:
    node = bundle.tree["targets"] or bundle.tree["environments"]
    targets, nothing = node.fields, Node(None, node.origin)
    if not targets:
        return wanted or "default", nothing
    if wanted in targets and wanted:
        return wanted, targets[wanted]
    defaults = [name for name, one in targets.items() if one["default"].text.lower() == "true"]
    choices = defaults or list(targets)
    if wanted or choices[1:]:
        problem = f"It has no target called {wanted}" if wanted else "It has no one default target"
        hint = f"Choose one with --target: {some(list(targets))}."
        bundle.report(f"{problem}, so {choices[0]} was read. {hint}", node.origin)
    return choices[0], targets[choices[0]]


def _variables(bundle: Bundle, target: str, chosen: Node) -> tuple[Node, dict[str, Asset]]:
    """The value of each, and the assets that lookups ask for."""
    overrides = Node(None, chosen.origin)
    file = posixpath.join(bundle.folder, OVERRIDES.format(target))
    if absolute(bundle.root, file).is_file():
        try:
            overrides = load_file(file, bundle.root)
        except DefinitionError as error:
            bundle.report(error.message, error.origin, "unparsed")
    values, lookups, environment = {}, {}, bundle_environment()
    declared = bundle.tree["variables"]
    for name in declared.fields | chosen["variables"].fields:
        layers = (_spelled_out(chosen["variables"][name]), _spelled_out(declared[name]))
        own = next((one for one in layers if "default" in one or "lookup" in one), layers[1])
        itself = Node(f"${{var.{name}}}", own.origin)
        if is_secret_name(name):
            values[name] = itself
        elif _VARIABLE + name in environment:
            values[name] = Node(environment[_VARIABLE + name], own.origin)
        elif name in overrides:
            values[name] = overrides[name]
        elif "lookup" in own:
            values[name] = itself
            for word, called in own["lookup"].fields.items():
                if called.text and (kind := _LOOKUPS.get(word)):
                    ref = ref_by_name(kind, called.text)
                    lookups[itself.text] = Asset(ref, called.text, kind, called.origin)
        else:
            values[name] = own["default"]
    return Node(values, declared.origin), lookups


def _spelled_out(variable: Node) -> Node:
    """A target may give just the value."""
    words = {"default", "lookup", "description", "type"}
    is_full = variable.fields and words.issuperset(variable.fields)
    return variable if is_full else Node({"default": variable}, variable.origin)


def _with_defaults(tree: Node, target: str) -> Node:
    def texts(**values: str) -> Node:
        return Node({key: Node(text, tree.origin) for key, text in values.items()}, tree.origin)

    home = "/Workspace/Users/${workspace.current_user.userName}"
    paths = texts(
        root_path=home + "/.bundle/${bundle.name}/${bundle.target}",
        file_path="${workspace.root_path}/files",
        artifact_path="${workspace.root_path}/artifacts",
    )
    workspace = merged(paths, tree["workspace"])
    if (start := workspace["root_path"]).text.startswith("~/"):
        workspace = workspace.plus({"root_path": Node(home + start.text[1:], start.origin)})
    named = merged(tree["bundle"], texts(target=target, environment=target))
    return tree.plus({"workspace": workspace, "bundle": named})
