"""A project's files by the part that they play, and the blocks in them."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from lineal.clients.dbt.project import Project
from lineal.files.folders import relative
from lineal.files.ignoring import patterns_in

_COMMENT = re.compile(r"\{#.*?#\}", re.S)


class File(NamedTuple):
    path: Path
    package: str
    # The setting that names its folder, such as `model-paths`.
    role: str
    # From its project's folder.
    shown: str
    # The folders between its role's folder and it.
    folders: tuple[str, ...]


class Block(NamedTuple):
    name: str
    whole: str
    inside: str


def files_of(project: Project) -> Iterator[File]:
    ignored = patterns_in(project.folder / ".dbtignore")
    package, roles = project.setting("name"), project.folders_by_role()
    # The deepest folder decides, as tests may lie among the models.
    deepest = sorted(roles, key=lambda one: -len(one[1].parts))
    for path in dict.fromkeys(project.own_files()):
        shown = relative(path, project.folder)
        found = next((one for one in deepest if path.is_relative_to(one[1])), None)
        if found and not (ignored and ignored.match_file(shown)):
            yield File(path, package, found[0], shown, path.relative_to(found[1]).parts[:-1])


def blocks(text: str, kind: str) -> Iterator[Block]:
    """Each `{% KIND name %}` to its end."""
    start, end = (re.compile(rf"\{{%[-+]?\s*{word}") for word in (rf"{kind}\s+(\w+)", f"end{kind}"))
    comments = [one.span() for one in _COMMENT.finditer(text)]
    at = 0
    while (opened := start.search(text, at)) and (closed := end.search(text, opened.end())):
        at = opened.end()
        if not any(first < opened.start() < last for first, last in comments):
            at = text.find("%}", closed.end()) + 2
            inside = text[text.find("%}", opened.end()) + 2 : closed.start()]
            yield Block(opened[1], text[opened.start() : at], inside)
            at = max(at, closed.end())
