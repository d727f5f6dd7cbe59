import json

import pyarrow as pa
import pytest
from lineage import change, columns, dataset, event, row, take
from projects import WAREHOUSE, Folder

SQL = """
create table s.b as select id, amount * 2 as total from s.a where amount > 0;
create table s.y as select v from s.x;
"""
SENT = [
    event(
        "spark",
        "1",
        reads=[dataset("in", "s3://lake")],
        writes=[dataset("s.a", "duckdb://shop.duckdb", lifecycleStateChange=change("OVERWRITE"))],
        acme={"kept": [1]},
    ),
    event(
        "other", "2", minute=1, reads=["p"], writes=[dataset("q", columnLineage=columns(v="p.v"))]
    ),
]


@pytest.fixture
def mixed(folder):
    folder.write({"a.sql": SQL, "lineal.toml": WAREHOUSE + '[assets."s.b"]\nowner = "ana"'})
    folder.workspace.scan()
    take(folder, *SENT)
    folder.workspace.ingest(pa.Table.from_pylist([row("local", "feed")]))
    return folder


def test_the_openlineage_export_gives_another_workspace_the_same_lineage(mixed, tmp_path):
    text = mixed.workspace.export_as("openlineage")
    assert [one for one in map(json.loads, text.splitlines()) if "run" in one] == SENT
    with Folder(tmp_path / "other") as other:
        other.write({"e.jsonl": text})
        assert other.workspace.scan().findings == ()
        assert (
            other.feeds()
            == mixed.feeds()
            == {
                ("s3://lake/in", "s.a"),
                ("s.a", "s.b"),
                ("s.x", "s.y"),
                ("p", "q"),
                ("feed", "local"),
            }
        )
        assert other.column_lineage() == mixed.column_lineage()
        assert other.workspace.show("s.b").asset.owners == ("ana",)


def test_a_selection_has_only_its_own_events(mixed):
    assert [
        json.loads(line) for line in mixed.workspace.export_as("openlineage", "q").splitlines()
    ] == SENT[1:]
    assert mixed.workspace.lineage_events("local").column("output_table").to_pylist() == ["local"]


def test_lineage_events_has_a_row_for_each_run_and_for_each_edge_with_none(mixed):
    wanted = (
        "actor operation source_system input_table target_instance output_table ts_micros".split()
    )
    assert [
        tuple(one.values()) for one in mixed.workspace.lineage_events().select(wanted).to_pylist()
    ] == [
        ("loader", "append", None, "feed", None, "local", 1_700_000_000_000_000),
        ("other", "append", "postgres", "p", "db:5432", "q", 1_772_323_260_000_000),
        ("spark", "overwrite", "s3", "in", "shop.duckdb", "s.a", 1_772_323_200_000_000),
        ("a.sql", "create", "duckdb", "s.a", "shop.duckdb", "s.b", 0),
        ("a.sql", "create", "duckdb", "s.x", "shop.duckdb", "s.y", 0),
    ]


@pytest.mark.parametrize("name", ["e.jsonl", "e.parquet", "e.arrow"])
def test_an_export_beside_the_code_does_not_keep_that_code_alive(folder, lineal, name):
    folder.write({"a.sql": "create table b as select * from a"})
    folder.workspace.scan()
    lineal(folder, "export", "-o", name)
    folder.write({"a.sql": "create table b as select * from c"})
    assert "1 export of Lineal's passed over" in lineal(folder, "scan").out
    assert folder.feeds() == {("c", "b")}
