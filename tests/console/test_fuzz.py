"""A campaign in the browser, from its options to its written tests."""

import duckdb
from playwright.sync_api import expect
from serving import serving

from lineal import Workspace

MARKUP = "<img src=x onerror=alert(1)>"
CHECK = "select * from sales where amount < 0"
SQL = f"""
create or replace table "{MARKUP}" as select sum(amount) as revenue from sales;
create or replace table counted as select count(id) as n from sales;
"""


def test_a_campaign_is_planned_approved_and_read(tmp_path, visit):
    config = f'[warehouse]\nurl = "duckdb:///w.duckdb"\n[assets.sales]\nchecks = ["{CHECK}"]\n'
    (tmp_path / "lineal.toml").write_text(config)
    (tmp_path / "models.sql").write_text(SQL)
    with duckdb.connect(tmp_path / "w.duckdb") as db:
        db.execute(
            "create table sales as select range as id, 10.5 + range % 37 as amount from range(500)"
        )
        db.execute(SQL)
    with Workspace(tmp_path) as workspace:
        workspace.scan(dialect="duckdb")

    with serving(tmp_path) as server:
        tab = visit(server)
        page = tab.go("/fuzz")
        page.get_by_label("Write them to the project").check()
        page.get_by_text("More options").click()
        for kind in ("scale change", "sign flip"):
            page.get_by_label(kind).check()
        tab.check_access()
        page.get_by_role("button", name="Plan the campaign").click()
        page.get_by_role("button", name="Approve…").click()
        (plan,) = server.get("/plans")["plans"]
        dialog = page.get_by_role("dialog", name=f"Approve plan {plan['id']}?")
        expect(dialog).to_contain_text("New tests are written to checks/lineal")
        dialog.get_by_role("button", name="Approve and run").click()

        # The check sees an amount that turns negative, and not one that grows.
        expect(page.get_by_role("group", name="With today's tests")).to_contain_text("50%")
        expect(page.get_by_role("group", name="With the new tests")).to_contain_text("100%")
        flipped = page.get_by_role("row", name="amount changes sign")
        expect(flipped.get_by_title(CHECK).get_by_role("img", name="catches it")).to_be_visible()
        expect(page.get_by_role("columnheader")).to_have_text(["Fault", "Verdict", "N1", "1"])
        tab.check_access()
        page.get_by_label("Verdict", exact=True).select_option("missed")
        expect(flipped).to_have_count(0)

        page.get_by_role("link", name="amount x100").click()
        expect(page.get_by_label("The fault's SQL")).to_contain_text("* 100")
        cards = tab.drawn().locator(".card")
        expect(cards).to_have_count(2)
        expect(cards.filter(has_text="changed")).to_contain_text(MARKUP)
        tab.check_access()
        page.go_back()
        expect(page.get_by_role("link", name="amount x100")).to_be_focused()

        page.get_by_role("tab", name="New tests").click()
        (written,) = tmp_path.glob("checks/lineal/*.sql")
        expect(page.get_by_role("group", name="The test")).to_have_text(written.read_text())
        expect(page.get_by_text("1 test written to the project")).to_be_visible()
        tab.check_access()
        assert page.locator("main img").count() == 0
