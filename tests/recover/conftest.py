import pytest
from projects import WAREHOUSE

RAW = """
create schema raw;
create table raw.orders as select range as id, range % 5 as customer, range * 10 as amount from range(20);
create table raw.customers as select range as customer, 'c' || range as name from range(5);
create table raw.stock as select range as sku from range(3);
create schema mart;
"""
SQL = {
    "sql/1_stg.sql": "create or replace table mart.stg as select * from raw.orders where id >= 0;",
    "sql/2_names.sql": "create or replace table mart.names as select * from raw.customers;",
    "sql/3_revenue.sql": "create or replace table mart.revenue as\n"
    "select name, sum(amount) as total from mart.stg left join mart.names using (customer) group by 1;",
    "sql/4_top.sql": "create or replace view mart.top as select * from mart.revenue where total > 350;",
    "sql/5_counts.sql": "create or replace table mart.counts as select count(*) as n from mart.stg;",
    "sql/6_levels.sql": "create or replace table mart.levels as select * from raw.stock;",
}


@pytest.fixture
def estate(warehouse):
    """A built SQL estate that has not been scanned, on each kind of warehouse."""
    warehouse.write({**SQL, "lineal.toml": WAREHOUSE})
    warehouse.sql(RAW + "\n".join(SQL.values()))
    return warehouse
