"""The reruns behind an answer are bounded, however large the colony."""

import math

import pytest

import balance
from balance.economy import trials
from balance.montecarlo.runner import play_many
from tests.economy.sketch import building, economy
from tests.economy.troubled import CASES, NIGHTS, played


def towns(count):
    """Separate towns, each with too small a tank for the night."""
    keys = [f"w{at}" for at in range(count)]
    pumps = [building(f"PUMP{key}", add={key: 10}) for key in keys]
    bars = [building(f"BAR{key}", sup={key: 10}) for key in keys]
    build = [*({"id": pump.id} | NIGHTS for pump in pumps), *(bar.id for bar in bars)]
    return economy(*pumps, *bars, build=build, capacity=dict.fromkeys(keys, 20))


def allow(monkeypatch, count):
    """Sets the allowance, and returns the list that gathers what is played."""
    plays = []

    def counting(simulations, runs, seed):
        plays.extend(simulations)
        return play_many(simulations, runs, seed)

    monkeypatch.setattr(trials, "affordable_trials", lambda setup: count)
    monkeypatch.setattr(trials, "play_many", counting)
    return plays


def test_the_allowance_falls_with_the_size_of_the_colony():
    sizes = [(1, 100), (200, 100), (10, 100_000), (200, 1_000_000)]
    small, wide, long, vast = (
        trials.affordable_trials(towns(count).with_scenario(ticks=ticks).setup)
        for count, ticks in sizes
    )
    assert small > wide > long > vast == 0


def test_problems_stay_within_it_and_all_are_told(monkeypatch):
    plays = allow(monkeypatch, 3)
    symptoms = played(towns(12)).symptoms
    assert len(plays) == 3
    assert len(symptoms) == 12
    assert symptoms["reason"].str.contains("The storage for").all()


@pytest.mark.parametrize("case", ["few pumps", "small tank", "breakdowns", "nobody", "loop"])
def test_with_no_rerun_the_flows_decide(monkeypatch, case):
    plays = allow(monkeypatch, 0)
    game, chain = CASES[case]
    assert played(game).why("BAR")["cause"].iloc[-1] == chain[-1][-1]
    assert not plays


def test_a_pool_that_is_left_unsized_can_be_asked_for(monkeypatch):
    allow(monkeypatch, 20)
    result = played(towns(2))
    table = result.storage()
    assert table.loc["w0", "smallest"] == 110
    assert math.isnan(table.loc["w1", "smallest"])
    assert "result.storage('w1')" in table.loc["w1", "detail"]
    assert result.storage("w1")["smallest"].to_dict() == {"w1": 110}
    with pytest.raises(balance.DataError, match="no pool 'w7'"):
        result.storage("w7")


@pytest.mark.parametrize(
    ("count", "chance"), [(1500, {}), (1000, {"chance": {"output_spread": 0.1}})]
)
def test_the_first_problem_gets_a_played_fix_among_thousands_of_buildings(count, chance):
    keys = [f"w{at}" for at in range(count)]
    pumps = [building(f"PUMP{key}", add={key: 4 if key == "w7" else 12}) for key in keys]
    bars = [building(f"BAR{key}", sup={key: 10}) for key in keys]
    build, start = [each.id for each in (*pumps, *bars)], dict.fromkeys(keys, 10)
    game = economy(*pumps, *bars, build=build, start=start, ticks=500, **chance)
    assert list(game.simulate(8, progress=False).problems["changes"]) == [{"PUMPw7.count": 3}]


def test_a_lasting_surplus_is_told_without_a_search_for_a_size(monkeypatch):
    plays = allow(monkeypatch, 100)
    pump, bar = building("PUMP", add={"w": 12}), building("BAR", sup={"w": 10})
    table = played(economy(pump, bar, capacity={"w": 20})).storage()
    assert "a lasting surplus" in table.loc["w", "detail"]
    assert len(plays) == 2
