import pytest

from lineal.sql.essence import essence_of

JOINED = "select o.id, c.name from orders o left join customers c on o.k = c.k"


def differences(first, second, dialect):
    old, new = (essence_of([(f"create view v as {sql}", dialect)]) for sql in (first, second))
    names = old.values.keys() | new.values.keys()
    return {n for n in names if old.values.get(n) != new.values.get(n)} | (
        {"rows"} if old.rows != new.rows else set()
    )


@pytest.mark.parametrize("dialect", ["duckdb", "snowflake"])
@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("select sum(a) t from x", "SELECT\n  SUM(A) AS T -- all\nFROM X", set()),
        ("select my_own(a) as t from x", "select MY_OWN(x.a) as t from x", set()),
        (
            JOINED,
            "select orders.id, cu.name from orders left outer join customers as cu on cu.k = orders.k",
            set(),
        ),
        (
            "select a, count(1) n from x where a <> 1 group by 1 order by a asc",
            "select count(*) as n, a as a from x where a != 1 group by a order by a",
            set(),
        ),
        ("select 'a b' as t from x", "select 'a  b' as t from x", {"t"}),
        ("select a from x where s = 'paid'", "select a from x where s = 'PAID'", {"rows"}),
        ("select a from x limit 1", "select a from x limit 2", {"rows"}),
        ("select a from x order by a", "select a from x order by a desc", {"rows"}),
        (JOINED, JOINED.replace("left ", ""), {"rows"}),
        (
            "select a.id, b.v from t a join t b on a.up = b.id",
            "select a.id, a.v from t a join t b on a.up = b.id",
            {"v"},
        ),
        (
            "with q as (select a from x) select * from q",
            "with q as (select a, 1 as one from x) select * from q",
            {"one"},
        ),
        (
            "with q as (select 1 as k, a from x) select a * k as b from q",
            "with q as (select 2 as k, a from x) select a * k as b from q",
            {"k", "b"},
        ),
        (
            "with q as (select 1 as k, a from x) select a from q where a > k",
            "with q as (select 2 as k, a from x) select a from q where a > k",
            {"k", "rows"},
        ),
        ("select a + 1 as a from x where a > 0", "select a + 2 as a from x where a > 0", {"a"}),
        (
            "select 'x' as s from x union all select 'y' from y",
            "select 'x' as s from x union all select 'z' from y",
            {"s"},
        ),
    ],
)
def test_only_what_is_computed_differs(first, second, expected, dialect):
    assert differences(first, second, dialect) == expected
