"""Time Lineal beside a peer, in the same run. Usage: python benchmarks/run.py [NAME ...]"""

import os
import sys
import tempfile
from pathlib import Path

import duckdb
from columns import peers, scale, scans
from faults import fuzz, fuzz_large
from timing import LINEAL, command, compare, find_dbt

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


BENCHMARKS = {
    function.__name__: function
    for function in (startup, questions, recovery, peers, scans, scale, fuzz, fuzz_large)
}

if __name__ == "__main__":
    for name in sys.argv[1:] or BENCHMARKS:
        print(name)
        with tempfile.TemporaryDirectory() as temporary:
            BENCHMARKS[name](Path(temporary))
