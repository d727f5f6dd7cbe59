"""Turn the names in lineage events into ours and back, and tell when two namespaces are one."""

import re
from functools import lru_cache
from typing import NamedTuple

from lineal.model.assets import Asset
from lineal.model.names import DECLARED, Name, Ref, path_ref, split_name
from lineal.model.platforms import PORTS, platform_named

JOBS = "job://"
# The warehouse that writes `lineage_events`, for which a null system stands.
LOCAL = "skade"
# One catalog, as Databricks and as Spark call it.
METASTORE, SPARKS_METASTORE = "hive_metastore", "spark_catalog"

# Its group is the path from the root of DBFS.
ON_DBFS = re.compile(r"(?:dbfs:|(?:file:)?/*/dbfs(?=/))/*(.*)", re.S)

_SCHEMES = {"s3a": "s3", "s3n": "s3", "gcs": "gs"}
_STORAGE = frozenset("s3 gs hdfs viewfs abfs abfss wasb wasbs adl dbfs file oss sftp ftp".split())
_STREAMS = frozenset({"kafka", "pubsub", "kinesis", "pulsar"})
# dbt's name for a platform, or another of OpenLineage's, and the one that it is compared by.
_PLATFORMS = {
    "athena": "awsathena",
    "fabric": "fabric-warehouse",
    "unitycatalog": "databricks",
    "unity-catalog": "databricks",
    "watsonx_presto": "presto",
}
_GLUE = "arn:aws:glue:"
_URI = re.compile(r"(?:jdbc:)?([a-zA-Z][\w+.-]*)(?::(//)?(.*))?", re.S)


class Named(NamedTuple):
    id: str
    ref: Ref
    name: str
    kind: str

    def mention(self) -> Asset:
        return Asset(self.ref, self.name, self.kind, recorded=True)


def job_id(namespace: str, name: str) -> str:
    return f"{JOBS}{namespace}/{name}"


def job_named(namespace: str, name: str) -> Named:
    """Its name is one part, since a job is often called after the table that it makes."""
    return Named(job_id(namespace, name), Ref(JOBS + namespace, (name,), True), name, "job")


@lru_cache(maxsize=1 << 14)
def dataset_named(namespace: str, name: str) -> Named:
    if "://" in name and system_of(name) in _STORAGE:
        namespace, name = name, ""
    scheme, place = _normal(namespace)
    if scheme in _STORAGE:
        return _path(scheme, place, name)
    if place.startswith(_GLUE) and name.startswith("table/"):
        ref = Ref(place, tuple(name.split("/")[1:]))
    elif scheme in _STREAMS or "/" in name:
        ref = Ref(place, (name,), exact=True)
        return Named(ref.id, ref, name, "topic" if scheme in _STREAMS else "path")
    else:
        ref = Ref(place, split_name(name))
    return Named(ref.id, ref, ref.name, "table")


def table_named(namespace: str, name: str) -> Named:
    """A dataset that is known to be a table. Spark may put one in the folder that holds it."""
    scheme, place = _normal(namespace)
    is_in_folder = scheme in _STORAGE and "/" not in name
    return dataset_named(f"hive://{place}" if is_in_folder else namespace, name)


def with_one_catalog(parts: Name) -> Name:
    is_sparks = len(parts) == 3 and parts[0].lower() == SPARKS_METASTORE
    return (METASTORE, *parts[1:]) if is_sparks else parts


@lru_cache(maxsize=1 << 14)
def storage_named(path: str, *, local: bool = False) -> Named:
    """A path as code writes it, which is also its name. Its other spellings have the same id.

    To Spark on Databricks `/mnt/a` is on DBFS. A `local` program finds the same at `/dbfs/mnt/a`.
    """
    name = path.rstrip("/") or "/"
    if found := ON_DBFS.fullmatch(name):
        named = dataset_named("dbfs", re.sub(r"//+", "/", f"/{found[1]}"))
    elif re.match(r"[a-zA-Z][\w+.-]+:/", name) and system_of(name) in _STORAGE:
        # Spark reads `a//b` as `a/b`.
        named = dataset_named(name if local else re.sub(r"(?<=[^:/])//+", "/", name), "")
    elif name[0] == "/" and (not local or name.startswith("/Volumes/")):
        named = dataset_named("dbfs", re.sub(r"//+", "/", name))
    else:
        ref = path_ref(name)
        return Named(ref.id, ref, name, "path")
    return named._replace(name=name)


def location_ref(location: str) -> Ref:
    """A path in SQL. Without a scheme it is this machine's, whatever it is on Databricks."""
    return storage_named(location, local=True).ref if ":/" in location else path_ref(location)


@lru_cache(maxsize=1 << 14)
def feed_named(system: str | None, instance: str | None, table: str) -> tuple[Named, Ref | None]:
    """A dataset of `lineage_events`, called by its key; and what others would call it."""
    if not system or (system == LOCAL and not instance):
        ref = Ref(LOCAL, tuple(table.split(".")), exact=table != table.lower())
        return Named(ref.id, ref, table, "table"), None
    place = f"{system}:{instance}" if instance else system
    ref = Ref("", (f"{place}/{table}",), exact=True)
    usual = dataset_named(f"{system}://{instance}" if instance else system, table)
    return Named(ref.id, ref, ref.name, usual.kind), usual.ref


def feed_columns(ref: Ref) -> tuple[str | None, str | None, str]:
    """The system, instance and table by which `lineage_events` would name an asset."""
    if ref.exact and not ref.namespace:
        place, _, table = ref.name.partition("/")
        system, _, instance = place.partition(":")
        return system, instance or None, table
    system, _, instance = ref.namespace.partition("://")
    return None if system in ("", LOCAL, DECLARED) else system, instance or None, ref.name or "/"


def openlineage_name(ref: Ref, default: str) -> tuple[str, str]:
    """The inverse of `dataset_named`. `default` is the namespace of a name that has none."""
    if ref.namespace.startswith(_GLUE):
        return ref.namespace, "/".join(("table", *ref.parts))
    known = ref.namespace not in ("", DECLARED)
    return ref.namespace.removeprefix(JOBS) if known else default, ref.name or "/"


def system_of(namespace: str) -> str:
    return _normal(namespace)[0]


def place_of(namespace: str) -> tuple[str, str]:
    """A platform and a location on it. Either is empty if it is not known."""
    scheme, place = _normal(namespace)
    location = place.removeprefix(_GLUE) if place.startswith(_GLUE) else place.partition("://")[2]
    if scheme == "snowflake":  # An account may be given with its region and cloud, or without.
        location = location.partition(".")[0].replace("_", "-")
    platform = _PLATFORMS.get(scheme) or platform_named(scheme)
    return platform, location.replace("127.0.0.1", "localhost")


def may_be_one(first: str, second: str) -> bool:
    """Whether two namespaces can be the same place, one of them told less exactly."""
    (platform, here), (other, there) = place_of(first), place_of(second)
    if not platform or not other or platform != other or not here or not there:
        return not platform or not other or platform == other
    if platform == "duckdb":
        # dbt names the file from wherever it is run, and a scan from the workspace.
        a, b = ([p for p in re.split(r"[/\\]", x) if p.strip(".~")] for x in (here, there))
        return a[-len(b) :] == b or b[-len(a) :] == a
    return here == there or here == there.rpartition(":")[0] or there == here.rpartition(":")[0]


@lru_cache(maxsize=1 << 10)
def _normal(namespace: str) -> tuple[str, str]:
    """Its scheme, and the one spelling of it."""
    if namespace.startswith(_GLUE):
        return "glue", namespace
    found = _URI.fullmatch(namespace)
    if found is None:
        return namespace, namespace
    scheme = platform_named(found[1].partition("+")[0])
    scheme, rest = _SCHEMES.get(scheme, scheme), found[3] or ""
    if scheme in _STORAGE:
        return scheme, f"{scheme}:{found[2] or ''}{rest}"
    if not found[2]:
        return (scheme, namespace) if found[3] is not None else (namespace, namespace)
    if scheme == "duckdb":
        return scheme, f"duckdb://{rest.removeprefix('./')}"
    host, slash, path = re.split(r"[?;]", rest)[0].rstrip("/").partition("/")
    host = host.rpartition("@")[2].lower()
    if host and scheme in PORTS and ":" not in host:
        host += f":{PORTS[scheme]}"
    return scheme, f"{scheme}://{host}{slash}{path}"


def _path(scheme: str, place: str, name: str) -> Named:
    rest = place.removeprefix(f"{scheme}:")
    if scheme == "file":
        rest = re.sub(r"^//(localhost\b)?(?=/|$)", "", rest)
    path = (f"{rest.rstrip('/')}/{name.lstrip('/')}" if rest else name).rstrip("/") or "/"
    if path.startswith("//") and path[2] != "/":
        ref = path_ref(f"{scheme}:{path}")
        return Named(ref.id, ref, f"{scheme}:{path}", "path")
    ref = Ref(scheme, (re.sub(r"^/+", "/", path.removeprefix("./")),), exact=True)
    return Named(ref.id, ref, ref.name if scheme == "file" else ref.id, "path")
