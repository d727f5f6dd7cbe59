"""Say in which file, and on which line, a dbt resource is declared."""

import re
from functools import cache

from lineal.clients.dbt.manifest import Macro, Node
from lineal.files.folders import relative
from lineal.files.text import read_text
from lineal.model.assets import Origin
from lineal.model.errors import InputError
from lineal.sources.dbt.obtain import Obtained

_NAMED = re.compile(r"""^[\s-]*\{?\s*name\s*:\s*["']?(.*?)["']?\s*(?:[,}#].*)?$""")


class Origins:
    def __init__(self, obtained: Obtained) -> None:
        self._project = obtained.project
        self._root_package = obtained.manifest.metadata.project_name
        packages = self._project.packages() if self._project else ()
        self._packages = {package.setting("name"): package.folder for package in packages}
        self._lines = cache(self._read_names)

    def of(self, node: Node, *names: str) -> Origin:
        """In a YAML file, the line is found by following `names` down it."""
        file = self.file(node)
        if self._project is None:
            return Origin(file)
        if not file.endswith((".yml", ".yaml")):
            return Origin(file, 1)
        line = 0
        for name in filter(None, names):
            line = next((found for found in self._lines(file).get(name, ()) if found > line), line)
        return Origin(file, line or None)

    def file(self, item: Node | Macro) -> str:
        path, package = item.original_file_path.replace("\\", "/"), item.package_name
        if self._project is None:
            return path if package == self._root_package else f"dbt_packages/{package}/{path}"
        folder = self._packages.get(package, self._project.folder)
        return relative(folder / path, self._project.workspace)

    def first_line(self, node: Node) -> int:
        """The line of its file on which a node's code starts; 0 if it is not there as text."""
        origin = self.of(node)
        if self._project is None:
            return int((origin.file or "").endswith(".sql"))
        try:
            text = read_text(self._project.workspace / (origin.file or ""))
        except InputError:
            return 0
        start = text.find(node.raw_code.replace("\r\n", "\n"))
        return text.count("\n", 0, start) + 1 if start >= 0 else 0

    def _read_names(self, file: str) -> dict[str, list[int]]:
        assert self._project is not None
        try:
            text = read_text(self._project.workspace / file)
        except InputError:
            return {}
        lines: dict[str, list[int]] = {}
        for number, line in enumerate(text.split("\n"), 1):
            if "name" in line and (found := _NAMED.match(line)):
                lines.setdefault(found[1], []).append(number)
        return lines
