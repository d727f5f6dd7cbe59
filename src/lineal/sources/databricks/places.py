"""Find the file that a path in a definition means."""

import posixpath
import re

from lineal.pycode.launches import HOLE
from lineal.pycode.library import SUFFIXES, upwards
from lineal.sources.databricks.estate import Estate, Scope, folder_of
from lineal.sources.databricks.names import repository_key, without_credentials
from lineal.sources.databricks.nodes import Node
from lineal.sources.databricks.values import filled

_URI = re.compile(r"[a-zA-Z][\w+.-]+:/+")


def is_on_dbfs(path: str) -> bool:
    """A volume may be written as if it were."""
    return re.match(r"(dbfs:|(file:)?/+dbfs)/+(?!/|Volumes/)", path) is not None


def library_path(path: str) -> str:
    """What the library of a live workspace calls it."""
    path = re.sub(r"^(file:/*|dbfs:/*(?=Volumes/))", "/", path)
    return re.sub(r"^/Workspace(?=/)", "", re.sub(r"^dbfs:/*", "/dbfs/", path))


def local_path(node: Node, scope: Scope) -> str | None:
    """Its path in the library, if the definition says just where that is."""
    text = node.text
    if scope.is_live:
        return library_path(text)
    start, inside = library_path(scope.deployed_to), library_path(text)
    if scope.bundle is not None and (inside == start or inside.startswith(f"{start}/")):
        return posixpath.normpath(posixpath.join(scope.bundle, f".{inside.removeprefix(start)}"))
    if text.startswith(("/", "${")) or _URI.match(text):
        return None
    return posixpath.normpath(posixpath.join(folder_of(node, scope), text.replace("\\", "/")))


def find_code(
    estate: Estate, node: Node, by: str, scope: Scope, git: Node | None = None
) -> str | None:
    """The file that `by` runs, from the repository `git` if it has one. A miss is a finding."""
    written = without_credentials(node.text)
    if is_on_dbfs(written):
        message = f"It runs {written}, on DBFS. Move that to a workspace file or a volume."
        estate.fail(by, "code_on_dbfs", message, node.origin)
    found = _in_repository(estate, node, scope, git) if git else _in_workspace(estate, node, scope)
    if found:
        for checkout in scope.checkouts:
            if found.startswith(f"{checkout.path}/"):
                estate.uses(checkout.asset, by, node.origin)
    elif not written:
        estate.report("missing", "It names no notebook or file to run.", by, node.origin)
    elif HOLE in filled(written, {}):
        estate.report("unresolved", f"Which file {written} is cannot be told.", by, node.origin)
    elif scope.is_live and (git or (_URI.match(written) and not written.startswith("dbfs:"))):
        message = f"It runs {written}, which is outside the workspace. Scan a copy of that code."
        estate.report("unresolved", message, by, node.origin)
    else:
        where = "in the workspace, or may not be read" if scope.is_live else "in what was scanned"
        estate.report("missing", f"It runs {written}, which is not {where}.", by, node.origin)
    return found


def _in_workspace(estate: Estate, node: Node, scope: Scope) -> str | None:
    if not node.text:
        return None
    path, folder = local_path(node, scope), folder_of(node, scope)
    if path is not None and (found := _exactly(estate, path)):
        return found
    if scope.is_live:
        return None
    if path is not None and scope.bundle is not None:
        # A path in a complex variable is written in one file and used in another.
        return _exactly(estate, posixpath.join(scope.bundle, node.text))
    written, library = filled(_URI.sub("/", node.text), {}), estate.files.library
    # Outside a bundle, a relative path starts wherever the tool that deploys it is run.
    return library.notebook(written, folder) or library.notebook(written.removeprefix("./"), folder)


def _in_repository(estate: Estate, node: Node, scope: Scope, git: Node) -> str | None:
    if scope.is_live:
        wanted = repository_key(git["git_url"].text), git["git_branch"].text
        starts = [one.path for one in scope.checkouts if (one.repository, one.branch) == wanted]
    else:
        starts = upwards(folder_of(node, scope))
    for start in starts:
        if found := _exactly(estate, posixpath.join(start, node.text.lstrip("/"))):
            return found
    return None if scope.is_live else estate.files.library.notebook(f"/{node.text}", starts[0])


def _exactly(estate: Estate, path: str) -> str | None:
    path = posixpath.normpath(path)
    return next(filter(estate.files.library.has, (path + suffix for suffix in SUFFIXES)), None)
