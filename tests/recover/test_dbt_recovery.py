"""Recovery through a real dbt, whose own build is the judge."""

import os
import sys
from pathlib import Path

import pytest
from projects import short, statuses, step_of

from lineal import RefusedError

INCIDENT = """
drop table analytics.fct_orders; drop table analytics.daily_revenue; drop table analytics.customers;
drop table analytics.countries; drop view analytics_staging.stg_payments;
delete from analytics.customer_value_v1 where customer_id > 9
"""


@pytest.mark.parametrize("scanned_before", [pytest.param(True, marks=pytest.mark.slow), False])
def test_every_table_comes_back_as_dbt_built_it(shop, scanned_before):
    before = shop.contents()
    if scanned_before:
        shop.workspace.scan()
    shop.change(INCIDENT)
    run = shop.recover("fct_orders")
    plan = shop.workspace.plan(run.plan)
    assert [(short(s.asset), s.role, s.wave) for s in plan.steps] == [
        ("countries", "missing", 1),
        ("stg_payments", "missing", 1),
        ("customers", "missing", 2),
        ("fct_orders", "damaged", 2),
        ("customer_value_v1", "downstream", 3),
        ("customer_value_v2", "downstream", 3),
        ("daily_revenue", "downstream", 3),
        ("revenue_dashboard", "downstream", 4),
    ]
    assert set(statuses(run).items()) - {(short(s.asset), "verified") for s in plan.steps} == {
        ("revenue_dashboard", "unchecked")
    }
    assert shop.contents() == before
    assert "revenue_adds_up" in [check.name for check in step_of(run, "daily_revenue").checks]
    shop.dbt("test")


@pytest.mark.slow
def test_dbt_starts_once_for_a_run_even_behind_a_wrapper(shop, tmp_path, monkeypatch):
    wrapper = tmp_path / "bin" / "dbt"
    wrapper.parent.mkdir()
    wrapper.write_text(f'#!/bin/sh\nexec "{shop.program}" "$@"\n')
    wrapper.chmod(0o755)
    monkeypatch.setenv("PATH", f"{wrapper.parent}{os.pathsep}/usr/bin")
    hooks = (
        'on-run-start: "create table if not exists main.starts (n int); insert into main.starts values (1)"\n'
        'on-run-end: "insert into main.starts values (2)"\nvars:'
    )
    shop.edit("dbt_project.yml", "vars:", hooks)
    assert shop.recover("stg_payments").status == "succeeded"
    assert shop.sql("from main.starts") == [(1,), (2,)]


@pytest.mark.slow
def test_a_failed_test_blocks_only_what_depends_on_it_and_the_run_resumes(shop):
    shop.change(
        "update raw.orders set customer_id = 999 where id = 1; drop table analytics.customer_value_v1"
    )
    run = shop.recover("fct_orders", "stock_levels")
    assert statuses(run) == {
        "fct_orders": "failed",
        "stock_levels": "verified",
        **dict.fromkeys(["customer_value_v1", "customer_value_v2", "daily_revenue"], "blocked"),
        "revenue_dashboard": "blocked",
    }
    assert step_of(run, "fct_orders").message.startswith("relationships_fct_orders")
    (failed,) = (check for check in step_of(run, "fct_orders").checks if check.status == "failed")
    assert failed.sample.rows == (("999",),)
    assert "analytics.customer_value_v1" not in shop.contents()

    shop.change("update raw.orders set customer_id = 8 where id = 1")
    resumed = shop.workspace.run(run.plan)
    assert resumed.status == "succeeded"
    assert [step_of(resumed, name).attempts for name in ("fct_orders", "stock_levels")] == [2, 1]


@pytest.mark.parametrize(("unpaid", "verdict"), [(3, "warned"), (9, "failed")])
@pytest.mark.slow
def test_a_tests_where_and_thresholds_decide_its_verdict(shop, unpaid, verdict):
    shop.change(f"delete from raw.payments where order_id <= {unpaid} or order_id % 13 = 0")
    run = shop.recover("fct_orders")
    checks = {check.name: check.status for check in step_of(run, "fct_orders").checks}
    assert checks["not_null_fct_orders_amount"] == verdict
    assert run.status == ("succeeded" if verdict == "warned" else "failed")


@pytest.mark.slow
def test_an_incremental_model_is_refreshed_in_full_unless_that_loses_history(shop):
    before = shop.contents()
    shop.change("update analytics.daily_revenue set revenue = 0 where day < '2025-01-10'")
    assert shop.recover("daily_revenue").status == "succeeded"
    assert shop.contents() == before

    shop.change("delete from raw.orders where ordered_on < '2025-02-01'")
    run = shop.recover("fct_orders")
    assert "day would start at 2025-02-01, not 2025-01-01" in step_of(run, "daily_revenue").message
    assert shop.contents()["analytics.daily_revenue"] == before["analytics.daily_revenue"]


@pytest.mark.slow
def test_history_is_never_rebuilt(project):
    body = "select * from {{ ref('base') }}"
    project.write(
        {
            "models/base.sql": "select 1 as id, 'a' as v",
            "models/ledger.sql": "{{ config(materialized='incremental', full_refresh=false) }}"
            + body,
            "models/audit.sql": "{{ config(materialized='incremental') }}" + body,
            "models/report.sql": "select count(*) as n from {{ ref('ledger') }}, {{ ref('snap') }}",
            "snapshots/snap.sql": "{% snapshot snap %}{{ config(target_schema='main', unique_key='id',"
            " strategy='check', check_cols=['v']) }}" + body + "{% endsnapshot %}",
        }
    )
    project.dbt("build")
    project.change("insert into audit values (0, 'old'); update snap set v = 'old'")
    before = project.contents()
    project.change("drop table base; drop table report")
    assert statuses(project.recover("base")) == {"base": "verified", "report": "verified"}
    assert project.contents() == before

    project.change("drop table snap")
    assert statuses(project.recover()) == {"snap": "waiting", "report": "blocked"}
    assert "main.snap" not in project.contents()


@pytest.mark.slow
def test_a_lost_source_is_waited_for_though_the_project_cannot_compile(shop):
    before = shop.contents()
    shop.change("alter table raw.payments rename to moved; drop table analytics.fct_orders")
    (shop.root / "target" / "manifest.json").unlink()
    run = shop.recover("fct_orders")
    assert (run.status, statuses(run)["payments"]) == ("waiting", "waiting")
    assert "payments does not exist" in step_of(run, "payments").message
    shop.change("alter table raw.moved rename to payments")
    shop.workspace.scan()
    assert shop.workspace.run(run.plan).status == "succeeded"
    assert shop.contents() == before


@pytest.mark.slow
def test_a_deleted_database_is_made_again_and_not_before_approval(project):
    project.write(
        {"seeds/s.csv": "n\n1\n2\n", "models/m.sql": "select sum(n) as n from {{ ref('s') }}"}
    )
    plan = project.workspace.recover()
    assert not project.database.exists()
    project.workspace.approve(plan)
    assert statuses(project.workspace.run(plan)) == {"s": "verified", "m": "verified"}
    assert project.sql("from m") == [(3,)]


@pytest.mark.slow
def test_a_seed_with_a_damaged_schema_is_loaded_afresh(shop):
    before = shop.contents()
    shop.workspace.scan()
    shop.change("alter table analytics.countries drop column region")
    assert shop.recover("countries").status == "succeeded"
    assert shop.contents() == before


@pytest.mark.slow
def test_a_model_that_fails_to_build_keeps_its_old_rows(project):
    project.write(
        {
            "models/m.sql": "select n::int as n from main.r",
            "models/child.sql": "from {{ ref('m') }}",
        }
    )
    project.change("create table r as select 'x' as n; create table m as select 7 as n")
    run = project.recover("m")
    assert statuses(run) == {"m": "failed", "child": "blocked"}
    assert "Conversion Error" in step_of(run, "m").message
    assert project.sql("from m") == [(7,)]


@pytest.mark.slow
def test_sql_and_dbt_steps_take_turns_with_one_file(project):
    project.write(
        {
            "data/in.csv": "n\n1\n2\n",
            "load.sql": "create or replace table raw.r as from read_csv('data/in.csv')",
            "models/sources.yml": "version: 2\nsources:\n  - name: raw\n    tables:\n"
            "      - name: r\n        columns: [{name: n, tests: [unique]}]",
            "models/m.sql": "select sum(n) as n from {{ source('raw', 'r') }}",
            "after.sql": "create or replace table out.t as select n * 2 as n from main.m",
            "one_off.sql": "create table scratch.never_made as from main.m",
        }
    )
    project.change("create schema out; create table out.t as select 0 as n")
    run = project.recover("raw.r")
    assert statuses(run) == {"r": "verified", "m": "verified", "t": "verified"}
    assert "source_unique_raw_r_n" in [check.name for check in step_of(run, "r").checks]
    assert project.sql("from out.t") == [(6,)]


@pytest.mark.slow
def test_python_models_files_and_attached_databases_are_dbts_to_handle(project):
    project.edit("profiles.yml", "threads: 3", "attach: [{path: side.duckdb}]")
    project.write(
        {
            "in.csv": "n\n1\n2\n",
            "models/sources.yml": "version: 2\nsources:\n"
            "  - {name: files, meta: {external_location: '{name}.csv'}, tables: [{name: in}]}\n"
            "  - {name: side, database: side, schema: main, tables: [{name: k}]}",
            "models/a.sql": "select n * k as n from {{ source('files', 'in') }}, {{ source('side', 'k') }}",
            "models/b.py": "def model(dbt, session):\n    print('noise')\n    return dbt.ref('a').aggregate('sum(n) as n')",
        }
    )
    project.change(
        f"attach '{project.root / 'side.duckdb'}'; create table side.k as select 10 as k"
    )
    assert statuses(project.recover("a")) == {"a": "verified", "b": "verified"}
    assert project.sql("from b") == [(30,)]


@pytest.mark.slow
def test_the_target_of_the_scan_is_the_one_recovered(shop, monkeypatch):
    monkeypatch.setenv("SHOP_DATABASE", "live/shop.duckdb")
    shop.change("drop table analytics.stock_levels")
    shop.write({"live/shop.duckdb": shop.database.read_bytes()})
    shop.workspace.scan(target="prod")
    assert shop.recover("stock_levels").status == "succeeded"
    assert "analytics.stock_levels" not in shop.contents()
    shop.database = shop.root / "live/shop.duckdb"
    assert "analytics.stock_levels" in shop.contents()


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("models/marts/daily_revenue.sql", "count(*)", "count(1)"),
        ("macros/money.sql", "100", "10"),
        ("dbt_project.yml", "large_order: 100", "large_order: 5"),
        ("dbt_project.yml", "+materialized: table", "+materialized: view"),
        ("models/marts/marts.yml", '">5"', '">50"'),
        ("seeds/countries.csv", "France", "Francia"),
    ],
)
@pytest.mark.slow
def test_a_change_to_code_macros_variables_or_configuration_makes_a_plan_stale(
    shop, file, old, new
):
    plan = shop.workspace.recover("fct_orders", "countries")
    shop.workspace.approve(plan)
    shop.edit(file, old, new)
    with pytest.raises(RefusedError, match="stale"):
        shop.workspace.run(plan)


@pytest.mark.slow
def test_a_change_elsewhere_or_in_the_warehouse_leaves_a_plan_valid(shop):
    shop.dbt("build")
    plan = shop.workspace.recover("fct_orders")
    shop.workspace.approve(plan)
    shop.edit("models/marts/stock_levels.sql", "< 10", "< 12")
    shop.edit("macros/drop_marts.sql", "if exists", "IF EXISTS")
    shop.edit("dbt_project.yml", "vars:", "vars:\n  unused: 1")
    shop.edit("models/marts/marts.yml", "One row", "A row")
    shop.change("drop table analytics.daily_revenue")
    assert shop.workspace.run(plan).status == "succeeded"


def test_a_dbt_that_cannot_start_fails_the_run_with_its_reason(shop, monkeypatch, tmp_path):
    plan = shop.workspace.recover("stock_levels")
    shop.workspace.approve(plan)
    broken = tmp_path / "dbt"
    broken.write_text(f"#!{sys.executable}\nfrom dbt.cli.main import cli\n")
    broken.chmod(0o755)
    monkeypatch.setenv("LINEAL_DBT", str(broken))
    run = shop.workspace.run(plan)
    assert run.status == "failed"
    assert "No module named 'dbt'" in run.steps[0].message


@pytest.mark.slow
def test_an_incremental_model_over_a_landing_table_is_not_cut_down_to_it(project):
    newer = "{% if is_incremental() %} where id > (select max(id) from {{ this }}) {% endif %}"
    project.write(
        {
            "models/a.sql": "from main.landing",
            "models/events.sql": "{{ config(materialized='incremental') }} select * from {{ ref('a') }}"
            + newer,
        }
    )
    project.change(
        "create table events as select range id from range(11); create table landing as from events where id > 8"
    )
    project.workspace.scan()
    assert "id would start at 9, not 0" in step_of(project.recover("a"), "events").message
    assert project.sql("select count(*) from events") == [(11,)]
    project.change("drop table events")
    assert "2 rows, and had 11" in step_of(project.recover("events"), "events").message
    assert project.sql("from events") == []


@pytest.mark.slow
def test_a_table_function_is_made_but_not_checked_as_a_table(project):
    if not list(
        Path(project.program).parents[1].glob("lib/*/*/dbt/include/duckdb/**/table_function.sql")
    ):
        pytest.skip("this dbt-duckdb has no table functions")
    project.write(
        {
            "models/f.sql": "{{ config(materialized='table_function') }} select 1 as n",
            "models/m.sql": "select * from {{ ref('f') }}()",
        }
    )
    assert statuses(project.recover()) == {"f": "unchecked", "m": "verified"}


def test_what_only_a_script_makes_from_the_damage_is_not_called_unrelated(shop):
    shop.write({"report.py": 'spark.table("fct_orders").write.saveAsTable("lake.report")'})
    shop.workspace.scan()
    plan = shop.workspace.recover("fct_orders")
    assert "lake.report" not in (*plan.left_out, *(step.asset for step in plan.all_steps))
    assert any("lake.report" in warning for warning in plan.warnings)
