"""Show the answer to a Cypher query, and what can be asked."""

import json
import re
from typing import Any

from lineal.cli.terminal import Piece, Screen
from lineal.model.graph_documents import Document
from lineal.model.labels import TABLES, Table
from lineal.model.queries import QueryResult
from lineal.model.words import count, visible

# The last column wraps, if it has this much room.
_LAST_COLUMN = 28


def rows(screen: Screen, result: QueryResult) -> None:
    """A table; or where that would be too wide, each row as a list. Nothing is cut short."""
    if not result.rows:
        screen.line("No rows.")
        return
    if result.columns == ("explain result",):
        for line in result.rows[0][0].splitlines():
            screen.line(line)
        return
    head: list[Piece] = [(name, "bold") for name in result.columns]
    texts = [[_text(value) for value in row] for row in result.rows]
    *widths, last = (
        max(len(visible(cell)) for cell in c) for c in zip(result.columns, *texts, strict=True)
    )
    room = screen.width - sum(width + 2 for width in widths)
    # Alone, a column that wraps would not show where one row ends.
    if last <= room or (widths and room >= _LAST_COLUMN):
        screen.table([head, *texts], indent=0)
    else:
        for number, row in enumerate(texts):
            if number:
                screen.line()
            screen.table(zip(head, row, strict=True), indent=0)
    screen.line()
    screen.line((count(len(result.rows), "row"), "dim"))


def caveats(screen: Screen, result: QueryResult) -> None:
    cut = f"There are more rows than the limit of {len(result.rows):,}. --limit N allows more."
    for warning in (*result.warnings, *[cut] * result.truncated):
        screen.paragraph(warning, lead=("warning: ", "warn"))


def schema(screen: Screen) -> None:
    for is_link in (False, True):
        tables = (table for table in TABLES.values() if bool(table.ends) == is_link)
        screen.table(
            [((_pattern(one), "name"), ", ".join(one.properties)) for one in tables], indent=0
        )
        if not is_link:
            screen.line()
    screen.next(["query", "MATCH (a:Asset) RETURN a.kind, count(a)"])


def schema_document() -> Document:
    tables = TABLES.values()
    return {
        "nodes": [{"label": t.name, "properties": t.properties} for t in tables if not t.ends],
        "relationships": [
            {"type": t.name, "ends": t.ends, "properties": t.properties} for t in tables if t.ends
        ],
    }


def _pattern(table: Table) -> str:
    if not table.ends:
        return f"(:{table.name})"
    targets = "|".join(target for _, target in table.ends)
    return f"(:{table.ends[0][0]})-[:{table.name}]->(:{targets})"


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return f"[{', '.join(map(_text, value))}]"
    if not isinstance(value, dict):
        return json.dumps(value)
    if _is_one(value, "label", "id"):
        return f"(:{value['label']} {_name(value)})"
    if _is_one(value, "type", "source", "target"):
        return f"{_short(value['source'])} -{value['type']}-> {_short(value['target'])}"
    if value.keys() == {"nodes", "relationships"} and (path := _path(value)):
        return path
    return "{" + ", ".join(f"{key}: {_text(item)}" for key, item in value.items()) + "}"


def _is_one(value: Any, tag: str, *keys: str) -> bool:
    return isinstance(value, dict) and str(value.get(tag)) in TABLES and value.keys() >= set(keys)


def _name(node: Document) -> str:
    if node["label"] == "Column" and "asset" in node and "name" in node:
        return f"{_short(node['asset'])}.{node['name']}"
    return str(node.get("name", node.get("run_id", node["id"])))


def _short(id: object) -> str:
    """An id, less the location in front of it."""
    return re.sub(r"^[\w+.-]+://[^/]*/", "", str(id))


def _path(path: Document) -> str:
    """Empty unless it has a node at each end, which a named `*` relationship has not."""
    nodes, links = path["nodes"], path["relationships"]
    if not (isinstance(nodes, list) and isinstance(links, list) and len(nodes) == len(links) + 1):
        return ""
    if not all(_is_one(node, "label", "id") for node in nodes):
        return ""
    if not all(_is_one(link, "type", "source") for link in links):
        return ""
    words = [_name(nodes[0])]
    for before, link, node in zip(nodes, links, nodes[1:], strict=False):
        is_forward = link["source"] == before["id"]
        words += f"-{link['type']}->" if is_forward else f"<-{link['type']}-", _name(node)
    return " ".join(words)
