"""Read a project's files, and remember which were asked for, so that a change to any is noticed."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from lineal.files.folders import absolute, hash_file, relative
from lineal.files.text import MEGABYTE, read_text, whole_escapes
from lineal.files.xml import BadXmlError, Element, parse_xml
from lineal.model.assets import Finding, Origin
from lineal.model.errors import InputError
from lineal.sources.hop.diagrams import Diagram, read_diagram
from lineal.sources.hop.variables import read_properties

_MOST_BYTES = 64 * MEGABYTE


class Shelf:
    """A file that cannot be read is a finding, and counts as empty."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.asked: set[str] = set()
        self.findings: list[Finding] = []
        self._diagrams: dict[str, Diagram | None] = {}

    def name(self, path: Path) -> str:
        return relative(path, self.root)

    def has(self, path: Path) -> bool:
        self.asked.add(self.name(path))
        return _is_file(path)

    def listing(self, folder: Path) -> list[Path]:
        self.asked.add(self.name(folder))
        return _listing(folder)

    def text(self, path: Path) -> str | None:
        try:
            return read_text(path, _MOST_BYTES) if self.has(path) else None
        except InputError as error:
            self.tell("unreadable", error.with_hint.replace(str(path), "It"), path)
            return None

    def properties(self, path: Path) -> dict[str, str]:
        return read_properties(self.text(path) or "")

    def json(self, path: Path) -> dict[str, Any]:
        text = self.text(path)
        try:
            document = {} if text is None else json.loads(whole_escapes(text), strict=False)
        except (ValueError, RecursionError) as error:
            if "\n<<<<<<<" in f"\n{text}":
                code, message = "conflict", "It has the markers of a merge conflict. Finish it."
            else:
                code, message = "unparsed", "It is not valid JSON. Save it again from Hop."
            self.tell(code, message, path, getattr(error, "lineno", None))
            return {}
        return document if isinstance(document, dict) else {}

    def xml(self, path: Path) -> Element | None:
        text = self.text(path)
        try:
            return None if text is None else parse_xml(text, self.name(path))
        except BadXmlError as error:
            self.tell(error.code, error.problem, path, error.line)
            return None

    def diagram(self, file: str) -> Diagram | None:
        if file not in self._diagrams:
            self._diagrams[file], path = None, absolute(self.root, file)
            try:
                root = self.xml(path)
                self._diagrams[file] = read_diagram(root, file) if root else None
            except BadXmlError as error:
                self.tell(error.code, error.problem, path, error.line)
        return self._diagrams[file]

    def tell(self, code: str, message: str, path: Path, line: int | None = None) -> None:
        self.findings.append(Finding(code, message, None, Origin(self.name(path), line)))


def states(root: Path, names: Iterable[str]) -> dict[str, object]:
    """Each file's hash, and the settings and subfolders in each folder."""
    paths = {name: absolute(root, name) for name in names}
    return {
        name: hash_file(path) if _is_file(path) else [one.name for one in _listing(path)]
        for name, path in paths.items()
    }


def objects(value: object) -> list[dict[str, Any]]:
    """The objects in what should be a JSON list of them."""
    return [one for one in value if isinstance(one, dict)] if isinstance(value, list) else []


def member(document: object, *keys: str) -> Any:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def word(document: object, *keys: str) -> str:
    """The text or the number at `keys`, one within another; or nothing."""
    value = member(document, *keys)
    return str(value).strip() if isinstance(value, str | int) else ""


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except (OSError, ValueError):
        return False


def _listing(folder: Path) -> list[Path]:
    try:
        shown = (one for one in folder.iterdir() if one.name[0] != ".")
        return sorted(one for one in shown if one.suffix.lower() == ".json" or one.is_dir())
    except (OSError, ValueError):
        return []
