import ast
import json
import shutil
import signal
from pathlib import Path

import pytest
from projects import WAREHOUSE, Folder, short
from serving import event, serving

FILES = {
    "lineal.toml": WAREHOUSE
    + """
[assets."raw.orders"]
owner = "ingest@example.com"
checks = ["select * from raw.orders where cents < 0"]

[assets.report]
needs = ["totals"]
run = "echo printing; touch began; while [ -e hold ]; do sleep 0.02; done"
rehearse = true

[assets.mail]
needs = ["report"]
run = "true"
rehearse = true

[assets.notice]
needs = ["mail"]
manual = "Pin it up"
""",
    "sql/clean.sql": "create or replace table clean as select id, cents / 100 as amount from raw.orders;",
    "sql/totals.sql": "create or replace table totals as select sum(amount) as total from clean;",
}
DATA = """create schema raw;
    create table raw.orders as select range as id, range * 100 as cents from range(1, 41);"""


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with Folder(tmp_path_factory.mktemp("served")) as folder:
        folder.write(FILES)
        folder.sql(DATA + FILES["sql/clean.sql"] + FILES["sql/totals.sql"])
        yield folder


@pytest.fixture(scope="module")
def api(shop):
    with serving(shop.root) as server:
        assert "sql" in [source["type"] for source in server.post("/scan")["sources"]]
        assert server.post("/snapshots")["healthy"]
        yield server


@pytest.fixture
def hold(shop):
    """While the file is there, the report's step does not end."""
    (path := shop.root / "hold").touch()
    yield path
    path.unlink(missing_ok=True)


def statuses(run):
    return {short(step["asset"]): step["status"] for step in run["steps"]}


def start_report(server):
    plan = server.post("/recover", {"assets": ["report"]})["plan"]
    server.post(f"/plans/{plan}/approve", {"afresh": True})
    response = server.http.post(f"/api/v1/plans/{plan}/run")
    assert response.status_code == 202
    assert response.headers["Location"] == f"/api/v1/runs/{response.json()['run']}"
    return server.wait_for(response.json()["run"], lambda run: statuses(run)["report"] == "running")


def covers(ours, theirs):
    """Whether an answer has every field of a command's JSON, with the same value."""
    if isinstance(theirs, dict):
        aging = ("age_seconds", "summary") if "age_seconds" in theirs else ()
        return all(covers(ours[key], theirs[key]) or key in aging for key in theirs)
    if isinstance(theirs, list):
        return len(ours) == len(theirs) and all(map(covers, ours, theirs))
    return ours == theirs


def sealed(run, name):
    return json.loads(Path(run["evidence"], name).read_text())


def test_damage_is_found_approved_recovered_verified_and_undone(api, shop, lineal):
    assert api.post("/recover")["plan"] is None
    shop.sql("update raw.orders set cents = -1 where id = 7; drop table totals")
    plan = api.post("/recover")
    assert [short(step["asset"]) for step in plan["steps"]] == [
        "orders",
        "clean",
        "totals",
        "report",
        "mail",
        "notice",
    ]

    refused = api.http.post(f"/api/v1/plans/{plan['plan']}/run")
    assert refused.status_code == 409
    assert "is not approved" in refused.json()["error"]["message"]
    assert shop.sql("select cents from raw.orders where id = 7") == [(-1,)]

    run = api.carry_out(plan["plan"][:8], done=["notice"])
    assert (run["status"], statuses(run)["totals"]) == ("succeeded", "verified")
    assert shop.sql("select total from totals") == [(820,)]
    assert covers(run, sealed(run, "run.json"))
    assert api.get(f"/runs/{run['run']}/verify")["intact"]
    assert "printing" in api.get(f"/runs/{run['run']}/log", step=run["steps"][3]["id"])["log"]
    for words in (["plans", plan["plan"]], ["plans"], ["runs"], ["snapshots"]):
        assert covers(api.get("/" + "/".join(words)), lineal(shop, *words, "--json").json)
    assert [short(step["asset"]) for step in api.post(f"/runs/{run['run']}/undo")["steps"]] == [
        "orders"
    ]

    shutil.rmtree(run["evidence"])
    assert not api.get(f"/runs/{run['run']}/verify")["intact"]
    bare = api.get(f"/runs/{run['run']}")
    assert (statuses(bare), f"evidence/{run['run']}" in bare["warnings"][0]) == (
        statuses(run),
        True,
    )


@pytest.mark.parametrize(
    ("words", "params"),
    [
        (["show", "clean"], {"asset": "clean"}),
        (["show", "raw.orders"], {"asset": "raw.orders"}),
        (["impact", "raw.orders", "--depth", 2], {"asset": "raw.orders", "depth": 2}),
        (["impact", "orders.cents"], {"asset": "orders.cents"}),
        (["trace", "totals.total"], {"asset": "totals.total"}),
        (["path", "orders", "mail"], {"from": "orders", "to": "mail"}),
        (["path", "mail", "orders"], {"from": "mail", "to": "orders"}),
        (["ls", "raw.*"], {"pattern": "raw.*"}),
        (["summary"], {}),
    ],
)
def test_a_question_has_the_commands_fields_and_values(api, shop, lineal, words, params):
    route = {"ls": "assets"}.get(words[0], words[0])
    assert covers(api.get(f"/{route}", **params), lineal(shop, *words, "--json").json)


def test_assets_are_filtered_by_owner(api):
    listed = api.get("/assets", owner="ingest@example.com")
    assert (listed["total"], [one["name"] for one in listed["assets"]]) == (1, ["raw.orders"])


def test_a_run_is_watched_while_the_server_works_and_is_stopped(api, hold):
    run = start_report(api)
    assert statuses(run) == {"report": "running", "mail": "pending", "notice": "pending"}
    api.post("/lineage", event("meanwhile", outputs=["elsewhere.made"]))
    assert api.get("/show", asset="elsewhere.made")["name"] == "elsewhere.made"
    again = api.http.post(f"/api/v1/plans/{run['plan']}/run")
    assert again.status_code == 409
    assert "already running" in again.json()["error"]["message"]

    stopped = api.post(f"/runs/{run['run']}/stop")
    assert (stopped["status"], stopped["steps"][0]["message"]) == ("failed", "interrupted")
    assert [step["stopped"] for step in stopped["steps"]] == [True, False, False]
    assert (run["stopped"], stopped["stopped"]) == (False, True)
    assert api.get(f"/runs/{run['run']}/verify")["intact"]
    told = [one["action"] for one in api.get("/log", match=run["run"])["entries"]]
    assert told == ["run.stopped", "run.started"]
    error = api.http.post(f"/api/v1/runs/{run['run']}/stop").json()["error"]
    assert (error["status"], error["hint"]) == (409, "There is nothing to stop.")


@pytest.mark.slow
def test_stopping_the_server_interrupts_a_run_that_another_can_resume(api, shop, hold):
    with serving(shop.root) as second:
        run = start_report(second)
        assert api.get(f"/runs/{run['run']}")["status"] == "running"
        second.process.send_signal(signal.SIGTERM)
        assert second.process.wait(30) == 0
    assert api.get(f"/runs/{run['run']}")["status"] == "failed"
    assert api.get(f"/runs/{run['run']}/verify")["intact"]

    hold.unlink()
    assert api.post(f"/plans/{run['plan']}/run")["run"] == run["run"]
    ended = api.wait_for(run["run"])
    assert (ended["status"], ended["steps"][0]["attempts"]) == ("waiting", 2)
    assert statuses(ended) == {"report": "unchecked", "mail": "unchecked", "notice": "waiting"}


def test_a_resumed_run_does_not_show_how_its_steps_ended_the_time_before(api, shop):
    workspace, seen = shop.workspace, []
    first = shop.recover("notice")
    seen.append(statuses(api.get(f"/runs/{first.id}")))
    workspace.run(first.plan, on_start=lambda id: seen.append(statuses(api.get(f"/runs/{id}"))))
    assert seen == [{"notice": "waiting"}, {"notice": "pending"}]


def test_an_approved_plan_is_exported_and_refused_once_it_is_stale(api, shop):
    plan = api.post("/recover", {"assets": ["totals"]})["plan"]
    api.post(f"/plans/{plan}/approve")
    source = api.get(f"/plans/{plan}/export", format="airflow")["source"]
    assert plan in ast.unparse(ast.parse(source))
    shop.edit("sql/totals.sql", "sum(", "max(")
    try:
        response = api.http.post(f"/api/v1/plans/{plan}/run")
    finally:
        shop.edit("sql/totals.sql", "max(", "sum(")
        api.post("/scan")
    assert response.status_code == 409
    assert "is stale" in response.json()["error"]["message"]


@pytest.mark.slow
def test_a_drill_ends_with_what_it_showed(api):
    run = api.carry_out(api.post("/drill", {"assets": ["totals"]})["plan"])
    assert (statuses(run)["totals"], run["losses"]) == ("verified", {})
    assert {"totals", "report", "mail"} <= set(map(short, run["critical_path"]))
    assert covers(run, sealed(run, "run.json"))


def test_a_campaign_ends_with_its_verdicts(api, shop, lineal):
    plan = api.post("/fuzz", {"faults": ["scale_change"], "select": ["orders.cents"]})
    assert covers(plan, lineal(shop, "plans", plan["plan"], "--json").json)
    run = api.carry_out(plan["plan"])
    assert [(one["column"], one["verdict"]) for one in run["faults"]] == [("cents", "missed")]
    assert (run["score"], run["improved"]) == ({"caught": 0, "total": 1}, {"caught": 1, "total": 1})
    assert covers(run, sealed(run, "campaign.json"))


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "words"),
    [
        ("GET", "show?asset=claen", None, 404, "Did you mean"),
        ("GET", "impact?asset=clean.nothing", None, 404, "has no column"),
        ("GET", "impact", None, 400, "asset: Field required"),
        ("GET", "impact?asset=clean&depth=-1", None, 400, "depth: "),
        ("GET", f"assets?offset={2**64}", None, 400, "offset: "),
        ("GET", "recorded-runs?source=clean", None, 400, "asset: "),
        ("GET", "runs/zz", None, 404, "There is no run zz"),
        ("POST", "plans/zz/approve", None, 404, "There is no plan zz"),
        ("POST", "plans/%00%FF/run", None, 404, "There is no plan"),
        ("POST", "recover", {"assets": ["claen"]}, 400, "Did you mean"),
        ("POST", "recover", {"asset": "clean"}, 400, "asset: Extra inputs"),
        ("POST", "recover", {"assets": ["clean"], "snapshot": "../../x"}, 400, "no snapshot"),
        ("POST", "drill", {"before": "soon"}, 400, "is not a time"),
        ("POST", "fuzz", {"faults": ["gremlins"]}, 400, "gremlins"),
        ("POST", "scan", {"paths": ["elsewhere"]}, 400, "paths: Extra inputs"),
        ("GET", "lineage", None, 405, "does not take GET"),
        ("GET", "nowhere", None, 404, "/openapi.json"),
    ],
)
def test_a_wrong_request_is_told_what_is_wrong(api, method, path, body, status, words):
    response = api.http.request(method, f"/api/v1/{path}", json=body)
    error = response.json()["error"]
    assert (response.status_code, error["status"]) == (status, status)
    assert words in error["message"] + error["hint"]
