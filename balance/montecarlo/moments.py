"""Sums and co-moments over runs: all that intervals need, in memory that does not grow."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from balance.montecarlo.jit import kernel

Floats = NDArray[np.float64]

_ROUNDING = 1e-13


@dataclass(frozen=True)
class Moments:
    """Of some series per metric, which alternate between numerators and denominators."""

    runs: int
    sums: Floats  # (series, metrics)
    products: Floats  # (series, series, metrics): summed products of deviations from the means
    nonzero: Floats  # (series, metrics): runs in which the value was not 0

    @classmethod
    def of(cls, samples: Floats) -> "Moments":
        """From samples of shape (series, runs, metrics)."""
        series, runs, metrics = samples.shape
        sums, nonzero = np.zeros((series, metrics)), np.zeros((series, metrics))
        products = np.zeros((series, series, metrics))
        samples = np.ascontiguousarray(samples, dtype=np.float64)
        _accumulate(samples, np.empty((series, metrics)), sums, products, nonzero)
        shifted_means = sums / runs
        products -= runs * shifted_means[:, None] * shifted_means[None, :]
        return cls(runs, sums + runs * samples[:, 0], products, nonzero)

    def __add__(self, later: "Moments") -> "Moments":
        runs = self.runs + later.runs
        gap = later.sums / later.runs - self.sums / self.runs
        between = gap[:, None] * gap[None, :] * (self.runs * later.runs / runs)
        products = self.products + later.products + between
        return Moments(runs, self.sums + later.sums, products, self.nonzero + later.nonzero)

    def variance(self, gradient: Floats) -> Floats:
        """The variance of a function of `sums`, given its gradient there (the delta method).

        What is within rounding error of nothing is nothing, so a constant has no variance.
        """
        terms = gradient[:, None] * gradient[None, :] * self.products
        spread = terms.sum(axis=(0, 1))
        size = np.abs(gradient * self.sums).sum(axis=0)
        noise = _ROUNDING * np.abs(terms).sum(axis=(0, 1)) + (_ROUNDING * size) ** 2
        return np.where(spread > noise, spread, 0.0) * self.runs / max(self.runs - 1, 1)


@kernel
def _accumulate(
    samples: Floats, shifted: Floats, sums: Floats, products: Floats, nonzero: Floats
) -> None:
    # Measured from the first run, so that a large mean cannot drown a small spread.
    series, runs, metrics = samples.shape
    for run in range(runs):
        for one in range(series):
            for metric in range(metrics):
                shifted[one, metric] = samples[one, run, metric] - samples[one, 0, metric]
                sums[one, metric] += shifted[one, metric]
                nonzero[one, metric] += samples[one, run, metric] != 0.0
            for other in range(one + 1):
                for metric in range(metrics):
                    products[one, other, metric] += shifted[one, metric] * shifted[other, metric]
    for one in range(series):
        for other in range(one):
            for metric in range(metrics):
                products[other, one, metric] = products[one, other, metric]
