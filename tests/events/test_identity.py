import pytest
from lineage import DB, about, columns, dataset, event, names, take
from projects import WAREHOUSE

from lineal import InputError
from lineal.graph.naming import dataset_named, may_be_one, openlineage_name


@pytest.mark.parametrize(
    ("namespace", "name", "id", "shown", "kind"),
    [
        (
            "postgresql://etl@DB.example.com/",
            "Shop.raw.t",
            "postgres://db.example.com:5432/shop.raw.t",
            "Shop.raw.t",
            "table",
        ),
        ("jdbc:mysql://db:3307?ssl=1", "shop.t", "mysql://db:3307/shop.t", "shop.t", "table"),
        ("bigquery", "p.d.t", "bigquery:p.d.t", "p.d.t", "table"),
        ("arn:aws:glue:eu-west-1:1", "table/d/t", "arn:aws:glue:eu-west-1:1:d.t", "d.t", "table"),
        ("s3a://lake", "/Raw/t.v1/", "s3://lake/Raw/t.v1", "s3://lake/Raw/t.v1", "path"),
        ("s3://lake/raw", "t", "s3://lake/raw/t", "s3://lake/raw/t", "path"),
        ("anything", "gs://lake/t", "gs://lake/t", "gs://lake/t", "path"),
        (
            "abfss://c@a.dfs.core.windows.net",
            "t",
            "abfss://c@a.dfs.core.windows.net/t",
            "abfss://c@a.dfs.core.windows.net/t",
            "path",
        ),
        ("file://localhost", "/tmp/a.csv", "file:/tmp/a.csv", "/tmp/a.csv", "path"),
        ("file://", "/tmp/a.csv", "file:/tmp/a.csv", "/tmp/a.csv", "path"),
        ("dbfs", "/mnt/t", "dbfs:/mnt/t", "dbfs:/mnt/t", "path"),
        ("kafka://k:9092", "Orders.v1", "kafka://k:9092/Orders.v1", "Orders.v1", "topic"),
    ],
)
def test_a_dataset_has_one_id_however_its_namespace_is_spelled(namespace, name, id, shown, kind):
    named = dataset_named(namespace, name)
    assert (named.id, named.name, named.kind) == (id, shown, kind)
    assert dataset_named(*openlineage_name(named.ref, "")).id == id


@pytest.mark.parametrize(
    ("scanned", "sent", "same"),
    [
        ("duckdb://analytics/shop.duckdb", "duckdb://./shop.duckdb", True),
        ("duckdb://data/shop.duckdb", "duckdb:///srv/app/data/shop.duckdb", True),
        ("duckdb://dev/shop.duckdb", "duckdb://prod/shop.duckdb", False),
        ("snowflake://XY123", "snowflake://xy123.us-west-1.aws", True),
        ("postgres://localhost:5432", "postgres://127.0.0.1", True),
        ("postgres://db:5432", "postgres://db:5433", False),
        ("spark://host", "spark://host:443", True),
        ("athena", "awsathena://athena.eu-west-1.amazonaws.com", True),
        ("sqlserver", "mssql://db:1433", True),
        ("postgres", "mysql://db:3306", False),
    ],
)
def test_a_profile_and_a_producer_may_spell_one_place_differently(scanned, sent, same):
    assert may_be_one(scanned, sent) is same


@pytest.mark.parametrize("order", [1, -1])
def test_a_path_and_its_table_are_one_asset(folder, order):
    path = dataset(
        "/wh/orders",
        "s3://lake",
        symlinks={"identifiers": [dataset("sales.orders", "hive://meta:9083") | {"type": "TABLE"}]},
    )
    events = [
        event("spark", "1", reads=["src"], writes=[path]),
        event("trino", "2", reads=[dataset("sales.orders", "hive://meta:9083")], writes=["report"]),
        event("copy", "3", reads=[dataset("wh/orders/", "s3a://lake")], writes=["archive"]),
    ]
    for one in events[::order]:
        take(folder, one)
    assert folder.feeds() == {
        ("src", "sales.orders"),
        ("sales.orders", "report"),
        ("sales.orders", "archive"),
    }
    found = folder.workspace.show("s3://lake/wh/orders")
    assert (found.asset.name, found.asset.kind, len(found.runs)) == ("sales.orders", "table", 3)


def test_tables_of_one_name_in_two_places_stay_apart(folder, lineal):
    take(
        folder,
        event(
            "copy",
            "1",
            reads=[dataset("s.t", "postgres://prod")],
            writes=[dataset("s.t", "postgres://dev")],
        ),
    )
    with pytest.raises(InputError, match="ambiguous"):
        folder.workspace.show("s.t")
    assert "postgres://dev:5432/s.t" in lineal(folder, "ls").out


def test_a_table_is_meant_before_the_job_that_is_called_after_it(folder):
    take(
        folder,
        event("orders", "1", writes=["mart.orders"]),
        event("dag.mart.orders", "2", reads=["mart.orders"]),
    )
    found = [
        folder.workspace.show(name).asset.kind
        for name in ("orders", "mart.orders", "dag.mart.orders", "job://etl/orders")
    ]
    assert found == ["table", "table", "job", "job"]


@pytest.mark.parametrize("events_first", [True, False])
def test_events_join_scanned_tables_and_leave_their_ids(folder, events_first):
    folder.write({"a.sql": "create table mart.paid as select id, amount from raw.orders"})
    steps = [
        lambda: take(
            folder,
            event("load", "1", reads=[dataset("in", "s3://lake")], writes=["shop.raw.orders"]),
        ),
        lambda: folder.workspace.scan(dialect="postgres"),
    ]
    for step in steps if events_first else steps[::-1]:
        step()
    assert folder.feeds() == {("s3://lake/in", "shop.raw.orders"), ("shop.raw.orders", "mart.paid")}
    assert folder.workspace.show("shop.raw.orders").asset.id == "raw.orders"
    take(folder, about(dataset("other.raw.orders")))
    assert names(folder, "table") == [
        "mart.paid",
        "other.raw.orders",
        "raw.orders",
        "shop.raw.orders",
    ]
    (finding,) = folder.workspace.impact("s3://lake/in").findings
    assert finding.message.startswith(
        f"raw.orders could be any of {DB}/other.raw.orders, {DB}/shop"
    )


def test_an_event_about_scanned_code_does_not_blur_its_columns(folder):
    folder.write({"a.sql": "create table s.b as select x, y from s.a", "lineal.toml": WAREHOUSE})
    folder.workspace.scan()
    a, b = (dataset(f"shop.s.{name}", "duckdb://shop.duckdb") for name in "ab")
    take(folder, event("airflow.task", "1", reads=[a], writes=[b]))
    assert [(one.asset.name, one.columns) for one in folder.workspace.impact("a.x").assets] == [
        ("s.b", ("x",))
    ]
    assert [one.asset.name for one in folder.workspace.impact("shop.s.a").assets] == ["s.b"]


def test_an_event_takes_no_heading_from_the_configuration(folder):
    toml = '[assets.orders]\nowner = "ana"\n[assets."ml.churn"]\nkind = "ml_model"\n[assets."s.spark"]\nowner = "bo"'
    folder.write({"a.sql": "create table mart.orders as select 1", "lineal.toml": toml})
    folder.workspace.scan()
    before = folder.workspace.show("ml.churn").asset.id
    take(
        folder,
        event(
            "j",
            "1",
            reads=["x.orders", "s.spark"],
            writes=[dataset("ml.churn", columnLineage=columns(v="s.spark.v"))],
        ),
    )
    assert folder.workspace.show("mart.orders").asset.owners == ("ana",)
    assert folder.workspace.show(f"{DB}/s.spark").asset.owners == ("bo",)
    assert [
        (one.asset.id, one.asset.kind) for one in folder.workspace.impact("s.spark.v").assets
    ] == [(before, "ml_model")]
