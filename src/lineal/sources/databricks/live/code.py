"""A workspace's notebooks, files, wheels and Git folders."""

import posixpath
from collections.abc import Iterable, Iterator
from functools import partial
from urllib.parse import quote

from lineal.clients.databricks import Record, StoppedError, UnreadError
from lineal.files.text import MEGABYTE, text_of
from lineal.model.assets import Asset, Origin
from lineal.model.errors import InputError
from lineal.model.names import Ref
from lineal.pycode.library import Library, holder_of
from lineal.sources.code.files import Files
from lineal.sources.databricks.estate import Checkout
from lineal.sources.databricks.live.visit import Visit
from lineal.sources.databricks.names import (
    home_owner,
    ref_by_id,
    ref_by_name,
    repository_key,
    without_credentials,
)
from lineal.sources.databricks.places import library_path
from lineal.sources.databricks.wheels import LARGEST_WHEEL, wheel_members

LARGEST_FILE = 16 * MEGABYTE

_SUFFIXES = {"PYTHON": ".py", "SQL": ".sql", "SCALA": ".scala", "R": ".r"}
_KINDS = {".py": "python_file", ".sql": "sql_file", ".ipynb": "notebook", ".whl": "wheel"}
_PASSED = frozenset(".git .venv venv node_modules site-packages __pycache__".split())


def list_objects(visit: Visit) -> list[Record]:
    """Everything in the tree, a level at a time."""
    found, folders, seen = list[Record](), ["/"], {"/"}
    while folders:
        listed = visit.each("Listing folders", lambda path: visit.listing("folder", path), folders)
        folders = []
        for one in (one for listing in listed for one in listing):
            path = one["path"] = library_path(one.get("path", "/"))
            if path not in seen and not _is_passed(path):
                seen.add(path)
                found.append(one)
                folders += [path] if one.get("object_type") in ("DIRECTORY", "REPO") else []
    return found


def _is_passed(path: str) -> bool:
    is_trash = path.startswith("/Users/") and path.split("/")[3:] == ["Trash"]
    return is_trash or posixpath.basename(path) in _PASSED


def read_code(
    visit: Visit, objects: Iterable[Record], named: Iterable[str]
) -> tuple[Files, list[Asset]]:
    """And the asset of each file. `named` are paths that definitions use, as in a volume."""
    assets: dict[str, Asset] = {}
    notebooks: set[str] = set()
    for one in objects:
        path, type = one["path"], one.get("object_type")
        if type == "NOTEBOOK":
            # In the library it has the suffix that an export would, which tells its language.
            file = path + _SUFFIXES.get(one.get("language", ""), ".py")
            assets[file] = _asset(visit.host, path, "notebook", one.get("object_id"))
            notebooks.add(file)
        elif type == "FILE" and (kind := _kind(path)):
            assets.setdefault(path, _asset(visit.host, path, kind, None))
    for written in sorted(set(named)):
        path = library_path(written)
        if path.startswith(("/dbfs/", "/Volumes/")) and (kind := _kind(path)):
            assets.setdefault(path, _asset(visit.host, path, kind, None))

    def fetch(file: str) -> dict[str, str | None]:
        asset = assets[file]
        try:
            if asset.kind == "wheel":
                members = wheel_members(visit.client.file(file, LARGEST_WHEEL))
                return {f"{file}/{name}": text for name, text in members.items()}
            if file in notebooks:
                return {file: text_of(visit.client.notebook(asset.name), asset.name)}
            return {file: text_of(visit.client.file(file, LARGEST_FILE), asset.name)}
        except StoppedError:
            raise
        except InputError as error:
            visit.unread(asset.name, error.message.rstrip("."), asset.id, asset.origin.file or "")
            return {} if asset.kind == "wheel" else {file: None}

    fetched = visit.each("Fetching code", fetch, sorted(assets))
    texts = {path: text for one in fetched for path, text in one.items()}

    def asset(path: str) -> Asset:
        holder = holder_of(path)
        return assets.get(holder) or _asset(visit.host, holder, _kind(holder), None)

    return Files(Library(texts, partial(_fetched, texts)), asset), list(assets.values())


def _fetched(texts: dict[str, str | None], path: str) -> str:
    if (text := texts.get(path)) is None:
        raise InputError(f"{path} could not be fetched.")
    return text


def checkouts(visit: Visit, objects: Iterable[Record]) -> Iterator[tuple[Asset, Checkout]]:
    """The listing has only those that the caller manages, so the tree tells of the others."""
    repos = {str(one.get("id")): one for one in visit.listing("repos")}
    others = [
        one
        for one in objects
        if one.get("object_type") == "REPO" or one.get("directory_info", {}).get("is_git_folder")
        if str(one.get("object_id")) not in repos
    ]

    def details(folder: Record) -> Record:
        known = {"id": folder.get("object_id"), "path": folder["path"]}
        try:
            return visit.client.get("repos", str(known["id"])) | known
        except UnreadError as error:
            about = ref_by_id("git_repo", str(known["id"])).id
            visit.unread(f"the Git folder {folder['path']}", error.message, about)
            return known

    for repo in (*repos.values(), *visit.each("Reading Git folders", details, others)):
        path, url = library_path(repo.get("path", "")), without_credentials(repo.get("url", ""))
        page = _page(visit.host, path)
        asset = Asset(
            ref_by_id("git_repo", str(repo.get("id"))),
            path or url,
            "git_repo",
            Origin(page),
            defined=True,
            aliases=(ref_by_name("git_repo", path or url),),
            owners=home_owner(path),
            description=url,
            url=page,
        )
        if path:
            yield asset, Checkout(asset.id, path, repository_key(url), repo.get("branch", ""))


def _kind(path: str) -> str:
    return _KINDS.get(posixpath.splitext(path)[1].lower(), "")


def _page(host: str, path: str) -> str:
    return f"{host}/#workspace{quote(path, safe='/@')}"


def _asset(host: str, path: str, kind: str, id: object) -> Asset:
    name = f"dbfs:{path.removeprefix('/dbfs')}" if path.startswith("/dbfs/") else path
    page = "" if path.startswith(("/dbfs/", "/Volumes/")) else _page(host, path)
    return Asset(
        Ref(f"databricks://{host.partition('://')[2]}", (path.lstrip("/"),), exact=True),
        name,
        kind,
        Origin(page or name),
        defined=True,
        aliases=(ref_by_name(kind, name),),
        # Recorded lineage knows a notebook by its id.
        links=(ref_by_id(kind, str(id)),) if id else (),
        owners=home_owner(path),
        url=page,
    )
