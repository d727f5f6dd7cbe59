"""Recoveries in the browser: of the demo's outage, and of an estate that does not go smoothly."""

import re
from pathlib import Path

import duckdb
import pytest
from playwright.sync_api import expect
from serving import serving

from lineal import Workspace
from lineal.demo import WAREHOUSE, Demo
from lineal.workspace.folder import locks_of

MARKUP = "<img src=x onerror=alert(1)>"
SQL = f"""
create or replace table paid as from payments;
create or replace table "{MARKUP}" as select count(*) as n from paid;
"""
CONFIG = """
[warehouse]
url = "duckdb:///w.duckdb"
[assets.paid]
checks = ["select * from paid where cents < 0"]
[assets.export]
kind = "job"
needs = ["paid"]
run = "echo '<b>exported</b>'; until [ -e go ]; do sleep 0.05; done"
[assets.letter]
kind = "report"
needs = ["export"]
manual = "Send the letter again."
"""


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def approve(page):
    button(page, "Approve…").click()
    plan = page.url.rpartition("/")[2].partition("?")[0]
    dialog = page.get_by_role("dialog", name=f"Approve plan {plan}?")
    button(dialog, "Approve and run").click()


def run_is(page, status):
    expect(page.get_by_role("status", name="The run's status")).to_have_text(status)


def test_the_demos_outage_is_recovered_and_can_be_caused_and_reset_again(tmp_path, visit):
    demo = Demo.at(tmp_path / "shop", seed=1)
    healthy = demo.tables(), demo.files()
    with serving(demo.folder) as server:
        tab = visit(server)
        page = tab.go("/assets")
        button(page, "Break…").click()
        button(page, "Break it").click()
        page.get_by_role("link", name="Recover it").click()
        expect(page.get_by_text("It is missing.")).to_be_visible()
        tab.check_access()

        button(page, "Find the damage and plan").click()
        page.wait_for_url("**/plans/*")
        page.reload()
        expect(page.get_by_role("link", name="raw.inventory")).to_be_visible()
        tab.card("analytics.stg_orders").click()
        expect(page.get_by_label("The step's SQL")).to_contain_text("from raw.orders")
        waves = {step["name"]: step["wave"] for step in tab.state()["steps"]}
        assert (waves["raw.customers"], waves["raw.orders"], waves["churn_model"]) == (0, 1, 5)
        tab.check_access()
        page.go_back()
        assert server.get("/runs")["total"] == 0

        button(page, "Approve…").click()
        dialog = page.get_by_role("dialog")
        expect(dialog).to_contain_text(
            re.compile(r"raw.orders is restored from .* of \d{4}-.* UTC")
        )
        expect(dialog).to_contain_text("Whatever arrived after the backup is lost.")
        held = []
        page.route("**/approve", lambda route: held.append(route))
        button(dialog, "Approve and run").click()
        expect(button(dialog, "Cancel")).to_have_count(0)
        expect(button(dialog, "Close")).to_be_disabled()
        for _ in range(3):
            page.keyboard.press("Escape")
        page.mouse.click(5, 5)
        expect(dialog).to_contain_text("can no longer be cancelled")
        held[0].continue_()
        run_is(page, "succeeded")
        assert (demo.tables(), demo.files()) == healthy
        expect(page.get_by_role("region", name="Demo")).to_contain_text("no outage")

        button(page, "Evidence").click()
        expect(page.get_by_role("dialog")).to_contain_text("intact")
        expect(page.get_by_role("group", name="report.txt")).to_contain_text("succeeded")
        tab.check_access()
        with page.context.expect_page() as opened:
            page.get_by_role("link", name="Open the report").click()
        expect(opened.value.locator("body")).to_contain_text("raw.orders")
        opened.value.close()
        (run,) = server.get("/runs")["runs"]
        Path(demo.folder, run["evidence"], "run.json").write_text("{}")
        page.reload()
        expect(page.get_by_role("dialog")).to_contain_text("run.json is altered")
        page.keyboard.press("Escape")

        with locks_of(demo.folder) as locks, locks.between_runs():
            query(demo.folder, "drop table raw.customers", WAREHOUSE)
        server.http.post("/api/console/condition")
        page.reload()
        expect(page.get_by_role("region", name="Demo")).to_contain_text("damage, in raw.customers")
        tab.go_to_asset("analytics.stg_orders", tab="runs")
        expect(page.get_by_role("list", name="Recorded runs")).to_contain_text(
            re.compile(f"complete.*lineal recover.*{run['run']}")
        )

        demo.damage()
        button(page, "Reset…").click()
        button(page, "Reset it").click()
        expect(page.get_by_role("dialog")).to_have_count(0)
        assert (demo.tables(), demo.files()) == healthy


@pytest.fixture(scope="module")
def rough(tmp_path_factory):
    root = tmp_path_factory.mktemp("rough")
    (root / "lineal.toml").write_text(CONFIG)
    (root / "models.sql").write_text(SQL)
    query(root, f"create table payments as select 'ok' as note, 5 as cents; {SQL}")
    with Workspace(root) as workspace:
        workspace.scan(dialect="duckdb")
    with serving(root) as server:
        yield server


def query(root, sql, file="w.duckdb"):
    with duckdb.connect(root / file) as db:
        return db.execute(sql).fetchall()


@pytest.mark.slow
def test_a_failed_gate_shows_its_rows_and_the_run_is_resumed_stopped_and_finished(rough, visit):
    query(rough.root, f"insert into payments values ('{MARKUP}', -3)")
    tab = visit(rough, theme="dark", width=1024)
    page = tab.go("/recovery", asset="paid")
    expect(page.get_by_text("There is no snapshot")).to_be_visible()
    expect(page.get_by_text("No damage was found")).to_be_visible()
    button(page, "Plan the recovery of 1 asset").click()
    approve(page)
    run_is(page, "failed")
    expect(page.get_by_role("list", name="Steps")).to_contain_text(MARKUP)
    page.get_by_role("link", name="Read its checks, rows and log").click()
    rows = page.get_by_role("group", name="The first rows that fail")
    expect(rows.get_by_role("cell")).to_have_text([MARKUP, "-3"])
    expect(page.get_by_role("heading", name="Log")).to_be_visible()
    tab.check_access()
    button(page, "Read it wider").first.click()
    expect(page.get_by_role("dialog").get_by_role("cell")).to_have_text([MARKUP, "-3"])
    page.keyboard.press("Escape")

    query(rough.root, "update payments set cents = 3 where cents < 0")
    button(page, "Resume").click()
    export = page.get_by_role("list", name="Steps").get_by_role("button", name=re.compile("export"))
    expect(export).to_contain_text("running")
    export.click()
    expect(page.get_by_text("Its log appears here when the step ends.")).to_be_visible()
    button(page, "Stop").click()
    run_is(page, "stopped")
    expect(export).to_contain_text("stopped")
    paid = rough.get("/assets", pattern="paid")["assets"][0]["id"]
    (mending,) = rough.http.get("/api/console/mendings", params={"asset": paid}).json()
    assert mending["status"] == "aborted"
    (rough.root / "go").touch()
    button(page, "Resume").click()
    run_is(page, "waiting")
    expect(page.get_by_label("The step's log")).to_contain_text("<b>exported</b>")
    button(page, "Close the step").click()
    button(page, "Mark done and resume").click()
    run_is(page, "succeeded")
    expect(page.get_by_text("Nothing to put back.")).to_be_visible()
    assert query(rough.root, f'select n, (select sum(cents) from paid) from "{MARKUP}"') == [(2, 8)]
    assert page.locator("main img").count() == 0


def test_a_stale_plan_says_so_and_offers_a_new_one_for_the_same_damage(rough, visit):
    plan = rough.post("/recover", {"assets": [f'"{MARKUP}"']})["plan"]
    (rough.root / "models.sql").write_text(SQL.replace("count(*)", "count(cents)"))
    page = visit(rough).go(f"/plans/{plan}")
    expect(page.get_by_role("alert")).to_contain_text(f"Plan {plan} is stale")
    expect(button(page, "Approve…")).to_have_count(0)
    page.get_by_role("link", name="Make a new plan").click()
    expect(page.get_by_role("group", name="Damaged assets")).to_contain_text(MARKUP)


@pytest.mark.slow
def test_a_wide_plan_shows_every_wave_and_a_failure_among_its_folded_steps(tmp_path, visit):
    sql = "".join(
        f"create or replace table a{n:02} as from raw; create or replace table b{n:02} as from a{n:02};\n"
        for n in range(12)
    )
    checked = '[assets.a07]\nchecks = ["from a07"]\n'
    (tmp_path / "lineal.toml").write_text(f'[warehouse]\nurl = "duckdb:///w.duckdb"\n{checked}')
    (tmp_path / "models.sql").write_text(f"create or replace table raw as select 1 as k;\n{sql}")
    query(tmp_path, f"create table raw as select 1 as k; {sql}")
    with Workspace(tmp_path) as workspace:
        workspace.scan(dialect="duckdb")
    with serving(tmp_path) as server:
        run = server.carry_out(server.post("/recover", {"assets": ["raw"]})["plan"])
        tab = visit(server, width=1024, height=768)
        page = tab.go(f"/runs/{run['run']}")
        cards, folds = tab.drawn().locator(".card"), tab.card("+9 more")
        expect(cards).to_have_count(9)
        expect(folds).to_contain_text(["1 failed", "1 blocked"])
        for wave in (1, 2, 3):
            expect(page.locator(".layer", has_text=f"Wave {wave}")).to_be_in_viewport(ratio=0.99)
        tab.check_access()

        folds.first.click()
        expect(cards).to_have_count(17)
        expect(tab.card("a07")).to_contain_text("failed")
        assert {step["wave"] for step in tab.state()["steps"]} == {2}
        page.go_back()
        page.get_by_label("Find a step").fill("b11")
        expect(tab.card("b11")).to_be_visible()
        expect(cards).to_have_count(9)
