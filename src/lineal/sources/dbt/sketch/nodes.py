"""A project's files, to the nodes that dbt would make of them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from lineal.clients.dbt.manifest import Node
from lineal.clients.dbt.profile import Target
from lineal.clients.dbt.project import Project
from lineal.files.text import read_text
from lineal.sources.dbt.sketch import properties as yaml
from lineal.sources.dbt.sketch.files import File, blocks
from lineal.sources.dbt.sketch.properties import Entry, Settings, keyed, listed, merged, named
from lineal.sources.dbt.sketch.templates import Call, Renderer

_KINDS = {
    ("model-paths", ".sql"): "model",
    ("model-paths", ".py"): "model",
    ("seed-paths", ".csv"): "seed",
    ("snapshot-paths", ".sql"): "snapshot",
    ("test-paths", ".sql"): "test",
}
_PYTHON_CALL = re.compile(r"\bdbt\.((?:ref|source|config)\([^()]*\))")
# Hooks and the like are rendered later, with more than is known here.
_RENDERED = frozenset(
    "enabled materialized schema database alias target_schema target_database severity".split()
)


class Nodes:
    """`found` is by unique id. `doubts` has, for each that is not compiled, what is in the way."""

    def __init__(
        self, projects: Sequence[Project], files: Sequence[File], jinja: Renderer, target: Target
    ) -> None:
        self._projects = {project.setting("name"): project for project in projects}
        self._root, self._jinja, self._target = projects[0], jinja, target
        self.entries = yaml.read_entries(files)
        self.found: dict[str, Node] = {}
        self.disabled = 0
        self.doubts: dict[str, str] = {}
        self._templates: dict[str, str] = {}
        self._by_name: dict[str, list[Node]] = defaultdict(list)
        self._said = {
            (kind, entry.file.package, name): (entry.file, says)
            for kind in ("model", "seed", "snapshot")
            for entry in self.entries.get(f"{kind}s", ())
            for name, says in _versions(entry.says)
        }
        for file in files:
            self._add_file(file)
        for entry in self.entries.get("snapshots", ()):
            if relation := entry.says.get("relation"):
                code = f"select * from {{{{ {relation} }}}}"
                self._add_code("snapshot", entry.file, entry.says["name"], code)
        for entry in self.entries.get("sources", ()):
            self._add_source(entry)
        for entry in self.entries.get("exposures", ()):
            self._add_exposure(entry)
        # Only now is it known which table each `ref` stands for.
        for id, template in self._templates.items():
            self._link(self.found[id], template)

    def _add_file(self, file: File) -> None:
        kind = _KINDS.get((file.role, file.path.suffix.lower()))
        if kind is None or (kind == "test" and file.folders[:1] in (("generic",), ("fixtures",))):
            return
        text = "" if kind == "seed" else read_text(file.path).strip()
        if kind == "snapshot":
            for block in blocks(text, "snapshot"):
                self._add_code(kind, file, block.name, block.inside)
        elif text or kind == "seed":
            self._add_code(kind, file, file.path.stem, text)

    def _add_code(self, kind: str, file: File, stem: str, code: str) -> None:
        is_python = file.path.suffix.lower() == ".py"
        template = _as_template(_PYTHON_CALL.findall(code)) if is_python else code
        described, says = self._said.get((kind, file.package, stem), (file, {}))
        name, version = says.get("name", stem), says.get("v")
        fqn = [file.package, *file.folders, name]
        default = {"model": "table" if is_python else "view"}.get(kind, kind)
        inline = self._jinja.render(template, file.package).config
        config = merged({"materialized": default}, self._config(kind, fqn, says), inline)
        suffix = "" if version is None else f"v{version}"
        node = Node(
            unique_id=".".join(filter(None, (kind, file.package, name, suffix))),
            resource_type=kind,
            name=name,
            fqn=fqn,
            config=config,
            language="python" if is_python else "sql",
            raw_code=code,
            version=None if version is None else str(version),
            latest_version=None if version is None else str(says["latest_version"]),
            **_from(file, says),
        )
        self._place(node, "_".join(filter(None, (name, suffix))))
        self._add(node, template)
        self._add_tests(node, described, says, name)

    def _add_source(self, entry: Entry) -> None:
        file, source = entry
        for table in named(source.get("tables")):
            fqn = [file.package, *file.folders, source["name"], table["name"]]
            says = {**source, **keyed(source.get("config")), **table, **keyed(table.get("config"))}
            text = partial(self._text, says, file.package)
            node = Node(
                unique_id=f"source.{file.package}.{source['name']}.{table['name']}",
                resource_type="source",
                name=table["name"],
                source_name=source["name"],
                database=text("database", "project", default=self._target.database),
                schema=self._tidy(text("schema", "dataset", default=source["name"])),
                identifier=text("identifier"),
                config=self._config("source", fqn, source, table),
                freshness=keyed(source.get("freshness")) | keyed(says.get("freshness"))
                if says.get("freshness")
                else {},
                loaded_at_field=text("loaded_at_field"),
                **_from(file, table),
            )
            self._add(node, "")
            self._add_tests(node, file, table, f"{source['name']}_{table['name']}")

    def _add_exposure(self, entry: Entry) -> None:
        file, says = entry
        node = Node(
            unique_id=f"exposure.{file.package}.{says['name']}",
            resource_type="exposure",
            name=says["name"],
            type=str(says.get("type") or ""),
            owner=keyed(says.get("owner")),
            config=self._config("exposure", [file.package, says["name"]], says),
            **_from(file, says),
        )
        self._add(node, _as_template(listed(says.get("depends_on"))))

    def _add_tests(self, tested: Node, file: File, says: Settings, subject: str) -> None:
        for test in yaml.tests_of(says) if tested.enabled else ():
            words = ("source" * bool(tested.source_name), test.name, subject, test.column)
            name = re.sub(r"\W+", "_", "_".join(filter(None, words)))
            fqn = [file.package, *file.folders, name]
            node = Node(
                unique_id=f"test.{file.package}.{name}.{len(self.found)}",
                resource_type="test",
                name=name,
                config=self._config("test", fqn, {"config": test.config}),
                attached_node=tested.unique_id,
                column_name=test.column,
                **_from(file, {}),
            )
            node.depends_on.nodes = [tested.unique_id]
            values = map(str, test.arguments.values())
            self._add(node, _as_template(v for v in values if v.startswith(("ref(", "source("))))

    def _add(self, node: Node, template: str) -> None:
        if not node.schema_:
            node.database = ""  # It would be taken for the schema.
        if not node.enabled:
            self.disabled += node.resource_type == "model"
        else:
            self.found[node.unique_id] = node
            self._templates |= {node.unique_id: template} if template else {}
            self._by_name[node.name] += [node] * (node.resource_type not in ("test", "exposure"))

    def _config(self, kind: str, fqn: list[str], *entries: Settings) -> Settings:
        sections = ("tests", "data_tests") if kind == "test" else (f"{kind}s",)
        projects = (self._projects[fqn[0]], self._root)
        layers = [one for section in sections for one in yaml.inherited(projects, section, fqn)]
        config = merged(*layers, *map(yaml.config_of, entries))
        return config | {
            key: self._jinja.setting(config[key], fqn[0]) for key in _RENDERED & config.keys()
        }

    def _text(self, says: Settings, package: str, *keys: str, default: str = "") -> str:
        given = next((says[key] for key in keys if says.get(key)), default)
        return str(self._jinja.setting(given, package) or "")

    def _tidy(self, schema: str) -> str:
        """Where the target's part of a name is not known, what joined it on is left over."""
        return schema if self._target.schema else schema.strip("_")

    def _place(self, node: Node, default_alias: str) -> None:
        config, target = node.config, self._target
        seen = {**node.model_dump(exclude={"raw_code", "columns"}), "path": node.original_file_path}

        def name(part: str, default: str) -> str:
            given = self._jinja.name_by(f"generate_{part}_name", config.get(part), seen)
            return default if given is None else given

        schema = "_".join(str(one) for one in (target.schema, config.get("schema")) if one)
        database = str(config.get("database") or config.get("project") or target.database)
        node.schema_ = self._tidy(str(config.get("target_schema") or name("schema", schema)))
        node.database = str(config.get("target_database") or name("database", database))
        node.alias = name("alias", str(config.get("alias") or default_alias))

    def _link(self, node: Node, template: str) -> None:
        find = partial(self._resolve, package=node.package_name)
        rendered = self._jinja.render(template, node.package_name, node.table, find)
        parents = [one.unique_id if (one := find(call)) else str(call) for call in rendered.calls]
        node.depends_on.nodes = list(dict.fromkeys((*node.depends_on.nodes, *parents)))
        if node.raw_code and node.language == "sql" and not rendered.doubts:
            node.compiled_code = rendered.text
        elif rendered.doubts and node.resource_type in ("model", "snapshot"):
            self.doubts[node.unique_id] = rendered.doubts[0]

    def _resolve(self, call: Call, package: str) -> Node | None:
        named = self._by_name.get(call.names[-1], ()) if call.names else ()
        found = filter(call.may_name, named)
        return min(found, key=lambda node: node.package_name != package, default=None)


def _from(file: File, says: Settings) -> dict[str, Any]:
    return {
        "package_name": file.package,
        "original_file_path": file.shown,
        "description": yaml.description_of(says),
        "columns": yaml.columns_of(says),
    }


def _as_template(calls: Iterable[object]) -> str:
    return "".join(f"{{{{ {call} }}}}" for call in calls)


def _versions(says: Settings) -> Iterator[tuple[str, Settings]]:
    """What is said of each version of a model, by the names that its file may have."""
    versions = [one for one in map(keyed, listed(says.get("versions"))) if "v" in one]
    if not versions:
        yield says["name"], says
        return
    newest = max((str(one["v"]) for one in versions), key=lambda v: (len(v), v))
    latest = str(says.get("latest_version", newest))
    for version in versions:
        config = merged(yaml.config_of(says), yaml.config_of(version))
        own = {**says, "v": version["v"], "latest_version": latest, "config": config}
        yield str(version.get("defined_in") or f"{says['name']}_v{version['v']}"), own
        if str(version["v"]) == latest:
            yield says["name"], own
