"""Put variables' values into text. One that is unset, or secret, stays visible as `${NAME}`."""

import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from lineal.model.secrets import is_secret_variable

# Stands for the workspace in the value of a folder's variable, so that no id holds its location.
WORKSPACE = "/<workspace>"
VARIABLE = re.compile(r"\$\{([^${}\n]+)\}|%%([\w.-]+)%%")
# Where a name takes a part from the rows, as in `/users/{id}`.
PLACEHOLDER = re.compile(r"(?<!\$)\{[^{}]*\}")
# None is a value that only a run knows.
Values = Mapping[str, str | None]

_DEEPEST, _LONGEST = 10, 1 << 20
_OF_THE_ENGINE = ("Internal.", "java.", "user.", "os.", "file.separator")


@dataclass(frozen=True, slots=True)
class Variables:
    """`own` are parameters and what has been set on the way here. They hide the project's."""

    project: Values
    own: Values = field(default_factory=dict)
    internal: Values = field(default_factory=dict)
    # The user's. They are among the project's, and also stand for what only a run knows.
    given: Values = field(default_factory=dict)

    def plus(self, values: Values) -> "Variables":
        return replace(self, own={**self.own, **values}) if values else self

    def resolve(self, text: str) -> str:
        return self._resolve(text, ())

    def is_set_by_run(self, name: str) -> bool:
        return name in self.own and self.own[name] is None

    def _resolve(self, text: str, within: tuple[str, ...]) -> str:
        room = _LONGEST

        def value(found: re.Match[str]) -> str:
            nonlocal room
            name = (found[1] or found[2]).strip()
            layers = (self.internal, self.own, self.project)
            given = next((layer[name] for layer in layers if name in layer), None)
            given = self.given.get(name) if given is None else given
            if given is None or is_secret(name) or given.startswith("Encrypted "):
                return f"${{{name}}}"
            if name in within or len(within) > _DEEPEST or room < 0:
                return f"${{{name}}}"
            room -= len(given := self._resolve(given, (*within, name)))
            return given

        return VARIABLE.sub(value, text) if "${" in text or "%%" in text else text


def is_secret(name: str) -> bool:
    plain = re.sub(r"[\W_]+", "_", name)
    return is_secret_variable(plain)


def unset_in(text: str) -> list[str]:
    """The variables that are left in resolved text, but for those that only the engine has."""
    names = (found[1] or found[2] for found in VARIABLE.finditer(text))
    return [n for n in dict.fromkeys(names) if not n.startswith(_OF_THE_ENGINE)]


def folder_value(folder: str) -> str:
    """`folder` is from the workspace."""
    return WORKSPACE if folder in ("", ".") else f"{WORKSPACE}/{folder}"


def in_workspace(path: str) -> str | None:
    """The path from the workspace, if it starts at one of the project's folders."""
    _, found, rest = path.replace("\\", "/").rpartition(WORKSPACE)
    return posixpath.normpath(rest.lstrip("/")) if found else None


def internal_variables(file: str, kind: str, name: str) -> dict[str, str]:
    folder, base = folder_value(posixpath.dirname(file)), posixpath.basename(file)
    values = {f"Internal.Entry.Current.{word}": folder for word in ("Folder", "Directory")}
    for subject in ("Pipeline", "Transformation") if kind == "pipeline" else ("Workflow", "Job"):
        places = ("Filename.Folder", "Filename.Directory", "Repository.Directory")
        values |= {f"Internal.{subject}.{place}": folder for place in places}
        values |= {f"Internal.{subject}.Filename.Name": base, f"Internal.{subject}.Name": name}
    return values


def read_properties(text: str) -> dict[str, str]:
    """Java's format, which kettle.properties has."""

    def plain(written: str) -> str:
        return re.sub(
            r"\\(?:u([0-9a-fA-F]{4})|(.))", lambda m: m[2] or chr(int(m[1], 16)), written.strip()
        )

    lines = (line for line in text.splitlines() if not line.lstrip().startswith(("#", "!")))
    joined = re.sub(r"(?<!\\)\\\n[ \t]*", "", "\n".join(lines))
    pairs = re.findall(r"^[ \t]*((?:\\.|[^\s=:\\])+)[ \t]*[=:]?(.*)$", joined, re.M)
    return {plain(name): plain(value) for name, value in pairs}
