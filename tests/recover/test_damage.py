"""What `lineal recover` finds when it is told nothing."""

import pytest
from projects import WAREHOUSE, short, step_of

CHECKS = """
[assets."mart.revenue"]
checks = ["select * from mart.revenue where total < 0"]
[assets."raw.orders"]
checks = ["select * from raw.orders where customer not in (select customer from raw.customers)"]
[assets."raw.customers"]
checks = ["select customer from raw.customers group by 1 having count(*) > 1"]
"""
REBUILD = "delete from mart.stg; insert into mart.stg select * from raw.orders; delete from mart.revenue; insert into mart.revenue select 'all', sum(amount) from mart.stg having count(*) > 0"


@pytest.fixture
def watched(estate):
    estate.write({"lineal.toml": WAREHOUSE + CHECKS})
    estate.workspace.snapshot()
    return estate


@pytest.mark.parametrize(
    ("damage", "causes"),
    [
        (f"delete from raw.orders; {REBUILD}", {"orders": "it is empty, and had 20 rows"}),
        ("alter table raw.orders rename amount to cents", {"orders": "it lacks amount"}),
        (
            "drop table raw.customers; drop table mart.levels",
            {"customers": "missing", "levels": "missing"},
        ),
        # The change to raw.orders has not come through mart.stg, and so is not the cause.
        (
            "update raw.orders set amount = 1; update mart.revenue set total = -1",
            {"revenue": "it fails `select"},
        ),
        ("alter table raw.orders alter amount type real", {"orders": "amount is"}),
        # Another table's check fails, through no fault of that table's.
        ("delete from raw.customers", {"customers": "empty"}),
        ("update raw.customers set customer = 0", {"customers": "it fails `select customer"}),
        ("delete from raw.customers where customer = 1", {"customers": "has lost rows"}),
        (
            f"update raw.orders set amount = -amount; {REBUILD}",
            {"orders": "has changed without growing"},
        ),
    ],
)
def test_causes_are_told_from_symptoms(watched, damage, causes):
    watched.sql(damage)
    found = {
        short(s.asset): s.finding for s in watched.workspace.recover().steps if s.role == "damaged"
    }
    assert found.keys() == causes.keys()
    assert all(said in found[name] for name, said in causes.items()), found


def test_ordinary_change_is_not_damage(watched, lineal):
    watched.sql(
        "insert into raw.orders select range, 1, 5 from range(20, 5000); update raw.customers set name = 'x';"
        "alter table raw.orders add column note text; alter table raw.stock alter sku type decimal(20, 2);"
        "delete from raw.stock where sku = 0"
    )
    watched.edit("sql/5_counts.sql", "as n", "as orders")
    watched.sql("alter table mart.counts rename n to orders")
    result = lineal(watched, "recover", "--yes", "--json")
    assert (result.status, result.json["plan"]) == (0, None)
    assert "raw.stock (2, from 3)" in " ".join(result.err.split())


def test_a_check_that_cannot_run_is_no_proof_of_damage(estate, lineal):
    estate.write(
        {
            "lineal.toml": WAREHOUSE
            + '[assets."raw.orders"]\nchecks = ["select cuont from raw.orders"]'
        }
    )
    assert "raw.orders could not be checked" in lineal(estate, "recover").err
    assert estate.workspace.plans() == ()


def test_late_data_is_a_gate_but_not_damage(estate, lineal):
    estate.sql(
        "alter table raw.orders add column loaded timestamptz; update raw.orders set loaded = now() - interval '3 days'"
    )
    estate.write(
        {
            "lineal.toml": WAREHOUSE
            + '[assets.orders]\nfreshness = {column = "loaded", max_age = "2d"}'
        }
    )
    assert "raw.orders is late" in lineal(estate, "recover").err
    run = estate.recover("stg")
    assert "3 days old, and may be 2 days" in step_of(run, "orders").message
    assert step_of(run, "stg").status == "blocked"
    estate.workspace.snapshot()
    assert step_of(estate.workspace.recover("stg"), "orders").gates[-1].advisory
    estate.sql("insert into raw.orders values (20, 1, 1, now() - interval '47 hours')")
    assert estate.workspace.run(run.plan).status == "succeeded"
