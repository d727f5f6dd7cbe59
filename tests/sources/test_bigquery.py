import sys

import pytest
from bigquery_stand_in import HOUR, PROJECT, START, bigquery, reference

URL = f"bigquery://{PROJECT}"
POLICY = {"names": ["projects/p/locations/eu/taxonomies/1/policyTags/77"]}


@pytest.fixture
def project(monkeypatch):
    with bigquery(monkeypatch) as made:
        email = {"name": "email", "type": "STRING", "policyTags": POLICY}
        buyer = {"name": "buyer", "type": "RECORD", "fields": [email]}
        made.table("raw.orders", "id", "amount", buyer, labels={"owner": "ingest", "pii": ""})
        made.table("raw.clicks", "id", externalDataConfiguration={"sourceUris": ["gs://in/clicks"]})
        made.table("raw.spare", "id")
        query = f"select id, amount * 2 as twice, buyer.email from `{PROJECT}.raw.orders`"
        made.table("mart.doubled", "id", "twice", "email", view={"query": query})
        made.table("old.things", "id")
        yield made


def query(sql, **more):
    return {"query": {"query": sql, "useLegacySql": False, **more}}


def feeds(folder):
    return {tuple(name.removeprefix(f"{PROJECT}.") for name in pair) for pair in folder.feeds()}


def runs(folder, name):
    return folder.workspace.show(name).runs


def test_tables_and_views_are_read_from_every_page(folder, project):
    report = folder.workspace.scan(URL)
    assert (report.sources[0].summary, report.findings) == ("4 tables, 1 view; 0 new jobs", ())
    assert feeds(folder) == {("raw.orders", "mart.doubled"), ("gs://in/clicks", "raw.clicks")}
    direct, _ = folder.column_lineage()
    assert direct[f"{PROJECT}.mart.doubled.twice"] == {f"{PROJECT}.raw.orders.amount"}
    (orders,) = folder.workspace.ls("orders")
    assert orders.id == f"bigquery:{PROJECT}.raw.orders"
    assert [one.type for one in orders.columns] == ["INT64", "INT64", "STRUCT<email STRING>"]
    assert (orders.owners, orders.tags) == (("ingest",), ("owner:ingest", "pii"))
    assert orders.column_tags == (("buyer", "policy:77"),)
    assert not any("Authorization" in one.headers for one in project.requests)


def test_jobs_become_runs_with_lineage(folder, project):
    orders, spare = reference("raw.orders"), reference("raw.spare")
    load = {"sourceUris": ["gs://in/orders/a-*.csv"], "destinationTable": orders}
    project.job(1, {"load": load}, load={"outputRows": "42"})
    project.job(2, {"copy": {"sourceTables": [orders], "destinationTable": spare}})
    project.job(3, {"extract": {"sourceTable": spare, "destinationUris": ["gs://out/s/1.csv"]}})
    sql = "create or replace table mart.sums as select sum(twice) as total from mart.doubled"
    told = {"statementType": "CREATE_TABLE_AS_SELECT", "referencedTables": [orders]}
    project.job(4, query(sql), query=told | {"ddlTargetTable": reference("mart.sums")})
    project.job(5, query(sql), "bob@example.com", error="Division by zero")
    project.job(6, query("select id from raw.spare", destinationTable=reference("_c.anon")))
    project.job(7, query("select id from old.things") | {"dryRun": True})
    script = {
        "parentJobId": project.job(8, query("..."), numChildJobs="2")["jobReference"]["jobId"]
    }
    work = reference("_script1.work")
    made = query("create temp table work as select id from raw.clicks")
    project.job(8.1, made, query={"ddlTargetTable": work}, **script)
    told = {"statementType": "INSERT", "referencedTables": [work]}
    project.job(8.2, query("insert into old.things select id from work"), query=told, **script)

    assert folder.workspace.scan(URL).sources[0].summary.endswith("8 new jobs")
    assert feeds(folder) - {("raw.orders", "mart.doubled"), ("gs://in/clicks", "raw.clicks")} == {
        ("gs://in/orders", "raw.orders"),
        ("raw.orders", "raw.spare"),
        ("raw.spare", "gs://out/s"),
        ("mart.doubled", "mart.sums"),
        ("raw.clicks", "old.things"),
    }
    direct, _ = folder.column_lineage()
    assert direct[f"{PROJECT}.mart.sums.total"] == {f"{PROJECT}.mart.doubled.twice"}
    failed, done = runs(folder, "sums")
    assert (failed.status, failed.error, done.status) == ("failed", "Division by zero", "complete")
    assert failed.job == done.job
    assert folder.workspace.ls("anon") == ()


def test_a_later_scan_starts_at_the_oldest_job_that_had_not_ended(folder, project):
    slow, _ = (project.job(hour, query(f"select {hour} from raw.orders")) for hour in (2, 3))
    project.job(0, query("select 0 from raw.orders"))
    slow["state"] = "RUNNING"
    assert folder.workspace.scan(URL).sources[0].summary.endswith("2 new jobs")
    slow["state"] = "DONE"
    assert folder.workspace.scan(URL).sources[0].summary.endswith("1 new job")
    since = int(project.requests[-1].path.partition("minCreationTime=")[2].partition("&")[0])
    assert START + HOUR < since <= START + 2 * HOUR


def test_one_dataset_has_only_its_own_tables_and_jobs(folder, project):
    project.job(1, query("select id from old.things"))
    project.job(2, query("select id from raw.spare"))
    assert folder.workspace.scan(f"{URL}/old").sources[0].summary == "1 table, 0 views; 1 new job"


def test_what_is_denied_is_a_finding_and_a_failure_keeps_the_graph(lineal, folder, project):
    project.job(1, query("select id from raw.spare"))
    project.job(2, query("select id from raw.spare"), "me@example.com")
    project.refusals = {"old/tables": 403, "tables/spare": 403, "allUsers": 403}
    report = folder.workspace.scan(URL)
    assert report.sources[0].summary == "3 tables, 1 view; 1 new job"
    assert len(report.findings) == 3
    project.refusals = {}
    assert folder.workspace.scan(URL).sources[0].summary == "4 tables, 1 view; 1 new job"
    project.refusals = {"tables/orders": 400}
    assert "Cannot read raw.orders" in lineal(folder, "scan", URL).err
    assert "Check the name" in lineal(folder, "scan", f"{URL}/absent").err
    assert len(folder.workspace.ls("orders")[0].columns) == 3


def test_a_missing_extra_is_named(lineal, folder, project, monkeypatch):
    monkeypatch.setitem(sys.modules, "google.cloud.bigquery", None)
    assert "[bigquery]" in lineal(folder, "scan", URL).err


def test_a_tables_history_says_who_ran_its_job(lineal, folder, project):
    load = {"sourceUris": ["gs://in/orders/a.csv"], "destinationTable": reference("raw.orders")}
    project.job(1, {"load": load}, "bob@example.com")
    folder.workspace.scan(URL)
    assert "bob@example.com" in lineal(folder, "history", "raw.orders").out
