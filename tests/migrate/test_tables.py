"""The CSV, and the lineage table in a file and in each kind of warehouse."""

import csv
import io

import duckdb
import pytest
from graphs import ODD, sketch, store, table
from projects import WAREHOUSE

from lineal.model.assets import Edge, Failure, Origin

GRAPH = """
    t.a -reads- notebook:nb -writes- t.b
    t.a -feeds:nb- t.b ~feeds~ t.c
    t.a ~feeds~ t.b
"""
ROWS = [
    (None, "t.a", None, None, None, 1),
    ("t.a", "nb", "reads", None, "parsed", 2),
    ("t.a", "t.b", "feeds", "nb", "both", 3),
    ("nb", "t.b", "writes", None, "parsed", 3),
    ("t.b", "t.c", "feeds", None, "observed", 4),
]
SELECT = "select source, target, kind, via, provenance, wave from {} order by position, source_id"


def test_the_csv_has_the_order_and_runs_no_formula(folder, lineal):
    failures = (Failure("rdd", "=HYPERLINK(1)", Origin("a.py", 3)), Failure("jvm", "No."))
    first = table("@first", "notebook", owners=("+ana",), failures=failures)
    store(folder.root, [table("=1+1"), first], [Edge("x:@first", "x:=1+1", "writes")])
    assert lineal(folder, "migrate", "-o", "order.csv").status == 0
    rows = list(csv.DictReader(io.StringIO((folder.root / "order.csv").read_text())))
    assert [list(row.values())[:6] for row in rows] == [
        ["'@first", "notebook", "'+ana", "jvm: No.\nrdd: =HYPERLINK(1) (a.py:3)", "1", "1"],
        ["'=1+1", "table", "", "", "2", "2"],
    ]


def test_the_parquet_file_has_each_edge_with_how_it_is_known(folder, lineal):
    sketch(folder.root, GRAPH)
    assert lineal(folder, "migrate", "-o", "lineage.parquet").status == 0
    assert duckdb.sql(SELECT.format(f"'{folder.root / 'lineage.parquet'}'")).fetchall() == ROWS
    assert lineal(folder, "migrate", "--owner", "nobody", "-o", "none.parquet").status == 0
    assert duckdb.sql(SELECT.format(f"'{folder.root / 'none.parquet'}'")).fetchall() == []


@pytest.fixture
def site(warehouse):
    warehouse.write({"lineal.toml": WAREHOUSE})
    warehouse.sql("create table mine as select 1 as n")
    sketch(warehouse.root, GRAPH)
    return warehouse


def test_the_warehouse_is_written_only_by_an_approved_plan(site, lineal):
    plan = lineal(site, "migrate", "--table", "Meta.lineage", "--json").json["plan"]
    assert lineal(site, "run", plan).status == 3
    assert list(site.contents()) in (["main.mine"], ["public.mine"])
    assert "create table" in lineal(site, "plans", plan).out
    lineal(site, "approve", plan)
    run = lineal(site, "run", plan, "--json").json
    assert [step["status"] for step in run["steps"]] == ["verified"]
    assert site.sql(SELECT.format("meta.lineage")) == ROWS
    assert lineal(site, "verify", run["run"]).status == 0

    site.sql("create view names as select target from meta.lineage")
    store(site.root, [table(name) for name in ODD])
    assert lineal(site, "migrate", "--table", "meta.lineage", "--yes").status == 0
    assert {name for (name,) in site.sql("select * from names")} == {
        n.replace("\0", "\\x00") for n in ODD
    }
    assert lineal(site, "migrate", "--table", "meta.lineage", "--yes").status == 0
    assert len(list((site.root / ".lineal" / "tables").iterdir())) == 1


def test_a_table_that_lineal_did_not_make_is_never_replaced(site, lineal):
    refused = lineal(site, "migrate", "--table", "mine", "--yes")
    assert refused.status == 2
    assert "which Lineal did not make" in refused.err
    plan = lineal(site, "migrate", "--table", "lineage", "--plan-only", "--json").json["plan"]
    lineal(site, "approve", plan)
    site.sql("create table lineage as select 2 as n")
    late = lineal(site, "run", plan)
    assert late.status == 1
    assert "which Lineal did not make" in late.out
    assert site.sql("select * from mine union all select * from lineage order by 1") == [(1,), (2,)]


@pytest.mark.only("duckdb")
@pytest.mark.parametrize("change", ["graph", "rows", "warehouse"])
def test_a_stale_plan_is_refused(site, lineal, change):
    plan = lineal(site, "migrate", "--table", "lineage", "--json").json["plan"]
    lineal(site, "approve", plan)
    if change == "graph":
        sketch(site.root, "t.a")
    elif change == "rows":
        next((site.root / ".lineal" / "tables").iterdir()).write_bytes(b"PAR1")
    else:
        site.edit("lineal.toml", "shop", "other")
    result = lineal(site, "run", plan)
    assert (result.status, "is stale" in result.err) == (3, True)
    assert list(site.contents()) == ["main.mine"]
