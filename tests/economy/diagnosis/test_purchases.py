"""What the audit and the diagnosis say where buildings are bought, or require others."""

import pytest

from tests.economy.engine.colonies import random_played_game
from tests.economy.engine.test_players import HAND, game, rows

PUMP, BATH = rows("pump", {"coin": 10}, {"water": 1}), rows("bath", sup={"water": 2})
LAB, SCHOOL = rows("lab", {"coin": 1}, requires="school"), rows("school", {"coin": 1})


def why(economy, building):
    chain = economy.simulate(progress=False).why(building)
    return list(zip(chain["building"], chain["cause"], strict=True))


def test_a_supplier_that_nobody_buys_is_the_cause():
    economy = game(HAND, PUMP, BATH, ticks=9, player={"plan": ["pump"]})
    assert why(economy, "bath") == [("bath", "not bought")]
    assert why(economy, "pump") == [("pump", "not bought")]
    assert why(economy.with_scenario(ticks=300), "bath") == [("bath", "too little production")]


def test_an_order_that_waits_for_a_prerequisite_leads_to_it():
    build = [{"id": "hand"}, {"id": "lab", "at": 1}]
    absent = game(HAND, LAB, SCHOOL, ticks=50, build=build)
    assert why(absent, "lab") == [("lab", "not yet built"), ("school", "not in the scenario")]
    assert "requirement-never-met" in set(absent.findings["code"])
    late = absent.with_scenario(build=[*build, {"id": "school", "at": 60}])
    assert why(late, "lab") == [("lab", "not yet built"), ("school", "not yet built")]
    assert "requirement-never-met" not in set(late.findings["code"])


def test_what_a_bot_may_buy_is_no_fault_of_the_game():
    goal = {"id": "wet", "at_least": {"water": 50}}
    economy = game(HAND, PUMP, BATH, LAB, SCHOOL, goal=[goal], player={"bot": "greedy"})
    assert economy.findings.empty


def test_a_better_building_whose_price_rises_does_not_dominate():
    def codes(**fields):
        better = rows("better", {"coin": 10}, {"water": 2}, **fields)
        return set(game(HAND, PUMP, better).findings["code"])

    assert "dominated-building" in codes()
    assert "dominated-building" not in codes(cost_growth=1.15) | codes(limit=3)


@pytest.mark.parametrize("bot", [None, "greedy"])
def test_any_game_with_purchases_can_be_explained(bot):
    for seed in range(15):
        economy = random_played_game(seed, bot)
        result = economy.simulate(8, progress=False)
        told = [*result.symptoms["reason"], *economy.findings["reason"]]
        for name in economy.catalogue.buildings:
            told += list(result.why(name)["detail"])
        assert not [text for text in told if "nan" in text.split() or "00,000" in text]
        assert len(economy.budget()) == len(economy.catalogue.keys)
        assert economy.upgrades()["payback"].dropna().ge(0).all()
