"""Home, the lists, the query bar and the frame around them, in a real browser."""

import json
import re

import pytest
from library import READERS
from playwright.sync_api import expect
from serving import event, serving


@pytest.fixture
def tab(visit, library):
    return visit(library)


def ask(page, cypher):
    page.get_by_role("textbox", name="Cypher query").fill(cypher)
    page.keyboard.press("Control+Enter")


def test_an_empty_workspace_says_what_to_type_and_fills_by_itself(visit, tmp_path):
    with serving(tmp_path) as server:
        tab = visit(server, theme="dark")
        page = tab.go("/")
        expect(page.get_by_text("scan PATH")).to_be_visible()
        expect(page.get_by_text(f"export OPENLINEAGE_URL={server.url}")).to_be_visible()
        tab.check_access()
        server.post("/lineage", event("nightly", ["shop.orders"], ["shop.sales"], eventType="FAIL"))
        damage = page.locator(".damage-list li", has_text="shop.sales")
        expect(damage).to_contain_text("newest run")
        expect(page.locator(".recent")).to_contain_text(re.compile("failed.*nightly"))
        tab.check_access()
        page.close()


def test_home_leads_to_the_findings(tab):
    page = tab.go("/")
    expect(page.get_by_text("No campaign has run")).to_be_visible()
    page.get_by_role("link", name="All 1").click()
    expect(page.locator(".findings")).to_contain_text("broken.sql:1")
    tab.check_access()


def test_the_list_is_filtered_and_sorted_and_an_owner_is_found_by_search(tab):
    page = tab.go("/assets")
    rows = page.locator("tbody tr")
    page.get_by_role("searchbox").fill("city.*")
    expect(rows).to_have_count(READERS)
    page.get_by_role("button", name="Name").click()
    expect(rows.first).to_contain_text("city.c39")
    tab.check_access()
    page.go_back()
    expect(rows.first).to_contain_text("city.c00")

    page.keyboard.press("Control+k")
    page.keyboard.type("desk@")
    page.get_by_role("dialog").get_by_role("option", name="desk@example.com").click()
    expect(rows).to_have_text([re.compile("core.fines")])


def test_a_query_gives_a_table_or_a_graph_or_its_error_in_place(tab):
    page = tab.go("/query")
    names = "MATCH (a:Asset)-[:FEEDS]->(:Asset {name: 'core.fines'}) RETURN a.name ORDER BY a.name"
    ask(page, names)
    expect(page.locator("tbody tr")).to_have_text(["stg.loans", "stg.members"])
    tab.check_access()
    page.get_by_role("button", name="Graph").click()
    expect(page.locator(".card")).to_have_count(2)

    ask(page, "MATCH p = (:Owner)-[:OWNS]->(:Asset) RETURN p")
    expect(tab.card("desk@example.com")).to_be_visible()
    assert len(tab.state()["graph"]["links"]) == 1
    tab.card("desk@example.com").click()
    expect(page.get_by_role("complementary")).to_contain_text("owner:desk@example.com")

    tab.expect_refusal(400)
    ask(page, "MATCH (a:Aset) RETURN a")
    expect(page.get_by_role("alert")).to_contain_text("Did you mean Asset?")
    expect(page.get_by_role("textbox")).to_have_value("MATCH (a:Aset) RETURN a")
    tab.check_access()

    tab.go("/query")
    page.get_by_role("button", name="History").click()
    page.get_by_role("group", name="History").get_by_role("button", name="core.fines").click()
    expect(page.get_by_role("textbox")).to_have_value(names)
    expect(page.locator("tbody tr")).to_have_count(2)


def test_a_picture_too_tall_to_fit_opens_where_it_starts(tab):
    tab.go("/query")
    ask(tab.page, "MATCH p = (:Asset {name: 'raw.branches'})-[:FEEDS]->(:Asset) RETURN p")
    expect(tab.card("raw.branches")).to_be_in_viewport(ratio=0.99)
    expect(tab.page.locator(".card").last).not_to_be_in_viewport()


def test_every_example_query_runs(tab, library):
    page = tab.go("/query")
    expect(page.get_by_text("'raw.branches'").first).to_be_visible()
    examples = page.locator(".starters .mono").all_text_contents()
    answers = [library.post("/query", {"cypher": cypher}) for cypher in examples]
    assert len(answers[1]["rows"]) == READERS
    assert [answer["warnings"] for answer in answers] == [[]] * 8


def test_the_state_is_saved_as_json_and_the_theme_is_remembered(tab):
    page = tab.go("/assets", q="fines", kind="table")
    expect(page.locator("tbody tr")).to_have_count(2)
    page.get_by_role("button", name="View as JSON").click()
    state = json.loads(tab.download(page.get_by_role("button", name="Download"))[1])
    assert (state["params"], state["list"]["total"]) == ({"kind": ["table"], "q": ["fines"]}, 2)
    tab.check_access()
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="View as JSON")).to_be_focused()
    page.get_by_role("button", name="Use the dark theme").click()
    page.reload()
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")


def test_the_policy_stops_a_script_that_got_into_the_page(tab):
    page = tab.go("/")
    page.evaluate(
        "document.body.append(Object.assign(document.createElement('script'), {text: 'ran = 1'}))"
    )
    assert not page.evaluate("'ran' in window")
    assert "Content Security Policy" in tab.errors.pop()
