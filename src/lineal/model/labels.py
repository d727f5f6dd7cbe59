"""The labels, relationship types and properties that Cypher sees, here and in Neo4j."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Table:
    """A label, or with `ends` a relationship type. `properties` maps names to Cypher types.

    A node's first property is its `id`. A relationship's are `source` and `target`, which are ids.
    """

    name: str
    properties: dict[str, str]
    ends: tuple[tuple[str, str], ...] = ()


def _properties(text: str) -> dict[str, str]:
    named = (word.partition(":") for word in text.split())
    return {name: type or "STRING" for name, _, type in named}


def _node(name: str, properties: str) -> Table:
    return Table(name, _properties(f"id {properties}"))


def _link(name: str, source: str, targets: str, properties: str = "") -> Table:
    ends = tuple((source, target) for target in targets.split())
    return Table(name, _properties(f"source target {properties}"), ends)


_WHERE = "file line:INT64"
_KNOWN = f"basis {_WHERE}"
_TOLD = f"{_KNOWN} provenance"
_LISTS = "owners:STRING[] tags:STRING[] aliases:STRING[]"
_TIMES = "started:TIMESTAMP ended:TIMESTAMP"
_USE = "snapshot rows:INT64 bytes:INT64 change passed:STRING[] failed:STRING[]"

GRAPH = (
    _node("Asset", f"name kind short_name namespace description {_LISTS} {_WHERE}"),
    _node("Column", "name asset type position:INT64"),
    _node("Owner", "name"),
    _node("Tag", "name"),
    _link("FEEDS", "Asset", "Asset", f"via traced {_TOLD}"),
    *(_link(name, "Asset", "Asset", _TOLD) for name in ("READS", "WRITES", "USES", "CHANGED")),
    _link("HAS_COLUMN", "Asset", "Column"),
    _link("FLOWS", "Column", "Column", f"kind expression {_KNOWN}"),
    _link("SHAPES", "Column", "Asset", f"kind expression {_KNOWN}"),
    _link("OWNS", "Owner", "Asset"),
    _link("TAGGED", "Asset", "Tag"),
)
# All of a run's relationships point away from it, so that no path leads through one.
HISTORY = (
    _node("Run", f"run_id actor status operation {_TIMES} error commit_seq:INT64"),
    _node("FormerAsset", "name"),
    _link("RUN_OF", "Run", "Asset FormerAsset"),
    _link("INPUT", "Run", "Asset FormerAsset", _USE),
    _link("OUTPUT", "Run", "Asset FormerAsset", _USE),
    _link("PART_OF", "Run", "Run"),
)
TABLES = {table.name: table for table in (*GRAPH, *HISTORY)}
