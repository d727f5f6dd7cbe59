"""The console's page, and its routes for damage, past work and evidence."""

import asyncio
import json
import re
import threading
from contextlib import closing
from pathlib import Path

import duckdb
import httpx2
import pytest
from serving import event, serving

from lineal import Workspace
from lineal.server.app import create_app
from lineal.server.console import pages
from lineal.server.services import Services
from lineal.workspace.folder import locks_of

CONFIG = """
[warehouse]
url = "duckdb:///w.duckdb"
[assets.mid]
checks = ["select * from mid where n < 0"]
"""


def test_the_page_is_at_every_views_address_and_its_files_last(tmp_path, monkeypatch):
    (tmp_path / "static").mkdir()
    (tmp_path / "static" / "index-Ab3_x-9Z.js").write_text("1")
    monkeypatch.setattr(pages, "BUILT", tmp_path)

    async def ask(app):
        transport = httpx2.ASGITransport(app)
        async with httpx2.AsyncClient(transport=transport, base_url="http://localhost") as client:
            assert "was not built" in (await client.get("/")).text
            (tmp_path / "index.html").write_text("<p>built")
            for path in ("/", "/runs/1?x=y", "/assets/duckdb://a/b.c", "/assets/a%2Fb%0A"):
                page = await client.get(path)
                assert (page.text, page.headers["cache-control"]) == ("<p>built", "no-store")
                assert "script-src 'self';" in page.headers["content-security-policy"]
            script = (await client.get("/static/index-Ab3_x-9Z.js")).headers
            assert script["content-type"].startswith("text/javascript")
            assert script["cache-control"].endswith("immutable")
            for path in ("/api/nothing", "/api", "/static/old.js", "/static/..%2Findex.html"):
                assert (await client.get(path)).json()["error"]["status"] == 404
            assert (await client.post("/runs/1")).json()["error"]["status"] == 404
            assert (await client.get("/api/v1/recover")).json()["error"]["status"] == 405

    with closing(Services(tmp_path)) as services:
        asyncio.run(ask(create_app(services)))


def change(root, sql):
    with duckdb.connect(root / "w.duckdb") as db:
        db.execute(sql)


def estate(root):
    (root / "lineal.toml").write_text(CONFIG)
    models = "create or replace table mid as from src; create or replace table top as from mid"
    (root / "models.sql").write_text(models)
    change(
        root,
        "create table src as select 1 as n, 'x' as password, {'a': [1], 'b': '1', 'c': 'é'} as j; create table apart as select 1",
    )
    (root / "apart.sql").write_text("create or replace table apart as select 1")
    change(root, models)
    with Workspace(root) as workspace:
        workspace.scan(dialect="duckdb")
    return root


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with serving(estate(tmp_path_factory.mktemp("estate"))) as server:
        yield server


def console(server, path, method="GET"):
    response = server.http.request(method, f"/api/console{path}")
    assert response.is_success, response.text
    return response.json()


def states(condition):
    return {one["name"].split(".")[-1]: one["state"] for one in condition["assets"]}


def test_checks_are_run_only_when_asked_for_and_a_failed_gate_keeps_its_rows(api):
    change(api.root, "update src set n = -7; update mid set n = -7")
    quick = console(api, "/condition")
    assert (quick["looked"], quick["assets"]) == ("tables", [])
    assert [re.split("[.:/]", id)[-1] for id in quick["sound"]] == ["apart", "mid", "src", "top"]
    full = console(api, "/condition", "POST")
    assert (full["looked"], states(full)) == ("checks", {"mid": "damaged", "top": "affected"})
    assert (console(api, "/condition"), api.get("/plans")["total"]) == (full, 0)

    plan = api.post("/recover")["plan"]
    assert [name.split(".")[-1] for name in api.get(f"/plans/{plan}")["left_out"]] == ["apart"]
    run = api.carry_out(plan)
    (failed,) = (one for one in run["steps"][0]["checks"] if one["status"] == "failed")
    nested = '{"a": [1], "b": "1", "c": "é"}'
    assert failed["sample"] == {
        "columns": ["n", "password", "j"],
        "rows": [["-7", "*****", nested]],
    }
    assert [p for p in Path(run["evidence"]).glob("*.json") if '"sample"' in p.read_text()] == []

    change(api.root, "delete from top")
    assert states(console(api, "/condition")) == {"top": "damaged"}
    (past,) = console(api, "/activity?kind=recover")["runs"]
    assert (past["run"], past["status"], past["steps"]) == (run["run"], "failed", 2)
    assert not past["stopped"]
    assert console(api, "/activity?kind=fuzz")["total"] == 0


def test_only_what_a_sealed_manifest_lists_is_served_and_in_a_sandbox(api):
    run = api.carry_out(api.post("/recover", {"assets": ["apart"]})["plan"])
    folder, base = Path(run["evidence"]), f"/api/console/runs/{run['run']}/evidence/1"
    report = api.http.get(f"{base}/report.html")
    assert report.content == (folder / "report.html").read_bytes()
    assert report.headers["content-security-policy"].startswith("sandbox; default-src 'none'")
    (folder / "added.txt").write_text("added")
    (folder / "run.json").unlink()
    (folder / "run.json").symlink_to(api.root / "lineal.toml")
    for name in ("added.txt", "run.json", "..%2F..%2F..%2Fstore.sqlite"):
        assert api.http.get(f"{base}/{name}").status_code == 404
    (folder / "manifest.json").write_text(json.dumps({"sha256": {"added.txt": ""}}))
    assert console(api, f"/runs/{run['run']}/evidence")["folders"][0]["files"] == {}


def test_a_plan_is_said_to_be_stale_before_anyone_approves_it(api):
    plan = api.post("/recover", {"assets": ["apart"]})["plan"]
    assert console(api, f"/plans/{plan}/freshness", "POST") == {"stale": None}
    (api.root / "apart.sql").write_text("create or replace table apart as select 2")
    assert "apart changed" in console(api, f"/plans/{plan}/freshness", "POST")["stale"]


def test_a_warehouse_in_use_is_not_looked_at(api):
    with locks_of(api.root) as locks, locks.running("0123456789abcdef"):
        assert "is under way" in console(api, "/condition", "POST")["why_not"]
    with duckdb.connect(api.root / "w.duckdb"):
        found = console(api, "/condition", "POST")
    assert (found["looked"], "is locked by" in found["why_not"]) == ("no", True)


def test_a_look_is_told_to_give_way_to_a_run_which_is_not_refused(tmp_path):
    with Workspace(estate(tmp_path)) as workspace:
        plan, ended = workspace.recover("apart"), []
        workspace.approve(plan)
        thread = threading.Thread(target=lambda: ended.append(workspace.run(plan).status))
        told = threading.Event()
        with (
            locks_of(tmp_path) as locks,
            locks.between_runs(told.set),
            duckdb.connect(tmp_path / "w.duckdb"),
        ):
            thread.start()
            assert told.wait(30)
        thread.join()
    assert ended == ["succeeded"]


def test_any_other_workspace_is_no_demo_and_cannot_be_broken(api):
    assert console(api, "/demo") == {"is_demo": False, "is_broken": False}
    for verb in ("break", "reset"):
        path = f"/api/console/demo/{verb}"
        assert api.http.post(path, json={"confirm": True}).status_code == 409
        assert api.http.post(path, json={"confirm": False}).status_code == 400


def test_events_alone_tell_of_failed_runs_and_assertions_until_newer_ones_pass(tmp_path):
    def tested(success, time):
        assertions = {"assertions": [{"assertion": "not_null", "column": "id", "success": success}]}
        facets = {"dataQualityAssertions": assertions}
        read = {"namespace": "postgres://db:5432", "name": "c", "inputFacets": facets}
        return event("test", [read], eventTime=time)

    early, late = "2026-03-01T12:00:00Z", "2026-03-02T12:00:00Z"
    with serving(tmp_path) as server:
        assert console(server, "/condition")["why_not"] == "Nothing has been scanned yet."
        failing = [event("load", ["a"], ["b"], eventType="FAIL"), event("report", ["b"], ["r"])]
        server.post(
            "/lineage/batch",
            [
                event("load", ["a"], ["b"], eventTime="2026-02-01T00:00:00Z"),
                *failing,
                tested(False, early),
            ],
        )
        found = states(console(server, "/condition"))
        assert [found[name] for name in ("load", "b", "r", "c")] == [
            "damaged",
            "damaged",
            "affected",
            "damaged",
        ]
        server.post(
            "/lineage/batch", [event("load", ["a"], ["b"], eventTime=late), tested(True, late)]
        )
        assert console(server, "/condition")["assets"] == []
