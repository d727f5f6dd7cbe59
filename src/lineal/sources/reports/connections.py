"""Tell which database a report's connection leads to, by the name that Hop's would have."""

from lineal.sources.database.places import Place
from lineal.sources.hop.connections import Connection, at_url


def place_at(url: str) -> Place:
    return place_of(at_url(Connection("", ""), url))


def place_of(connection: Connection) -> Place:
    """One that is embedded, is known only by name, or has an unset variable is in no place."""
    if not (connection.host or connection.system == "bigquery") or "${" in connection.place:
        return Place()
    return Place(connection.namespace, connection.host, connection.database, connection.schema)
