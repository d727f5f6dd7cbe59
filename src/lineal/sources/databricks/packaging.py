"""The entry points of a Python project, from its wheel or from what would build one."""

import ast
import configparser
import re
import tomllib
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

PROJECT_FILES = ("pyproject.toml", "setup.cfg", "setup.py")

_ENTRY = re.compile(r"^\s*([\w.-]+)\s*=\s*([\w.]+\s*:\s*[\w.]+)", re.M)


@dataclass(frozen=True, slots=True)
class Project:
    """`entry_points` maps a name to `module:function`."""

    folder: str
    name: str
    entry_points: Mapping[str, str]


def normal(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()


def entry_points_in(text: str) -> dict[str, str]:
    """Of any group, as Databricks takes them."""
    return {name: re.sub(r"\s", "", target) for name, target in _ENTRY.findall(text)}


def project_of(folder: str, texts: Mapping[str, str]) -> Project:
    """From those of `PROJECT_FILES` that it has. One that cannot be parsed says nothing."""
    names, lines = list[str](), list[str]()
    for file, read in zip(PROJECT_FILES, (_pyproject, _setup_cfg, _setup_py), strict=True):
        try:
            name, entries = read(texts.get(file, ""))
        except (ValueError, SyntaxError, RecursionError, MemoryError, configparser.Error):
            continue
        names.append(name if isinstance(name, str) else "")
        lines += _lines(entries)
    return Project(folder, normal(next(filter(None, names), "")), entry_points_in("\n".join(lines)))


def _lines(entries: Any) -> Iterator[str]:
    """Each tool has its own nesting of groups, lists and `name = target`."""
    if isinstance(entries, str):
        yield entries
    elif isinstance(entries, list):
        for one in entries:
            yield from _lines(one)
    elif isinstance(entries, dict):
        for key, one in entries.items():
            is_target = isinstance(one, str) and "=" not in one
            yield from [f"{key} = {one}"] if is_target else _lines(one)


def _pyproject(text: str) -> tuple[Any, Any]:
    document = tomllib.loads(text)

    def at(path: str) -> Any:
        found: Any = document
        for key in path.split("."):
            found = found.get(key) if isinstance(found, dict) else None
        return found

    groups = "project.scripts project.entry-points tool.poetry.scripts tool.poetry.plugins"
    return at("project.name") or at("tool.poetry.name"), [at(path) for path in groups.split()]


def _setup_cfg(text: str) -> tuple[Any, Any]:
    parser = configparser.RawConfigParser(strict=False)
    parser.read_string(text)
    section = "options.entry_points"
    groups = list(parser[section].values()) if section in parser else []
    return parser.get("metadata", "name", fallback=""), groups


def _setup_py(text: str) -> tuple[Any, Any]:
    with warnings.catch_warnings(action="ignore"):
        module = ast.parse(text)
    constants: dict[str, Any] = {}
    for statement in module.body:
        if isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Name):
            constants[statement.targets[0].id] = _literal(statement.value, constants)
    for node in ast.walk(module):
        if isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] == "setup":
            given = {one.arg: _literal(one.value, constants) for one in node.keywords}
            return given.get("name"), given.get("entry_points")
    return "", None


def _literal(node: ast.expr | None, constants: Mapping[str, Any]) -> Any:
    """Text, or the lines of a collection: so what names each other cannot multiply."""
    match node:
        case ast.Constant(value=str(text)):
            return text
        case ast.Name(id=name):
            return constants.get(name)
        case ast.JoinedStr(values=parts):
            pieces = (p.value if isinstance(p, ast.FormattedValue) else p for p in parts)
            return "".join(str(_literal(one, constants) or "?")[:200] for one in pieces)[:1000]
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Dict(values=items):
            lines = (line for one in items for line in _lines(_literal(one, constants)))
            return list(dict.fromkeys(lines))
    return None
