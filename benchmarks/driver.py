"""A real server and a real browser, for the benchmarks and the browser tests."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO
from urllib.parse import parse_qsl, urlsplit

import psutil
from playwright.sync_api import Browser, Locator, Page, Playwright

ROOT = Path(__file__).parents[1]
SERVE = (sys.executable, "-m", "ptm_core", "serve", "--no-browser", "--port")

# Notes when the page has spoken to the server and not yet had an answer. Tiny frames are pings.
# `window.delay` holds each frame back for so many milliseconds, as a poor network would.
_WATCH_SOCKET = """{
  const send = WebSocket.prototype.send;
  // A run's first message (field 4, after a hash and metadata) and a new address (12) can both
  // come well before the page learns that it is running.
  const heard = ({ data }) => {
    const bytes = new Uint8Array(data);
    let at = 0;
    while (bytes[at] >> 3 === 1 || bytes[at] >> 3 === 2) at += 2 + bytes[at + 1];
    if (![4, 12].includes(bytes[at] >> 3)) window.asked = false;
  };
  let last = Promise.resolve();
  window.held = 0;
  WebSocket.prototype.send = function (frame) {
    const pass = (bytes) => {
      if (bytes.byteLength > 16) window.asked = true;
      this.addEventListener("message", heard);
      send.call(this, bytes);
    };
    if (!window.delay && !window.held) return pass(frame);
    const bytes = frame.slice(), due = new Promise((done) => setTimeout(done, window.delay));
    window.held++;
    last = Promise.all([last, due, window.gate]).then(() => (window.held--, pass(bytes)));
  };
}"""
# The script has finished, nothing is still loading, and both have been so for a moment.
_SETTLED = """(quiet) => {
  const app = document.querySelector('[data-testid="stApp"]');
  const busy = window.held || window.asked || app?.dataset.testScriptState !== "notRunning"
    || !document.querySelector('[data-testid="stElementContainer"]')
    || document.querySelector('[data-testid="stSkeleton"], [data-testid="stAppSkeleton"]')
    || [...document.querySelectorAll('[class*="st-key-ptm-frame"]')].some(
      (host) => host.offsetParent && !host.querySelector(".ptm-frame"))
    || [...document.querySelectorAll('[data-testid="stBidiComponentIsolated"]')].some(
      (host) => host.offsetParent && !host.shadowRoot?.querySelector("figure"));
  if (busy || !window.calmSince) window.calmSince = performance.now();
  return performance.now() - window.calmSince > quiet;
}"""


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextmanager
def serving(
    command: Sequence[str] = SERVE,
    *,
    env: Mapping[str, str] | None = None,
    folder: Path | None = None,
    errors: IO[str] | None = None,
    store: Path | None = None,
    port: int | None = None,
) -> Iterator[str]:
    """Run `command` with a port as its last argument. Yields the address once it listens."""
    port = port or free_port()
    data = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)  # not the user's own store
    # Most callers never need the models.
    env = {"PTM_LAB_WARM": "0", **(env or os.environ), "PTM_LAB_DATA": str(store or data.name)}
    server = subprocess.Popen(
        [*command, str(port)], env=env, cwd=folder, stdout=subprocess.DEVNULL, stderr=errors
    )
    try:
        deadline = time.monotonic() + 120
        while True:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError("The server did not start")
            time.sleep(0.02)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.terminate()
        try:
            server.wait(15)
        except subprocess.TimeoutExpired:
            server.kill()
        data.cleanup()


@contextmanager
def serving_release(commit: str, env: Mapping[str, str] = os.environ) -> Iterator[str]:
    """The server of an earlier commit of this repository, on the packages installed now."""
    with tempfile.TemporaryDirectory() as made:
        folder, packed = Path(made) / "release", Path(made) / "release.zip"
        subprocess.run(["git", "archive", "-o", packed, commit], cwd=ROOT, check=True)
        shutil.unpack_archive(packed, folder)
        if "uvloop" not in (folder / "requirements.txt").read_text(encoding="utf-8"):
            # It would not have been installed, and Streamlit takes it wherever it finds it.
            (folder / "uvloop.py").write_text("raise ModuleNotFoundError")
        with serving(env={**env, "PYTHONPATH": str(folder)}, folder=folder) as site:
            yield site


def server_at(site: str) -> psutil.Process:
    """The process that `serving` started."""
    port, children = str(urlsplit(site).port), psutil.Process().children()
    (server,) = (c for c in children if c.status() != psutil.STATUS_ZOMBIE and port in c.cmdline())
    return server


def launch(playwright: Playwright, program: str = "chromium") -> Browser:
    """The system's Chromium, or else the one that `playwright install chromium` fetched."""
    flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
    return playwright.chromium.launch(executable_path=shutil.which(program), args=flags)


class Lab:
    """One visitor. `faults` gathers page errors, and requests to anywhere but the app."""

    def __init__(self, page: Page, site: str) -> None:
        self.page, self.site = page, site
        self.faults: list[str] = []
        page.set_default_timeout(120_000)  # a model may have to load first
        page.add_init_script(_WATCH_SOCKET)
        page.on("pageerror", lambda error: self.faults.append(f"Page error: {error}"))
        page.on("request", lambda request: self._watch(request.url))

    def _watch(self, url: str) -> None:
        if not url.startswith((f"{self.site}/", "blob:", "data:")):
            self.faults.append(f"Outside request: {url}")

    def open(self, address: str, width: int = 1366, height: int = 768, dark: bool = False) -> None:
        """Load `address` as a new session."""
        self.page.set_viewport_size({"width": width, "height": height})
        self.page.emulate_media(color_scheme="dark" if dark else "light")
        self.page.goto(address if address.startswith("http") else self.site + address)
        self.settle()

    def settle(self, quiet: int = 350) -> None:
        """Wait until the page has been at rest for `quiet` milliseconds."""
        self.page.evaluate("window.calmSince = 0")
        self.page.wait_for_function(_SETTLED, arg=quiet, polling=30)
        broken = self.page.locator('.ptm-unexpected, [data-testid="stException"]')
        if broken.count():
            raise AssertionError(f"{self.page.url} failed: {broken.first.inner_text()}")

    @contextmanager
    def one_round_trip(self, delay: int = 300, quiet: int = 350) -> Iterator[None]:
        """No answer comes during the block, and each message takes `delay` ms at the least."""
        hold = "(ms) => { window.delay = ms; window.gate = new Promise((f) => window.lift = f) }"
        self.page.evaluate(hold, delay)
        try:
            yield
        finally:
            self.page.evaluate("() => { window.lift(); window.delay = 0 }")
        self.settle(quiet)

    @property
    def text_box(self) -> Locator:
        return self.page.locator('[class*="st-key-ptm-text"] textarea').first

    def type_text(self, text: str) -> None:
        self.text_box.fill(text)
        self.text_box.press("Control+Enter")
        self.settle()

    def click(self, name: str) -> None:
        """Press a button, a tab or one of a row of choices, by the words on it."""
        buttons = self.page.locator("button, label, a")
        buttons.filter(has=self.page.get_by_text(name, exact=True), visible=True).first.click()
        self.settle()

    def visit(self, title: str) -> None:
        """Go to a page by the navigation, opening whichever menu holds it."""
        link = self.page.locator('a[data-testid^="stTopNav"]').get_by_text(title, exact=True)
        for menu in self.page.get_by_test_id("stTopNavSection").filter(visible=True).all():
            if link.filter(visible=True).count():
                break
            self.page.keyboard.press("Escape")
            menu.click()
            self.page.get_by_test_id("stTopNavPopover").first.wait_for()
        link.filter(visible=True).first.click()
        self.settle()

    def open_view(self, title: str) -> None:
        """By its tab, or else from the menu of further views."""
        frame = self.page.locator(".ptm-frame")
        if not (tab := frame.locator(".ptm-tabs").get_by_text(title, exact=True)).count():
            frame.locator(".ptm-further").click()
            tab = frame.locator(".ptm-menu strong").get_by_text(title, exact=True)
        tab.click()
        self.settle()

    def download(self, figure: str, kind: str) -> Path:
        """Save a figure, table or chart from its menu."""
        self.figure(figure).locator(".opener").click()
        with self.page.expect_download() as waiting:
            self.figure(figure).get_by_role("button", name=kind).click()
        return Path(waiting.value.path())

    def choose(self, label: str, option: str) -> None:
        """Pick from a drop-down list."""
        box = self.page.get_by_role("combobox", name=label).first
        box.click()
        box.fill(option)
        self.page.get_by_role("option", name=option, exact=True).click()
        self.settle()

    def figure(self, name: str = "figure") -> Locator:
        return self.page.locator(f'figure[data-figure="{name}"]')

    def row(self, row: int = 0, figure: str = "figure") -> Locator:
        """The chips of one row."""
        return self.figure(figure).locator(f'[data-row="{row}"] .chip')

    def chips(self, figure: str = "figure", row: int = 0) -> list[str]:
        return self.row(row, figure).all_text_contents()

    def notes(self) -> list[str]:
        return self.page.locator(".ptm-note").all_text_contents()

    def address(self) -> dict[str, str]:
        return dict(parse_qsl(urlsplit(self.page.url).query))
