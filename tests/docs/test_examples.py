"""The manual's commands and code, run as they are written."""

import gzip
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import hop_files
import lineage
import pytest
import yaml
from manual import DOCS, PAGES, blocks, commands
from projects import REPOSITORY, Folder
from repositories import Repository

from lineal.demo import Demo

README, LAKEHOUSE = PAGES[0], REPOSITORY / "examples" / "lakehouse"
ON_THE_DEMO = "access audit changes cypher events exports fuzz git orchestrators recovery snapshots store".split()
# Other tests run these pages.
RUN_ELSEWHERE = "estate.md migration.md server.md".split()
# These pages' commands name a server of the reader's, so the tests of each use an address of their own.
ON_A_SERVER = "databricks.md datahub.md datahub-writes.md deployment.md temporal.md".split()
# A server runs until it is stopped, and a copy needs another store.
NOT_RUN = ("lineal serve", "lineal store copy", "lineal demo")


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    return Demo.at(tmp_path_factory.mktemp("docs") / "shop", seed=1).folder


@pytest.fixture
def shop(made, tmp_path):
    with Folder(shutil.copytree(made, tmp_path / "shop")) as folder:
        Repository(folder.root).commit("Add the shop")
        yield folder


def test_no_page_of_commands_is_left_out():
    run = {f"{page}.md" for page in (*ON_THE_DEMO, "hop", "notebooks", "columns")}
    having = {page.name for page in DOCS.glob("*.md") if commands(page)}
    assert having == run | {*RUN_ELSEWHERE, *ON_A_SERVER}


def run_page(folder, page, lineal):
    def newest(listed):
        return next((one.id for one in listed), "")

    for line in commands(page):
        if not line.startswith(NOT_RUN):
            workspace = folder.workspace
            known = {"PLAN": newest(workspace.plans()), "RUN": newest(workspace.runs())}
            known["20260301-020000"] = newest(workspace.snapshots())
            known["2026-03-01 14:30"] = "2999-03-01 14:30"
            words = [known.get(word, word) for word in shlex.split(line, comments=True)[1:]]
            # With no terminal to ask at, this is the answer.
            is_asked = words[0] in ("recover", "drill", "fuzz") or words[:2] == ["store", "prune"]
            yes = ["--yes"] * (is_asked and "--plan-only" not in words)
            result = lineal(folder, *(word for word in words if word[0] != ">"), *yes)
            assert result.status == 0, (line, result.out, result.err)


@pytest.mark.parametrize(
    "page", [pytest.param(one, marks=[pytest.mark.slow] * (one == "fuzz")) for one in ON_THE_DEMO]
)
def test_its_commands_run_on_the_demo(shop, lineal, page):
    shop.edit("lineal.toml", 'owner = "crm@example.com"', 'tags = ["pii"]')
    shop.write({"question.cypher": "MATCH (a:Asset) RETURN count(a)", "dags/.keep": ""})
    Repository(shop.root).git("update-ref", "refs/remotes/origin/main", "HEAD")
    if page == "events":
        event = lineage.event(
            "load", "1", writes=[lineage.dataset("raw.orders", "duckdb://warehouse.duckdb")]
        )
        feed = shop.workspace.export_as("parquet")
        shop.write(
            {
                "events.jsonl.gz": gzip.compress(lineage.lines([event]).encode()),
                "feed.parquet": feed,
            }
        )
    if page in ("snapshots", "access", "orchestrators", "audit"):
        shop.workspace.snapshot()
    run_page(shop, f"{page}.md", lineal)


def test_the_commands_for_notebooks_run(folder, lineal):
    shutil.copytree(LAKEHOUSE, folder.root / "examples" / "lakehouse")
    shutil.copytree(LAKEHOUSE / "notebooks", folder.root / "notebooks")
    run_page(folder, "notebooks.md", lineal)


def test_the_commands_for_hop_run(folder, lineal):
    read = hop_files.query("select price * units as total from lines")
    folder.write(hop_files.rdbms(hostname="${DB_HOST}"))
    folder.write(
        {
            "load_orders.hpl": hop_files.pipeline(read, hop_files.insert("orders")),
            "prod-config.json": hop_files.variables(DB_HOST="prod.example.com"),
        }
    )
    run_page(folder, "hop.md", lineal)


def assert_shows(folder, transcript, lineal):
    """`...` stands for any lines. Ids, times and ages differ from run to run."""
    for line, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", transcript, re.M):
        results = [lineal(folder, *shlex.split(part)[1:]) for part in line.split(" && ")]
        assert {result.status for result in results} == {0}, line
        printed = _steady(results[-1].out + results[-1].err)
        for part in _steady(shown).split("...\n"):
            assert part.strip("\n") in printed, (line, part)


def _steady(text):
    return re.sub(
        r"\b[0-9a-f]{12,16}\b|\d{8}-[\d-]+|\d+\.\ds\b|\d+ seconds?|[\d-]{10} [\d:]{8}", "#", text
    )


def test_the_readme_shows_what_is_printed(tmp_path, lineal):
    (demo := Demo.at(tmp_path / "shop", seed=1)).damage()
    *on_the_demo, migration = blocks(README, "text")
    assert_shows(demo.folder, "".join(on_the_demo), lineal)
    assert_shows(shutil.copytree(LAKEHOUSE, tmp_path / "lakehouse"), migration, lineal)


def test_the_page_on_columns_shows_what_is_printed(shop, lineal):
    assert_shows(shop, blocks("columns.md", "text")[0], lineal)


def test_the_configuration_and_the_python_run(shop, monkeypatch):
    monkeypatch.chdir(shop.root)
    shop.write({"lineal.toml": blocks("configuration.md", "toml")[0]})
    names = {}
    exec(blocks("python.md", "python")[0], names)
    assert "amount_cents x100" in names["missed"]
    assert "weekly_report" in [step.asset for step in names["run"].steps]


def test_a_source_and_an_action_are_added_as_the_page_says(folder, tmp_path, monkeypatch):
    points, settings = blocks("extending.md", "toml")
    folder.write(
        {
            "../site/our_lineal.py": "\n".join(blocks("extending.md", "python")),
            "../site/ours-1.dist-info/METADATA": "Name: ours\nVersion: 1",
            "../site/ours-1.dist-info/entry_points.txt": points.replace(
                "project.entry-points.", ""
            ).replace('"', ""),
            "lineal.toml": settings,
            "crm.copies": "crm.accounts -> raw.accounts\r\n\r\nnonsense\r\n".encode("utf-16"),
        }
    )
    monkeypatch.syspath_prepend(tmp_path / "site")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=os.pathsep)
    folder.sql("create schema raw; create table raw.accounts as select 1 as id")
    (finding,) = folder.workspace.scan().findings
    assert str(finding.origin) == "crm.copies:3"
    assert folder.feeds() == {("crm.accounts", "raw.accounts"), ("raw.accounts", "search_index")}
    assert folder.recover("search_index").status == "succeeded"
    assert (folder.root / "accounts.idx").read_text().startswith("search_index was indexed under")


def test_the_workflow_reports_what_a_pull_request_breaks_and_its_score(shop, tmp_path):
    text = (REPOSITORY / "examples" / "github-actions" / "lineal.yml").read_text()
    steps = {step.get("id"): step for step in yaml.safe_load(text)["jobs"]["check"]["steps"]}
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    summary = tmp_path / "summary.md"
    env = os.environ | {"PATH": path, "GITHUB_STEP_SUMMARY": str(summary), "BASE": "main"}

    def run(step, **own):
        words = ["bash", "-e", "-c", steps[step]["run"]]
        return subprocess.run(words, cwd=shop.root, env=env | own).returncode

    assert run("fuzz", MIN_SCORE="99") == 1
    assert "43%" in summary.read_text()
    Repository(shop.root).git("update-ref", "refs/remotes/origin/main", "HEAD")
    assert run("diff") == 0
    shop.edit("sql/staging/stg_orders.sql", "as amount", "as total")
    assert run("diff") == 1
    assert "customer_revenue" in summary.read_text().rpartition("breaks")[2]
