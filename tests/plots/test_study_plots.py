from pytest import approx

import balance
from balance import plots
from tests.plots.reading import by_row, draw, ends, extents, lines, text_faults, texts, words

RATE = "penurie_rate.TAVERN"
NAMED = "Taverne: shortage rate"


def test_a_comparison_leads_with_its_targets(village):
    study = balance.compare(village, village.replace({"WELL.add.eau": 2}), progress=False)
    ax = draw(plots.comparison, study)
    assert (texts(ax, "row")[0], ends(ax)[0]) == (NAMED, -0.5)
    assert [by_row(ax, side)[NAMED] for side in ("before", "after")] == ["50 %", "0 %"]
    assert by_row(ax, "target") == {NAMED: "✓ at most 10 %"}
    assert set(plots.table(plots.comparison, study).index) > set(study.moved.index)
    assert text_faults(ax.figure) == []


def test_an_amount_is_set_against_its_larger_value(village):
    study = balance.compare(village, village.replace({"WELL.add.eau": 1.25}), progress=False)
    ax = draw(plots.comparison, study, rows=100)
    assert ends(ax)[texts(ax, "row").index("eau: produced")] == approx(25 / 125)


def test_a_comparison_of_equals_is_a_sentence(village):
    plain = village.with_scenario({"ticks": 10})
    ax = draw(plots.comparison, balance.compare(plain, plain, progress=False))
    assert "No metric moved" in words(ax)
    assert not ax.collections


def test_a_sweep_marks_where_the_targets_hold(village):
    study = balance.sweep(village, {"WELL.add.eau": [0, 1, 2, 3]}, progress=False)
    ax = draw(plots.sweep, study, RATE)
    assert lines(ax, "mean")[0].tolist() == [[0, 1], [1, 0.5], [2, 0], [3, 0]]
    assert extents(ax, "region")[:, :2].tolist() == [[1.5, 2.5], [2.5, 3.5]]
    assert lines(ax, "target")[0][0, 1] == 0.1
    assert lines(ax, "now")[0][0, 0] == 1
    assert text_faults(ax.figure) == []


def test_a_heat_map_puts_each_value_in_its_cell(village):
    values = {"WELL.add.eau": [1, 2], "TAVERN.sup.eau": [1, 2, 4]}
    ax = draw(plots.sweep, balance.sweep(village, values, progress=False), RATE)
    cells = {t.get_position(): t.get_text() for t in ax.texts if t.get_gid() == "cell"}
    assert [[cells[x + 0.5, y + 0.5] for x in range(3)] for y in range(2)] == [
        ["✓ 0 %", "50 %", "75 %"],
        ["✓ 0 %", "✓ 0 %", "50 %"],
    ]
    assert len(extents(ax, "region")) == 8
    assert text_faults(ax.figure) == []


def test_a_tornado_has_a_bar_for_each_direction(village):
    names = ["LAMP.sup.power", "WELL.add.eau"]
    ax = draw(plots.tornado, balance.sensitivity(village, RATE, parameters=names, progress=False))
    assert texts(ax, "row") == ["Puits: eau made per tick", "Lampe: power used per tick"]
    assert (ends(ax, "down"), ends(ax, "up")) == ([0.5, 0], [-0.5, 0])
    assert text_faults(ax.figure) == []


def test_a_tuning_shows_before_after_and_the_target(village):
    study = balance.tune(village, {RATE: {"max": 0.1}}, {"WELL.count": (1, 3)}, progress=False)
    ax = draw(plots.tuning, study)
    assert (by_row(ax, "before"), by_row(ax, "after")) == ({NAMED: "50 %"}, {NAMED: "0 %"})
    assert extents(ax, "targets")[0, 0] / ends(ax, "baseline")[0] == approx(0.1 / 0.5)
    assert "“Puits: count” 1 → 2" in words(ax)
    assert text_faults(ax.figure) == []


def test_parameters_that_move_together_are_named_at_each_step(village):
    steps = {("WELL.add.eau", "TAVERN.sup.eau"): [(1, 2), (1, 4), (8, 4)]}
    ax = draw(plots.sweep, balance.sweep(village, steps, progress=False), RATE)
    assert lines(ax, "mean")[0].tolist() == [[0, 0.5], [1, 0.75], [2, 0]]
    assert [label.get_text() for label in ax.get_xticklabels()] == ["(1, 2)", "(1, 4)", "(8, 4)"]
    assert lines(ax, "now")[0][0, 0] == 0
