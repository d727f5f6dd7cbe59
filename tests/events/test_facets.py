import json

import pytest
from lineage import DB, about, columns, dataset, event, field, names, schema, take

INDIRECT = {"type": "INDIRECT", "subtype": "FILTER"}


def test_the_newest_facet_describes_a_dataset_and_unknown_ones_are_kept(folder, lineal):
    new = dataset(
        "t",
        schema=schema("id", "total"),
        ownership={"owners": [{"name": "team:data", "type": "MAINTAINER"}]},
        tags={"tags": [{"key": "pii", "value": "true"}, {"key": "tier", "value": "gold"}]},
        documentation={"description": "Totals."},
        datasetType={"datasetType": "VIEW"},
        acme_cost={"dollars": [1.5, {"deep": None}]},
    )
    take(folder, about(new, 2), about(dataset("t", schema=schema("id"), acme_old={"a": 1}), 1))
    shown = lineal(folder, "show", "t", "--json").json
    assert [column["name"] for column in shown["columns"]] == ["id", "total"]
    assert [shown[key] for key in ("kind", "owners", "tags", "description")] == [
        "view",
        ["team:data"],
        ["pii", "tier:gold"],
        "Totals.",
    ]
    assert (shown["facets"]["acme_cost"], shown["facets"]["acme_old"]) == (
        {"dollars": [1.5, {"deep": None}]},
        {"a": 1},
    )
    assert (
        lineal(folder, "ls", "--tag", "PII", "--owner", "team:data", "--json").json["assets"][0][
            "name"
        ]
        == "t"
    )
    take(folder, about(dataset("t", ownership={"_deleted": True}), 3))
    shown = lineal(folder, "show", "t", "--json").json
    assert (shown["owners"], "ownership" in shown["facets"]) == ([], False)


def test_a_job_has_its_owners_and_the_place_of_its_code(folder):
    place = {"type": "git", "url": "https://example.com/etl/load.py"}
    take(
        folder,
        event(
            "j",
            "1",
            reads=["a"],
            writes=["b"],
            sourceCodeLocation=place,
            ownership={"owners": [{"name": "ana"}]},
        ),
    )
    job = folder.workspace.show("j").asset
    assert (job.kind, job.owners, job.origin.file) == ("job", ("ana",), place["url"])
    assert {(e.kind, e.via, e.origin.file) for e in folder.workspace.export().edges} == {
        (kind, job.id if kind == "feeds" else None, place["url"])
        for kind in ("feeds", "reads", "writes")
    }


def test_a_malformed_facet_is_a_finding_and_costs_only_itself(folder):
    take(
        folder,
        event(
            "j",
            "1",
            reads=["a"],
            writes=[dataset("b", schema={"fields": [{"type": "int"}]}, columnLineage=[])],
        ),
    )
    assert folder.feeds() == {("a", "b")}
    assert {one.message for one in folder.workspace.export().findings} == {
        "b: Its schema facet was kept, but not read: fields[0].name is required.",
        "j: Its columnLineage facet was kept, but not read: it must be an object, not an array.",
    }


def test_column_lineage_is_direct_or_indirect(folder):
    lineage = columns(total="a.amount", flag=field("a.state", DB, INDIRECT)) | {
        "dataset": [field("a.day", DB, INDIRECT)]
    }
    take(folder, event("j", "1", reads=["a"], writes=[dataset("b", columnLineage=lineage)]))
    assert folder.column_lineage() == (
        {"b.total": {"a.amount"}},
        {"b.flag": {"a.state"}, "b": {"a.day"}},
    )
    assert [
        (one.asset.name, one.columns) for one in folder.workspace.impact("a.amount").assets
    ] == [("b", ("total",))]
    assert folder.workspace.impact("a.unused").assets == ()


def test_an_input_feeds_only_the_outputs_whose_lineage_names_it(folder):
    outputs = [
        dataset("x", columnLineage=columns(v="a.v")),
        dataset("y", columnLineage=columns(v="b.v")),
        "z",
    ]
    take(folder, event("j", "1", reads=["a", "b", "unplaced"], writes=outputs))
    assert folder.feeds() == {("a", "x"), ("b", "y"), ("a", "z"), ("b", "z")} | {
        ("unplaced", t) for t in "xyz"
    }


def test_the_lineage_facet_says_exactly_what_feeds_what(folder):
    def one(name, **more):
        return {"namespace": DB, "name": name, "type": "DATASET", **more}

    entries = [
        one("x", inputs=[one("a")]),
        one("y", inputs=[], fields={"v": {"inputs": [one("b", field="w")]}}),
    ]
    take(
        folder,
        event("j", "1", reads=["a", "b", "c"], writes=["x", "y"], lineage={"entries": entries}),
    )
    take(folder, about(dataset("view", lineage={"inputs": [one("x")]})))
    assert folder.feeds() == {("a", "x"), ("b", "y"), ("x", "view")}
    assert folder.column_lineage()[0] == {"y.v": {"b.w"}}


@pytest.mark.parametrize("head", ["", "insert into mart.paid ", "create table mart.paid as "])
def test_sql_is_parsed_when_no_column_lineage_is_sent(folder, head):
    query = (
        head
        + "select o.id, amount * 2 as total from raw.orders o join raw.payments p on p.order_id = o.id"
    )
    output = dataset("db.mart.paid", schema=schema("id", "total"))
    take(
        folder,
        event(
            "j",
            "1",
            reads=["db.raw.orders", "db.raw.payments"],
            writes=[output],
            sql={"query": query},
        ),
    )
    # Which table has `amount` is only known once a schema comes, from whichever event.
    take(folder, about(dataset("db.raw.payments", schema=schema("order_id", "amount"))))
    direct, indirect = folder.column_lineage()
    assert direct == {
        "db.mart.paid.id": {"db.raw.orders.id"},
        "db.mart.paid.total": {"db.raw.payments.amount"},
    }
    assert indirect == {"db.mart.paid": {"db.raw.orders.id", "db.raw.payments.order_id"}}


def test_sql_is_left_alone_when_column_lineage_is_sent(folder):
    take(
        folder,
        event(
            "j",
            "1",
            reads=["a"],
            writes=[dataset("b", columnLineage=columns(v="a.sent"))],
            sql={"query": "select parsed as v from a"},
        ),
    )
    assert folder.column_lineage()[0] == {"b.v": {"a.sent"}}


def test_sql_alone_gives_each_statement_its_own_edges(folder):
    script = "create temp table w as select v from s.a; insert into s.x (v) select v from w; insert into s.y (v) select v from s.b"
    take(folder, event("j", "1", sql={"query": script, "dialect": "postgresql"}))
    assert folder.feeds() == {("s.a", "s.x"), ("s.b", "s.y")}
    assert folder.column_lineage()[0] == {"s.x.v": {"s.a.v"}, "s.y.v": {"s.b.v"}}


def test_sql_that_does_not_parse_leaves_the_lineage_by_table(folder):
    take(
        folder,
        event("j", "1", reads=["a"], writes=["b"], sql={"query": "insert into b select (((("}),
    )
    assert [one.asset.name for one in folder.workspace.impact("a.v").assets] == ["b"]
    assert "In its SQL" in folder.workspace.show("j").findings[0].message


def test_a_run_with_too_many_pairs_is_a_finding(folder):
    take(
        folder,
        event("j", "1", reads=[f"a{n}" for n in range(400)], writes=[f"b{n}" for n in range(300)]),
    )
    assert (folder.feeds(), len(names(folder, "table"))) == (set(), 700)
    assert "100,000 pairs" in folder.workspace.show("j").findings[0].message


@pytest.mark.parametrize(
    "facet",
    [
        {"uri": "postgresql://etl:Hunter22x@db/shop"},
        {"uri": "jdbc:postgresql://db/shop?user=etl&password=Hunter22x"},
        {"url": "https://a.blob.core.windows.net/c?sv=1&sig=Hunter22x"},
        {"properties": {"spark.hadoop.fs.s3a.secret.key": "Hunter22x"}},
        {"properties": {"fs.azure.account.key.a.dfs.core.windows.net": "Hunter22x"}},
        {"headers": {"Authorization": "Bearer Hunter22x"}},
        {"environmentVariables": [{"name": "DB_PASS", "value": "Hunter22x"}]},
        {"parameters": [{"key": "apiKey", "name": "A label", "type": "str", "value": "Hunter22x"}]},
        {"sourceCode": 'connect(password="Hunter22x")'},
        {"sourceCode": "curl -H 'Authorization: Bearer Hunter22x' x"},
        {"sourceCode": "load --api-key Hunter22x"},
        {"args": json.dumps({"token": "Hunter22x"})},
        {
            "query": "select 1; copy t from 's3://b' credentials 'aws_access_key_id=A;aws_secret_access_key=Hunter22x'"
        },
        {"query": "create user u password 'Hunter22x'"},
        {"sourceCode": 'df.write.option("password", "Hunter22x")'},
        {"sourceCode": 'os.environ["AWS_SECRET_ACCESS_KEY"] = "Hunter22x"'},
        {"sourceCode": 'password: str = "Hunter22x"'},
        {"command": "mysql -uroot -pHunter22x shop"},
        {"command": "PGPASSWORD=Hunter22x psql; curl -u bob:Hunter22x x"},
        {"args": ["--password", "Hunter22x", "--api-key=Hunter22x"]},
        {"url": "https://Hunter22x@example.com/a/b"},
        {"alert": "https://hooks.slack.com/services/T0/B0/Hunter22x"},
        {"uri": "jdbc:oracle:thin:scott/Hunter22x@db:1521/x"},
        {"uri": "postgresql://etl:a/b#Hunter22x@db/shop"},
        {"query": "create user u identified by Hunter22x"},
        {
            "env": {
                "AIRFLOW__CORE__FERNET_KEY": "Hunter22x",
                "Cookie": "Hunter22x",
                "basic.auth.user.info": "u:Hunter22x",
            }
        },
        {"message": "cannot connect: host=db password=Hunter22x"},
    ],
)
def test_no_credential_reaches_the_store(folder, facet):
    take(
        folder,
        event(
            "j",
            "1",
            writes=[dataset("t", custom=facet)],
            run_facets={"custom": facet},
            custom=facet,
        ),
    )
    assert "*****" in json.dumps(folder.workspace.events()[0].event)
    assert [
        path for path in (folder.root / ".lineal").iterdir() if b"Hunter22x" in path.read_bytes()
    ] == []


def test_what_only_sounds_like_a_credential_is_left_as_it_is(folder, monkeypatch):
    monkeypatch.setenv("POSTGRES_PASSWORD", "postgres")
    output = dataset(
        "auth.tokens",
        schema=schema("password", "api_key"),
        columnLineage=columns(password="auth.secrets.token"),
        tags={"tags": [{"key": "secret", "value": "restricted"}]},
    )
    sent = event(
        "rotate_password",
        "1",
        reads=[
            "auth.secrets",
            dataset("prices/token=ETH/p", "abfss://raw@a.dfs.core.windows.net"),
            dataset("a@b", "hdfs://n:8020/x@y"),
        ],
        writes=[output],
        sql={"query": "select a.token=b.token, postgres from a, b"},
    )
    take(folder, sent)
    assert folder.workspace.events()[0].event == sent


def test_neither_a_failed_run_nor_a_reader_takes_a_column_away(folder):
    def shown():
        return [column.name for column in folder.workspace.show("t").asset.columns]

    take(folder, event("j", "1", writes=[dataset("t", schema=schema("x", "y"))]))
    take(folder, event("j", "2", "FAIL", 1, writes=[dataset("t", schema=schema("x"))]))
    assert shown() == ["x", "y"]
    take(folder, event("k", "3", minute=2, reads=[dataset("t", schema=schema("z", "x"))]))
    assert shown() == ["x", "y", "z"]
    take(folder, event("j", "4", minute=3, writes=[dataset("t", schema=schema("x", "y"))]))
    assert shown() == ["x", "y"]


def test_lineage_of_a_field_is_that_of_its_struct(folder):
    part = {"namespace": DB, "name": "a", "field": "addr.zip"}
    take(
        folder,
        event(
            "j",
            "1",
            reads=[dataset("a", schema=schema("addr"))],
            writes=[dataset("o", columnLineage=columns(z=part))],
        ),
    )
    for name in ("a.addr", "a.addr.zip"):
        assert [(one.asset.name, one.columns) for one in folder.workspace.impact(name).assets] == [
            ("o", ("z",))
        ]


def test_sql_of_a_copy_between_tables_of_one_name_reads_the_input(folder):
    take(
        folder,
        event(
            "j",
            "1",
            reads=[dataset("crm.cust", "mysql://m")],
            writes=["d.public.cust"],
            sql={"query": "select a from cust"},
        ),
    )
    assert folder.column_lineage()[0] == {"d.public.cust.a": {"crm.cust.a"}}


def test_a_trace_goes_on_by_column_past_a_job_that_names_none(folder, lineal):
    take(
        folder,
        event("j", "1", reads=["a"], writes=[dataset("b", columnLineage=columns(x="a.v"))]),
        event("k", "2", reads=["b"], writes=["c"]),
    )
    assert "c.p\n└─ b  any column\n   └─ a.v\n" in lineal(folder, "trace", "c.p").out
