import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from lineal import InputError, RefusedError
from lineal.warehouses.sandbox import Sandbox


@pytest.fixture
def sandbox(store):
    made = Sandbox(store.root / ".lineal", sys.executable, store.root, os.environ)
    made.open(store.database)
    yield made
    made.close()


def test_no_statement_in_a_sandbox_writes_outside_it(store, sandbox):
    subprocess.run(
        [
            sys.executable,
            "-c",
            "import duckdb; duckdb.connect('other.duckdb').sql('create table t as select 1 as n')",
        ],
        cwd=store.root,
        check=True,
    )
    before = store.files()
    sandbox.run(
        "copy raw.orders to 'a.csv'",
        "/* a /* nested */ comment */ COPY (select ';' from raw.orders) TO 'b.parquet'",
        "select $x$ ; $x$, e'\\''; copy raw.orders to 'c.csv'",
        "explain analyze copy raw.orders to 'd.csv'",
        "export database 'dump'",
        "pragma profiling_output = 'profile.json'; pragma enable_profiling = 'json'",
        "set log_query_path = 'queries.log'",
        "attach 'other.duckdb' as other; insert into other.t values (2)",
        "attach database if not exists 'new.duckdb'; create table new.t as select 1",
        "delete from raw.orders",
    )
    assert sandbox.query("select count(*) from other.t") == [[2]]
    assert sandbox.withheld() == ["COPY ... TO", "EXPORT"]
    assert store.files() == before


@pytest.mark.parametrize("second", ["raw.customers", "other.t"])
def test_a_trial_is_taken_back_after_errors_and_across_databases(store, sandbox, second):
    sandbox.run(
        "attach ':memory:' as other; create table other.t as from range(60); create temp macro two() as 2"
    )
    counts = f"select (select count(*) from raw.orders), (select count(*) from {second}), two()"
    for _ in range(2):
        with sandbox.trial():
            sandbox.run("delete from raw.orders where id >= 10", f"delete from {second}")
            with pytest.raises(Exception, match="Conversion"):
                sandbox.run("begin", "delete from raw.orders", "select 'x'::int", "commit")
            assert sandbox.query(counts) == [[10, 0, 2]]
        assert sandbox.query(counts) == [[600, 60, 2]]


def test_a_statement_that_never_ends_is_stopped(sandbox):
    sandbox.limit(0.1)
    with sandbox.trial(), pytest.raises(Exception, match="stopped after"):
        sandbox.run(
            "with recursive t (n) as (select 1 union all select n from t) select count(*) from t"
        )


def test_a_campaign_changes_no_file_and_shares_the_database_with_readers(store):
    store.write({"sql/export.sql": "copy revenue to 'revenue.csv';"})
    before = store.files()
    with store.locked(read_only=True):
        campaign = store.fuzz(max_faults=5)
    assert campaign.clean.not_covered == {"revenue.csv": "it is a file, and no file is written"}
    assert store.files() == before
    assert list((store.root / ".lineal" / "fuzz").iterdir()) == []


def test_a_database_that_is_being_written_is_not_copied(store):
    store.workspace.scan()
    with store.locked(), pytest.raises(InputError, match="is locked by"):
        store.workspace.fuzz()


def test_a_step_fails_if_the_copy_is_not_back_at_its_baseline(store, monkeypatch):
    ask = Sandbox._ask
    plan = store.workspace.fuzz(faults=["sign_flip"])
    store.workspace.approve(plan)
    monkeypatch.setattr(
        Sandbox, "_ask", lambda self, op, **fields: [] if op == "begin" else ask(self, op, **fields)
    )
    run = store.workspace.run(plan)
    assert [step.status for step in run.steps] == ["verified", "failed", "blocked"]
    assert "raw.orders" in run.steps[1].message
    assert not run.campaign.complete


def test_a_campaign_runs_only_as_approved(store):
    plan = store.workspace.fuzz(max_faults=2)
    with pytest.raises(RefusedError, match="not approved"):
        store.workspace.run(plan)
    assert store.workspace.fuzz(max_faults=2, write_tests=True).id != plan.id
    store.workspace.approve(plan)
    store.edit("sql/revenue.sql", "sum(amount)", "max(amount)")
    with pytest.raises(RefusedError, match=r"stale.*revenue"):
        store.workspace.run(plan)


@pytest.mark.slow
def test_a_killed_campaign_leaves_the_database_alone_and_resumes(store, lineal):
    plan = store.workspace.fuzz(select=["raw.orders"])
    store.workspace.approve(plan)
    store.workspace.close()
    before = store.files()
    code = (
        "import lineal, os, sys; done = []\n"
        "def on_step(step):\n"
        "    done.extend([step] * step.done)\n"
        "    len(done) == 6 and not step.done and os.kill(os.getpid(), 9)\n"
        "lineal.Workspace().run(sys.argv[1], on_step=on_step)"
    )
    killed = subprocess.run([sys.executable, "-c", code, plan.id], cwd=store.root)
    assert killed.returncode == -signal.SIGKILL
    assert store.files() == before
    for _ in range(100):
        if not list((store.root / ".lineal" / "fuzz").iterdir()):
            break
        time.sleep(0.1)
    else:
        pytest.fail("the copy was left behind")

    resumed = lineal(store, "run", plan.id, "--json").json
    assert [step["attempts"] for step in resumed["steps"][:8]] == [1] * 6 + [2, 1]
    whole = lineal(store, "fuzz", "--select", "raw.orders", "--yes", "--json").json
    assert (resumed["status"], resumed["faults"]) == ("succeeded", whole["faults"])
    assert (
        json.loads(Path(resumed["evidence"], "campaign.json").read_text())["faults"]
        == whole["faults"]
    )
    assert lineal(store, "verify", resumed["run"]).status == 0
