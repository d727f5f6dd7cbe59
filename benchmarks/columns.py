"""Column lineage beside other tools, and whole scans.

LINEAL_SQLGLOT names a checkout of sqlglot, whose tests have the TPC-H and TPC-DS queries.
"""

import ast
import json
import logging
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tomllib
from contextlib import ExitStack
from pathlib import Path

import sqlglot
import tools
from sqlglot import exp
from timing import LINEAL, command, compare, measured, show_growth

from lineal import Workspace

HERE = Path(__file__).parent
CASES = HERE.parent / "tests" / "sql"
# Each function in tools.py, and the package that it needs in an environment of its own.
TOOLS = {
    "parse_alone": None,
    "lineal": None,
    "sqlglot_lineage": None,
    "polyglot_sql": "polyglot-sql",
    "sqllineage": "sqllineage",
    "openlineage_sql": "openlineage-sql",
    "datahub": "acryl-datahub[sql-parser]",
}


def tpc(name):
    """A job for each query of `h` or `ds`."""
    if "LINEAL_SQLGLOT" not in os.environ:
        sys.exit("Name a checkout of github.com/tobymao/sqlglot with LINEAL_SQLGLOT.")
    tests = Path(os.environ["LINEAL_SQLGLOT"]) / "tests"
    schema = next(
        ast.literal_eval(node.value)
        for node in ast.parse((tests / "helpers.py").read_text()).body
        if isinstance(node, ast.Assign) and node.targets[0].id == f"TPC{name.upper()}_SCHEMA"
    )
    text = (tests / "fixtures" / "optimizer" / f"tpc-{name}" / f"tpc-{name}.sql").read_text()
    # Each query is followed by what sqlglot's optimizer makes of it.
    queries = re.sub(r"(?m)^(--|#).*", "", text).split(";")[:-1:2]
    return [
        {"dialect": "duckdb", "sql": f"create table q{n} as {query.strip()}", "schema": schema}
        for n, query in enumerate(queries)
    ]


def labelled(dialect, sql, direct):
    """A job with its right answer, if the case is one statement that fills one table."""
    try:
        trees = sqlglot.parse(sql, dialect)
    except sqlglot.errors.SqlglotError:
        return []
    # The tools are given a table's columns, which these would only list in part.
    if any(tree and tree.find(exp.LikeProperty, exp.PartitionedByProperty) for tree in trees):
        return []
    schema, others = {}, []
    for tree, text in zip(trees, sql.split(";"), strict=False):
        if isinstance(tree, exp.Create) and tree.find(exp.ColumnDef) and not tree.expression:
            columns = {
                c.name: c.kind.sql(dialect)
                for c in tree.find_all(exp.ColumnDef)
                if c.parent is tree.this
            }
            schema[exp.table_name(tree.this.this)] = columns
        elif text.strip():
            others.append((tree, text))
    targets = {name.split(".")[-2] for name in direct}
    if (
        len(others) != 1
        or len(targets) != 1
        or not isinstance(others[0][0], (exp.Create, exp.Insert))
    ):
        return []
    right = {
        (name.rpartition(".")[2], tail(s)) for name, sources in direct.items() for s in sources
    }
    return [({"dialect": dialect, "sql": others[0][1], "schema": schema}, right)]


def tail(source):
    return ".".join(re.sub(r'["`\[\]]', "", source.lower()).split(".")[-2:])


def edges(result):
    return {(name.lower(), tail(s)) for name, sources in (result or {}).items() for s in sources}


def labelled_sets():
    lines = map(json.loads, (CASES / "lineage.jsonl").read_text().splitlines())
    first = [
        job for case in lines for job in labelled(case["dialect"], case["sql"], case["columns"])
    ]
    schema, own = (CASES / "columns" / "schema.sql").read_text(), []
    for file in ("queries.toml", "statements.toml"):
        for case in tomllib.loads((CASES / "columns" / file).read_text()).values():
            listed = (re.split(r" (?=\S+\.)", line) for line in case.get("direct", ()))
            direct = {target: sources for target, *sources in listed}
            own += labelled(case["dialects"][0], schema + case["sql"], direct)
    return {"lineage.jsonl": first, "columns/*.toml": own}


def started(tool, stack):
    """A function that puts jobs to the tool. Environments are kept in `benchmarks/.peers`."""
    python = Path(sys.executable)
    if TOOLS[tool]:
        python = HERE / ".peers" / tool / "bin" / "python"
        if not python.exists():
            command(sys.executable, "-m", "venv", python.parent.parent)()
            command(python, "-m", "pip", "install", TOOLS[tool])()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    environment = {**os.environ, "DATAHUB_TELEMETRY_ENABLED": "false"}
    process = subprocess.Popen(
        [python, HERE / "tools.py", tool], text=True, env=environment, **pipes
    )
    stack.enter_context(process)

    def ask(jobs):
        print(json.dumps(jobs), file=process.stdin, flush=True)
        return json.loads(process.stdout.readline())

    return ask


def peers(folder):
    logging.disable()
    with ExitStack() as stack:
        ask = {tool: started(tool, stack) for tool in TOOLS}
        for name, cases in labelled_sets().items():
            print(f"  {len(cases)} statements of {name}: exact, precision, recall, time")
            jobs, rights = zip(*cases, strict=True)
            for tool in list(TOOLS)[1:]:
                found = [edges(result) for result in ask[tool](jobs)["results"]]
                pairs = list(zip(found, rights, strict=True))
                hits, exact = sum(len(a & b) for a, b in pairs), sum(a == b for a, b in pairs)
                precision, recall = hits / sum(map(len, found)), hits / sum(map(len, rights))
                seconds = ask[tool](jobs)["seconds"]
                print(f"    {tool:<18} {exact:4} {precision:6.2f} {recall:6.2f} {seconds:8.3f} s")
        jobs, seconds, results = tpc("ds"), {tool: [] for tool in TOOLS}, {}
        for round in range(21):
            for tool in TOOLS:
                if round < 3 or min(seconds[tool]) < 1:
                    answer = ask[tool](jobs)
                    results[tool] = answer["results"]
                    seconds[tool].append(answer["seconds"])
        print(f"  {len(jobs)} TPC-DS queries: answered, time, ratio to parsing")
        for tool, times in seconds.items():
            ratio = statistics.median(
                a / b for a, b in zip(times, seconds["parse_alone"], strict=False)
            )
            answered = sum(result is not None for result in results[tool])
            print(f"    {tool:<18} {answered:4} {statistics.median(times):8.3f} s {ratio:7.2f} x")


def write_jobs(folder, jobs):
    folder.mkdir()
    tables = (
        f"create table {table} ({', '.join(map(' '.join, columns.items()))});"
        for table, columns in jobs[0]["schema"].items()
    )
    (folder / "schema.sql").write_text("\n".join(tables))
    for n, job in enumerate(jobs):
        (folder / f"q{n}.sql").write_text(re.sub(r"q\d+", f"q{n}", job["sql"], count=1))


def scans(folder):
    for name in ("h", "ds"):
        write_jobs(folder / name, jobs := tpc(name))
        with Workspace(folder / name) as workspace:
            findings = workspace.scan().findings
        print(f"  TPC-{name.upper()}: {len(jobs)} queries, {len(findings)} findings")
    jobs = (jobs * 11)[:1000]
    write_jobs(folder / "many", jobs)
    runs = [tools.sqlglot_lineage(job) for job in jobs]
    peer = "sqlglot.lineage, 1,000 TPC-DS queries", lambda: [bool(run()) for run in runs]
    ours = "lineal scan", command(LINEAL, "scan", cwd=folder / "many")
    compare(peer, [ours], 7, lambda: shutil.rmtree(folder / "many" / ".lineal", ignore_errors=True))


def write_models(folder, count):
    """Each model joins two earlier ones, and has twelve columns."""
    folder.mkdir()
    pick, names = random.Random(0).randrange, [f"c{n}" for n in range(10)]
    columns = " int, ".join(["id", "total", *names])
    (folder / "raw.sql").write_text(
        "".join(f"create table s.m{n} ({columns} int);\n" for n in range(20))
    )
    for n in range(20, count + 20):
        (folder / f"m{n}.sql").write_text(
            f"create table s.m{n} as\n"
            f"with recent as (select id, sum(total) as total from s.m{pick(n)}\n"
            "                where c0 > 0 group by id)\n"
            f"select a.id, coalesce(b.total, 0) + a.total as total, {', '.join(names)}\n"
            f"from s.m{pick(n)} a left join recent b on a.id = b.id"
        )


def scanned(folder):
    """The seconds that a scan takes, and the most megabytes that one of its processes holds."""
    return measured(folder, LINEAL, "scan")[1:]


def scale(folder):
    small, large = folder / "small", folder / "large"
    write_models(small, 1_000)
    write_models(large, 10_000)
    edited = large / "m30.sql"
    taken = {"1,000 models": [], "10,000 models": [], "again, after one edit": []}
    for round in range(3):
        for estate in (small, large):
            shutil.rmtree(estate / ".lineal", ignore_errors=True)
        taken["1,000 models"].append(scanned(small))
        taken["10,000 models"].append(scanned(large))
        # A new column, so that the models which read this one are resolved again too.
        edited.write_text(
            edited.read_text().replace("select a.id,", f"select a.id, 1 as n{round},")
        )
        taken["again, after one edit"].append(scanned(large))
    show_growth(taken)
