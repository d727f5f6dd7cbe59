"""When an empty table or a changed schema is a failure."""

import pytest
from projects import statuses, step_of


@pytest.mark.parametrize("scans", ["never", "before", "before and after"])
def test_an_emptied_prerequisite_fails_and_nothing_is_built_from_it(estate, scans):
    before = estate.contents()
    if "before" in scans:
        estate.workspace.scan()
    estate.sql("delete from mart.names")
    if "after" in scans:
        estate.workspace.scan()
    run = estate.recover("revenue")
    assert statuses(run) == {"names": "failed", "revenue": "blocked", "top": "blocked"}
    assert estate.contents()["mart.revenue"] == before["mart.revenue"]
    assert "mart.names is empty" in estate.workspace.plan(run.plan).warnings[0]


@pytest.mark.parametrize("scanned_before", [True, False])
def test_a_result_that_comes_out_empty_fails(estate, scanned_before):
    if scanned_before:
        estate.workspace.scan()
    estate.sql("update raw.orders set id = -1 - id; drop table mart.stg")
    run = estate.recover("stg")
    assert statuses(run)["stg"] == "failed"
    assert "--allow-empty mart.stg" in step_of(run, "stg").message


def test_a_table_that_was_empty_before_the_damage_may_be_empty(estate):
    estate.sql("delete from raw.stock; delete from mart.levels")
    estate.workspace.scan()
    estate.sql("drop table mart.levels")
    estate.workspace.scan()
    assert estate.recover("levels").status == "succeeded"


def test_a_user_can_say_that_empty_is_right(estate):
    estate.sql("delete from raw.stock; drop table mart.levels")
    assert estate.recover("levels").status == "failed"
    assert estate.recover("levels", allow_empty=["raw.stock"]).status == "succeeded"


def test_an_emptied_table_is_found_without_being_named(estate):
    estate.workspace.scan()
    estate.sql("delete from mart.revenue")
    roles = {step.asset: step.role for step in estate.workspace.recover().steps}
    assert roles == {"mart.revenue": "damaged", "mart.top": "downstream"}


@pytest.mark.parametrize(
    ("change", "said"),
    [("drop column amount", "lacks amount"), ("alter amount type varchar", "schema: amount is ")],
)
def test_a_prerequisite_whose_schema_broke_since_the_scan_fails(estate, change, said):
    estate.workspace.scan()
    estate.sql(f"alter table raw.orders {change}")
    run = estate.recover("stg")
    assert said in step_of(run, "orders").message
    assert statuses(run)["stg"] == "blocked"


def test_a_rebuilt_table_that_lacks_a_column_it_had_fails(estate):
    estate.workspace.scan()
    estate.sql("alter table raw.orders drop column amount; drop table mart.stg")
    estate.workspace.scan()
    assert "lacks amount" in step_of(estate.recover("stg"), "stg").message


def test_a_damaged_schema_seen_by_the_first_scan_is_not_held_against_the_rebuild(estate):
    before = estate.contents()
    estate.sql("alter table mart.stg rename amount to junk")
    assert estate.recover("stg").status == "succeeded"
    assert estate.contents() == before


def test_a_column_that_the_code_no_longer_makes_is_not_missed(estate):
    estate.workspace.scan()
    estate.edit("sql/5_counts.sql", "as n", "as orders")
    estate.workspace.scan()
    estate.sql("drop table mart.counts")
    assert estate.recover("counts").status == "succeeded"
