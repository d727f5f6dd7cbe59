"""Tell which database a report's connection leads to, by the name that Hop's would have."""

from lineal.files.xml import Element
from lineal.sources.database.places import Place
from lineal.sources.hop.connections import Connection, from_kettle


def place_at(url: str) -> Place:
    """Of a JDBC URL, which is what a connection by JNDI comes down to."""
    lookup = [Element("access", 0, text="JNDI"), Element("database", 0, text="it")]
    return place_of(from_kettle(Element("", 0, children=lookup), "", {"it/url": url}, str))


def place_of(connection: Connection) -> Place:
    """One that is embedded, is known only by name, or has an unset variable is in no place."""
    if not (connection.host or connection.system == "bigquery") or "${" in connection.place:
        return Place()
    return Place(connection.namespace, connection.host, connection.database, connection.schema)
