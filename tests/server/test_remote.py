"""Commands that work through a server, from a folder that has nothing."""

import json
import signal
import subprocess
import sys
import time

import pytest
from servers import free_port, web
from serving import event, serving
from teams import team_at


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    with team_at(
        tmp_path_factory.mktemp("team"), 'not_author = true\nexempt = ["fuzz", "drill"]'
    ) as made:
        made.edit(
            "lineal.toml", "env > seen.txt", "while [ -e hold ]; do echo >began; sleep 0.02; done"
        )
        made.workspace.ingest([event("load", ["source"], ["raw.orders"])])
        made.workspace.snapshot()
        with serving(made.root) as made.server:
            yield made
            assert "fault in Lineal" not in made.server.log


@pytest.fixture
def remote(team, lineal, tmp_path, monkeypatch):
    def run(name, *words):
        with monkeypatch.context() as patch:
            patch.setenv("LINEAL_SERVER", team.server.url)
            patch.setenv("LINEAL_TOKEN", team.tokens.get(name, name))
            return lineal(tmp_path, *words)

    yield run
    assert not (tmp_path / ".lineal").exists()


def test_a_question_has_the_same_answer_here_and_there(team, remote, lineal):
    run = team.workspace.drill("clean")
    team.workspace.approve(run)
    run = team.workspace.run(run)
    questions = f"""ls; ls cle --kind table; show clean; show nothing; impact raw.orders --depth 1
        impact raw.orders.id; trace report; path raw.orders report; path report clean; summary
        why report --no-checks --since 2020-01-01; history clean; audit clean.id; migrate --all; plans
        plans {run.plan}; runs; verify {run.id}; export clean --format dot; export; token list; log
        log --verify; snapshots; plans ../x"""
    cypher = [
        "query",
        "MATCH (a:Asset) WHERE a.name <> $n RETURN a.name ORDER BY a.name",
        "-p",
        "n=x",
    ]
    for words in (*map(str.split, questions.replace("\n", ";").split(";")), cypher):
        for flags in ([], ["--json"]):
            here, there = lineal(team, *words, *flags), remote("ada", *words, *flags)
            assert there.status == here.status, (words, there.err)
            # These say how long ago something was, or what time it is.
            if not (flags and words[0] in ("snapshots", "plans", "audit")):
                assert there.out == here.out, words
    assert "`lineal ls`" in remote("vic", "show", "nothing_like_it").err


def test_one_person_plans_another_approves_and_a_third_runs(team, remote, tmp_path):
    healthy = team.contents()
    assert remote("opal", "scan", "--json").json["assets"] > 2
    team.sql("drop table clean")
    refused = remote("ana", "recover", "--yes")
    assert (refused.status, "other than ana" in " ".join(refused.err.split())) == (3, True)
    plan = remote("vic", "plans", "--json").json["plans"][0]["plan"]
    assert [remote(name, "approve", plan).status for name in ("opal", "ben")] == [3, 0]
    assert remote("ben", "withdraw", plan).status == 0
    assert remote("opal", "run", plan).status == 3
    assert remote("ben", "approve", plan, "--json").json["approved_by"] == "ben"
    assert remote("vic", "run", plan).status == 3
    result = remote("opal", "run", plan, "--json", "--report", "report.html")
    assert (result.status, result.json["status"]) == (0, "succeeded")
    assert (
        f"{team.server.url}/api/console/runs/{result.json['run']}/evidence/1/report.html"
        in result.err
    )
    assert "verified" in result.err
    assert result.json["run"] in (tmp_path / "report.html").read_text()
    assert team.contents() == healthy
    assert remote("ana", "undo", result.json["run"], "--json").json["plan"] is None
    calm = remote("ana", "recover", "--json")
    assert (calm.status, calm.json["plan"]) == (0, None)


def test_a_campaign_has_the_same_verdicts_there(team, remote, lineal):
    words = "fuzz", "--yes", "--json", "--max-faults", "3"
    here, there = lineal(team, *words).json, remote("ana", *words).json
    assert (there["faults"], there["score"]) == (here["faults"], here["score"])


def test_ctrl_c_stops_the_run_on_the_server(team, remote, tmp_path):
    plan = remote("opal", "recover", "report", "--json").json["plan"]
    remote("ben", "approve", plan)
    (team.root / "hold").touch()
    words = ["-m", "lineal", "-C", tmp_path, "--server", team.server.url, "run", plan]
    env = {"LINEAL_TOKEN": team.tokens["opal"], "no_proxy": "*"}
    with subprocess.Popen([sys.executable, *words], env=env, stderr=subprocess.PIPE) as command:
        while not (team.root / "began").exists():
            assert command.poll() is None, command.stderr.read()
            time.sleep(0.02)
        command.send_signal(signal.SIGINT)
        assert f"--server {team.server.url} run {plan}" in command.stderr.read().decode()
    (team.root / "hold").unlink()
    assert (command.returncode, team.workspace.runs()[0].stopped) == (130, True)
    assert remote("opal", "run", plan).status == 0


def test_an_admin_keeps_tokens_from_afar(remote):
    made = remote(
        "ada", "token", "create", "new.one@example.com", "--role", "viewer", "--json"
    ).json
    assert remote(made["token"], "ls").status == 0
    assert remote("ada", "token", "revoke", made["token"]).status == 2
    assert remote("ada", "token", "revoke", made["name"]).status == 0
    for token in (made["token"], ""):
        result = remote(token, "ls")
        assert (result.status, "Set LINEAL_TOKEN" in result.err) == (3, True)


@pytest.mark.parametrize(
    "command",
    ["scan sql", "scan --vars x", "scan --forget sql", "diff main", "migrate --mapping m.csv",
     "migrate --table lineage", "publish -o lineage.json", "store prune --before 1d --yes"],
)  # fmt: skip
def test_what_names_a_file_or_needs_a_checkout_is_not_sent(remote, command):
    result = remote("ada", *command.split())
    assert (result.status, "cannot be done through the server" in " ".join(result.err.split())) == (
        2,
        True,
    )


def test_a_server_that_is_not_there_or_is_not_lineal_is_named(lineal, tmp_path, monkeypatch):
    monkeypatch.setenv("LINEAL_TOKEN", "lineal_tk_private")
    with web(lambda _: (302, None, {"Location": "https://login.example.com/x"})) as other:
        for url, said in {
            f"http://127.0.0.1:{free_port()}": "No answer from",
            other.url: "It points to https://login.example.com.",
            "lineal.example.com": "not a plain http",
            "http://me:private@127.0.0.1": "not a plain http",
        }.items():
            result = lineal(tmp_path, "--server", url, "ls", "--json")
            assert (result.status, said in json.dumps(result.json)) == (2, True)
            assert "private" not in result.out + result.err
