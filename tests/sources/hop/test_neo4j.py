"""Labels and relationship types are datasets, and their properties are columns."""

import json

import pytest
from hop_files import NEO4J, Scanned, box, insert, pipeline, query, rdbms

READ = query("select a, b from src")


def scanned(folder, *boxes, files=None):
    return Scanned(folder, {**rdbms(), **NEO4J, "p.hpl": pipeline(*boxes), **(files or {})})


def node(label, key, field):
    return {
        "labels": {"value": label},
        "properties": {"property": {"name": key, "value": field, "primary": "Y"}},
    }


def cypher(text, *returned):
    given = [{"parameter": "p", "field": "a"}, {"parameter": "q", "field": "b"}]
    returns = {"return": [{"name": name} for name in returned]}
    return box(
        "Cypher",
        "Neo4jCypherOutput",
        connection="graph",
        cypher=text,
        mappings={"mapping": given},
        returns=returns,
    )


@pytest.mark.parametrize("only_link", [True, False])
def test_a_relationship_is_fed_by_its_rows_and_its_ends(folder, only_link):
    output = box("Out", "Neo4JOutput", connection="graph", from_=node("A", "id", "a"), to=node("B", "key", "b"), relationship_value="HAS", only_create_relationships="NY"[only_link])  # fmt: skip
    found = scanned(folder, READ, output)
    nodes = set() if only_link else {("src", "A"), ("src", "B")}
    assert found.feeds.keys() == {("src", "HAS"), ("A", "HAS"), ("B", "HAS"), *nodes}
    assert found.columns("indirect") == {"HAS": {"src.a", "src.b", "A.id", "B.key"}}
    assert {("neo.example.com", "graph"), ("graph", "HAS"), ("graph", "p.hpl")} <= found.edges(
        "uses"
    )


def test_labels_that_differ_in_case_stay_apart(folder):
    output = box("Out", "Neo4JOutput", connection="graph", from_=node("POST", "id", "n.id"))
    found = scanned(folder, cypher("match (n:Post) return n.id", "n.id"), output)
    assert found.columns() == {"POST.id": {"Post.id"}, "Post.id": {"POST.id"}}
    assert {code for code, _, _ in found.findings} == {"case"}
    assert folder.workspace.show("Post").asset.name == "Post"


@pytest.mark.parametrize(
    ("text", "direct"),
    [
        ("MERGE (n:A {id: $p}) ON CREATE SET n.v = toUpper($q)", {"A.id": {"src.a"}, "A.v": {"src.b"}}),
        ("UNWIND $rows AS row CREATE (:`A b`:C {id: row.p})", {"A b.id": {"src.a"}, "C.id": {"src.a"}}),
        ("MATCH (x:A), (y:B) WITH x, y.w AS w MERGE (x)-[r:R {k: w}]->(:C) // SET x.no = $p", {"R.k": {"B.w"}}),
        ("MATCH (x:A) WHERE x.s STARTS WITH 'SET x.no = $p;' SET x += {v: x.set}", {"A.v": {"A.set"}}),
        ("CREATE INDEX FOR (n:A) ON (n.id); CREATE (n:B) SET n.v = $q", {"B.v": {"src.b"}}),
    ],
)  # fmt: skip
def test_cypher_writes_properties(folder, text, direct):
    found = scanned(folder, READ, cypher(text))
    assert (found.columns(), found.findings) == (direct, [])


def test_cypher_returns_properties_and_its_conditions_shape_the_rows(folder):
    text = (
        "MATCH (u:User {id: 1})-[r:WROTE]->(p:Post) WHERE p.draft RETURN u.name, count(r.at) AS n"
    )
    found = scanned(folder, cypher(text, "u.name", "n"), insert("dst"))
    assert found.columns() == {"dst.u.name": {"User.name"}, "dst.n": {"WROTE.at"}}
    assert found.columns("indirect") == {"dst": {"User.id", "Post.draft"}}


def test_a_change_to_nodes_of_any_label_is_a_finding(folder):
    assert scanned(folder, cypher("MATCH (n) DETACH DELETE n")).findings == [
        ("unresolved", "p.hpl", 2)
    ]


def test_a_graph_model_gives_the_labels_and_the_relationships_between_mapped_nodes(folder):
    nodes = [
        {"name": n, "labels": [n.upper()], "properties": [{"name": "id", "primary": True}]}
        for n in "xyz"
    ]
    links = [
        {"name": f"x{n}", "label": f"TO_{n}", "nodeSource": "x", "nodeTarget": n} for n in "yz"
    ]
    model = {
        "metadata/neo4j-graph-model/m.json": json.dumps({"nodes": nodes, "relationships": links})
    }
    mapped = [{"source_field": f, "target_type": "Node", "target_name": n, "target_property": "id"} for f, n in ("ax", "by")]  # fmt: skip
    outputs = (box(m, "Neo4jGraphOutput", connection="graph", model=m, mappings={"mapping": mapped}) for m in ("m", "lost"))  # fmt: skip
    found = scanned(folder, READ, *outputs, files=model)
    assert found.columns() == {"X.id": {"src.a"}, "Y.id": {"src.b"}}
    assert found.of_kind("relationship") == {"TO_y"}
    assert found.findings == [("dangling", "p.hpl", 4)]
