"""A 95 % interval must hold the truth in about 95 % of repeated simulations."""

import math

import numpy as np
import pytest

from balance.montecarlo.estimate import Estimate
from balance.montecarlo.metrics import Block, Kind, Metrics
from balance.montecarlo.moments import Moments
from balance.montecarlo.paired import PairedSimulation, differences
from balance.montecarlo.runner import play

REPEATS = 2000
# Three standard errors of the share covered, below 95 %.
LEAST = 0.935


class Repeats:
    """Each metric is one independent repeat of the same experiment."""

    deterministic = False
    chunk_runs = 10_000

    def __init__(self, kind, draw, scale=1.0):
        self.metrics, self.draw = Metrics([Block("repeat", range(REPEATS), kind, scale)]), draw

    def new_tallies(self):
        return {}

    def play(self, seed, first, count, tallies):
        value = self.draw(np.random.default_rng([seed, first]), (count, REPEATS))
        parts = value if isinstance(value, tuple) else (value, np.ones(value.shape))
        return np.array(parts, dtype=float)


def covered(table, truth):
    known = table.dropna(subset=["low"])
    return ((known["low"] <= truth) & (truth <= known["high"])).mean()


def event(chance):
    return lambda random, shape: random.random(shape) < chance


def clustered(random, shape):
    """A share of turns, where some runs are much worse than others."""
    turns = random.integers(1, 50, shape)
    return random.binomial(turns, random.beta(1, 9, shape)), turns


def sometimes_measured(random, shape):
    measured = random.random(shape) < 0.2
    return random.normal(100, 10, shape) * measured, measured


CASES = {
    "even share": (Kind.SHARE, event(0.5), 0.5, 200),
    "few runs": (Kind.SHARE, event(0.3), 0.3, 8),
    "rare": (Kind.SHARE, event(0.01), 0.01, 200),
    "mostly unseen": (Kind.SHARE, event(0.001), 0.001, 200),
    "nearly always": (Kind.SHARE, event(0.99), 0.99, 200),
    "clustered share": (Kind.SHARE, clustered, 0.1, 200),
    "rare amount": (Kind.AMOUNT, lambda random, shape: random.poisson(0.01, shape), 0.01, 200),
    "exponential": (Kind.AMOUNT, lambda random, shape: random.exponential(3, shape), 3, 50),
    "conditional mean": (Kind.AMOUNT, sometimes_measured, 100, 50),
    "lift": (Kind.LIFT, lambda random, shape: random.uniform(-0.8, 1, shape), 0.1, 30),
}


@pytest.mark.parametrize("case", CASES)
def test_intervals_cover(case):
    kind, draw, truth, runs = CASES[case]
    assert covered(play(Repeats(kind, draw), runs).summary, truth) >= LEAST


@pytest.mark.parametrize(("runs", "least"), [(300, 0.92), (1000, LEAST)])
def test_a_heavy_tail_needs_more_runs(runs, least):
    simulation = Repeats(Kind.AMOUNT, lambda random, shape: random.lognormal(0, 1, shape))
    assert covered(play(simulation, runs).summary, math.exp(0.5)) >= least


def test_a_lift_allows_for_a_side_too_rare_to_be_seen():
    def draw(random, shape):
        return random.uniform(-0.1, 0.1, shape) + 50 * (random.random(shape) < 0.004)

    assert covered(play(Repeats(Kind.LIFT, draw, scale=50), 200).summary, 0.2) >= LEAST


def test_intervals_are_not_needlessly_wide():
    assert covered(play(Repeats(Kind.SHARE, event(0.5)), 500).summary, 0.5) < 0.97


def scaled(factor):
    return lambda random, shape: factor * random.exponential(1, shape)


def later(random, shape):
    ticks, measured = sometimes_measured(random, shape)
    return ticks * 1.02, measured


PAIRS = {
    "shares": (Kind.SHARE, event(0.4), event(0.5), 0.1, 200),
    "few runs differ": (Kind.SHARE, event(0.3), event(0.32), 0.02, 300),
    "skewed amounts": (Kind.AMOUNT, scaled(1), scaled(1.005), 0.005, 200),
    "ratios": (Kind.AMOUNT, sometimes_measured, later, 2, 100),
}


@pytest.mark.parametrize("independent", [False, True])
@pytest.mark.parametrize("case", PAIRS)
def test_differences_cover(case, independent):
    kind, before, after, truth, runs = PAIRS[case]
    pair = PairedSimulation(Repeats(kind, before), Repeats(kind, after), independent=independent)
    assert covered(differences(play(pair, runs)), truth) >= LEAST


def test_an_unseen_event_has_an_upper_bound_unless_there_is_no_chance():
    simulation = Repeats(Kind.SHARE, event(0))
    moments = Moments.of(simulation.play(0, 0, 100, {}))
    high = Estimate(simulation, 0, moments, {}).columns["high"]
    assert high[0] == pytest.approx(0.0362, abs=1e-4)
    simulation.deterministic = True
    assert Estimate(simulation, 0, moments, {}).columns["high"][0] == 0
