"""A dbt project's folder: which files are its code, and whether they have changed."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lineal.clients.dbt.settings import dbt_variable, render
from lineal.config import expand
from lineal.files.folders import absolute, hash_files
from lineal.files.yaml import parse_yaml, read_yaml
from lineal.model.errors import InputError
from lineal.model.secrets import is_secret_name
from lineal.model.stamps import digest

PROJECT_FILE = "dbt_project.yml"

_CODE_FOLDERS = {
    "model-paths": "models",
    "seed-paths": "seeds",
    "snapshot-paths": "snapshots",
    "test-paths": "tests",
    "macro-paths": "macros",
    "analysis-paths": "analyses",
    "function-paths": "functions",
}
_OWN_FILES = (PROJECT_FILE, "packages.yml", "dependencies.yml", "vars.yml", ".dbtignore")
_CODE = frozenset({".sql", ".py", ".yml", ".yaml", ".csv", ".jinja", ".j2"})
_ENV_VAR = re.compile(r"""env_var\s*\([\s\\'"]+(\w+)""")


@dataclass(frozen=True)
class Project:
    """`options` are the source's: target, profiles_dir, vars and dbt."""

    folder: Path
    workspace: Path
    options: Mapping[str, str]
    settings: Mapping[str, Any]

    @classmethod
    def open(
        cls, folder: Path, workspace: Path, options: Mapping[str, str] | None = None
    ) -> "Project":
        if not (folder / PROJECT_FILE).is_file():
            raise InputError(f"There is no {PROJECT_FILE} in {folder}.", "Run `lineal scan` again.")
        expanded = {key: expand(value) for key, value in (options or {}).items()}
        return cls(folder, workspace, expanded, read_yaml(folder / PROJECT_FILE))

    @classmethod
    def at(cls, path: str, workspace: Path, options: Mapping[str, str]) -> "Project":
        """The project at a path as the store has it."""
        return cls.open(absolute(workspace, path), workspace, options)

    @property
    def given_vars(self) -> dict[str, Any]:
        return parse_yaml(self.options.get("vars", ""), "--vars")

    @property
    def target_folder(self) -> Path:
        """Where the user's own dbt runs write."""
        return self.folder / (dbt_variable("TARGET_PATH") or self.setting("target-path", "target"))

    @property
    def packages_folder(self) -> Path:
        return self.folder / self.setting("packages-install-path", "dbt_packages")

    @property
    def tests_folder(self) -> Path:
        first = next(iter(_listed(self.settings.get("test-paths"))), "tests")
        return absolute(self.folder, self._render(first))

    def setting(self, key: str, default: str = "") -> str:
        return self._render(self.settings.get(key) or default)

    def variables(self) -> dict[str, Any]:
        own_file = self.folder / "vars.yml"
        settings = read_yaml(own_file) if own_file.is_file() else {}
        values = settings.get("vars") or self.settings.get("vars")
        return values if isinstance(values, dict) else {}

    def code_folders(self) -> list[Path]:
        return [folder for _, folder in self.folders_by_role()]

    def folders_by_role(self) -> list[tuple[str, Path]]:
        """Each with the setting that names it, such as `model-paths`."""
        return [
            (key, absolute(self.folder, self._render(name)))
            for key, default in _CODE_FOLDERS.items()
            for name in _listed(self.settings.get(key, default))
        ]

    def packages(self) -> list["Project"]:
        found = sorted(self.packages_folder.glob(f"*/{PROJECT_FILE}"))
        return [Project.open(file.parent, self.workspace, self.options) for file in found]

    def files(self) -> list[Path]:
        """Every file that dbt reads to build the project, its packages' too."""
        return [file for project in (self, *self.packages()) for file in project.own_files()]

    def own_files(self) -> Iterator[Path]:
        yield from (self.folder / name for name in _OWN_FILES if (self.folder / name).is_file())
        for code_folder in self.code_folders():
            for folder, below, names in os.walk(code_folder):
                below[:] = sorted(name for name in below if not name.startswith("."))
                paths = (Path(folder, name) for name in sorted(names) if name[0] not in ".#~")
                yield from (path for path in paths if path.suffix.lower() in _CODE)

    def digest(self) -> str:
        files = self.files()
        return digest(hash_files(files, self.folder), environment_in(files), self.options)

    def state_folder(self, state: Path) -> Path:
        """Where dbt writes for us. Its cache holds absolute paths: a moved project starts anew."""
        return state / "dbt" / digest(str(self.folder))[:12]

    def _render(self, value: object) -> str:
        return render(value, self.folder / PROJECT_FILE, self.given_vars)


def environment_in(files: Iterable[Path]) -> dict[str, str | None]:
    """The variables that the code in these files reads, with their values."""
    texts = (file for file in files if file.suffix.lower() != ".csv" and file.is_file())
    return environment_of(" ".join(file.read_text("utf-8", "replace") for file in texts))


def environment_of(code: str) -> dict[str, str | None]:
    """The variables that `code` reads. Secrets are left out: even a hash of one is not stored."""
    names = sorted(set(_ENV_VAR.findall(code)))
    return {name: os.environ.get(name) for name in names if not is_secret_name(name)}


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []
