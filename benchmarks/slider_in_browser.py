"""From an arrow key on a slider to the loaded picture, in a real JupyterLab in Chromium."""

import shutil
import tempfile
from pathlib import Path
from statistics import median

from playwright.sync_api import expect, sync_playwright

from benchmarks.slider import CASES
from benchmarks.timing import row
from tests.widgets.browser import FLAGS, run_notebook, running_lab, write_notebook

VIEWS = [
    ("colony", "penurie_rates"),
    ("colony", "pool_saturation"),
    ("outpost", "state_timeline"),
    ("chemistry", "card_frequency"),
    ("chemistry", "reaction_reachability"),
]
MOVES = 10
REST_MILLISECONDS = 1200
_START_CLOCK = """panel => {
    const next = (target, event) => new Promise(resolve => target.addEventListener(
        event, () => resolve(performance.now()), {once: true, capture: true}));
    const ends = [next(panel, "keydown"), next(panel.querySelector(".bal-picture"), "load")];
    window.delay = Promise.all(ends).then(([pressed, loaded]) => loaded - pressed);
}"""


def delays(panel) -> list[float]:
    panel.locator(".noUi-handle").focus()
    panel.scroll_into_view_if_needed()
    found = []
    for move in range(MOVES):
        panel.page.wait_for_timeout(REST_MILLISECONDS)
        panel.evaluate(_START_CLOCK)
        panel.page.keyboard.press("ArrowLeft" if move % 2 else "ArrowRight")
        found.append(panel.page.evaluate("window.delay"))
    return found


def main() -> None:
    chromium = shutil.which("chromium")
    if chromium is None:
        print("Skipped: Chromium is not on PATH.")
        return
    cells = [
        f"balance.explore(balance.load(balance.example({game!r})), {CASES[game][0]!r}, "
        f"view={view!r}).wait()"
        for game, view in VIEWS
    ]
    with tempfile.TemporaryDirectory() as name, sync_playwright() as driver:
        (notebooks := Path(name, "notebooks")).mkdir()
        write_notebook(notebooks / "01-start.ipynb", "import balance", *cells)
        with running_lab(Path(name)) as lab:
            browser = driver.chromium.launch(executable_path=chromium, args=FLAGS)
            page = browser.new_page(viewport={"width": 1440, "height": 1000})
            run_notebook(page, *lab, "01-start.ipynb")
            expect(page.locator(".bal-panel")).to_have_count(len(cells), timeout=120_000)
            for (game, view), panel in zip(VIEWS, page.locator(".bal-panel").all(), strict=True):
                found = delays(panel)
                row(
                    f"{game}: {view}", f"{median(found):.0f} ms, at most {max(found):.0f}", "200 ms"
                )
            browser.close()
