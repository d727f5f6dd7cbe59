"""Fingerprint what a dbt node is built from: its code, macros, variables and configuration.

Compiled SQL will not do, since it changes with the state of the warehouse. Nor will the macros
that the manifest lists for a node, which differ between `dbt parse`, `compile` and `build`. So the
macros are found by name, in the text.
"""

import re
from collections import defaultdict
from typing import Any

from lineal.clients.dbt.manifest import Macro, Node
from lineal.clients.dbt.project import environment_of
from lineal.files.folders import hash_file
from lineal.graph.order import closure
from lineal.model.secrets import is_secret_name
from lineal.model.stamps import canonical, digest
from lineal.sources.dbt.obtain import Obtained
from lineal.sql.essence import words_of

_WORD = re.compile(r"\w+")
_VAR = re.compile(r"""\bvar\s*\(\s*(?:\\?['"]([^'"\\]+)\\?['"]\s*[,)])?""")
_DESCRIBES_ONLY = frozenset({"meta", "tags", "docs", "group", "access", "freshness"})
# These say where a model's rows are and who may read them, and not what they are.
_PLACES_ONLY = frozenset({"alias", "schema", "database", "grants", "persist_docs", "contract"})


class Code:
    def __init__(self, obtained: Obtained) -> None:
        manifest, self._project = obtained.manifest, obtained.project
        self._name = manifest.metadata.project_name
        # dbt's own macros, and those of its adapter and the adapters that this one extends.
        own = {"dbt", f"dbt_{manifest.metadata.adapter_type}", "dbt_postgres", "dbt_spark"}
        built_in = {_plain(m.name) for m in manifest.macros.values() if m.package_name in own}
        self._macros: dict[str, list[Macro]] = defaultdict(list)
        for _, macro in sorted(manifest.macros.items()):
            if macro.package_name not in own:
                self._macros[_plain(macro.name)].append(macro)
        self._calls = {
            name: self._named(" ".join(macro.macro_sql for macro in macros))
            for name, macros in self._macros.items()
        }
        # What dbt calls by itself bears on every node: overrides, materializations and hooks.
        overrides = (
            name
            for name, macros in self._macros.items()
            if (name in built_in and any(macro.package_name == self._name for macro in macros))
            or name.startswith(("materialization_", "get_incremental_"))
        )
        nodes = manifest.nodes.values()
        hooks = sorted(node.raw_code for node in nodes if node.resource_type == "operation")
        self._variables = self._read_variables()
        target = obtained.profile.fingerprint if obtained.profile else ""
        self._shared = digest(target, self._inputs(" ".join([*hooks, *overrides])))

    def fingerprint(self, node: Node) -> str:
        config = {
            k: v for k, v in node.config.items() if k not in _DESCRIBES_ONLY and v is not None
        }
        contract = config.get("contract")
        enforced = isinstance(contract, dict) and contract.get("enforced")
        if isinstance(contract, dict):
            config["contract"] = bool(enforced)
        columns = [column.model_dump() for column in node.columns.values()] if enforced else []
        place = [node.external_location, node.constraints, columns]
        text = canonical([node.raw_code, config, node.test_metadata, place])
        return digest(self._shared, node.table, self._seed(node), self._inputs(text))

    def beyond_sql(self, node: Node) -> str:
        """A fingerprint of what bears on a node's rows, and that its compiled SQL does not show."""
        idle = _DESCRIBES_ONLY | _PLACES_ONLY
        if node.materialized in ("table", "view", "ephemeral"):
            idle |= {"materialized"}
        config = canonical({k: v for k, v in node.config.items() if k not in idle and v})
        code = self.text(node)
        if node.language == "sql":
            is_shown = node.compiled_code and "is_incremental" not in code
            code = "" if is_shown else words_of(code)
        return digest(self._shared, self._seed(node), self._inputs(config), code)

    def text(self, node: Node) -> str:
        """A node's code, with that of every macro of the project's that it can reach."""
        return self._with_macros(node.raw_code)

    def _inputs(self, text: str) -> str:
        text = self._with_macros(text)
        names = _VAR.findall(text)
        # A variable whose name is computed could be any of them.
        used = {k: v for k, v in self._variables.items() if k in names or "" in names}
        return digest(text, used, environment_of(text + canonical(used)))

    def macros(self, text: str) -> list[Macro]:
        """Those that a text can reach, but for dbt's own."""
        reached = closure(self._named(text), self._calls)
        return [macro for name in sorted(reached) for macro in self._macros[name]]

    def _with_macros(self, text: str) -> str:
        return "\n".join([text, *(macro.macro_sql for macro in self.macros(text))])

    def _named(self, text: str) -> set[str]:
        words = _WORD.findall(text.replace("\\n", " ").replace("\\t", " "))
        return {_plain(word) for word in words} & self._macros.keys()

    def _read_variables(self) -> dict[str, list[Any]]:
        """Each variable's values, wherever it is set: for a package, globally or by --vars."""
        found: dict[str, list[Any]] = defaultdict(list)
        if self._project is not None:
            projects = (self._project, *self._project.packages())
            for values in (*(p.variables() for p in projects), self._project.given_vars):
                for scope in (values, *(v for v in values.values() if isinstance(v, dict))):
                    for name, value in scope.items():
                        if not is_secret_name(str(name)):
                            found[str(name)].append(repr(value))
        return found

    def _seed(self, node: Node) -> str:
        # dbt's checksum of a seed over 1 MB is only its path.
        if node.resource_type != "seed":
            return ""
        if self._project is None or node.package_name != self._name:
            return node.checksum.get("checksum", "")
        return hash_file(self._project.folder / node.original_file_path)


def _plain(name: str) -> str:
    """`duckdb__hash` and `default__hash` are what a call of `hash` is dispatched to."""
    return name.partition("__")[2] or name
