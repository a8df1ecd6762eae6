import math

import pytest

from tests.economy.planning.factories import case, maker
from tests.economy.sketch import building, economy

MINE = building("MINE", add={"gold": 10}, upgrade_target="DEEP")


def step(*buildings, **scenario):
    return economy(*buildings, **scenario).upgrades().iloc[0]


def test_payback_includes_the_output_lost_while_upgrading():
    row = step(MINE, building("DEEP", add={"gold": 15}, cost={"gold": 100}, build_time=4))
    assert list(row) == ["DEEP", "100 gold", 4, "40 gold", "+5 gold", 28, "in kind"]


def test_the_engine_breaks_even_in_that_very_tick():
    deep = building("DEEP", add={"gold": 15}, cost={"gold": 100}, build_time=7)
    settings = {"time_per_tick": 2, "start": {"gold": 100}}
    row = step(MINE, deep, **settings)
    kept, upgraded = (
        economy(MINE, deep, ticks=int(row.time + row.payback), build=[entry], **settings)
        .simulate(progress=False)
        .resources.loc["gold", "final"]
        for entry in ({"id": "MINE"}, {"id": "MINE", "upgrade_at": [1]})
    )
    assert kept == upgraded


def test_other_keys_are_valued_at_the_building_time_they_take():
    deep = building("DEEP", add={"gold": 30}, sup={"wood": 2}, cost={"wood": 60})
    row = step(MINE, deep, building("CAMP", add={"wood": 4}))
    # Gold is worth 1/10 of a building-tick and wood 1/4.
    assert row.payback == pytest.approx(15 / (2 - 0.5))
    assert row.basis == "valued in building time"


def test_prices_settle_through_a_loop():
    row = step(
        MINE,
        building("DEEP", add={"gold": 20}, cost={"grain": 10}),
        building("FARM", sup={"tool": 1}, add={"grain": 4}),
        building("SMITH", sup={"grain": 2}, add={"tool": 1}),
    )
    # 4 grain = 1 + tool and tool = 1 + 2 grain, so grain is worth 1.
    assert row.payback == pytest.approx(10)


def test_no_gain_never_pays():
    assert step(MINE, building("DEEP", add={"gold": 10}, cost={"gold": 1})).payback == math.inf


@pytest.mark.parametrize(
    ("deep", "word"),
    [
        (building("DEEP", add={"gold": 20}, cost={"gems": 5}), "gems"),
        (building("DEEP", add={"gold": 10}, keep={"beer": 50}, cost={"gold": 5}), "storage"),
    ],
)
def test_what_has_no_price_is_not_judged(deep, word):
    row = step(MINE, deep)
    assert math.isnan(row.payback)
    assert word in row.basis


def test_a_game_without_upgrades_has_an_empty_table():
    table = economy(building("A", add={"gold": 1})).upgrades()
    assert table.empty
    assert table.index.name == "building"
    assert "payback" in table


def test_the_entry_that_upgrades_is_the_one_judged():
    assert case("two-entries").upgrades().loc["a", "payback"] == 10


@pytest.mark.parametrize(
    "levels",
    [
        ({"add": {"gold": 8}, "time": 4}, {"add": {"gold": 8}, "time": 2, "upkeep": {"gold": 2}}),
        (
            {"add": {"gold": 2}, "boost": {"gold": 0.1}},
            {"add": {"gold": 4}, "boost": {"gold": 0.5}},
        ),
        ({"boost": {"gold": 0.1}}, {"boost": {"gold": 0.4}}),
    ],
)
def test_the_gain_and_the_loss_are_the_engines(levels):
    old = maker("old", upgrade_target="new", **levels[0])
    new = maker("new", cost={"gold": 60}, build_time=4, **levels[1])

    def game(ticks, **upgrade):
        builds = ["MINE", {"id": "old", "speed": 2, **upgrade}]
        mine = building("MINE", add={"gold": 10})
        return economy(old, new, mine, ticks=ticks, build=builds, start={"gold": 60})

    def lead(ticks):
        games = game(ticks, upgrade_at=[1]), game(ticks)
        upgraded, kept = (
            each.simulate(progress=False).resources.loc["gold", "final"] for each in games
        )
        return upgraded - kept

    gain = (lead(44) - lead(4)) / 40
    assert game(50, upgrade_at=[1]).upgrades().loc["old", "payback"] == pytest.approx(
        -lead(4) / gain
    )


def test_a_later_recipe_may_be_what_pays():
    def level(name, time, **fields):
        recipes = (
            {"name": "a", "sup": {"ore": 1}, "add": {"bar": 1}},
            {"name": "b", "add": {"gold": 4}, "time": time},
        )
        return maker(name, *recipes, **fields)

    assert (
        step(level("old", 4, upgrade_target="new"), level("new", 1, cost={"gold": 30})).payback
        == 10
    )
