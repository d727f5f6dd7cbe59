"""Read a project's tables and views into a catalog."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from urllib.parse import urlencode

from lineal.clients.bigquery import BigQuery, DeniedError, Record
from lineal.model.assets import Column
from lineal.model.names import Name
from lineal.sources.database.catalog import Catalog, ForeignKey, Relation
from lineal.sources.database.places import Place

NAMESPACE = "bigquery"

# As many connections as the client keeps open.
_THREADS = 10
# The API has the types' older names, and SQL and dbt the newer.
_TYPES = {"INTEGER": "INT64", "FLOAT": "FLOAT64", "BOOLEAN": "BOOL"}


def name_of(reference: Record) -> Name:
    """Without a decorator, which names a partition or a time."""
    table = reference["tableId"].partition("$")[0].partition("@")[0]
    return reference["projectId"], reference["datasetId"], table


def read_catalog(client: BigQuery, only: str, progress: Callable[[str, int, int], None]) -> Catalog:
    catalog = Catalog(Place(NAMESPACE, database=client.project))
    datasets = [only] if only else client.datasets()
    catalog.schemas = [(client.project, dataset) for dataset in datasets]

    def ask(question: Callable[[Any], Any], about: object) -> Any:
        try:
            return question(about)
        except DeniedError as error:
            if about == only:
                raise
            catalog.unread.append(error.message)
            return None

    pool = ThreadPoolExecutor(_THREADS)
    try:
        listings = pool.map(lambda dataset: ask(client.tables, dataset), datasets)
        listed = [table for tables in listings for table in tables or ()]
        # A listing has neither columns nor queries.
        wholes = pool.map(lambda table: ask(client.table, table), listed)
        for table, whole in zip(listed, wholes, strict=True):
            catalog.relations.append(_relation(whole or table.to_api_repr()))
            progress("Reading tables", len(catalog.relations), len(listed))
    finally:
        pool.shutdown(cancel_futures=True)
    catalog.unread.sort()
    return catalog


def _relation(table: Record) -> Relation:
    name, labels = name_of(table["tableReference"]), table.get("labels") or {}
    fields = table.get("schema", {}).get("fields", [])
    view = table.get("view") or table.get("materializedView") or {}
    bases = (table.get(key) for key in ("snapshotDefinition", "cloneDefinition"))
    tags = [f"{key}:{value}" if value not in ("", "true") else key for key, value in labels.items()]
    tags += ["materialized"] * ("materializedView" in table)
    page = urlencode({"p": name[0], "d": name[1], "t": name[2], "page": "table"})
    return Relation(
        name,
        is_view=table.get("type", "").endswith("VIEW"),
        columns=[Column(field["name"], _type(field)) for field in fields],
        comment=table.get("description") or "",
        comments={one["name"]: one["description"] for one in fields if one.get("description")},
        keys=[_key(one) for one in table.get("tableConstraints", {}).get("foreignKeys", ())],
        sql=view.get("query", ""),
        needs=[name_of(base["baseTableReference"]) for base in bases if base],
        files=list(table.get("externalDataConfiguration", {}).get("sourceUris", ())),
        tags=tuple(sorted(set(tags))),
        column_tags=tuple(sorted({(one["name"], tag) for one in fields for tag in _policies(one)})),
        owners=tuple(labels[key] for key in ("owner", "team") if labels.get(key)),
        url=f"https://console.cloud.google.com/bigquery?{page}",
    )


def _type(field: Record) -> str:
    type = str(_TYPES.get(field["type"], field["type"]))
    if inner := field.get("fields"):
        type = "STRUCT<" + ", ".join(f"{one['name']} {_type(one)}" for one in inner) + ">"
    return f"ARRAY<{type}>" if field.get("mode") == "REPEATED" else type


def _policies(field: Record) -> Iterator[str]:
    """By number: a policy tag's name is in another service."""
    for name in (field.get("policyTags") or {}).get("names", ()):
        yield f"policy:{name.rpartition('/')[2]}"
    for inner in field.get("fields", ()):
        yield from _policies(inner)


def _key(key: Record) -> ForeignKey:
    pairs = key.get("columnReferences", ())
    own, its = (tuple(pair[f"referenc{end}Column"] for pair in pairs) for end in ("ing", "ed"))
    return ForeignKey(own, name_of(key["referencedTable"]), its)
