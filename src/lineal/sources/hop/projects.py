"""Find the project that a file belongs to: its home, its variables and its metadata."""

from pathlib import Path
from typing import Any, NamedTuple

from lineal.files.folders import absolute
from lineal.files.xml import Element
from lineal.model.assets import Origin
from lineal.sources.hop.environments import (
    HOP_CONFIG,
    PROJECT_CONFIG,
    environment_variables,
    variables_of,
)
from lineal.sources.hop.shelf import Shelf, word
from lineal.sources.hop.variables import Variables, folder_value, in_workspace

_METADATA = (
    "rdbms neo4j-connection neo4j-graph-model restconnection mongodb-connection "
    "pipeline-run-configuration workflow-run-configuration"
).split()
_PROPERTIES = ("kettle.properties", ".kettle/kettle.properties")
_SHARED = ("shared.xml", ".kettle/shared.xml")


class Metadata(NamedTuple):
    document: dict[str, Any]
    origin: Origin


class Project:
    """`given` are the user's variables, which hide all others."""

    def __init__(self, shelf: Shelf, home: Path, target: str, given: dict[str, str]) -> None:
        self.home, self._shelf = home, shelf
        self._metadata: dict[str, dict[str, Metadata]] = {}
        configs = self._configs()
        hop_config = shelf.json(home / HOP_CONFIG) or shelf.json(home / "config" / HOP_CONFIG)
        values = variables_of(hop_config)
        for name in _PROPERTIES:
            values |= shelf.properties(home / name)
        for config in reversed(configs.values()):
            values |= variables_of(config.get("config"))
        values |= environment_variables(shelf, home, hop_config, target)
        self.values = values | {"PROJECT_HOME": folder_value(shelf.name(home))} | given
        self._folders = [path for item in configs.items() for path in self._metadata_of(*item)]
        self.jndi = shelf.properties(home / "simple-jndi" / "jdbc.properties")
        self.shared: list[tuple[Element, str]] = [
            (connection, shelf.name(home / name))
            for name in _SHARED
            if (root := shelf.xml(home / name))
            for connection in root.all("connection")
        ]

    def metadata(self, kind: str, name: str) -> Metadata | None:
        """`kind` is the name of its folder."""
        if kind not in self._metadata:
            found = self._metadata[kind] = {}
            for path in (p for folder in self._folders for p in self._shelf.listing(folder / kind)):
                if document := self._shelf.json(path):
                    one = Metadata(document, Origin(self._shelf.name(path), 1))
                    found.setdefault(path.stem, one)
                    found.setdefault(word(document, "name"), one)
        return self._metadata[kind].get(name)

    def _configs(self) -> dict[Path, dict[str, Any]]:
        """Its own, then those of its parents that lie beside it."""
        home = self.home
        configs = {home: self._shelf.json(home / PROJECT_CONFIG)}
        while parent := word(configs[home], "parentProjectName"):
            home = absolute(home.parent, parent)
            if home in configs or not self._shelf.has(home / PROJECT_CONFIG):
                break
            configs[home] = self._shelf.json(home / PROJECT_CONFIG)
        return configs

    def _metadata_of(self, home: Path, config: dict[str, Any]) -> list[Path]:
        variables = Variables(self.values | {"PROJECT_HOME": folder_value(self._shelf.name(home))})
        written = variables.resolve(word(config, "metadataBaseFolder")).split(",")
        inside = filter(None, (in_workspace(one.strip()) for one in written))
        return [*(absolute(self._shelf.root, one) for one in inside), home / "metadata"]


class Projects:
    """`top` is the scanned folder, which is the home of files that show no other."""

    def __init__(self, shelf: Shelf, top: Path, target: str, given: dict[str, str]) -> None:
        self._shelf, self._top, self._target, self.given = shelf, top, target, given
        self._homes: dict[Path, Path] = {}
        self._projects: dict[Path, Project] = {}

    def of(self, file: str) -> Project:
        folder = absolute(self._shelf.root, file).parent
        if folder not in self._homes:
            self._homes[folder] = self._home(folder)
        if (home := self._homes[folder]) not in self._projects:
            self._projects[home] = Project(self._shelf, home, self._target, self.given)
        return self._projects[home]

    def _home(self, start: Path) -> Path:
        shelf, folders = self._shelf, (start, *start.parents)
        for folder in folders:
            if shelf.has(folder / PROJECT_CONFIG):
                return folder
        for folder in folders:
            if any(one.name in _METADATA for one in shelf.listing(folder / "metadata")):
                return folder
        # Not further up, where the user's own ~/.kettle would make one graph differ from another.
        for folder in folders:
            is_inside = folder.is_relative_to(self._top) or folder.is_relative_to(shelf.root)
            if is_inside and any(shelf.has(folder / name) for name in (*_PROPERTIES, *_SHARED)):
                return folder
        return self._top
