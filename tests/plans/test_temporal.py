"""Real plans on a real Temporal, with workers that are processes."""

import json
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest
import servers
import temporal
from projects import WAREHOUSE, Folder
from waiting import wait_until

from lineal.config import load_config
from lineal.plans.temporal.queues import Routes

PATIENCE = "[temporal]\ntimeout = 30\n"
ORDERS = "create table orders as select range as id, range % 7 as amount from range(100)"
# It says who runs it, and then waits for as long as the file `hold` is there.
HELD = "echo $WORKER $LINEAL_ATTEMPT $LINEAL_IDEMPOTENCY_KEY >> began; while [ -e hold ]; do sleep 0.05; done"
until = partial(wait_until, seconds=90)


def lines(path):
    return [line.split() for line in path.read_text().splitlines()] if path.exists() else []


def ledger(run):
    return json.loads(Path(run["evidence"], "ledger.json").read_text())


def approved(folder, *assets):
    plan = folder.workspace.recover(*assets)
    folder.workspace.approve(plan)
    return plan.id


def started(folder, plan):
    words = ["-m", "lineal", "-C", folder.root, "run", plan, "--engine", "temporal", "--json"]
    return subprocess.Popen([sys.executable, *words], stdout=subprocess.PIPE)


def shop(folder, more=""):
    """orders -> totals -> model -> report, where the model is a command."""
    folder.sql(ORDERS)
    folder.write(
        {
            "lineal.toml": f'{WAREHOUSE}{PATIENCE}[assets.model]\nneeds = ["totals"]\nrun = "{HELD}"\n'
            f'[assets.report]\nneeds = ["model"]\n{more}',
            "totals.sql": "create or replace table totals as select sum(amount) as total from orders",
            "report.sql": "create or replace table report as select total * 2 as twice from totals",
        }
    )
    folder.sql((folder.root / "totals.sql").read_text())
    folder.sql((folder.root / "report.sql").read_text())
    folder.workspace.snapshot()
    healthy = folder.contents()
    folder.sql("drop table orders; delete from totals; delete from report")
    return healthy


def attempts_of(run):
    return {step["asset"].rpartition(".")[2]: step["attempts"] for step in run["steps"]}


def kill_in_mid_step(folder, workers, lineal, roots):
    """The first worker has everything when it dies, and the second has not yet started."""
    plan = approved(folder, "orders")
    (roots[0] / "hold").touch()
    workers.start(roots[0], "one")
    with started(folder, plan) as command:
        ((_, _, key),) = until(lambda: lines(roots[0] / "began"))
        workers.processes["one"].kill()
        workers.processes["one"].wait()
        # No process has the plan now, but Temporal does.
        assert [run.status for run in folder.workspace.runs()] == ["running"]
        for words in (["run", plan], ["approve", plan], ["store", "copy", "sqlite"]):
            assert lineal(folder, *words).status == 3
        (roots[0] / "hold").unlink()
        workers.start(roots[1], "two")
        run = json.load(command.stdout)
    assert (command.returncode, lines(roots[1] / "began")[-1]) == (0, ["two", "2", key])
    assert attempts_of(run) == {"orders": 1, "totals": 1, "model": 2, "report": 1}
    assert lineal(folder, "verify", run["run"]).status == 0
    return run


def test_a_worker_killed_in_mid_step_loses_nothing(folder, workers, lineal):
    healthy = shop(folder)
    folder.edit("lineal.toml", "timeout = 30", "timeout = 4")
    kill_in_mid_step(folder, workers, lineal, [folder.root] * 2)
    assert folder.contents() == healthy


@pytest.mark.own_store
@pytest.mark.slow
def test_another_machine_needs_only_the_code_the_store_and_the_bucket(
    postgres_folder, workers, lineal, monkeypatch
):
    monkeypatch.setenv("LINEAL_STORE", postgres_folder.url)
    places = '[snapshots]\npath = "s3://team/snapshots"\n[evidence]\npath = "s3://team/evidence"'
    with (
        servers.s3(monkeypatch) as s3,
        type(postgres_folder)(postgres_folder.root, postgres_folder.url) as folder,
    ):
        s3.create_bucket(Bucket="team")
        shop(folder, places)
        folder.edit("lineal.toml", "timeout = 30", "timeout = 4")
        roots = [folder.checked_out(folder.root.with_name(name)) for name in ("one", "two")]
        run = kill_in_mid_step(folder, workers, lineal, roots)
        assert folder.sql("select twice, (select count(*) from orders) from report") == [(590, 100)]
        assert Path(run["evidence"]).is_relative_to(folder.root)
        assert (
            len({line["data"]["worker"] for line in ledger(run) if line["event"] == "begin"}) == 2
        )


@pytest.mark.slow
@pytest.mark.own_store
def test_a_run_on_temporal_outlasts_a_crash_of_its_store(tmp_path, workers, monkeypatch):
    with servers.postgres() as postgres, postgres.database() as url:
        monkeypatch.setenv("LINEAL_STORE", url)
        with Folder(tmp_path / "project") as folder:
            healthy, hold = shop(folder), folder.root / "hold"
            plan = approved(folder, "orders")
            hold.touch()
            workers.start(folder.root, "one", "two")
            with started(folder, plan) as command:
                until(lambda: lines(folder.root / "began"))
                postgres.stop()
                hold.unlink()
                time.sleep(2)  # For the step to end with nowhere to say so.
                postgres.start()
                run = json.load(command.stdout)
            assert (run["status"], set(attempts_of(run).values())) == ("succeeded", {1})
            assert folder.contents() == healthy


@pytest.mark.slow
@pytest.mark.own_store
def test_a_worker_with_other_code_does_no_step(tmp_path, postgres, workers, lineal, monkeypatch):
    with postgres.database() as url:
        monkeypatch.setenv("LINEAL_STORE", url)
        with Folder(tmp_path / "project") as folder:
            shop(folder)
            folder.edit("lineal.toml", "[assets.model]", '[assets.model]\nqueue = "gpu"')
            plan, old = approved(folder, "orders"), folder.checked_out(tmp_path / "old")
            text = (old / "lineal.toml").read_text()
            (old / "lineal.toml").write_text(text.replace("echo $WORKER", "echo other"))
            workers.start(folder.root, "one")
            workers.start(old, "gpu", options=["--queue", "gpu"])
            run = lineal(folder, "run", plan, "--engine", "temporal", "--json").json
            (failed,) = (step for step in run["steps"] if step["status"] == "failed")
            assert (failed["attempts"], "is stale" in failed["message"]) == (0, True)
            assert not (old / "began").exists()


def test_a_step_goes_on_in_its_own_queue_when_the_caller_and_the_conductor_leave(
    folder, workers, lineal
):
    healthy, began, hold = shop(folder), folder.root / "began", folder.root / "hold"
    folder.edit("lineal.toml", "[assets.model]", '[assets.model]\nqueue = "gpu"')
    plan = approved(folder, "orders")
    hold.touch()
    workers.start(folder.root, "first")
    workers.start(folder.root, "gpu", options=["--queue", "gpu"])
    with started(folder, plan) as command:
        until(lambda: lines(began))
        command.kill()
    workers.processes["first"].terminate()
    assert workers.processes["first"].wait() == 0
    workers.start(folder.root, "second")
    until(lambda: "Taking over" in workers.log("second"))
    with started(folder, plan) as command:
        hold.unlink()
        until(lambda: folder.workspace.runs()[0].status == "succeeded")
    assert [line[:2] for line in lines(began)] == [["gpu", "1"]]
    assert folder.contents() == healthy


def test_a_run_can_be_stopped_from_anywhere_and_resumed_on_either_engine(folder, workers, lineal):
    healthy, hold = shop(folder), folder.root / "hold"
    plan = approved(folder, "orders")
    hold.touch()
    workers.start(folder.root, "one")
    for times in (1, 2):
        with started(folder, plan) as command:
            until(lambda: len(lines(folder.root / "began")) == times)  # noqa: B023
            if times == 1:
                command.send_signal(signal.SIGINT)
            else:
                assert lineal(folder, "stop", folder.workspace.runs()[0].id).status == 0
            assert command.wait() == (130 if times == 1 else 1)
        (record,) = folder.workspace.runs()
        assert (record.status, record.stopped) == ("failed", True)
    assert lineal(folder, "stop", record.id).status == 3
    hold.unlink()
    assert lineal(folder, "run", plan).status == 0
    assert folder.contents() == healthy


def test_a_manual_step_waits_for_a_signal(folder, workers, address, lineal):
    manual = '[assets.signed]\nneeds = ["totals"]\nmanual = "Sign it"\n[assets.sent]\nneeds = ["signed"]\nrun = "touch sent"'
    shop(folder, manual)
    plan = approved(folder, "orders")
    workers.start(folder.root, "one")
    result = lineal(folder, "run", plan, "--engine", "temporal", "--json")
    assert (result.status, result.json["status"]) == (1, "waiting")
    assert not (folder.root / "sent").exists()
    listed = until(
        lambda: temporal.ask(address, "workflow", "list", "-q", "WorkflowType='lineal.run'")
    )
    (id,) = (one["execution"]["workflowId"] for one in listed if plan in str(one))
    for name in ("no_such_step", "signed"):
        temporal.ask(address, "workflow", "signal", "-w", id, "--name", "done", "-i", f'"{name}"')
    until(lambda: folder.workspace.runs()[0].status == "succeeded")
    assert (folder.root / "sent").exists()
    assert folder.workspace.log("run.started")[0][0].actor == "a signal in Temporal"
    assert temporal.ask(address, "workflow", "result", "-w", id)["status"] == "COMPLETED"


def test_neither_rows_nor_logs_pass_through_temporal(folder, workers, address, lineal):
    loud = "yes private_words | head -c 3000000; exit 1"
    shop(folder, f'[assets.loud]\nneeds = ["totals"]\nrun = "{loud}"')
    plan = approved(folder, "orders")
    workers.start(folder.root, "one")
    result = lineal(folder, "run", plan, "--engine", "temporal", "--json")
    assert (result.status, "private_words" in result.out) == (1, True)
    ours = f"lineal/{folder.workspace._store().id}/default/runs"
    listed = temporal.ask(address, "workflow", "list", "-q", f"TaskQueue='{ours}'")
    assert len(listed) > 4
    for one in listed:
        history = temporal.ask(address, "workflow", "show", "-w", one["execution"]["workflowId"])
        assert len(str(history)) < 20_000
        assert "private_words" not in temporal.decoded(history)


def test_a_campaign_is_spread_over_workers_with_the_same_verdicts(folder, workers, lineal):
    folder.sql(ORDERS)
    sql = "create or replace table totals as select amount, count(*) as n from orders group by 1"
    checks = '[assets.orders]\nchecks = ["select * from orders where amount < 0"]'
    folder.write({"totals.sql": sql, "lineal.toml": WAREHOUSE + checks})
    folder.sql(sql)
    workers.start(folder.root, "one", "two")
    here = lineal(folder, "fuzz", "--yes", "--json").json
    there = lineal(folder, "fuzz", "--yes", "--json", "--engine", "temporal").json
    assert (there["status"], there["faults"], there["score"]) == (
        "succeeded",
        here["faults"],
        here["score"],
    )
    assert len({line["data"]["worker"] for line in ledger(there) if line["event"] == "begin"}) == 2
    until(lambda: not list((folder.root / ".lineal" / "fuzz").glob("*/*.duckdb")))


@pytest.mark.slow
def test_dbt_starts_once_though_there_are_two_workers(project, workers, lineal):
    models = {f"models/m{n}.sql": f"select id from {{{{ ref('m{n // 2}') }}}}" for n in range(1, 6)}
    project.write({**models, "models/m0.sql": "select 1 as id"})
    hook = "create table if not exists starts (n int); insert into starts values (1)"
    project.edit("dbt_project.yml", "models:", f'on-run-start: "{hook}"\nmodels:')
    project.dbt("build")
    project.change("drop table m0; drop table m5")
    workers.start(project.root, "one", "two")
    result = lineal(project, "recover", "m0", "--yes", "--engine", "temporal", "--json")
    assert [step["status"] for step in result.json["steps"]] == ["verified"] * 6
    assert project.sql("select (select count(*) from starts), id from m5") == [(2, 1)]


@pytest.mark.slow
def test_a_drill_runs_on_a_worker_and_changes_nothing(folder, workers, lineal):
    healthy = shop(folder)
    folder.recover("orders")
    workers.start(folder.root, "one")
    result = lineal(folder, "drill", "orders", "--yes", "--engine", "temporal", "--json")
    assert (result.status, bool(result.json["critical_path"])) == (0, True)
    assert folder.contents() == healthy


@pytest.mark.slow
def test_an_orchestrators_tasks_take_turns(folder, workers):
    jobs = (f'[assets.{name}]\nkind = "job"\nrun = "sleep 1"\n' for name in "abc")
    folder.write({"lineal.toml": "".join(jobs)})
    plan = approved(folder, *"abc")
    workers.start(folder.root, "one")
    words = [sys.executable, "-m", "lineal", "-C", folder.root, "run", plan, "--engine=temporal"]
    tasks = [subprocess.Popen([*words, "--step", name]) for name in "abc"]
    assert [task.wait() for task in tasks] == [0, 0, 0]
    assert folder.workspace.runs()[0].status == "succeeded"


@pytest.mark.slow
def test_an_order_that_no_worker_takes_is_not_run_later(folder, workers, lineal):
    shop(folder)
    folder.edit("lineal.toml", "timeout = 30", "timeout = 2")
    plan = approved(folder, "orders")
    workers.start(folder.root, "gone")
    time.sleep(1)  # For Temporal to list it.
    workers.processes["gone"].kill()
    result = lineal(folder, "run", plan, "--engine", "temporal")
    assert (result.status, "Nothing was run" in result.err) == (2, True)
    workers.start(folder.root, "late")
    until(lambda: "was not run" in workers.log("late"))
    assert folder.workspace.runs() == ()


@pytest.mark.slow
def test_a_stop_reaches_a_step_though_no_worker_conducts(folder, workers, lineal):
    shop(folder)
    folder.edit("lineal.toml", "timeout = 30", "timeout = 2")
    folder.edit("lineal.toml", "[assets.model]", '[assets.model]\nqueue = "gpu"')
    folder.edit("lineal.toml", "echo $WORKER", "echo $$")
    plan = approved(folder, "orders")
    (folder.root / "hold").touch()
    workers.start(folder.root, "one")
    workers.start(folder.root, "gpu", options=["--queue", "gpu"])
    with started(folder, plan) as command:
        ((pid, *_),) = until(lambda: lines(folder.root / "began"))
        command.kill()
    workers.processes["one"].kill()
    assert lineal(folder, "stop", folder.workspace.runs()[0].id).status == 0
    until(lambda: not Path("/proc", pid).exists())


def test_what_may_not_run_is_refused_on_temporal_too(folder, workers, lineal):
    shop(folder)
    plan = folder.workspace.recover("orders").id
    run = "run", plan, "--engine", "temporal"
    assert lineal(folder, *run).status == 3
    folder.workspace.approve(plan)
    folder.edit("lineal.toml", "timeout = 30", "timeout = 0.2")
    result = lineal(folder, *run)
    assert (result.status, "No worker serves the queue default" in result.err) == (2, True)
    folder.edit("lineal.toml", "timeout = 0.2", "timeout = 30")
    workers.start(folder.root, "one")
    folder.edit("totals.sql", "sum", "max")
    result = lineal(folder, *run)
    assert (result.status, "is stale" in result.err) == (3, True)
    assert folder.workspace.runs() == ()


@pytest.mark.parametrize(
    ("setting", "said"),
    [
        ('address = "127.0.0.1:{port}"', "cannot be reached at 127.0.0.1"),
        ('namespace = "nowhere"', "has no namespace nowhere"),
        ('address = "not an address"', "cannot be reached at not an address"),
    ],
)
def test_a_temporal_that_cannot_be_used_is_named(folder, address, lineal, setting, said):
    folder.write({"lineal.toml": f"[temporal]\n{setting.format(port=servers.free_port())}"})
    result = lineal(folder, "worker")
    assert (result.status, said in result.err) == (2, True)


def test_steps_go_to_the_queue_of_their_system(folder):
    shop(
        folder,
        '[assets.mail]\nkind = "dashboard"\nneeds = ["report"]\nhttp = "http://127.0.0.1:9"\n',
    )
    folder.edit("lineal.toml", "[warehouse]", '[warehouse]\nqueue = "vpc"')
    folder.edit("lineal.toml", "[assets.model]", '[assets.model]\nqueue = "gpu"')
    plan = folder.workspace.recover("orders")
    routes = Routes(plan, load_config(folder.root), folder.root)
    found = {step.asset.rpartition(".")[2]: routes.of(step.site, step) for step in plan.steps}
    assert found == {
        "orders": "vpc",
        "totals": "vpc",
        "model": "gpu",
        "report": "vpc",
        "mail": "default",
    }
    assert routes.needed == {"vpc", "gpu", "default"}
