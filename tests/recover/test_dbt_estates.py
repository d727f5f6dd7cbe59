"""An incident from its raw table to its history, through a real dbt on each warehouse."""

import pytest
import servers
from projects import short, statuses, step_of

from lineal import InputError

NEWER = "{% if is_incremental() %} where day > (select max(day) from {{ this }}) {% endif %}"
FILES = {
    "models/sources.yml": """
        version: 2
        sources:
          - name: raw
            tables:
              - name: orders
                loaded_at_field: day
                freshness: {warn_after: {count: 1, period: day}, error_after: {count: 30, period: day}}
        models:
          - name: daily
            columns: [{name: total, tests: [{not_null: {config: {store_failures: true}}}]}]
    """,
    "models/stg.sql": "{{ config(materialized='view') }} select * from {{ source('raw', 'orders') }}",
    "models/daily.sql": "{{ config(materialized='incremental') }} select day, sum(amount) as total from {{ ref('stg') }}"
    + NEWER
    + " group by 1",
    "models/best.sql": "{{ config(materialized='view') }} select max(total) as total from {{ ref('daily') }}",
    "snapshots/seen.sql": "{% snapshot seen %}{{ config(target_schema='history', unique_key='id', strategy='check',"
    " check_cols=['amount']) }} select id, amount from {{ ref('stg') }} {% endsnapshot %}",
}
RAW = """
create schema raw; create table raw.orders (id int primary key, day date, amount int);
insert into raw.orders values (1, current_date - 4, 10), (2, current_date - 3, 20), (3, current_date - 2, 30)
"""
OTHERS = """
create view public.mine as select total + 1 as total from public.best; grant select on public.mine, public.daily to reader;
create index by_day on public.daily (day)
"""


@pytest.fixture(params=["project", "postgres_project"])
def built(request, dbt_program):
    project = request.getfixturevalue(request.param)
    project.write(FILES)
    project.change(RAW)
    project.dbt("build")
    if project.dialect == "postgres":
        project.change(OTHERS)
    return project


def state(project):
    return project.contents(), project.dialect == "postgres" and servers.dump(project.url)


@pytest.mark.slow
def test_bad_rows_deep_in_an_incremental_model_and_in_history_are_gone_after_a_recovery(
    built, lineal
):
    before, taken = state(built), built.workspace.snapshot()
    assert {short(table.asset) for table in taken.tables if table.backup} == {
        "orders",
        "daily",
        "seen",
    }
    drill = lineal(built, "drill", "--yes", "--json")
    assert (drill.json["status"], drill.json["losses"], state(built)) == ("succeeded", {}, before)

    # As the nightly run leaves it, once a load has spoilt an old row.
    schema = "public" if built.dialect == "postgres" else "main"
    built.change(
        f"update raw.orders set amount = null where id = 1; update {schema}.daily set total = null where total = 10;"
        "update history.seen set amount = null where id = 1"
    )
    damaged, plan = state(built), built.workspace.recover()
    assert state(built) == damaged
    assert [(short(s.asset), s.role, s.action, s.full_refresh) for s in plan.steps] == [
        ("orders", "damaged", "restore", False),
        ("stg", "downstream", "dbt", False),
        ("seen", "downstream", "restore", False),
        ("daily", "downstream", "dbt", True),
        ("best", "downstream", "dbt", False),
    ]
    built.workspace.approve(plan)
    run = built.workspace.run(plan)
    assert (run.status, run.warnings, state(built)) == ("succeeded", (), before)
    assert ("freshness", "warned") in [(c.name, c.status) for c in step_of(run, "orders").checks]
    assert lineal(built, "undo", run.id).status == 0
    assert state(built) == damaged


@pytest.mark.slow
def test_a_full_refresh_that_would_lose_history_leaves_the_table_and_all_that_rests_on_it(
    postgres_project,
):
    project = postgres_project
    project.write(FILES)
    project.change(RAW)
    project.dbt("build")
    project.change(f"{OTHERS}; delete from raw.orders where id = 1")
    before = state(project)
    run = project.recover("daily")
    assert "day would start at" in step_of(run, "daily").message
    assert (statuses(run)["best"], state(project)) == ("blocked", before)


@pytest.mark.slow
def test_where_only_dbt_can_reach_it_rebuilds_and_tests_alone(postgres_project, monkeypatch):
    """Without psycopg, PostgreSQL is to Lineal as any other adapter's warehouse is."""
    monkeypatch.setattr("lineal.warehouses.locate.has_driver", lambda: False)
    project = postgres_project
    project.write({name: text for name, text in FILES.items() if name.startswith("models")})
    project.change(RAW)
    project.dbt("run")
    project.change("update daily set total = null")
    run = project.recover()
    assert statuses(run) == {"daily": "verified", "best": "unchecked"}
    assert project.sql("select * from best") == [(30,)]
    assert project.sql(f"select count(*), max(total) from {step_of(run, 'daily').set_aside}") == [
        (3, None)
    ]
    with pytest.raises(InputError, match="a DuckDB file or PostgreSQL"):
        project.workspace.snapshot()


@pytest.mark.slow
def test_a_model_that_times_out_takes_no_other_with_it(postgres_project):
    project = postgres_project
    project.write(
        {
            "models/slow.sql": "select 1 as n from pg_sleep(600)",
            "models/other.sql": "select 1 as n from pg_sleep(2)",
            "models/first.sql": "select 1 as n",
            "lineal.toml": "[assets.slow]\ntimeout = 1",
        }
    )
    for name in ("slow", "other"):
        project.edit(f"models/{name}.sql", "from", "from {{ ref('first') }},")
    assert statuses(project.recover()) == {
        "first": "verified",
        "other": "verified",
        "slow": "failed",
    }
    assert project.sql("select 1 from pg_stat_activity where wait_event = 'PgSleep'") == []
