"""Taking snapshots, and restoring from them."""

import json
import re
import subprocess
import sys
from datetime import UTC, datetime

import duckdb
import pytest
import servers
from projects import WAREHOUSE, statuses, step_of

from lineal import InputError, LinealError

CHECK = '[assets."raw.orders"]\nchecks = ["select * from raw.orders where amount < 0"]\n'


def copied(snapshot):
    return {table.asset: table.rows for table in snapshot.tables if table.backup}


def backup_of(estate, snapshot, name):
    return estate.root / next(t.backup.location for t in snapshot.tables if t.asset == name)


def test_a_whole_estate_comes_back_from_a_folder_of_snapshots_alone(estate, lineal):
    estate.write({"lineal.toml": WAREHOUSE + '[snapshots]\npath = "../vault"'})
    before, taken = estate.contents(), estate.workspace.snapshot()
    assert copied(taken) == {"raw.customers": 5, "raw.orders": 20, "raw.stock": 3}
    assert (len(taken.tables), taken.healthy, taken.warnings) == (9, True, ())
    file = backup_of(estate, taken, "raw.orders")
    assert duckdb.sql(f"select sum(amount) from '{file}'").fetchall() == [(1900,)]

    estate.sql("drop schema raw cascade; drop schema mart cascade")
    estate.workspace.close()
    (estate.root / ".lineal").rename(estate.root.parent / "lost")
    run = lineal(estate, "recover", "--yes", "--json").json
    assert estate.contents() == before
    assert run["steps"][1]["checks"][0] == {
        "name": "matches its backup's checksum",
        "status": "passed",
        "message": "",
    }


def test_a_snapshot_that_fails_a_check_never_becomes_the_healthy_one(estate, lineal):
    estate.write({"lineal.toml": WAREHOUSE + CHECK + 'verify = "touch verified"'})
    before, good = estate.contents(), lineal(estate, "snapshot", "--json")
    assert "only backups lie in .lineal/" in good.json["warnings"][0]
    estate.sql("update raw.orders set amount = -1 where id = 3")
    bad = lineal(estate, "snapshot", "--json")
    assert (good.status, bad.status, bad.json["healthy"]) == (0, 1, False)
    assert not (estate.root / "verified").exists()
    assert estate.recover().status == "succeeded"
    assert estate.contents() == before

    asked = estate.recover("raw.orders", snapshot=bad.json["snapshot"])
    assert "failed its checks" in estate.workspace.plan(asked.plan).warnings[-1]
    assert (statuses(asked)["orders"], estate.contents()) == ("failed", before)


@pytest.mark.parametrize(
    ("damage", "excuse"),
    [
        ("delete from raw.stock", {"allow_empty": ["raw.stock"]}),
        ("alter table raw.customers drop column name", {"skip_checks": ["schema"]}),
        ("drop table mart.counts", {"skip_checks": ["exists"]}),
    ],
)
@pytest.mark.slow
def test_damage_that_no_declared_check_sees_spoils_a_snapshot_too(estate, damage, excuse):
    estate.workspace.snapshot()
    estate.sql(damage)
    estate.workspace.scan()
    assert not estate.workspace.snapshot().healthy
    assert estate.workspace.snapshot(**excuse).healthy


def test_silent_damage_is_undone_from_an_earlier_snapshot(estate):
    before, first = estate.contents(), estate.workspace.snapshot()
    moment = datetime.now(UTC)
    estate.sql(
        "update raw.orders set amount = 1 where id < 4; insert into raw.orders values (20, 0, 5)"
    )
    estate.workspace.snapshot()
    assert "nothing is lost" in estate.workspace.recover("orders").steps[0].note
    plan = estate.workspace.recover("orders", before=moment.isoformat())
    assert plan.id == estate.workspace.recover("orders", snapshot=first.id).id
    lost = {"duckdb": "would lose 5 of its 21 rows;", "postgres": "would lose at least 1 of its 21"}
    assert plan.steps[0].note.startswith(f"it {lost[estate.dialect]}")
    assert re.search(r"\d seconds? old, 20 rows", plan.steps[0].backups[0].source)
    estate.workspace.approve(plan)
    assert (estate.workspace.run(plan).status, estate.contents()) == ("succeeded", before)
    estate.sql("update raw.orders set amount = amount * 100; insert into raw.stock values (3)")
    found = estate.workspace.recover(snapshot=first.id)
    assert [step.asset for step in found.steps if step.role == "damaged"] == ["raw.orders"]
    assert "rows of raw.stock, name it" in found.warnings[0]
    with pytest.raises(InputError, match="no healthy snapshot from before"):
        estate.workspace.recover("orders", before="2 hours ago")


@pytest.mark.only("postgres")
def test_the_plan_and_the_run_say_all_that_a_restore_loses(estate):
    estate.workspace.snapshot()
    estate.sql("delete from raw.orders where id > 0")
    estate.workspace.snapshot()
    estate.sql("alter table raw.orders add column note text")
    plan = estate.workspace.recover("orders", allow_empty=["top"])
    assert "and the column note" in plan.steps[0].note
    assert "it has 1 row, and had 20 in snapshot" in plan.warnings[0]
    estate.workspace.approve(plan)
    estate.sql("insert into raw.orders values (1), (2)")
    assert "gained 2 rows" in estate.workspace.run(plan).steps[0].checks[1].message


@pytest.mark.only("postgres")
def test_retention_spares_an_open_plans_snapshot_and_a_tables_only_one(estate):
    estate.write({"lineal.toml": WAREHOUSE + "[snapshots]\nkeep = 1"})
    workspace = estate.workspace
    named = workspace.snapshot()
    plan = workspace.recover("raw.orders")
    passing, whole = workspace.snapshot(), workspace.snapshot()
    assert whole.removed == (passing.id,)
    part = workspace.snapshot("mart.levels")
    assert copied(part) == {"raw.stock": 3}
    assert [one.id for one in workspace.snapshots()] == [part.id, whole.id, named.id]
    workspace.approve(plan)
    assert workspace.run(plan).status == "succeeded"
    last = workspace.snapshot()
    assert [path.name for path in (estate.root / ".lineal/snapshots").glob("2*")] == [last.id]


@pytest.mark.parametrize("mishap", ["corrupt", "missing"])
def test_a_bad_backup_is_named_and_the_table_stays_as_it_was(estate, mishap):
    file = backup_of(estate, estate.workspace.snapshot(), "raw.orders")
    estate.sql("delete from raw.orders where id > 9")
    damaged, whole = estate.contents(), file.read_bytes()
    file.write_bytes(whole[:-9]) if mishap == "corrupt" else file.unlink()
    run = estate.recover("orders")
    assert f"is {mishap}" in estate.workspace.plan(run.plan).warnings[0]
    assert f"{file.name} is {mishap}" in step_of(run, "orders").message
    assert (statuses(run)["stg"], estate.contents()) == ("blocked", damaged)
    file.write_bytes(whole)
    assert estate.workspace.run(run.plan).status == "succeeded"


@pytest.mark.only("postgres")
def test_an_altered_manifest_is_passed_over_aloud(estate):
    older, newer = estate.workspace.snapshot(), estate.workspace.snapshot()
    estate.edit(f"{newer.location}/manifest.json", '"rows": 20', '"rows": 21')
    plan = estate.workspace.recover("orders")
    assert plan.steps[0].backups[0].snapshot == older.id
    assert f"snapshot {newer.id} cannot be used" in plan.warnings[0]


@pytest.mark.slow
def test_a_full_disk_gives_a_clear_error_and_loses_nothing(estate):
    good = estate.workspace.snapshot()
    estate.sql("insert into raw.customers select range, md5(range::text) from range(5, 100000)")
    plan, before = estate.workspace.recover("customers"), estate.contents()
    estate.workspace.approve(plan)
    estate.workspace.close()
    # To this process and its children, a disk has room for no file over a megabyte.
    code = "import resource as r, lineal.cli as c; r.setrlimit(r.RLIMIT_FSIZE, (1 << 20,) * 2); c.main()"

    def cramped(*words):
        done = subprocess.run(
            [sys.executable, "-c", code, "-C", estate.root, *words, "--json"], capture_output=True
        )
        assert done.returncode
        return json.loads(done.stdout)

    assert "File too large" in cramped("snapshot")["error"]["message"]
    said = cramped("run", plan.id)["steps"][0]["message"]
    assert re.search("could not be set aside.*File too large.*left as it was", said, re.S)
    assert estate.contents() == before
    assert [path.name for path in (estate.root / ".lineal/snapshots").glob("*/")] == [good.id]


EXACT = {
    "duckdb": """
        create sequence raw.ids;
        create table raw.t (
            id bigint primary key default nextval('raw.ids'), big hugeint, price decimal(38, 9) check (price > 0),
            mood enum('up', 'down') not null, gap interval, at_ns timestamp_ns, zoned timestamptz, key uuid, data blob,
            nested struct(xs double[], m map(varchar, int)), "Odd, ""name" varchar unique, cased text collate nocase default 'Ab', doubled bigint as (id * 2));
        create index by_mood on raw.t (mood);
        insert into raw.t (big, price, mood, gap, at_ns, zoned, key, data, nested, "Odd, ""name") values
            ((2 ** 100)::hugeint + 1, 0.000000001, 'up', '1 month 1 microsecond', '2025-01-01 00:00:00.000000001',
             '2025-06-01 12:00+02', uuid(), '\\x00\\xFF', {xs: ['nan'::double, -0.0], m: map {'a': null}}, ''),
            (null, null, 'down', null, null, 'infinity', null, null, null, null);
    """,
    "postgres": """
        create type raw.mood as enum ('up', 'down');
        create table raw.t (
            id serial primary key, other int generated always as identity, big numeric, price numeric(12, 2) check (price > 0),
            mood raw.mood not null, gap interval, day date, zoned timestamptz, data bytea, doc jsonb, xs text[], r real, fixed char(3),
            "Odd, ""name" varchar(40) unique, doubled bigint generated always as (id * 2) stored);
        create index by_mood on raw.t (mood) where id > 0;
        insert into raw.t (big, price, mood, gap, day, zoned, data, doc, xs, r, fixed, "Odd, ""name") values
            (2 ^ 200::numeric + 0.10, 'NaN', 'up', '1 month 1 microsecond', '0044-03-15 BC', '2025-06-01 12:00+02', '\\x00ff',
             '{"a": [1.10]}', array['a,"b', null], 0.1, 'a', ''),
            (null, 1, 'down', null, null, 'infinity', null, 'null', '{}', '-Infinity', null, E'a\\r\\n\\\\.\\n"é'),
            (null, null, 'down', null, null, null, null, null, null, null, null, null);
    """,
}


def test_types_values_constraints_and_sequences_come_back_exactly(estate):
    estate.write({"sql/t.sql": "create table mart.t as select id from raw.t"})
    estate.sql(EXACT[estate.dialect])
    before = estate.contents()["raw.t"]
    estate.workspace.snapshot()
    estate.sql("drop schema raw cascade")
    assert estate.recover("raw.t").status == "succeeded"
    assert estate.contents()["raw.t"] == before
    for row in (
        "(id, mood) values (1, 'up')",
        "(mood) values (null)",
        "(mood, price) values ('up', -1)",
    ):
        with pytest.raises(Exception, match=r"(?i)constraint"):
            estate.sql(f"insert into raw.t {row}")
    estate.sql("insert into raw.t (mood) values ('up')")
    indexes = {
        "duckdb": "index_name from duckdb_indexes()",
        "postgres": "indexname from pg_indexes",
    }
    assert ("by_mood",) in estate.sql(f"select {indexes[estate.dialect]}")


@pytest.mark.only("postgres")
def test_a_table_that_a_script_only_sets_up_comes_back_with_its_later_rows(estate):
    script = "create table t (id int); insert into t values (1);"
    estate.write({"sql/t.sql": script})
    estate.sql(script + "insert into t values (2)")
    estate.workspace.snapshot()
    estate.sql("drop table t")
    assert (estate.recover().status, estate.sql("select * from t")) == ("succeeded", [(1,), (2,)])


KEYS = """
create table raw.parent (id int primary key);
create table raw.child (id int, parent int references raw.parent (id));
insert into raw.parent values (1), (2); insert into raw.child values (7, 1);
create view raw.pairs as select child.id from raw.child join raw.parent on parent.id = child.parent;
"""


@pytest.mark.slow
def test_tables_tied_by_a_foreign_key_and_a_view_with_no_code_are_restored(estate):
    estate.write(
        {
            "sql/t.sql": "create table mart.t as select pairs.id from raw.pairs, raw.child, raw.parent"
        }
    )
    estate.sql(
        KEYS + "create table mart.t as select pairs.id from raw.pairs, raw.child, raw.parent"
    )
    before = estate.contents()
    estate.workspace.snapshot()
    estate.sql("delete from raw.parent where id = 2")
    assert (estate.recover("parent").status, estate.contents()) == ("succeeded", before)
    estate.sql("drop view raw.pairs; drop table raw.child; drop table raw.parent")
    assert (estate.recover().status, estate.contents()) == ("succeeded", before)
    with pytest.raises(Exception, match=r"(?i)foreign key"):
        estate.sql("insert into raw.child values (8, 99)")


@pytest.mark.only("duckdb")
def test_snapshots_live_on_s3(estate, monkeypatch):
    with servers.s3(monkeypatch) as s3:
        estate.write(
            {"lineal.toml": WAREHOUSE + '[snapshots]\npath = "s3://vault/shop/"\nkeep = 1'}
        )
        with pytest.raises(LinealError, match="NoSuchBucket"):
            estate.workspace.snapshot()
        s3.create_bucket(Bucket="vault")
        before, _, taken = (
            estate.contents(),
            estate.workspace.snapshot(),
            estate.workspace.snapshot(),
        )
        keys = [one["Key"] for one in s3.list_objects_v2(Bucket="vault")["Contents"]]
        assert [key.rpartition("/")[0] for key in keys] == [f"shop/{taken.id}"] * 4
        assert (taken.warnings, list(estate.root.rglob("*.parquet"))) == ((), [])
        estate.sql("drop table raw.orders")
        assert (estate.recover().status, estate.contents()) == ("succeeded", before)
