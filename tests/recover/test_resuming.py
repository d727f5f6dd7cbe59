"""A run that is killed, or that an orchestrator runs a step at a time."""

import itertools
import subprocess
import sys
from collections import Counter

import pytest
from projects import WAREHOUSE, short, statuses, step_of

from lineal import RefusedError

MODEL = '[assets.model]\nkind = "ml_model"\nneeds = ["levels"]\nrun = "echo $LINEAL_IDEMPOTENCY_KEY >> keys"\nverify = "test -s keys"'
DIES = """
import os, sys, lineal
from lineal.plans.ledger import Ledger

folder, plan, left = sys.argv[1], sys.argv[2], [int(sys.argv[3])]
append = Ledger._append

def dying(*entry):
    left[0] -= 1
    if left[0] < 0:
        os.kill(os.getpid(), 9)
    append(*entry)

Ledger._append = dying
lineal.Workspace(folder).run(plan, on_step=lambda step: print(step.status, step.asset, flush=True))
"""


def test_a_runner_killed_at_each_ledger_write_in_turn_resumes_to_the_right_contents(estate):
    estate.write({"lineal.toml": WAREHOUSE + MODEL})
    healthy = estate.contents()
    estate.workspace.snapshot()
    for writes in itertools.count():
        estate.sql("update raw.stock set sku = -1; update mart.levels set sku = -1")
        estate.write({"keys": ""})
        plan = estate.workspace.recover("stock")
        estate.workspace.approve(plan)
        runner = subprocess.run(
            [sys.executable, "-c", DIES, estate.root, plan.id, str(writes)],
            capture_output=True,
            text=True,
        )
        if runner.returncode == 0:
            break
        assert runner.returncode == -9, runner.stderr
        verified = [
            line.split()[1] for line in runner.stdout.splitlines() if line.startswith("verified")
        ]
        estate.wait_until_free()
        run = estate.workspace.run(plan)
        assert (run.status, estate.contents()) == ("succeeded", healthy)
        assert [s.attempts for s in run.steps if s.asset in verified] == [1] * len(verified)
        assert len(set((estate.root / "keys").read_text().split())) == 1
        # Whatever was overwritten first is still there to be had.
        assert (
            estate.workspace.undo(run.id).steps[0].backups[0].checksum
            != plan.steps[0].backups[0].checksum
        )
    assert writes == 6


@pytest.mark.parametrize(
    ("since", "attempts"),
    [
        ("update mart.levels set sku = 7", {"stock": 1, "levels": 2}),
        ("update raw.stock set sku = 7", {"stock": 2, "levels": 2}),
        ("insert into raw.stock values (7)", {"stock": 1, "levels": 2}),
    ],
)
@pytest.mark.only("postgres")
def test_a_verified_table_that_has_been_changed_since_is_made_again(estate, since, attempts):
    estate.write({"lineal.toml": WAREHOUSE + '[assets.a]\nneeds = ["levels"]\nmanual = "look"'})
    estate.workspace.snapshot()
    run = estate.recover("stock")
    estate.sql(since)
    resumed = estate.workspace.run(run.plan, done=["a"])
    assert {short(s.asset): s.attempts for s in resumed.steps} == {**attempts, "a": 0}
    assert estate.contents()["mart.levels"] == estate.contents()["raw.stock"]


@pytest.mark.only("postgres")
def test_a_step_at_a_time_keeps_to_the_order_the_gates_and_the_approval(estate, lineal):
    check = "select * from mart.counts where n <> 20 or not exists (select 1 from mart.revenue)"
    estate.write({"lineal.toml": f'{WAREHOUSE}[assets.counts]\nchecks = ["{check}"]'})
    before = estate.contents()
    estate.sql("drop table mart.stg; drop table mart.revenue")
    plan = estate.workspace.recover("stg")
    estate.workspace.approve(plan)
    early = lineal(estate, "run", plan.id, "--step", "top", "--json")
    assert (early.status, Counter(step["status"] for step in early.json["steps"])) == (
        1,
        {"blocked": 4},
    )
    assert lineal(estate, "run", plan.id, "--step", "stg").status == 0
    assert "mart.revenue" not in estate.contents()
    # Its check reads mart.revenue, which is therefore built now.
    run = estate.workspace.run(plan, step="counts")
    assert (step_of(run, "counts").checks[-1].status, statuses(run)["top"]) == ("passed", "blocked")
    assert estate.workspace.run(plan, step="top").status == "waiting"
    run = estate.workspace.run(plan, step="revenue")
    assert (run.status, {s.attempts for s in run.steps}, estate.contents()) == (
        "succeeded",
        {1},
        before,
    )
    with pytest.raises(RefusedError, match="no longer approved"):
        estate.workspace.run(plan, step="stg")


def test_the_task_of_a_last_manual_step_can_still_succeed_once_a_person_has_done_it(folder, lineal):
    folder.write({"lineal.toml": '[assets.m]\nkind = "ml_model"\nmanual = "train it"'})
    plan = folder.workspace.recover("m")
    folder.workspace.approve(plan)
    calls = ([], ["--done", "m"], [], [])
    assert [lineal(folder, "run", plan.id, "--step", "m", *more).status for more in calls] == [
        1,
        0,
        0,
        3,
    ]
