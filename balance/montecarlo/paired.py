"""Two simulations on the same luck, and the interval of their difference.

A difference that shows in few runs rests on those few, however many were played. So their number
is Student's degrees of freedom, and a p-value is never below that of a sign test on them.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from balance.montecarlo.estimate import Estimate
from balance.montecarlo.intervals import TAIL, ratio, unseen_share
from balance.montecarlo.metrics import Kind
from balance.montecarlo.moments import Floats, Moments
from balance.montecarlo.narrowed import Narrowed, chosen_metrics
from balance.montecarlo.simulation import Simulation, Tallies
from balance.montecarlo.streams import other_seed

_ROUNDING = 1e-12


class PairedSimulation:
    """Yields four series a metric: numerator and denominator before, then after.

    It has every metric of either side, or only `names`. With `independent`, the second side
    meets other luck. Give its estimate to `differences` or `sides`.
    """

    def __init__(
        self,
        before: Simulation,
        after: Simulation,
        names: Iterable[str] | None = None,
        *,
        independent: bool = False,
    ) -> None:
        names = [*after.metrics.names, *before.metrics.names] if names is None else names
        self.metrics = chosen_metrics(names, after.metrics, before.metrics)
        self.before, self.after = Narrowed(before, self.metrics), Narrowed(after, self.metrics)
        self.independent = independent
        self.deterministic = before.deterministic and after.deterministic
        played = [side.chunk_runs for side in (before, after) if not side.deterministic]
        self.chunk_runs = min(played, default=1)

    def new_tallies(self) -> Tallies:
        return {"differing": np.zeros(len(self.metrics), dtype=np.int64)}

    def play(self, seed: int, first: int, count: int, tallies: Tallies) -> Floats:
        before = self.before.play(seed, first, count, {})
        seed = other_seed(seed, "independent") if self.independent else seed
        after = self.after.play(seed, first, count, {})
        tallies["differing"] += (before != after).any(axis=0).sum(axis=0)
        return np.concatenate([before, after])


def sides(estimate: Estimate) -> tuple[Estimate, Estimate]:
    """The estimates of the first and the second simulation of a pair."""
    pair, moments = estimate.simulation, estimate.moments
    assert isinstance(pair, PairedSimulation)

    def side(simulation: Narrowed, series: slice) -> Estimate:
        products = moments.products[series, series]
        own = Moments(moments.runs, moments.sums[series], products, moments.nonzero[series])
        return Estimate(simulation, estimate.seed, own, {})

    return side(pair.before, slice(0, 2)), side(pair.after, slice(2, 4))


def differences(estimate: Estimate) -> pd.DataFrame:
    """By metric: `before, after, difference, low, high, significant, p_value, note`.

    `low` and `high` bound the difference at 95 %. `significant` is corrected for the number of
    metrics. A metric that was the same in every run has a difference and bounds of exactly 0.
    """
    pair = estimate.simulation
    assert isinstance(pair, PairedSimulation)
    before, after = (ratio(side.moments)[0] for side in sides(estimate))
    difference = after - before
    difference[np.abs(difference) <= _ROUNDING * np.abs(before)] = 0.0
    if pair.deterministic:
        low = high = difference
        p_value = np.where(np.abs(difference) > 0, 0.0, 1.0)
    else:
        low, high, p_value = _judged(estimate, before, after, difference)

    # Having a value on one side only is a change, as sure as the number of runs that had one.
    one_sided = np.isnan(before) != np.isnan(after)
    valued = estimate.moments.nonzero[[1, 3]].max(axis=0)
    p_value[one_sided] = 0.0 if pair.deterministic else _sign_test(valued[one_sided])
    tested = pair.before.present & pair.after.present & (estimate.tallies["differing"] > 0)
    p_value[~tested] = np.nan
    columns = {"before": before, "after": after, "difference": difference, "low": low, "high": high}
    table = pd.DataFrame(columns, index=pd.Index(pair.metrics.names, name="metric"))
    notes = _notes(pair, before, after)
    return table.assign(significant=holm(p_value), p_value=p_value, note=notes)


def holm(p_values: Floats) -> NDArray[np.bool_]:
    """Which tests are significant, with a 5 % chance of any false alarm. NaN is no test."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    small = p_values[order] * np.arange(len(order), 0, -1) <= 2 * TAIL
    significant = np.zeros(len(p_values), dtype=bool)
    significant[order] = np.logical_and.accumulate(small)
    return significant


def _judged(
    estimate: Estimate, before: Floats, after: Floats, difference: Floats
) -> tuple[Floats, Floats, Floats]:
    """Low, high and p-value, by the delta method."""
    moments, kinds = estimate.moments, estimate.simulation.metrics.kinds
    differing = estimate.tallies["differing"]
    valued = moments.nonzero[[1, 3]].min(axis=0)
    first, second = np.where(moments.sums[[1, 3]] == 0, np.nan, moments.sums[[1, 3]])
    gradient = np.stack([-1 / first, before / first, 1 / second, -after / second])
    error = np.sqrt(moments.variance(gradient))
    freedom = np.maximum(np.minimum(differing, valued - 1), 1)

    margin = special.stdtrit(freedom, 1 - TAIL) * error
    constant = (error == 0) & (difference != 0) & (kinds != Kind.AMOUNT)
    margin[constant] = unseen_share(valued[constant])
    margin[(valued < 2) & (differing > 0)] = np.inf
    reach = np.select([kinds == Kind.SHARE, kinds == Kind.LIFT], [1.0, 2.0], np.inf)
    low, high = np.maximum(difference - margin, -reach), np.minimum(difference + margin, reach)

    with np.errstate(divide="ignore", invalid="ignore"):
        student = 2 * special.stdtr(freedom, -np.abs(difference) / error)
    p_value = np.maximum(student, _sign_test(np.minimum(differing, valued)))
    return low, high, np.where(np.abs(difference) > 0, p_value, 1.0)


def _sign_test(runs: Floats) -> Floats:
    """The chance that so many runs all lean the same way."""
    return np.minimum(0.5 ** (runs - 1.0), 1.0)


def _notes(pair: PairedSimulation, before: Floats, after: Floats) -> NDArray[np.str_]:
    cases = {
        "only after": ~pair.before.present,
        "only before": ~pair.after.present,
        "no value before": np.isnan(before) & ~np.isnan(after),
        "no value after": np.isnan(after) & ~np.isnan(before),
    }
    return np.select(list(cases.values()), list(cases), "")
