"""The migration dashboard, and the new kinds in the inspector, in a real browser."""

import csv
import io
import re

import pytest
from graphs import sketch
from playwright.sync_api import expect
from serving import serving

from lineal.model.assets import Failure, Origin

MARKUP = "<img src=x onerror=alert(1)>"
ESTATE = """
    raw.a -reads- notebook:load.py -writes- clean.a -feeds- lakeview_dashboard:board
    raw.a -feeds:load.py- clean.a
    raw.a ~feeds:n~ clean.a
    load.py -uses- task:n/load -uses- job:n
    cluster:big -uses- n/load
    big -uses- task:m/t -uses- job:m
    notebook:old.py
"""
ORDER = ["big", "raw.a", "load.py", "m/t", "clean.a", "n/load", "m", "board", "n", "old.py"]
FIELDS = {
    "n": {"owners": ("ana@example.com",), "url": "https://workspace.example.com/jobs/1"},
    "m": {"owners": (MARKUP,), "url": "javascript:alert(1)"},
    "load.py": {"failures": (Failure("rdd", f"It maps {MARKUP}.", Origin("load.py", 7)),)},
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    root = tmp_path_factory.mktemp("migration")
    sketch(root, ESTATE, **FIELDS)
    with serving(root) as served:
        yield served


def names(page):
    return page.locator(".migrant-name .name")


def test_the_order_is_listed_beside_the_graph_and_its_filters_are_in_the_address(visit, server):
    tab = visit(server, width=1024)
    page = tab.go("/migrate")
    expect(page.locator("thead th")).to_have_text(["Asset", "Type", "Owner", "Failures"])
    expect(names(page)).to_have_text(ORDER)
    expect(tab.drawn().locator(".card")).to_have_count(len(ORDER))
    tab.check_access()

    page.get_by_label("Owner", exact=True).select_option("ana@example.com")
    expect(names(page)).to_have_text(["big", "load.py", "n/load", "n"])
    _, content = tab.download(page.get_by_role("link", name="CSV"))
    rows = csv.DictReader(io.StringIO(content.decode()))
    assert [(row["asset"], row["wave"]) for row in rows] == [
        ("big", "1"),
        ("load.py", "2"),
        ("n/load", "3"),
        ("n", "4"),
    ]
    page.get_by_label("Island", exact=True).select_option("1")
    page.get_by_label("Wave", exact=True).select_option("3")
    expect(names(page)).to_have_text(["n/load"])
    assert tab.state()["params"] == {"owner": ["ana@example.com"], "island": ["1"], "wave": ["3"]}
    page.reload()
    expect(names(page)).to_have_text(["n/load"])
    page.go_back()
    expect(names(page)).to_have_text(["load.py", "n/load", "n"])

    page.get_by_role("link", name="Clear the filters").click()
    page.get_by_role("tab", name="Critical chain").click()
    expect(names(page)).to_have_text(
        ["raw.a", "load.py", re.compile("clean.a|n/load"), re.compile("board|n")]
    )
    page.get_by_role("tab", name="Most waited on").click()
    expect(page.locator(".migrant").first).to_contain_text("5 waiting")
    page.get_by_role("tab", name="Orphans").click()
    expect(names(page)).to_have_text(["old.py"])


def test_a_row_opens_its_failures_and_users_text_stays_text(visit, server):
    tab = visit(server, theme="dark")
    page = tab.go("/migrate")
    expect(page.get_by_role("link", name="n", exact=True)).to_have_attribute(
        "href", FIELDS["n"]["url"]
    )
    expect(page.get_by_role("link", name="m", exact=True)).to_have_attribute(
        "href", "/assets/x%3Am"
    )
    page.get_by_role("button", name="Look closer at load.py").click()
    expect(page.locator(".closer")).to_contain_text(f"load.py:7It maps {MARKUP}.")
    expect(tab.drawn().locator(".card")).to_have_count(4)
    expect(page.locator("main img")).to_have_count(0)
    tab.check_access()
    tab.card("clean.a").click()
    expect(page.locator(".migrant.selected")).to_contain_text("clean.a")

    tab.expect_refusal(404)
    tab.go("/migrate", **{"from": "nothing"})
    expect(page.get_by_role("alert")).to_contain_text("No asset is called nothing")
    page.get_by_role("combobox", name="Only one table's scope").fill("clean")
    page.get_by_role("option", name="clean.a").click()
    expect(names(page)).to_have_count(7)


def test_the_inspector_tells_failures_links_and_how_an_edge_is_known(visit, server):
    tab = visit(server)
    page = tab.go_to_asset("load.py")
    expect(page.locator(".failures")).to_contain_text("rdd")
    expect(page.get_by_role("link", name="Recover", exact=True)).to_have_count(0)
    tab.go_to_asset("x:n")
    expect(page.locator("a.outward")).to_have_attribute("href", FIELDS["n"]["url"])
    tab.go_to_asset("x:m")
    expect(page.get_by_text("javascript:alert(1)")).to_be_visible()
    expect(page.locator("a.outward")).to_have_count(0)
    tab.go_to_asset("clean.a", edge=["raw.a", "clean.a"])
    expect(page.locator(".edge-details .facts")).to_have_text(
        [re.compile("load.py.*Known asboth.*Seen inn")]
    )


def test_a_large_estate_comes_a_page_at_a_time_beside_its_critical_chain(visit, tmp_path):
    sketch(
        tmp_path,
        "\n".join(f"a.t{n:03} -feeds- b.t{n:03} -feeds- dashboard:d{n}" for n in range(700)),
    )
    with serving(tmp_path) as large:
        tab = visit(large)
        page = tab.go("/migrate")
        expect(names(page)).to_have_count(100)
        expect(tab.drawn().locator(".card")).to_have_count(3)
        page.get_by_role("button", name="Next page").click()
        expect(names(page).first).to_have_text("a.t100")
        page.close()
