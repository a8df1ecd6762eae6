"""95 % intervals, over runs, for ratios of sums.

The variance comes from the delta method. A plain mean ± 2 errors covers rare events badly, so
the variance is turned into an effective number of events, whose exact interval is taken:
binomial for a share (Korn and Graubard), Poisson for an amount. Rare events on top of a steady
amount are counted by the skew that they leave.

A share that was the same in every run allows for about 3.7 runs being different. An amount that was
0 in every run may reach that share of what it could be in one run.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import special

from balance.montecarlo.metrics import Kind, Metrics
from balance.montecarlo.moments import Floats, Moments

TAIL = 0.025
# From this many effective events on, the exact interval is the symmetric one, only slower.
_MANY_EVENTS = 5_000


def ratio(moments: Moments) -> tuple[Floats, Floats]:
    """Each metric's estimate and its variance; NaN where the denominator was always 0."""
    mean, gradient = linearised(moments)
    return mean, moments.variance(gradient)


def linearised(moments: Moments) -> tuple[Floats, Floats]:
    """Each metric's estimate, and its gradient in the two sums."""
    numerator, denominator = moments.sums
    denominator = np.where(denominator == 0, np.nan, denominator)
    mean = numerator / denominator
    return mean, np.stack([1 / denominator, -mean / denominator])


def student(runs: Floats) -> Floats:
    """How many standard errors make half an interval."""
    counts, positions = np.unique(np.maximum(runs - 1, 1), return_inverse=True)
    return special.stdtrit(counts, 1 - TAIL)[positions]


def unseen_share(runs: Floats) -> Floats:
    """The largest share of runs that may be unlike all those seen."""
    return 1 - TAIL ** (1 / np.maximum(runs, 1))


def interval(moments: Moments, metrics: Metrics) -> tuple[Floats, Floats, Floats]:
    """Mean, low and high of each metric of a simulation with chance in it."""
    mean, variance = ratio(moments)
    runs = moments.nonzero[1]
    margin = student(runs) * np.sqrt(variance)
    # One rare run moves a lift by its scale, and such a run may not have come up.
    lift = metrics.kinds == Kind.LIFT
    margin[lift] = np.fmax(margin, np.minimum(unseen_share(runs) * metrics.scales, 2))[lift]
    low, high = mean - margin, mean + margin
    # Widened for few runs, as Student's factor widens a symmetric interval.
    variance = (margin / special.ndtri(1 - TAIL)) ** 2
    share, amount = metrics.kinds == Kind.SHARE, metrics.kinds == Kind.AMOUNT
    varies = variance > 0

    with np.errstate(divide="ignore", invalid="ignore"):
        trials = mean * (1 - mean) / variance
        rare = share & varies & (trials > 0) & (np.minimum(mean, 1 - mean) * trials < _MANY_EVENTS)
        low[rare], high[rare] = _binomial(mean[rare], trials[rare])
        events = mean**2 / variance
        rare = amount & varies & (mean > 0) & (events < _MANY_EVENTS)
        low[rare], high[rare] = _poisson(mean[rare], events[rare])
        counted = np.where(amount, events, np.minimum(mean, 1 - mean) * trials)
        skew = np.where(moments.products[1, 1] == 0, moments.skew[0], 0.0)
        rare = ~lift & varies & (skew**-2.0 < np.minimum(counted / 2, _MANY_EVENTS))
        low[rare], high[rare] = _on_top(mean[rare], variance[rare], skew[rare])

    _allow_for_unseen_runs(mean, low, high, ~varies, runs, metrics)
    _allow_for_unseen_lift(mean, low, high, runs, metrics)
    high[amount & (runs == 1)] = np.inf
    low[amount & (runs == 1)] = 0
    return mean, *within_range(np.minimum(low, mean), np.maximum(high, mean), metrics)


def within_range(low: Floats, high: Floats, metrics: Metrics) -> tuple[Floats, Floats]:
    """No amount or share is below 0, and no share above 1."""
    floor = np.where(metrics.kinds == Kind.LIFT, -np.inf, 0.0)
    return np.maximum(low, floor), np.minimum(
        high, np.where(metrics.kinds == Kind.SHARE, 1, np.inf)
    )


def _binomial(mean: Floats, trials: Floats) -> tuple[Floats, Floats]:
    hits, misses = mean * trials, (1 - mean) * trials
    low = special.betaincinv(hits, misses + 1, TAIL)
    return low, special.betaincinv(hits + 1, misses, 1 - TAIL)


def _poisson(mean: Floats, events: Floats) -> tuple[Floats, Floats]:
    size = mean / events
    low = special.gammaincinv(events, TAIL) * size
    return low, special.gammaincinv(events + 1, 1 - TAIL) * size


def _on_top(mean: Floats, variance: Floats, skew: Floats) -> tuple[Floats, Floats]:
    """A steady amount, with a Poisson number of gains or of losses. The far end is Jeffreys'."""
    events, size = skew**-2.0, np.sqrt(variance) * skew
    counts = [special.gammaincinv(events, TAIL), special.gammaincinv(events + 0.5, 1 - TAIL)]
    ends = mean + (np.stack(counts) - events) * size
    return ends.min(axis=0), ends.max(axis=0)


def _allow_for_unseen_runs(
    mean: Floats, low: Floats, high: Floats, same: NDArray[np.bool_], runs: Floats, metrics: Metrics
) -> None:
    """Where all runs agreed, a rare run of another kind is still not ruled out."""
    unseen = unseen_share(runs)
    bounded = same & (metrics.kinds == Kind.SHARE)
    low[bounded] = (mean - unseen * mean)[bounded]
    high[bounded] = (mean + unseen * (1 - mean))[bounded]
    never = same & (metrics.kinds == Kind.AMOUNT) & (mean == 0)
    high[never] = (unseen * metrics.scales)[never]


def _allow_for_unseen_lift(
    mean: Floats, low: Floats, high: Floats, runs: Floats, metrics: Metrics
) -> None:
    """One side of a lift may be so rare that it never came up. A run of it weighs `scale`."""
    lift = metrics.kinds == Kind.LIFT
    margin = np.minimum(unseen_share(runs) * metrics.scales, 2)
    low[lift] = np.minimum(low, mean - margin)[lift]
    high[lift] = np.maximum(high, mean + margin)[lift]
