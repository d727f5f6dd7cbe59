"""Plan and run recoveries, and take and restore backups."""

import json
import shutil

import duckdb
from timing import Command, compare, find_dbt, forget, lineal, python

from lineal import Workspace

PARSE = """
import pathlib, sqlglot
for path in pathlib.Path().glob("*.sql"):
    sqlglot.parse(path.read_text(), "duckdb")
"""


def dbt(folder, models):
    """A binary tree of tables, each with a test."""
    program = find_dbt()
    (folder / "models").mkdir()
    (folder / "dbt_project.yml").write_text("name: b\nprofile: b\nmodels: {+materialized: table}")
    (folder / "profiles.yml").write_text(
        "b: {target: t, outputs: {t: {type: duckdb, path: b.duckdb, threads: 4}}}"
    )
    tests = ["version: 2", "models:"]
    for n in range(models):
        rows = f"{{{{ ref('m{(n - 1) // 2}') }}}}" if n else "range(10000) as ids (id)"
        (folder / "models" / f"m{n}.sql").write_text(f"select id from {rows}")
        tests.append(f"  - {{name: m{n}, columns: [{{name: id, tests: [unique]}}]}}")
    (folder / "models" / "tests.yml").write_text("\n".join(tests))
    Command(program, "build", cwd=folder)()

    def afresh():
        forget(folder)()
        shutil.rmtree(folder / "target", ignore_errors=True)

    peer = "`dbt compile`", Command(program, "compile", cwd=folder)
    yield from compare(peer, {"`lineal scan`": lineal("scan", cwd=folder)}, afresh)

    def drop():
        with duckdb.connect(folder / "b.duckdb") as connection:
            connection.execute("drop table m0")

    peer = "`dbt build`", Command(program, "build", "-s", "m0+", cwd=folder)
    ours = {"`lineal recover --yes`": lineal("recover", "m0", "--yes", cwd=folder)}
    yield from compare(peer, ours, drop)


def planning(folder, tables):
    """An estate, 100 tables wide, that has lost the one raw table that all of it comes from."""
    statements, checks = [], ["[warehouse]", 'url = "duckdb:///b.duckdb"']
    for n in range(1, tables):
        a, b = (0, 0) if n <= 100 else (n - 100, max(1, n - 101))
        query = f"select a.id from t{a} as a join t{b} as b using (id)"
        statements.append(f"create or replace table t{n} as {query};")
        if n % 10 == 0:
            check = f"select id from t{n} except select id from t{a}"
            checks += [f"[assets.t{n}]", f'checks = ["{check}"]']
    for start in range(0, tables, 50):
        (folder / f"{start}.sql").write_text("\n".join(statements[start : start + 50]))
    (folder / "lineal.toml").write_text("\n".join(checks))
    with duckdb.connect(folder / "b.duckdb") as connection:
        connection.execute("begin")
        for n in range(tables):
            connection.execute(f"create table t{n} as select 1 as id")
        connection.execute("commit")
    with Workspace(folder) as workspace:
        workspace.snapshot()
    with duckdb.connect(folder / "b.duckdb") as connection:
        connection.execute("drop table t0")
    plan = lineal("recover", "t0", "--plan-only", "--json", cwd=folder)
    peer = "`sqlglot.parse` of their SQL", python(PARSE, cwd=folder)
    yield from compare(peer, {"`lineal recover --plan-only`": plan})
    assert len(json.loads(plan.out)["steps"]) == tables


def backups(folder, size):
    """The peer is DuckDB alone, which copies the rows and checks nothing."""
    (folder / "a.sql").write_text("create or replace view v as select * from orders")
    rows = "select range as id, hash(range) % 9999 as customer, md5(range::text) as note"
    file = folder / "orders.parquet"

    def duck(sql):
        code = "import duckdb, sys; duckdb.connect('b.duckdb').execute(sys.argv[1])"
        return python(code, sql, cwd=folder)

    duck(f"create table orders as {rows} from range({size}); create view v as from orders")()
    peer = "`COPY TO`", duck(f"copy orders to '{file}' (compression zstd)")
    yield from compare(peer, {"`lineal snapshot`": lineal("snapshot", cwd=folder)})
    peer = "`CREATE TABLE AS`", duck(f"create table orders as from '{file}'")
    ours = {"`lineal recover --yes`": lineal("recover", "orders", "--yes", cwd=folder)}
    yield from compare(peer, ours, duck("drop table orders"))
