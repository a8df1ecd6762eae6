"""The background thread: order, giving way, and errors."""

from threading import Event

import nbformat
import pytest
from nbclient import NotebookClient

from balance import plots
from balance.economy.model import Economy
from balance.economy.result import EconomyResult
from balance.plots.economy import levels
from balance.process import stop_if_abandoned
from balance.widgets.views import content
from tests.widgets.browser import PATIENCE, private_environment, write_notebook
from tests.widgets.games import bundled, village, words_in_picture


class Gate:
    """Holds whoever passes until it is opened."""

    def __init__(self):
        self.reached, self.opened = Event(), Event()

    def hold(self):
        self.reached.set()
        assert self.opened.wait(PATIENCE)


def wells(model):
    return model.parameters["WELL.count"]


def before_playing(monkeypatch, action):
    prepare = Economy.prepare

    def spied(model, **options):
        action(wells(model))
        return prepare(model, **options)

    monkeypatch.setattr(Economy, "prepare", spied)


def history(widget):
    values = []
    widget.observe(lambda change: values.append(change.new), "value")
    return values


def test_changes_made_during_a_slow_run_are_merged_and_the_last_one_stays(explore, monkeypatch):
    panel, gate, played = explore(village()).wait(), Gate(), []
    before_playing(monkeypatch, lambda count: (played.append(count), count == 1 and gate.hold()))
    pictures = history(panel.stage.image)
    panel.set("WELL.count", 1)
    assert gate.reached.wait(PATIENCE)
    for count in (3, 4, 5):
        panel.set("WELL.count", count)
    assert wells(panel.model) == 5
    with pytest.raises(TimeoutError):
        panel.wait(0.05)
    gate.opened.set()
    panel.wait()
    assert played == [1, 5]

    fresh = explore(village())
    fresh.set("WELL.count", 5)
    assert pictures[-1] == fresh.wait().stage.image.value != pictures[0]
    assert panel.live.numbers.value == fresh.live.numbers.value
    assert "bal-stale" not in panel.live.numbers._dom_classes


def test_a_slow_view_never_covers_a_newer_picture_or_holds_it_up(explore, monkeypatch):
    panel, gate, drawn = explore(village()).wait(), Gate(), Event()
    monkeypatch.setattr(EconomyResult, "_diagnose", lambda _: gate.hold() or [])
    panel.show("problems")
    assert gate.reached.wait(PATIENCE)
    panel.stage.image.observe(lambda _: drawn.set(), "value")
    panel.show("pools")
    assert drawn.wait(PATIENCE)
    gate.opened.set()
    assert panel.wait().stage.page.value == ""


def test_a_slow_view_is_dropped_when_a_slider_moves(explore, monkeypatch):
    panel, gate, finished = explore(village()).wait(), Gate(), []

    def slow(result):
        gate.hold()
        stop_if_abandoned()
        finished.append(wells(result.model))
        return []

    monkeypatch.setattr(EconomyResult, "_diagnose", slow)
    panel.show("problems")
    assert gate.reached.wait(PATIENCE)
    panel.set("WELL.count", 4)
    gate.opened.set()
    assert "No problem found" in panel.wait().stage.page.value and finished == [4]


def test_a_quick_estimate_comes_first_and_refining_gives_way(explore):
    panel, refining = explore(bundled("colony"), runs=10**8), Event()
    panel.live.status.observe(lambda change: "Refining" in change.new and refining.set(), "value")
    panel.set("B_POMPE.count", 4)
    assert refining.wait(PATIENCE)
    assert "Taverne" in words_in_picture(panel)
    panel.close()


def test_only_the_open_view_is_drawn_and_nothing_is_played_for_another(explore, monkeypatch):
    panel, drawn, played = explore(village()).wait(), [], []
    picture = plots.picture
    monkeypatch.setattr(
        content, "picture", lambda plot, *a, **k: drawn.append(plot) or picture(plot, *a, **k)
    )
    before_playing(monkeypatch, played.append)
    panel.show("states")
    panel.wait()
    assert (drawn, played) == ([plots.state_shares], [])


def test_an_error_in_play_is_shown_and_the_panel_recovers(explore, monkeypatch):
    panel = explore(village()).wait()
    before_playing(monkeypatch, lambda count: 1 / (int(count) - 3))
    panel.set("WELL.count", 3)
    assert "ZeroDivisionError" in panel.wait().stage.page.value
    assert "missed" not in panel.live.numbers.value
    with pytest.raises(ZeroDivisionError):
        _ = panel.result
    panel.set("WELL.count", 4)
    assert wells(panel.result.model) == 4
    assert panel.stage.page.value == "" and "✓ met" in panel.live.numbers.value


def test_an_error_in_a_view_leaves_the_numbers_and_the_other_views(explore, monkeypatch):
    monkeypatch.setattr(levels, "Strips", lambda *_: {}["<b>"])
    panel = explore(village(), view="pool_levels").wait()
    assert "KeyError" in panel.stage.page.value and "&lt;b&gt;" in panel.stage.page.value
    assert "✗ missed" in panel.live.numbers.value
    panel.show("penurie")
    assert panel.wait().stage.page.value == ""


def test_a_notebook_run_without_a_browser_ends_and_keeps_other_cells_clean(tmp_path):
    write_notebook(
        tmp_path / "headless.ipynb",
        "import balance, sys, threading\nfrom tests.widgets.games import village\n"
        "village().simulate(1)  # Compiles, if need be.",
        "reached, said = threading.Event(), threading.Event()\n"
        "def noisy(*_, **__):\n"
        "    reached.wait()\n"
        "    print('a warning', file=sys.stderr, flush=True)\n"
        "    said.set()\n"
        "balance.plots.economy.levels.Strips = noisy\n"
        "balance.explore(village(), view='pool_levels', runs=10**8)",
        "reached.set(); said.wait(); print('mine')",
        "from balance.montecarlo import progress\n"
        "progress._DELAY_SECONDS = 0\n"
        "with progress.progress_bar(True, 2, 'Playing', 'runs') as advance:\n"
        "    advance(2)",
    )
    notebook = nbformat.read(tmp_path / "headless.ipynb", 4)
    limits = dict.fromkeys(("timeout", "startup_timeout", "iopub_timeout"), PATIENCE)
    NotebookClient(notebook, **limits).execute(env=private_environment(tmp_path))
    (shown,), (printed,), (bar,) = (cell.outputs for cell in notebook.cells[1:])
    assert "application/vnd.jupyter.widget-view+json" in shown.data
    assert printed.text == "mine\n"
    assert bar.data == {"text/plain": ""}  # A widget would be an error after a reload.
