"""The whole estate on its canvas, in a real browser."""

import json
from itertools import pairwise
from urllib.parse import parse_qs, urlsplit

import pytest
from graphs import store, table
from playwright.sync_api import expect
from serving import serving

from lineal.model.assets import Edge

MARKUP = "<img src=x onerror=alert(1)>"
CHAIN = ["source", "hub", MARKUP, "weekly"]
SIBLINGS = [f"sibling{n:03}" for n in range(150)]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    root = tmp_path_factory.mktemp("estate")
    assets = [*map(table, CHAIN[:-1] + SIBLINGS), table("weekly", "dashboard", owners=("finance",))]
    pairs = [*pairwise(CHAIN), *(("hub", name) for name in SIBLINGS)]
    store(root, assets, [Edge(f"x:{a}", f"x:{b}") for a, b in pairs])
    with serving(root) as started:
        yield started


def param(page, name):
    return parse_qs(urlsplit(page.url).query).get(name, [None])[0]


def middle(page):
    box = page.get_by_role("application").bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def pixel_in_the_middle(page):
    """Of the painting, which has the same margin all round."""
    return page.locator(".estate-painting").evaluate(
        """canvas => {
          const pen = new OffscreenCanvas(1, 1).getContext("2d");
          pen.drawImage(canvas, -canvas.width / 2, 16 - canvas.height / 2);
          return [...pen.getImageData(0, 0, 1, 1).data].slice(0, 3);
        }"""
    )


def test_an_asset_is_found_by_keyboard_and_only_its_lineage_is_lit(visit, server):
    tab = visit(server)
    page = tab.go("/estate")
    expect(page.locator(".graph-foot")).to_contain_text("154 assets and 153 links")
    page.get_by_label("Find an asset").fill("onerror")
    expect(page.get_by_role("option").filter(has_text=MARKUP)).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.locator(".side")).to_contain_text(MARKUP)
    assert tab.state()["estate"]["lit"] == {"up": ["x:hub", "x:source"], "down": ["x:weekly"]}
    tab.drawn().mouse.move(*middle(page))
    expect(page.get_by_role("tooltip")).to_contain_text(MARKUP)
    tab.check_access()
    page.go_back()
    expect(page.locator(".side")).to_have_count(0)
    assert tab.state()["estate"]["lit"] is None


@pytest.mark.parametrize("layout", ["layered", "force", "radial"])
@pytest.mark.slow
def test_a_click_selects_what_the_address_puts_in_the_middle(visit, server, layout):
    tab = visit(server, width=1024, height=700)
    tab.go("/estate", layout=layout)
    page = tab.drawn()
    (asset,) = (one for one in tab.state()["estate"]["assets"] if one["name"] == "sibling077")
    tab.go("/estate", layout=layout, at=f"{asset['x']}_{asset['y']}_1")
    tab.drawn().mouse.click(*middle(page))
    expect(page.locator(".graph-foot")).to_contain_text("2 upstream and 0 downstream")
    assert param(page, "select") == "x:sibling077"
    page.keyboard.press("Escape")
    expect(page.locator(".side")).to_have_count(0)


def test_keys_and_dragging_move_the_view_in_the_address(visit, server):
    tab = visit(server)
    tab.go("/estate", at="1000_500_1")
    page = tab.drawn()
    page.get_by_role("application").press("ArrowRight")
    page.wait_for_url("**/estate?at=1080_500_1")
    x, y = middle(page)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x, y + 100, steps=2)
    page.mouse.up()
    page.wait_for_url("**/estate?at=1080_400_1")
    page.keyboard.press("+")
    page.wait_for_url("**/estate?at=1080_400_1.5")
    page.get_by_role("button", name="Fit to the screen").click()
    page.wait_for_url("**/estate")


def test_the_painting_follows_the_theme_and_the_legend_the_colours(visit, server):
    tab = visit(server, theme="dark")
    tab.go("/estate", at="-9000_-9000_1")
    page = tab.drawn()
    assert max(pixel_in_the_middle(page)) < 40
    page.emulate_media(color_scheme="light")
    expect(page.locator("html")).to_have_attribute("data-theme", "light")
    assert min(pixel_in_the_middle(tab.drawn())) > 220
    page.get_by_label("Colour", exact=True).select_option("owner")
    expect(page.locator(".legend li")).to_have_text(["finance 1", "no owner 153"])


def test_an_export_has_the_whole_estate_whatever_is_in_sight(visit, server):
    tab = visit(server)
    page = tab.go("/estate", at="0_0_2")
    page.get_by_role("button", name="Export").click()
    name, file = tab.download(page.get_by_role("button", name="JSON", exact=True))
    assert name == "estate.json"
    assert {one["name"] for one in json.loads(file)["assets"]} == {*CHAIN, *SIBLINGS}


def test_an_empty_estate_says_what_to_type_and_a_failure_can_be_tried_again(visit, server):
    tab = visit(server)
    tab.expect_refusal(500)
    failure = {"error": {"message": "It broke.", "hint": "", "status": 500}}
    tab.page.route("**/api/console/estate", lambda r: r.fulfill(status=500, json=failure), times=1)
    page = tab.go("/estate")
    expect(page.get_by_role("alert")).to_contain_text("It broke.")
    page.route("**/api/console/estate", lambda route: route.fulfill(json={"ids": []}))
    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_text("There is nothing to draw yet")).to_be_visible()
