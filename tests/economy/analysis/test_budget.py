import math

import pytest

from tests.economy.analysis.sketch import building, economy

MINE = building("MINE", add={"ore": 10}, upgrade_target="DEEP")
DEEP = building("DEEP", add={"ore": 100})
FORGE = building("FORGE", sup={"ore": 8, "coal": 1})


def test_counts_efficiency_and_environment_scale_supply_but_not_demand():
    mines = {"id": "MINE", "count": {"min": 1, "max": 3}, "efficiency": 1.5, "environment": [1, 0]}
    forges = {"id": "FORGE", "count": 3, "efficiency": 2}
    table = economy(MINE, DEEP, FORGE, build=[mines, forges], start={"ore": 90}).budget()
    assert list(table.loc["ore", ["supply", "demand", "net", "ticks_to_empty"]]) == [15, 24, -9, 10]


def test_supplied_keys_and_surpluses_never_empty():
    table = economy(MINE, DEEP, FORGE).budget()
    assert table.loc["coal", "net"] == -1
    assert table.loc["coal", "supplied"]
    assert list(table["ticks_to_empty"]) == [math.inf, math.inf]


def test_planned_upgrades_have_their_own_column():
    game = economy(MINE, DEEP, FORGE, build=[{"id": "MINE", "upgrade_at": [5]}, "FORGE"])
    assert list(game.budget().loc["ore", ["net", "net_upgraded"]]) == [2, 92]


def test_a_start_above_capacity_is_cut():
    game = economy(building("BAR", sup={"beer": 5}, keep={"beer": 20}), start={"beer": 500})
    assert game.budget().loc["beer", "ticks_to_empty"] == 4


def test_decimals_that_balance_are_no_deficit():
    game = economy(
        building("A", add={"ore": 0.3}),
        building("B", sup={"ore": 0.1}),
        build=["A", {"id": "B", "count": 3}],
    )
    assert game.budget().loc["ore", "ticks_to_empty"] == math.inf


def test_it_predicts_what_the_engine_makes():
    mines = {"id": "MINE", "count": 2, "efficiency": 0.7, "environment": [1, 0.5, 0, 0]}
    game = economy(MINE, DEEP, build=[mines])
    made = game.simulate(progress=False).resources.loc["ore", "produced"]
    assert made == pytest.approx(100 * game.budget().loc["ore", "supply"])
