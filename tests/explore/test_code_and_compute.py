"""Questions about notebooks, jobs and clusters, and how each edge is known."""

import pytest
from graphs import sketch

ESTATE = """
    raw.a -reads- notebook:load -writes- clean.a -reads- notebook:report -writes- gold.a
    raw.a -feeds:load- clean.a -feeds:report- gold.a
    python_file:lib -uses- load -uses- task:n/load -uses- task:n/report -uses- job:n
    report -uses- n/report
    load -uses- task:other/load -uses- job:other
    clean.a ~feeds:n~ gold.a
    init_script:init -uses- cluster:big -uses- n/load
    cluster:small -uses- task:d/refresh
    notebook:dlt -uses- pipeline:p -uses- d/refresh
    dlt -writes- live.a -reads- query:q -uses- legacy_dashboard:board
"""


@pytest.mark.parametrize(
    ("start", "reached"),
    [
        ("raw.a", "load clean.a report gold.a"),
        ("lib", "load clean.a report gold.a n/load n/report n other/load other"),
        ("init", "big n/load n/report n load clean.a report gold.a"),
        ("small", "d/refresh p dlt live.a q board"),
        ("live.a", "q board"),
        ("other", "other/load load clean.a report gold.a"),
    ],
)
def test_impact_reaches_code_and_what_it_writes(folder, start, reached):
    sketch(folder.root, ESTATE)
    assert {one.asset.name for one in folder.workspace.impact(start).assets} == set(reached.split())


@pytest.mark.parametrize(
    ("text", "edges"),
    [
        ("a -feeds:one- b", {("one", "parsed")}),
        ("a ~feeds:j~ b", {("j", "observed")}),
        ("a -feeds:one- b\na ~feeds~ b", {("one", "both")}),
        ("a -feeds- b\na ~feeds:j~ b\na ~feeds:one~ b", {(None, "both")}),
        ("a -feeds:one- b\na ~feeds:j~ b", {("one", "both")}),
        ("a -feeds:one- b\na -feeds:two- b\na ~feeds:two~ b", {("one", "parsed"), ("two", "both")}),
        ("a -feeds:one- b\na ~feeds:two~ b", {("one", "parsed"), ("two", "observed")}),
    ],
)
def test_an_edge_that_both_know_is_one_edge(folder, lineal, text, edges):
    sketch(folder.root, f"notebook:one\nnotebook:two\njob:j\n{text}")
    exported = lineal(folder, "export").json["edges"]
    assert len(exported) == len(edges)
    assert {(edge["via"] and edge["via"][2:], edge["provenance"]) for edge in exported} == edges
    assert {
        (edge["via"], edge["provenance"])
        for edge in lineal(folder, "show", "b", "--json").json["edges"]
    } == edges


def test_the_job_that_was_seen_is_kept_and_cypher_knows_the_same(folder, lineal):
    sketch(folder.root, ESTATE)
    (edge,) = (
        one for one in lineal(folder, "export").json["edges"] if one["provenance"] != "parsed"
    )
    assert (edge["via"], edge["observed_via"]) == ("x:report", ["x:n"])
    asked = "MATCH (a:Asset)-[e:FEEDS]->(:Asset) RETURN a.name, e.provenance ORDER BY a.name"
    assert lineal(folder, "query", asked, "--json").json["rows"] == [
        ["clean.a", "both"],
        ["raw.a", "parsed"],
    ]
    assert "both    feeds   from clean.a, via report" in lineal(folder, "show", "gold.a").out


def test_a_file_is_found_by_the_end_of_its_path(folder, lineal):
    sketch(folder.root, "notebook:a/clean.py\nnotebook:a/load.py\nnotebook:b/load.py\nmart.clean")
    found = [folder.workspace.show(text).asset.name for text in ("clean.py", "clean", "b/load")]
    assert found == ["a/clean.py", "mart.clean", "b/load.py"]
    assert "a/load.py\n  b/load.py" in lineal(folder, "show", "load.py").err
