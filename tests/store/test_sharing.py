"""Several processes and folders on one store in PostgreSQL, which may restart under them."""

import itertools
import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psycopg
import pytest
from projects import Folder
from serving import event, serving
from waiting import wait_until

from lineal import RefusedError, Workspace
from lineal.model.errors import StoreError
from lineal.plans.ledger import Ledger
from lineal.plans.locks import AlreadyRunningError
from lineal.store.records import Records
from lineal.workspace.folder import locks_of

pytestmark = pytest.mark.own_store


def start(root, *words):
    command = [sys.executable, "-m", "lineal", "-C", root, *words]
    return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)


@contextmanager
def held_in_a_step(folder, plan):
    folder.write({"hold": ""})
    with start(folder.root, "run", plan.id, "--json") as runner:
        try:
            wait_until((folder.root / "started").exists)
            yield runner
        finally:
            runner.kill()


@contextmanager
def producing(*servers):
    """Gives each event's run and the status of its request, as they come."""
    answered, stop = [], threading.Event()

    def produce(server):
        for turn in itertools.takewhile(lambda _: not stop.is_set(), itertools.count()):
            sent = event(f"job{turn % 3}", ["busy.a"], [f"busy.t{turn % 3}"])
            status = server.http.post("/api/v1/lineage", json=sent).status_code
            answered.append((sent["run"]["runId"], status))

    with ThreadPoolExecutor(len(servers)) as pool:
        futures = [pool.submit(produce, server) for server in servers]
        try:
            yield answered
        finally:
            stop.set()
    for future in futures:
        future.result()


def test_scans_and_two_servers_write_at_once_and_a_cursor_misses_nothing(url, tmp_path, checkout):
    with Folder(tmp_path / "here") as here:
        for name in "xy":
            chain = (f"create table {name}{n + 1} as select * from {name}{n};" for n in range(200))
            here.write({f"{name}/chain.sql": "\n".join(chain)})
        there, followed = checkout(here), []

        def follow():
            after = followed[-1].seq if followed else 0
            followed.extend(here.workspace.events(after=after, limit=None))

        with (
            serving(here.root) as one,
            serving(there.root) as two,
            producing(one, two, one, two) as answered,
            start(here.root, "scan", "x") as first,
            start(there.root, "scan", "y") as second,
        ):
            wait_until(
                lambda: follow() or (None not in (first.poll(), second.poll()) and answered[40:])
            )
        follow()
        assert (first.returncode, second.returncode, {status for _, status in answered}) == (
            0,
            0,
            {200},
        )
        assert sorted(one.event["run"]["runId"] for one in followed) == sorted(dict(answered))
        assert here.workspace.summary().runs == len(answered)
        chains = {(f"{name}{n}", f"{name}{n + 1}") for name in "xy" for n in range(200)}
        assert there.feeds() == chains | {("busy.a", f"busy.t{n}") for n in range(3)}


def test_a_scan_from_one_checkout_is_not_undone_by_the_cache_of_another(url, tmp_path, checkout):
    with Folder(tmp_path / "here") as here:
        here.write({f"{name}.sql": f"create table {name} as select * from raw" for name in "ab"})
        here.workspace.scan()
        there = checkout(here)
        there.edit("a.sql", "raw", "other")
        there.workspace.scan()
        assert here.feeds() == {("other", "a"), ("raw", "b")}
        here.edit("b.sql", "raw", "a")
        here.workspace.scan()
        assert there.feeds() == {("raw", "a"), ("a", "b")}


def test_a_plan_runs_from_one_folder_at_a_time_and_is_freed_by_a_kill(
    url, damaged, checkout, lineal
):
    here, plan = damaged()
    there = checkout(here)
    with held_in_a_step(here, plan):
        refused = lineal(there, "run", plan.id)
        assert (refused.status, "already running" in refused.err) == (3, True)
        assert [run.status for run in there.workspace.runs()] == ["running"]
        with locks_of(there.root) as locks, pytest.raises(RefusedError, match=plan.id):  # noqa: SIM117
            with locks.between_runs():
                pass
    wait_until(lambda: there.workspace.runs()[0].status == "failed")
    # A long scan does not hold up the run's ledger.
    with here.workspace._store().writing_graph():
        run = there.workspace.run(plan)
    assert (run.status, there.sql("from total")) == ("succeeded", [(10,)])
    assert "is not on this machine" in here.workspace.standing(run.id).warnings[0]
    assert "on the machine that ran it" in here.workspace.verify(run.id).problems[0]


def test_a_runner_that_was_cut_off_writes_no_more_once_another_has(url, damaged, monkeypatch):
    here, plan = damaged()
    # As if its machine were frozen, so that it cannot take the lock straight back.
    monkeypatch.setattr("lineal.store.postgres.holds._PULSE_SECONDS", 600)

    def write(locks):
        with locks.store.writing() as connection:
            Records(connection).approve(plan.id, "someone")

    def cut_off():
        with psycopg.connect(url.partition("?")[0]) as connection:
            connection.execute(
                "select pg_terminate_backend(pid, 9000) from pg_stat_activity "
                "where application_name ~ '^lineal' and datname = current_database()"
            )

    with locks_of(here.root) as first, locks_of(here.root) as second, first.running(plan.id):
        write(first)
        cut_off()
        with second.running(plan.id):
            pass
        write(first)
        with pytest.raises(AlreadyRunningError), second.running(plan.id):
            pass
        cut_off()
        with second.running(plan.id):
            write(second)
        with pytest.raises(RefusedError, match="Another process took plan"):
            write(first)


@pytest.mark.slow
def test_a_restart_under_ingest_loses_no_acknowledged_event(restartable, tmp_path, monkeypatch):
    with restartable.database() as url:
        monkeypatch.setenv("LINEAL_STORE", url)
        with serving(tmp_path) as server, producing(server, server, server) as answered:
            wait_until(lambda: answered[20:])
            restartable.stop()
            try:
                wait_until(lambda: answered[-1][1] == 503)
                assert server.http.get("/api/v1/assets").status_code == 503
            finally:
                restartable.start()
            wait_until(lambda: {status for _, status in answered[-20:]} == {200})
            assert "hunter2" not in server.log
        assert {status for _, status in answered} == {200, 503}
        with Workspace(tmp_path) as workspace:
            stored = {run.id for run in workspace.recorded_runs(limit=None)}
        assert {run for run, status in answered if status == 200} <= stored


def test_a_run_outlasts_a_restart(restartable, damaged, checkout, lineal, monkeypatch):
    with restartable.database() as url:
        monkeypatch.setenv("LINEAL_STORE", url)
        here, plan = damaged()
        there = checkout(here)
        with held_in_a_step(here, plan) as runner:
            restartable.stop("fast")
            restartable.start()
            assert lineal(there, "run", plan.id).status == 3
            restartable.stop()
            try:
                (here.root / "hold").unlink()
                wait_until((here.root / "keys").exists)
            finally:
                restartable.start()
            run = json.loads(runner.communicate()[0])
        assert [(step["status"], step["attempts"]) for step in run["steps"]] == [
            ("verified", 1)
        ] * 2
        assert (here.sql("from total"), here.workspace.verify(run["run"]).problems) == ([(10,)], ())
        here.workspace.approve(plan)


def test_a_folder_that_never_had_the_files_takes_nothing_from_the_graph(
    url, damaged, lineal, tmp_path
):
    here, plan = damaged()
    whole = lineal(here, "export").out
    with Folder(tmp_path / "other") as other:
        assert lineal(other, "impact", "numbers").status == 0
        for words in (["approve", plan.id], ["run", plan.id], ["recover", "total"]):
            result = lineal(other, *words)
            assert (result.status, "has none" in " ".join(result.err.split())) == (2, True)
        other.write({"own.sql": "create table own as select * from total"})
        assert lineal(other, "scan").status == 2
        assert lineal(here, "export").out == whole
        other.write({"more/more.sql": "create table more as select * from total"})
        assert lineal(other, "scan", "more").status == 0
    assert "keeps what another folder scanned: more" in lineal(here, "scan").err
    assert {"model", "more"} <= {one.asset.name for one in here.workspace.impact("total").assets}
    (here.root / "total.sql").rename(here.root / "renamed.sql")
    here.workspace.scan()
    here.workspace.forget("more")
    assert [one.name for one in here.workspace.ls(kind="sql_file")] == ["renamed.sql"]


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_ledger_entry_that_a_restart_cuts_is_there_once(url, damaged, monkeypatch, is_committed):
    write, cuts = Ledger._write, [StoreError("cut")]

    def cut(self, *line):
        if is_committed or not cuts:
            write(self, *line)
        if cuts:
            raise cuts.pop()

    monkeypatch.setattr(Ledger, "_write", cut)
    here, plan = damaged()
    assert [(step.status, step.attempts) for step in here.workspace.run(plan).steps] == [
        ("verified", 1)
    ] * 2
