"""The panel in a real JupyterLab, started by `balance lab`."""

import shutil
from io import BytesIO

import httpx
import pytest
from PIL import Image

from tests.widgets.browser import FLAGS, PATIENCE, run_notebook, running_lab, write_notebook
from tests.widgets.games import NASTY, bundled

playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
expect = playwright.expect
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not on PATH")

CELLS = [
    "import balance\nfrom tests.widgets.games import *",
    "balance.explore(bundled('colony'), 'B_POMPE.count', runs=300)",
    "balance.explore(bundled('chemistry'), 'rules.first_seat_deal', view='seats', runs=300)",
    "balance.explore(village(NASTY), 'chance.breakdown', runs=50)",
]
# The source of the picture, once the browser has decoded it. The next one revokes its address.
PICTURE = """async image => {
    const loaded = image.complete && image.naturalWidth > 1;
    return loaded ? fetch(image.src).then(reply => reply.text()).catch(() => "") : "";
}"""


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    for game in ("colony", "chemistry"):
        bundled(game).simulate(1, progress=False)  # Compiles for the kernel, under no time limit.
    folder = tmp_path_factory.mktemp("lab")
    (folder / "notebooks").mkdir()
    write_notebook(folder / "notebooks" / "01-start.ipynb", *CELLS)
    with running_lab(folder) as address_and_token:
        yield address_and_token


@pytest.fixture(scope="module")
def page(lab):
    expect.set_options(timeout=PATIENCE * 1000)
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        page = browser.new_page(viewport={"width": 1440, "height": 1000})
        run_notebook(page, *lab, "01-start.ipynb")
        expect(page.locator(".bal-panel")).to_have_count(len(CELLS) - 1)
        # Until then the notebook may still scroll, and take a slider from under the mouse.
        for panel in page.locator(".bal-panel").all():
            settled_picture(panel)
        yield page
        browser.close()


def settled_picture(panel, test=bool):
    expect(panel.locator(".bal-status")).to_contain_text("seed 0")
    expect(panel.locator(".bal-busy, .bal-stale")).to_have_count(0)
    for _ in range(PATIENCE * 10):
        if test(picture := panel.locator(".bal-picture").evaluate(PICTURE)):
            return picture
        panel.page.wait_for_timeout(100)
    raise AssertionError("the picture never came")


def drag(slider, share):
    handle = slider.locator(".noUi-handle")
    handle.hover()
    track, mouse = slider.locator(".noUi-base").bounding_box(), slider.page.mouse
    mouse.down()
    mouse.move(track["x"] + share * track["width"], track["y"], steps=3)
    mouse.up()


@pytest.mark.parametrize(("position", "share", "change"), [(0, 5 / 9, "3 → 5"), (1, 0.5, "8 → 4")])
def test_a_dragged_slider_changes_the_picture_and_the_numbers(page, position, share, change):
    panel = page.locator(".bal-panel").nth(position)
    before, height = settled_picture(panel), panel.bounding_box()["height"]
    tile = panel.locator(".bal-tile").first
    number = tile.locator(".bal-value").inner_text()

    drag(panel.locator(".bal-slider"), share)
    expect(panel.locator(".bal-changes")).to_contain_text(change)
    expect(tile).to_contain_text(f"was {number}")
    expect(tile.locator(".bal-value")).not_to_have_text(number)
    assert "baseline" in settled_picture(panel, lambda picture: picture not in ("", before))
    assert panel.bounding_box()["height"] == height

    panel.get_by_text("Reset all").click()
    expect(tile.locator(".bal-value")).to_have_text(number)


def test_searching_and_typing_work_and_names_stay_text(page):
    panel = page.locator(".bal-panel").nth(2)
    settled_picture(panel)
    panel.locator(".bal-sidebar .bal-search input").fill("onerror used")
    matches = panel.locator(".bal-sidebar .bal-matches button:visible")
    expect(matches).to_have_text([f"{NASTY}: water used per tick"])
    matches.click()
    expect(panel.locator(".bal-slider")).to_have_count(2)
    field = panel.locator(".bal-slider input").first
    field.fill("90")
    field.press("Enter")

    # The other slider lies between two steps, and must not have been rounded into a change.
    expect(panel.locator(".bal-changes button:visible")).to_contain_text(["14 → 90"])
    expect(panel.locator(".bal-changes-caption")).to_have_text("Changes (1)")
    expect(panel.locator(".bal-tile b")).to_have_text(NASTY)
    assert panel.locator("mjx-container, img[src=x]").count() == 0


def test_a_tall_picture_says_that_it_scrolls_and_can_be_fitted(page):
    panel = page.locator(".bal-panel").first
    panel.get_by_role("button", name="Chain", exact=True).click()
    panel.get_by_role("button", name="Picture", exact=True).click()
    settled_picture(panel, lambda picture: "production chain" in picture)
    canvas = panel.locator(".bal-canvas")
    overflows = "canvas => canvas.scrollHeight > canvas.clientHeight + 1"
    assert canvas.evaluate(overflows)
    assert "scroll" in canvas.evaluate("canvas => getComputedStyle(canvas, '::after').content")
    panel.get_by_role("button", name="Fit", exact=True).click()
    expect(panel.locator(".bal-fitted")).to_be_visible()
    assert not canvas.evaluate(overflows)


def test_a_picture_follows_the_theme_and_orange_stays_orange(page):
    def colours():
        shot = Image.open(BytesIO(panel.locator(".bal-picture").screenshot())).convert("RGB")
        return [colour for _, colour in sorted(shot.getcolors(1 << 24), reverse=True)]

    panel = page.locator(".bal-panel").nth(1)
    panel.get_by_role("button", name="Cards", exact=True).click()
    settled_picture(panel, lambda picture: "Card frequency" in picture)
    assert colours()[0] == (255, 255, 255)
    page.evaluate("document.body.dataset.jpThemeLight = false")
    dark = colours()
    assert (17, 17, 17) in dark[:2]
    assert any(red > 220 and 150 < green < 180 and blue < 40 for red, green, blue in dark)


def test_the_lab_asks_for_its_token(lab):
    address, token = lab
    with httpx.Client(base_url=address, timeout=PATIENCE, trust_env=False) as client:
        assert client.get("/api/contents").status_code == 403
        assert client.get(f"/api/contents?token={token}").status_code == 200
