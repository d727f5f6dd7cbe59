"""The inspector's why, history and people, in a real browser."""

from playwright.sync_api import expect
from repositories import Repository
from serving import serving


def test_it_tells_why_what_happened_and_whom_it_concerns(visit, folder):
    folder.sql("create table orders as select 1 as id; create table mart as from orders")
    folder.write(
        {
            "mart.sql": "create table mart as select id from orders",
            "CODEOWNERS": "* @org/bi",
            ".gitignore": "*.duckdb",
        }
    )
    Repository(folder.root).commit("Add <b>the</b> mart")
    folder.workspace.scan()
    folder.sql("drop table orders")
    with serving(folder.root) as server:
        tab = visit(server)
        page = tab.go_to_asset(folder.workspace.show("mart").asset.id, tab="why")
        first = page.get_by_role("list", name="Likely causes").get_by_role("listitem").first
        expect(first).to_contain_text("It is missing")
        expect(first.get_by_role("link")).to_have_text("orders")
        tab.check_access()
        page.get_by_role("tab", name="History").click()
        expect(page.get_by_role("list", name="History")).to_contain_text("Add <b>the</b> mart")
        page.get_by_role("tab", name="People").click()
        people = page.get_by_role("list", name="People")
        expect(people).to_contain_text("Owns mart")
        expect(people).to_contain_text("1 commit to mart")
        tab.check_access()
