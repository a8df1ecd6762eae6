"""Two simulations on the same luck, and the interval of their difference.

A difference that shows in few runs rests on those few, however many were played. So their number
is Student's degrees of freedom, and a p-value is never below that of a sign test on them.
"""

from collections.abc import Hashable, Iterable, Mapping
from itertools import cycle, islice, product, starmap
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from balance.montecarlo.estimate import Estimate
from balance.montecarlo.intervals import TAIL, linearised, unseen_share
from balance.montecarlo.metrics import Kind
from balance.montecarlo.moments import Floats
from balance.montecarlo.narrowed import Narrowed, chosen_metrics
from balance.montecarlo.simulation import Luck, Simulation, Tallies, luck_of
from balance.montecarlo.streams import other_seed
from balance.montecarlo.surprises import widened

_ROUNDING = 1e-12


class PairedSimulation:
    """Yields four series a metric: numerator and denominator before, then after.

    It has every metric of either side, or only `names`. With `independent`, the second side
    meets other luck. `identical` says that both are one game, so that no luck they share can part
    them. Give its estimate to `differences` or `sides`.
    """

    def __init__(
        self,
        before: Simulation,
        after: Simulation,
        names: Iterable[str] | None = None,
        *,
        independent: bool = False,
        identical: bool = False,
    ) -> None:
        names = [*after.metrics.names, *before.metrics.names] if names is None else names
        self.metrics = chosen_metrics(names, after.metrics, before.metrics)
        self.before, self.after = Narrowed(before, self.metrics), Narrowed(after, self.metrics)
        self.independent, self.identical = independent, identical and not independent
        self.deterministic = before.deterministic and after.deterministic
        played = [side.chunk_runs for side in (before, after) if not side.deterministic]
        self.chunk_runs = min(played, default=1)

    @property
    def luck(self) -> Luck | None:
        """A chance comes up on both sides at once or, as far as their rates differ, on one."""
        if self.identical:
            return Luck({}, lambda added: self, lambda: [self])
        before, after = luck_of(self.before), luck_of(self.after)
        if before is None or after is None:
            return None
        rates: dict[Hashable, float] = {}
        for name in {**before.rates, **after.rates}:
            first, second = before.rates.get(name, 0.0), after.rates.get(name, 0.0)
            both = 0.0 if self.independent else min(first, second)
            rates |= {(name, (0, 1)): both, (name, (0,)): first - both, (name, (1,)): second - both}

        def oftener(added: Mapping[Any, float]) -> Simulation:
            by_side: tuple[dict[Hashable, float], ...] = {}, {}
            for (name, where), times in added.items():
                for side in where:
                    by_side[side][name] = by_side[side].get(name, 0.0) + times
            return self._pair(before.oftener(by_side[0]), after.oftener(by_side[1]))

        def extremes() -> list[Simulation]:
            first, second = before.extremes(), after.extremes()
            alike = islice(zip(cycle(first), cycle(second)), max(len(first), len(second)))
            return list(starmap(self._pair, product(first, second) if self.independent else alike))

        return Luck(rates, oftener, extremes)

    def _pair(self, before: Simulation, after: Simulation) -> Simulation:
        return PairedSimulation(before, after, self.metrics.names, independent=self.independent)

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
        return Estimate(simulation, estimate.seed, moments.of_series(series), {})

    return side(pair.before, slice(0, 2)), side(pair.after, slice(2, 4))


def differences(estimate: Estimate) -> pd.DataFrame:
    """By metric: `before, after, difference, low, high, significant, p_value, note`.

    `low` and `high` bound the difference at 95 %. `significant` is corrected for the number of
    metrics, and never holds where the bounds take in 0. They have no width only where no luck
    could part the two sides.
    """
    names = pd.Index(estimate.simulation.metrics.names, name="metric")
    return pd.DataFrame(difference_columns(estimate), names)


def difference_columns(estimate: Estimate) -> dict[str, NDArray[Any]]:
    """The columns of `differences`, which cost far less than the table."""
    pair = estimate.simulation
    assert isinstance(pair, PairedSimulation)
    before, after = (side.means for side in sides(estimate))
    difference = after - before
    difference[np.abs(difference) <= _ROUNDING * np.abs(before)] = 0.0
    if pair.deterministic:
        low = high = difference
        p_value = np.where(np.abs(difference) > 0, 0.0, 1.0)
    else:
        low, high, p_value = _judged(estimate, difference)

    # Having a value on one side only is a change, as sure as the number of runs that had one.
    one_sided = np.isnan(before) != np.isnan(after)
    valued = estimate.moments.nonzero[[1, 3]].max(axis=0)
    p_value[one_sided] = 0.0 if pair.deterministic else _sign_test(valued[one_sided])
    tested = pair.before.present & pair.after.present & (estimate.tallies["differing"] > 0)
    p_value[~tested] = np.nan
    columns = {"before": before, "after": after, "difference": difference, "low": low, "high": high}
    notes = _notes(pair, before, after)
    return columns | {"significant": holm(p_value), "p_value": p_value, "note": notes}


def holm(p_values: Floats) -> NDArray[np.bool_]:
    """Which tests are significant, with a 5 % chance of any false alarm. NaN is no test."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    small = p_values[order] * np.arange(len(order), 0, -1) <= 2 * TAIL
    significant = np.zeros(len(p_values), dtype=bool)
    significant[order] = np.logical_and.accumulate(small)
    return significant


def _judged(estimate: Estimate, difference: Floats) -> tuple[Floats, Floats, Floats]:
    """Low, high and p-value, by the delta method."""
    moments, kinds = estimate.moments, estimate.simulation.metrics.kinds
    differing = estimate.tallies["differing"]
    valued = moments.nonzero[[1, 3]].min(axis=0)
    before, after = (linearised(side.moments)[1] for side in sides(estimate))
    gradient = np.concatenate([-before, after])
    error = np.sqrt(moments.variance(gradient))
    freedom = np.maximum(np.minimum(differing, valued - 1), 1)

    factor = special.stdtrit(freedom, 1 - TAIL)
    margin = factor * error
    constant = (error == 0) & (difference != 0) & (kinds != Kind.AMOUNT)
    margin[constant] = unseen_share(valued[constant])
    margin[(valued < 2) & (differing > 0)] = np.inf
    below, above = widened(estimate.simulation, moments, gradient, margin, margin)
    reach = np.select([kinds == Kind.SHARE, kinds == Kind.LIFT], [1.0, 2.0], np.inf)
    low, high = np.maximum(difference - below, -reach), np.minimum(difference + above, reach)

    # From the side of the interval that faces 0, so that the two always agree.
    error = np.where(difference > 0, below, above) / factor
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
