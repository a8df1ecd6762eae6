"""Cycles, recipes and the rest of production, against closed forms and runs played by hand."""

import math

import pytest

import balance
from balance import DataError


def row(building, operation, key, amount, **fields):
    return {"building": building, "operation": operation, "key": key, "amount": amount, **fields}


def simulate(*rows, runs=400, **scenario):
    return balance.load_economy(list(rows), scenario).simulate(runs, progress=False)


def final(result, key):
    return result.resources.loc[key, "final"]


PRESS = row("press", "add", "coin", 1)


@pytest.mark.parametrize(("speed", "cycles"), [(1.5, 150), (1 / 3, 33), (1000, 100_000), (0, 0)])
def test_no_time_is_lost_between_cycles(speed, cycles):
    result = simulate(PRESS, ticks=100, build=[{"id": "press", "speed": speed}])
    assert list(result.buildings.loc["press", ["cycles", "uptime"]]) == [cycles, 1]


def test_more_than_a_thousand_cycles_a_tick_are_refused():
    quick = PRESS | {"cycle_time": 0.05}
    with pytest.raises(DataError, match=r"1,200 cycles a tick.*time_per_tick within 50\b"):
        simulate(quick, time_per_tick=60)
    assert final(simulate(quick, ticks=1, time_per_tick=50), "coin") == 1000


def test_a_recipe_that_no_level_has_is_refused():
    with pytest.raises(DataError, match=r"no recipe 'mnit'.*mint"):
        simulate(PRESS | {"recipe": "mint"}, build=[{"id": "press", "recipes": ["mnit"]}])


def test_each_copy_cycle_and_effect_has_its_own_draw():
    lucky = PRESS | {"probability": 0.25, "cycle_time": 0.5}
    game = balance.load_economy(
        [lucky, lucky], {"ticks": 25, "build": [{"id": "press", "count": 2}]}
    )
    coins = game.simulate(2000, progress=False).resources.loc["coin"]
    draws = 2 * 2 * 50
    error = math.sqrt(draws * 0.25 * 0.75 / 2000)
    assert coins["produced"] == pytest.approx(draws * 0.25, abs=4 * error)
    # Draws that were shared would widen the interval by 41 % or more.
    width = coins["produced_high"] - coins["produced_low"]
    assert width == pytest.approx(2 * 1.96 * error, rel=0.1)


def test_a_higher_chance_keeps_every_win():
    game = balance.load_economy([PRESS | {"probability": 0.3}], {"ticks": 200})
    low, high = (
        each.simulate(1, progress=False).levels()["level"].diff().dropna()
        for each in (game, game.replace({"press.probability.coin": 0.4}))
    )
    assert (high >= low).all()
    assert high.sum() > low.sum()


def test_a_pause_keeps_the_progress():
    events = [{"tick": 3, "pause": ["press"]}, {"tick": 6, "resume": ["press"]}]
    result = simulate(PRESS | {"cycle_time": 4}, ticks=8, event=events)
    assert list(result.replay()["cycles"]) == [0, 0, 0, 0, 0, 0, 1, 0]


def test_an_upgrade_wastes_what_was_held():
    rows = row("pump", "add", "water", 8, upgrade_target="well"), row("well", "add", "mud", 1)
    build = [{"id": "pump", "upgrade_at": [3]}]
    held, lost = (
        simulate(*rows, ticks=ticks, capacity={"water": 5}, idle_when_full=True, build=build)
        for ticks in (2, 3)
    )
    assert list(held.resources.loc["water", ["parked", "wasted"]]) == [3, 0]
    assert list(lost.resources.loc["water", ["parked", "wasted"]]) == [0, 3]


def test_an_entry_may_refuse_to_wait_for_room():
    build = [{"id": "press", "idle_when_full": False}]
    result = simulate(PRESS, ticks=5, capacity={"coin": 2}, idle_when_full=True, build=build)
    assert result.resources.loc["coin", "wasted"] == 3


def test_a_replay_splits_a_tick_by_time():
    rows = row("press", "sup", "ore", 1, cycle_time=0.25), PRESS | {"cycle_time": 0.25}
    turns = simulate(*rows, ticks=2, start={"ore": 5}).replay()
    assert turns[["status", "missing", "worked", "starved", "cycles"]].to_numpy().tolist() == [
        ["ok", (), 1, 0, 4],
        ["penurie", ("ore",), 0.25, 0.75, 1],
    ]


def test_the_expected_rates_are_those_of_a_colony_that_lacks_nothing():
    rows = [
        row("field", "add", "grain", 8, cycle_time=4, probability=0.5, operators=2),
        row("field", "sup", "water", 3, cycle_time=4),
        row("field", "upkeep", "coin", 0.5),
        row("canal", "boost", "grain", 0.2),
    ]
    field = {"id": "field", "count": 3, "speed": 2, "efficiency": 1.5, "environment": [1, 0.5]}
    scenario = {
        "ticks": 200,
        "time_per_tick": 3,
        "chance": {"skill": {"min": 0.5, "max": 1}},
        "build": [field, {"id": "canal", "count": 2}],
        "event": [{"tick": 1, "tech": {"field": 2}}],
    }
    result = simulate(*rows, **scenario)
    supply = 3 * 1.5 * 4 * 1.5 * 0.75 * 0.75 * 2 * 1.4
    assert result.rules.flow("grain").supply == pytest.approx(supply)
    assert list(result.throughput.index) == ["grain"]
    assert result.throughput.loc["grain", "made_per_tick"] == pytest.approx(supply, rel=0.025)
    for key in ("water", "coin"):
        assert result.resources.loc[key, "used_per_tick"] == result.rules.flow(key).demand
