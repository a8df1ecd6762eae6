import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings

import balance
from balance.economy.engine.simulation import ColonySimulation
from balance.economy.readouts import purchases
from balance.economy.replay import levels, replay
from balance.economy.rules import Rules, bounds, fill_first
from balance.economy.spec import MILLION
from tests.economy.engine.colonies import (
    economy,
    facility,
    random_played_game,
    random_played_setups,
    random_setup,
    random_setups,
)
from tests.reference import colony as reference
from tests.reference.colony_player import Copyist

SEED = 7
SETUPS = random_setups() | random_played_setups()
# Means of ratios, and parts of ticks. All else is exact.
SUMMED_IN_FLOATS = {
    *("fill", "capacity", "penurie_rate", "shortage_rate", "ok_turns", "penurie_turns"),
    *("uptime", "starved_rate", "idle_rate"),
}


def played(simulation, first, count):
    """By run and metric, the numerator and the denominator."""
    samples = simulation.play(SEED, first, count, simulation.new_tallies())
    pairs = samples.transpose(1, 2, 0).tolist()
    return [dict(zip(simulation.metrics.names, map(tuple, run), strict=True)) for run in pairs]


def assert_same(found, expected):
    assert found.keys() == expected.keys()
    for name, pair in expected.items():
        pair = tuple(map(float, pair))
        if found[name] != pair:
            assert name.partition(".")[0] in SUMMED_IN_FLOATS, (name, found[name], pair)
            assert found[name] == pytest.approx(pair, rel=1e-12, abs=0), name


@settings(max_examples=300)
@given(SETUPS)
def test_every_metric_equals_the_reference(setup):
    runs = played(ColonySimulation(Rules(setup), detail=False), 5, 35)
    for position in (0, 31, 34):
        assert_same(runs[position], reference.Colony(setup, SEED, 5 + position).ratios())


def test_tables_of_one_lane_give_the_same_run():
    for seed in range(150):
        simulation = ColonySimulation(Rules(replace(random_setup(seed), order="listed")), False)
        side_by_side = played(simulation, 5, 2)
        simulation.narrow = True
        assert played(simulation, 5, 1) == side_by_side[:1]


def assert_bot_plays_by_the_rules(setup):
    simulation = ColonySimulation(Rules(setup), detail=False)
    bought = purchases(simulation, SEED, [2]).query("bought and buyer == 'player'")
    copyist = Copyist(zip(bought["tick"], bought["building"], strict=True))
    assert_same(played(simulation, 0, 4)[2], reference.Colony(setup, SEED, 2, copyist).ratios())
    assert not copyist.left


@pytest.mark.parametrize("bot", ["greedy", "random"])
def test_the_purchases_of_a_bot_give_the_same_run_in_the_reference(bot):
    for seed in range(60):
        assert_bot_plays_by_the_rules(random_played_game(seed, bot).setup)


@pytest.mark.parametrize("name", ["colony", "outpost"])
def test_the_bundled_games_equal_the_reference(name):
    setup = balance.load_economy(balance.example(name)).setup
    found = played(ColonySimulation(Rules(setup)), 0, 8)[6]
    assert_same(found, reference.Colony(setup, SEED, 6).ratios())


@given(SETUPS)
def test_a_replay_equals_the_reference_tick_by_tick(setup):
    simulation, books = ColonySimulation(Rules(setup)), reference.Colony(setup, SEED, 3).books
    rows = list(replay(simulation, SEED, 3).itertuples(index=False))
    assert [(*row[:6], set(row.missing)) for row in rows] == [turn[:7] for turn in books.turns]
    spent = np.array([turn[7:] for turn in books.turns], float)
    np.testing.assert_allclose([row[7:] for row in rows], spent, rtol=1e-12)
    for row in levels(simulation, SEED, 3).itertuples():
        assert row.level == books.levels[row.tick - 1][row.key] / MILLION


@settings(max_examples=100)
@given(SETUPS)
def test_nothing_is_created_or_lost(setup):
    # The engine works a pool's waste out from this balance, so the waste here is the reference's.
    found = played(ColonySimulation(Rules(setup)), 0, 1)[0]
    books = reference.Colony(setup, SEED, 0).books
    for key in set(setup.catalogue.keys) - setup.supplied:
        produced, consumed, final, parked = (
            round(found[f"{column}.{key}"][0] * MILLION)
            for column in ("produced", "consumed", "final", "parked")
        )
        assert books["start"][key] + produced - consumed - books["wasted"][key] == final + parked
        assert min(produced, consumed, final, parked) >= 0


@settings(max_examples=150)
@given(SETUPS)
def test_no_run_passes_the_bounds_of_the_table(setup):
    rules = Rules(setup)
    simulation, most = ColonySimulation(rules), bounds.totals(rules)
    found, history = played(simulation, 0, 1)[0], levels(simulation, SEED, 0)
    for key, level in history.groupby("key")["level"]:
        highest = min(bounds.most_capacity(rules, key), bounds.most_gathered(rules, key))
        assert bounds.least_level(rules, key) <= level.min() <= level.max() <= highest
        assert found[f"produced.{key}"][0] <= most.inflow[key] + 1e-9
        assert found[f"consumed.{key}"][0] <= most.inflow[key] + most.outflow[key] + 1e-9


def test_the_engine_runs_without_the_compiler():
    code = f"from {__name__} import play_a_few; play_a_few()"
    stepped = subprocess.run(
        [sys.executable, "-W", "error::RuntimeWarning", "-c", code],
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        cwd=Path(__file__).parents[3],
        capture_output=True,
        text=True,
    )
    assert stepped.returncode == 0, stepped.stderr


def play_a_few():
    for setup in (*map(random_setup, range(8)), *(random_played_game(n).setup for n in range(8))):
        found = played(ColonySimulation(Rules(setup)), 0, 2)[1]
        assert_same(found, reference.Colony(setup, SEED, 1).ratios())
    # A bot thinks slowly without the compiler, so its game is tiny.
    buildings = facility("hand", {"coin": 1}), facility("stall", {"coin": 2}, cost={"coin": 2})
    goal = {"id": "rich", "at_least": {"coin": 12}}
    for bot in ("greedy", "random"):
        game = economy(*buildings, ticks=8, goal=[goal], player={"bot": bot})
        assert_bot_plays_by_the_rules(game.setup)
    game = balance.load_economy(balance.example("outpost")).with_scenario(ticks=2)
    assert len(game.simulate(10, progress=False).timeline) == 2 * len(game.catalogue.keys)


@settings(max_examples=200)
@given(SETUPS)
def test_a_deterministic_model_plays_alike_in_every_run(setup):
    simulation = ColonySimulation(Rules(setup), detail=False)
    if simulation.deterministic:
        samples = simulation.play(SEED, 0, 32, {})
        assert np.array_equal(samples, np.repeat(samples[:, :1], 32, axis=1))


@settings(max_examples=200)
@given(SETUPS)
def test_fill_first_equals_its_definition(setup):
    assert list(fill_first(setup)) == reference.fill_first(setup)


@pytest.mark.parametrize("spread", [0, 0.1, 1 / 3, 1])
@pytest.mark.parametrize("amount", [0.000001, 0.000015, 715.8, 1073.7, 2147.483645, 2147.483648])
def test_amounts_on_either_side_of_32_bits_equal_the_reference(amount, spread):
    buildings = facility("Mine", {"ore": amount}), facility("Forge", takes={"ore": amount})
    setup = economy(*buildings, ticks=30, chance={"output_spread": spread}).setup
    found = played(ColonySimulation(Rules(setup)), 0, 8)[6]
    assert_same(found, reference.Colony(setup, SEED, 6).ratios())
