"""The command line's contract: JSON, exit statuses and messages."""

import json
import os
import pty
import subprocess
import sys

import pytest
from projects import WAREHOUSE

SQL = """
create or replace table mart.orders as select * from raw.orders;
create or replace table mart.revenue as select sum(n) as n from mart.orders;
"""


@pytest.fixture
def small(folder, lineal):
    folder.write(
        {
            "lineal.toml": WAREHOUSE + '[assets.revenue]\nowner = "finance@example.com"',
            "build.sql": SQL,
            "report.sql": "select * from mart.revenue",
        }
    )
    folder.sql(
        "create schema raw; create schema mart; create table raw.orders as select 1 as n;" + SQL
    )
    assert lineal(folder, "scan").status == 0
    return folder


def test_impact_and_trace_give_names_depths_and_owners(small, lineal):
    def listed(*words):
        assets = lineal(small, *words, "--json").json["assets"]
        return [(a["name"], a["kind"], a["depth"], a["owners"], a["columns"]) for a in assets]

    assert listed("impact", "RAW.Orders") == [
        ("mart.orders", "table", 1, [], []),
        ("mart.revenue", "table", 2, ["finance@example.com"], []),
        ("report.sql", "sql_file", 3, [], []),
    ]
    assert listed("trace", "revenue", "--depth", "1") == [("mart.orders", "table", 1, [], [])]


def test_impact_is_a_tree_with_owners(small, lineal):
    assert lineal(small, "impact", "raw.orders", "--depth", "2").out.splitlines()[:6] == [
        "2 assets are downstream of raw.orders.",
        "",
        "raw.orders  table",
        "└─ mart.orders  table",
        "   └─ mart.revenue  table  finance@example.com",
        "There is more beyond this depth.",
    ]


def test_ls_show_and_path(small, lineal):
    assert [a["name"] for a in lineal(small, "ls", "mart.*", "--json").json["assets"]] == [
        "mart.orders",
        "mart.revenue",
    ]
    shown = lineal(small, "show", "revenue", "--json").json
    assert (shown["upstream"], shown["file"], shown["line"]) == (["mart.orders"], "build.sql", 3)
    assert lineal(small, "show", shown["id"], "--json").json == shown
    assert lineal(small, "path", "raw.orders", "revenue", "--json").json["path"] == [
        "raw.orders",
        "mart.orders",
        "mart.revenue",
    ]
    assert lineal(small, "path", "revenue", "raw.orders").status == 1


def test_an_export_is_the_same_bytes_from_another_folder(small, lineal, tmp_path):
    first = lineal(small, "export", "--format", "json")
    graph = first.json
    ids = {asset["id"] for asset in graph["assets"]}
    assert {edge["via"] for edge in graph["edges"] if edge["kind"] == "feeds"} == {"file:build.sql"}
    assert all({edge["source"], edge["target"]} <= ids for edge in graph["edges"])
    ends = [(e["source_column"], e["target_column"], e["kind"]) for e in graph["column_edges"]]
    assert ends == [("n", "n", "direct"), ("n", None, "indirect"), ("n", "n", "direct")]
    assert graph["findings"] == []
    moved = small.root.rename(tmp_path / "moved")
    (moved / ".lineal").rename(tmp_path / "old")
    lineal(moved, "scan")
    lineal(moved, "export", "-o", "graph.json")
    assert (moved / "graph.json").read_text() == first.out


def test_a_plan_is_saved_approved_run_and_listed(small, lineal):
    small.sql("drop table mart.orders")
    planned = lineal(small, "recover", "mart.orders", "--json")
    assert [(s["asset"], s["action"], s["wave"], s["needs"]) for s in planned.json["steps"]] == [
        ("mart.orders", "sql", 1, ["raw.orders"]),
        ("mart.revenue", "sql", 2, ["mart.orders"]),
    ]
    plan = planned.json["plan"]
    assert (planned.status, lineal(small, "run", plan).status) == (0, 3)
    assert "select * from raw.orders" in lineal(small, "plans", plan).out
    assert lineal(small, "approve", plan).status == 0
    run = lineal(small, "run", plan, "--jobs", "2", "--json")
    assert (run.status, run.json["plan"], run.json["status"]) == (0, plan, "succeeded")
    assert [(s["status"], s["attempts"]) for s in run.json["steps"]] == [("verified", 1)] * 2
    assert "verified  mart.revenue" in run.err
    assert [(p["plan"], p["status"]) for p in lineal(small, "plans", "--json").json["plans"]] == [
        (plan, "succeeded")
    ]
    assert run.json["run"] in lineal(small, "runs").out
    assert lineal(small, "verify", run.json["run"]).status == 0


def test_a_run_that_waits_or_fails_exits_1_and_says_what_to_type(small, lineal):
    waiting = lineal(small, "recover", "raw.orders", "--yes")
    assert (waiting.status, waiting.out.rstrip().endswith("--done raw.orders")) == (1, True)
    small.sql("delete from raw.orders")
    failed = lineal(small, "recover", "mart.orders", "--yes", "--json")
    assert (failed.status, failed.json["status"]) == (1, "failed")


@pytest.mark.parametrize(("answer", "status"), [("y", 0), ("", 3)])
def test_a_terminal_is_asked(small, answer, status):
    small.sql("drop table mart.revenue")
    ours, theirs = pty.openpty()
    os.write(ours, f"{answer}\n".encode())
    command = [sys.executable, "-m", "lineal", "recover", "revenue"]
    done = subprocess.run(command, cwd=small.root, stdin=theirs, capture_output=True, text=True)
    os.close(ours)
    os.close(theirs)
    assert (done.returncode, "Approve and run plan" in done.stderr) == (status, True)
    assert ("mart.revenue" in small.contents()) == (answer == "y")


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["impact", "orders"], ["ambiguous", "mart.orders", "raw.orders"]),
        (["impact", "revenu"], ["No asset is called revenu", "mart.revenue"]),
        (["recover", "raw.ordres"], ["raw.orders"]),
        (["recover", "build.sql"], ["is code"]),
        (["recover", "revenue", "--skip-check", "not emtpy"], ["Did you mean not empty"]),
        (["show", "revenue.total"], ["has no column total"]),
        (["run", "abc"], ["no plan abc"]),
        (["verify", "abc"], ["no run abc"]),
        (["scan", "nowhere"], ["does not exist"]),
        (["scan", "--type", "cobol"], ["dbt, git"]),
        (["scan", "--vars", "{api_key: abc}"], ["credential"]),
        (["export", "--format", "xml"], ["--format json"]),
        (["export", "-o", "no/such/folder.json"], ["folder.json"]),
        (["impact"], ["ASSET", "--help"]),
        (["impact", "revenue", "--depth", "x"], ["--depth"]),
        (["imapct"], ["impact"]),
    ],
)
def test_wrong_input_exits_2_with_a_message_and_one_json_document(small, lineal, words, said):
    before = small.workspace.export()
    result = lineal(small, *words, "--json")
    assert (result.status, result.json["error"]["status"]) == (2, 2)
    assert [text for text in said if text not in " ".join(result.err.split())] == []
    assert small.workspace.export() == before


@pytest.mark.parametrize("words", [["scan"], ["impact", "x"], ["recover"]])
@pytest.mark.own_store  # A shared store is made at once, with a folder for its state.
def test_a_folder_with_no_project_says_so_and_is_left_alone(folder, lineal, words):
    result = lineal(folder, *words)
    assert (result.status, "lineal scan" in result.err) == (2, True)
    assert list(folder.root.iterdir()) == []


def test_a_scan_with_findings_exits_0_and_names_their_files(folder, lineal):
    folder.write({"bad.sql": "\nselect from from (("})
    result = lineal(folder, "scan")
    assert (result.status, "bad.sql:2" in result.out) == (0, True)
    assert (folder.root / ".lineal/.gitignore").read_text() == "*\n"


def test_names_reach_the_terminal_as_text(folder, lineal):
    folder.write({"a.sql": 'create table "[bold]\x1b[2J\nx" as from r'})
    lineal(folder, "scan")
    assert r"└─ [bold]\x1b[2J\nx  table" in lineal(folder, "impact", "r").out


@pytest.mark.parametrize(
    "words", [["--help"], ["impact", "raw.orders"], ["trace", "revenue", "--json"]]
)
def test_help_and_questions_load_no_heavy_library(small, words):
    code = (
        "import json, sys; from lineal.cli.app import invoke; assert invoke(sys.argv[1:]) == 0;"
        "print(json.dumps(list(sys.modules)))"
    )
    output = subprocess.check_output([sys.executable, "-c", code, *words], cwd=small.root)
    loaded = set(json.loads(output.splitlines()[-1]))
    assert loaded & {"duckdb", "sqlglot", "pydantic", "jinja2", "yaml"} == set()
