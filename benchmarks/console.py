"""Time the console in chromium, on the demo and on a large estate: benchmarks/console.py [ROUNDS].

Build the console first. LINEAL_ESTATE may name a folder that large_estate.py has filled.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from large_estate import HUB, store_estate
from playwright.sync_api import sync_playwright

from lineal import Workspace

LINEAL = [sys.executable, "-m", "lineal"]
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
  const seen = (window.seen = { gaps: [], tasks: [] });
  new PerformanceObserver((list) => seen.tasks.push(...list.getEntries().map((e) => e.duration)))
    .observe({ type: "longtask" });
  const frame = (last) => requestAnimationFrame((now) => {
    if (last) seen.gaps.push(now - last);
    frame(now);
  });
  frame();
}"""


@contextmanager
def serving(folder):
    command = [*LINEAL, "-C", folder, "serve", "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            said = b""
            while not said.rstrip().endswith(b"}"):
                said += process.stdout.readline() or sys.exit("The server did not start.")
            yield json.loads(said)["url"]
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


def time_pages(browser, cases, rounds):
    """The cases take turns, and the first is the peer. Cold is a server's first request."""
    seconds = {(state, label): [] for state in ("cold", "warm") for label in cases}
    for _ in range(rounds):
        for label, (folder, asset) in cases.items():
            with serving(folder) as url:
                for state in ("cold", "warm"):
                    seconds[state, label].append(until_usable(browser, url, asset))
    for (state, label), times in seconds.items():
        median, base = map(statistics.median, (times, seconds[state, next(iter(cases))]))
        print(f"  {f'{label}, {state}':<44} {median:8.3f} s  {median / base:5.2f} x", flush=True)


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


def time_estate(browser, label, folder, layouts):
    with serving(folder) as url:
        for layout in layouts:
            with tab(browser) as page:
                started = time.perf_counter()
                page.goto(f"{url}/estate?layout={layout}")
                page.wait_for_selector(READY)
                drawn = time.perf_counter() - started
                page.wait_for_load_state("networkidle")
                page.evaluate(WATCH_FRAMES)
                pan(page)
                gaps, tasks = page.evaluate("[seen.gaps, seen.tasks]")
            print(
                f"  {f'{label}, {layout}':<24} drawn in {drawn:5.2f} s; between frames "
                f"{statistics.median(gaps):3.0f} ms, at most {max(gaps):3.0f}; "
                f"{len(tasks)} long tasks, of at most {max(tasks, default=0):.0f} ms",
                flush=True,
            )


def id_of(folder, pattern):
    """The middle one of those that match."""
    with Workspace(folder) as workspace:
        found = workspace.ls(pattern)
    return found[len(found) // 2].id


def main(rounds=7):
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        demo, large = Path(folder, "demo"), os.environ.get("LINEAL_ESTATE")
        subprocess.run([*LINEAL, "demo", "--no-serve", demo], check=True, capture_output=True)
        if not large:
            store_estate(large := Path(folder, "large"))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        print("An asset's page, until it is usable")
        cases = {
            "the demo": (demo, id_of(demo, "analytics.customer_revenue")),
            "20,000 assets, the hub": (large, id_of(large, HUB)),
            "20,000 assets, an ordinary one": (large, id_of(large, ".fct_")),
        }
        time_pages(browser, cases, rounds)
        print("The whole estate, on a server that is cold for the first layout")
        time_estate(browser, "the demo", demo, ["layered"])
        time_estate(browser, "20,000 assets", large, ["layered", "force", "radial"])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
