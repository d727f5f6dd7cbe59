import shutil

import duckdb
import pytest
from projects import fault_of

from lineal import InputError
from lineal.explore import questions


def test_each_verdict_follows_from_what_the_fault_did(store):
    campaign = store.fuzz(select=["raw.orders"])

    def seen(kind, place):
        found = fault_of(campaign, kind, place)
        return found.verdict, found.observed

    assert seen("scale_change", "orders.amount") == ("missed", ("revenue", "stg_orders"))
    assert seen("stale_time", "orders.placed_at") == ("missed", ("stg_orders",))
    assert seen("truncated_text", "orders.note") == ("harmless", ())
    assert seen("duplicate_keys", "orders.id") == ("caught", ("stg_orders",))
    assert seen("dropped_column", "orders.amount")[0] == "crashed"
    nulls = fault_of(campaign, "null_surge", "orders.customer_id")
    assert nulls.fault.predicted == ("countries", "revenue", "stg_orders")
    assert (nulls.observed, nulls.exposures) == (("revenue", "stg_orders"), ("board",))
    assert not any(result.unpredicted for result in campaign.faults)
    verdicts = [result.verdict for result in campaign.faults]
    caught = verdicts.count("caught") + verdicts.count("crashed")
    assert (campaign.score.caught, campaign.score.total) == (
        caught,
        caught + verdicts.count("missed"),
    )


def test_a_faults_sql_makes_it_in_that_many_rows_of_a_clean_copy(store, tmp_path):
    store.sql(
        "alter table raw.orders add column shipped_at timestamp; update raw.orders set shipped_at = placed_at + interval 1 day"
    )
    faults = [step.fault for step in store.workspace.fuzz(seed=3).steps if step.fault]
    assert len({fault.kind for fault in faults}) == 18
    assert sum(fault.rows not in (60, 600) for fault in faults) > len(faults) / 2
    shutil.copy(store.database, tmp_path / "another_name.duckdb")
    with duckdb.connect(tmp_path / "another_name.duckdb") as copy:
        for fault in faults:
            before = copy.sql(f"from {fault.asset}")
            columns, rows = (before.columns, before.types), dict.fromkeys(before.fetchall())
            copy.begin()
            for sql in fault.sql:
                copy.execute(sql)
            after = copy.sql(f"from {fault.asset}")
            if fault.kind in ("dropped_column", "renamed_column", "changed_type"):
                assert (after.columns, after.types) != columns
            else:
                now = after.fetchall()
                lost, gained = len(rows.keys() - set(now)), len(now) - len(rows)
                assert max(lost, gained) == fault.rows > 0, fault
            copy.rollback()


@pytest.mark.slow
def test_the_same_seed_gives_the_same_plan_and_verdicts(store):
    first, again = (store.fuzz(seed=7, max_faults=12) for _ in range(2))
    assert first == again
    assert store.workspace.fuzz(seed=7).id != store.workspace.fuzz(seed=8).id


def test_few_faults_are_those_that_reach_the_dashboard_and_of_several_kinds(store):
    faults = [step.fault for step in store.workspace.fuzz(max_faults=8).steps if step.fault]
    assert [fault.exposures for fault in faults] == [("board",)] * 8
    assert len({fault.kind for fault in faults}) >= 6


def test_selection_by_column_by_what_is_downstream_and_by_kind(store):
    def chosen(**options):
        faults = (step.fault for step in store.workspace.fuzz(**options).steps if step.fault)
        return {(fault.asset, fault.column) for fault in faults}

    assert chosen(select=["orders.amount"]) == {("raw.orders", "amount")}
    assert chosen(select=["stg_orders"], faults=["null"]) == {
        ("raw.orders", name) for name in ("id", "customer_id", "amount", "placed_at")
    }
    with pytest.raises(InputError, match="Did you mean sign_flip"):
        chosen(faults=["signflip"])
    with pytest.raises(InputError, match=r"No fault of kind sign_flip applies to raw\.customers"):
        chosen(select=["raw.customers"], faults=["sign-flip"])


def test_a_check_that_already_fails_catches_nothing(store):
    campaign = store.fuzz(select=["customers.name"], faults=["null_surge"])
    assert [result.verdict for result in campaign.faults] == ["harmless"]
    assert list(campaign.clean.failing_tests) == [
        "select * from raw.customers where name like 'Person%'"
    ]


def test_models_that_differ_from_run_to_run_are_named_and_still_judged(store):
    store.write(
        {
            "sql/noisy.sql": """
                create or replace table noisy as select id, amount, random() as luck from raw.orders;
                create or replace table lucky as select count(*) as n, sum(luck) as luck from noisy;
                create or replace view stamped as select id, now() as seen from raw.orders;
                create or replace table drawn as select note from raw.orders where random() < 0.5;
            """
        }
    )
    campaign = store.fuzz(
        select=["raw.orders"], faults=["sign_flip", "truncated_text", "volume_drop"]
    )
    assert sorted(campaign.clean.unstable) == ["drawn", "lucky", "noisy", "stamped"]
    # With the seed held, the same rows are drawn, and what has changed in them shows.
    assert fault_of(campaign, "truncated_text", "orders.note").observed == ("drawn",)
    assert fault_of(campaign, "sign_flip", "orders.amount").observed == (
        "noisy",
        "revenue",
        "stg_orders",
    )
    assert {"lucky", "stamped"} < set(fault_of(campaign, "volume_drop", "orders").observed)


def test_a_fault_that_reaches_only_what_cannot_be_compared_says_so_and_gets_a_test(folder):
    folder.sql("create table raw as select n + 1 as amount from range(60) as t (n)")
    folder.write(
        {
            "m.sql": "create sequence s; create table m as select amount + nextval('s') as a from raw; create table n as select 1 as one from m;"
        }
    )
    (result,) = folder.fuzz(faults=["sign_flip"]).faults
    assert (result.verdict, result.not_covered, result.improved_verdict) == (
        "harmless",
        ("m", "n"),
        "caught",
    )


def test_rows_that_an_update_moves_are_no_lineage_bug(folder):
    folder.sql(
        "create table raw as select n + 1 as amount, 'n' || n as name from range(60) as t (n); create index i on raw (amount)"
    )
    folder.write({"m.sql": "create table names as select string_agg(name) as names from raw;"})
    (result,) = folder.fuzz(faults=["sign_flip"]).faults
    assert (result.observed, result.reordered, result.unpredicted) == (("names",), ("names",), ())


def test_an_assertion_in_a_script_is_a_test_and_a_file_read_in_passing_is_named(folder):
    folder.sql("create table raw as select n + 1 as amount from range(60) as t (n)")
    folder.write(
        {
            "rates.csv": "rate\n2\n",
            "m.sql": "create table m as select amount * rate as a from raw, 'rates.csv';\n"
            "select if(min(a) < 0, error('negative'), 'fine') from m;",
        }
    )
    campaign = folder.fuzz(faults=["sign_flip", "scale_change"])
    assert [(one.verdict, one.caught_by) for one in campaign.faults] == [
        ("missed", ()),
        ("caught", ("m.sql:2",)),
    ]
    assert list(campaign.clean.not_covered) == ["rates.csv"]


def test_the_order_in_which_floats_are_added_is_no_change(folder):
    folder.sql(
        "create table raw as select id, 1 / (id + 0.7) as x, (id * 7) % 500 as place from range(500) as ids (id)"
    )
    folder.write({"total.sql": "create table total as select sum(x order by place) as x from raw;"})
    (result,) = folder.fuzz(select=["raw.place"], faults=["sign_flip"]).faults
    assert result.verdict == "harmless"


def test_a_change_that_lineage_did_not_predict_is_reported_loudly(store, lineal, monkeypatch):
    real = questions.reach

    def with_a_gap(graph, asset, column):
        return [one for one in real(graph, asset, column) if one.name != "revenue"]

    monkeypatch.setattr(questions, "reach", with_a_gap)
    result = lineal(store, "fuzz", "--fault", "sign_flip", "--yes", "--json")
    assert [fault["unpredicted"] for fault in result.json["faults"]] == [["revenue"]]
    assert "LINEAGE BUG" in result.err


def test_a_fault_that_a_constraint_refuses_is_invalid_and_not_scored(folder):
    folder.sql(
        "create table raw (id int primary key, n int); insert into raw select range, range % 7 from range(50)"
    )
    folder.write({"copy.sql": "create table twice as select id, 2 * n as n from raw;"})
    campaign = folder.fuzz(faults=["duplicate_rows", "dropped_column"])
    assert sorted(result.verdict for result in campaign.faults) == ["crashed", "crashed", "invalid"]
    assert str(campaign.score) == "100% (2 of 2)"


def test_what_does_not_depend_on_a_crashed_model_is_still_run(folder):
    folder.sql("create table raw as select range as id, (1 + range % 90)::int as n from range(50)")
    folder.write(
        {
            "models.sql": """
                create table a as select n from raw;
                create table b as select n::utinyint as n from a;
                create table c as select sum(n) as n from b;
                create table d as select sum(n) as n from a;
            """
        }
    )
    (result,) = folder.fuzz(faults=["sign_flip"]).faults
    assert (result.verdict, result.caught_by, result.observed) == ("crashed", ("b",), ("a", "d"))


def test_tables_tied_by_a_foreign_key_and_loaded_from_a_file_need_no_database(folder):
    folder.write(
        {
            "sales.csv": "shop,takings\n" + "".join(f"{n % 4},{n + 1}\n" for n in range(40)),
            "build.sql": """
                create table sales as from read_csv('sales.csv');
                create table shops (shop int primary key);
                create table totals (shop int references shops (shop), takings int);
                insert into shops select distinct shop from sales;
                insert into totals select shop, sum(takings) from sales group by shop;
            """,
        }
    )
    before = folder.files()
    (result,) = folder.fuzz(select=["sales.takings"], faults=["scale_change"]).faults
    assert (result.verdict, result.observed) == ("missed", ("totals",))
    assert folder.files() == before


@pytest.mark.slow
def test_odd_tables_give_a_sensible_report(folder, lineal):
    odd = '"we""ird; {{ t }} <b>"'
    folder.sql(
        f"""
        create type mood as enum ('up', 'down');
        create table empty (id int, seen timestamp);
        create table {odd} as
        select n as "select", n as rowid, null::int as nothing, [n, 2.5::double] as list, {{'a': n}} as nest,
            map {{n: 'x'}} as pairs, ['it''s', '{{% raw'][1 + n % 2] as "a|b
        c", (['up', 'down'][1 + n % 2])::mood as mood, n::utinyint as small, 'x'::blob as bytes,
            if(n = 3, 'nan', n::varchar)::double as ratio, md5(n::varchar)::uuid as uid,
            if(n = 5, 'infinity', '2024-01-01 10:00:00+00')::timestamptz + to_days(n::int) as "é t",
            strftime(date '2024-01-01' + n::int, '%Y-%m-%dT08:00:00Z') as spelt, (timestamp '2024-01-01' + to_days(n::int))::timestamp_ns as nanos, (n * 1.5)::varchar as price
        from range(60) as numbers (n);
        """
    )
    folder.write({"m.sql": f"create table a as select * from {odd}; create table b as from empty;"})
    result = lineal(folder, "fuzz", "--yes", "--json", "--write-tests")
    faults = result.json["faults"]
    assert result.status == 0
    assert [fault for fault in faults if fault["verdict"] == "invalid"] == []
    assert {f["kind"] for f in faults if f["asset"] == "empty"} == {
        "changed_type",
        "dropped_column",
        "renamed_column",
    }
    assert "null_surge" not in {f["kind"] for f in faults if f["column"] == "nothing"}
    assert {"stale_time", "shifted_time_zone"} < {
        f["kind"] for f in faults if f["column"] == "spelt"
    }
    assert "stale_time" in {f["kind"] for f in faults if f["column"] == "nanos"}
    assert "scale_change" in {f["kind"] for f in faults if f["column"] == "price"}
    assert result.json["score"]["caught"] == 0
    assert result.json["improved"]["caught"] >= 0.9 * result.json["improved"]["total"]
    assert "The project has no tests" in result.err
    again = lineal(folder, "fuzz", "--yes", "--json")
    assert (again.json["score"], again.json["failing_tests"]) == (result.json["improved"], {})


def test_a_sample_keeps_every_order_with_its_customer_and_all_its_items(store):
    store.sql(
        "create table raw.items as select n as id, n % 600 as order_id, 1 + n % 9 as price from range(1800) as t (n)"
    )
    store.write(
        {
            "sql/baskets.sql": "create table baskets as select orders.id, count(price) as items, sum(price) as price from raw.orders left join raw.items on order_id = orders.id group by all;",
            "tests/whole.sql": """
                select * from baskets where items <> 3;
                select * from raw.items anti join raw.orders on order_id = orders.id;
                select * from raw.orders anti join raw.customers on customer_id = customers.id;
            """,
        }
    )
    campaign = store.fuzz(sample=150, select=["raw.items"], write_tests=True)
    assert {f"tests/whole.sql:{line}" for line in (2, 3, 4)} <= set(campaign.clean.tests)
    assert 120 < fault_of(campaign, "dropped_column", "items.price").rows < 180
    assert campaign.tests_written
    assert [store.sql((store.root / path).read_text()) for path in campaign.tests_written] == [
        []
    ] * len(campaign.tests_written)
