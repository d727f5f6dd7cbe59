"""The code and the definitions in the scanned folders, which are read as one."""

import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from lineal.files.folders import absolute, hash_file, relative, relative_prefix
from lineal.files.text import MEGABYTE, glimpse, read_text
from lineal.model.assets import Asset, Finding, Origin
from lineal.model.errors import InputError
from lineal.model.names import Ref, path_ref
from lineal.pycode.library import WHEEL, Library, holder_of
from lineal.pycode.notebooks import is_notebook
from lineal.pycode.relevance import bystanders, touches_data
from lineal.sources.base import Context
from lineal.sources.code.files import Files
from lineal.sources.databricks.definitions import inputs_of, is_definition, read_definitions
from lineal.sources.databricks.wheels import LARGEST_WHEEL, wheel_members
from lineal.sources.listing import files_in
from lineal.sources.workloads import Workloads

TYPE = "code"
_DEFINITIONS = (".json", ".yml", ".yaml")
_IF_MARKED = (".sql", ".scala", ".r")
_SUFFIXES = (".py", ".ipynb", ".whl", *_IF_MARKED, *_DEFINITIONS)
# A notebook holds its outputs too.
_LARGEST = {".ipynb": 128 * MEGABYTE}
_LARGEST_CODE = 16 * MEGABYTE


def has_code(path: Path, root: Path) -> bool:
    """Python that has nothing to do with data is no source."""
    for file in files_in(path, _SUFFIXES, set(), root):
        name, whole = file.lower(), absolute(root, file)
        if name.endswith(".py"):
            text = _head(whole, MEGABYTE)
            is_found = not path.is_dir() or is_notebook(text) or touches_data(text)
        elif name.endswith(_DEFINITIONS):
            is_found = is_definition(whole)
        else:
            is_found = not name.endswith(_IF_MARKED) or is_marked(whole)
        if is_found:
            return True
    return False


def is_marked(path: Path | str) -> bool:
    """Whether it begins as a Databricks notebook does."""
    return is_notebook(_head(path, 200))


def _head(path: Path | str, size: int) -> str:
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            data = file.read(size)
    except OSError:
        return ""
    return glimpse(data).lstrip("\ufeff")


class Folders:
    """Paths are relative to the workspace."""

    def __init__(self, context: Context) -> None:
        self._root = root = context.root
        self.specs = sorted(
            (one for one in context.sources if one.type == TYPE), key=lambda s: s.id
        )
        places = [place for place in map(context.path, self.specs) if place.exists()]
        self._folders = [place if place.is_dir() else place.parent for place in places]
        self._prefixes = sorted((relative_prefix(one, root) for one in self._folders), key=len)
        listed = sorted({file for one in places for file in files_in(one, _SUFFIXES, set(), root)})
        self._listed, self._named = listed, {relative(place, root) for place in places}
        self.definitions = [
            file
            for file in listed
            if file.lower().endswith(_DEFINITIONS) and is_definition(absolute(root, file))
        ]
        self.findings: list[Finding] = []
        self._members: dict[str, str] = {}

    @cached_property
    def code(self) -> list[str]:
        """Plain SQL is code here only if a job or a pipeline runs it."""
        return [
            file
            for file in self._listed
            if not file.lower().endswith(_DEFINITIONS)
            if not file.lower().endswith(_IF_MARKED) or is_marked(f"{self._root}/{file}")
        ]

    @cached_property
    def files(self) -> Files:
        for wheel in (file for file in self.code if file.lower().endswith(".whl")):
            self._members |= {f"{wheel}/{name}": text for name, text in self._unpacked(wheel)}
        plain = [file for file in self._listed if file.lower().endswith(".sql")]
        paths = {*self.code, *plain, *self._members}
        return Files(Library(paths, self._read, self._exists), self._asset)

    def asked(self) -> list[str]:
        """The files beyond those listed that code looked for, whether or not they were there."""
        return sorted(filter(_may_be_a_file, self.files.library.probed))

    def idle(self) -> set[str]:
        """What counts only if code reaches it. On Databricks, all Python has to be moved."""
        plain = {file for file in self._listed if file.lower().endswith(".sql")} - set(self.code)
        whole = (f"{self._root}/{file}" for file in self.code)
        if self.definitions or any(map(is_marked, whole)):
            return plain
        scripts = (file for file in self.code if file.endswith(".py"))
        texts = {file: _head(self._root / file, MEGABYTE) for file in scripts}
        return plain | (bystanders(texts) - self._named)

    @cached_property
    def workloads(self) -> Workloads:
        targets = (spec.options["target"] for spec in self.specs if "target" in spec.options)
        return read_definitions(self.definitions, self._root, self.files, next(targets, None))

    def hashes(self) -> dict[str, str]:
        inputs = (relative(path, self._root) for path in inputs_of(self.definitions, self._root))
        plain = [
            file for file in self._listed if self.definitions and file.lower().endswith(".sql")
        ]
        return self.hashes_of([*self.code, *self.definitions, *inputs, *plain])

    def hashes_of(self, files: list[str]) -> dict[str, str]:
        return {file: hash_file(self._root / file) for file in files}

    def _unpacked(self, wheel: str) -> Iterator[tuple[str, str]]:
        try:
            with (self._root / wheel).open("rb") as file:
                yield from wheel_members(file.read(LARGEST_WHEEL + 1)).items()
        except (OSError, InputError) as error:
            why = error.message if isinstance(error, InputError) else f"{error.strerror}."
            self.findings.append(Finding("unparsed", why, path_ref(wheel).id, Origin(wheel)))

    def _read(self, path: str) -> str:
        if WHEEL in path and path in self._members:
            return self._members[path]
        limit = _LARGEST.get(path[-6:].lower(), _LARGEST_CODE)
        try:
            return read_text(self._root / path, limit)
        except InputError as error:
            raise InputError(error.with_hint.replace(str(self._root / path), path)) from error

    def _exists(self, path: str) -> bool:
        """Code may reach a file that was not scanned, but none far from it."""
        if not _may_be_a_file(path):
            return False
        whole = absolute(self._root, path)
        is_near = any(whole.is_relative_to(top) for top in self._tops)
        return is_near and os.path.isfile(whole)  # noqa: PTH113

    @cached_property
    def _tops(self) -> list[Path]:
        def top(folder: Path) -> Path:
            above = (folder, *folder.parents)
            return next((one for one in above if (one / ".git").exists()), folder.parent)

        return [
            self._root,
            *(top(one) for one in self._folders if not one.is_relative_to(self._root)),
        ]

    def _asset(self, path: str) -> Asset:
        file = holder_of(path)
        prefix = next((one for one in self._prefixes if _is_under(file, one)), "")
        name, kind = file.removeprefix(prefix), "wheel" if file.lower().endswith(".whl") else ""
        aliases = (Ref("file", (name,), exact=True),)
        return Asset(path_ref(file), name, kind, Origin(file), True, aliases)


def _may_be_a_file(path: str) -> bool:
    return path[:1] != "/" and WHEEL not in path and "." in path[-7:] and "\0" not in path


def _is_under(file: str, prefix: str) -> bool:
    return file.startswith(prefix) and not file.startswith("../", len(prefix))


def sql_taken(context: Context, files: list[str]) -> set[str]:
    """Those of some `.sql` files that are read as code: notebooks, and what a job runs."""
    if not any(spec.type == TYPE for spec in context.sources):
        return set()
    folders = Folders(context)
    started = (one.launch.path for one in folders.workloads.started) if folders.definitions else ()
    return {*folders.code, *started}.intersection(files)
