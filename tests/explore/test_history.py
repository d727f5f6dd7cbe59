import subprocess

import pytest
from lineage import at, columns, dataset, event, schema, take
from repositories import Repository

from lineal import InputError


def run(id, minute, reads=("raw.orders",), shape=("id",), job="load", table="clean", **facets):
    made = dataset(table, schema=schema(*shape))
    return [
        event(job, id, kind, minute + late, reads, [made], **facets)
        for kind, late in (("START", 0), ("COMPLETE", 5))
    ]


@pytest.fixture
def past(folder):
    folder.write({"clean.sql": "create table clean as select id from raw.orders"})
    repo = Repository(folder.root)
    folder.first = repo.commit("Start")
    folder.edit("clean.sql", "id", "id, amount")
    folder.second = repo.commit("Add the amount", "dev2", 30)
    folder.workspace.scan()
    take(folder, *run("r1", 10), *run("r2", 60, shape=("id", "amount")))
    take(folder, *run("r3", 70, ["clean"], job="report", table="mart"))
    return folder


def test_runs_commits_and_schema_changes_are_on_one_timeline(past, lineal):
    entries = lineal(past, "history", "clean", "--json").json["entries"]
    assert [(e["time"][11:16], e["kind"], e["summary"]) for e in entries] == [
        ("01:05", "run", "load completed"),
        ("01:05", "schema", "added amount (seen in events)"),
        ("00:30", "commit", "Add the amount"),
        ("00:15", "run", "load completed"),
        ("00:00", "commit", "Start"),
    ]
    pairs = [(e["run"]["id"], e["commit"]["hash"]) for e in entries if e["kind"] != "schema"]
    assert pairs == [("r2", past.second)] * 2 + [("r1", past.first)] * 2
    shorter = past.workspace.history("clean", since=at(20), limit=2)
    assert (len(shorter.entries), shorter.truncated) == (2, True)


@pytest.mark.parametrize(
    ("minute", "expected"), [(5, None), (12, "r1"), (45, "r1"), (60, "r2"), (500, "r2")]
)
def test_a_time_names_the_run_that_was_writing_or_had_written(past, minute, expected):
    load = past.workspace.history("clean", at=at(minute)).load
    assert (load and load.run.id) == expected


def test_a_commit_tells_when_it_first_ran(past, lineal):
    entries = past.workspace.history(past.second[:7]).entries
    assert [(e.kind, e.run and e.run.id) for e in entries] == [("run", "r2"), ("commit", None)]
    assert "No asset is called abcdef0" in lineal(past, "history", "abcdef0").err


def test_scans_record_what_changes_in_the_warehouse_once(folder):
    folder.sql("create table a as select 1 as x, 2 as y")
    folder.write({"b.sql": "create view b as select x from a"})
    for change in (
        "select 1",
        "alter table a drop y; alter table a alter x type text",
        "truncate a",
        "select 1",
    ):
        folder.sql(change)
        folder.workspace.scan()
    assert [one.summary for one in folder.workspace.history("a").entries] == [
        "from 1 to 0 rows (seen in the database)",
        "removed y; changed x from INTEGER to VARCHAR (seen in the database)",
    ]


def test_lineage_at_a_time_is_that_of_the_runs_until_then(folder, lineal):
    first = dataset("clean", columnLineage=columns(id="old.key"))
    take(folder, event("load", "r1", minute=10, reads=["old"], writes=[first]))
    take(folder, *run("r2", 60, ["new"]), *run("r3", 70, ["clean"], job="report", table="mart"))

    def names(command, asset, minute=None):
        when = ["--at", at(minute)] if minute else []
        return [
            one["name"] for one in lineal(folder, command, asset, *when, "--json").json["assets"]
        ]

    assert "old" in names("trace", "clean", 30)
    assert "new" not in names("trace", "clean", 30)
    assert "old" not in names("trace", "clean", 66)
    assert (names("impact", "old", 5), names("impact", "old", 30), names("impact", "old", 66)) == (
        [],
        ["clean", "load"],
        [],
    )
    assert ("mart" in names("impact", "new", 66), "mart" in names("impact", "new", 80)) == (
        False,
        True,
    )
    assert names("trace", "clean.id", 30) == ["old"]


def test_a_time_needs_runs_and_must_be_one(folder):
    folder.write({"a.sql": "create table a as select 1 as x"})
    folder.workspace.scan()
    with pytest.raises(InputError, match="there are none"):
        folder.workspace.impact("a", at="2d")
    with pytest.raises(InputError, match="noonish is not a time"):
        folder.workspace.history("a", at="noonish")


@pytest.mark.slow
def test_the_last_dbt_run_is_known_and_a_macro_is_part_of_a_model(shop):
    repo = Repository(shop.root)
    repo.commit("Start")
    shop.edit("macros/money.sql", "{%- endmacro", " {%- endmacro")
    repo.commit("Touch the macro", "dev2", 5)
    shop.dbt("run", "--select", "stg_payments")
    shop.workspace.scan()
    summaries = [one.summary for one in shop.workspace.history("stg_payments").entries]
    assert summaries == ["dbt run completed", "Touch the macro", "Start"]
    assert [one.summary for one in shop.workspace.history("stg_orders").entries] == ["Start"]


def test_a_dbt_test_that_could_not_run_did_not_pass(project):
    tests = (
        "models: [{name: a, columns: [{name: id, tests: [unique]}, {name: gone, tests: [unique]}]}]"
    )
    project.write({"models/a.sql": "select 1 as id", "models/a.yml": tests})
    assert subprocess.run(["dbt", "build"], cwd=project.root, capture_output=True).returncode == 1
    project.workspace.scan()
    said = [one.summary for one in project.workspace.history("a").entries if one.kind == "check"]
    assert said == ["dbt build: failed unique_a_gone"]


def test_a_run_that_never_ended_is_over_once_its_job_runs_again(past):
    take(past, run("lost", 20)[0])
    assert [past.workspace.history("clean", at=at(m)).load.run.id for m in (40, 500)] == [
        "lost",
        "r2",
    ]


def test_a_run_that_fails_before_it_names_a_table_is_still_that_tables(past):
    take(past, event("load", "bare", "FAIL", 200))
    assert past.workspace.history("clean").entries[0].summary == "load failed"
