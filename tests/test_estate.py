"""The questions of docs/estate.md, asked as they are written there."""

import os
import re
import shlex
import shutil
from datetime import timedelta
from pathlib import Path

import pytest
from aws_account import aws_account
from hop_runs import HopRun
from lineage import BASE
from projects import REPOSITORY
from repositories import Repository

POSTS, LINK = "mattermost/get_mattermost_posts.hpl", "mattermost_jira_relations.hpl"
DAY = 1440


@pytest.mark.skipif("LINEAL_SAMPLES" not in os.environ, reason="LINEAL_SAMPLES is not set")
def test_each_question_has_its_answer(folder, lineal):
    sample = Path(os.environ["LINEAL_SAMPLES"], "hop", "community-graph")
    shutil.copytree(sample, folder.root, dirs_exist_ok=True, copy_function=shutil.copyfile)
    repo = Repository(folder.root)
    repo.commit("Start")
    commits = {}
    edits = [
        (POSTS, "dev2", 600),
        ("utils/set_env_vars.hpl", "dev3", 700),
        (POSTS, "dev4", DAY + 600),
    ]
    for file, by, minute in edits:
        folder.edit(file, "<notepads>", "<notepads> ")
        commits[by] = repo.commit(f"Edit {file}", by, minute)
    runs = [
        HopRun(POSTS, BASE + timedelta(days=day, hours=6), address="10.0.1.7") for day in range(3)
    ]
    for run in runs:
        run.write_record(folder.root / "executions")
    blocks = re.findall(r"```sh\n(.*?)```", (REPOSITORY / "docs/estate.md").read_text(), re.S)
    lines = iter("".join(blocks).splitlines())

    def ask(line=None, **words):
        typed = line or next(lines)
        for old, new in words.items():
            typed = typed.replace(old, new)
        result = lineal(folder, *shlex.split(typed)[1:], "--json")
        assert result.status == 0, result.err
        return result.json

    with aws_account() as aws:
        graph, worker = (
            aws.instance("10.0.0.5", "eu-west-1a"),
            aws.instance("10.0.1.7", "eu-west-1b"),
        )
        aws.record("graph.example.com", "10.0.0.5")
        ask(), ask()

    query = next(lines)

    def pipelines(place):
        return {name for (name,) in ask(query.replace("eu-west-1a", place))["rows"]}

    connected = {
        file.relative_to(sample).as_posix()
        for file in sample.rglob("*.hpl")
        if re.search("<connection>lineage-graph<", file.read_text())
    }
    assert pipelines(graph.id) == pipelines("eu-west-1a") == pipelines("eu-west-1") == connected
    assert pipelines(worker.id) == pipelines("eu-west-1b") == {POSTS}

    writers = {edge["source"] for edge in ask()["edges"] if edge["kind"] == "writes"}
    assert writers == {LINK, f"{LINK}#:POST_HAS_ISSUE"}

    hops = [
        (hop["target"], hop["target_column"])
        for hop in ask()["hops"]
        if hop["file"].endswith(".hpl")
    ]
    assert [hop for hop in hops if hop[0].lower().startswith("post")] == [
        ("POST", "message"),
        ("Post", "message"),
        ("POST_HAS_ISSUE", None),
    ]

    load = ask()["load"]
    assert (load["run"]["id"], load["commit"]["hash"]) == (runs[1].id, commits["dev2"])
    applied = ask(COMMIT=commits["dev4"][:8])["entries"]
    assert [entry["run"]["id"] for entry in applied if entry["run"]] == [runs[2].id]

    people = ask(INSTANCE=graph.id)["people"]
    assert {one["name"] for one in people if "developer" in one["roles"]} == {
        "dev1",
        "dev2",
        "dev4",
    }
    assert next(lines, None) is None
