import numpy as np
import pytest
from scipy import stats

from balance.montecarlo.narrowed import Narrowed, chosen_metrics
from balance.montecarlo.paired import PairedSimulation, differences, holm, sides
from balance.montecarlo.runner import play
from tests.studies.toy import Formulas, Luck


def power(values, luck):
    return {"y": luck("y") ** values["power"]}


def test_a_plain_mean_gets_the_paired_t_test():
    pair = PairedSimulation(Formulas(power, {"power": 1}), Formulas(power, {"power": 2}, False, 7))
    row = differences(play(pair, 40, seed=2)).loc["y"]
    draws = Luck(2, 0, 40)("y")
    expected = stats.ttest_rel(draws**2, draws)
    assert [row["low"], row["high"]] == pytest.approx(expected.confidence_interval())
    assert row["p_value"] == pytest.approx(max(expected.pvalue, 2.0**-39))


def test_each_side_is_what_it_would_be_alone():
    simulations = [Formulas(power, {"power": each}) for each in (1, 3)]
    paired = sides(play(PairedSimulation(*simulations), 1200))
    for side, simulation in zip(paired, simulations, strict=True):
        assert side.summary.equals(play(simulation, 1200).summary)


def test_a_side_without_chance_is_exact_and_played_once():
    played = []

    def constant(values, luck):
        played.append(luck.count)
        return {"y": 0.3}

    exact, random = Formulas(constant, {}, deterministic=True), Formulas(power, {"power": 1})
    played.clear()
    estimate = play(PairedSimulation(exact, random), 2000, workers=1)
    row = differences(estimate).loc["y"]
    assert played == [1]
    assert row["significant"] and row["low"] < 0.2 < row["high"]
    assert sides(estimate)[0].summary.loc["y"].tolist() == pytest.approx([0.3] * 3)


@pytest.mark.parametrize(("differing", "significant"), [(1, False), (5, False), (8, True)])
def test_a_difference_in_a_handful_of_runs_is_not_significant(differing, significant):
    def first_runs(values, luck):
        return {"rate": np.arange(luck.first, luck.first + luck.count) < values["runs"]}

    pair = PairedSimulation(*(Formulas(first_runs, {"runs": runs}) for runs in (0, differing)))
    row = differences(play(pair, 1000)).loc["rate"]
    assert row["significant"] == significant == (row["low"] > 0)


def test_holm_steps_down_and_skips_what_was_not_tested():
    p_values = np.array([0.03, np.nan, 0.012, 0.016, 0.04])
    assert holm(p_values).tolist() == [False, False, True, True, False]


def test_a_remembered_simulation_is_played_once():
    played = []

    def counting(values, luck):
        played.append(luck.first)
        return {"x": 1, "y": luck("y")}

    simulation = Formulas(counting, {})
    narrowed = Narrowed(simulation, chosen_metrics(["y"], simulation.metrics), remember=True)
    played.clear()
    first, again = (play(narrowed, 1000, workers=1).summary for _ in range(2))
    assert played == [0, 500]
    assert first.equals(again) and list(first.index) == ["y"]
