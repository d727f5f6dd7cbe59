import shlex

import duckdb
import pytest
from projects import WAREHOUSE, short, statuses, step_of

from lineal import InputError


def test_the_plan_says_what_is_damaged_downstream_missing_kept_and_left_out(estate):
    estate.sql("drop table mart.stg; drop table mart.names; drop table mart.levels")
    plan = estate.workspace.recover("stg")
    assert [(short(s.asset), s.role, s.wave) for s in plan.steps] == [
        ("names", "missing", 1),
        ("stg", "damaged", 1),
        ("counts", "downstream", 2),
        ("revenue", "downstream", 2),
        ("top", "downstream", 3),
    ]
    assert step_of(plan, "revenue").needs == ("mart.names", "mart.stg")
    assert sorted(step.asset for step in plan.kept) == ["raw.customers", "raw.orders"]
    assert (plan.left_out, plan.also_missing) == (("mart.levels", "raw.stock"), ("mart.levels",))


@pytest.mark.parametrize("scanned_before", [True, False])
def test_dropped_tables_come_back_as_they_were(estate, scanned_before):
    before = estate.contents()
    if scanned_before:
        estate.workspace.scan()
    estate.sql("drop schema mart cascade")
    assert estate.recover().status == "succeeded"
    assert estate.contents() == before
    assert estate.workspace.recover() is None


@pytest.mark.only("duckdb")
def test_the_only_duckdb_file_is_the_warehouse_with_no_configuration(estate):
    (estate.root / "lineal.toml").unlink()
    before = estate.contents()
    estate.sql("drop table mart.stg")
    estate.recover("stg")
    assert estate.contents() == before


def test_a_file_further_down_is_the_warehouse_unless_it_looks_like_a_backup(folder):
    folder.write(
        {"a.sql": "create table a as select 1 as n", "data/made/x": "", "data/backups/x": ""}
    )
    for name in ("made", "backups"):
        duckdb.connect(folder.root / "data" / name / "shop.duckdb").close()
    assert folder.workspace.recover("a").databases == ["data/made/shop.duckdb"]


def test_with_no_warehouse_the_error_says_how_to_name_one(folder):
    folder.write({"a.sql": "create table a as from r"})
    with pytest.raises(InputError, match=r"\[warehouse\]"):
        folder.workspace.recover("a")


def test_a_failed_check_blocks_only_its_dependents_and_leaves_the_old_rows(estate):
    check = '[assets."mart.revenue"]\nchecks = ["select * from mart.revenue where total < 0"]'
    estate.write({"lineal.toml": WAREHOUSE + check})
    before = estate.contents()
    estate.sql("update raw.orders set amount = -9999 where id = 1")
    run = estate.recover("stg")
    assert statuses(run) == {
        "stg": "verified",
        "counts": "verified",
        "revenue": "failed",
        "top": "blocked",
    }
    assert "returned 1 row" in step_of(run, "revenue").message
    assert estate.contents()["mart.revenue"] == before["mart.revenue"]

    estate.sql("update raw.orders set amount = 10 where id = 1")
    resumed = estate.workspace.run(run.plan)
    assert (resumed.id, resumed.status) == (run.id, "succeeded")
    assert [step_of(resumed, name).attempts for name in ("revenue", "top")] == [2, 1]


def test_a_recipe_that_fails_half_way_leaves_the_table_as_it_was(estate):
    estate.write(
        {
            "sql/7.sql": "create or replace table t (n int);\ninsert into t select name from raw.customers"
        }
    )
    estate.sql("create table t as select 7 as n")
    run = estate.recover("t")
    assert step_of(run, "t").message.startswith("sql/7.sql:2: ")
    assert estate.sql("from t") == [(7,)]


def test_a_check_on_two_tables_waits_for_both(estate):
    check = "select * from mart.counts, (select count(*) c from mart.top) t where c = 0"
    estate.write({"lineal.toml": f'{WAREHOUSE}[assets.counts]\nchecks = ["{check}"]'})
    estate.sql("drop schema mart cascade")
    run = estate.recover("stg")
    assert (check, "passed") in [(c.name, c.status) for c in step_of(run, "counts").checks]


def test_a_check_that_reads_a_descendant_gates_the_descendant(estate):
    check = "select * from mart.counts where n <> (select count(*) from mart.stg)"
    estate.write({"lineal.toml": f'{WAREHOUSE}[assets.stg]\nchecks = ["{check}"]'})
    run = estate.recover("stg")
    assert run.status == "succeeded"
    assert check in [c.name for c in step_of(run, "counts").checks]


def test_a_misspelt_check_fails_unless_it_is_skipped(estate):
    estate.write({"lineal.toml": f'{WAREHOUSE}[assets.counts]\nchecks = ["table mart.cuonts"]'})
    assert statuses(estate.recover("counts")) == {"counts": "failed"}
    assert estate.recover("counts", skip_checks=["table mart.cuonts"]).status == "succeeded"


@pytest.mark.only("duckdb")
def test_checks_that_always_failed_are_left_out_by_the_command_that_is_shown(estate, lineal):
    checks = {"stg": "from mart.stg where amount > 0", "counts": "select 'it''s wrong'"}
    sections = (f'[assets.{name}]\nchecks = ["{sql}"]' for name, sql in checks.items())
    estate.write({"lineal.toml": WAREHOUSE + "\n".join(sections)})
    words, statuses = ["recover", "stg"], []
    while (result := lineal(estate, *words, "--yes")).status and len(statuses) < 3:
        statuses.append(result.status)
        words = shlex.split(result.out.partition("plan without them:\n")[2].split("\n")[0])[1:]
    assert (statuses, result.status) == ([1, 1], 0)


def test_temporary_tables_macros_types_and_files_are_replayed(folder):
    script = """
        create type mood as enum ('up', 'down');
        create or replace macro twice(x) as x * 2;
        create schema if not exists s;
        use s;
        create temp table tmp as select * from read_csv('data/in.csv');
        create or replace table t as select twice(n) as n, list_transform([n], x -> x + 1) as l from tmp;
        alter table t add column m mood default 'up';
        copy t to 'out.csv';
    """
    folder.write({"lineal.toml": WAREHOUSE, "sql/a.sql": script, "data/in.csv": "n\n1\n2\n"})
    for _ in range(2):
        assert statuses(folder.recover("t")) == {"t": "verified", "csv": "verified"}
        assert folder.sql("from s.t") == [(2, [2], "up"), (4, [3], "up")]
    assert (folder.root / "out.csv").read_text().startswith("n,l,m\n2,")


@pytest.mark.only("duckdb")
def test_an_index_that_the_recipe_does_not_make_survives(estate):
    estate.sql("create unique index by_id on mart.stg (id)")
    estate.recover("stg")
    assert estate.sql("select index_name from duckdb_indexes()") == [("by_id",)]


def test_tables_in_a_cycle_are_built_as_one(estate):
    script = """
        create or replace table a as select id, 0 as n from raw.orders;
        create or replace table b as select count(*) as n from a;
        update a set n = b.n from b;
        create or replace table c as select sum(n) as n from a;
    """
    estate.write({"sql/cycle.sql": script})
    assert statuses(estate.recover("b")) == {"a": "verified", "b": "verified", "c": "verified"}
    assert estate.sql("from c") == [(400,)]


def test_odd_names_stay_names(estate):
    name = '"my schema"."a.b ""c""; drop table raw.orders cascade; --\'"'
    estate.write({"sql/odd.sql": f"create table {name} as from raw.orders"})
    assert estate.recover(name).status == "succeeded"
    assert estate.sql(f"select count(*) from {name}, raw.orders") == [(400,)]


@pytest.mark.only("duckdb")
def test_a_credential_in_a_script_is_used_but_never_stored(estate):
    script = "set variable api_key = 'hunter2-x';\ncreate table t as select len(getvariable('api_key')) n"
    estate.write({"sql/t.sql": script, "sql/s.sql": "create secret (type s3, secret 'hunter2-y');"})
    assert estate.recover("t").status == "succeeded"
    assert estate.sql("from t") == [(9,)]
    files = [path for path in (estate.root / ".lineal").rglob("*") if path.is_file()]
    assert [path for path in files if b"hunter2" in path.read_bytes()] == []


def test_a_declared_model_waits_for_a_person_and_a_dashboard_does_not(estate):
    declared = """
        [assets.model]
        kind = "ml_model"
        needs = ["revenue"]
        manual = "train it"
        [assets.board]
        kind = "dashboard"
        needs = ["counts"]
    """
    estate.write({"lineal.toml": WAREHOUSE + declared})
    run = estate.recover("stg")
    assert (run.status, statuses(run)["board"]) == ("waiting", "unchecked")
    assert step_of(run, "model").message == "train it"
    assert estate.workspace.run(run.plan, done=["model"]).status == "succeeded"


@pytest.mark.parametrize(
    ("files", "damage"),
    [
        pytest.param(
            {
                "sql/keys.sql": """
                    create table parent (id int primary key);
                    create table child (id int references parent (id));
                    insert into parent select id from raw.orders;
                    insert into child select sku from raw.stock;
                """
            },
            damage,
            id=f"foreign key, {damage[:4]}",
        )
        for damage in (
            "delete from child; delete from parent",
            "drop table child; drop table parent",
        )
    ]
    + [
        pytest.param(
            {
                "sql/ids.sql": """
                    drop table if exists t; drop sequence if exists ids; create sequence ids;
                    create table t (id int default nextval('ids'), sku int);
                    insert into t (sku) select sku from raw.stock order by 1;
                """
            },
            "delete from t",
            id="sequence",
        ),
        pytest.param(
            {
                "sql/m.sql": "drop macro if exists f; create macro f(x) as x * 2; create table t as select f(sku) n from raw.stock;"
            },
            "create or replace macro f(x) as x; drop table t",
            id="macro",
        ),
        pytest.param(
            {
                "sql/a.sql": "use mart; create table t as from raw.stock; create table main.t as from raw.stock; use main;",
                "sql/b.sql": "delete from t where sku > 1;",
            },
            "drop table main.t",
            id="use",
        ),
        pytest.param(
            {
                "sql/0.sql": "attach 'ROOT/side.duckdb' as side; create table side.k as select 7 as n;",
                "sql/t.sql": "create table t as from side.k;",
            },
            "drop table t",
            id="attach",
        ),
    ],
)
@pytest.mark.only("duckdb")
def test_scripts_as_people_write_them_give_back_the_same_rows(estate, files, damage):
    files = {name: text.replace("ROOT", str(estate.root)) for name, text in files.items()}
    estate.write(files)
    estate.sql("".join(files.values()))
    before = estate.contents()
    assert estate.workspace.scan().missing == ()
    estate.sql(damage)
    assert estate.recover().status == "succeeded"
    assert estate.contents() == before


@pytest.mark.only("duckdb")
def test_a_backup_is_never_taken_for_a_deleted_warehouse(estate):
    (estate.root / "lineal.toml").unlink()
    estate.workspace.scan()
    estate.database.rename(estate.root / "monday.duckdb")
    (site,) = estate.workspace.recover("stg").sites.values()
    assert site.settings["database"] == "shop.duckdb"


@pytest.mark.only("duckdb")
def test_a_bare_name_that_the_warehouse_has_is_its_own_table(estate):
    (estate.root / "lineal.toml").unlink()
    estate.sql("create table stg as select 1 as n")
    estate.write({"sql/t.sql": "create table t as from stg"})
    estate.workspace.scan()
    assert ("stg", "t") in estate.feeds()


def test_a_table_that_two_sources_write_is_not_rebuilt_from_one(estate):
    sources = '[[sources]]\npath = "sql"\n[[sources]]\npath = "fixes"'
    estate.write(
        {"lineal.toml": WAREHOUSE + sources, "fixes/a.sql": "delete from mart.levels where sku = 1"}
    )
    step = step_of(estate.workspace.recover("levels"), "levels")
    assert (step.action, "fixes/a.sql:1 also writes" in step.note) == ("manual", True)


def test_a_resume_rebuilds_what_was_made_from_an_input_that_has_been_repaired(estate):
    check = '[assets."mart.revenue"]\nchecks = ["select * from mart.revenue where total < 0"]'
    estate.write({"lineal.toml": WAREHOUSE + check})
    before = estate.contents()
    estate.sql("update raw.orders set amount = -9999 where id = 1")
    run = estate.recover("stg", "levels")
    estate.sql("update raw.orders set amount = 10 where id = 1")
    resumed = estate.workspace.run(run.plan)
    assert estate.contents() == before
    assert [step_of(resumed, name).attempts for name in ("stg", "levels")] == [2, 1]
