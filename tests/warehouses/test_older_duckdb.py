"""A file that Lineal has written to still belongs to the project's own, older DuckDB."""

from pathlib import Path

import duckdb
import pytest
from projects import WAREHOUSE, run_with, step_of

RAW = "create table r as select range as n, date '2025-01-01' + range::int as day from range(9000)"
SQL = """
create or replace table t as select n, n::varchar as text, day from r;
create or replace view v as select date_trunc('month', day) as month, count(*) as n from t group by 1;
"""
READ = "select (select count(*) from t), max(month)::date::varchar from v"


@pytest.fixture
def older(dbt_program, folder, monkeypatch):
    python = str(Path(dbt_program).with_name("python"))
    if duckdb.__version__[:2] in run_with(python, ":memory:", "select version()[:3]"):
        pytest.skip("dbt's DuckDB is no older than Lineal's")
    monkeypatch.setenv("PATH", "/nowhere")
    folder.write({"lineal.toml": WAREHOUSE, "a.sql": SQL})
    return python


def test_it_still_reads_what_lineals_duckdb_wrote(older, folder):
    run_with(older, folder.database, f"{RAW}; {SQL}")
    before = run_with(older, folder.database, READ)
    run_with(older, folder.database, "drop table t")
    run = folder.recover("t")
    assert run.status == "succeeded"
    assert "made this database" in folder.workspace.plan(run.plan).warnings[0]
    assert run_with(older, folder.database, READ) == before


def test_it_opens_a_file_that_lineal_made(older, folder):
    folder.write({"a.sql": RAW})
    folder.recover("r")
    assert run_with(older, folder.database, "select count(*) from r") == "[(9000,)]"


def test_it_does_the_writing_when_it_is_in_the_projects_environment(older, folder):
    (folder.root / ".venv").symlink_to(Path(older).parent.parent)
    run_with(older, folder.database, f"{RAW}; {SQL}")
    before = run_with(older, folder.database, "from v order by 1")
    run_with(older, folder.database, "drop view v; drop table t")
    assert folder.recover().status == "succeeded"
    assert run_with(older, folder.database, "from v order by 1") == before


def test_it_still_opens_the_file_after_a_table_with_a_key(older, folder):
    folder.write(
        {"a.sql": "create or replace table k (n int primary key); insert into k select n from r"}
    )
    run_with(older, folder.database, RAW)
    step = step_of(folder.recover("k"), "k")
    is_first_release = "v1.0" in run_with(older, ":memory:", "select version()")
    assert step.status == ("failed" if is_first_release else "verified")
    assert run_with(older, folder.database, "select count(*) from r") == "[(9000,)]"
