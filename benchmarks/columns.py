"""Column lineage beside other tools, and whole scans.

LINEAL_SQLGLOT names a checkout of sqlglot, whose tests have the TPC-H and TPC-DS queries.
"""

import ast
import itertools
import json
import logging
import os
import random
import re
import statistics
import subprocess
import sys
import tomllib
from contextlib import ExitStack
from pathlib import Path

import sqlglot
from sqlglot import exp
from timing import Command, Row, UnavailableError, compare, forget, lineal, median, peak_of, python

HERE = Path(__file__).parent
CASES = HERE.parent / "tests" / "sql"
# Each function in tools.py, what the table calls it, and the package that it needs of its own.
TOOLS = {
    "parse_alone": ("sqlglot, parsing alone", None),
    "lineal": ("Lineal", None),
    "sqlglot_lineage": ("`sqlglot.lineage`", None),
    "polyglot_sql": ("polyglot-sql", "polyglot-sql"),
    "datahub": ("DataHub", "acryl-datahub[sql-parser]"),
    "sqllineage": ("sqllineage", "sqllineage"),
    "openlineage_sql": ("openlineage-sql, which takes no schema", "openlineage-sql"),
}
PARSE = """
import pathlib, sqlglot
for path in pathlib.Path().glob("*.sql"):
    sqlglot.parse(path.read_text())
"""
LINEAGE = """
import json, sys
sys.path.insert(0, sys.argv[1])
import tools
for job in json.load(open(sys.argv[2])):
    tools.sqlglot_lineage(job)()
"""


def tpc(name):
    """A job for each query of `h` or `ds`."""
    if "LINEAL_SQLGLOT" not in os.environ:
        raise UnavailableError("name a checkout of tobymao/sqlglot with LINEAL_SQLGLOT")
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
    return first, own


def started(tool, stack):
    """A function that puts jobs to the tool. Environments are kept in `benchmarks/.peers`."""
    program, package = Path(sys.executable), TOOLS[tool][1]
    if package:
        program = HERE / ".peers" / tool / "bin" / "python"
        if not program.exists():
            Command(sys.executable, "-m", "venv", program.parent.parent)()
            Command(program, "-m", "pip", "install", package)()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    environment = {**os.environ, "DATAHUB_TELEMETRY_ENABLED": "false"}
    process = subprocess.Popen(
        [program, "-P", HERE / "tools.py", tool], text=True, env=environment, **pipes
    )
    stack.enter_context(process)

    def ask(jobs):
        print(json.dumps(jobs), file=process.stdin, flush=True)
        return json.loads(process.stdout.readline())

    return ask, process.pid


def scored(ask, cases):
    """How many are exact, and the precision and recall of all."""
    jobs, rights = zip(*cases, strict=True)
    pairs = list(zip(map(edges, ask(jobs)["results"]), rights, strict=True))
    hits = sum(len(found & right) for found, right in pairs)
    precision, recall = (hits / sum(map(len, side)) for side in zip(*pairs, strict=True))
    return str(sum(found == right for found, right in pairs)), f"{precision:.2f}, {recall:.2f}"


def accuracy(folder):
    logging.disable()
    jobs, (given, own) = tpc("ds"), labelled_sets()
    exact = (f"exact, of {len(cases)}" for cases in (given, own))
    yield "tool", *exact, "precision, recall", f"{len(jobs)} queries", "memory", "ratio to parsing"
    with ExitStack() as stack:
        running = {tool: started(tool, stack) for tool in TOOLS}
        seconds = {tool: [] for tool in TOOLS}
        for _ in range(21):
            for tool, (ask, _) in running.items():
                if sum(seconds[tool]) < 5:
                    seconds[tool].append(ask(jobs)["seconds"])
        base = statistics.median(seconds["parse_alone"])
        for tool, (ask, pid) in running.items():
            time, memory = statistics.median(seconds[tool]), f"{peak_of(pid):.0f} MB"
            marks = (
                ("",) * 3 if tool == "parse_alone" else (scored(ask, given)[0], *scored(ask, own))
            )
            yield TOOLS[tool][0], *marks, f"{time:.2f} s", memory, f"{time / base:.3g}"


def write_jobs(folder, jobs):
    folder.mkdir()
    tables = (
        f"create table {table} ({', '.join(map(' '.join, columns.items()))});"
        for table, columns in jobs[0]["schema"].items()
    )
    (folder / "schema.sql").write_text("\n".join(tables))
    for n, job in enumerate(jobs):
        (folder / f"q{n}.sql").write_text(re.sub(r"q\d+", f"q{n}", job["sql"], count=1))


def tpc_ds(folder, count):
    jobs = list(itertools.islice(itertools.cycle(tpc("ds")), count))
    write_jobs(root := folder / "queries", jobs)
    (folder / "jobs.json").write_text(json.dumps(jobs))
    scan = lineal("scan", "--json", cwd=root)
    peer = "`sqlglot.lineage`", python(LINEAGE, HERE, folder / "jobs.json")
    yield from compare(peer, {"`lineal scan`": scan}, forget(root))
    assert json.loads(scan.out)["findings"] == []


def write_models(folder, count):
    """Each model joins two earlier ones, and has twelve columns."""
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


def sql(folder, count):
    write_models(folder, count)
    scan, edited = lineal("scan", cwd=folder), folder / "m30.sql"
    peer = "`sqlglot.parse`", python(PARSE, cwd=folder)
    (first,) = compare(peer, {"`lineal scan`": scan}, forget(folder))
    costs = []
    for n in range(3):
        # A new column, so that the models which read this one are resolved again too.
        edited.write_text(edited.read_text().replace("select a.id,", f"select a.id, 1 as n{n},"))
        costs.append(scan())
    return first, Row("again, after one edit", median(costs), "the first scan", first.cost)
