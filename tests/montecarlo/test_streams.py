import numba
import numpy as np
import pytest
from scipy import stats

from balance.montecarlo.streams import below, derive, label_key, other_seed, uniform


@numba.njit
def draws(key, runs, ticks):
    bits = np.empty((runs, ticks), np.uint64)
    reals, dice = np.empty((runs, ticks)), np.empty((runs, ticks), np.int64)
    for run in range(runs):
        for tick in range(ticks):
            bits[run, tick] = derive(derive(key, run), tick)
            reals[run, tick], dice[run, tick] = uniform(bits[run, tick]), below(bits[run, tick], 6)
    return bits, reals, dice


@pytest.fixture(scope="module")
def drawn():
    return draws(label_key("breakdown", "B_MINE", 0), 400, 250)


def test_draws_are_uniform_and_never_repeat(drawn):
    bits, reals, dice = drawn
    assert len(np.unique(bits)) == bits.size
    assert stats.kstest(reals.ravel(), "uniform").pvalue > 0.01
    assert set(dice.ravel()) == set(range(6))
    assert stats.chisquare(np.bincount(dice.ravel())).pvalue > 0.01


def test_neighbouring_runs_ticks_and_copies_are_unrelated(drawn):
    reals = drawn[1]
    copy = draws(label_key("breakdown", "B_MINE", 1), 400, 250)[1]
    for one, other in [(reals[1:], reals[:-1]), (reals[:, 1:], reals[:, :-1]), (reals, copy)]:
        assert abs(np.corrcoef(one.ravel(), other.ravel())[0, 1]) < 0.01


def test_a_draw_does_not_depend_on_how_many_are_made(drawn):
    fewer = draws(label_key("breakdown", "B_MINE", 0), 3, 5)[0]
    np.testing.assert_array_equal(fewer, drawn[0][:3, :5])


def test_labels_and_purposes_give_keys_of_their_own():
    assert label_key("ab", "c") != label_key("a", "bc")
    assert len({label_key(name) for name in ("bière", "biere", "啤酒")}) == 3
    seeds = {other_seed(seed, purpose) for seed in range(100) for purpose in ("a", "b")}
    assert len(seeds - set(range(100))) == 200
