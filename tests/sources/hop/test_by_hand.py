"""Files with only their essential tags, and credentials wherever people put them."""

import json
from datetime import UTC, datetime

import pytest
from hop_files import NEO4J, Scanned, box, insert, pipeline, query, rdbms, run, variables, workflow
from hop_runs import HopRun

from lineal.sources.hop.connections import Connection, at_url
from lineal.sources.hop.variables import is_secret

COPY = pipeline(query("select a from src"), insert("dst"))
SECRET = "hunter2"


def test_a_workflow_with_no_start_is_read_from_its_first_actions(folder):
    sql = "<type>SQL</type><connection>db</connection><sql>create table b as select x from a</sql>"
    text = f"<workflow><actions><action><name>Fill</name>{sql}</action></actions></workflow>"
    found = Scanned(folder, {**rdbms(), "w.hwf": text})
    assert (set(found.feeds), found.findings) == ({("a", "b")}, [("unresolved", "w.hwf", 1)])


def test_a_box_that_no_hop_reaches_still_has_its_findings(folder):
    boxes = run("gone.hpl"), box("Odd", "MYSTERY"), run("p.hpl", "Idle"), run("${X}.hpl", "Open")
    found = Scanned(folder, {**rdbms(), "p.hpl": COPY, "w.hwf": workflow(*boxes, hops=[])})
    assert found.findings == [("dangling", "w.hwf", 3), ("unknown", "w.hwf", 4)]
    assert ("p.hpl", "w.hwf#Idle") not in found.edges("uses")


def test_a_hop_may_be_disabled_by_false(folder):
    disabled = COPY.replace("<enabled>Y", "<enabled>false")
    assert Scanned(folder, {**rdbms(), "p.hpl": disabled}).feeds == {}


@pytest.mark.parametrize(
    ("url", "place"),
    [
        ("jdbc:db2://h:50000/dw:user=a;password=X;", "db2://h:50000/dw"),
        ("jdbc:db2://h/dw:password=X;", "db2://h:50000/dw"),
        ("jdbc:informix-sqli://h:9088/dw:password=X", "informix-sqli://h:9088/dw"),
        ("jdbc:teradata://h/TMODE=ANSI,DATABASE=dw,PASSWORD=X", "teradata://h/dw"),
        ("jdbc:teradata://h/PASSWORD=X", "teradata://h"),
        ("jdbc:oracle:thin:@//h:1521/dw?password=a@X", "oracle://h:1521/dw"),
        ("jdbc:oracle:thin:scott/a?b=X@h:1521:dw", "oracle://h:1521/dw"),
        ("jdbc:postgresql://me:12/X@h/dw", "postgres://h:5432/dw"),
        ("jdbc:mysql://(host=h,password=X)", "mysql://h:3306"),
        ("jdbc:sqlserver://;serverName=h;databaseName=dw;password=X", "mssql://h:1433/dw"),
        ("jdbc:odbc:DSN=dw,PWD=X", "odbc://DSN=dw"),
        ("postgresql://me:X@h/dw", "postgres://h:5432/dw"),
    ],
)
def test_a_url_gives_its_place_and_none_of_its_options(url, place):
    assert at_url(Connection("", ""), url).place == place


def test_a_variable_is_a_credential_by_its_name():
    assert all(map(is_secret, "DB_PW PGPASS dbPass KEY APP_KEY BASIC_AUTH".split()))
    assert not any(map(is_secret, "BYPASS SORT_KEY AUTH_URL AUTHOR UPWARD".split()))


@pytest.mark.parametrize(
    "error",
    [
        f"Refused, pwd: {SECRET}",
        f'Sent {{"token":"{SECRET}"}}',
        f"In: create user a identified by {SECRET}",
        f"In: create user a password 'x {SECRET}'",
    ],
)
def test_no_credential_is_stored_from_a_url_or_an_error(folder, error):
    urls = "https://h/${AUTH}/a", f"https://h/bot12:{SECRET}-{'a' * 27}/send"
    calls = (box(f"Get {n}", "Rest", url=url) for n, url in enumerate(urls))
    failed = HopRun("p.hpl", datetime(2026, 3, 1, tzinfo=UTC), "failed", error=error)
    failed.write_record(folder.root / "runs")
    Scanned(folder, {"p.hpl": pipeline(*calls), "env.json": variables(AUTH=SECRET)})
    assert folder.workspace.show("p.hpl").runs[0].error.startswith(error[:4])
    stored = (path for path in (folder.root / ".lineal").rglob("*") if path.is_file())
    assert not any(SECRET.encode() in path.read_bytes() for path in stored)


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("hop.log.2026-03-01", "2026-03-01T13:00:0{}.250+01:00 INFO  <main> "),
        ("hop.log-20260301", "2026-03-01 12:00:0{},250Z - "),
        ("hop.log.12", "2026-03-01 12:00:0{}+0000 [INFO] "),
    ],
)
def test_a_log_may_have_iso_times_and_a_date_in_its_name(folder, name, start):
    said = "Execution started for pipeline [p]", "Pipeline duration : 1 seconds"
    log = "".join(f"{start.format(n)}p - {line}\n" for n, line in enumerate(said))
    Scanned(folder, {**rdbms(), "p.hpl": COPY, name: log, "notes.2": log.replace("12:", "09:")})
    (one,) = folder.workspace.show("p.hpl").runs
    assert (one.status, one.ended[:19]) == ("complete", "2026-03-01T12:00:01")


def test_a_state_need_not_repeat_its_executions_type(folder):
    started = {"executionStartDate": "2026/03/01 12:00:00.000"}
    files = {
        "runs/1/execution.json": {"id": "1", "name": "p", "executionType": "Pipeline", **started},
        "runs/1/state.json": {"executionEndDate": "2026-03-01T12:01:00Z", "failed": True},
        "other/state.json": {"failed": True},
    }
    texts = {name: json.dumps(one) for name, one in files.items()}
    assert Scanned(folder, {**rdbms(), "p.hpl": COPY, **texts}).findings == []
    (one,) = folder.workspace.show("p.hpl").runs
    assert (one.status, one.started[:19]) == ("failed", "2026-03-01T12:00:00")


def test_a_flat_connection_and_a_named_environment_are_read(folder):
    flat = {"name": "db", "type": "POSTGRESQL", "hostname": "${HOST}", "databaseName": "shop"}
    named = {"name": "prod", "variables": [{"name": "HOST", "value": "db.internal"}]}
    files = {"metadata/rdbms/db.json": json.dumps(flat), "prod.json": json.dumps(named)}
    found = Scanned(folder, {**files, "p.hpl": COPY})
    assert found.assets["dst"].id == "postgres://db.internal:5432/shop.public.dst"


def test_json_goes_from_a_field_to_a_node_and_a_node_with_no_label_is_a_finding(folder):
    node = {
        "labels": {"label": {"value": "Post"}},
        "properties": {"property": {"name": "id", "value": "id"}},
    }
    boxes = (
        box("Get", "Rest", url="https://h/posts", result={"name": "r"}),
        box("Parse", "JsonInput", valueField="r", fields={"field": {"name": "id", "path": "$.id"}}),
        box("Save", "Neo4JOutput", connection="graph", from_=node),
        box("Empty", "Neo4JOutput", connection="graph"),
    )
    found = Scanned(folder, {**NEO4J, "p.hpl": pipeline(*boxes)})
    assert found.columns() == {"Post.id": {"https://h/posts.$.id"}}
    assert found.findings == [("unresolved", "p.hpl", 5)]
