"""Commands, functions, other packages' actions, and the people who are told when they fail."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from email import message_from_bytes
from pathlib import Path

import pytest
import servers
from aiosmtpd.controller import Controller
from projects import WAREHOUSE, statuses, step_of
from waiting import wait_until

from lineal import InputError, RefusedError
from lineal.clients.shell import as_words


def job(name, needs="", **keys):
    lines = "".join(f"{key} = {value}\n" for key, value in keys.items())
    return f'[assets.{name}]\nkind = "ml_model"\nneeds = [{needs and repr(needs)}]\n{lines}'


def read(folder, name):
    return (folder.root / name).read_text().split()


def test_a_command_may_write_to_the_warehouse_and_its_table_is_checked(estate):
    connect = {
        "duckdb": "duckdb.connect(place)",
        "postgres": "psycopg.connect(place, autocommit=True)",
    }
    script = f"import os, duckdb, psycopg\nplace = os.environ['LINEAL_WAREHOUSE']\n{connect[estate.dialect]}"
    declared = '[assets."mart.scores"]\nneeds = ["stg"]\nrun = "${LINEAL_PYTHON} score.py"\n'
    estate.write(
        {
            "score.py": script + ".execute('create table mart.scores as select id from mart.stg')",
            "sql/best.sql": "create table mart.best as select max(id) as id from mart.scores",
            "lineal.toml": WAREHOUSE + declared,
        }
    )
    run = estate.recover("stg")
    assert (step_of(run, "scores").rows, estate.sql("select * from mart.best")) == (20, [(19,)])


def test_a_failed_verify_blocks_what_follows_and_a_kept_asset_is_verified_too(folder):
    toml = job("a", run='"echo trained"', verify='"cat good"') + job("b", "a", run='"touch b"')
    folder.write({"lineal.toml": toml})
    run = folder.recover("a")
    assert statuses(run) == {"a": "failed", "b": "blocked"}
    (log,) = Path(run.evidence, "logs").iterdir()
    assert "trained" in log.read_text()
    assert "good: No such file" in log.read_text()
    assert statuses(folder.recover("b")) == {"a": "failed", "b": "blocked"}
    folder.write({"good": ""})
    assert statuses(folder.workspace.run(run.plan)) == {"a": "verified", "b": "unchecked"}


def test_retries_back_off_under_one_key_that_a_resume_keeps_and_a_new_run_does_not(folder):
    line = (
        "'echo $LINEAL_IDEMPOTENCY_KEY >> keys; date +%s.%N >> times; test $LINEAL_ATTEMPT -ge 4'"
    )
    folder.write({"lineal.toml": job("a", run=line, retries=2, backoff='"200ms"')})
    run = folder.recover("a")
    assert (run.status, run.steps[0].attempts) == ("failed", 3)
    first, second, third = map(float, read(folder, "times"))
    assert (second - first >= 0.2, third - second >= 0.4) == (True, True)
    assert folder.workspace.run(run.plan).steps[0].attempts == 4
    assert len(set(read(folder, "keys"))) == 1
    folder.recover("a")
    assert len(set(read(folder, "keys"))) == 2


def is_alive(pid):
    with suppress(FileNotFoundError):
        return " Z " not in Path(f"/proc/{pid}/stat").read_text()
    return False


HANGS = """'test -e pid || { echo started; (trap "" TERM; exec sleep 99) & echo $! > new; mv new pid; wait; }'"""


@pytest.mark.skipif(sys.platform != "linux", reason="looks in /proc")
@pytest.mark.parametrize("stop", ["timeout", signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.slow
def test_a_commands_children_end_with_it_and_the_run_resumes(folder, stop):
    folder.write({"lineal.toml": job("a", run=HANGS, timeout=1 if stop == "timeout" else 99)})
    plan = folder.workspace.recover("a")
    folder.workspace.approve(plan)
    if stop == "timeout":
        (result,) = folder.workspace.run(plan).steps
        assert ("timed out" in result.message, "started" in result.log) == (True, True)
    else:
        with subprocess.Popen(
            [sys.executable, "-m", "lineal", "-C", folder.root, "run", plan.id]
        ) as runner:
            wait_until((folder.root / "pid").exists, 30)
            os.kill(runner.pid, stop)
    wait_until(lambda: not is_alive(read(folder, "pid")[0]), 30)
    assert folder.workspace.run(plan).status == "succeeded"


def test_a_slow_statement_times_out_and_leaves_its_table(estate):
    slow = (
        "select count(*) as n from "
        + ", ".join(f"mart.stg s{n}" for n in range(12))
        + " where s0.id + s11.id + s5.id + s1.id + s2.id + s3.id + s4.id + s6.id + s7.id + s8.id + s9.id + s10.id > 9"
    )
    estate.write({"sql/5_counts.sql": f"create table mart.counts as {slow}"})
    estate.write({"lineal.toml": WAREHOUSE + "[assets.counts]\ntimeout = 1"})
    run = estate.recover("counts", "levels")
    assert ("timed out" in step_of(run, "counts").message, statuses(run)["levels"]) == (
        True,
        "verified",
    )
    assert estate.sql("select * from mart.counts") == [(20,)]


def test_a_function_gets_the_facts_that_it_names(folder):
    code = """
        def train(asset, key, settings):
            open("out", "w").write(f"{asset} {len(key) > 9} {settings['depth']}")
        def fail(context):
            raise ValueError(context.attempt)
    """
    toml = job("a", call='"jobs.ml:train"', settings="{depth = 3}") + job(
        "b", "a", call='"jobs/ml.py:fail"'
    )
    folder.write({"jobs/ml.py": code, "lineal.toml": toml})
    assert step_of(folder.recover("a"), "b").message.endswith("ValueError: 1")
    assert read(folder, "out") == ["a", "True", "3"]


def test_another_package_adds_an_action_by_an_entry_point(folder, monkeypatch, tmp_path):
    folder.write({"lineal.toml": job("a", action='"stamp"', settings='{text = "hello"}')})
    with pytest.raises(InputError, match="No action called stamp"):
        folder.workspace.recover("a")
    folder.write(
        {
            "../site/stamps.py": "def stamp(settings):\n    open('out', 'w').write(settings['text'])",
            "../site/stamps-1.dist-info/METADATA": "Name: stamps\nVersion: 1",
            "../site/stamps-1.dist-info/entry_points.txt": "[lineal.actions]\nstamp = stamps:stamp",
        }
    )
    monkeypatch.syspath_prepend(tmp_path / "site")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    assert (folder.recover("a").status, read(folder, "out")) == ("succeeded", ["hello"])


@pytest.mark.parametrize("written", ["${X}", "'${X}'", '"${X}"', "\"\"'\\'${X}"])
def test_a_variable_stays_text_in_any_quotes(written):
    value = 'a b\'; touch "$(pwd)" *'
    done = subprocess.run(
        as_words(f"printf '<%s>' {written}"), shell=True, env={"X": value}, capture_output=True
    )
    assert done.stdout.decode().replace("\\", "") == f"<{value}>"


def test_a_commands_secrets_are_used_and_never_stored(folder, monkeypatch):
    monkeypatch.setenv("PLAIN", "hunter2-a")
    line = "'echo ${PLAIN} --token hunter2-b | tee out; false'"
    folder.write({"lineal.toml": job("a", run=line)})
    plan = folder.workspace.recover("a")
    folder.recover("a")
    assert read(folder, "out") == ["hunter2-a", "--token", "hunter2-b"]
    files = (path for path in (folder.root / ".lineal").rglob("*") if path.is_file())
    assert [path for path in files if b"hunter2" in path.read_bytes()] == []
    folder.edit("lineal.toml", "hunter2-b", "hunter2-c")
    with pytest.raises(RefusedError, match="stale"):
        folder.workspace.run(plan)


@pytest.mark.only("duckdb")
def test_commands_that_meet_in_the_file_under_jobs_both_succeed(estate):
    line = """'${LINEAL_PYTHON} -c "import duckdb, time; held = duckdb.connect(\\"shop.duckdb\\"); time.sleep(1)"'"""
    estate.write(
        {"lineal.toml": WAREHOUSE + job("a", "counts", run=line) + job("b", "counts", run=line)}
    )
    plan = estate.workspace.recover("counts")
    estate.workspace.approve(plan)
    assert estate.workspace.run(plan, jobs=2).status == "succeeded"


class Inbox(list):
    async def handle_DATA(self, server, session, envelope):
        self.append((envelope.rcpt_tos, message_from_bytes(envelope.content)))
        return "250 OK"


def test_owners_are_told_once_and_a_message_that_was_lost_is_sent_again(folder, monkeypatch):
    inbox, port, answers = Inbox(), servers.free_port(), [500]
    mail = Controller(inbox, hostname="127.0.0.1", port=port)
    mail.start()
    with servers.web(lambda _: (answers.pop() if answers else 200, {})) as hook:
        monkeypatch.setenv("HOOK", f"{hook.url}/hunter2")
        toml = job("a", owner='"Ana <a@example.com>"', manual='"ask <!channel>"') + job(
            "b", owner='"ml"', run='"false"'
        )
        toml += f"""
            [notify]
            webhook = "${{HOOK}}"
            format = "slack"
            owners = {{ml = "{hook.url}/ml"}}
            smtp = {{host = "127.0.0.1", port = {port}, sender = "lineal@example.com"}}
        """
        folder.write({"lineal.toml": toml})
        run = folder.recover("a", "b")
        assert "answered 500" in run.warnings[0]
        for _ in range(2):
            assert statuses(folder.workspace.run(run.plan)) == {"a": "waiting", "b": "failed"}
    mail.stop()
    assert [request.path for request in hook.requests] == ["/hunter2", "/ml", "/hunter2"]
    assert "ask &lt;!channel&gt;" in hook.requests[-1].body["text"]
    ((to, message),) = inbox
    assert (to, message["Subject"]) == (
        ["a@example.com"],
        "Lineal: the recovery of a is waiting for a person",
    )
    assert f"run {run.plan} --done a" in message.get_payload(decode=True).decode()
    files = (path for path in (folder.root / ".lineal").rglob("*") if path.is_file())
    assert [path for path in files if b"hunter2" in path.read_bytes()] == []
