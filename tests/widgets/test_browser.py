"""The panel in a real JupyterLab, started by `balance lab`."""

import re
import shutil
from io import BytesIO
from pathlib import Path
from urllib.parse import quote

import httpx
import pytest
from PIL import Image

import balance
from tests.widgets.browser import (
    FLAGS,
    IS_READY,
    PATIENCE,
    command,
    run_notebook,
    running_lab,
    write_notebook,
)
from tests.widgets.firefox import FIREFOX, running_firefox, until
from tests.widgets.games import NASTY, bundled

playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
expect = playwright.expect
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not on PATH")

CELLS = [
    "import balance\nfrom tests.widgets.games import *\nforget_fonts()",
    "balance.explore(bundled('colony'), 'B_POMPE.count', runs=200)",
    "balance.explore(bundled('chemistry'), 'rules.first_seat_deal', view='seats', runs=200)",
    "balance.explore(village(NASTY), 'chance.breakdown', runs=50)",
    "balance.explore(bundled('outpost'), [], runs=20)",
    "balance.plots.chain(bundled('outpost'));",
]
PANELS = 4
# The source of the picture, once the browser has decoded it. The next one revokes its address.
PICTURE = """async image => {
    const loaded = image.complete && image.naturalWidth > 1;
    return loaded ? fetch(image.src).then(reply => reply.text()).catch(() => "") : "";
}"""


@pytest.fixture(scope="module")
def notebooks(tmp_path_factory):
    (folder := tmp_path_factory.mktemp("lab") / "notebooks").mkdir()
    write_notebook(folder / "01-start.ipynb", *CELLS)
    write_notebook(folder / "small.ipynb", CELLS[0], "balance.explore(village('酒馆'), runs=50)")
    return folder


@pytest.fixture(scope="module")
def lab(notebooks):
    for game in ("colony", "chemistry"):
        bundled(game).simulate(1, progress=False)  # Compiles for the kernel, under no time limit.
    with running_lab(notebooks.parent) as address_and_token:
        yield address_and_token


@pytest.fixture(scope="module")
def page(lab):
    expect.set_options(timeout=PATIENCE * 1000)
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        run_notebook(page, *lab, "01-start.ipynb")
        expect(page.locator(".bal-panel")).to_have_count(PANELS)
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


def colours(png):
    """The commonest first."""
    counts = Image.open(BytesIO(png)).convert("RGB").getcolors(1 << 24)
    return [colour for _, colour in sorted(counts, reverse=True)]


def press(panel, name):
    panel.get_by_role("button", name=name, exact=True).first.click()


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
    press(panel, "Chain")
    press(panel, "Picture")
    settled_picture(panel, lambda picture: "production chain" in picture)
    canvas = panel.locator(".bal-canvas")
    overflows = "canvas => canvas.scrollHeight > canvas.clientHeight + 1"
    assert canvas.evaluate(overflows)
    assert "scroll" in canvas.evaluate("canvas => getComputedStyle(canvas, '::after').content")
    press(panel, "Fit")
    expect(panel.locator(".bal-fitted")).to_be_visible()
    assert not canvas.evaluate(overflows)


def test_a_picture_follows_the_theme_and_orange_stays_orange(page):
    panel = page.locator(".bal-panel").nth(1)
    press(panel, "Cards")
    settled_picture(panel, lambda picture: "Card frequency" in picture)
    assert colours(panel.locator(".bal-canvas").screenshot())[0] == (255, 255, 255)
    page.evaluate("document.body.dataset.jpThemeLight = false")
    dark = colours(panel.locator(".bal-canvas").screenshot())
    assert (17, 17, 17) in dark[:2]
    assert any(red > 220 and 150 < green < 180 and blue < 40 for red, green, blue in dark)
    page.evaluate("document.body.dataset.jpThemeLight = true")


def test_it_fits_a_small_window_with_the_file_browser_open(page):
    panel = page.locator(".bal-panel").first
    expect(page.locator("#filebrowser")).to_be_visible()
    assert panel.bounding_box()["height"] < page.locator(".jp-Notebook").bounding_box()["height"]
    cut = "all => all.filter(it => it.scrollWidth > it.clientWidth).map(it => it.textContent)"
    assert not panel.locator(".bal-tile > div, .bal-action, .bal-plain").evaluate_all(cut)
    press(panel, "Shortages")
    room = panel.locator(".bal-canvas").evaluate("canvas => canvas.clientWidth")
    settled_picture(panel, lambda svg: svg and float(re.search(r"0 0 ([\d.]+)", svg)[1]) <= room)


def test_with_no_chinese_font_names_are_right_with_one_hint_at_most(page):
    assert "天文台" in settled_picture(page.locator(".bal-panel").nth(3))
    expect(page.locator("[data-mime-type='image/svg+xml'] img")).to_have_attribute(
        "src", re.compile(quote("天文台"))
    )
    warnings = page.locator("[data-mime-type='application/vnd.jupyter.stderr']").all_inner_texts()
    assert len(warnings) <= 1 and "".join(warnings).count("Warning") <= 1


def test_a_whole_list_opens_and_keeps_its_search_when_a_slider_moves(page):
    panel = page.locator(".bal-panel").nth(1)
    for name in ("Reachability", "Cl", "Table"):
        press(panel, name)
    expect(panel.locator(".dt-info")).to_contain_text("of 382")
    expect(panel.locator("tbody tr").first).to_contain_text("AgCl")
    panel.locator(".dt-search input").fill("FeCl matter")
    names = panel.locator("tbody td:first-child")
    expect(names).to_have_text(["FeCl2", "FeCl3"])
    press(panel, "Cl")
    expect(panel.locator("tbody tr").first).not_to_contain_text("blocked")
    expect(names).to_have_text(["FeCl2", "FeCl3"])


def test_a_graph_keeps_its_focus_when_a_slider_moves(page):
    panel = page.locator(".bal-panel").first
    press(panel, "Chain")
    press(panel, "Graph")
    panel.locator(".bal-node[aria-label='Pompe à eau']").press("Enter")
    expect(panel.locator(".bal-told")).to_contain_text("copies: 3")
    drag(panel.locator(".bal-slider"), 5 / 9)
    expect(panel.locator(".bal-told")).to_contain_text("copies: 5")
    press(panel, "Undo")
    expect(panel.locator(".bal-changes-caption")).to_have_text("No changes")


def test_three_clicks_lead_from_a_red_tile_to_fixed_files_and_a_report(page, notebooks):
    panel = page.locator(".bal-panel").first
    panel.locator(".bal-missed").first.click()
    press(panel, "Try this fix")
    press(panel, "Save")
    expect(panel.locator(".bal-diff .bal-added").first).to_be_visible()
    (saved,) = (notebooks / "saved").iterdir()
    assert balance.load(saved).simulate(200, progress=False).targets["met"].all()

    panel.get_by_role("button", name="Write a report").dblclick()
    with page.context.expect_page() as opened:
        panel.locator(".bal-notice a").click()
    expect(opened.value.locator("h1")).to_contain_text("colony")
    opened.value.close()
    assert len(list((notebooks / "reports").iterdir())) == 1


def test_changes_come_back_after_a_restart_and_a_double_click_resets_one(page):
    panel = page.locator(".bal-panel").nth(3)
    caption = panel.locator(".bal-changes-caption")
    for count, name in enumerate(["residents", "garden.at", "garden.count"], 1):
        panel.locator(".bal-sidebar > .bal-search input").fill(name)
        panel.locator(f".bal-matches button[title='{name}']:visible").click()
        expect(panel.locator(".bal-slider")).to_have_count(count)
        field = panel.locator(".bal-slider input").first
        field.fill(str(int(field.input_value() or 0) + 1))
        field.press("Enter")
        expect(caption).to_have_text(f"Changes ({count})")

    page.evaluate("window.jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    command(page, "notebook:clear-all-cell-outputs")
    expect(page.locator(".bal-panel")).to_have_count(0)
    page.wait_for_function(IS_READY, arg="01-start.ipynb")
    command(page, "notebook:run-all-cells")
    expect(caption).to_have_text("No changes")
    panel.get_by_role("button", name="Restore 3 changes").click()
    expect(caption).to_have_text("Changes (3)")

    panel.locator(".bal-changes button").first.dblclick(delay=100)
    press(panel, "Pools")  # The kernel answers in order, so both clicks are behind it by then.
    expect(panel.locator(".bal-tabs .bal-marked")).to_have_text("Pools")
    assert caption.inner_text() == "Changes (2)"


@pytest.mark.skipif(FIREFOX is None, reason="Firefox is not on PATH")
def test_the_panel_and_its_report_work_in_firefox_in_both_themes(lab, notebooks, tmp_path):
    address, token = lab
    papers = {"light": (255, 255, 255), "dark": (17, 17, 17)}
    with running_firefox(tmp_path / "profile") as tab:
        tab.open(f"{address}/lab/workspaces/firefox/tree/small.ipynb?token={token}")
        tab.wait_for(f"({IS_READY})('small.ipynb')")
        tab.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
        tab.wait_for("document.querySelector('.bal-status')?.textContent.includes('seed 0')")
        tab.evaluate("document.querySelector('.bal-panel').scrollIntoView()")
        for theme, paper in papers.items():
            chosen = {"theme": f"JupyterLab {theme.capitalize()}"}
            tab.evaluate(f"jupyterapp.commands.execute('apputils:change-theme', {chosen})")
            until(lambda: colours(tab.screenshot(".bal-picture"))[0] == paper, theme)  # noqa: B023
        tab.click(".bal-tabs button", "Chain")
        tab.click(".bal-node", "酒馆")
        tab.wait_for("document.querySelector('.bal-told').textContent.includes('shortage')")
        tab.click(".bal-action", "Write a report")
        report = Path(tab.wait_for("document.querySelector('[data-report]')?.textContent"))

        # A frame takes its theme from the page around it.
        for theme, paper in papers.items():
            around = tmp_path / f"{theme}.html"
            style = f"color-scheme: {theme}; width: 95vw; height: 95vh"
            around.write_text(f'<iframe src="{report.as_uri()}" style="{style}"></iframe>')
            tab.open(around.as_uri())
            until(lambda: colours(tab.screenshot("iframe"))[0] == paper, theme)  # noqa: B023
        tab.open(report.as_uri())
        tab.click(".bal-node", "酒馆")
        tab.wait_for("document.querySelector('.dt-container')?.textContent.includes('酒馆')")


def test_the_lab_asks_for_its_token(lab):
    address, token = lab
    with httpx.Client(base_url=address, timeout=PATIENCE, trust_env=False) as client:
        assert client.get("/api/contents").status_code == 403
        assert client.get(f"/api/contents?token={token}").status_code == 200
