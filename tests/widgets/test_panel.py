"""Sliders, changes, numbers and reports, without a browser."""

import gc
import threading
from html import escape
from types import SimpleNamespace

import ipywidgets
import pandas as pd
import pytest

import balance
from balance import DataError
from balance.captions import Captions
from balance.plots.drawing.frame import FittingFigure
from balance.widgets.scoreboard import scoreboard
from tests.plots.conftest import building, effect
from tests.widgets.games import NASTY, bundled, click, labels, village, widgets_in, words_in_picture


def test_a_slider_changes_the_model_the_numbers_and_the_picture(explore):
    model = village()
    panel = explore(model).wait()
    picture, before = panel.stage.image.value, panel.result.describe("penurie_rate.BAR")
    assert "✗ missed" in panel.live.numbers.value
    assert "baseline" not in words_in_picture(panel)

    panel.sidebar.sliders["WELL.count"].handle.value = 4
    assert panel.changes == {"WELL.count": 4}
    assert panel.model == model.replace({"WELL.count": 4})
    numbers = panel.wait().live.numbers.value
    assert "✓ met" in numbers and f"was {before}" in numbers
    assert panel.result.describe("penurie_rate.BAR") in numbers
    assert panel.stage.image.value != picture
    assert "baseline" in words_in_picture(panel)


@pytest.mark.parametrize(
    ("game", "change"), [("colony", {"B_POMPE.count": 4}), ("chemistry", {"rules.health": 6})]
)
def test_the_refined_numbers_equal_those_of_simulate(explore, game, change):
    panel = explore(bundled(game), runs=1100, seed=3)
    panel.set(change)
    expected = bundled(game).replace(change).simulate(1100, seed=3, progress=False)
    assert expected.estimate.simulation.chunk_runs < 1100 / 2
    pd.testing.assert_frame_equal(panel.result.summary, expected.summary, check_exact=True)
    assert expected.method in panel.live.status.value


def test_changes_are_listed_and_reset_one_by_one_or_all(explore):
    model = village()
    panel = explore(model, ["WELL.count", "BAR.sup.water"]).wait()
    untouched, sidebar = panel.stage.image.value, panel.sidebar
    panel.set({"WELL.count": 3, "BAR.sup.water": 9, "start.water": 7})
    assert sidebar.sliders["BAR.sup.water"].field.value == "9"

    click(sidebar.changes, "2 → 3  Puits: count")
    assert panel.changes == {"BAR.sup.water": 9, "start.water": 7}
    assert sidebar.sliders["WELL.count"].handle.value == 2
    sidebar.sliders["BAR.sup.water"].undo.click()
    assert panel.changes == {"start.water": 7}
    sidebar.reset_all.click()
    assert panel.model is model and not sidebar.changes.items
    assert panel.wait().stage.image.value == untouched


def test_sliding_back_restores_a_range_and_a_value_between_two_steps(explore):
    model = village(start={"water": {"min": 2, "max": 10}})
    panel = explore(model, ["start.water", "chance.breakdown"])
    for slider in panel.sidebar.sliders.values():
        slider.handle.value += 1
    assert panel.changes == {"start.water": 7, "chance.breakdown": 0.013}
    for slider in panel.sidebar.sliders.values():
        slider.handle.value -= 1
    assert panel.model is model


def test_a_parameter_that_follows_another_shows_the_value_in_force(explore):
    panel = explore(bundled("chemistry"), "rules.first_seat_deal", view="bench")
    slider = panel.sidebar.sliders["rules.first_seat_deal"]
    panel.set("rules.hand_size", 10)
    assert slider.field.value == "10"
    slider.handle.value = 8
    assert panel.model.rules.deals[0] == 8


@pytest.mark.parametrize(("typed", "value"), [("500", 500), ("1 200", 1200), ("2,5", 2.5)])
def test_typing_sets_the_value_and_stretches_the_span(explore, typed, value):
    panel = explore(village(), "WELL.add.water")
    slider = panel.sidebar.sliders["WELL.add.water"]
    top = slider.handle.max
    slider.field.value = typed
    assert panel.changes == {"WELL.add.water": value}
    assert slider.handle.max > value and slider.handle.value == round(value)
    slider.field.value = ""
    assert not panel.changes and slider.handle.max == top


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("many", "should be a number"),
        ("nan", "should be a number"),
        ("-1", "should be from 0"),
        ("2.5", "whole number"),
        ("1,000", "Write 1000 or 1.000"),
    ],
)
def test_a_refused_value_is_explained_and_changes_nothing(explore, typed, said):
    panel = explore(village(), "WELL.count")
    field = panel.sidebar.sliders["WELL.count"].field
    field.value = typed
    assert said in panel.notice.body.value
    assert field.value == "2" and not panel.changes
    field.value = "3"
    assert not panel.notice.body.value and panel.changes == {"WELL.count": 3}


def test_an_unset_parameter_can_be_set_and_unset(explore):
    panel = explore(village(), "residents")
    slider = panel.sidebar.sliders["residents"]
    assert slider.field.value == ""
    slider.field.value = "0"
    assert labels(panel.sidebar.changes) == ["unset → 0  Residents"]
    slider.undo.click()
    assert slider.field.value == "" and not panel.changes


def test_searching_pins_and_unpinning_keeps_the_change(explore):
    panel = explore(village(), [])
    search = panel.sidebar.search
    search.field.value = "USED fraiche"
    assert labels(search.matches) == ["Taverne fraîche: water used per tick"]
    search.matches.children[0].click()
    slider = panel.sidebar.sliders["BAR.sup.water"]
    assert search.field.value == ""
    slider.handle.value = 9
    slider.unpin.click()
    assert not panel.sidebar.sliders and slider.handle.comm is None
    panel.pin("BAR.sup.water")
    assert panel.sidebar.sliders["BAR.sup.water"].handle.value == 9


@pytest.mark.parametrize(
    ("mistake", "said"),
    [
        (lambda explore: explore(village()).set("WEL.count", 1), "WELL.count"),
        (lambda explore: explore(village()).set("WELL.count"), "should be a number"),
        (lambda explore: explore(village()).show("chian"), "chain"),
        (lambda explore: explore(village(), "WEL.count"), "WELL.count"),
        (lambda explore: explore(village(), metrics="fil.water"), "fill.water"),
        (lambda explore: explore(village(targets={"penurie_rate.BAT": {"max": 0.1}})), "BAR"),
        (lambda explore: explore(village(), runs=0), "runs"),
        (lambda explore: explore(village(), bots="greedy"), "no option"),
        (lambda explore: explore("colony"), "must be a model"),
        (lambda explore: balance.widgets.card_frequency(village()), "for a card game"),
    ],
)
def test_a_mistake_in_code_is_raised(explore, mistake, said):
    with pytest.raises(DataError, match=said):
        mistake(explore)


def test_without_targets_the_main_rates_and_the_assumptions_are_shown(explore):
    panel = explore(village(targets={}, ticks=None), metrics="fill.water").wait()
    for metric in ("dry_rate.water", "penurie_rate.BAR", "fill.water"):
        assert f"{metric}&#10;{panel.result.describe(metric)}" in panel.live.numbers.value
    assert panel.result.assumptions
    assert panel.live.assumptions.value.count("<li>") == len(panel.result.assumptions)


def test_without_targets_tiles_and_sliders_go_to_the_worst_trouble(explore):
    buildings = [building(f"A{n}", f"A{n}", effect("add", f"k{n}", 1, True)) for n in range(9)]
    buildings += [
        building("Y", "Y", effect("add", "ore", 1, True)),
        building("Z", "Z", effect("sup", "ore", 4, True)),
    ]
    panel = explore(balance.load_economy(buildings, {"ticks": 20})).wait()
    assert next(iter(panel.sidebar.sliders)) == "Y.count" and len(panel.sidebar.sliders) == 6
    assert panel.live.numbers.value.count("bal-tile ") == 2
    assert "penurie_rate.Z" in panel.live.numbers.value

    calm = explore(balance.load_economy(buildings[:1], {"ticks": 20})).wait()
    assert "produced.k0" in calm.live.numbers.value


def test_a_card_game_opens_with_rules_and_counts(explore):
    pinned = list(explore(bundled("chemistry"), view="bench").sidebar.sliders)
    assert [name.startswith("rules.") for name in pinned] == [True] * 4 + [False] * 2
    assert all(name.endswith(".count") for name in pinned[4:])


def test_a_tile_gives_the_id_beside_the_name(explore):
    assert ">BAR<" in explore(village("酒馆")).live.numbers.value
    assert ">BAR<" not in explore(village("Bar")).live.numbers.value
    assert scoreboard(["dry_rate.iron ore"], Captions()).count(">iron ore<") == 1


def test_running_a_cell_again_closes_the_panels_of_its_earlier_run(explore, monkeypatch):
    def run(cell, number, panels=1):
        request = {"metadata": {"cellId": cell}, "header": {"msg_id": number}}
        shell = SimpleNamespace(parent_header=request)
        monkeypatch.setattr("balance.widgets.opening.get_ipython", lambda: shell)
        return [explore(village(), []) for _ in range(panels)]

    first, elsewhere = run("a", 1, panels=2), run("b", 2)
    assert all(panel.comm for panel in first)
    second = run("a", 3)
    assert [bool(panel.comm) for panel in first + elsewhere + second] == [False, False, True, True]


def test_names_stay_text(explore):
    panel = explore(village(NASTY), "BAR.count", view="problems").wait()
    pages = [widget.value for widget in widgets_in(panel) if isinstance(widget, ipywidgets.HTML)]
    assert sum(escape("<img src=x") in page for page in pages) >= 3
    assert not any("<img" in page for page in pages)
    described = (each for each in widgets_in(panel) if not isinstance(each, ipywidgets.Button))
    assert not any("$" in getattr(widget, "description", "") for widget in described)
    panel.show("penurie")
    assert "_<img" in words_in_picture(panel.wait())


def test_a_closed_panel_leaves_no_widget_figure_or_thread():
    def census():
        gc.collect()
        figures = sum(type(thing) is FittingFigure for thing in gc.get_objects())
        return set(widgets), figures

    widgets = ipywidgets.widgets.widget._instances
    before, threads = census(), set(threading.enumerate())
    panel = balance.widgets.card_frequency(bundled("chemistry"), runs=50).wait()
    panel.set("rules.health", 6)
    count = len(widgets)
    for health in (7, 8):
        panel.pin("rules.draw")
        panel.set("rules.health", health)
        panel.unpin("rules.draw")
    assert len(widgets) == count
    panel.close()
    assert census() == before
    for thread in set(threading.enumerate()) - threads:
        thread.join(30)
        assert not thread.is_alive()
    assert panel.result.model.rules.health == 8


def test_reports_never_replace_a_file(explore, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    panel = explore(village())
    first = panel.report()
    written = first.read_bytes()
    panel.set("WELL.count", 4)
    panel.jobs.report.click()
    panel.wait()
    (second,) = set((tmp_path / "reports").iterdir()) - {first.resolve()}
    assert second.name in panel.notice.body.value
    assert "WELL.count" in second.read_text(encoding="utf-8")
    with pytest.raises(DataError, match="already exists"):
        panel.report(first)
    assert first.read_bytes() == written
    assert panel.report(first, overwrite=True).read_bytes() != written


def test_a_report_that_cannot_be_written_is_explained(explore, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "reports").write_text("a file where the folder should be")
    panel = explore(village())
    panel.jobs.report.click()
    assert "“Write a report” failed" in panel.wait().notice.body.value
