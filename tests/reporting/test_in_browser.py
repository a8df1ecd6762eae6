import shutil

import pytest

import balance

sync_api = pytest.importorskip("playwright.sync_api")
expect = sync_api.expect

MARKUP = "</script><img src=x onerror=document.title='ran'>"


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    """Hut n has its ore in n ticks of 30. The name of the first is markup."""
    rows = []
    for n in range(1, 29):
        name = MARKUP if n == 1 else f"Hut {n}"
        rows += [
            {"building": f"pit{n}", "operation": "add", "key": f"ore{n}", "amount": n},
            {
                "building": f"hut{n}",
                "operation": "sup",
                "key": f"ore{n}",
                "amount": 30,
                "name": name,
            },
        ]
    file = tmp_path_factory.mktemp("report") / "report.html"
    economy = balance.load_economy(rows, {"ticks": 30})
    return balance.report(economy, file, quick=True, progress=False).as_uri()


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on the PATH")
    with sync_api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser
        browser.close()


@pytest.fixture
def visit(browser, address):
    complaints = []
    expect.set_options(timeout=60_000)

    def visit(**options):
        page = browser.new_page(**options)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on("request", lambda request: request.url == address or complaints.append(request.url))
        page.goto(address)
        return page

    yield visit
    assert complaints == []


def whole_table(page):
    table = page.locator("details", has_text="Every building (56)")
    table.locator("summary").click()
    return table, table.locator("tbody td:first-child")


def test_a_whole_table_sorts_by_its_numbers_and_searches(visit):
    page = visit()
    table, names = whole_table(page)
    expect(names).to_have_count(25)
    expect(names.first).to_have_text(MARKUP)
    table.get_by_placeholder("Search").fill("Hut")
    table.locator("th", has_text="shortage").first.click()
    # As text, 10 % would come before 6.7 %.
    expect(names.first).to_have_text("Hut 28")
    expect(names.nth(1)).to_have_text("Hut 27")
    table.get_by_placeholder("Search").fill("ore17")
    expect(names).to_have_text(["Hut 17"])
    assert page.title() != "ran"


def test_a_graph_focuses_tells_its_numbers_and_moves(visit):
    page = visit(color_scheme="dark")
    graph = page.locator("[data-plot=chain]")
    graph.get_by_role("button", name="onerror").hover()
    expect(graph.locator(".bal-tip")).to_contain_text(f"{MARKUP}copies: 1")
    expect(graph.locator(".bal-tip")).to_contain_text("shortage: 96.7 %")
    graph.get_by_role("button", name="Whole graph").click()
    expect(graph.locator("[data-node]")).to_have_count(84)
    graph.get_by_role("button", name="Hut 2", exact=True).click()
    assert graph.locator("[data-node]").all_text_contents() == ["Hut 2✗ 93 %", "ore2", "pit2"]

    node = graph.get_by_role("button", name="pit2")
    before = node.bounding_box()
    node.hover()
    page.mouse.down()
    page.mouse.move(before["x"] + before["width"] / 2 + 50, before["y"])
    page.mouse.up()
    assert node.bounding_box()["x"] == pytest.approx(before["x"] + 50, abs=3)
    graph.get_by_title("Zoom in").click()
    assert node.bounding_box()["width"] > 1.3 * before["width"]
    assert page.title() != "ran"


def test_it_is_whole_without_script_and_fits_a_phone(visit):
    page = visit(java_script_enabled=False, viewport={"width": 375, "height": 700})
    _, names = whole_table(page)
    expect(names).to_have_count(56)
    expect(page.locator("[data-plot=chain] .bal-still svg")).to_be_visible()
    assert page.locator("[data-plot=penurie_rates] svg:visible").bounding_box()["width"] < 375
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    names.first.evaluate("cell => cell.closest('.bal-scroll').scrollBy(300, 0)")
    assert names.first.bounding_box()["x"] > 0
