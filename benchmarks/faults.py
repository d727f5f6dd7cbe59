"""The cost of a fault, beside that of trying it with dbt."""

import json
import shutil
import statistics
import time

import duckdb
from timing import Command, Cost, Row, compare, find_dbt, lineal

RAW = """
    create schema raw;
    create table raw.customers as
    select id, ['US', 'DE', 'GB', 'FR'][1 + (hash(id) % 4)::int] as country
    from range({rows} // 10) as ids (id);
    create table raw.orders as
    select id, (hash(id, 1) % ({rows} // 10))::bigint as customer_id,
        (5 + hash(id, 2) % 20000 / 100)::decimal(12, 2) as amount,
        ['paid', 'paid', 'paid', 'returned'][1 + (hash(id, 3) % 4)::int] as status,
        timestamp '2025-01-01' + to_seconds(id * 365 * 86400 // {rows}) as placed_at
    from range({rows}) as ids (id);
"""
MODELS = {
    "stg_orders": "{{ config(materialized='view') }} select * from {{ source('raw', 'orders') }}",
    "stg_customers": "{{ config(materialized='view') }} from {{ source('raw', 'customers') }}",
    "orders": "select o.*, country from {{ ref('stg_orders') }} o "
    "left join {{ ref('stg_customers') }} c on c.id = customer_id",
    "daily": "select placed_at::date as day, sum(amount) as revenue from {{ ref('orders') }} "
    "where status = 'paid' group by all",
    "monthly": "select month(day) as month, sum(revenue) as revenue from {{ ref('daily') }} "
    "group by all",
    "countries": "select country, count(*) as orders from {{ ref('orders') }} group by all",
    "spending": "select customer_id, sum(amount) as spent from {{ ref('orders') }} group by all",
}
TESTS = {"orders": "id", "daily": "day", "monthly": "month", "spending": "customer_id"}


def project(folder, rows, dbt):
    (folder / "models").mkdir()
    (folder / "dbt_project.yml").write_text("name: b\nprofile: b\nmodels: {+materialized: table}")
    (folder / "profiles.yml").write_text(
        "b: {target: t, outputs: {t: {type: duckdb, path: b.duckdb, threads: 4}}}"
    )
    for name, sql in MODELS.items():
        (folder / "models" / f"{name}.sql").write_text(sql)
    schema = {
        "version": 2,
        "sources": [{"name": "raw", "tables": [{"name": "orders"}, {"name": "customers"}]}],
        "models": [
            {"name": name, "columns": [{"name": key, "tests": ["unique", "not_null"]}]}
            for name, key in TESTS.items()
        ],
    }
    (folder / "models" / "schema.yml").write_text(json.dumps(schema))
    old_format = {"storage_compatibility_version": "v1.0.0"}
    with duckdb.connect(folder / "b.duckdb", config=old_format) as connection:
        connection.execute("set enable_progress_bar = false")
        connection.execute(RAW.format(rows=rows))
    Command(dbt, "build", cwd=folder)()
    lineal("scan", cwd=folder)()


def costs(folder, rows, cases):
    project(folder, rows, dbt := find_dbt())
    build = Command(dbt, "build", "--select", "source:raw.orders+", cwd=folder)
    campaigns = {
        flags: lineal("fuzz", *flags.split(), "--yes", "--json", cwd=folder) for flags in cases
    }

    def by_hand():
        started = time.perf_counter()
        shutil.copyfile(folder / "b.duckdb", folder / "copy.duckdb")
        return build()._replace(seconds=time.perf_counter() - started)

    for flags, (seconds, megabytes), *peer in compare(
        ("a copy, and `dbt build`", by_hand), campaigns
    ):
        run = json.loads(campaigns[flags].out)
        steps = [step["seconds"] for step in run["steps"] if step["asset"]]
        label = f"a fault, with `{flags}`" if flags else "a fault"
        yield Row(label, Cost(statistics.mean(steps), megabytes), *peer)
        yield Row("the same, all in", Cost(seconds / len(steps), megabytes), *peer)


def fuzz(folder, rows):
    return costs(folder, rows, [""])


def fuzz_large(folder, rows):
    return costs(folder, rows, ["--max-faults 6", "--sample 100000"])
