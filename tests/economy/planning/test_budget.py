import math

import pytest

from tests.economy.planning.factories import maker
from tests.economy.sketch import building, economy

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


def test_it_predicts_the_engine_under_every_rule_of_production():
    game = economy(
        maker(
            "kiln", sup={"clay": 2}, add={"pot": 3, "shard": (10, 0.5)}, time=4, upkeep={"wood": 1}
        ),
        maker(
            "house",
            {"name": "a", "sup": {"clay": 1}},
            {"name": "b", "sup": {"wood": 4}, "time": 2},
            parallel=True,
        ),
        maker("shop", {"name": "a", "add": {"pot": 1}}, {"name": "b", "add": {"cup": 1}}),
        maker("school", boost={"pot": 0.2}),
        maker("yard", add={"boat": 1}, operators=3),
        maker("hut", add={"net": 1}, operators=1),
        build=[
            {"id": "kiln", "speed": 2},
            "house",
            "shop",
            {"id": "shop", "recipes": ["b"]},
            "school",
            {"id": "yard", "count": 3},
            "hut",
        ],
        residents=7,
    )
    played = game.simulate(200, progress=False).resources
    net = (played["produced"] - played["consumed"]) / 100
    assert game.budget()["net_staffed"].to_dict() == pytest.approx(net.to_dict(), rel=0.03)
    assert game.budget().loc["boat", ["net", "net_staffed"]].tolist() == [3, 2]


def test_decay_empties_a_store_sooner_and_bounds_a_surplus():
    game = economy(MINE, DEEP, FORGE, start={"coal": 200}, decay={"coal": 0.05, "ore": 0.1})
    table, result = game.budget(), game.simulate(progress=False)
    assert (
        math.floor(table.loc["coal", "ticks_to_empty"]) == result.buildings.loc["FORGE", "ok_turns"]
    )
    early = game.with_scenario(start={"coal": 10**6}).simulate(progress=False)
    assert table.loc["ore", "settles_at"] == pytest.approx(
        early.resources.loc["ore", "final"], rel=1e-3
    )
