"""Time the console in chromium, on a large estate beside the demo. Build the console first."""

import json
import shutil
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import contextmanager
from urllib.parse import quote

from large_estate import HUB, store_estate
from timing import LINEAL, Cost, Row, UnavailableError, lineal, median, peak_of

from lineal import Workspace

READY = '[data-ready="true"]'
# In the page, so that the time is that of the browser and not of the driver's round trips.
UNTIL_USABLE = """
const until = (find) => new Promise((resolve, reject) => {
  setTimeout(reject, 20000, new Error(`It never came to this: ${find}`));
  const look = () => (find() ? resolve(find()) : requestAnimationFrame(look));
  look();
});
window.usable = (async () => {
  const card = await until(() => document.querySelector('[data-ready="true"] .card:not(.focus)'));
  card.querySelector(".card-head").click();
  const name = card.querySelector(".card-title").textContent;
  const heading = () => document.querySelector(".side:has([role=tablist]) h2 .name");
  await until(() => heading()?.textContent === name);
  await new Promise(requestAnimationFrame);
  return performance.now() / 1000;
})();
"""
WATCH_FRAMES = """() => {
  const gaps = (window.gaps = []);
  const frame = (last) => requestAnimationFrame((now) => {
    if (last) gaps.push(now - last);
    frame(now);
  });
  frame();
}"""


@contextmanager
def serving(folder):
    command = [LINEAL, "-C", folder, "serve", "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            said = b""
            while not said.rstrip().endswith(b"}"):
                said += process.stdout.readline() or sys.exit("The server did not start.")
            yield json.loads(said)["url"], process.pid
        finally:
            process.terminate()


@contextmanager
def tab(browser):
    """With an empty cache."""
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        context.set_default_timeout(120_000)
        yield context.new_page()


def until_usable(browser, url, asset):
    """Seconds until its cards are drawn, and a click on one has filled the inspector."""
    with tab(browser) as page:
        page.add_init_script(UNTIL_USABLE)
        page.goto(f"{url}/assets/{quote(asset, safe='')}", wait_until="commit")
        seconds = page.evaluate("window.usable")
        # What the page asked for besides must not slow the next one.
        page.wait_for_load_state("networkidle")
        return seconds


def pan(page):
    """Three long drags, with a turn of the wheel after each."""
    for _ in range(3):
        page.mouse.move(1100, 600)
        page.mouse.down()
        for x, y in ((400, 250), (900, 700), (1000, 500)):
            page.mouse.move(x, y, steps=25)
        page.mouse.up()
        page.mouse.wheel(0, -400)
    page.wait_for_selector(READY)


def on_the_canvas(browser, url):
    """Seconds until the whole estate is drawn, and between frames while it is dragged."""
    with tab(browser) as page:
        started = time.perf_counter()
        page.goto(f"{url}/estate?layout=layered")
        page.wait_for_selector(READY)
        drawn = time.perf_counter() - started
        page.wait_for_load_state("networkidle")
        page.evaluate(WATCH_FRAMES)
        pan(page)
        return drawn, statistics.median(page.evaluate("gaps")) / 1_000


def visit(browser, folder, asset, *, with_canvas):
    """The cost of each thing that is done on one server, whose memory is in each."""
    with serving(folder) as (url, pid):
        for state in ("on a server just started", "again"):
            seconds = until_usable(browser, url, asset)
            yield f"a hub's page, {state}", Cost(seconds, peak_of(pid))
        if with_canvas:
            drawn, gap = on_the_canvas(browser, url)
            yield "the whole estate, first drawn", Cost(drawn, peak_of(pid))
            yield "between frames, as it is dragged", Cost(gap, peak_of(pid))


def id_of(folder, pattern):
    """The middle one of those that match."""
    with Workspace(folder) as workspace:
        found = workspace.ls(pattern)
    return found[len(found) // 2].id


def console(folder, size):
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        raise UnavailableError("put chromium on PATH")
    lineal("demo", "--no-serve", demo := folder / "demo")()
    store_estate(large := folder / "large", size)
    pages = {demo: id_of(demo, "analytics.customer_revenue"), large: id_of(large, HUB)}
    costs = defaultdict(lambda: defaultdict(list))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        for round in range(3):
            for place, asset in pages.items():
                for label, cost in visit(browser, place, asset, with_canvas=round == 0):
                    costs[label][place].append(cost)
    return [
        Row(label, median(of[large]), "the demo", median(of[demo])) for label, of in costs.items()
    ]
