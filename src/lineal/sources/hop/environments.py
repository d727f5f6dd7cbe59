"""Choose a Hop project's environment, and read its variables."""

import re
from pathlib import Path
from typing import Any

from lineal.files.folders import absolute
from lineal.files.streams import start_of
from lineal.model.words import some
from lineal.sources.hop.shelf import Shelf, member, objects, word

PROJECT_CONFIG, HOP_CONFIG = "project-config.json", "hop-config.json"
_DEEPEST = 2
# Other documents have variables too, beside other keys.
_KEYS = frozenset({"variables", "description", "name", "purpose", "projectName"})
_VARIABLES = re.compile(r'"variables"\s*:\s*\[')


def variables_of(document: object) -> dict[str, str]:
    listed = objects(member(document, "variables"))
    return {word(one, "name"): word(one, "value") for one in listed}


def environment_variables(
    shelf: Shelf, home: Path, hop_config: dict[str, Any], target: str
) -> dict[str, str]:
    """Those of the environment that `target` means, or else of the only one."""
    known = _declared(shelf, home, hop_config)
    taken = {path for paths in known.values() for path in paths}
    for path in _files(shelf, home, _DEEPEST):
        if path not in taken:
            known[path.relative_to(home).as_posix()] = [path]
    chosen = _meant(shelf, home, known, target) if target else list(known.values())
    if len(chosen) == 1:
        return {k: v for path in chosen[0] for k, v in variables_of(shelf.json(path)).items()}
    listed = some(sorted(known), 10)
    # In a project with no environments, a target that is no file is meant for another source.
    if target and (known or target.lower().endswith(".json")):
        message = f"No single environment of this Hop project is called {target}, so none was used."
        hint = f"Give --target one of: {listed}." if known else "Check the file's path."
        shelf.tell("unresolved", f"{message} {hint}", home)
    elif known:
        message = f"This Hop project has several environments, so none was used: {listed}."
        shelf.tell("unresolved", f"{message} Choose one with `lineal scan --target NAME`.", home)
    return {}


def _meant(shelf: Shelf, home: Path, known: dict[str, list[Path]], target: str) -> list[list[Path]]:
    if target in known:
        return [known[target]]
    for path in (absolute(folder, Path(target).expanduser()) for folder in (shelf.root, home)):
        if path.suffix.lower() == ".json" and shelf.has(path):
            return [[path]]
    as_word = re.compile(rf"(?<![a-z0-9]){re.escape(target)}(?![a-z0-9])", re.I)
    return [paths for name, paths in known.items() if as_word.search(name)]


def _declared(shelf: Shelf, home: Path, hop_config: dict[str, Any]) -> dict[str, list[Path]]:
    """Those that hop-config.json names, and whose files are in this project."""
    found = {}
    for one in objects(member(hop_config, "projectsConfig", "lifecycleEnvironments")):
        written = one.get("configurationFiles")
        names = [str(name) for name in written] if isinstance(written, list) else []
        paths = [absolute(home, name.replace("${PROJECT_HOME}/", "")) for name in names]
        if paths := [path for path in paths if path.is_relative_to(home) and shelf.has(path)]:
            found[word(one, "name")] = paths
    return found


def _files(shelf: Shelf, folder: Path, depth: int) -> list[Path]:
    found = []
    for path in shelf.listing(folder):
        if path.is_dir():
            is_apart = path.name == "metadata" or shelf.has(path / PROJECT_CONFIG)
            found += _files(shelf, path, depth - 1) if depth and not is_apart else []
        elif path.name not in (PROJECT_CONFIG, HOP_CONFIG) and _lists_variables(path):
            document = shelf.json(path)
            if document.keys() <= _KEYS and any(variables_of(document)):
                found.append(path)
    return found


def _lists_variables(path: Path) -> bool:
    """By its start, since the folder may hold large files of data."""
    return _VARIABLES.search(start_of(path, 2000)) is not None
