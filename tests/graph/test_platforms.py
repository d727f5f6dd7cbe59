"""Sources that meet one table, each in its own words, give it one id."""

import pytest

from lineal.graph.naming import dataset_named, may_be_one
from lineal.sources.database.places import Place
from lineal.sources.hop.connections import Connection, at_url
from lineal.sources.hop.datasets import table_at
from lineal.sources.reports.connections import place_at


@pytest.mark.parametrize(
    ("url", "engine", "written", "id"),
    [
        ("sqlserver://db;database=shop", "azuredb", "shop.dbo.t", "mssql://db:1433/shop.dbo.t"),
        ("mariadb://db/shop", "aurora", "shop.t", "mysql://db:3306/shop.t"),
        ("postgresql://db/shop", "postgres", "shop.public.t", "postgres://db:5432/shop.public.t"),
        ("db2://db/shop", "db2", "shop.t", "db2://db:50000/shop.t"),
    ],
)
def test_a_table_has_one_id(url: str, engine: str, written: str, id: str) -> None:
    in_hop = table_at(at_url(Connection("", ""), f"jdbc:{url}"), ("t",))
    in_a_report = place_at(f"jdbc:{url}").table(("t",))
    in_a_catalog = Place.on(engine, "DB", None, "shop").table(("t",))
    in_code_or_events = dataset_named(url.removesuffix("/shop"), written)
    assert {in_hop.id, in_a_report.id, in_a_catalog.id, in_code_or_events.id} == {id}


def test_a_catalogs_platform_fits_a_server_under_its_other_name() -> None:
    assert may_be_one("mariadb", "mysql://db:3306")


@pytest.mark.parametrize("path", ["s3a://lake/orders", "dbfs:/mnt/orders"])
def test_a_path_has_one_id_in_sql_and_in_python(folder, path: str) -> None:
    writer = f"import pyspark\nspark.table('raw.orders').write.parquet('{path}')"
    reader = f"create table sales.orders as select * from parquet.`{path}`"
    folder.write({"write.py": writer, "read.sql": reader})
    folder.workspace.scan(dialect="databricks")
    reached = folder.workspace.impact("raw.orders").assets
    assert "sales.orders" in {one.asset.name for one in reached}
