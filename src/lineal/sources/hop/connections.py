"""Work out where a connection leads. Its password is never read."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from lineal.files.xml import Element
from lineal.model.assets import NOWHERE, Asset, Origin
from lineal.model.names import Ref
from lineal.model.platforms import namespace_at, platform_named
from lineal.sources.hop.addresses import address_in, plain_url
from lineal.sources.hop.projects import Metadata
from lineal.sources.hop.shelf import member, word
from lineal.sources.hop.variables import in_workspace

Resolve = Callable[[str], str]

_IN_A_FILE = frozenset({"duckdb", "sqlite", "msaccess"})
_DATABASE_OPTION = re.compile(r"[;?&,/]\s*(?:database(?:name)?|db|projectid)=([^;&,\s]+)", re.I)
_SCHEMA_OPTION = re.compile(r"[;?&:]\s*(?:current)?schema=([^;&,\s]+)", re.I)
_SERVER_OPTION = re.compile(r"[;(,]\s*(?:servername|host)=([^;,()\s]+)", re.I)
# Where a driver's options begin: DB2's after a colon, Teradata's at once, and others' after these.
_OPTIONS = re.compile(r"[;?]|(?:^|[:,])\s*(?!dsn=)\w+=", re.I)


@dataclass(frozen=True, slots=True)
class Connection:
    """Any of its parts may hold a variable that is not set. With no `origin`, it was not found."""

    name: str
    system: str
    origin: Origin = NOWHERE
    host: str = ""
    port: str = ""
    database: str = ""
    schema: str = ""
    # The start of a REST connection's URLs, or the file or the name of a database with no host.
    location: str = ""

    @property
    def namespace(self) -> str:
        if self.system == "bigquery":
            return self.system
        if not self.host:
            return f"{self.system}://{self.location or self.name}"
        host = self.host if "${" in self.host else self.host.lower()
        if self.system == "snowflake":
            return f"snowflake://{host.removesuffix('.snowflakecomputing.com')}"
        return namespace_at(self.system, host, self.port)

    @property
    def place(self) -> str:
        if self.system == "rest":
            return self.location
        return "/".join(filter(None, (self.namespace, self.database)))

    @property
    def asset(self) -> Asset:
        """Kettle repeats a connection in every file, so it is known by where it leads."""
        ref = Ref("connection", (f"{self.name}@{self.place}",), exact=True)
        alias = Ref("connection", (self.name,), exact=True)
        about = f"Connects to {self.place}"
        return Asset(ref, self.name, "connection", self.origin, aliases=(alias,), description=about)


def from_kettle(element: Element, file: str, jndi: dict[str, str], resolve: Resolve) -> Connection:
    options = {a.value("code"): a.value("attribute") for a in element.all("attributes/attribute")}
    name, database = element.value("name"), resolve(element.value("database"))
    found = Connection(name, element.value("type"), Origin(file, element.line))
    found = replace(found, schema=resolve(options.get("PREFERRED_SCHEMA_NAME", "")))
    if element.value("access").upper() == "JNDI":
        url = jndi.get(f"{database}/url")
        return at_url(found, url) if url else replace(found, system="jndi", location=database)
    if found.system.upper() == "GENERIC":
        return at_url(found, resolve(options.get("CUSTOM_URL", "")))
    return _at(found, resolve(element.value("server")), resolve(element.value("port")), database)


def from_metadata(kind: str, name: str, metadata: Metadata, resolve: Resolve) -> Connection:
    document, found = metadata.document, Connection(name, kind, metadata.origin)

    def given(*keys: str) -> str:
        return resolve(next(filter(None, (word(document, key) for key in keys)), ""))

    if kind == "rdbms":
        types = document.get("rdbms")
        flat = word(document, "pluginId") or word(document, "type"), document
        system, document = next(iter(types.items() if isinstance(types, dict) else ()), flat)
        options = member(document, "attributes")
        schema = word(options, "PREFERRED_SCHEMA_NAME")
        schema = schema or (word(document, "username") if system == "ORACLE" else "")
        found = replace(found, system=system or "jdbc", schema=resolve(schema))
        if url := given("manualUrl") or resolve(word(options, "CUSTOM_URL")):
            return at_url(found, url)
        return _at(found, given("hostname"), given("port"), given("databaseName"))
    if kind == "restconnection":
        url = plain_url(given("base_url", "baseUrl"))
        return replace(found, system="rest", host=address_in(url)[0], location=url)
    urls = document.get("manualUrls")
    first = urls[0] if isinstance(urls, list) and urls else word(document, "connectionString")
    written = resolve(str(first)) or given("server", "hostname", "serverName", "server_name")
    host, port = address_in(written)
    system = kind.removesuffix("-connection").lower()
    database = given("databaseName", "dbName", "keyspace") or "neo4j" * (system == "neo4j")
    port = port or given("boltPort", "port", "serverPort")
    return replace(found, system=system, host=host, port=port, database=database)


def _at(found: Connection, host: str, port: str, database: str) -> Connection:
    system = platform_named(found.system) or "jdbc"
    # People add the driver's options, passwords among them, to the database's name.
    database = _OPTIONS.split(database)[0]
    host, written_port = address_in(host)
    if system in _IN_A_FILE or not (host or system == "bigquery"):
        if "(" in database:  # Oracle's description of a service
            host, port, service = (_described(database, k) for k in ("host", "port", "name|sid"))
            return replace(found, system=system, host=host, port=port, database=service)
        file = in_workspace(database) or plain_url(database).rpartition("@")[2]
        catalog = PurePosixPath(file).stem * (system == "duckdb")
        return replace(found, system=system, location=file, database=catalog)
    port = written_port or ("" if port in ("-1", "0") else port)
    host = "" if system == "bigquery" else host
    return replace(found, system=system, host=host, port=port, database=database.lstrip("/:"))


def at_url(found: Connection, url: str) -> Connection:
    parts = re.match(r"(?:jdbc:|(?=\w+://))([\w-]+):(.*)", url.strip(), re.S)
    if parts is None:
        unset = re.match(r"\$\{[^}]*\}", url)
        return replace(found, system="jdbc", location=unset[0] if unset else "")
    system, rest = parts[1], parts[2]
    option, schema = _DATABASE_OPTION.search(rest), _SCHEMA_OPTION.search(rest)
    found = replace(found, system=system, schema=schema[1] if schema else found.schema)
    if system == "oracle":
        rest = re.sub(r"(@[^?]*)\?\w+=.*", r"\1", rest, flags=re.S).rpartition("@")[2].lstrip("/")
        short = re.match(r"([^:/()]+)(?::([^:/]+))?[:/](.*)", rest)
        return _at(found, short[1], short[2] or "", short[3]) if short else _at(found, "", "", rest)
    if "//" not in rest:
        return _at(found, "", "", rest)
    where = plain_url("x://" + rest.partition("//")[2])[4:]
    # A password may begin as a port and a path would.
    server, _, path = where.rpartition("@")[2].partition("/")
    if not server or "=" in server:
        server = named[1] if (named := _SERVER_OPTION.search(rest)) else ""
    return _at(found, server, "", option[1] if option else path)


def _described(text: str, keys: str) -> str:
    found = re.search(rf"(?:{keys})\s*=\s*([^()\s]+)", text, re.I)
    return found[1] if found else ""
