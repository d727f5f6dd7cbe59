"""The tables and views of Unity Catalog, and of the Hive metastore."""

import re
from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import quote

from lineal.clients.databricks import Record, UnreadError
from lineal.graph.naming import METASTORE, storage_named
from lineal.model.assets import Asset, Column, Edge, Origin
from lineal.model.secrets import scrub
from lineal.pycode.launches import Launch
from lineal.sources.databricks.estate import Estate
from lineal.sources.databricks.live.visit import Visit
from lineal.sources.databricks.names import table_called, without_credentials
from lineal.sources.databricks.places import is_on_dbfs

_BUILT_IN = ("system", "samples", "__databricks_internal")
# In what SHOW TABLE EXTENDED says. A view's text may go on over several lines.
_FACT = re.compile(r"^(Owner|Type|Location|Comment): (.*)$", re.M)
_VIEW_TEXT = re.compile(
    r"^View Text: (.*?)(?=^(?:View [\w ]+|Table Properties|Schema): |\Z)", re.M | re.S
)
_COLUMN = re.compile(r"^ \|-- (.+): (\S+) \(nullable = \w+\)$", re.M)


def list_tables(visit: Visit, warehouse: str | None) -> list[Record]:
    """Unity Catalog's API does not list the Hive metastore, which takes a warehouse."""
    catalogs = [one.get("name", "") for one in visit.listing("catalogs")]
    catalogs = [name for name in catalogs if name not in _BUILT_IN]
    listed = visit.each("Listing schemas", lambda name: visit.listing("schemas", name), catalogs)
    schemas = [
        (catalog, one["name"])
        for catalog, found in zip(catalogs, listed, strict=True)
        for one in found
        if one.get("name") not in (None, "information_schema")
    ]

    def tables(schema: tuple[str, str]) -> list[Record]:
        place = {"catalog_name": schema[0], "schema_name": schema[1]}
        return [one | place for one in visit.listing("tables", *schema) if "name" in one]

    found = visit.each("Listing tables", tables, schemas)
    if warehouse and not any(catalog == METASTORE for catalog, _ in schemas):
        shown = _shown(visit, warehouse, f"SHOW SCHEMAS IN {METASTORE}", METASTORE)
        names = [row[0] for row in shown if row[0]]
        found += visit.each(
            "Listing the Hive metastore", lambda one: list(_in_hive(visit, warehouse, one)), names
        )
    return [table for listing in found for table in listing]


def add_table(estate: Estate, table: Record, host: str) -> Iterator[Edge]:
    """Gives the edge from its storage, unless Unity Catalog keeps that to itself."""
    parts, type = (
        (table["catalog_name"], table["schema_name"], table["name"]),
        table.get("table_type", ""),
    )
    link = f"{host}/explore/data/{'/'.join(quote(part, safe='') for part in parts)}"
    origin = Origin(link)
    columns = tuple(Column(c.get("name", ""), c.get("type_text")) for c in table.get("columns", ()))
    asset = replace(
        table_called(parts, "view" if type.endswith("VIEW") else "table", origin),
        defined=True,
        owners=tuple(filter(None, [table.get("owner")])),
        columns=columns,
        observed=bool(columns),
        description=scrub(table.get("comment", "")),
        url=link,
    )
    estate.add(asset)
    if asset.kind == "view" and type != "METRIC_VIEW":
        launch = Launch("", catalog=parts[0], schema=parts[1])
        estate.query(asset.id, table.get("view_definition", ""), origin, launch)
    location = without_credentials(table.get("storage_location", ""))
    if is_on_dbfs(location):
        message = f"Its files are at {location}. Unity Catalog takes no location on DBFS."
        estate.fail(asset.id, "table_on_dbfs", message, origin)
    if location and type.startswith("EXTERNAL"):
        named = storage_named(location)
        path = estate.add(Asset(named.ref, named.name, "path", origin))
        yield Edge(path, asset.id, "feeds", None, origin)


def _shown(visit: Visit, warehouse: str, statement: str, place: str) -> list[list[str | None]]:
    try:
        rows, is_cut = visit.client.rows(warehouse, statement)
    except UnreadError as error:
        visit.unread(f"the tables in {place}", error.message)
        return []
    if is_cut:
        visit.unread(f"all the tables in {place}", "the list is longer than one answer may be")
    return [row for row in rows if row]


def _in_hive(visit: Visit, warehouse: str, schema: str) -> Iterator[Record]:
    statement = f"SHOW TABLE EXTENDED IN {METASTORE}.`{schema.replace('`', '``')}` LIKE '*'"
    for row in _shown(visit, warehouse, statement, f"{METASTORE}.{schema}"):
        if len(row) < 4 or row[2] == "true":  # It is temporary.
            continue
        told = row[3] or ""
        facts, view = dict(reversed(_FACT.findall(told))), _VIEW_TEXT.search(told)
        yield {
            "catalog_name": METASTORE,
            "schema_name": schema,
            "name": row[1] or "",
            "table_type": facts.get("Type", ""),
            "owner": facts.get("Owner"),
            "comment": facts.get("Comment", ""),
            "storage_location": facts.get("Location", ""),
            "view_definition": view[1] if view else "",
            "columns": [{"name": name, "type_text": type} for name, type in _COLUMN.findall(told)],
        }
