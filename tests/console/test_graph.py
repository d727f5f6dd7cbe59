"""An asset's page, in a real browser."""

import json
import re
import struct
from itertools import combinations
from xml.etree import ElementTree

import pytest
from library import FIELDS, LONG, MARKUP, ODD, READERS
from playwright.sync_api import expect


@pytest.fixture
def tab(visit, library):
    return visit(library)


def on_screen(tab):
    script = "all => all.map(one => [one.dataset.asset, one.getBoundingClientRect().toJSON()])"
    return dict(tab.page.locator(".card").evaluate_all(script))


def unfold(tab, name, side):
    tab.card(name).get_by_role("button", name=re.compile(f"more {side}stream")).click()
    tab.drawn()


def lit(tab):
    return {c["name"]: c["lit"] for c in tab.state()["graph"]["cards"] if c["lit"] is not None}


def overlapping(tab):
    def meet(a, b):
        sides = ("x", "width"), ("y", "height")
        return all(a[at] < b[at] + b[size] and b[at] < a[at] + a[size] for at, size in sides)

    pairs = combinations(tab.state()["graph"]["cards"], 2)
    return [(a["name"], b["name"]) for a, b in pairs if meet(a, b)]


def export(tab, scope, format):
    tab.page.get_by_role("button", name="Export").click()
    group = tab.page.get_by_role("group", name=scope)
    return tab.download(group.get_by_role("button", name=format))


def texts(svg):
    return "".join(ElementTree.fromstring(svg).itertext())


def test_a_column_is_found_by_keyboard_and_its_path_is_lit(tab):
    page = tab.go("/")
    expect(page.get_by_role("heading", name="What is here")).to_be_visible()
    page.keyboard.press("/")
    page.keyboard.type("debt")
    expect(page.get_by_role("option")).to_have_text(
        [re.compile("mart.debtors"), re.compile(r"debtors\.debt")]
    )
    tab.check_access()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    tab.drawn()
    path = lit(tab)
    # Its path goes further than the two hops that a page starts with.
    assert "fine_cents" in path["raw.loans"]
    assert "note" not in path["raw.loans"]
    assert (path["mart.letters"], path["mart.postage"]) == (["due"], ["total"])
    expect(tab.column("raw.loans", "fine_cents")).to_have_class("value")
    expect(tab.column("raw.loans", "state")).to_have_class("rows")
    expect(page.get_by_role("complementary")).to_contain_text("owed as debt")
    tab.check_access()


def test_choosing_a_column_dims_the_rest_and_moves_nothing(tab):
    page = tab.go_to_asset("stg.members")
    before = on_screen(tab)
    tab.column("core.fines", "email").click()
    for name in ("raw.members", "mart.debtors"):
        expect(tab.card(name)).to_contain_class("lit")
    for name in (f"mart.{LONG}", f"mart.{MARKUP}"):
        expect(page.locator(".card.dim", has_text=name.removeprefix("mart."))).to_be_visible()
    assert before.items() <= on_screen(tab).items()
    page.keyboard.press("Escape")
    expect(page.locator(".card.dim, .card.lit")).to_have_count(0)


@pytest.mark.parametrize("layout", ["layered", "force", "radial"])
def test_unfolding_moves_no_card_and_the_address_gives_the_same_picture(tab, layout):
    page = tab.go_to_asset("stg.loans", depth=1, layout=layout, select="none")
    before = on_screen(tab)
    assert set(before) == {"raw.loans", "stg.loans", "core.fines"}
    expect(page.get_by_text("There are more behind the + on 1 card")).to_be_visible()
    unfold(tab, "core.fines", "up")
    after = on_screen(tab)
    assert set(after) - set(before) == {"stg.members"}
    assert before.items() <= after.items()

    unfold(tab, "core.fines", "down")
    assert overlapping(tab) == []
    state = page.evaluate("lineal.state()")
    page.reload()
    assert tab.drawn().evaluate("lineal.state()") == state
    page.go_back()
    expect(page.locator(".card")).to_have_count(4)
    assert on_screen(tab) == after
    page.get_by_role("button", name="Fold what was added upstream").click()
    expect(page.locator(".card")).to_have_count(3)


def test_a_hub_is_folded_with_its_count_and_any_reader_can_be_added(tab):
    page = tab.go_to_asset("raw.branches", tab="lineage")
    drawn = len(on_screen(tab)) - 1
    assert drawn < 10
    expect(tab.card("raw.branches")).to_contain_text(f"+{READERS - drawn}")
    page.get_by_role("searchbox", name="Find downstream").fill("c37")
    page.get_by_role("button", name="city.c37 Add").click()
    expect(tab.card("city.c37")).to_be_in_viewport()
    expect(tab.card("raw.branches")).to_contain_text(f"+{READERS - drawn - 1}")

    name, whole = export(tab, "All of its lineage", "JSON")
    assert name == "branches.json"
    readers = {
        one["name"] for one in json.loads(whole)["assets"] if one["name"].startswith("city.")
    }
    assert len(readers) == READERS
    assert "city.c39" in texts(export(tab, "All of its lineage", "SVG")[1])


def test_cards_that_are_added_out_of_sight_are_offered_and_the_picture_stays(visit, library):
    tab = visit(library, height=600)
    page = tab.go_to_asset("raw.branches")
    before = on_screen(tab)
    for _ in range(3):
        unfold(tab, "raw.branches", "down")
    expect(page.get_by_text("new cards are out of sight")).to_be_visible()
    assert before.items() <= on_screen(tab).items()
    page.get_by_role("button", name="Show", exact=True).click()
    expect(tab.card("city.c26")).to_be_in_viewport()


def test_assets_of_one_name_say_where_they_are(tab):
    page = tab.go_to_asset("postgres://spare:5432/app.cards")
    for host in ("live", "spare"):
        expect(tab.card("app.cards").filter(has_text=f"postgres://{host}")).to_have_count(1)
    page.keyboard.press("/")
    page.keyboard.type("app.cards")
    options = page.get_by_role("dialog").get_by_role("option")
    expect(options).to_have_text(
        [re.compile("in postgres://live"), re.compile("in postgres://spare")]
    )


def test_a_link_to_a_column_or_an_edge_that_is_gone_says_so(tab):
    page = tab.go_to_asset("core.fines", column="paid", edge=["raw.survey", "core.fines"])
    expect(page.get_by_text("The column paid is not in this picture")).to_be_visible()
    expect(page.get_by_text("No edge joins these two")).to_be_visible()


def test_a_wide_table_is_searched_in_its_card_and_the_path_comes_into_sight(tab):
    tab.go_to_asset("stg.survey")
    expect(tab.column("raw.survey", FIELDS[-1])).to_have_count(0)
    tab.card("stg.survey").get_by_role("textbox").fill("_29")
    expect(tab.card("stg.survey").locator("[data-column]")).to_have_count(1)
    tab.column("stg.survey", FIELDS[-1]).click()
    expect(tab.column("raw.survey", FIELDS[-1])).to_have_class("value")


def test_no_name_is_cut_off(tab):
    tab.go_to_asset(f"mart.{LONG}")
    title = tab.card(f"mart.{LONG}").locator(".card-title")
    expect(title).to_have_text(LONG)
    spilt = "all => all.filter(one => one.scrollWidth > one.clientWidth).length"
    assert tab.page.locator(".card-title span, .card-qualifier span").evaluate_all(spilt) == 0
    assert overlapping(tab) == []


def test_a_name_that_looks_like_markup_stays_text_on_the_page_and_in_every_export(tab):
    page = tab.go("/assets", q="<img")
    page.get_by_role("link", name=MARKUP).click()
    tab.drawn()
    page.locator(".card.focus [data-column]").click()
    expect(page.locator(".trail-banner")).to_contain_text(MARKUP)
    expect(page.locator(".card.focus .card-title")).to_contain_text(MARKUP)
    assert MARKUP in page.title()
    expect(page.locator("main img")).to_have_count(0)

    for scope in ("This picture", "The whole path"):
        _, svg = export(tab, scope, "SVG")
        assert MARKUP in texts(svg)
        assert b"<img" not in svg
    assert b"<img" not in export(tab, "This picture", "Mermaid")[1]
    assets = json.loads(export(tab, "This picture", "JSON")[1])["assets"]
    assert any(MARKUP in one["name"] for one in assets)


def test_a_picture_holds_the_cards_that_are_off_the_screen(visit, library):
    tab = visit(library, width=1024, height=500, theme="dark")
    tab.go_to_asset("raw.loans", depth="all")
    expect(tab.card("mart.postage")).not_to_be_in_viewport()
    tab.check_access()
    svg = export(tab, "This picture", "SVG")[1]
    assert "mart.postage" in texts(svg)
    name, png = export(tab, "This picture", "PNG")
    size = [2 * int(ElementTree.fromstring(svg).get(side)) for side in ("width", "height")]
    assert (name, png[1:4], list(struct.unpack(">II", png[16:24]))) == ("loans.png", b"PNG", size)


def test_an_id_with_signs_of_a_url_survives_a_link_and_a_reload(tab):
    page = tab.go("/assets", q="100%")
    page.get_by_role("link", name=ODD).click()
    tab.drawn().reload()
    expect(tab.drawn().locator(".card.focus .card-title")).to_contain_text(ODD)


def test_the_inspector_shows_an_asset_and_the_runs_behind_an_edge(tab):
    page = tab.go_to_asset("core.fines", colour="owner")
    inspector = page.get_by_role("complementary", name="Inspector")
    for fact in ("desk@example.com", "build.sql:7", "where owed < 0"):
        expect(inspector).to_contain_text(fact)
    expect(page.get_by_role("list", name="Colour by owner")).to_contain_text("desk@example.com 1")
    page.get_by_role("tab", name="SQL").click()
    expect(inspector).to_contain_text("sum(loans.fine) as owed")

    tab.go_to_asset("queue.ready")
    wire = page.locator(".wire .reach").bounding_box()
    page.mouse.click(wire["x"] + wire["width"] / 2, wire["y"] + wire["height"] / 2)
    runs = inspector.get_by_role("list", name="Recorded runs")
    for fact in ("shelve", "2026-03-01 00:00:00 UTC", "Snapshot readv41", "Snapshot writtenv42"):
        expect(runs).to_contain_text(fact)
    tab.check_access()


def test_the_view_is_steered_by_keyboard_and_going_back_returns_to_the_same_place(tab):
    page = tab.go_to_asset("core.fines")
    start = on_screen(tab)["core.fines"]
    page.get_by_role("application").press("ArrowRight")
    expect(page).to_have_url(re.compile("at="))
    moved = on_screen(tab)
    assert moved["core.fines"]["x"] == pytest.approx(start["x"] - 80, abs=1)
    page.get_by_role("link", name="Home").click()
    page.go_back()
    tab.drawn()
    assert on_screen(tab) == moved


def test_a_shortest_path_is_drawn_whichever_end_comes_first(tab):
    page = tab.go("/path")
    for end, name in (("From", "raw.members"), ("To", "letters")):
        page.get_by_role("combobox", name=end).fill(name)
        page.keyboard.press("Enter")
        page.wait_for_url(re.compile(f"{end.lower()}="))
    tab.drawn()
    way = sorted(on_screen(tab).items(), key=lambda card: card[1]["x"])
    assert [name for name, _ in way] == [
        "raw.members",
        "stg.members",
        "core.fines",
        "mart.debtors",
        "mart.letters",
    ]
    expect(page.get_by_text("4 hops downstream")).to_be_visible()
    tab.check_access()
    page.get_by_role("button", name="Swap the ends").click()
    expect(page.get_by_text("4 hops upstream")).to_be_visible()
    # The inspector, which a first click opens, would cover this card.
    tab.drawn()
    tab.card("mart.letters").locator(".card-head").dblclick(delay=40)
    expect(page.get_by_role("heading", level=1)).to_have_text("mart.letters")
    tab.go("/path", **{"from": "raw.members", "to": "raw.survey"})
    expect(page.get_by_text("Nothing joins these two")).to_be_visible()


def test_an_unknown_asset_gets_near_names(tab):
    tab.expect_refusal(404)
    page = tab.go("/assets/core.fynes")
    page.get_by_role("link", name="core.fines").click()
    expect(tab.card("core.fines")).to_contain_class("focus")
