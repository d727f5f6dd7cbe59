"""Waves, cycles, islands, orphans, owners and scopes, on graphs small enough to work out by eye."""

import pytest
from graphs import sketch, store, table

from lineal.model.assets import Asset, Edge, Failure, Finding, Origin
from lineal.model.names import Ref

NIGHTLY = """
    raw.a -reads- notebook:load -writes- clean.a -reads- notebook:report -writes- gold.a
    raw.a -feeds:load- clean.a -feeds:report- gold.a -feeds- lakeview_dashboard:board
    python_file:lib -uses- load -uses- task:n/load -uses- task:n/report -uses- job:n
    report -uses- n/report
    n/load -uses- n
"""


def field(found, name):
    return {key: one[name] for key, one in found["assets"].items()}


def orphans(found):
    return {name for name, one in found["assets"].items() if one["orphan"]}


def test_each_asset_is_in_the_first_wave_after_all_that_it_needs(migrate):
    found = migrate(NIGHTLY)
    waves = {"lib": 1, "raw.a": 1, "load": 2, "clean.a": 3, "n/load": 3, "report": 4}
    assert field(found, "wave") == waves | {"gold.a": 5, "n/report": 5, "board": 6, "n": 6}
    assert field(found, "position") == {name: at for at, name in enumerate(found["assets"], 1)}
    assert found["critical_chain"][1:4] == ["load", "clean.a", "report"]
    assert len(found["critical_chain"]) == 6
    assert field(found, "waiting")["clean.a"] == 5
    assert found["most_waited_on"][:3] == ["lib", "raw.a", "load"]
    assert orphans(found) == set()


def test_a_cycle_is_together_and_its_tables_follow_the_code_that_writes_them(migrate):
    found = migrate("""
        raw.a -reads- notebook:z -writes- t.b -reads- notebook:m -writes- t.a -reads- z
        t.a -feeds- dashboard:board
        raw.b -feeds- t.other -feeds- board
    """)
    cycle = [name for name, number in field(found, "cycle").items() if number]
    assert cycle == ["z", "t.b", "m", "t.a"]
    assert [found["assets"][name]["position"] for name in cycle] == [3, 4, 5, 6]
    assert {found["assets"][name]["wave"] for name in cycle} == {2}
    assert found["critical_chain"] == ["raw.a", *cycle, "board"]


def test_a_caller_makes_no_cycle_of_the_notebooks_that_it_runs(migrate):
    found = migrate("""
        raw.a -reads- notebook:first -writes- t.a -reads- notebook:second -writes- t.b
        first -uses- notebook:all -uses- task:j/all -uses- job:j
        second -uses- all
        raw.a -reads- all -writes- t.a -reads- all -writes- t.b
        t.a ~reads~ j ~writes~ t.a
    """)
    assert list(found["assets"]) == ["raw.a", "first", "t.a", "second", "all", "j/all", "j", "t.b"]
    assert set(field(found, "cycle").values()) == {None}
    # Outside a cycle, what a caller borrows still counts.
    assert "x:all" in found["assets"]["t.b"]["needs"]


def test_notebooks_that_run_each_other_keep_their_edges(migrate):
    found = migrate("""
        notebook:a -uses- notebook:b -uses- a
        t.x -reads- a -writes- t.x -reads- b -writes- t.x
    """)
    assert field(found, "cycle") == {"a": 1, "b": 1, "t.x": 1}
    assert orphans(found) == {"a", "b", "t.x"}


def test_shared_compute_comes_first_and_joins_no_islands(migrate):
    found = migrate("""
        cluster_policy:policy -uses- cluster:big -uses- task:a/t -uses- job:a
        init_script:init -uses- big -uses- task:b/t -uses- job:b
        wheel:tools -uses- big
        git_repo:repo -uses- a/t
        repo -uses- b/t
        warehouse:sql -uses- query:q -uses- legacy_dashboard:d
        sql -uses- b/t
        notebook:na -uses- a/t
        policy -uses- cluster:own -uses- a/t
        cluster:idle
    """)
    islands = {
        0: "policy big init tools repo sql",
        1: "a/t a na own",
        2: "b/t b",
        3: "q d",
        4: "idle",
    }
    assert field(found, "island") == {n: i for i, names in islands.items() for n in names.split()}
    assert [field(found, "wave")[name] for name in ("policy", "big", "a/t")] == [1, 2, 3]
    assert orphans(found) == {"idle"}


def test_orphans_are_last_unless_something_needs_them(migrate):
    found = migrate(f"""{NIGHTLY}    clean.a -reads- notebook:old -writes- tmp.junk
        python_file:helper -uses- old
        notebook:by_hand -writes- raw.a
        load -writes- log.runs -reads- load
        report -writes- gold.unread
    """)
    assert {name: note for name, note in field(found, "note").items() if note} == {
        "by_hand": "nothing runs or imports it",
        "old": "nothing runs or imports it",
        "tmp.junk": "nothing reads it",
        "gold.unread": "a job writes it, but nothing reads it",
        "log.runs": "only the code that writes it reads it",
        "helper": "only orphans run it",
    }
    assert "helper" not in orphans(found)
    assert list(found["assets"])[-3:] == ["old", "gold.unread", "tmp.junk"]
    waves = field(found, "wave")
    assert (waves["by_hand"], waves["n"], waves["old"], waves["tmp.junk"]) == (1, 7, 8, 9)


def test_a_long_dead_chain_is_not_the_critical_one(migrate):
    found = migrate("""
        t.a -feeds- t.b -feeds- dashboard:d
        notebook:dead -writes- t.junk
    """)
    assert found["critical_chain"] == ["t.a", "t.b", "d"]


def test_what_recorded_lineage_saw_in_use_is_no_orphan(migrate):
    found = migrate(
        """
        notebook:seen -writes- t.a ~reads~ job:elsewhere
        seen ~writes~ t.a
        t.queried ~reads~ query:unsaved
        python_file:train.py
        ml_model:churn
        """,
        churn={"task": "run `python ./train.py --all`"},
    )
    assert orphans(found) == set()


def test_an_exposure_that_is_called_a_notebook_is_no_code(folder):
    exposure = Asset(Ref("exposure", ("shop", "study"), exact=True), "study", "notebook")
    store(folder.root, [table("t"), exposure], [Edge("x:t", exposure.id)])
    assert [(one.name, one.orphan) for one in folder.workspace.migrate().assets] == [
        ("t", False),
        ("study", False),
    ]


def test_in_a_folder_of_sql_a_file_is_used_if_its_table_is(folder):
    folder.write(
        {
            "stg.sql": "create table stg.a as select * from raw.a",
            "mart.sql": "create table mart.a as select * from stg.a; selec oops",
        }
    )
    folder.workspace.scan(dialect="duckdb")
    assets = folder.workspace.migrate().assets
    assert [one.name for one in assets] == ["raw.a", "stg.sql", "stg.a", "mart.sql", "mart.a"]
    assert [one.orphan for one in assets] == [False, False, False, True, True]
    assert [one.link for one in assets] == [None, "stg.sql", "stg.sql", "mart.sql", "mart.sql"]
    assert [one.code for one in assets[3].failures] == ["unparsed"]
    assert folder.workspace.show("mart.sql").failures == assets[3].failures


def test_a_path_comes_after_what_writes_the_folder_round_it(migrate):
    found = migrate("""
        notebook:z -writes- /mnt/lake/orders
        /dbfs/mnt/lake/orders/day=1/*.json -reads- notebook:a
        /mnt/lake/orders_old -reads- notebook:b
        notebook:y -writes- s3://b/events/day=1
        s3://b/events -reads- notebook:c
        notebook:x -writes- s3://b/drop/a.csv
        s3://b/drop/*.csv -reads- notebook:d
        s3://c/in/new -reads- notebook:tidy -writes- s3://c/in
    """)
    place, waves = field(found, "position"), field(found, "wave")
    assert place["z"] < place["/mnt/lake/orders"] < place["/dbfs/mnt/lake/orders/day=1/*.json"]
    assert waves["/mnt/lake/orders_old"] == 1
    assert waves["s3://b/events"] == waves["s3://b/drop/*.csv"] == 3
    assert place["s3://c/in/new"] < place["tidy"] < place["s3://c/in"]
    assert set(field(found, "cycle").values()) == {None}
    assert not any("/" in name for name in orphans(found))


def test_code_takes_the_owners_of_its_jobs_and_a_filter_keeps_the_waves(migrate):
    text = f"{NIGHTLY}    lib -uses- notebook:dlt -uses- pipeline:p -uses- task:m/p -uses- job:m"
    owned = {"n": {"owners": ("ana",)}, "m": {"owners": ("bo",)}, "report": {"owners": ("cy",)}}
    whole = migrate(text, **owned)
    owners = field(whole, "owners")
    assert [owners[name] for name in ("lib", "load", "dlt", "report", "raw.a")] == [
        ["ana", "bo"],
        ["ana"],
        ["bo"],
        ["cy"],
        [],
    ]
    own = migrate(text, "--owner", "BO", **owned)["assets"]
    assert own == {name: whole["assets"][name] for name in ("lib", "dlt", "p", "m/p", "m")}


def test_a_scope_has_both_sides_with_their_jobs_and_all_that_those_need(migrate):
    text = f"""{NIGHTLY}    cluster:c -uses- n/load
        c -uses- task:other/t -uses- job:other
        lib -uses- notebook:unrelated -uses- other/t
        raw.a -reads- unrelated
        raw.b -reads- report
        raw.z -reads- notebook:feed -writes- raw.b
        feed -uses- task:f/t -uses- job:f
    """
    whole = migrate(text)["assets"].keys()
    outside = {"other/t", "other", "unrelated"}
    assert whole - migrate(text, "--from", "gold.a")["assets"].keys() == outside
    assert whole - migrate(text, "--from", "clean.a")["assets"].keys() == outside | {"f/t", "f"}


def test_failures_include_the_findings_that_leave_code_unknown(migrate):
    at = [Origin("nb", line) for line in range(5)]
    findings = [
        Finding("unresolved", "A name.", "x:nb", at[1]),
        Finding("unresolved", "A column.", "x:nb", at[2], of_columns=True),
        Finding("order", "A remark.", "x:nb", at[3]),
    ]
    own = {"failures": (Failure("rdd", "An RDD.", at[4]),), "url": "https://example.com/nb"}
    found = migrate("notebook:nb", findings=findings, nb=own)
    assert found["assets"]["nb"]["failures"] == [
        {"code": "unresolved", "message": "A name.", "file": "nb", "line": 1},
        {"code": "rdd", "message": "An RDD.", "file": "nb", "line": 4},
    ]
    assert found["assets"]["nb"]["link"] == "https://example.com/nb"
    assert "No job or pipeline" in found["warnings"][0]


def test_a_large_estate_is_summed_up_in_a_screen_or_two(folder, lineal):
    chains = (
        " -feeds- ".join(f"schema_{'x' * 50}.t{n}_{at}" for at in range(30)) for n in range(40)
    )
    sketch(folder.root, "\n".join(chains))
    lines = lineal(folder, "migrate").out.splitlines()
    assert lines[0] == "1,200 assets to move, in 30 waves and on 40 islands."
    assert lines[4].split()[1] == "table"
    assert len(lines) < 150
    assert max(map(len, lines[:-1])) <= 100
    assert lines[-1].endswith("migrate -o migration.csv")
    assert lineal(folder, "migrate", "--all").out.count("island ") == 1200


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--from", "claen.a"], "Did you mean: clean.a"),
        (["-o", "order.xlsx"], "Name a .csv file"),
        (["--mapping", "absent.csv"], "No such file"),
        (["--yes"], "without --table"),
        (["--table", "lineage"], "no DuckDB or PostgreSQL warehouse"),
    ],
)
def test_wrong_input_says_what_to_do(folder, lineal, words, said):
    sketch(folder.root, NIGHTLY)
    result = lineal(folder, "migrate", *words)
    assert (result.status, result.out) == (2, "")
    assert said in " ".join(result.err.split())


def test_with_no_graph_it_asks_for_a_scan_and_leaves_nothing(folder, lineal):
    result = lineal(folder, "migrate")
    assert result.status == 2
    assert "lineal scan" in result.err
    assert list(folder.root.iterdir()) == []


@pytest.mark.parametrize(
    ("dialect", "expected"),
    [
        ("databricks", [("hive_metastore", 1), ("unqualified", 1), ("dbfs_mount", 2)]),
        ("duckdb", [("hive_metastore", 1)]),
    ],
)
def test_a_sql_file_that_no_task_runs_has_failures_too(folder, dialect, expected):
    path = "delta.`/mnt/in`" if dialect == "databricks" else "'/mnt/in.csv'"
    first = "create table mart.a as select 1 as n from hive_metastore.raw.a;"
    folder.write({"a.sql": f"{first}\ninsert into main.mart.b select 1 from {path};"})
    folder.workspace.scan(dialect=dialect)
    (file,) = (one for one in folder.workspace.migrate().assets if one.name == "a.sql")
    assert [(one.code, one.origin.line) for one in file.failures] == expected


def test_rows_keep_their_columns_beside_a_long_name_and_long_owners(folder, lineal):
    long = "raw." + "wide_" * 16
    owners = {"owners": ("a" * 40 + "@example.com", "b" * 30 + "@example.com")}
    sketch(folder.root, f"{long} -feeds- mart.a -feeds- mart.b", **{"mart.a": owners})
    lines = lineal(folder, "migrate").out.splitlines()
    assert max(map(len, lines)) <= 100
    assert len({line.index("table  island 1") for line in lines if "island 1" in line}) == 1
    assert f"    {', '.join(owners['owners'])}" in lines
