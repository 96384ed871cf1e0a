"""A phone-sized browser: Debian's Chromium or, with PAGE_BROWSER=firefox, Debian's Firefox."""

import os
import re
from importlib.resources import files
from shutil import which

from playwright.sync_api import expect

ENGINE = os.environ.get("PAGE_BROWSER", "chromium")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-proxy-server"]
PHONE = {"viewport": {"width": 390, "height": 800}, "locale": "en-GB"}
# What axe checks in each. Light and dark differ only in their colours.
SCHEMES = {"dark": {"runOnly": ["color-contrast", "link-in-text-block"]}, "light": {}}
if ENGINE == "firefox":  # whose remote protocol cannot emulate media
    PHONE |= dict.fromkeys(("color_scheme", "reduced_motion", "forced_colors", "contrast"), "null")
    del SCHEMES["dark"]
TAPS = (files("floorwatch.web") / "static/common/taps.js").read_text()
# Playwright waits until a control is free, but a redraw can hold it again just as the click arrives.
HASTY_TAPS = re.sub(r"SETTLE_MS = \d+", "SETTLE_MS = 0", TAPS) + 'removeEventListener("click", ignoreIfHeld, true);'
AXE = (files("axe_playwright_python") / "axe.min.js").read_text()
TECHNICAL = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}|errno|template|undefined|\bnull\b|NaN|\[object|`", re.IGNORECASE)
expect.set_options(timeout=15_000)


def launch(playwright, environment=None):
    if ENGINE == "firefox":
        return playwright.firefox.launch(channel="moz-firefox", executable_path=which("firefox-esr"), env=environment)
    return playwright.chromium.launch(executable_path=which("chromium"), args=QUIET)


class Phone:
    """One person's browser. An error in a script, or a request to anywhere but loopback, ends up in `errors`."""

    def __init__(self, browser, url, *, name="Maria", patient=False, **options):
        """Unless it is `patient`, buttons take taps without first settling, which saves the tests a minute."""
        self.context = browser.new_context(**PHONE | options)
        self.page, self.url, self.errors = self.context.new_page(), url, []
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.page.on(
            "request", lambda asked: asked.url.startswith("http://127.0.0.1:") or self.errors.append(asked.url)
        )
        if name:
            self.page.add_init_script(f"if (location.host) localStorage.name ??= {name!r}")
        if not patient:
            self.page.route("**/taps.js", lambda route: route.fulfill(body=HASTY_TAPS, content_type="text/javascript"))
        self._inspections = 0
        self.bar = self.page.get_by_role("banner")

    def open(self, screen=""):
        if self.page.url.startswith(self.url):
            self.page.evaluate("screen => { location.hash = screen }", screen)
        else:
            self.page.goto(f"{self.url}/#{screen}")
        return self

    def button(self, name, within=None):
        return (within or self.page).get_by_role("button", name=name, exact=True).first

    def tap(self, name, within=None):
        self.button(name, within).click()

    def follow(self, name):
        self.page.get_by_role("link", name=name, exact=True).first.click()

    def card(self, name):
        return self.page.get_by_label(name, exact=True).first

    def sees(self, words, within=None):
        expect((within or self.page.get_by_role("main")).get_by_text(words).first).to_be_visible()

    def never_sees(self, words):
        expect(self.page.get_by_text(words)).to_have_count(0)

    def passes_inspection(self):
        """The screen as it is now: axe's rules in light and dark, no jargon, and nothing wider than a small phone."""
        self._inspections += 1
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(f"() => {{ {AXE} }}")
        for scheme, rules in SCHEMES.items():
            if len(SCHEMES) > 1:
                self.page.emulate_media(color_scheme=scheme)
            found = self.page.evaluate(
                "options => axe.run(options)", rules | {"resultTypes": ["violations"], "preload": False}
            )
            faults = [
                (rule["id"], node["html"], node["failureSummary"])
                for rule in found["violations"]
                for node in rule["nodes"]
            ]
            assert not faults, (scheme, faults)
            self._photograph(scheme)
        assert not TECHNICAL.search(self.page.inner_text("body"))
        size = self.page.viewport_size
        self.page.set_viewport_size(size | {"width": 320})
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        self.page.set_viewport_size(size)

    def _photograph(self, scheme):
        """With PAGE_PICTURES set to a folder, each screen that is inspected in Chromium is saved there."""
        if (folder := os.environ.get("PAGE_PICTURES")) and ENGINE == "chromium":
            test = os.environ["PYTEST_CURRENT_TEST"].split("::test_")[1][:24]
            self.page.screenshot(path=f"{folder}/{test}-{self._inspections:02}-{scheme}.png")
