from datetime import UTC, datetime, timedelta

import duckdb
import pytest
from estates import RIDES, load_rides

# The same kinds as a campaign makes, in other rows and of other sizes.
OTHER_FAULTS = [
    "update raw.rides set fare_cents = fare_cents * 10 where id % 7 = 0",
    "update raw.rides set fare_cents = fare_cents * 1000 where started_at >= (select max(started_at) - interval 5 day from raw.rides)",
    "update raw.rides set km = km / 100 where id % 4 = 0",
    "update raw.rides set started_at = started_at - interval 20 day, ended_at = ended_at - interval 20 day where id % 9 = 0",
    "update raw.rides set started_at = started_at - interval 90 day, ended_at = ended_at - interval 90 day",
    "update raw.rides set rider_id = null where id % 50 = 0",
    "update raw.rides set ended_at = null where id % 4 = 0",
    "insert into raw.rides from raw.rides where id % 40 = 0",
    "update raw.riders set id = 1 where id = 2",
    "update raw.rides set rider_id = rider_id + 100000 where id % 30 = 0",
    "alter table raw.rides drop column km",
    "alter table raw.riders rename column is_business to business",
    "alter table raw.rides alter km type integer",
    "delete from raw.rides where started_at::date in (select started_at::date from raw.rides where id in (100, 101))",
    "delete from raw.rides where hash(id) % 4 = 0",
    "update raw.rides set tip = -tip where id % 25 = 0",
    "update raw.riders set city = 'Paris' where id % 15 = 0",
    "update raw.rides set state = 'Done' where state = 'done' and id % 20 = 0",
    "update raw.rides set started_at = started_at - interval 6 hour, ended_at = ended_at - interval 6 hour",
    "update raw.rides set fare_cents = 0 where id % 8 = 0",
    "update raw.riders set email = left(email, 12) where id % 5 = 0",
    "update raw.riders set city = 'Lyon'",
    "delete from raw.rides where id > (select max(id) * 0.7 from raw.rides)",
    "update raw.rides set fare_cents = fare_cents * 100 where started_at::date = (select max(started_at)::date from raw.rides)",
    "update raw.rides set km = tip, tip = km where id % 3 = 0",
]


def alarms(folder, fault="select 1"):
    with duckdb.connect(folder.database) as connection:
        connection.begin()
        connection.execute(fault)
        found = []
        for file in sorted(folder.root.glob("checks/lineal/*.sql")):
            (statement,) = connection.extract_statements(file.read_text())
            assert statement.type == duckdb.StatementType.SELECT
            try:
                found += connection.execute(statement).fetchall()
            except duckdb.Error as error:
                return [error]
        return found


@pytest.mark.parametrize(
    ("days", "per_day", "is_live"),
    [(90, 40, False), pytest.param(45, 8, True, marks=pytest.mark.slow)],
    ids=["old", "thin and live"],
)
def test_written_tests_catch_other_faults_and_stay_quiet_on_later_days(
    folder, days, per_day, is_live
):
    first = {"first": datetime.now(UTC).date() - timedelta(days - 1)} if is_live else {}
    load_rides(folder.database, days, per_day=per_day, **first)
    folder.write(RIDES)
    campaign = folder.fuzz(write_tests=True)
    assert campaign.score.percent < 40
    assert campaign.improved.percent >= 90
    assert len(campaign.tests_written) <= 12
    unnoticed = [fault for fault in OTHER_FAULTS if not alarms(folder, fault)]
    assert len(unnoticed) <= len(OTHER_FAULTS) // 10, unnoticed
    for later in range(8):
        load_rides(folder.database, days + later, per_day=per_day, **first)
        assert alarms(folder) == []


@pytest.mark.slow
def test_the_improved_score_is_that_of_the_next_campaign_which_adds_nothing(store):
    store.write({"checks/lineal/lineal_raw_orders_values.sql": "-- mine\r\nselect 1 where false"})
    before = store.files()
    first = store.fuzz(write_tests=True)
    after = store.files()
    assert {path: after[path] for path in before} == before
    assert {store.root / path for path in first.tests_written} == after.keys() - before.keys()
    assert "checks/lineal/lineal_raw_orders_values_2.sql" in first.tests_written
    assert all("-- Guards against: " in test.text for test in first.new_tests)

    second = store.fuzz(write_tests=True)
    assert [one.verdict for one in second.faults] == [one.improved_verdict for one in first.faults]
    assert (second.tests_written, store.files()) == ((), after)
    assert store.workspace.scan().findings == ()
    assert store.fuzz(seed=11).score.percent >= 90


def test_without_the_flag_the_tests_are_only_evidence(store):
    before = store.files()
    campaign = store.fuzz(faults=["sign_flip"])
    assert (campaign.tests_written, str(campaign.improved)) == ((), "100% (1 of 1)")
    assert store.files() == before
    (kept,) = store.root.glob(".lineal/evidence/*/1/tests/*.sql")
    assert kept.read_text() == campaign.new_tests[0].text


def test_no_list_of_values_is_written_for_a_column_that_keeps_gaining_them(folder):
    folder.sql(
        "create table raw as select n as id, date '2024-01-01' + (n // 20)::int as day, 'batch' || n // 500 as batch, '2025-01' as period, ['a', 'b'][1 + n % 2] as kind from range(1400) as t (n)"
    )
    folder.write({"m.sql": "create table m as from raw;"})
    (test,) = folder.fuzz(faults=["new_category"]).new_tests
    assert [claim.split()[0] for claim in test.claims] == ["kind"]


def test_a_young_table_is_allowed_what_has_not_had_time_to_happen(folder):
    def load(days):
        folder.sql(
            f"""
            create or replace table raw as
            select n as id, date '2024-01-01' + (n // 20)::int as sent_on,
                if(n // 20 + n % 20 < {days}, sent_on + (n % 20)::int, null) as paid_on
            from range({20 * days}) as t (n)
            """
        )

    load(8)
    folder.write({"m.sql": "create table m as from raw;"})
    assert folder.fuzz(faults=["stale_time"], write_tests=True).improved.caught == 2
    load(15)
    assert alarms(folder) == []


def test_the_values_of_a_secret_column_are_in_no_plan_test_or_evidence(folder):
    folder.sql(
        "create table raw as select n as id, ['hunter2', 'swordfish'][1 + n % 2] as api_key from range(90) as t (n)"
    )
    folder.write({"m.sql": "create table m as select id, api_key from raw;"})
    assert folder.fuzz(write_tests=True).tests_written
    folder.workspace.close()
    files = (path for path in folder.root.rglob("*") if path.is_file() and path != folder.database)
    assert [path for path in files if b"hunter2" in path.read_bytes()] == []
