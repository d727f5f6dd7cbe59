"""Keep a workspace that this version wrote, which every later one must open.

.venv/bin/python scripts/keep_release.py, once for each release that changes a stored format.
"""

import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from importlib.metadata import version
from pathlib import Path

import duckdb

from lineal import Workspace

REPOSITORY = Path(__file__).parents[1]
sys.path.insert(0, str(REPOSITORY / "tests"))

import lineage  # noqa: E402
import servers  # noqa: E402
from repositories import Repository  # noqa: E402

KEPT = REPOSITORY / "tests" / "releases" / version("lineal")
TABLES = """
    create schema raw;
    create table raw.orders as
    select range as id, range % 7 as customer, 10 + range as amount from range(60);
    create table raw.stock as select range as item, 5 as units from range(9);
    create table raw.rates as select 1 as rate;
"""
FILES = {
    "sql/totals.sql": "create or replace table totals as\n"
    "select customer, sum(amount) as total from raw.orders where amount > 0 group by customer;\n",
    "sql/levels.sql": "create or replace table levels as select item, units from raw.stock;\n",
    "sql/prices.sql": "create or replace table prices as select rate * 2 price from raw.rates;\n",
    "report.py": "# Databricks notebook source\n"
    "spark.table('totals').write.saveAsTable('out.report')\n",
    "usage.csv": "report,user,place,time\nweekly,sales@example.com,Oslo,2026-03-14 09:00\n",
    "CODEOWNERS": "sql/ analytics@example.com\n",
    "events.jsonl": lineage.lines(
        lineage.event(
            "load",
            "1",
            kind,
            minute,
            ["crm.leads"],
            [lineage.dataset("crm.won", schema=lineage.schema("id"))],
        )
        for minute, kind in enumerate(("START", "COMPLETE"))
    ),
    "lineal.toml": """[warehouse]
url = "duckdb:///shop.duckdb"

[assets."raw.orders"]
owner = "ingest@example.com"
tags = ["pii"]
checks = ["select * from raw.orders where amount < 0"]

[assets."raw.rates"]
manual = "Ask the bank for the rates."

[assets.weekly]
kind = "dashboard"
needs = ["totals"]
""",
}
QUESTIONS = (
    "export",
    "ls",
    "show totals",
    "show crm.won",
    "impact raw.orders",
    "trace totals.total",
    "path raw.orders weekly",
    "history raw.orders",
    "history totals",
    "audit --tag pii",
    "migrate",
    "summary",
    "snapshots",
    "plans",
    "runs",
    "token list",
    "log",
    "log --verify",
)


def use(root):
    """Leaves runs that are finished, a run that waits, and a plan that is only approved."""

    def change(sql):
        with duckdb.connect(root / "shop.duckdb") as connection:
            connection.execute(sql)

    def run(plan):
        workspace.approve(plan)
        return workspace.run(plan)

    for name, text in FILES.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text)
    Repository(root).commit("Add the shop")
    change(TABLES + "".join(text for name, text in FILES.items() if name.endswith(".sql")))
    with Workspace(root) as workspace:
        workspace.scan()
        token = workspace.create_token("scheduler", "operator")[0]
        workspace.snapshot("totals", "levels")
        finished = [run(workspace.drill("raw.orders")), run(workspace.fuzz(max_faults=3))]
        change("update raw.orders set amount = -amount where id < 5")
        finished.append(run(workspace.recover("raw.orders")))
        assert {one.status for one in finished} == {"succeeded"}
        change("drop table raw.rates; drop table raw.stock")
        waiting = run(workspace.recover("raw.rates"))
        assert waiting.status == "waiting"
        workspace.approve(approved := workspace.recover("raw.stock"))
        questions = [f"plans {one.id}" for one in workspace.plans()]
        questions += (f"verify {one.id}" for one in workspace.runs())
    ids = {"restored": finished[2].id, "campaign": finished[1].id, "drill": finished[0].id}
    # The token opens nothing but this store. Its prefix would alarm a scanner of secrets.
    ids |= {"waiting": waiting.plan, "approved": approved.id, "token": token.rpartition("_")[2]}
    return ids, questions


def answer(root, question):
    words = [sys.executable, "-m", "lineal", "-C", root, *question.split(), "--json"]
    out = subprocess.run(words, check=True, capture_output=True, text=True).stdout
    return json.loads(out.replace(str(root), "ROOT"))


def dump_on_postgres(root):
    with servers.postgres() as server, server.database() as url, Workspace(root) as workspace:
        workspace.copy_store(url)
        words = ["pg_dump", "--inserts", "--no-owner", "--schema=lineal", url]
        lines = subprocess.run(words, check=True, capture_output=True, text=True).stdout.split("\n")
    (root / "store.sql").write_text("\n".join(one for one in lines if not one.startswith("\\")))


def anonymous(member):
    is_scratch = Path(member.name).name in (".git", "cache", "locks")
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return None if is_scratch else member


if __name__ == "__main__":
    if Path(f"{KEPT}.json").exists():
        sys.exit(f"{KEPT}.json is there already. Raise the version first.")
    with tempfile.TemporaryDirectory() as temporary:
        (root := Path(temporary).resolve() / "shop").mkdir()
        ids, questions = use(root)
        shutil.rmtree(root / ".git")
        answers = {question: answer(root, question) for question in (*QUESTIONS, *questions)}
        dump_on_postgres(root)
        with tarfile.open(f"{KEPT}.tar.xz", "w:xz") as archive:
            archive.add(root, "shop", filter=anonymous)
        # What a run prints can be known only by making one, and that is left out of the archive.
        ids["run"] = answer(root, f"run {ids['approved']}")
    Path(f"{KEPT}.json").write_text(json.dumps({**ids, "answers": answers}, indent=1) + "\n")
