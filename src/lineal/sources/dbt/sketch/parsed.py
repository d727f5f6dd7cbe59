"""The SQL of models that dbt has parsed and not compiled."""

from functools import cached_property

from lineal.clients.dbt.manifest import Manifest, Node
from lineal.clients.dbt.profile import Target, read_target
from lineal.clients.dbt.project import Project
from lineal.sources.dbt.sketch.properties import variables_of
from lineal.sources.dbt.sketch.templates import Call, Renderer


class ParsedModels:
    def __init__(self, manifest: Manifest, project: Project | None) -> None:
        self._manifest, self._project = manifest, project
        self._nodes = manifest.resources()

    def sql(self, node: Node) -> str:
        """Empty if only dbt could tell."""
        parents = [self._nodes[id] for id in node.depends_on.nodes if id in self._nodes]

        def find(call: Call) -> Node | None:
            return next(filter(call.may_name, parents), None)

        rendered = self._renderer.render(node.raw_code, node.package_name, node.table, find)
        return "" if rendered.doubts else rendered.text

    @cached_property
    def _renderer(self) -> Renderer:
        project, about = self._project, self._manifest.metadata
        own = ("dbt", f"dbt_{about.adapter_type}")
        macros = [one for one in self._manifest.macros.values() if one.package_name not in own]
        target = (read_target(project) if project else Target())._replace(type=about.adapter_type)
        variables = variables_of(project) if project else {about.project_name: None}
        return Renderer(macros, variables, target)
