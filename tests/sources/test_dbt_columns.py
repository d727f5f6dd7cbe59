import shutil

import pytest
from projects import short


def lineage(project):
    """As `column_lineage`, with each table by the last part of its name."""

    def tail(name):
        return ".".join(name.split(".")[2:])

    return [
        {tail(target): set(map(tail, sources)) for target, sources in found.items()}
        for found in project.column_lineage()
    ]


def test_columns_go_through_ephemeral_models_to_exposures(shop):
    assert shop.workspace.scan().findings == ()
    direct, indirect = lineage(shop)
    assert direct["order_payments.card_amount"] == {"stg_payments.amount"}
    assert indirect["order_payments.card_amount"] == {"stg_payments.method"}
    assert direct["fct_orders.is_large"] == {"order_payments.amount"}
    for column, expected in {
        "country": {"customers": ("country",)},
        "region": {
            "customers": ("region",),
            "revenue_dashboard": (),
            "customer_value_v2": ("customer_id", "region", "orders", "revenue"),
        },
    }.items():
        reached = shop.workspace.impact(f"countries.{column}").assets
        assert {short(one.asset.name): one.columns for one in reached} == expected


def test_a_hop_has_the_line_of_the_models_own_file(project):
    project.write(
        {
            "seeds/prices.csv": "id,cents\n1,200\n",
            "models/euros.sql": """

                {{ config(
                    materialized='ephemeral'
                ) }}
                {% set factor = 100 %}
                select
                    id,
                    {% for unit in ['a', 'b', 'c'] %}
                    cents * {{ loop.index }} as {{ unit }},
                    {% endfor %}
                    cents / {{ factor }} as euros
                from {{ ref('prices') }}""",
            "models/totals.sql": "select id,\n  euros + c as total\nfrom {{ ref('euros') }}",
        }
    )
    assert project.workspace.scan().findings == ()
    hops = project.workspace.trace("totals.total").hops
    assert {(hop.expression, str(hop.origin)) for hop in hops} == {
        ("euros + c as total", "models/totals.sql:2"),
        ("cents / 100 as euros", "models/euros.sql:12"),
        ("cents * 3 as c", "models/euros.sql:10"),
    }


def test_a_snapshot_depends_on_its_key_and_on_what_it_checks(shop):
    shop.workspace.scan()
    direct, indirect = lineage(shop)
    assert direct["customer_tiers.tier"] == {"stg_customers.tier"}
    assert indirect["customer_tiers"] == {"stg_customers.customer_id", "stg_customers.tier"}


def test_a_manifest_alone_gives_what_is_certain(shop, folder):
    shutil.copy(shop.root / "target" / "manifest.json", folder.root)
    report = folder.workspace.scan()
    assert all(finding.of_columns for finding in report.findings)
    assert lineage(folder)[0]["stg_payments.amount"] == {"payments.amount_cents"}


@pytest.mark.slow
def test_schemas_flow_between_sql_files_and_dbt_in_one_scan(project):
    project.write(
        {
            "setup/raw.sql": "create table raw.orders (id int, n int)",
            "models/sources.yml": "sources: [{name: raw, tables: [{name: orders, columns: [{name: n}]}]}]",
            "models/copied.sql": "select * from {{ source('raw', 'orders') }}",
            "reports/last.sql": "create view last as select * from main.copied",
        }
    )
    assert project.workspace.scan().findings == ()
    assert [column.name for column in project.workspace.show("last").asset.columns] == ["id", "n"]


@pytest.mark.slow
def test_an_external_source_has_the_columns_of_its_file(project):
    project.write(
        {
            "data/orders.csv": "id,n\n1,2\n",
            "models/sources.yml": "sources: [{name: raw, meta: {external_location: 'data/{name}.csv'}, tables: [{name: orders}]}]",
            "models/copied.sql": "select * from {{ source('raw', 'orders') }}",
        }
    )
    assert project.workspace.scan().findings == ()
    assert lineage(project)[0] == {"copied.id": {"orders.id"}, "copied.n": {"orders.n"}}


@pytest.mark.slow
def test_a_python_model_is_followed_by_table(project):
    project.write(
        {
            "models/a.sql": "select 1 as k, 2 as n",
            "models/b.py": "def model(dbt, session):\n    return dbt.ref('a')",
        }
    )
    project.workspace.scan()
    (reached,) = project.workspace.impact("a.k").assets
    assert (short(reached.asset.name), reached.whole) == ("b", True)
