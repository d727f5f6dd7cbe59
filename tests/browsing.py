"""A real chromium on the console, which notes every error and every request to another host."""

import json
import re
import shutil
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from urllib.parse import quote, urlencode

from playwright.sync_api import expect, sync_playwright

AXE = Path(__file__).parents[1] / "console" / "node_modules" / "axe-core" / "axe.min.js"
PROGRAM = shutil.which("chromium") or shutil.which("chromium-browser")
# Unhinted text has the same width on every machine.
_SWITCHES = ["--disable-quic", "--font-render-hinting=none"]

# Generous, since a test only waits this long when it is about to fail.
PATIENCE_MS = 40_000
expect.set_options(timeout=PATIENCE_MS)


@contextmanager
def chromium():
    """Playwright keeps an event loop running in this thread for as long as it is open."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=PROGRAM, args=_SWITCHES)
        try:
            yield browser
        finally:
            browser.close()


class Visit:
    """One tab on one server. `page` is Playwright's."""

    def __init__(self, page, url):
        self.page, self.url = page, url
        self.errors, self._refusals = [], set()
        page.on("console", self._hear)
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("dialog", lambda dialog: (self.errors.append(dialog.message), dialog.dismiss()))
        page.context.on("request", self._see)

    def go(self, path, **params):
        self.page.goto(f"{self.url}{path}{'?' * bool(params)}{urlencode(params, doseq=True)}")
        return self.page

    def go_to_asset(self, asset, **params):
        self.go(f"/assets/{quote(asset, safe='')}", **params)
        return self.drawn()

    def drawn(self):
        """Waits until the picture is that of the address."""
        self.page.evaluate("new Promise(requestAnimationFrame)")
        expect(self.page.locator('[data-ready="true"]')).to_be_visible()
        return self.page

    def card(self, name):
        return self.page.locator(f".card[data-asset={json.dumps(name, ensure_ascii=False)}]")

    def column(self, asset, name):
        return self.card(asset).locator(f"[data-column={json.dumps(name, ensure_ascii=False)}]")

    def state(self):
        return json.loads(self.page.evaluate("lineal.state()"))

    def download(self, button):
        """The name and bytes of the file that a click on `button` gives."""
        with self.page.expect_download() as caught:
            button.click()
        return caught.value.suggested_filename, Path(caught.value.path()).read_bytes()

    def expect_refusal(self, status):
        """The browser logs each answer of 400 or more as an error, even one that a test asks for."""
        self._refusals.add(str(status))

    def check_access(self):
        """Fails on any serious or critical finding of axe."""
        expect(self.page.locator(".state.loading")).to_have_count(0)
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(f"() => {{ {_axe()} }}")
        found = self.page.evaluate("axe.run({resultTypes: ['violations'], preload: false})")
        serious = [
            (rule["id"], node["html"][:200], node["failureSummary"])
            for rule in found["violations"]
            if rule["impact"] in ("serious", "critical")
            for node in rule["nodes"][:3]
        ]
        assert serious == [], serious

    def _hear(self, message):
        refused = re.match(r"Failed to load resource: .* status of (\d+)", message.text)
        if message.type == "error" and not (refused and refused[1] in self._refusals):
            self.errors.append(f"{message.text} ({message.location['url']})")

    def _see(self, request):
        if not request.url.removeprefix("blob:").startswith((f"{self.url}/", "data:")):
            self.errors.append(f"A request to another host: {request.url}")


@cache
def _axe():
    return AXE.read_text()


@contextmanager
def visiting(browser, url, *, theme="light", width=1440, height=900, **options):
    size = {"width": width, "height": height}
    with browser.new_context(
        viewport=size, color_scheme=theme, reduced_motion="reduce", **options
    ) as context:
        context.set_default_timeout(PATIENCE_MS)
        visit = Visit(context.new_page(), url)
        yield visit
        assert visit.errors == [], visit.errors
