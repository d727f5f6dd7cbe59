import pytest
from datahub_stand_in import entities as e
from projects import WAREHOUSE

ROWS = """
    create table t (id int, n int, word text, flag boolean, "Odd ""one" int, updated_at timestamp, born_at timestamp);
    insert into t select *, now() at time zone 'UTC' - interval '3 hours', null from (values
        (1, 10, 'apple', true, 1), (2, 20, 'it''s', true, 1), (3, 0, '', true, 1), (4, null, null, null, 1), (5, -5, 'apple', true, 1)
    ) as v;
    create table u as select 1 as id
"""
TYPES = {
    "id": "int",
    "n": "int",
    "word": "text",
    "flag": "boolean",
    'Odd "one': "int",
    "updated_at": "timestamp",
    "born_at": "timestamp",
}


def text(operator, value):
    return e.rule(operator, value, type="STRING")


def cases(t):
    """Each assertion that holds of ROWS, beside one that differs a little and does not."""
    some, share = (
        {"type": kind, "value": most} for kind, most in (("COUNT", 1), ("PERCENTAGE", 20))
    )
    length = {"transform": {"type": "LENGTH"}}
    yield e.volume(t, e.rule("BETWEEN", 5, 9)), e.volume(t, e.rule("BETWEEN", 6, 9))
    yield (
        e.volume(t, e.rule("EQUAL_TO", 2), "WHERE n > 0"),
        e.volume(t, e.rule("NOT_EQUAL_TO", 2), "n > 0"),
    )
    yield e.values(t, "ID", e.rule("NOT_NULL")), e.values(t, "n", e.rule("NOT_NULL"))
    yield e.values(t, "born_at", e.rule("NULL")), e.values(t, "n", e.rule("NULL"))
    yield (
        e.values(t, "n", e.rule("LESS_THAN", 21)),
        e.values(t, "n", e.rule("LESS_THAN", 21), excludeNulls=False),
    )
    yield (
        e.values(t, "n", e.rule("GREATER_THAN_OR_EQUAL_TO", 0), failThreshold=some),
        e.values(t, "n", e.rule("GREATER_THAN", 0), failThreshold=some),
    )
    yield (
        e.values(t, "n", e.rule("LESS_THAN_OR_EQUAL_TO", 10), failThreshold=share),
        e.values(t, "n", e.rule("LESS_THAN", 10), failThreshold=share),
    )
    yield (
        e.values(t, "word", text("IN", '["apple", "it\'s", ""]')),
        e.values(t, "word", text("IN", '["apple", ""]')),
    )
    yield e.values(t, "n", text("NOT_IN", "[1, null]")), e.values(t, "n", text("NOT_IN", "[1, 10]"))
    for operator, right, wrong in (
        ("CONTAIN", "ppl", "p%l"),
        ("START_WITH", "ap", "pp"),
        ("END_WITH", "le", "pl"),
        ("REGEX_MATCH", "p+l", "^p+l"),
    ):
        yield tuple(
            e.values(t, "word", text(operator, one), "id in (1, 5)") for one in (right, wrong)
        )
    yield e.values(t, "flag", e.rule("IS_TRUE")), e.values(t, "flag", e.rule("IS_FALSE"))
    yield (
        e.values(t, 'Odd "one', e.rule("EQUAL_TO", 1)),
        e.values(t, "word", text("EQUAL_TO", "' or 1=1 --")),
    )
    yield (
        e.values(t, "word", e.rule("LESS_THAN", 6), **length),
        e.values(t, "word", e.rule("LESS_THAN", 5), **length),
    )
    for column, name, value in (
        ("word", "UNIQUE_COUNT", 3), ("word", "UNIQUE_PERCENTAGE", 60), ("n", "NULL_COUNT", 1), ("n", "NULL_PERCENTAGE", 20),
        ("n", "MIN", -5), ("n", "MAX", 20), ("n", "MEAN", 6.25), ("n", "MEDIAN", 5), ('Odd "one', "STDDEV", 0),
        ("n", "NEGATIVE_COUNT", 1), ("n", "NEGATIVE_PERCENTAGE", 20), ("n", "ZERO_COUNT", 1), ("n", "ZERO_PERCENTAGE", 20),
        ("word", "MIN_LENGTH", 0), ("word", "MAX_LENGTH", 5), ("word", "EMPTY_COUNT", 1), ("word", "EMPTY_PERCENTAGE", 20),
    ):  # fmt: skip
        yield tuple(
            e.metric(t, column, name, e.rule(operator, value))
            for operator in ("EQUAL_TO", "GREATER_THAN")
        )
    orphans = "select count(*) from t left join u using (id) where u.id is null; -- orphans"
    yield (
        e.query(t, orphans, e.rule("EQUAL_TO", 4)),
        e.query(t, "select max(id) from t where false", e.rule("LESS_THAN", 9)),
    )
    yield tuple(
        e.expectation(t, "n", "IDENTITY", e.rule("BETWEEN", 0, "null"), mostly=m)
        for m in ("0.7", "0.9")
    )
    yield tuple(
        e.expectation(t, column, "UNIQUE_PROPOTION", e.rule("EQUAL_TO", 1))
        for column in ("n", "word")
    )
    # One of its four values is wrong, and one of its five rows.
    yield tuple(
        e.expectation(t, "n", "IDENTITY", e.rule("BETWEEN", 0, 99), mostly=m, strict_min="False")
        for m in ("0.75", "0.78")
    )
    no_rows, only_nulls = (e.metric(t, "n", "MIN", e.rule("GREATER_THAN", 0)) for _ in "ab")
    no_rows["fieldAssertion"]["filter"] = {"type": "SQL", "sql": "id > 9"}
    only_nulls["fieldAssertion"]["filter"] = {"type": "SQL", "sql": "id = 4"}
    yield no_rows, only_nulls
    yield e.freshness(t, 4), e.freshness(t, 2)


def unrunnable(t):
    one = e.rule("EQUAL_TO", 1)
    yield e.query(t, "delete from t", one), "not one query that only reads"
    yield e.query(t, "select 1; drop table t", one), "not one query that only reads"
    yield (
        e.query(t, "with gone as (delete from t returning 1) select count(*) from gone", one),
        "only reads",
    )
    yield (
        e.query(t, "select count(*) from read_csv('lineal.toml')", one),
        "something other than a table",
    )
    for file in ("'rows.csv'", '"rows.CSV"', '"other.db"', "rows.Parquet", "(summarize 'r.csv')"):
        yield e.query(t, f"select count(*) from {file}", one), "something other than a table"
    yield e.values(t, "word", e.rule("REGEX_MATCH", '["a", "b"]', type="LIST")), "has a list"
    yield e.query(t, "select setval('s', 1)", one), "it calls setval"
    yield e.query(t, "select nextval('s')", one), "is not run"
    yield e.query(t, "select length('${HOME}')", one), "taken for a variable"
    yield e.query(t, "select id, n from t", one), "does not give one value"
    yield e.query(t, "select from where", one), "does not parse"
    yield e.query(t, "select 1", one, "METRIC_CHANGE"), "an earlier run"
    yield e.volume(t, one, "true union select 1"), "not one condition"
    yield e.volume(t, e.rule("EQUAL_TO", "1 or true")), "in the place of a number"
    yield e.values(t, "gone", one), "has no column gone"
    yield e.values(t, "n", e.rule("_NATIVE_")), "knows its operator"
    yield e.values(t, "n", e.rule("IN", "1, 2")), "no JSON list"
    yield e.values(t, "n", e.rule("LESS_THAN")), "is not whole"
    yield e.freshness(e.dataset("u"), 1), "no timestamp column tells"
    yield e.volume(e.dataset("events", "kafka"), one), "about a topic"
    yield {"type": "CUSTOM", "customAssertion": {"type": "Soda", "entity": t}}, "of type Soda"


def prepared(folder, hub, infos):
    folder.sql(ROWS)
    folder.write({"lineal.toml": f'{WAREHOUSE}[datahub]\nurl = "{hub.url}"\n'})
    hub.put(e.dataset("t", folder.dialect), schemaMetadata=e.schema(**TYPES))
    for name, info in infos.items():
        hub.put(f"urn:li:assertion:{name}", assertionInfo=info | {"description": name})
    return folder.workspace.scan()


def test_each_assertion_passes_where_it_holds_and_only_there(warehouse, hub):
    pairs = enumerate(cases(e.dataset("t", warehouse.dialect)))
    infos = {
        f"{verdict}-{n}": one
        for n, pair in pairs
        for verdict, one in zip(("holds", "broken"), pair, strict=True)
    }
    assert prepared(warehouse, hub, infos).findings == ()
    (table,) = warehouse.workspace.snapshot().tables
    results = {check.name.removeprefix("t: "): check for check in table.checks}
    assert {name for name in infos if results[name].status == "passed"} == {
        name for name in infos if "holds" in name
    }
    assert all(
        one.message.startswith(("returned", "its newest"))
        for one in results.values()
        if one.status != "passed"
    )


def test_what_cannot_be_run_is_listed_with_its_reason(folder, hub):
    listed = {f"n{n:02}": pair for n, pair in enumerate(unrunnable(e.dataset("t")))}
    report = prepared(folder, hub, {name: info for name, (info, _) in listed.items()})
    assert (report.checks, {one.code for one in report.findings}) == (0, {"unrunnable"})
    for said, (name, (_, reason)) in zip(
        sorted(one.message for one in report.findings), listed.items(), strict=True
    ):
        assert (f"urn:li:assertion:{name} " in said, reason in said) == (True, True), said


@pytest.mark.parametrize(
    "columns", [{"made_at": "timestamp", "paid_at": "timestamp"}, {"day": "date"}]
)
def test_freshness_does_not_guess_its_column(folder, hub, columns):
    other = hub.put(e.dataset("other"), schemaMetadata=e.schema(**columns))
    (finding,) = prepared(folder, hub, {"f": e.freshness(other, 1)}).findings
    assert "give it `freshness` in lineal.toml" in finding.message
