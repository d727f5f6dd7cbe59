"""What names a host is downstream of the machine that has that address."""

import json
from datetime import UTC, datetime

import pytest
from aws_account import REGION, aws_account
from hop_files import box, insert, pipeline, query, rdbms
from hop_runs import HopRun
from lineage import dataset, event
from pentaho import jdbc, sql_report
from projects import WAREHOUSE

from lineal.graph.hosts import host_ref, hosting
from lineal.model.assets import Asset
from lineal.model.names import Ref

URL = f"aws://{REGION}"


@pytest.fixture
def account():
    with aws_account() as made:
        yield made


def reached(folder, start):
    return {one.asset.name for one in folder.workspace.impact(start).assets}


def fetching(url):
    return pipeline(box("Get", "Rest", url=url, result={"name": "body"}))


def machine(name, *addresses, kind="ec2_instance"):
    return Asset(Ref("", (name,), True), name, kind, aliases=tuple(map(host_ref, addresses)))


@pytest.mark.parametrize(
    ("id", "holder"),
    [
        ("host:10.0.0.5", "web"),
        ("postgres://10.0.0.5:5432/shop.public.orders", "web"),
        ("kafka://WEB.internal.:9092/clicks", "web"),
        ("postgres://[2001:db8::5]:5432/shop.public.orders", "web"),
        ("job://spark://10.0.0.5:7077/nightly", "web"),
        ("s3://lake/in/orders", "lake"),
        ("host:lake.s3.amazonaws.com", "lake"),
        ("host:lake.s3.eu-west-1.amazonaws.com", "lake"),
        ("host:lake.s3-website-eu-west-1.amazonaws.com", "lake"),
        ("postgres://10.0.0.50:5432/shop.public.orders", None),
        ("gs://lake/in/orders", None),
        ("gs://web.internal/in", None),
        ("job://web.internal/nightly", None),
        ("connection://web.internal/orders", None),
    ],
)
def test_an_id_is_matched_by_the_address_in_it(id, holder):
    web = machine("web", "10.0.0.5", "web.internal", "2001:db8::5")
    edges, findings = hosting([web, machine("lake", kind="bucket")], [(id, id)], set(), {})
    assert [(e.source, e.target) for e in edges] == [(holder, id)] * bool(holder)
    assert findings == []


def test_a_wildcard_record_answers_for_names_that_have_none():
    names = "*.a.example *.b.a.example x.a.example y.z.a.example x.b.a.example own.a.example"
    ids = [f"host:{name}" for name in (*names.split(), "a.example")]
    edges, _ = hosting([], [(id, id) for id in ids], {*ids[:2], "host:own.a.example"}, {})
    assert {(e.source[5:], e.target[5:]) for e in edges} == {
        ("*.a.example", "x.a.example"),
        ("*.a.example", "y.z.a.example"),
        ("*.b.a.example", "x.b.a.example"),
    }


@pytest.mark.slow
@pytest.mark.parametrize("order", [(".", URL), (URL, ".")])
def test_every_source_reaches_its_machine_until_the_account_is_forgotten(folder, account, order):
    address = account.database("shopdb")
    runner, api = account.instance("10.0.0.5"), account.instance("10.0.1.5")
    twins = [account.instance("10.0.2.5") for _ in range(2)]
    account.record("db.corp.example", "inner.vpc.example", "CNAME")
    account.record("inner.vpc.example", address, "alias")
    account.record("*.apps.example", "10.0.1.5")
    where = {"LocationConstraint": REGION}
    account.client("s3").create_bucket(Bucket="lake", CreateBucketConfiguration=where)
    written = dataset("shop.public.clicks", f"postgres://{address}:5432")
    saving = box("Save", "TextFileOutput", file={"name": "s3://lake/out"})
    folder.write(
        {
            **rdbms(hostname="DB.corp.example"),
            **rdbms("twin", hostname="10.0.2.5"),
            "load.hpl": pipeline(query("select id from orders"), insert("sales")),
            "twin.hpl": pipeline(query("select id from spare", connection="twin")),
            "fetch.hpl": fetching("https://chat.apps.example:8443/posts"),
            "save.hpl": pipeline(saving),
            "ran.hpl": pipeline(box("Wait", "Dummy")),
            "stock.prpt": sql_report(
                "select n from stock", "n", connection=jdbc(f"jdbc:postgresql://{address}/shop")
            ),
            "events.jsonl": json.dumps(event("ingest", "1", writes=[written])),
        }
    )
    noon = datetime(2026, 3, 1, 12, tzinfo=UTC)
    ran = HopRun("ran.hpl", noon, host="ip-10-0-0-5", address="127.0.1.1")
    ran.write_record(folder.root / "runs")
    for place in order:
        report = folder.workspace.scan(place)

    assert {"load.hpl", "stock.prpt", "shop.public.clicks", "ingest"} <= reached(folder, "shopdb")
    assert reached(folder, runner.id) == {"ip-10-0-0-5", "ran.hpl"}
    assert "fetch.hpl" in reached(folder, api.id)
    assert {"s3://lake/out", "save.hpl"} <= reached(folder, "lake")
    assert {"load.hpl", "fetch.hpl", "ran.hpl"} <= reached(folder, REGION)
    assert "twin.hpl" not in reached(folder, REGION)
    (finding,) = report.findings
    assert all(twin.id in finding.message for twin in twins)

    assert folder.workspace.forget(URL).findings == ()
    graph = folder.workspace.export()
    ids = {asset.id for asset in graph.assets}
    assert not any(id.startswith("arn:") or "*" in id for id in ids)
    assert all({edge.source, edge.target} <= ids for edge in graph.edges)


def test_a_host_reaches_the_tables_of_other_sources_with_no_account(folder):
    written = dataset("shop.public.clicks", "postgres://db.example.com:5432")
    events = json.dumps(event("ingest", "1", writes=[written]))
    folder.write({**rdbms(), "p.hpl": pipeline(query("select a from t")), "events.jsonl": events})
    folder.workspace.scan()
    assert {"p.hpl", "shop.public.clicks", "ingest"} <= reached(folder, "db.example.com")


def plans(folder):
    made = [folder.workspace.recover(name) for name in ("totals", "orders")]
    return [([(step.id, step.needs) for step in plan.steps], plan.fingerprint) for plan in made]


def test_an_account_changes_no_plan_of_scripts(postgres_folder, account):
    folder, script = postgres_folder, "create table totals as select sum(n) as n from orders"
    folder.write({"lineal.toml": WAREHOUSE, "totals.sql": script})
    folder.sql(f"create table orders as select 1 as n; {script}")
    folder.workspace.scan()
    before = plans(folder)
    machine = account.instance("127.0.0.1")
    folder.workspace.scan(URL)
    assert any(name.endswith("totals") for name in reached(folder, machine.id))
    assert plans(folder) == before


@pytest.mark.slow
def test_an_account_changes_no_plan_of_dbts(postgres_project, account):
    project = postgres_project
    project.write(
        {
            "seeds/orders.csv": "n\n1\n2\n",
            "models/totals.sql": "select sum(n) as n from {{ ref('orders') }}",
        }
    )
    project.dbt("build")
    project.workspace.scan()
    before = plans(project)
    machine = account.instance("127.0.0.1")
    project.workspace.scan(URL)
    assert any(name.endswith("totals") for name in reached(project, machine.id))
    assert plans(project) == before


@pytest.mark.slow
def test_a_bucket_changes_no_campaign(folder, account):
    script = "create table totals as select sum(n) as n from orders"
    loading = "create table orders as select n from 's3://lake/orders.parquet'"
    folder.write({"lineal.toml": WAREHOUSE, "totals.sql": script, "orders.sql": loading})
    folder.sql(f"create table orders as select 1 as n; {script}")
    folder.workspace.scan()
    before = plans(folder), folder.workspace.fuzz(seed=1).id
    where = {"LocationConstraint": REGION}
    account.client("s3").create_bucket(Bucket="lake", CreateBucketConfiguration=where)
    folder.workspace.scan(URL)
    assert "totals" in reached(folder, "lake")
    assert (plans(folder), folder.workspace.fuzz(seed=1).id) == before
