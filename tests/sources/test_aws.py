import sys

import pytest
from aws_account import ACCOUNT, DATABASE_PASSWORD, REGION, aws_account
from botocore.client import BaseClient
from botocore.exceptions import ClientError
from servers import free_port, web

from lineal.graph.hosts import host_ref
from lineal.sources.aws.mappings import like

URL = f"aws://{REGION}"
SHOP = {
    "EngineName": "postgres",
    "ServerName": "Shop.internal",
    "Port": 5432,
    "DatabaseName": "shop",
}
LAKE = {"EngineName": "redshift", "ServerName": "lake.internal", "Port": 5439, "DatabaseName": "dw"}


@pytest.fixture
def account():
    with aws_account() as made:
        yield made


@pytest.fixture
def answers(monkeypatch):
    """By action: an error's code, or a function from its parameters and moto's call to an answer."""
    given, call = {}, BaseClient._make_api_call

    def answer(client, action, parameters):
        if isinstance(instead := given.get(action), str):
            raise ClientError({"Error": {"Code": instead, "Message": "No."}}, action)
        if instead:
            return instead(parameters, lambda: call(client, action, parameters))
        return call(client, action, parameters)

    monkeypatch.setattr(BaseClient, "_make_api_call", answer)
    return given


def reached(folder, start):
    return {one.asset.name: one for one in folder.workspace.impact(start).assets}


def rule(action, table, target=None, column=None, **more):
    schema, _, table = table.partition(".")
    where = {"schema-name": schema, "table-name": table, "column-name": column}
    kind = {"rule-type": "transformation", "rule-target": target} if target else {}
    where = {key: value for key, value in where.items() if value}
    return {
        "rule-type": "selection",
        "rule-action": action,
        "object-locator": where,
        **kind,
        **more,
    }


def test_machines_are_in_their_places_and_have_every_address(folder, account):
    box = account.instance("10.0.0.5", Name="etl box", Owner="ann@example.com", DbPassword="x1y2z3")
    ec2 = account.client("ec2")
    elastic = ec2.allocate_address(Domain="vpc")
    ec2.associate_address(InstanceId=box.id, AllocationId=elastic["AllocationId"])
    ec2.terminate_instances(InstanceIds=[(gone := account.instance("10.1.0.5")).id])
    endpoint = account.database("orders-db", Team="data")
    cluster = account.client("rds").create_db_cluster(
        DBClusterIdentifier="aurora",
        Engine="aurora-postgresql",
        MasterUsername="me",
        MasterUserPassword=DATABASE_PASSWORD,
    )["DBCluster"]
    where = {"LocationConstraint": REGION}
    account.client("s3").create_bucket(Bucket="lake", CreateBucketConfiguration=where)
    account.client("s3", "us-east-1").create_bucket(Bucket="elsewhere")
    account.record("etl.example.com", "10.0.0.5")
    account.record("db.example.org", endpoint, "CNAME")
    account.record("*.example.net", "etl.example.com.", "alias")
    account.record("note.example.io", '"text"', "TXT")

    assert folder.workspace.scan(URL).findings == ()
    inside = {name: one.asset for name, one in reached(folder, ACCOUNT).items()}
    assert {REGION, box.id, box.vpc, "orders-db", "aurora", "lake"} <= inside.keys()
    assert not {gone.id, "elsewhere"} & inside.keys()
    for place in (f"{REGION}a", box.vpc):
        assert reached(folder, place).keys() & {box.id, "orders-db"} == {box.id}
    assert reached(folder, f"{REGION}b").keys() & {box.id, "orders-db"} == {"orders-db"}
    for typed in (box.id, "etl box", box.dns, elastic["PublicIp"]):
        assert folder.workspace.show(typed).asset.name == box.id
    assert host_ref("10.0.0.5") in inside[box.id].aliases
    assert host_ref(endpoint) in inside["orders-db"].aliases
    assert host_ref(cluster["ReaderEndpoint"]) in inside["aurora"].aliases
    assert (inside[box.id].owners, inside["orders-db"].owners) == (("ann@example.com",), ("data",))
    assert {"etl.example.com", "*.example.net"} <= reached(folder, "host:10.0.0.5").keys()
    assert "db.example.org" in reached(folder, f"host:{endpoint}")
    assert folder.workspace.ls("note.example") == ()
    everything = repr(folder.workspace.export())
    assert DATABASE_PASSWORD not in everything
    assert "x1y2z3" not in everything


def test_every_page_of_every_enabled_region_is_read(folder, account, answers, monkeypatch):
    monkeypatch.setattr("lineal.clients.aws.PAGE", 5)
    regions = [{"RegionName": name} for name in (REGION, "us-east-1")]
    answers["DescribeRegions"] = lambda *_: {"Regions": regions}
    asked = []
    for action in ("DescribeInstances", "DescribeDBInstances", "ListHostedZones"):
        answers[action] = lambda given, call: asked.extend(given) or call()
    for number in range(6):
        account.instance(f"10.0.{number}.5")
        account.database(f"db{number}")
        account.record(f"www.example{number}.com", "10.0.0.5")
    account.instance(zone="us-east-1a")
    assert folder.workspace.scan("aws://").sources[0].summary == (
        f"account {ACCOUNT}, 2 regions, 7 EC2 instances, 6 RDS instances, 6 DNS records"
    )
    assert {"NextToken", "Marker"} <= set(asked)


def test_a_denial_is_a_finding_and_a_failure_keeps_the_graph(lineal, folder, account, answers):
    box = account.instance()
    answers["DescribeDBInstances"] = "AccessDenied"
    (finding,) = folder.workspace.scan(URL).findings
    assert f"rds:DescribeDBInstances in {REGION} was denied" in finding.message
    answers["DescribeInstances"] = "InternalError"
    failed = lineal(folder, "scan", URL)
    assert (failed.status, "ec2:DescribeInstances" in failed.err) == (2, True)
    answers["GetCallerIdentity"] = "InvalidClientTokenId"
    assert "Cannot sign in" in lineal(folder, "scan", URL).err
    assert "nobody" in lineal(folder, "scan", URL, "--target", "nobody").err
    assert box.id in reached(folder, REGION)


def test_an_answer_that_is_not_the_services_fails_the_scan(lineal, folder, account, monkeypatch):
    with web(lambda _: (200, "Sign in to the proxy")) as proxy:
        monkeypatch.setenv("AWS_ENDPOINT_URL_RDS", proxy.url)
        failed = lineal(folder, "scan", URL)
    assert (failed.status, "rds:DescribeDBInstances" in failed.err) == (2, True)


def test_a_wrong_url_or_a_missing_extra_says_what_to_do(lineal, folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "boto3.session", None)
    assert "`aws` extra" in lineal(folder, "scan", "aws://").err
    refused = lineal(folder, "scan", "aws://AKIA1:hush@eu-west-1")
    assert (refused.status, "hush" in refused.err) == (2, False)


def test_a_task_feeds_renamed_tables_and_columns(folder, account):
    rules = [
        rule("include", "sales.order_lines", filters=[{"column-name": "day"}]),
        rule("include", "sales.secrets"),
        rule("include", "hr.%"),
        rule("exclude", "%.secret%"),
        rule("rename", "sales", "schema", value="raw"),
        rule("add-prefix", "%.%", "table", value="shop_"),
        rule("rename", "sales.order_lines", "column", "qty", value="quantity"),
        rule("add-column", "sales.%", "column", value="total", expression="$qty * $price"),
    ]
    account.task("nightly", SHOP, LAKE, rules)
    account.task("broken", SHOP, LAKE, "{}")
    report = folder.workspace.scan(URL)
    assert {finding.message for finding in report.findings} == {
        "nightly: No table is known that hr.% selects.",
        "broken: Its table mappings cannot be read.",
    }
    copy = "dw.raw.shop_order_lines"
    assert folder.feeds() == {("shop.sales.order_lines", copy)}
    assert set(reached(folder, "order_lines.qty")[copy].columns) >= {"quantity", "total"}
    assert reached(folder, "order_lines.note")[copy].columns == ("note",)
    assert {"nightly", copy} <= reached(folder, "shop.internal").keys()
    assert folder.workspace.ls(copy)[0].id == f"redshift://lake.internal:5439/{copy}"
    assert DATABASE_PASSWORD not in repr(folder.workspace.export())


def test_a_wildcard_stands_for_the_tables_that_a_task_has_loaded(folder, account, answers):
    lake = {"EngineName": "s3", "S3Settings": {"BucketName": "lake", "BucketFolder": "in/"}}
    account.task("all", SHOP, lake, [rule("include", "hr.%")])

    def tasks(_, call):
        (task,) = call()["ReplicationTasks"]
        return {"ReplicationTasks": [task | {"Status": "running"}]}

    def statistics(given, _):
        page = {"TableStatistics": [{"SchemaName": "hr", "TableName": given.get("Marker", "pay")}]}
        return page | ({} if "Marker" in given else {"Marker": "staff"})

    answers |= {"DescribeReplicationTasks": tasks, "DescribeTableStatistics": statistics}
    assert folder.workspace.scan(URL).findings == ()
    assert folder.feeds() == {(f"shop.hr.{t}", f"s3://lake/in/hr/{t}") for t in ("pay", "staff")}


def test_a_wildcard_stands_for_the_tables_that_other_sources_know(folder, account):
    rules = [rule("include", "hr.%"), rule("remove-column", "%.%", "column", "tax%")]
    account.task(
        "all", SHOP | {"ServerName": "127.0.0.1", "Port": (port := free_port())}, LAKE, rules
    )
    toml = f'[warehouse]\nurl = "postgresql://127.0.0.1:{port}/shop"\n'
    folder.write({"lineal.toml": toml, "a.sql": "create table shop.hr.pay (net int, tax_id int)"})
    folder.workspace.scan(URL, ".")
    assert folder.column_lineage()[0] == {"dw.hr.pay.net": {"shop.hr.pay.net"}}


@pytest.mark.parametrize(
    ("pattern", "fitting"),
    [("a%", "a_b axb a*"), ("a_b", "a_b axb"), ("a[_]b", "a_b"), ("a*", "a*"), ("[A-B]%", "Ab")],
)
def test_wildcards_are_those_of_dms(pattern, fitting):
    assert [name for name in "a_b axb a* Ab".split() if like(name, pattern)] == fitting.split()
