"""What `tune` prefers to change in real games, and what it refuses to."""

from pathlib import Path

import pytest

import balance
from tests.economy.sketch import building, economy
from tests.economy.strategy.games import GOAL, small_game

FAULTS = Path(__file__).parents[1] / "cases" / "faults"
FED = {"penurie_rate.HOUSE": {"max": 0.02}}


def village(farms=2, **scenario):
    farm, house = building("FARM", add={"food": 4}), building("HOUSE", sup={"food": 3})
    build = [{"id": "FARM", "count": farms}, {"id": "HOUSE", "count": 3}]
    return economy(farm, house, build=build, **scenario)


def test_a_famine_gets_more_fields_and_not_smaller_meals():
    tuning = balance.tune(balance.load(FAULTS / "overshoot"))
    assert tuning.changes == {"field.count": 25}
    assert tuning.verdict.endswith("16 → 25: a change to what stands in the scenario.")


@pytest.mark.parametrize(
    ("limits", "changed", "kind"),
    [
        ({}, "FARM.count", "what stands in the scenario"),
        ({"ok_turns.FARM": {"max": 200}}, "FARM.add.food", "supply and prices"),
        ({"produced.food": {"max": 800}}, "HOUSE.count", "what is consumed"),
    ],
)
def test_each_kind_of_change_waits_until_the_milder_ones_fail(limits, changed, kind):
    tuning = balance.tune(village(ticks=100, targets=limits), FED)
    assert tuning.met and kind in tuning.verdict
    assert tuning.change_table["kind"].to_dict() == {changed: kind}


def test_two_more_buildings_come_before_one_smaller_meal():
    game = economy(
        building("FIELD", add={"grain": 2}),
        building("MILL", sup={"grain": 2}, add={"food": 2}),
        building("HOUSE", sup={"food": 4}),
    )
    assert balance.tune(game, FED).changes == {"FIELD.count": 2, "MILL.count": 2}


def test_what_the_user_lets_vary_is_equally_welcome():
    tuning = balance.tune(village(), FED, vary={"FARM.count": None, "HOUSE.sup.food": (0.5, 3)})
    assert list(tuning.changes) == ["HOUSE.sup.food"]
    assert tuning.verdict.endswith("a change to what is consumed.")


def test_a_change_that_adds_an_audit_error_is_rejected():
    game = economy(
        building("TAP", add={"beer": 10}),
        building("BAR", sup={"beer": 5}),
        capacity={"beer": 20},
    )
    tuning = balance.tune(game, {"capacity.beer": {"max": 3}}, vary=["capacity.beer"])
    assert not tuning.met and not tuning.model.errors
    assert any("adds an error" in line for line in tuning.details)


def test_a_target_that_rare_luck_leaves_open_is_never_plainly_met():
    game = balance.load(FAULTS / "rare-windfall")
    tunings = [balance.tune(game, seed=seed, runs=50, budget=5) for seed in range(6)]
    met = [tuning for tuning in tunings if tuning.met]
    assert met
    for tuning in met:
        assert not tuning.sure and "within noise" in tuning.verdict
        assert any("rare luck" in line for line in tuning.details)


@pytest.mark.parametrize("factor", [0.7, 1.4])
def test_the_pace_is_tuned_by_prices_and_outputs_while_the_bot_plans_again(factor):
    town = small_game(3).economy(player={"bot": "greedy"})
    metric = f"reached_tick.{GOAL}"
    wanted = factor * town.simulate(1).summary.at[metric, "mean"]
    tuning = balance.tune(town, {metric: {"min": 0.92 * wanted, "max": 1.08 * wanted}})
    assert tuning.met and tuning.table.at[f"reached_rate.{GOAL}", "mean"] == 1
    assert set(tuning.change_table["kind"]) == {"supply and prices"}
