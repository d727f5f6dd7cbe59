"""Schemas, and dialects, across files and sources."""

import pytest
from projects import WAREHOUSE


def columns_of(folder, table):
    return [column.name for column in folder.workspace.show(table).asset.columns]


def test_a_star_expands_through_every_layer_whatever_the_order_of_files(folder):
    layers = {f"m{n}.sql": f"create view s.t{n} as select * from s.t{n + 1}" for n in range(1200)}
    folder.write({**layers, "z.sql": "create table s.t1200 (a int, b text)"})
    assert folder.workspace.scan().findings == ()
    assert columns_of(folder, "t0") == ["a", "b"]


def test_two_files_can_each_need_the_other(folder):
    folder.write(
        {
            "tables.sql": "create table a (k int); create table c as select *, 2 as m from b",
            "views.sql": "create view d as select * from c; create view b as select *, 1 as n from a",
        }
    )
    assert folder.workspace.scan().findings == ()
    assert columns_of(folder, "d") == ["k", "n", "m"]


def test_a_migration_sees_a_table_as_the_earlier_ones_left_it(folder):
    folder.write(
        {
            "V1__a.sql": "create table a (k int)",
            "V2__b.sql": "create table b as select * from a",
            "V10__more.sql": "alter table a add column n int; alter table a rename column k to id",
            "view.sql": "create view c as select * from a",
        }
    )
    folder.workspace.scan(dialect="postgres")
    assert (columns_of(folder, "b"), columns_of(folder, "c")) == (["k"], ["id", "n"])
    assert folder.column_lineage()[0]["a.id"] == {"a.k"}


def test_two_files_temporary_tables_are_not_one(folder):
    script = (
        "create temp table tmp as select {0} as v from r; create table {0} as select * from tmp"
    )
    folder.write({"a.sql": script.format("a"), "b.sql": script.format("b")})
    folder.workspace.scan()
    assert folder.column_lineage()[0] == {"a.v": {"r.a"}, "b.v": {"r.b"}}


def test_the_warehouse_gives_schemas_and_is_remembered_once_a_table_is_gone(folder):
    folder.write({"lineal.toml": WAREHOUSE, "a.sql": "create or replace table a as from r"})
    folder.sql("create table r as select 1 as k, 2 as n")
    for _ in range(2):
        assert folder.workspace.scan().findings == ()
        assert folder.column_lineage()[0] == {"a.k": {"r.k"}, "a.n": {"r.n"}}
        folder.sql("drop table if exists r")


def test_the_warehouse_shows_what_a_pivot_gave(folder):
    sql = "create or replace table a as pivot r on kind using sum(n) group by k"
    folder.write({"lineal.toml": WAREHOUSE, "a.sql": sql})
    folder.sql(f"create table r as select 1 as k, 'x' as kind, 2 as n; {sql}")
    assert folder.workspace.scan().findings == ()
    assert folder.column_lineage()[0] == {"a.k": {"r.k"}, "a.x": {"r.n"}}


def test_a_local_file_gives_its_header(folder):
    folder.write(
        {
            "in/r.csv": "k;n\r\n1;2\r\n".encode("utf-8-sig"),
            "a.sql": "create table a as from rows_in()",
            "m.sql": "create macro rows_in() as table from 'in/r.csv'",
        }
    )
    assert folder.workspace.scan().findings == ()
    folder.write({"in/r.csv": "k,m\n1,2\n"})
    folder.workspace.scan()
    assert folder.column_lineage()[0] == {"a.k": {"in/r.csv.k"}, "a.m": {"in/r.csv.m"}}


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_schemas_go_from_source_to_source_and_back(folder, order):
    folder.write(
        {
            "a/1.sql": "create table s.r (k int); create table s.z as select * from s.y",
            "b/1.sql": "create table s.y as select *, 1 as n from s.r",
        }
    )
    assert folder.workspace.scan(*order).findings == ()
    folder.edit("a/1.sql", "k int", "id int")
    folder.workspace.scan(*order)
    assert columns_of(folder, "z") == ["id", "n"]


def test_a_wide_table_through_a_long_chain_of_ctes(folder):
    names = [f"c{n}" for n in range(2000)]
    ctes = (
        f"s{n + 1} as (select * replace (c0 + c1 as c0) from s{n} where c2 > {n})"
        for n in range(300)
    )
    folder.write(
        {
            "a.sql": f"create table s0 ({' int, '.join(names)} int);\n"
            f"create table t as with {', '.join(ctes)} select *, {' + '.join(names)} as total from s300"
        }
    )
    assert folder.workspace.scan().findings == ()
    direct, indirect = folder.column_lineage()
    assert (len(direct), len(direct["t.total"])) == (2001, 2000)
    assert (direct["t.c0"], indirect) == ({"s0.c0", "s0.c1"}, {"t": {"s0.c2"}})


def test_ctes_that_each_read_the_last_one_twice_and_a_long_union(folder):
    ctes = (f"s{n + 1} as (select a.k + b.k as k from s{n} a, s{n} b)" for n in range(300))
    union = " union ".join(["select k from s300"] * 1500)
    folder.write({"a.sql": f"create table t as with {', '.join(ctes)} {union}"})
    assert folder.workspace.scan().findings == ()
    assert folder.column_lineage()[0] == {"t.k": {"s0.k"}}


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("duckdb", "select * exclude (a) from read_csv('x.csv')"),
        ("postgres", "create table t (id bigserial, doc jsonb)"),
        (
            "snowflake",
            "select iff(a, 1, 0), f.value:b::string from t, lateral flatten(input => c) f",
        ),
        ("bigquery", "select safe_cast(a as int64) from `p.d.t`"),
        ("databricks", "select b from t lateral view explode(a) x as b"),
        ("redshift", "create table t (a int) diststyle key distkey (a)"),
        ("tsql", "select top 1 [a] from dbo.t\nGO\n"),
        ("tsql", "create table a (id int)\nGO\ncreate view v as select id from a\nGO"),
        ("mysql", "create table `t` (a int auto_increment) engine=InnoDB"),
        ("trino", "create table t with (format = 'ORC') as select cardinality(a) as n from u"),
        ("oracle", "create table t (a varchar2(9), b number(3))"),
    ],
)
def test_the_dialect_is_detected_and_named(folder, dialect, sql):
    folder.write({"a.sql": sql})
    (source,) = folder.workspace.scan().sources
    assert f"read as {dialect} (detected" in source.summary


def test_a_file_in_another_dialect_is_read_in_its_own(folder):
    files = {
        f"{n}.sql": f"create table t{n} as select iff(a, 1, 0) as b, div0(a, 2) as c from r"
        for n in range(5)
    }
    folder.write({**files, "old.sql": "select [a] into [dbo].[x] from r with (nolock)\nGO"})
    report = folder.workspace.scan()
    assert (report.findings, "snowflake, but 1 as tsql" in report.sources[0].summary) == ((), True)


def test_code_comes_before_a_warehouse_that_is_behind_it(folder):
    folder.write(
        {
            "lineal.toml": WAREHOUSE,
            "a/1.sql": "create or replace table a as select 1 as fresh",
            "b/1.sql": "create or replace table b as from a",
        }
    )
    folder.sql("create table a as select 1 as stale")
    for paths in (("a", "b"), ("b",)):
        assert folder.workspace.scan(*paths).findings == ()
        assert folder.column_lineage()[0] == {"b.fresh": {"a.fresh"}}
