"""Name the tables, files, endpoints, labels and relationship types that boxes read and write."""

import re

from lineal.graph.naming import storage_named
from lineal.model.assets import Asset
from lineal.model.names import Name, Ref, path_ref, split_name
from lineal.model.platforms import full_name
from lineal.sources.hop.addresses import plain_url
from lineal.sources.hop.connections import Connection
from lineal.sources.hop.variables import VARIABLE, in_workspace


def table_at(connection: Connection, name: Name) -> Asset:
    parts = full_name(connection.system, name, connection.database, connection.schema)
    ref = Ref(connection.namespace, parts)
    return Asset(ref, ref.name, "table")


def table_name(schema: str, table: str) -> Name:
    """Either may be quoted, and `table` may have a schema of its own."""

    def parts(text: str) -> list[str]:
        # The dots in a variable's name divide nothing.
        text = VARIABLE.sub(lambda found: found[0].replace(".", "\0"), text)
        text = re.sub(r"\[([^\]]*)\]", r'"\1"', text)
        return [part.replace("\0", ".") for part in split_name(text) if part]

    own = parts(table)
    return tuple(own if own[1:] else [*parts(schema), *own]) or (table,)


def file_at(path: str) -> Asset:
    if (inside := in_workspace(path)) is not None:
        ref = path_ref(inside)
        return Asset(ref, inside, "path", external=True)
    path = path.replace("\\", "/")
    if "://" in path:
        # Hop may put three slashes before a bucket, and Kettle a host that is none.
        path = re.sub(r"^(?!file|hdfs)([\w-]+):///?(?:s3/)?", r"\1://", plain_url(path))
    named = storage_named(re.sub(r"(?<=[^:/])//+", "/", path) or "/", local=True)
    name = named.ref.name if path.startswith("file:") else named.name
    return Asset(named.ref, name, "path", external=True)


def files_matching(folder: str, mask: str) -> str:
    """`mask` is a regular expression, and is shown as a glob as far as it is one."""
    glob = re.sub(r"\.[*+]", "*", mask.removeprefix("^").removesuffix("$")).replace("\\", "")
    return f"{folder.rstrip('/')}/{glob}" if glob and folder else folder


def endpoint_at(url: str) -> Asset:
    """It can be typed without its server, which may differ from one environment to the next."""
    url = plain_url(url)
    path = re.sub(r"^(?:\w+://)?[^/]*", "", url)
    aliases = (Ref("endpoint", (path,), exact=True),) if path else ()
    return Asset(
        Ref("endpoint", (url,), exact=True), url, "endpoint", aliases=aliases, external=True
    )


def in_graph(connection: Connection, kind: str, name: str) -> Asset:
    """`kind` is `label` or `relationship`. Neo4j tells their names apart by case."""
    return Asset(Ref(f"{connection.place}/{kind}s", (name,), True), name, kind, external=True)
