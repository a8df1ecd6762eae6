import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from balance.montecarlo.intervals import ratio
from balance.montecarlo.moments import Moments


@given(st.integers(2, 60), st.integers(0, 1000), st.data())
def test_any_split_gives_the_sums_and_covariances_of_numpy(runs, seed, data):
    samples = np.random.default_rng(seed).poisson(2, (4, runs, 3)).astype(float)
    cut = data.draw(st.integers(1, runs - 1))
    moments = Moments.of(samples[:, :cut]) + Moments.of(samples[:, cut:])
    assert moments.runs == runs
    np.testing.assert_array_equal(moments.sums, samples.sum(axis=1))
    np.testing.assert_array_equal(moments.nonzero, np.count_nonzero(samples, axis=1))
    cubes = ((samples - samples.mean(axis=1, keepdims=True)) ** 3).sum(axis=1)
    np.testing.assert_allclose(moments.cubes, cubes, atol=1e-9)
    for metric in range(3):
        expected = np.cov(samples[:, :, metric]) * (runs - 1)
        np.testing.assert_allclose(moments.products[:, :, metric], expected, atol=1e-9)


def test_a_large_mean_does_not_drown_a_small_spread():
    noise = np.random.default_rng(0).normal(0, 1, (1000, 1))
    _, variance = ratio(Moments.of(np.stack([1e10 + noise, np.ones_like(noise)])))
    assert variance[0] == pytest.approx(noise.var(ddof=1) / 1000, rel=1e-4)


def test_a_constant_ratio_has_no_variance_and_an_empty_one_no_value():
    turns = np.random.default_rng(0).integers(1, 99, (500, 1)) * np.array([1.0, 0.0])
    mean, variance = ratio(Moments.of(np.stack([turns / 3, turns])))
    assert mean[0] == pytest.approx(1 / 3) and variance[0] == 0
    assert np.isnan(mean[1])
