"""What only a server has: dependents, other users, and connections that break."""

import threading
import time

import psycopg
import pytest
import servers
from projects import WAREHOUSE, statuses, step_of

from lineal import InputError

pytestmark = pytest.mark.only("postgres")

DEPENDENTS = """
create schema bi;
create view bi.big with (security_barrier) as select * from TABLE where amount > 50;
create view bi.bigger as select id from bi.big where amount > 100;
create materialized view bi.kept as select count(*) as n from bi.big;
create unique index kept_n on bi.kept (n);
create index by_amount on TABLE (amount desc);
alter table TABLE add primary key (id), alter amount set not null, alter amount set default 1, replica identity full;
create table bi.notes (id int references TABLE (id) on delete cascade); insert into bi.notes values (1);
grant select on TABLE, bi.bigger to reader; grant update (amount) on TABLE to reader;
comment on column TABLE.amount is 'cents'; comment on view bi.big is 'it''s big';
alter table TABLE enable row level security; create policy own on TABLE to reader using (id > 3);
create function bi.zero() returns trigger language plpgsql as 'begin new.amount = 0; return new; end';
create trigger zero before insert on TABLE for each row execute function bi.zero();
"""


def definitions(folder):
    """PostgreSQL's own account of everything."""
    return servers.dump(folder.url)


@pytest.mark.parametrize(
    ("table", "damage"),
    [
        ("mart.stg", "update mart.stg set amount = 0"),
        ("raw.orders", "update raw.orders set amount = 0"),
        ("raw.orders", "alter table raw.orders add column junk int"),
    ],
)
def test_views_grants_and_indexes_survive(estate, table, damage):
    estate.sql(DEPENDENTS.replace("TABLE", table))
    before = definitions(estate), estate.contents()
    estate.workspace.snapshot()
    estate.sql(f"{damage}; refresh materialized view bi.kept")
    run = estate.recover(table)
    assert estate.sql("select n from bi.kept") == [(14,)]
    assert (run.status, [c for s in run.steps for c in s.checks if c.status != "passed"]) == (
        "succeeded",
        [],
    )
    assert (definitions(estate), estate.contents()) == before


def test_a_view_that_could_not_survive_stops_the_step(estate):
    estate.sql(
        "alter table mart.stg add column note text; create view public.notes as select note from mart.stg"
    )
    before = estate.contents()
    assert (
        "The view public.notes cannot be made again"
        in step_of(estate.recover("stg"), "stg").message
    )
    assert estate.contents() == before


def test_a_lost_connection_leaves_the_table_and_a_retry_goes_on(estate, postgres):
    dies = "case when current_user = 'owner' and nextval('tries') < 3 then pg_terminate_backend(pg_backend_pid()) end"
    estate.sql("create sequence tries")
    estate.write(
        {"sql/5_counts.sql": f"create table mart.counts as select 7 as n where {dies} is null"}
    )
    estate.write({"lineal.toml": WAREHOUSE + "[recovery]\nretries = 1\nbackoff = 0"})
    run = estate.recover("counts")
    assert " was lost: " in run.steps[0].message
    assert (run.steps[0].attempts, estate.sql("select * from mart.counts")) == (2, [(20,)])
    assert (estate.workspace.run(run.plan).status, estate.sql("select * from mart.counts")) == (
        "succeeded",
        [(7,)],
    )


def test_a_server_that_is_down_stops_a_recovery_but_not_a_scan(folder, lineal):
    url = servers.Postgres(servers.free_port()).url("shop")
    folder.write(
        {"lineal.toml": f'[warehouse]\nurl = "{url}"', "a.sql": "create table a as select * from r"}
    )
    scan = lineal(folder, "scan")
    assert (scan.status, "Cannot connect" in scan.err, folder.feeds()) == (0, True, {("r", "a")})
    with pytest.raises(InputError, match="Cannot connect to postgres://127") as refusal:
        folder.workspace.recover("a")
    assert servers.PASSWORD not in str(refusal.value)


def test_a_snapshot_sees_every_table_at_one_moment_and_holds_no_password(estate):
    stop = threading.Event()

    def load():
        with psycopg.connect(estate.url) as connection:
            while not stop.is_set():
                connection.execute(
                    "insert into raw.customers values (9, 'x'); insert into raw.stock values (9)"
                )
                connection.commit()

    writer = threading.Thread(target=load)
    writer.start()
    try:
        time.sleep(0.05)
        rows = {table.asset: table.rows for table in estate.workspace.snapshot().tables}
    finally:
        stop.set()
        writer.join()
    assert rows["raw.customers"] - 5 == rows["raw.stock"] - 3 > 0
    assert statuses(estate.recover("stock"))["stock"] == "verified"
    files = (path for path in (estate.root / ".lineal").rglob("*") if path.is_file())
    assert [path for path in files if servers.PASSWORD.encode() in path.read_bytes()] == []


@pytest.mark.parametrize("has_pg_dump", [True, False])
def test_a_drills_copy_is_dropped(estate, postgres, monkeypatch, lineal, has_pg_dump):
    if not has_pg_dump:
        monkeypatch.setenv("PATH", "")
    database = estate.url.rpartition("/")[2]
    estate.edit("sql/5_counts.sql", "from mart.stg", f"from {database}.mart.stg")
    assert lineal(estate, "drill", "counts", "--yes").status == 0
    assert postgres.admin("select 1 from pg_database where datname like 'lineal%'") == []


def test_a_partitioned_table_and_names_in_capitals_are_restored(estate):
    estate.sql(
        'create schema "Raw"; create table "Raw"."Events" (id int, day date, primary key (id, day)) partition by range (day);'
        'create table "Raw".old partition of "Raw"."Events" default; insert into "Raw"."Events" values (1, current_date)'
    )
    estate.write({"sql/t.sql": 'CREATE TABLE NEW.T AS SELECT * FROM "Raw"."Events"'})
    before = definitions(estate)
    estate.workspace.snapshot()
    estate.sql('drop table "Raw".old')
    assert estate.recover().status == "succeeded"
    estate.sql('drop schema "Raw" cascade')
    assert [step.message for step in estate.recover().steps] == ["", ""]
    assert estate.sql("select id from new.t") == [(1,)]
    estate.sql("drop schema new cascade")
    assert definitions(estate) == before


def test_a_table_that_others_inherit_from_is_not_restored(estate):
    estate.sql(
        "create table raw.more (extra text) inherits (raw.stock); insert into raw.more values (7, 'x')"
    )
    before = estate.contents()
    estate.workspace.snapshot()
    run = estate.recover("stock")
    assert "inherit from it" in estate.workspace.plan(run.plan).warnings[0]
    assert (statuses(run)["stock"], estate.contents()) == ("failed", before)


def test_what_a_cascade_took_from_another_table_comes_back(estate):
    estate.sql(
        "alter table raw.stock add primary key (sku); create table raw.items (sku int references raw.stock)"
    )
    before = definitions(estate)
    estate.workspace.snapshot()
    estate.sql("drop table raw.stock")
    assert (estate.recover().status, definitions(estate)) == ("succeeded", before)
