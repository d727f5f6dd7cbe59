"""A second scan does only what an edit calls for, and ends where a first scan would."""

import os
import pickle
import shutil
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from projects import Folder

from lineal import Workspace
from lineal.sources import pool

NAMES = st.sampled_from(["a", "s.a", "s.b", "main.b", "b", "s.c", "z.c", "s.d", "s.e"])
FILES = st.sampled_from(["1.sql", "2.sql", "3.sql", "x.sql", "y.sql", "in/z.sql"])
STATEMENTS = st.builds(
    str.format,
    st.sampled_from(
        [
            "create table {0} (k int, {2} int)",
            "create table {0} (k int references {1} (k))",
            "create or replace table {0} as select * from {1}",
            "create or replace table {0} as select * from {1}",
            "create view {0} as select k, 1 as {2} from {1}",
            "create table {0} as from recent()",
            "create macro recent() as table from {0}",
            "insert into {0} select * from {1}",
            "alter table {0} add column {2} int",
            "delete from {0} where k > 1",
            "drop table {0}",
            "select {2} from {0}",
            "copy {0} to 's3://b/{2}'",
            "set search_path = 's,z'",
            "create table {0} as select from from",
        ]
    ),
    NAMES,
    NAMES,
    st.sampled_from("mn"),
)
SCRIPTS = st.lists(STATEMENTS, min_size=1, max_size=2).map(";\n".join)


def described(workspace):
    graph = workspace.export()
    return graph, [workspace.show(asset.id).recipe for asset in graph.assets]


@pytest.mark.parametrize("examples", [15, pytest.param(80, marks=pytest.mark.slow)])
def test_any_edits_leave_the_graph_that_a_first_scan_gives(tmp_path_factory, examples):
    @settings(max_examples=examples)
    @given(
        st.dictionaries(FILES, SCRIPTS, min_size=3),
        st.lists(st.tuples(FILES, st.none() | SCRIPTS), min_size=1, max_size=3),
    )
    def holds(files, edits):
        compare_with_a_first_scan(tmp_path_factory.mktemp("edits"), files, edits)

    holds()


def compare_with_a_first_scan(base, files, edits):
    with Folder(base / "edited") as folder:
        folder.write({**files, "keep.sql": "select 1"})
        folder.workspace.scan(dialect="duckdb")
        for file, text in edits:
            if text is None:
                (folder.root / file).unlink(missing_ok=True)
            else:
                folder.write({file: text})
            folder.workspace.scan(dialect="duckdb")
        shutil.copytree(folder.root, base / "fresh", ignore=shutil.ignore_patterns(".lineal"))
        with Workspace(base / "fresh") as fresh:
            fresh.scan(dialect="duckdb")
            assert described(folder.workspace) == described(fresh)


def work_of(folder):
    """How many files a scan parses, and how many it resolves."""
    done = {}
    folder.workspace.scan(dialect="duckdb", on_progress=lambda what, n, _: done.update({what: n}))
    return done.get("Reading SQL", 0), done.get("Tracing columns", 0)


@pytest.fixture
def chain(folder):
    folder.write(
        {
            "a.sql": "create table s.a (k int)",
            "b.sql": "create table s.b as select * from s.a where k > 0",
            "c.sql": "create table s.c as select k from s.b",
            "d.sql": "create table s.d as select * from s.c",
        }
    )
    assert work_of(folder) == (4, 4)
    return folder


def test_an_edit_goes_only_as_far_as_columns_change(chain):
    assert work_of(chain) == (0, 0)
    os.utime(chain.root / "a.sql")
    assert work_of(chain) == (0, 0)
    chain.edit("b.sql", "k > 0", "k > 1")
    assert work_of(chain) == (1, 1)
    chain.edit("a.sql", "k int", "k int, n int")
    assert work_of(chain) == (1, 3)
    assert chain.column_lineage()[0]["s.b.n"] == {"s.a.n"}


@pytest.mark.own_store
def test_a_new_store_is_filled_from_the_cache(chain):
    graph = chain.workspace.export()
    chain.workspace.close()
    (chain.root / ".lineal" / "store.sqlite").unlink()
    assert work_of(chain) == (0, 4)
    assert chain.workspace.export() == graph


class Planted:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


@pytest.mark.parametrize("kind", ["memory", "script", "shapes", "file"])
def test_a_damaged_or_planted_cache_is_passed_over(chain, kind):
    (cache,) = (chain.root / ".lineal" / "cache").iterdir()
    if kind == "file":
        cache.write_bytes(b"not a database" * 100)
    else:
        with closing(sqlite3.connect(cache)) as connection, connection:
            planted = pickle.dumps(Planted(chain.root / "ran"))
            connection.execute("update entries set data = ? where kind = ?", (planted, kind))
    chain.edit("b.sql", "select *", "select *, k as n")
    chain.workspace.scan(dialect="duckdb")
    assert not (chain.root / "ran").exists()
    assert chain.column_lineage()[0] == {
        "s.b.k": {"s.a.k"},
        "s.b.n": {"s.a.k"},
        "s.c.k": {"s.b.k"},
        "s.d.k": {"s.c.k"},
    }


def test_credentials_reach_neither_the_store_nor_the_cache(folder):
    folder.write(
        {
            "a.sql": "create table a as select k, 'https://me:hunter2hunter2@h/' || k as link "
            "from read_csv('https://h/x.csv?token=hunter2hunter2');\n"
            "update a set password = 'hunter2', k = crypt('hunter2', k);\n"
            "attach 'host=h password=hunter2hunter2' (type postgres)"
        }
    )
    folder.workspace.scan(dialect="duckdb")
    assert folder.workspace.trace("a.link").hops
    for file in (folder.root / ".lineal").rglob("*"):
        assert not file.is_file() or b"hunter2" not in file.read_bytes(), file


def many_files(folder):
    padding = "-- " + "x" * 20_000
    folder.write(
        {f"{n}.sql": f"create table t{n + 1} as select k from t{n}\n{padding}" for n in range(60)}
    )


@pytest.mark.parametrize("dies", [False, True])
def test_workers_give_what_one_process_gives(folder, monkeypatch, dies):
    many_files(folder)
    monkeypatch.setattr(pool, "_cores", lambda: 3)
    # This process is made to wait, so that the workers do get batches.
    take, taken = pool._take, []

    def take_in_workers_first(todo):
        deadline = time.monotonic() + 20
        while (
            threading.current_thread() is threading.main_thread()
            and not taken
            and time.monotonic() < deadline
        ):
            time.sleep(0.01)
        taken.append(threading.current_thread())
        return take(todo)

    monkeypatch.setattr(pool, "_take", take_in_workers_first)
    if dies:
        monkeypatch.setattr(
            pool, "_WORKER", pool._WORKER.replace("pickle.dumps(function(*job), -1)", "os._exit(1)")
        )
    folder.workspace.scan(dialect="duckdb")
    assert taken[0].daemon
    assert folder.column_lineage()[0] == {f"t{n + 1}.k": {f"t{n}.k"} for n in range(60)}


def test_a_script_with_no_main_guard_is_run_once(folder):
    many_files(folder)
    folder.write({"scan.py": "import lineal\nprint(lineal.Workspace('.').scan().edges)"})
    done = subprocess.run(
        [sys.executable, "scan.py"], cwd=folder.root, capture_output=True, text=True
    )
    assert done.stdout == "180\n"
