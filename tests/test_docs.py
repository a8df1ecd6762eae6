"""The manual's examples run, its links lead somewhere, and it names all that is public."""

import re
from pathlib import Path

import pytest

import balance
from balance.economy.diagnosis.causes import Cause
from docs import examples

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def text_of(page):
    return page.read_text(encoding="utf-8")


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", text_of(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def left_out_of(page, names):
    words = set(re.findall(r"\w+", text_of(ROOT / "docs" / page)))
    return sorted(set(names) - words)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```python" in text_of(page)], ids=lambda page: page.name
)
def test_examples_give_the_answers_shown(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert examples.run(page) == text_of(page), "run `python docs/examples.py`, and read the diff"


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text_of(page)):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors_of(target)


def test_the_readme_lists_every_page():
    readme = text_of(PAGES[0])
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_every_public_name_is_listed():
    assert left_out_of("api.md", balance.__all__) == []
    assert left_out_of("plots.md", balance.plots.__all__) == []


@pytest.mark.parametrize("game", ["outpost", "harbour", "chemistry"])
def test_every_metric_is_defined(game):
    metrics = balance.load(balance.example(game)).simulate(runs=8).summary.index
    assert left_out_of("measures.md", {metric.split(".")[0] for metric in metrics}) == []


def test_every_cause_is_explained():
    page = text_of(ROOT / "docs" / "economy-analysis.md")
    assert [cause for cause in Cause if f"`{cause.value}`" not in page] == []
