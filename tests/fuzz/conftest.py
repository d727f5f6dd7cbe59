import pytest

RAW = """
    create schema raw;
    create table raw.customers as
    select id, ['US', 'DE', 'GB'][1 + id % 3] as country, 'Person ' || id as name
    from range(1, 61) as ids (id);
    create table raw.orders as
    select id, 1 + (id * 7) % 60 as customer_id, (5 + (id * 731) % 90)::decimal(10, 2) as amount,
        timestamp '2024-01-01 09:00' + to_days(id // 12) + to_minutes(id % 12 * 40) as placed_at,
        'note ' || id as note
    from range(600) as ids (id);
"""


@pytest.fixture
def store(folder):
    """Two raw tables, a view, two tables, a dashboard and two checks."""
    folder.sql(RAW)
    folder.write(
        {
            "sql/orders.sql": "create or replace view stg_orders as select id, customer_id, amount, placed_at from raw.orders;",
            "sql/revenue.sql": """
                create or replace table revenue as
                select country, sum(amount) as total from stg_orders
                join raw.customers on customers.id = customer_id group by all;
            """,
            "sql/countries.sql": "create or replace table countries as select distinct country from revenue;",
            "lineal.toml": """
                [assets.stg_orders]
                checks = ["select id from stg_orders group by id having count(*) > 1"]
                [assets."raw.customers"]
                checks = ["select * from raw.customers where name like 'Person%'"]
                [assets.board]
                kind = "dashboard"
                needs = ["revenue"]
            """,
        }
    )
    return folder
