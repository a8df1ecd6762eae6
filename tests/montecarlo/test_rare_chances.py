"""Where chance is rare, intervals still hold the truth. Each game here has a closed form."""

from pathlib import Path

import pytest

import balance
from balance.montecarlo.paired import PairedSimulation, differences
from balance.montecarlo.runner import play
from tests.economy.planning.factories import maker
from tests.economy.sketch import building, economy

CASES = Path(__file__).parents[1] / "cases" / "faults"
SEEDS = 60
# A true 95 % falls below this in one test of a hundred.
LEAST = 0.88

MINE = building("mine", add={"gold": 1})


def windfall(probability, gold=500, **build):
    event = {"tick": 1, "probability": probability, "add": {"gold": gold}}
    return economy(MINE, ticks=10, event=[event], build=[{"id": "mine", **build}])


def breakdown(risk):
    return economy(MINE, ticks=10, chance={"breakdown": risk, "repair_ticks": "never"})


def turns_before_a_breakdown(risk):
    return sum((1 - risk) ** tick for tick in range(1, 11))


def drought():
    """In 9 runs of 1,000 the water ends early, by one to nine ticks."""
    user = building("user", sup={"sand": 1}, add={"gold": 1})
    return economy(user, ticks=10, start={"sand": {"min": 1, "max": 1001}})


def centrifuge(amount=1):
    """Beside the mine, two cycles in a run that each pay with a chance of 0.7 %."""
    return economy(MINE, maker("spinner", add={"gold": (amount, 0.007)}, time=5), ticks=10)


MEANS = {
    "chance output": (centrifuge, "produced.gold", 10.014),
    "windfall": (lambda: windfall(0.001), "produced.gold", 10.5),
    "windfall in noise": (lambda: windfall(0.002, 20, output_spread=0.5), "produced.gold", 10.04),
    "a gift that seldom fails": (lambda: windfall(0.998), "produced.gold", 509),
    "breakdown": (lambda: breakdown(2e-4), "produced.gold", turns_before_a_breakdown(2e-4)),
    "share": (lambda: breakdown(2e-4), "uptime.mine", turns_before_a_breakdown(2e-4) / 10),
    "the end of a range": (drought, "produced.gold", 10 - 45 / 1000),
}
DIFFERENCES = {
    "larger chance output": (lambda: (centrifuge(), centrifuge(3)), 0.028),
    "larger windfall": (lambda: (windfall(0.002), windfall(0.002, 600)), 0.2),
    "likelier windfall": (lambda: (windfall(0.3), windfall(0.302)), 1.0),
    "new windfall": (lambda: (windfall(0), windfall(0.002)), 1.0),
    "steady gain, rarely lost": (
        lambda: (breakdown(2e-4), breakdown(2e-4).replace({"mine.add.gold": 2})),
        turns_before_a_breakdown(2e-4),
    ),
}


def assert_covered(rows, truth):
    assert all(row["high"] > row["low"] for row in rows)
    assert sum(row["low"] <= truth <= row["high"] for row in rows) >= LEAST * len(rows)


@pytest.mark.parametrize("runs", [100, 1000])
@pytest.mark.parametrize("case", MEANS)
def test_a_mean_is_covered(case, runs):
    make, metric, truth = MEANS[case]
    simulation = make().prepare(detail=False)
    played = (play(simulation, runs, seed, workers=1) for seed in range(SEEDS))
    assert_covered([each.summary.loc[metric] for each in played], truth)


@pytest.mark.parametrize("runs", [100, 1000])
@pytest.mark.parametrize("case", DIFFERENCES)
def test_a_difference_is_covered(case, runs):
    make, truth = DIFFERENCES[case]
    pair = PairedSimulation(*(each.prepare(detail=False) for each in make()), ["produced.gold"])
    played = (play(pair, runs, seed, workers=1) for seed in range(SEEDS))
    assert_covered([differences(each).iloc[0] for each in played], truth)


def test_more_chances_than_there_are_runs_to_spare_for_them(monkeypatch):
    mines, risk = 60, 1e-5
    chance = {"breakdown": risk, "repair_ticks": "never"}
    game = economy(MINE, ticks=10, chance=chance, build=["mine"] * mines)
    simulation = game.prepare(detail=False)
    monkeypatch.setattr(simulation, "chunk_runs", 32)
    played = (play(simulation, 100, seed, workers=1) for seed in range(20))
    rows = [each.summary.loc["produced.gold"] for each in played]
    assert_covered(rows, mines * turns_before_a_breakdown(risk))
    assert all(row["high"] - row["low"] < 1 for row in rows)


def test_a_windfall_that_never_fell_leaves_the_target_unsure():
    result = balance.load(CASES / "rare-windfall").simulate(seed=4)
    row = result.targets.loc["produced.gold"]
    assert row["mean"] == row["low"] == 10 and 10.5 < row["high"] < 11.5
    assert row["met"] and not row["sure"]
    assert "met (within noise)" in result.verdict


def test_the_width_follows_the_probability_and_what_chance_cannot_touch_is_exact():
    summary = windfall(1e-7).simulate().summary
    assert 10 < summary.loc["produced.gold", "high"] < 10.02
    assert summary.loc["ok_turns.mine"].tolist() == [10, 10, 10]


def test_a_significant_difference_leaves_out_zero_in_numbers_and_in_words():
    brewery = balance.load(CASES / "steady-difference")
    comparison = balance.compare(brewery, brewery.replace({"brewery.add.beer": 10.05}), 100, 1)
    moved = comparison.moved
    assert len(moved) and ((moved["low"] > 0) | (moved["high"] < 0)).all()
    assert comparison.difference_text("final.beer", 3, 0.004, 6) == "+3.000 (0.004–6.000)"


def test_a_card_change_that_no_match_met_is_not_called_exactly_nothing():
    game = balance.load(balance.example("chemistry"))
    table = balance.compare(game, game.replace({"rules.max_rounds": 90}), 50).table.dropna(
        subset="low"
    )
    assert (table["high"] > table["low"]).all()
    assert (balance.compare(game, game, 50).table["high"].dropna() == 0).all()
