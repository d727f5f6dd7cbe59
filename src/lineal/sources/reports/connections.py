"""Tell from a JDBC URL which database it is. Nothing else of it is kept."""

import re

from lineal.sources.database.places import Place

_ORACLE = re.compile(
    r"jdbc:oracle:.*@(?://)?(?P<host>[\w.-]+)(?::(?P<port>\d+))?[:/](?P<name>[\w.$]+)"
)
_SERVER = re.compile(
    r"jdbc:(?:jtds:)?(?P<engine>\w+)(?::\w+)?://(?:[^/;?]*@)?(?P<host>[\w.-]+|\[[\w:]+\])"
    r"(?:\\\w+)?(?::(?P<port>\d+))?(?=[/;?,]|$)[^/;?]*(?:/(?P<name>[\w$-]+)(?=[/;?:]|$))?"
)
_DATABASE = re.compile(r"[;?&/,](?:databaseName|database|db)=([\w$-]+)", re.I)


def place_at(url: str) -> Place:
    """An embedded database, or a URL of another form, is in no known place."""
    if found := _ORACLE.match(url):
        return Place.on("oracle", found["host"], found["port"], found["name"])
    if not (found := _SERVER.match(url)):
        return Place()
    named = _DATABASE.search(url)
    database = named[1] if named else found["name"] or ""
    return Place.on(found["engine"], found["host"], found["port"], database)
