"""Each layer that keeps a query to reading the graph, tried without the layers before it."""

import pytest
from graphs import store, table

from lineal import InputError, Workspace
from lineal.explore.cypher import process
from lineal.explore.cypher.needs import needs
from lineal.explore.cypher.spelling import spell
from lineal.explore.cypher.tokens import tokenize


@pytest.mark.parametrize(
    ("cypher", "said"),
    [
        ("LOAD FROM 'a.csv' RETURN *", "files"),
        ("load/**/with headers (a STRING) from 'a.csv' return *", "files"),
        ("MATCH (a) WHERE 1=1e0LOAD FROM 'a.csv' RETURN *", "files"),
        ("RETURN 'a\\\\' AS a UNION LOAD FROM 'a.csv' RETURN *", "files"),
        ("COPY (RETURN 1) TO 'a.csv'", "files"),
        ("PROFILE COPY (RETURN 1) TO 'a.csv'", "files"),
        ("EXPORT DATABASE 'a'", "files"),
        ("ATTACH 'a' AS a (dbtype lbug)", "files"),
        ("// a\nINSTALL a", "extensions"),
        ("LOAD EXTENSION a", "extensions"),
        ("CALL threads = 1", "settings"),
        ("MATCH (a) CALL read_csv_serial('a.csv') RETURN *", "procedures"),
        ("CREATE (:Asset {id: 'a'})", "cannot change"),
        ("RETURN 1; RETURN 2", "one query"),
        (" /* nothing */ ;", "empty"),
        ("RETURN 1 /* a", "not closed"),
        ("RETURN 'a\\'", "not closed"),
        pytest.param("RETURN " + "(" * 99, "levels of brackets", id="nested"),
        ("SELECT 1", "not a Cypher query"),
        ("RETURN $missing", "--param missing="),
        ("RETURN '\ud800'", "Unicode"),
    ],
)
def test_what_is_not_one_reading_query_never_reaches_the_engine(folder, monkeypatch, cypher, said):
    monkeypatch.setattr(process, "ask", lambda *_: pytest.fail("It reached the engine."))
    with pytest.raises(InputError, match=said):
        folder.workspace.query(cypher)


def test_a_forbidden_word_reaches_the_engine_only_as_a_name():
    spelled = spell(
        tokenize("MATCH (a) /* **/ load FROM 'load' Call x() CALL show_tables()"), {}, 9
    )
    assert spelled.text == "MATCH (a) `load` FROM 'load' `Call` x() CALL show_tables()"


def test_the_engines_process_touches_no_file_even_when_it_is_told_to(tmp_path):
    store(tmp_path, [table("a")])
    (tmp_path / "secret.csv").write_text("word\nhunter2\n")
    with Workspace(tmp_path) as workspace:
        workspace.query("RETURN 1")
    (copy,) = tmp_path.glob(".lineal/cypher/*.lbug")
    before = sorted(tmp_path.rglob("*"))
    for cypher, said in {
        "LOAD FROM 'secret.csv' RETURN *": "Too many open files",
        "COPY (RETURN 1) TO 'out.csv'": "Too many open files",
        "RETURN 1; RETURN 2": "multiple statements",
    }.items():
        limits = {"limit": 9, "seconds": 9, "memory": 4 << 30, "hops": 9}
        request = {"op": "query", "file": str(copy), "cypher": cypher, "parameters": {}, **limits}
        assert said in process.ask(request, tmp_path)["error"]
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    ("cypher", "parts"),
    [
        ("MATCH (a:Asset)-[r:FEEDS*]->(b), (b)<-[:OWNS]-() RETURN count(b), 'Run'", set()),
        ("MATCH (a)-[:has_column]->(c) RETURN c", {"columns"}),
        ("MATCH (r:`Run`) RETURN r", {"runs"}),
        ("MATCH (n) RETURN n", {"columns", "runs"}),
        ("MATCH (a:Asset), p = ({name: 'a'}) RETURN p", {"columns", "runs"}),
        ("MATCH (a:Asset)-->(b) RETURN b", {"columns", "runs"}),
        ("MATCH (a:Asset)<-[r*]-(b) RETURN b", {"columns", "runs"}),
        ("MATCH (a:Asset)-[{file: 'a'}]->(b) RETURN b", {"columns", "runs"}),
    ],
)
def test_a_query_is_given_every_part_that_it_could_match(cypher, parts):
    assert needs(tokenize(cypher)) == parts
