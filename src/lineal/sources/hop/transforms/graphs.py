"""Transforms that read and write Neo4j."""

from typing import Any

from lineal.model.assets import Asset
from lineal.sources.hop.connections import Connection
from lineal.sources.hop.cypher import run_cypher
from lineal.sources.hop.datasets import in_graph
from lineal.sources.hop.rows import Field, union
from lineal.sources.hop.rules import rule
from lineal.sources.hop.shelf import objects, word
from lineal.sources.hop.transforms.tables import pairs
from lineal.sources.hop.visit import Visit

NEO4J = "neo4j-connection"
Columns = list[tuple[str, Field]]
# A node's labels, and the properties by which it is found.
End = tuple[list[Asset], Columns]


def _cypher(visit: Visit) -> None:
    connection, text = visit.connection(NEO4J), visit.text("cypher")
    if visit.is_on("cypher_from_field"):
        text = visit.value_of(visit.text("cypher_field"))
    parameters = dict(pairs(visit, "mappings/mapping", "parameter", "field"))
    returned = run_cypher(visit, connection, text, parameters)
    names = visit.texts("returns/return/name")
    if names:
        visit.row.draw_on(returned)
    for name in names:
        visit.row.put(returned.fields.get(name.lower()) or visit.field(name, returned))


def _link(visit: Visit, connection: Connection, type: str, ends: list[End], own: Columns) -> None:
    """A relationship is fed by its rows, and by the nodes at its ends."""
    before, visit.row = visit.row, union([visit.row])
    for labels, keys in ends:
        for id in (visit.mention(label, connection) for label in labels):
            visit.row.datasets.setdefault(id, "columns")
            visit.shape([visit.column(id, key) for key, _ in keys], "match")
        visit.shape([one for _, one in keys], "match")
    visit.write(in_graph(connection, "relationship", type), own, connection)
    visit.row = before


def _output(visit: Visit) -> None:
    if visit.is_on("returning_graph"):
        visit.make(visit.text("return_graph_field"), list(visit.row.fields.values()), "graph")
        return
    connection, ends = visit.connection(NEO4J), list[End]()
    for side in ("from", "to"):
        listed = f"{side}/labels", f"{side}/labels/label"
        names = [visit.value_of(field) for at in listed for field in visit.texts(f"{at}/label")]
        names += (name for at in listed for name in visit.texts(f"{at}/value"))
        labels = [in_graph(connection, "label", name) for name in names]
        items = [one for one in visit.each(f"{side}/properties/property") if one.value("name")]
        columns = pairs(visit, f"{side}/properties/property", "name", "value")
        is_key = (visit.is_on("primary", item) for item in items)
        ends.append((labels, [pair for pair, key in zip(columns, is_key, strict=False) if key]))
        for label in labels:
            if visit.is_on(f"only_create_relationships {side}/read_only_{side}_node"):
                visit.read(label, connection, feeds_rows=False)
            else:
                visit.write(label, columns, connection)
    if not any(labels for labels, _ in ends):
        visit.is_named("", "label")
    field = visit.text("relationship")
    type = visit.value_of(field) if field else visit.text("relationship_value")
    if type and all(labels for labels, _ in ends):
        _link(visit, connection, type, ends, pairs(visit, "relprops/relprop", "name", "value"))


def _graph_output(visit: Visit) -> None:
    name = visit.text("model")
    model = visit.call.project.metadata("neo4j-graph-model", name)
    connection = visit.connection(NEO4J)
    if model is None:
        if visit.is_named(name, "graph model"):
            visit.tell("dangling", f"uses the graph model {name}, which the project does not have.")
        return
    mapped: dict[tuple[str, str], Columns] = {}
    for item in visit.each("mappings/mapping"):
        key = visit.text("target_type", item).lower(), visit.text("target_name", item)
        pair = visit.text("target_property", item), visit.field(visit.text("source_field", item))
        mapped.setdefault(key, []).append(pair)
    ends: dict[str, End] = {}
    for node in objects(model.document.get("nodes")):
        if columns := mapped.pop(("node", word(node, "name")), None):
            labels = [in_graph(connection, "label", label) for label in _labels(node)]
            keys = {word(p, "name") for p in objects(node.get("properties")) if p.get("primary")}
            ends[word(node, "name")] = labels, [pair for pair in columns if pair[0] in keys]
            for label in labels:
                visit.write(label, columns, connection)
    for link in objects(model.document.get("relationships")):
        sides = [word(link, f"node{s}") or word(link, f"node_{s.lower()}") for s in _SIDES]
        own = mapped.pop(("relationship", word(link, "name")), [])
        if all(side in ends for side in sides) and not _is_left_out(visit, sides):
            type = word(link, "label") or word(link, "name")
            _link(visit, connection, type, [ends[side] for side in sides], own)
    for kind, target in mapped:
        visit.tell("dangling", f"fills the {kind} {target}, which the graph model {name} lacks.")


def _labels(node: dict[str, Any]) -> list[str]:
    listed = node["labels"] if isinstance(node.get("labels"), list) else []
    labels = [one if isinstance(one, str) else word(one, "label") for one in listed]
    return [*filter(None, labels)] or [word(node, "name")]


def _is_left_out(visit: Visit, sides: list[str]) -> bool:
    return any(
        visit.text("relationship_mapping_type", item).startswith("no-")
        and visit.texts("source_node target_node", item) == sides
        for item in visit.each("relationship_mappings/relationship_mapping")
    )


_SIDES = ("Source", "Target")

RULES = {
    "Neo4jCypherOutput": rule("runs Cypher", _cypher),
    "Neo4JOutput": rule("writes nodes or relationships", _output),
    "Neo4jGraphOutput": rule("writes a graph model", _graph_output),
}
