"""The ids of what a workspace holds, and the page of each."""

import re
from urllib.parse import quote

from lineal.graph.naming import with_one_catalog
from lineal.model.assets import Asset, Origin
from lineal.model.names import Name, Ref
from lineal.model.secrets import scrub

_PAGES = {
    "job": "jobs",
    "pipeline": "pipelines",
    "cluster": "compute/clusters",
    "cluster_policy": "compute/policies",
    "warehouse": "sql/warehouses",
    "query": "sql/editor",
    "legacy_dashboard": "sql/dashboards",
    "lakeview_dashboard": "sql/dashboardsv3",
}


def ref_by_id(kind: str, id: str) -> Ref:
    """It has no host, since an exported job and a row of recorded lineage name none."""
    return Ref("databricks", (f"{kind}/{id}",), exact=True)


def ref_by_name(kind: str, name: str) -> Ref:
    """What a person types, and what a bundle's `lookup` asks for."""
    return Ref(f"databricks:{kind}", (name,), exact=True)


def mention(kind: str, id: str, origin: Origin, host: str = "") -> Asset:
    """Something of which only the id is known. Its definition, if one is scanned, names it."""
    name = f"{kind.replace('_', ' ')} {id}"
    return Asset(ref_by_id(kind, id), name, kind, origin, url=page(host, kind, id))


def notebook_at(path: str, origin: Origin) -> Asset:
    """As a running notebook tells of itself."""
    path = re.sub(r"^(/Workspace(?=/))?/*", "/", path)
    ref, called = Ref("databricks:workspace", (path[1:],), True), ref_by_name("notebook", path)
    return Asset(ref, path, "notebook", origin, aliases=(called,), recorded=True)


def table_called(parts: Name, kind: str, origin: Origin) -> Asset:
    """It has no namespace, as in code, so that the two meet."""
    ref = Ref("", with_one_catalog(parts))
    return Asset(ref, ref.name, kind, origin)


def page(host: str, kind: str, id: str) -> str:
    return f"{host}/{_PAGES[kind]}/{quote(id, safe='')}" if host and id and kind in _PAGES else ""


def home_owner(path: str) -> tuple[str, ...]:
    """The user whose folder it is in. A team's folder in `/Repos` is named after nobody."""
    found = re.match(r"(?:/Workspace)?/(?:Users/([^/$]+)|Repos/([^/$]+@[^/]+))(?:/|$)", path)
    return (found[1] or found[2],) if found else ()


def without_credentials(location: str) -> str:
    """In Azure's storage, what stands before the `@` is a container."""
    if not re.match(r"(abfs|wasb)s?://", location):
        location = re.sub(r"(?<=://)(?:[^/@]*|[^/@:]*:[^@]*)@", "", location, count=1)
    return scrub(location.partition("?")[0] if "://" in location else location)


def repository_key(url: str) -> str:
    """The same for each way to reach one repository."""
    place = re.sub(r"^\w+://|^[\w.-]+@", "", without_credentials(url)).replace(":", "/")
    return place.rstrip("/").removesuffix(".git").lower()
