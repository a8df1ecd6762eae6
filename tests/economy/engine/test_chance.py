import math
import pickle

import numpy as np
import pandas as pd
import pytest

import balance
from balance.montecarlo.runner import play
from tests.economy.engine.colonies import economy, facility, simulate

MINE = facility("Mine", {"ore": 10})
FORGE = facility("Forge", {"bar": 1}, {"ore": 9})
CHANCE = {"breakdown": 0.05, "repair_ticks": {"min": 1, "max": 4}, "output_spread": 0.2}


def assert_near(result, metric, expected):
    mean, low, high = result.summary.loc[metric]
    assert abs(mean - expected) < high - low < 0.05 * expected


def test_time_damaged_follows_the_renewal_formula():
    result = simulate(MINE, runs=200, ticks=5000, chance={"breakdown": 0.02, "repair_ticks": 5})
    assert_near(result, "damaged_rate.Mine", 5 / (5 + 0.98 / 0.02))


def test_without_repair_the_turns_are_a_geometric_sum():
    result = simulate(
        MINE, runs=10_000, ticks=50, chance={"breakdown": 0.03, "repair_ticks": "never"}
    )
    assert_near(result, "ok_turns.Mine", sum(0.97**tick for tick in range(1, 51)))


@pytest.mark.parametrize("breakdown", [0, 0.5])
def test_spreads_are_uniform_and_independent_of_each_other_and_of_breakdowns(breakdown):
    chance = {"output_spread": 0.3, "breakdown": breakdown}
    model = economy(MINE, ticks=10, build=[{"id": "Mine", "count": 20}], chance=chance)
    simulation = model.prepare(detail=False)
    produced = simulation.play(0, 0, 8000, {})[0, :, simulation.metrics.positions["produced.ore"]]
    works = 1 - breakdown
    deviation = math.sqrt(200 * (works * (100 + 3**2 / 3) - (works * 10) ** 2))
    assert produced.mean() == pytest.approx(2000 * works, abs=4 * deviation / math.sqrt(8000))
    assert produced.std() == pytest.approx(deviation, rel=0.03)


def test_no_two_instances_break_down_together_more_than_by_chance():
    mines = [facility(f"Mine{number}", {f"ore{number}": 1}) for number in range(40)]
    simulation = economy(*mines, ticks=1, chance={"breakdown": 0.1}).prepare(detail=False)
    turns = simulation.play(0, 0, 4096, {})[0, :, simulation.metrics.spans["ok_turns"]]
    assert abs(np.corrcoef(turns.T) - np.eye(40)).max() < 4.5 / math.sqrt(4096)


def test_a_range_of_counts_includes_both_ends():
    result = simulate(
        MINE, runs=4000, ticks=1, build=[{"id": "Mine", "count": {"min": 1, "max": 3}}]
    )
    assert_near(result, "ok_turns.Mine", 2)


def test_an_event_happens_with_its_probability():
    event = {"every": 10, "probability": 0.2, "add": {"ore": 1}}
    assert_near(simulate(MINE, ticks=1000, build=[], event=[event]), "produced.ore", 20)


def test_a_shuffled_order_is_fair():
    users = [facility(name, takes={"ore": 1}) for name in "ABC"]
    event = {"every": 1, "add": {"ore": 1}}
    result = simulate(*users, ticks=100, order="shuffled", event=[event])
    for name in "ABC":
        assert_near(result, f"penurie_rate.{name}", 2 / 3)


def test_the_numbers_are_the_same_for_any_workers_and_after_pickling():
    model = balance.load_economy(balance.example("outpost"))
    runs = 3 * model.prepare().chunk_runs + 5
    alone = model.simulate(runs, seed=3, workers=1, progress=False)
    copy = pickle.loads(pickle.dumps(model.prepare()))
    shared = model.result(play(copy, runs, 3, workers=3))
    for name, table in alone.tables.items():
        pd.testing.assert_frame_equal(table, shared.tables[name], check_exact=True)
    brief = play(model.prepare(detail=False), runs, 3).summary
    pd.testing.assert_frame_equal(brief, alone.summary, check_exact=True)
    assert not model.simulate(runs, seed=4, progress=False).summary.equals(alone.summary)


@pytest.mark.parametrize("order", ["listed", "fill_first", "shuffled"])
def test_an_unrelated_building_and_event_change_no_run(order):
    flood = {"every": 3, "probability": 0.5, "add": {"ore": {"min": -9, "max": 0}}}
    rain = {"every": 3, "probability": 0.5, "add": {"water": 5}}
    common = {"ticks": 60, "order": order, "chance": CHANCE}
    before = economy(MINE, FORGE, event=[flood], **common).prepare()
    after = economy(
        facility("Well", {"water": 1}), MINE, FORGE, event=[rain, flood], **common
    ).prepare()
    columns = [after.metrics.positions[name] for name in before.metrics.names]
    one, other = (each.play(1, 0, 50, each.new_tallies()) for each in (before, after))
    assert one.std(axis=1).any()
    assert (one == other[:, :, columns]).all()


def test_an_event_keeps_its_luck_when_its_amount_is_edited():
    def produced(amount):
        event = {"every": 1, "probability": 0.5, "add": {"ore": amount}}
        return simulate(MINE, runs=20, build=[], event=[event]).resources.loc["ore", "produced"]

    assert produced(2) == 2 * produced(1)


@pytest.mark.parametrize(
    ("scenario", "deterministic"),
    [
        ({}, True),
        ({"chance": {"skill": {"min": 0.5, "max": 1}}, "residents": {"min": 1, "max": 2}}, True),
        ({"chance": {"repair_ticks": {"min": 1, "max": 5}}}, True),
        ({"order": "shuffled"}, True),
        ({"event": [{"tick": 999, "probability": 0.5, "add": {"ore": 1}}]}, True),
        ({"build": [{"id": "Mine", "count": 0, "breakdown": 0.5}]}, True),
        ({"order": "shuffled", "build": [{"id": "Mine", "count": 2}]}, False),
        ({"event": [{"tick": 9, "probability": 0.5, "add": {"ore": 1}}]}, False),
        ({"start": {"ore": {"min": 1, "max": 2}}}, False),
        ({"chance": {"output_spread": 0.1}}, False),
        ({"chance": {"breakdown": 1e-6}}, False),
    ],
)
def test_a_model_is_deterministic_when_no_chance_can_act(scenario, deterministic):
    assert economy(MINE, **scenario).prepare().deterministic is deterministic
