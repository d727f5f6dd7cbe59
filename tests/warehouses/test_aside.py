import duckdb
import pytest

from lineal.warehouses.aside import Aside
from lineal.warehouses.duckdb_connection import DuckDBConnection


@pytest.fixture
def query():
    with duckdb.connect() as connection:
        yield lambda *statements: [connection.execute(sql).fetchall() for sql in statements][-1]


def aside_of(query, path):
    return Aside(DuckDBConnection(query, None, "memory"), ("t",), path / "t.parquet")


def test_rows_are_put_back_with_their_exact_types_and_values(query, tmp_path):
    query(
        "create table t as select (2 ** 100)::hugeint + 1 as big, interval 1 microsecond as gap, "
        "'b'::enum('a', 'b') as mood, {'x': [1.5]} as nested, '101'::bit as bits, "
        "timestamp_ns '2025-01-01 00:00:00.000000001' as stamp"
    )
    read = "select columns(*)::varchar, typeof(columns(*)) from t"
    before, aside = query(read), aside_of(query, tmp_path)
    aside.take("t")
    query("create or replace table t as select 1")
    aside.put_back()
    assert query(read) == before
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("rebuilt", "loses"),
    [
        ("select * from t", False),
        ("select * from t where day > '2025-01-03'", True),
        ("select day + 3 as day, born, loaded from t", False),
        ("select day + 3 as day, born + 3 as born, loaded + 99 as loaded from t", True),
        ("select day, born, loaded + 99 as loaded from t", False),
        ("select * from t where day <> '2025-01-05'", False),
    ],
)
def test_history_is_lost_when_the_earliest_rows_are(query, tmp_path, rebuilt, loses):
    query(
        "create table t as select date '2025-01-01' + n as day, date '1990-01-01' + n % 5 as born, "
        "day as loaded from (select range::int as n from range(10))"
    )
    aside = aside_of(query, tmp_path)
    aside.take("t", is_judged=True)
    query(f"create or replace table t as {rebuilt}")
    assert bool(aside.loss(counts=False).of_oldest) == loses


@pytest.mark.parametrize("day", ["strftime(d, '%Y-%m-%d')", "strftime(d, '%Y%m%d')::int", "d"])
def test_a_time_may_be_text_or_a_number_and_each_end_is_watched(query, tmp_path, day):
    def fill(first, last):
        days = f"select date '2025-01-01' + range::int as d from range({first}, {last})"
        query(f"create or replace table t as select {day} as day, 'x' as note from ({days})")

    fill(0, 20)
    aside = aside_of(query, tmp_path)
    aside.take("t", is_judged=True)
    fill(10, 32)
    assert aside.loss(counts=False).of_oldest.startswith("day would start at 2025")
    fill(0, 9)
    loss = aside.loss(counts=False)
    assert (loss.of_oldest, loss.of_newest.endswith("9 rows, down from 20")) == ("", True)
