import json
from datetime import UTC, datetime, timedelta

import pytest
from lineage import BASE, DB, about, at, dataset, event, schema, take
from repositories import Repository

DAY = 1440
MINUTES_TO_NOW = (datetime.now(UTC) - BASE) // timedelta(minutes=1)
SQL = {
    "clean.sql": "create table clean as select id, amount from raw.orders;",
    "mart.sql": "create table mart as select sum(amount) as total from clean;",
    "aside.sql": "create table aside as select id from raw.people;",
}


def daily(job, days, reads, table, rows=None, minute=0):
    def wrote(day):
        return dataset(table) | {
            "outputFacets": {"outputStatistics": {"rowCount": (rows or {}).get(day, 1000 + day)}}
        }

    return [event(job, f"{job}-{d}", "COMPLETE", d * DAY + minute, reads, [wrote(d)]) for d in days]


def failure(job, day, reads, table, message="disk full"):
    said = {"errorMessage": {"message": message, "programmingLanguage": "sql"}}
    return event(job, f"{job}-{day}", "FAIL", day * DAY, reads, [table], said)


def in_the_shop(events):
    return json.loads(json.dumps(events).replace(DB, "duckdb://shop.duckdb"))


def causes(folder, asset="mart", **options):
    return [
        (c.kind, c.asset) for c in folder.workspace.why(asset, **options).causes if c.score >= 0.45
    ]


@pytest.fixture
def shop(folder):
    folder.sql("create schema raw; create table raw.people (id int)")
    folder.sql("create table raw.orders as select range as id, 10 as amount from range(100)")
    folder.write(SQL | {".gitignore": "*.duckdb\n"})
    folder.write(
        {"lineal.toml": '[assets.mart]\nowner = "bi"\nchecks = ["from mart where total < 0"]'}
    )
    folder.sql(" ".join(SQL.values()))
    folder.repo = Repository(folder.root)
    folder.repo.commit("Start")
    folder.workspace.scan()
    return folder


def test_the_first_failure_upstream_outranks_those_that_follow_and_others_are_left_out(
    folder, lineal
):
    owned = {"ownership": {"owners": [{"name": "ingest"}]}}
    take(
        folder,
        *daily("load", range(4), ["src"], "clean"),
        *daily("sum", range(4), ["clean"], "mart"),
    )
    take(
        folder,
        failure("load", 4, ["src"], "clean"),
        failure("sum", 4, ["clean"], "mart", "no rows"),
    )
    take(folder, failure("other", 4, ["src"], "elsewhere"), event("load", None, minute=-1, **owned))
    found = lineal(folder, "why", "mart", "--at", at(4 * DAY + 5), "--json").json["causes"]
    assert [(c["kind"], c["asset"], c["follows"]) for c in found] == [
        ("failed_run", "clean", None),
        ("failed_run", "mart", "clean"),
    ]
    first = found[0]
    assert (first["system"], first["person"], first["time"][:16]) == (
        "etl",
        "ingest",
        at(4 * DAY)[:16],
    )
    assert first["evidence"][0] == "disk full"
    assert causes(folder, at=at(3 * DAY + 5)) == []


@pytest.mark.parametrize(
    ("rows", "is_odd"),
    [
        ({5: 12}, True),
        ({5: 0}, True),
        ({5: 2010}, True),
        ({5: 900}, False),
        ({1: 10, 5: 12}, False),
        ({4: 3, 5: 4}, True),
    ],
)
def test_a_row_count_is_odd_only_beside_all_the_earlier_ones(folder, rows, is_odd):
    take(
        folder,
        *daily("load", range(6), ["src"], "clean", rows),
        *daily("sum", range(6), ["clean"], "mart", minute=9),
    )
    assert causes(folder) == [("row_count", "clean")] * is_odd


def test_a_job_is_late_if_others_have_run_and_not_for_its_usual_weekend(folder):
    weekdays = [0, 1, 2, 3, 4, 7, 8, 9, 10, 11]
    take(
        folder,
        *daily("load", weekdays, ["src"], "clean"),
        *daily("sum", range(17), ["clean"], "mart", minute=9),
    )
    assert causes(folder, at=at(13 * DAY + 30)) == []
    assert causes(folder, at=at(16 * DAY + 30)) == causes(folder) == [("late_run", "clean")]


def test_events_show_failing_assertions_and_changes_of_schema(folder):
    said = {
        "dataQualityAssertions": {
            "assertions": [{"assertion": "unique", "column": "id", "success": False}]
        }
    }
    take(folder, *daily("load", [0], ["src"], "clean"), *daily("sum", [0], ["clean"], "mart"))
    take(folder, event("test", "t", minute=9, reads=[dataset("clean") | {"inputFacets": said}]))
    assert causes(folder) == [("failing_check", "clean")]
    take(
        folder,
        about(dataset("src", schema=schema("id", "amount"))),
        about(dataset("src", schema=schema("id")), 5),
    )
    first = folder.workspace.why("mart").causes[0]
    assert (first.asset, first.summary, first.time[:16]) == (
        "src",
        "its columns changed: removed amount",
        at(5)[:16],
    )


def test_the_commit_between_the_last_good_run_and_the_first_bad_is_blamed(shop):
    shop.edit("aside.sql", "id", "id, 1 as one")
    shop.repo.commit("Unrelated", "dev3", 3 * DAY + 50)
    shop.edit("clean.sql", "orders;", "orders where id < 9;")
    guilty = shop.repo.commit("Filter", "dev2", 3 * DAY + 60)
    shop.edit("mart.sql", ";", "; -- later")
    shop.repo.commit("Afterwards", "dev3", 4 * DAY + 60)
    runs = daily("load", range(5), [], "clean", {4: 9})
    take(shop, *in_the_shop(runs))
    found = shop.workspace.why("mart").causes
    assert [(c.kind, c.asset) for c in found[:2]] == [("commit", "clean"), ("row_count", "clean")]
    assert (found[0].commit, found[0].person) == (guilty, "dev2 <dev2@example.com>")
    assert not any("Unrelated" in cause.summary for cause in found)


@pytest.mark.parametrize(
    ("damage", "expected"),
    [
        ("drop table raw.people", []),
        ("drop table raw.orders", [("missing", "raw.orders")]),
        ("alter table raw.orders rename amount to cents", [("schema_change", "raw.orders")]),
        ("delete from raw.orders where id > 9", [("row_count", "raw.orders")]),
        ("update mart set total = -1", [("failing_check", "mart")]),
    ],
)
def test_the_warehouse_is_looked_at_and_a_later_scan_hides_nothing(shop, damage, expected):
    shop.sql(damage)
    before = shop.contents()
    assert causes(shop) == expected
    assert causes(shop, look=False) == []
    shop.workspace.scan()
    assert causes(shop) == expected
    assert shop.contents() == before


def test_a_column_is_explained_only_by_what_it_comes_from(folder):
    folder.write(
        {
            "a.sql": "create table a (x int); create table b (y int); create table c as select x from a union all select 1; create table d as select x, (select max(y) from b) as y from c"
        }
    )
    folder.workspace.scan()
    take(folder, failure("load", 0, [], "b"))
    assert (causes(folder, "d.y"), causes(folder, "d.x")) == ([("failed_run", "b")], [])


def test_a_locked_warehouse_is_a_note_and_not_an_error(shop, lineal):
    with shop.locked():
        result = lineal(shop, "why", "mart")
    assert (result.status, "The tables were not looked at" in result.out) == (0, True)


@pytest.mark.parametrize("empty", [range(56, 60), range(20, 60), [45, 59]])
def test_an_outage_is_no_less_odd_for_being_long_or_not_the_first(folder, empty):
    take(folder, *daily("load", range(60), ["src"], "mart", dict.fromkeys(empty, 0)))
    assert causes(folder) == [("row_count", "mart")]


def test_the_commit_before_a_long_run_of_failures_is_found(shop):
    shop.edit("clean.sql", ";", " where error('no');")
    guilty = shop.repo.commit("Break it", "dev2", 2 * DAY + 60)
    take(
        shop,
        *in_the_shop(
            [
                *daily("load", range(3), [], "clean"),
                *(failure("load", d, [], "clean") for d in range(3, 40)),
            ]
        ),
    )
    found = shop.workspace.why("mart").causes
    assert (found[0].evidence[2], found[1].commit) == (
        "37 runs in a row have not completed",
        guilty,
    )


def test_a_change_of_schema_is_laid_to_the_commit_of_that_table(shop):
    shop.edit("clean.sql", "id, ", "id as key, ")
    guilty = shop.repo.commit("Rename", "dev2", MINUTES_TO_NOW - 60)
    shop.edit("mart.sql", ";", "; -- harmless")
    shop.repo.commit("Comment", "dev3", MINUTES_TO_NOW - 30)
    shop.sql("alter table clean rename id to key")
    assert shop.workspace.why("mart").causes[0].commit == guilty


def test_a_change_that_a_job_has_outlived_does_not_explain_its_failure(folder):
    shapes = [
        about(dataset("clean", schema=schema(*names)), m) for m, names in ((0, "ab"), (DAY, "a"))
    ]
    take(
        folder,
        *shapes,
        *daily("sum", range(4), ["clean"], "mart"),
        failure("sum", 4, ["clean"], "mart"),
    )
    assert causes(folder, at=at(4 * DAY + 1)) == [
        ("failed_run", "mart"),
        ("schema_change", "clean"),
    ]


def test_one_jobs_success_does_not_cover_anothers_failure_and_the_future_is_not_known(folder):
    take(folder, event("other", "other-3", "START", 3 * DAY - 9), failure("other", 3, [], "mart"))
    take(folder, *daily("sum", range(4), [], "mart", minute=5))
    assert [c.summary for c in folder.workspace.why("mart", at=at(3 * DAY + 9)).causes] == [
        "the newest run of other failed"
    ]
    assert causes(folder, at=at(3 * DAY - 1)) == []


@pytest.mark.parametrize(
    "query",
    [
        "select amount from clean",
        "with c as (select * from clean) select amount from c",
        "with c as (select * from clean), d as (select * from days) select amount from c, d",
    ],
)
@pytest.mark.parametrize("has_failed", [True, False])
def test_a_first_scan_after_the_incident_still_finds_the_lost_column(folder, query, has_failed):
    more = {"days.sql": "create table days as select 1 as day"}
    folder.write(SQL | more | {"mart.sql": f"create table mart as {query}"})
    repo = Repository(folder.root)
    repo.commit("Start")
    folder.edit("clean.sql", "id, amount", "id")
    guilty = repo.commit("Tidy", "dev2", DAY)
    folder.workspace.scan()
    if has_failed:
        take(folder, failure("sum", 2, ["clean"], "mart"))
    found = folder.workspace.why("mart", look=False, since=at(0)).causes
    assert (found[0].commit, found[1].summary) == (
        guilty,
        "it has no column amount, which mart asks for",
    )
