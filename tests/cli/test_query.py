"""`lineal query`, and the copy that it keeps."""

import io
from concurrent.futures import ThreadPoolExecutor

from graphs import store, table
from projects import WAREHOUSE

from lineal.explore.cypher import copies
from lineal.model.assets import Column, Edge

NAMES = "MATCH (a:Asset) RETURN a.name ORDER BY a.name"


def test_an_answer_is_json_or_a_table_and_says_when_it_is_cut(folder, lineal, monkeypatch):
    long = "x" * 80
    store(folder.root, [table("a"), table("b\x1b[2J"), table(long)], [Edge("x:a", "x:b\x1b[2J")])
    cut = lineal(folder, "query", NAMES, "--limit", 1, "--json")
    assert cut.json == {"columns": ["a.name"], "rows": [["a"]], "truncated": True, "warnings": []}
    assert (cut.status, "more rows than the limit of 1" in cut.err) == (0, True)

    folder.write(
        {"q.cypher": "MATCH p = (a:Asset {name: $name})-[:FEEDS]->() RETURN a, $n + 1 AS n, p"}
    )
    shown = lineal(folder, "query", "-f", "q.cypher", "-p", "name=a", "-p", "n:=2", "--limit", 1)
    assert (shown.out, shown.err) == (
        "a           n  p\n(:Asset a)  3  a -FEEDS-> b\\x1b[2J\n\n1 row\n",
        "",
    )

    piped = "MATCH (a:Asset) WHERE size(a.name) > 9 RETURN a.name, a.id".encode("utf-16")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(piped)))
    assert lineal(folder, "query").out == f"a.name  {long}\na.id    x:{long}\n\n1 row\n"


def test_the_copy_follows_the_store_is_made_once_and_heals(folder, monkeypatch):
    built, build = [], copies.build
    monkeypatch.setattr(copies, "build", lambda *given: built.append(1) or build(*given))
    query = folder.workspace.query
    store(folder.root, [table("a")])
    with ThreadPoolExecutor(2) as pool:
        assert {result.rows for result in pool.map(query, [NAMES] * 2)} == {(("a",),)}
    assert len(built) == 1

    # As if another process replaced it just as this query started.
    stale, find = [copies.Copy(folder.root / "gone.lbug", 30)], copies.find
    monkeypatch.setattr(copies, "find", lambda *given: stale.pop() if stale else find(*given))
    store(folder.root, [table("b", columns=(Column("n"),))])
    assert query(NAMES).rows == (("b",),)
    assert query("MATCH (c:Column) RETURN c.id").rows == (("x:b#n",),)
    (copy,) = folder.root.glob(".lineal/cypher/*.lbug")
    copy.write_bytes(copy.read_bytes().replace(b"x:b", b"x:z"))
    assert query("MATCH (a:Asset) RETURN a.id").rows == (("x:b",),)


def test_a_folder_with_no_store_has_every_relationship_and_is_left_alone(folder, lineal):
    cypher = "MATCH (:Asset)-[r:FEEDS|READS|WRITES|USES|CHANGED]->() RETURN count(r)"
    result = lineal(folder, "query", cypher, "--json")
    assert (result.json["rows"], "lineal scan" in result.err) == ([[0]], True)
    assert list(folder.root.iterdir()) == []


def test_a_recovery_and_an_event_are_runs_with_the_tables_that_they_wrote(folder):
    sql = "create or replace table b as from a"
    folder.write({"lineal.toml": WAREHOUSE, "b.sql": sql})
    folder.sql("create table a as from range(3)")
    run = folder.recover("b")
    event = {
        "eventType": "FAIL",
        "eventTime": "2020-01-01T00:00:00Z",
        "run": {"runId": "r1"},
        "job": {"namespace": "airflow", "name": "load"},
        "outputs": [{"namespace": "s3://lake", "name": "c"}],
    }
    assert folder.workspace.ingest(event).new == 1
    result = folder.workspace.query(
        "MATCH (r:Run)-[o:OUTPUT]->(a) "
        "RETURN r.run_id, r.operation, r.status, a.short_name, o.rows ORDER BY r.started"
    )
    assert result.rows == (
        ("r1", None, "failed", "c", None),
        (run.id, "lineal recover", "complete", "b", 3),
    )


def test_wrong_options_exit_2_and_the_schema_needs_no_graph(folder, lineal):
    for words, said in {
        ("--limit", "0"): "1 or more",
        ("--timeout", "nan"): "number of seconds",
        ("-p", "name"): "name and a value",
        ("-p", "n:=x"): "not JSON",
        ("-p", "n:=NaN"): "cannot be sent",
        ("-f", "q.cypher"): "not both",
    }.items():
        result = lineal(folder, "query", "RETURN $n", *words)
        assert (result.status, said in result.err) == (2, True)
    assert "(:Column)-[:FLOWS]->(:Column)" in lineal(folder, "query", "--schema").out
