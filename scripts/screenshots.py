"""Take the README's two pictures of the demo, after scripts/test has set things up.

.venv/bin/python scripts/screenshots.py
"""

import sys
import tempfile
from pathlib import Path

from lineal.demo import Demo

REPOSITORY = Path(__file__).parents[1]
sys.path.insert(0, str(REPOSITORY / "tests"))

from browsing import chromium, expect, visiting  # noqa: E402
from serving import serving  # noqa: E402

IMAGES = REPOSITORY / "docs" / "images"
SCREEN = {"width": 1600, "height": 720}


def column(tab):
    tab.go_to_asset("analytics.customer_revenue", column="revenue")
    expect(tab.card("raw.orders")).to_contain_text("damaged")


def plan(tab):
    tab.go("/recovery").get_by_role("button", name="Find the damage and plan").click()
    tab.card("analytics.customer_revenue").click()
    expect(tab.page.get_by_label("The step's SQL")).to_be_visible()


with tempfile.TemporaryDirectory() as home, chromium() as browser:
    demo = Demo.at(Path(home, "shop"), seed=1)
    demo.damage()
    with serving(demo.folder) as server:
        for show, theme in ((column, "light"), (plan, "dark")):
            with visiting(browser, server.url, theme=theme, **SCREEN) as tab:
                show(tab)
                tab.page.mouse.move(0, 0)
                tab.drawn().screenshot(path=IMAGES / f"{show.__name__}.png")
