"""The wheels that a task, a cluster or a pipeline installs, and the code of an entry point."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

from lineal.model.assets import Asset
from lineal.model.errors import InputError
from lineal.model.names import shared_start
from lineal.pycode.launches import HOLE
from lineal.pycode.library import WHEEL, Library, holder_of
from lineal.sources.databricks.estate import Estate, Scope
from lineal.sources.databricks.names import ref_by_id, ref_by_name, without_credentials
from lineal.sources.databricks.nodes import Node
from lineal.sources.databricks.packaging import entry_points_in, normal
from lineal.sources.databricks.places import is_on_dbfs, local_path
from lineal.sources.databricks.values import filled
from lineal.sources.databricks.wheels import ENTRY_POINTS


def library_files(libraries: Iterable[Node]) -> Iterator[Node]:
    """Each is an entry of `libraries`, or one of a serverless environment's `dependencies`."""
    for one in libraries:
        paths = (one, one["whl"], one["jar"], one["egg"], one["requirements"])
        yield from (path for path in paths if path.text)


def add_libraries(estate: Estate, libraries: Iterable[Node], by: str, scope: Scope) -> None:
    for node in library_files(libraries):
        written = without_credentials(node.text)
        if is_on_dbfs(written):
            message = f"It installs {written}, on DBFS. Move that to a workspace file or a volume."
            estate.fail(by, "library_on_dbfs", message, node.origin)
        if not written.endswith(".whl"):
            continue
        built = _built(estate, node, scope)
        for path in built:
            estate.uses(estate.files.asset(path).id, by, node.origin)
        if not built:
            name = (not scope.is_live and local_path(node, scope)) or written
            ref, called = ref_by_id("wheel", name), ref_by_name("wheel", name)
            wheel = Asset(ref, name, "wheel", node.origin, aliases=(called,))
            estate.uses(estate.add(wheel), by, node.origin)


def entry_point(
    estate: Estate, task: Node, libraries: Iterable[Node], scope: Scope
) -> tuple[str, str] | None:
    """The module and the function that a wheel task calls."""
    library, wheels = estate.files.library, _wheels(estate.files.library)
    package, name = task["package_name"].text, task["entry_point"].text
    # With no entry point of that name, Databricks calls the package's own function.
    default = f"{package.replace('-', '_')}:{name}"
    installed = [path for one in library_files(libraries) for path in _built(estate, one, scope)]

    def is_package(wheel: str) -> bool:
        return normal(posixpath.basename(wheel).partition("-")[0]) == normal(package)

    def in_wheels(candidates: Iterable[str]) -> tuple[str, str] | None:
        for wheel in candidates:
            target = _entry_points(library, wheels[wheel]).get(name, default)
            module, _, function = target.partition(":")
            if path := library.module_at(f"{wheel}/{module.replace('.', '/')}"):
                return path, function
        return None

    found = in_wheels(filter(is_package, installed)) or in_wheels(installed)
    if found or scope.is_live:
        return found
    here = task.origin.file or ""
    projects = [one for one in estate.projects if one.name == normal(package)] or [
        one for one in estate.projects if not one.name and name in one.entry_points
    ]
    for project in sorted(projects, key=lambda p: -shared_start(p.folder, here)):
        module, _, function = project.entry_points.get(name, default).partition(":")
        if path := library.module(module, project.folder, [posixpath.join(project.folder, "src")]):
            return path, function
    if found := in_wheels(sorted(filter(is_package, wheels), reverse=True)):
        return found
    path = library.module(default.partition(":")[0], posixpath.dirname(here)) if package else None
    return (path, name) if path else None


def _built(estate: Estate, node: Node, scope: Scope) -> list[str]:
    """The library's wheels that a path or a glob means. One that was uploaded keeps its name."""
    wheels, path = _wheels(estate.files.library), local_path(node, scope)
    if path in wheels or scope.is_live or not node.text.endswith(".whl"):
        return [path] if path in wheels and path else []
    pattern = filled(path or posixpath.basename(node.text), {}).replace(HOLE, "*")
    found = [one for one in wheels if fnmatchcase(one if path else one.split("/")[-1], pattern)]
    # Of several versions in one folder, the newest.
    found.sort(key=lambda one: [int(number) for number in re.findall(r"\d{1,20}", one)])
    return list({posixpath.basename(one).partition("-")[0]: one for one in found}.values())


@lru_cache(maxsize=1)
def _wheels(library: Library) -> dict[str, list[str]]:
    """The members of each."""
    found: dict[str, list[str]] = {}
    for path in library.paths:
        if WHEEL in path:
            found.setdefault(holder_of(path), []).append(path)
    return found


def _entry_points(library: Library, members: Sequence[str]) -> dict[str, str]:
    try:
        texts = [library.read(path) for path in members if path.endswith(ENTRY_POINTS)]
    except InputError:
        return {}
    return entry_points_in("\n".join(texts))
