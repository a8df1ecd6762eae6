"""Purchases, goals and races, on colonies that can be worked out by hand."""

import math
import tomllib

import numpy as np
import pytest

import balance
from balance import limits
from balance.economy.engine import bounds
from balance.economy.engine.race import Race
from balance.economy.engine.simulation import ColonySimulation
from balance.economy.rules import Rules
from balance.errors import DataError
from tests.economy.engine.colonies import random_played_game


def rows(building, cost=None, add=None, sup=None, keep=None, **fields):
    amounts = {"cost": cost, "add": add, "sup": sup, "keep": keep}
    return [
        {"building": building, "operation": operation, "key": key, "amount": amount, **fields}
        for operation, by_key in amounts.items()
        for key, amount in (by_key or {}).items()
    ]


def game(*buildings, **scenario):
    return balance.load_economy([row for each in buildings for row in each], scenario)


HAND = rows("hand", add={"coin": 1})
STALL = rows("stall", {"coin": 10}, {"coin": 1}, cost_growth=2)
RICH = {"id": "rich", "at_least": {"coin": 60}}


def test_a_price_is_rounded_once_and_halves_go_up():
    dear = game(rows("hut", {"coin": 0.000004}, cost_growth=1.5), HAND).rules.blueprints["hut"]
    assert [dear.exact_price("coin", owned) for owned in range(6)] == [4, 6, 9, 14, 20, 30]
    assert dear.price_at(200) == {"coin": math.inf}


def test_a_price_beyond_the_largest_amount_is_unaffordable_even_if_supplied():
    hut = rows("hut", {"wood": 10**6}, cost_growth=1000)
    economy = game(hut, ticks=2, supplied=["wood"], player={"plan": ["hut"] * 9})
    assert economy.simulate(progress=False).summary.loc["bought.hut", "mean"] == 3


def test_with_a_player_and_no_builds_only_what_is_free_stands_and_costs_are_earned():
    economy = game(HAND, STALL, rows("keep", {"stone": 5}), player={"plan": ["keep"]})
    assert [unit.id for unit in economy.rules.units if unit.stands] == ["hand"]
    assert not economy.setup.supplied
    assert not economy.replace({"hand.count": 2}).setup.supplied


def test_the_purchases_say_what_was_waited_for():
    school = rows("school", {"coin": 5}, build_time=4)
    lab = rows("lab", {"coin": 1}, requires="school")
    economy = game(
        HAND, school, lab, ticks=12, player={"plan": ["school", "lab", "school", "school"]}
    )
    found = economy.simulate(progress=False).purchases(0).drop(columns=["run", "buyer"])
    assert found.to_numpy().tolist() == [
        [6, "school", 5, "coin", True],
        [10, "lab", 4, "school", True],
        [12, "school", 2, "coin", True],
        [12, "school", 0, "coin", False],
    ]


def test_the_percentiles_of_a_goal_are_those_of_all_the_runs():
    economy = game(HAND, ticks=50, start={"coin": {"min": 0, "max": 40}}, goal=[RICH])
    goal = economy.simulate(2000, progress=False).goals.loc["rich"]
    assert goal["low"] < 0.75 < goal["high"]
    assert goal["reached_tick_low"] < 35.5 < goal["reached_tick_high"]
    assert goal["p10_low"] <= 25 and goal["p10_high"] >= 24
    assert goal["median_low"] <= 41 and goal["median_high"] >= 40
    assert goal["p90"] == math.inf


def test_the_fix_of_a_target_on_the_tick_tells_the_new_tick():
    economy = game(HAND, ticks=100, goal=[RICH], targets={"reached_tick.rich": {"max": 30}})
    [fix] = economy.simulate(progress=False).problems["fix"]
    assert "then the goal rich is reached in tick" in fix


def test_a_target_on_the_tick_is_missed_wherever_too_few_reach_the_goal():
    start, targets = {"coin": {"min": 0, "max": 40}}, {"reached_tick.rich": {"max": 45}}
    economy = game(HAND, ticks=50, start=start, goal=[RICH], targets=targets)
    result = economy.simulate(200, progress=False)
    assert result.targets.loc["reached_tick.rich", ["met", "sure"]].tolist() == [False, True]
    assert "missed-target" in set(result.symptoms["code"])
    quicker = economy.replace({"hand.add.coin": 2})
    compared = balance.compare(economy, quicker, runs=200, progress=False).targets
    assert compared[["before_met", "after_met"]].to_numpy().tolist() == [[False, True]]
    swept = balance.sweep(economy, {"hand.add.coin": [1, 2]}, runs=200, progress=False)
    assert swept.points["targets_met"].tolist() == [False, True]
    tuned = balance.tune(economy, vary={"hand.add.coin": (1, 3)}, progress=False).model
    assert tuned.simulate(200, progress=False).targets["met"].all()


def test_the_numbers_of_events_goals_and_purchases_are_parameters_that_export(tmp_path):
    (tmp_path / "game").mkdir()
    table = "building,operation,key,amount\nhand,add,coin,1\nstall,cost,coin,10\n"
    (tmp_path / "game" / "buildings.csv").write_text(table)
    (tmp_path / "game" / "scenario.toml").write_text(
        '[player]\nplan = ["stall"]  # first\n\n[[goal]]\nid = "rich"\nat_least = { coin = 60 }\n\n'
        '[[event]]\nid = "tax"\nevery = 5\nadd = { coin = { min = -3, max = -1 } }\n\n'
        "[[event]]\nbelow = { coin = 2 }\nonce = true\nprobability = 0.5\ntech = { hand = 2 }\n"
    )
    changes = {
        **{"rich.at_least.coin": 70, "tax.every": 6, "tax.add.coin": -5, "player.every": 3},
        **{"event2.below.coin": 4, "event2.probability": 0.25, "event2.tech.hand": 3},
    }
    economy = balance.load_economy(tmp_path / "game")
    changed = economy.replace(changes)
    again = balance.load_economy(changed.export(tmp_path / "out"))
    assert again.parameters[list(changes)].to_dict() == changes
    text = (tmp_path / "out" / "scenario.toml").read_text()
    assert "# first" in text
    assert tomllib.loads(text)["event"][0]["add"]["coin"] == {"min": -6, "max": -4}
    stall = economy.replace({"stall.cost_growth": 1.5, "stall.limit": 2}).buildings.loc["stall"]
    assert stall[["cost_growth", "limit"]].tolist() == [1.5, 2]


@pytest.mark.parametrize(
    ("scenario", "said"),
    [
        ({"player": {}}, "either a `plan` or a `bot`"),
        ({"player": {"plan": ["stal"]}}, "stall"),
        ({"goal": [{"id": "rich"}]}, "a goal needs"),
        ({"goal": [RICH, RICH]}, "two goals"),
        ({"event": [{"buy": "stall"}]}, "or a condition"),
        ({"event": [{"short": "coins", "buy": "stall"}]}, "coins"),
        ({"event": [{"id": "hand", "tick": 1, "add": {"coin": 1}}]}, "two numbers"),
    ],
)
def test_a_slip_in_the_scenario_is_named(scenario, said):
    with pytest.raises(DataError, match=said):
        game(HAND, STALL, **scenario)


@pytest.mark.parametrize("bot", [None, "random", "greedy"])
def test_a_run_is_the_same_with_any_number_of_places(bot, monkeypatch):
    for seed in range(12):
        setup, played = random_played_game(seed, bot).setup, []
        for places in (1, 20):
            monkeypatch.setattr(bounds, "_FIRST_PLACES", places)
            played.append(ColonySimulation(Rules(setup), detail=False).play(0, 0, 6, {}))
        np.testing.assert_allclose(*played, rtol=1e-12)


def test_a_run_that_passes_the_limit_on_instances_stops_with_an_error(monkeypatch):
    hut = rows("hut", {"coin": 1}, {"coin": 1})
    economy = game(HAND, hut, ticks=300, event=[{"every": 1, "buy": "hut"}])
    assert economy.simulate(progress=False).summary.loc["bought.hut", "mean"] == 299
    monkeypatch.setattr(limits, "INSTANCES", 200)
    with pytest.raises(DataError, match="buys hut until it passes the limit of 200 copies"):
        economy.simulate(progress=False)


@pytest.mark.parametrize("effect", [{"add": {"gold": 10**12}}, {"keep": {"gold": 10**12}}])
def test_only_a_run_that_passes_the_limit_on_amounts_is_refused(effect):
    mint = rows("mint", {"coin": 5}, **effect)
    economy = game(HAND, mint, ticks=8, player={"plan": ["mint"] * 40})
    economy.simulate(progress=False)
    with pytest.raises(DataError, match="amounts of gold"):
        economy.with_scenario(ticks=100).simulate(progress=False)


def test_a_race_gives_each_plan_the_runs_of_its_own_scenario():
    chance = {"output_spread": 0.5, "breakdown": 0.05}
    kiosk = rows("kiosk", {"coin": 2}, {"coin": 0.2})
    economy = game(
        HAND, STALL, kiosk, ticks=90, goal=[RICH], chance=chance, player={"bot": "greedy"}
    )
    plans = [[], ["stall"], ["kiosk"] * 12, ["kiosk", "stall", "stall"], ["stall"] * 5]
    race = Race(economy.rules, "rich")
    out = race.play(race.encode(plans), seed=3, runs=9)
    for position, plan in enumerate(plans):
        alone = economy.with_scenario({**economy.settings, "player": {"plan": plan}})
        result = alone.simulate(9, seed=3, progress=False)
        reached = out.ticks[position][np.isfinite(out.ticks[position])]
        assert len(reached) / 9 == pytest.approx(result.goals.loc["rich", "reached_rate"])
        if len(reached):
            assert reached.mean() == pytest.approx(result.goals.loc["rich", "reached_tick"])
        bought = result.purchases(8).query(f"bought and tick <= {out.stopped[position, 8]}")
        assert out.plan(position, 8) == bought["building"].tolist()


def test_a_race_stops_finishes_and_bars_as_it_is_told():
    race = Race(game(HAND, STALL, ticks=99, goal=[RICH], player={"bot": "greedy"}).rules, "rich")
    plans = race.encode([["stall"], ["stall", "stall"]])
    assert race.play(plans).ticks.ravel().tolist() == [40, 40]
    cut = race.play(plans, until=[39, 15])
    assert np.isinf(cut.ticks).all()
    assert (cut.stopped.ravel().tolist(), cut.used.ravel().tolist()) == ([39, 15], [1, 1])
    stopped = race.play(plans, then="stop")
    assert (stopped.stopped.ravel().tolist(), stopped.levels.ravel().tolist()) == ([11, 21], [2, 3])
    finished = race.play(race.encode([[], []]), then="greedy", barred=[[0, 0], [0, 1]])
    assert finished.ticks.ravel().tolist() == [40, 60]
    assert [finished.plan(0), finished.plan(1)] == [["stall"], []]
    with pytest.raises(ValueError, match="positions"):
        race.play([[2]])
    with pytest.raises(DataError, match="hand is not for sale"):
        race.play([[0]])


def test_a_plan_replaces_a_bot_and_a_bot_a_plan():
    robot = game(HAND, STALL, player={"bot": "greedy", "every": 2})
    planned = robot.with_scenario(player={"plan": ["stall"]})
    assert planned.settings["player"] == {"plan": ["stall"], "every": 2}
    assert planned == robot.played_by("stall")
    assert planned.with_scenario(player={"bot": "greedy"}) == robot
    assert robot.with_scenario(player={"every": 3}).settings["player"]["bot"] == "greedy"
    with pytest.raises(DataError, match="either"):
        robot.with_scenario(player={"plan": [], "bot": "random"})


def test_an_event_cannot_take_the_name_of_the_players_parameter():
    with pytest.raises(DataError, match=r"player\.every would name two numbers"):
        game(HAND, player={"plan": []}, event=[{"id": "player", "every": 3}])
