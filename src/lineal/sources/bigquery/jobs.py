"""Work out what one job read and wrote."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from lineal.clients.bigquery import Record
from lineal.model.names import Name, qualify
from lineal.sources.bigquery.tables import name_of
from lineal.sources.openlineage.sql import MOST_CHARACTERS
from lineal.sql import SURPRISES
from lineal.sql.classify import effects_of
from lineal.sql.text.statements import parse_script

# A table, or a storage path.
Dataset = Name | str

ADDING = ("insert", "merge", "update", "delete")

_ADDING = re.compile(rf"(?:\s|/\*.*?\*/|--[^\n]*)*+({'|'.join(ADDING)})\b", re.I | re.S)


@dataclass(slots=True)
class Work:
    """`verb` is `load`, `copy`, `extract`, or a statement's type."""

    verb: str
    inputs: list[Dataset] = field(default_factory=list)
    outputs: list[Dataset] = field(default_factory=list)
    rows: str | None = None
    sql: str = ""


def is_hidden(dataset: Dataset) -> bool:
    """Whether it is a query's cached result, or a temporary table."""
    return not isinstance(dataset, str) and dataset[1].startswith("_")


def work_of(job: Record) -> Work | None:
    """None if it did nothing, or is not shown to this user."""
    asked, told = job.get("configuration", {}), job.get("statistics", {})
    if asked.get("dryRun"):
        return None
    if load := asked.get("load"):
        rows = told.get("load", {}).get("outputRows")
        return Work("load", _paths(load, "sourceUri"), _tables(load, "destinationTable"), rows)
    if copy := asked.get("copy"):
        rows = told.get("copy", {}).get("copiedRows")
        return Work("copy", _tables(copy, "sourceTable"), _tables(copy, "destinationTable"), rows)
    if extract := asked.get("extract"):
        return Work("extract", _tables(extract, "sourceTable"), _paths(extract, "destinationUri"))
    if query := asked.get("query"):
        return _query(query, told.get("query", {}), job["jobReference"]["projectId"])
    return None


def _query(query: Record, told: Record, project: str) -> Work:
    """BigQuery lists the tables under a view and not the view, and none if the job failed."""
    sql = "" if query.get("useLegacySql") else query.get("query", "")
    usual = query.get("defaultDataset", {})
    place = usual.get("projectId") or project, usual.get("datasetId", "")
    named, written = _parsed(sql) if 0 < len(sql) <= MOST_CHARACTERS else (None, ())

    def in_full(names: tuple[Name, ...]) -> list[Dataset]:
        full = (qualify(name, *place) for name in names if name[1:] or place[1])
        return [name for name in full if len(name) == 3]

    referenced = _tables(told, "referencedTable")
    inputs = referenced
    if named is not None:
        hidden = [one for one in referenced if is_hidden(one)]
        temporary = {(one[-1],) for one in hidden}
        inputs = [*in_full(tuple(name for name in named if name not in temporary)), *hidden]
    outputs = _tables(told, "ddlTargetTable") or _tables(query, "destinationTable")
    verb = told.get("statementType", "query").lower()
    # A job that fails early has no type, and must still be a run of the same job.
    if verb == "query" and (first := _ADDING.match(sql)):
        verb = first[1].lower()
    if not outputs or ("statementType" not in told and is_hidden(outputs[0])):
        outputs = in_full(written) or outputs
    return Work(verb, inputs, outputs, told.get("numDmlAffectedRows"), sql)


@lru_cache(maxsize=1 << 10)
def _parsed(sql: str) -> tuple[tuple[Name, ...] | None, tuple[Name, ...]]:
    """The tables that it reads, or None if it cannot be read; and those that it writes."""
    try:
        statements = parse_script(sql, "bigquery")
        effects = [one for parsed in statements for one in effects_of(parsed, "bigquery")]
    except SURPRISES:
        return None, ()
    if not effects or any(one.verb == "unread" or one.reads.unknown for one in effects):
        return None, ()
    reads = dict.fromkeys(name for one in effects for name in one.reads.tables)
    return tuple(reads), tuple({one.target: None for one in effects if one.target and one.puts})


def _listed(part: Record, key: str) -> list[object]:
    """The API has both `key` and its plural."""
    return [*(part.get(f"{key}s") or filter(None, [part.get(key)]))]


def _tables(part: Record, key: str) -> list[Dataset]:
    return [name_of(one) for one in _listed(part, key) if isinstance(one, dict)]


def _paths(part: Record, key: str) -> list[Dataset]:
    """Their folders: each day's file would otherwise be an asset."""
    folders = (re.sub(r"/[^/]*(\*.*)?$", "", str(uri), count=1) for uri in _listed(part, key))
    return [*dict.fromkeys(folders)]
