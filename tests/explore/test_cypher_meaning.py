"""Queries that the engine, left alone, would answer wrongly or otherwise than Neo4j."""

import pytest
from graphs import store, table

from lineal import InputError, Workspace
from lineal.explore.cypher import differences
from lineal.explore.cypher.answering import Query
from lineal.explore.cypher.tokens import tokenize
from lineal.model.assets import Edge


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    """More assets than the engine takes at a time. t0 feeds one, t1 two and t2 three."""
    root = tmp_path_factory.mktemp("meaning")
    assets = [table(f"t{n:04}", owners=("ana",) * (n < 100)) for n in range(2200)]
    edges = [Edge(f"x:t{a:04}", f"x:t{b:04}") for a in range(3) for b in range(10, 11 + a)]
    store(root, assets, edges, [])
    with Workspace(root) as workspace:
        yield workspace.query


def test_an_order_holds_under_an_aggregate(ask):
    fanned = "MATCH (a:Asset)-[:FEEDS]->(b) WITH a, count(b) AS n ORDER BY n"
    last = "MATCH (a:Asset) WITH a ORDER BY a.name DESC"
    answers = {
        f"{fanned} DESC LIMIT 2 RETURN toString(avg(n))": "2.5",
        f"{fanned} DESC SKIP 1 WITH min(n) AS x, max(n) AS y RETURN toString([x, y])": "[1,2]",
        f"{fanned} DESC RETURN toString(collect(n))": "[3,2,1]",
        f"{last} LIMIT 1 WITH * RETURN min(a.name)": "t2199",
        f"{last} WHERE a.name STARTS WITH 't219' RETURN collect(a.name)[2]": "t2198",
    }
    rows = ask(" UNION ALL ".join(f"{query} AS answer" for query in answers)).rows
    assert sorted(rows) == sorted((answer,) for answer in answers.values())


@pytest.mark.parametrize("degree", ["size((a)-[:FEEDS]->())", "COUNT { MATCH (a)-[:FEEDS]->() }"])
def test_a_pattern_is_counted_even_where_it_does_not_match(ask, degree):
    rows = ask(f"MATCH (a:Asset) RETURN {degree} AS n, count(*) ORDER BY n").rows
    assert rows == ((0, 2197), (1, 1), (2, 1), (3, 1))


def test_a_lambda_sees_its_own_rows_list_whatever_else_reads_it(ask):
    rows = ask(
        "MATCH (a:Asset) RETURN list_filter(a.owners, o -> o = 'ana') AS kept, "
        "list_transform(a.owners, o -> o + '!'), any(o IN a.owners WHERE o + '?' = 'ana?'), "
        "list_transform(a.owners, o -> o + '.'), count(*) AS n ORDER BY n"
    ).rows
    assert rows == ((["ana"], ["ana!"], True, ["ana."], 100), ([], [], False, [], 2100))


def test_functions_give_what_they_do_in_neo4j(ask):
    items = {
        "split('s3://b/k', '/')": ["s3:", "", "b", "k"],
        "split('::a::', '::')": ["", "a", ""],
        "split('ab', $empty)": ["a", "b"],
        "split(a.file, '/')": None,
        "toInteger(2.7)": 2,
        "toInteger(-2.7)": -2,
        "toInteger('12')": 12,
        "toInteger(9223372036854775807)": 2**63 - 1,
        "toString(1.5)": "1.5",
        "toString(100.0)": "100.0",
        "toString('1.500')": "1.500",
        "toString(true)": "true",
        "toString(a.line)": None,
        "round(2.5)": 3.0,
        "round(-2.5)": -2.0,
        "a.name CONTAINS ''": True,
        "a.name CONTAINS $empty": True,
        "size(r)": 1,
    }
    start = "MATCH (a:Asset {name: 't0000'})-[r:FEEDS*]->(b)"
    result = ask(f"{start} RETURN {', '.join(items)}", {"empty": ""})
    assert dict(zip(result.columns, *result.rows, strict=True)) == items
    assert result.warnings == ()


def test_an_edge_that_is_used_twice_is_warned_of_and_the_advice_works(ask):
    match = "MATCH (:Asset {name: 't0000'})-[r1:FEEDS]->(b)<-[r2:FEEDS]-(c)"
    twice = ask(f"{match} RETURN count(c)")
    assert (twice.rows, "WHERE id(r1) <> id(r2)" in twice.warnings[0]) == (((3,),), True)
    once = ask(f"{match} WHERE id(r1) <> id(r2) RETURN count(c)")
    assert (once.rows, once.warnings) == (((2,),), ())


@pytest.mark.parametrize(
    ("cypher", "about"),
    [
        ("MATCH (a)-->(b), (c)-[:FEEDS]->(b) RETURN a", "same edge"),
        ("MATCH (a)-[:READS|FEEDS*]->(b)-[:FEEDS]->(c) RETURN a", "same edge"),
        ("MATCH (a)-[:FEEDS]->(b)<-[:OWNS]-(c) WHERE NOT (b)-[:FEEDS]->() RETURN a", ""),
        ("MATCH (a)-[:FEEDS]->(b) MATCH (b)<-[:FEEDS]-(c) RETURN a", ""),
        ("RETURN split('raw.orders', '.')[1]", "first item"),
        ("RETURN [1, 2, 3][1..]", "first item"),
        ("MATCH (a) RETURN a.owners[$n]", "first item"),
        ("MATCH (a) WHERE a.name IN ['x'] RETURN [1], a.owners[-1], labels(a)[0]", ""),
        ("RETURN substring('raw.orders', 0, 3)", "counts from 1"),
        ("RETURN log(100)", "base 10"),
    ],
)
def test_what_stays_different_is_warned_of(cypher, about):
    found = differences.warnings(tokenize(cypher))
    assert [about in one for one in found] == [True] * bool(about)


@pytest.mark.parametrize(
    ("cypher", "said"),
    [
        ("MATCH (a)-[r:FEEDS]-(b) RETURN startNode(r)", "r.source and r.target"),
        ("MATCH (a)-[r]-(b) WITH r AS e RETURN endNode(e).name", "has no arrow"),
        (f"RETURN {'toInteger(' * 9}1{')' * 9}", "nested too deeply"),
    ],
)
def test_what_cannot_be_answered_rightly_is_refused(cypher, said):
    with pytest.raises(InputError, match=said):
        Query.of(cypher, {}, None, None)


@pytest.mark.parametrize(
    ("cypher", "said"),
    [
        ("MATCH p = (a:Asset)-[:FEEDS]->(b) RETURN size(p)", r"write length\(p\)"),
        ("RETURN timestamp('99999-01-01')", r"(?s)it crashed \(segmentation.*years 1 to 9999"),
    ],
)
def test_a_failure_is_told_in_words_that_bear_on_it(ask, cypher, said):
    with pytest.raises(InputError, match=said):
        ask(cypher)
