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
    cubes: Floats | float = 0.0  # (series, metrics): summed cubes of deviations, if they are known

    @classmethod
    def of(cls, samples: Floats) -> "Moments":
        """From samples of shape (series, runs, metrics)."""
        series, runs, metrics = samples.shape
        sums, nonzero, cubes = (np.zeros((series, metrics)) for _ in range(3))
        products = np.zeros((series, series, metrics))
        samples = np.ascontiguousarray(samples, dtype=np.float64)
        _accumulate(samples, np.empty((series, metrics)), sums, products, nonzero, cubes)
        shifted_means = sums / runs
        products -= runs * shifted_means[:, None] * shifted_means[None, :]
        cubes -= shifted_means * (3 * _squares(products) + sums * shifted_means)
        return cls(runs, sums + runs * samples[:, 0], products, nonzero, cubes)

    def __add__(self, later: "Moments") -> "Moments":
        runs = self.runs + later.runs
        gap = later.sums / later.runs - self.sums / self.runs
        between = gap[:, None] * gap[None, :] * (self.runs * later.runs / runs)
        products = self.products + later.products + between
        uneven = self.runs * _squares(later.products) - later.runs * _squares(self.products)
        lean = gap / runs * (_squares(between) * (self.runs - later.runs) + 3 * uneven)
        sums, nonzero = self.sums + later.sums, self.nonzero + later.nonzero
        return Moments(runs, sums, products, nonzero, self.cubes + later.cubes + lean)

    def of_series(self, series: slice) -> "Moments":
        cubes = np.broadcast_to(self.cubes, self.sums.shape)[series]
        products = self.products[series, series]
        return Moments(self.runs, self.sums[series], products, self.nonzero[series], cubes)

    @property
    def skew(self) -> Floats:
        """Of each series' sum; 0 for a constant. A sum of n rare events has 1 / √n."""
        spread = np.maximum(_squares(self.products), 0) ** 1.5
        return np.divide(self.cubes, spread, out=np.zeros_like(spread), where=spread > 0)

    def variance(self, gradient: Floats) -> Floats:
        """The variance of a function of `sums`, given its gradient there (the delta method).

        What is within rounding error of nothing is nothing, so a constant has no variance.
        """
        terms = gradient[:, None] * gradient[None, :] * self.products
        spread = terms.sum(axis=(0, 1))
        size = np.abs(gradient * self.sums).sum(axis=0)
        noise = _ROUNDING * np.abs(terms).sum(axis=(0, 1)) + (_ROUNDING * size) ** 2
        return np.where(spread > noise, spread, 0.0) * self.runs / max(self.runs - 1, 1)


def _squares(products: Floats) -> Floats:
    return np.einsum("ssm->sm", products)


@kernel
def _accumulate(
    samples: Floats, shifted: Floats, sums: Floats, products: Floats, nonzero: Floats, cubes: Floats
) -> None:
    # Measured from the first run, so that a large mean cannot drown a small spread.
    series, runs, metrics = samples.shape
    for run in range(runs):
        for one in range(series):
            for metric in range(metrics):
                shifted[one, metric] = samples[one, run, metric] - samples[one, 0, metric]
                sums[one, metric] += shifted[one, metric]
                cubes[one, metric] += shifted[one, metric] ** 3
                nonzero[one, metric] += samples[one, run, metric] != 0.0
            for other in range(one + 1):
                for metric in range(metrics):
                    products[one, other, metric] += shifted[one, metric] * shifted[other, metric]
    for one in range(series):
        for other in range(one):
            for metric in range(metrics):
                products[other, one, metric] = products[one, other, metric]
