"""Rows that nothing can make again."""

import duckdb
import pytest
from projects import WAREHOUSE, statuses, step_of

from lineal import InputError

LOG = """
create table if not exists mart.log (day date, n int);
insert into mart.log select current_date, count(*) from mart.stg;
create or replace table mart.trend as select sum(n) as n from mart.log;
"""


@pytest.fixture
def logged(estate):
    estate.write({"sql/log.sql": LOG})
    estate.sql(LOG + LOG)
    return estate


def test_history_downstream_is_kept_and_what_follows_it_is_rebuilt(logged):
    before = logged.contents()
    logged.sql("drop table mart.stg; drop table mart.trend")
    run = logged.recover("stg")
    assert (run.status, statuses(run)["trend"]) == ("succeeded", "verified")
    assert "mart.log" in [kept.asset for kept in run.kept]
    assert logged.contents() == before


def test_lost_history_waits_until_it_is_back(logged):
    logged.sql("alter table mart.log rename to backup")
    run = logged.recover("log")
    assert (run.status, statuses(run)) == ("waiting", {"log": "waiting", "trend": "blocked"})
    assert "mart.log" not in logged.contents()
    logged.sql("alter table mart.backup rename to log")
    assert logged.workspace.run(run.plan).status == "succeeded"


def test_a_damaged_table_with_no_recipe_waits_for_a_persons_word(estate):
    run = estate.recover("raw.stock")
    assert statuses(run) == {"stock": "waiting", "levels": "blocked"}
    assert estate.workspace.run(run.plan).status == "waiting"
    with pytest.raises(InputError, match="not a manual step"):
        estate.workspace.run(run.plan, done=["levels"])
    assert estate.workspace.run(run.plan, done=["stock"]).status == "succeeded"


def test_a_persons_word_does_not_pass_a_failing_check(estate):
    run = estate.recover("raw.stock")
    estate.sql("delete from raw.stock")
    assert statuses(estate.workspace.run(run.plan, done=["stock"]))["stock"] == "failed"


def test_a_table_that_turns_out_to_be_appended_to_keeps_its_rows(estate):
    files = {
        "sql/ddl.sql": "create table t (n int);",
        "sql/load.sql": "insert into t select sku from raw.stock;",
    }
    estate.write(files)
    estate.sql(files["sql/ddl.sql"] + files["sql/load.sql"] * 2)
    assert "3 rows, down from 6" in step_of(estate.recover("t"), "t").message
    assert estate.sql("select count(*) from t") == [(6,)]

    estate.write({"lineal.toml": WAREHOUSE + "[assets.t]\nhistory = false"})
    aside = estate.root / step_of(estate.recover("t"), "t").set_aside
    assert estate.sql("select count(*) from t") == [(3,)]
    assert len(duckdb.read_parquet(str(aside)).fetchall()) == 6


def test_the_configuration_can_call_any_table_history(estate):
    estate.write({"lineal.toml": WAREHOUSE + "[assets.counts]\nhistory = true"})
    assert step_of(estate.workspace.recover("stg"), "counts").role == "kept"


APPENDED = {
    "sql/ddl.sql": "create table t (id int);",
    "sql/load.sql": "insert into t select sku from raw.stock;",
}


def test_more_rows_do_not_hide_that_the_old_ones_would_go(estate):
    estate.write(APPENDED)
    estate.sql(
        "".join(APPENDED.values())
        + "create or replace table raw.stock as select range sku from range(3, 30)"
    )
    assert "id would start at 3, not 0" in step_of(estate.recover("t"), "t").message


def test_a_dropped_table_that_was_appended_to_is_not_passed_off_as_whole(estate):
    estate.write(APPENDED)
    estate.sql("".join(APPENDED.values()) + APPENDED["sql/load.sql"])
    estate.workspace.scan()
    estate.sql("drop table t")
    assert "it has 3 rows, and had 6" in step_of(estate.recover(), "t").message


@pytest.mark.only("duckdb")
def test_one_off_copies_and_exports_are_set_aside(estate):
    estate.write(
        {
            "sql/once.sql": "create table kept as from mart.levels;\ncopy mart.levels to 'levels.csv'",
            "sql/levels.csv": "old",
        }
    )
    estate.sql("create table kept as select 99 as sku")
    run = estate.recover("mart.levels")
    assert estate.sql(f"from '{estate.root / step_of(run, 'kept').set_aside}'") == [(99,)]
    assert (estate.root / step_of(run, "csv").set_aside).read_text() == "old"
    assert (estate.root / "sql/levels.csv").read_text().split() == ["sku", "0", "1", "2"]


@pytest.mark.only("duckdb")
def test_a_later_attempt_neither_reuses_nor_removes_an_earlier_copy(estate):
    estate.write({"in.csv": "n\n1\n2\n", "sql/t.sql": "create or replace table t as from 'in.csv'"})
    estate.sql("create table t as select 7 as n")
    run = estate.recover("t", "raw.stock")
    estate.sql("delete from t; insert into t values (8)")
    (estate.root / "in.csv").rename(estate.root / "away.csv")
    assert statuses(estate.workspace.run(run.plan))["t"] == "failed"
    (estate.root / "away.csv").rename(estate.root / "in.csv")
    estate.workspace.run(run.plan)
    assert estate.sql(f"from '{estate.root}/.lineal/aside/*/*.parquet' order by 1") == [(7,), (8,)]


def test_a_snapshot_shows_how_far_back_an_emptied_table_reached(estate):
    estate.write(APPENDED)
    estate.sql("".join(APPENDED.values()))
    estate.workspace.snapshot()
    estate.sql(
        "delete from t; delete from raw.stock; insert into raw.stock select range from range(2, 30)"
    )
    assert "id would start at 2, not 0" in step_of(estate.recover("t"), "t").message
