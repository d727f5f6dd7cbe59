"""Time Lineal beside a peer, in the same run. Usage: python benchmarks/run.py [NAME ...]"""

import os
import sys
import tempfile
from functools import partial
from pathlib import Path

import duckdb
from collector import collector
from columns import peers, scale, scans
from commits import commits
from datahub import datahub
from events import event_questions, events
from faults import fuzz, fuzz_large
from notebooks import notebooks
from store import store
from timing import LINEAL, command, compare, find_dbt
from workers import large_plan, two_workers

from lineal import Workspace

os.environ.update(DO_NOT_TRACK="1", DBT_SEND_ANONYMOUS_USAGE_STATS="false")


def startup(folder):
    command(LINEAL, "demo", folder, "--no-serve")()
    imports = "import typer, rich, sqlalchemy"
    ours = [
        ("lineal --help", command(LINEAL, "--help")),
        ("lineal impact", command(LINEAL, "impact", "raw.orders", cwd=folder)),
    ]
    compare((imports, command(sys.executable, "-c", imports)), ours, rounds=41)


def chains(folder, tables):
    """SQL files for chains of 50 tables."""
    folder.mkdir()
    for chain in range(tables // 50):
        links = (f"create table c{chain}_{n + 1} as select * from c{chain}_{n};" for n in range(50))
        (folder / f"{chain}.sql").write_text("\n".join(links))
    workspace = Workspace(folder)
    workspace.scan(dialect="duckdb")
    return workspace


def questions(folder):
    with chains(folder / "a", 1_000) as small, chains(folder / "b", 100_000) as large:
        peer = ("impact, 50 assets of 1,000", lambda: small.impact("c0_0"))
        compare(peer, [("impact, 50 assets of 100,000", lambda: large.impact("c0_0"))], rounds=41)


def recovery(folder):
    dbt = find_dbt()
    if dbt is None:
        return
    (folder / "models").mkdir()
    (folder / "dbt_project.yml").write_text("name: b\nprofile: b\nmodels: {+materialized: table}")
    (folder / "profiles.yml").write_text(
        "b: {target: t, outputs: {t: {type: duckdb, path: b.duckdb, threads: 4}}}"
    )
    tests = ["version: 2", "models:"]
    for n in range(200):
        rows = f"{{{{ ref('m{(n - 1) // 2}') }}}}" if n else "range(10000) as ids (id)"
        (folder / "models" / f"m{n}.sql").write_text(f"select id from {rows}")
        tests.append(f"  - {{name: m{n}, columns: [{{name: id, tests: [unique]}}]}}")
    (folder / "models" / "tests.yml").write_text("\n".join(tests))
    command(dbt, "build", cwd=folder)()
    command(LINEAL, "scan", cwd=folder)()

    def drop():
        with duckdb.connect(folder / "b.duckdb") as connection:
            connection.execute("drop table m0")

    peer = ("dbt build, 200 models and 200 tests", command(dbt, "build", "-s", "m0+", cwd=folder))
    ours = ("lineal recover --yes", command(LINEAL, "recover", "m0", "--yes", cwd=folder))
    compare(peer, [ours], rounds=3, before=drop)


def layers(folder, tables):
    """An estate, 100 tables wide, that has lost the one raw table that all of it comes from."""
    folder.mkdir()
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
    workspace = Workspace(folder)
    workspace.snapshot()
    with duckdb.connect(folder / "b.duckdb") as connection:
        connection.execute("drop table t0")
    assert len(workspace.recover("t0").steps) == tables
    return workspace


def planning(folder):
    with layers(folder / "a", 1_000) as small, layers(folder / "b", 10_000) as large:
        peer = ("plan 1,000 steps", partial(small.recover, "t0"))
        compare(peer, [("plan 10,000 steps", partial(large.recover, "t0"))], rounds=3)


def backups(folder):
    """The peer is DuckDB alone, which copies the rows and checks nothing."""
    (folder / "a.sql").write_text("create or replace view v as select * from orders")
    rows = "select range as id, hash(range) % 9999 as customer, md5(range::text) as note"
    file = folder / "orders.parquet"

    def duck(sql):
        code = "import duckdb, sys; duckdb.connect('b.duckdb').execute(sys.argv[1])"
        return command(sys.executable, "-c", code, sql, cwd=folder)

    duck(f"create table orders as {rows} from range(10_000_000); create view v as from orders")()
    peer = ("COPY TO, 10 million rows", duck(f"copy orders to '{file}' (compression zstd)"))
    compare(peer, [("lineal snapshot", command(LINEAL, "snapshot", cwd=folder))], rounds=3)
    peer = ("CREATE TABLE AS from Parquet", duck(f"create table orders as from '{file}'"))
    ours = ("lineal recover --yes", command(LINEAL, "recover", "orders", "--yes", cwd=folder))
    compare(peer, [ours], rounds=3, before=duck("drop table orders"))


BENCHMARKS = {
    function.__name__: function
    for function in (
        *(startup, questions, recovery, planning, backups),
        *(events, event_questions, collector, store, large_plan, two_workers),
        *(peers, scans, scale, notebooks, datahub, commits, fuzz, fuzz_large),
    )
}

if __name__ == "__main__":
    for name in sys.argv[1:] or BENCHMARKS:
        print(name)
        with tempfile.TemporaryDirectory() as temporary:
            BENCHMARKS[name](Path(temporary))
