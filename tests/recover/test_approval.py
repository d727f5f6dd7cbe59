import json
import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from projects import WAREHOUSE

from lineal import InputError, RefusedError


def test_an_unapproved_plan_is_refused(estate):
    estate.sql("drop table mart.counts")
    with pytest.raises(RefusedError, match="not approved"):
        estate.workspace.run(estate.workspace.recover("counts"))
    assert "mart.counts" not in estate.contents()
    assert estate.workspace.runs() == ()


def test_an_approval_covers_one_run_until_it_succeeds(estate):
    first = estate.recover("counts")
    with pytest.raises(RefusedError, match="no longer approved"):
        estate.workspace.run(first.plan)
    estate.workspace.approve(first.plan[:6])
    second = estate.workspace.run(first.plan)
    assert second.id != first.id
    assert [step.attempts for step in second.steps] == [1]


def test_the_same_incident_gives_the_same_plan(estate):
    estate.workspace.scan()
    estate.sql("drop table mart.stg")
    first = estate.recover("stg")
    estate.sql("drop table mart.stg")
    assert estate.workspace.recover("mart.stg").id == first.plan
    assert estate.workspace.recover("revenue").id != first.plan


@pytest.mark.parametrize(
    "change",
    [
        {"sql/5_counts.sql": "create table mart.counts as select 0 as n from mart.stg"},
        {"sql/new.sql": "create table mart.new as from mart.top"},
        {"sql/5_counts.sql": ""},
        {"lineal.toml": WAREHOUSE + '[assets."raw.orders"]\nchecks = ["select 1"]'},
        {"lineal.toml": WAREHOUSE.replace("shop", "other")},
    ],
)
def test_a_plan_is_stale_once_its_code_changes_though_nobody_scanned(estate, change):
    plan = estate.workspace.recover("stg")
    estate.workspace.approve(plan)
    estate.write(change)
    with pytest.raises(RefusedError, match="stale"):
        estate.workspace.run(plan)


def test_a_change_elsewhere_leaves_a_plan_valid(estate):
    plan = estate.workspace.recover("stg")
    estate.workspace.approve(plan)
    estate.edit("sql/6_levels.sql", "select *", "select 1")
    estate.edit("sql/1_stg.sql", "create", "-- a comment\n\ncreate")
    estate.write({"sql/new.sql": "create table x as from raw.orders"})
    estate.write({"lineal.toml": WAREHOUSE + '[assets.stg]\nowner = "a@example.com"'})
    assert estate.workspace.run(plan).status == "succeeded"


@pytest.mark.own_store
def test_a_plan_that_was_altered_in_the_store_is_refused(estate):
    plan = estate.workspace.recover("stg")
    estate.workspace.approve(plan)
    with closing(sqlite3.connect(estate.root / ".lineal/store.sqlite")) as connection, connection:
        connection.execute("update plans set document = replace(document, '>= 0', '>= 9')")
    with pytest.raises(RefusedError, match="altered"):
        estate.workspace.run(plan)


@pytest.mark.parametrize("read_only", [False, True])
@pytest.mark.only("duckdb")
def test_a_locked_warehouse_stops_a_run_before_it_starts(estate, read_only):
    plan = estate.workspace.recover("stg")
    estate.workspace.approve(plan)
    with estate.locked(read_only), pytest.raises(InputError, match=r"shop.duckdb is locked"):
        estate.workspace.run(plan)
    assert estate.workspace.runs() == ()
    assert estate.workspace.run(plan).status == "succeeded"


def test_each_invocation_seals_evidence_in_which_any_change_shows(estate):
    first = estate.recover("raw.stock")
    second = estate.workspace.run(first.plan, done=["stock"])
    statuses = [
        json.loads(Path(r.evidence, "run.json").read_text())["status"] for r in (first, second)
    ]
    assert statuses == ["waiting", "succeeded"]
    assert estate.workspace.verify(first.id).problems == ()
    Path(first.evidence, "report.txt").write_text("all fine")
    Path(second.evidence, "plan.json").unlink()
    Path(second.evidence, "extra").touch()
    Path(second.evidence).with_name("3").mkdir()
    assert [p.split("/", 3)[3] for p in estate.workspace.verify(first.id).problems] == [
        "1/report.txt is altered",
        "2/extra is added",
        "2/plan.json is missing",
        "3 is added",
    ]


@pytest.mark.skipif(os.name != "posix", reason="uses a named pipe and signals")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.only("duckdb")
def test_a_second_runner_is_refused_and_a_stopped_run_resumes(estate, stop):
    # To read from a pipe that nobody writes to holds the step for as long as the test likes.
    os.mkfifo(estate.root / "in.csv")
    estate.write({"sql/t.sql": "create table t as from mart.counts, read_csv('in.csv')"})
    plan = estate.workspace.recover("counts")
    estate.workspace.approve(plan)
    command = [sys.executable, "-m", "lineal", "-C", estate.root, "run", plan.id]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as runner:
        assert any("mart.counts" in line for line in runner.stderr)
        with (estate.root / "in.csv").open("w"):
            with pytest.raises(RefusedError, match="already running"):
                estate.workspace.run(plan)
            runner.send_signal(stop)
            assert runner.wait() == (130 if stop == signal.SIGINT else -stop)
            estate.wait_until_free()
    assert estate.workspace.runs()[0].status == "failed"
    (estate.root / "in.csv").unlink()
    estate.write({"in.csv": "m\n1\n"})
    run = estate.workspace.run(plan)
    assert [(step.status, step.attempts) for step in run.steps] == [
        ("verified", 1),
        ("verified", 2),
    ]


def test_code_that_looks_like_a_credential_is_shown_and_fingerprinted(estate):
    estate.write({"sql/t.sql": "create table t as from a join b on a.token=b.token"})
    plan = estate.workspace.recover("t")
    assert plan.steps[-1].statements[0].sql.endswith("a.token=b.token")
    estate.edit("sql/t.sql", "=b.token", "=b.other")
    with pytest.raises(RefusedError, match="stale"):
        estate.workspace.approve(plan)


def test_masked_values_are_run_as_written_and_an_edit_to_one_is_stale(folder):
    script = (
        "create or replace table a as select 'a' as pwd;\n"
        "update a set pwd = 'x' where pwd = 'a'; update a set pwd = 'y' where pwd = 'x';"
    )
    folder.write({"lineal.toml": WAREHOUSE, "a.sql": script})
    folder.sql("select 1")
    assert folder.recover("a").status == "succeeded"
    assert folder.sql("from a") == [("y",)]
    plan = folder.workspace.recover("a")
    folder.workspace.approve(plan)
    folder.edit("a.sql", "'y'", "'z'")
    with pytest.raises(RefusedError, match="stale"):
        folder.workspace.run(plan)
