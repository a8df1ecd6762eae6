"""Widens intervals for luck that the runs may not have met.

The runs cannot tell of a windfall that never fell. The game can: it knows how often each chance
comes up, and a few runs of a variant in which it is common show what it does to each metric.

A value that was the same in every run is played again with the worst luck and the best: every range
at one end, and every draw lost or won. It gets an interval only if it moves.
"""

import math
from collections.abc import Hashable, Iterator
from weakref import WeakKeyDictionary

import numpy as np
from scipy import special

from balance.montecarlo.intervals import TAIL, unseen_share
from balance.montecarlo.metrics import Kind
from balance.montecarlo.moments import Floats, Moments
from balance.montecarlo.simulation import Luck, Simulation, luck_of

# A chance that is expected this often in all the runs speaks for itself.
_COMMON = 30
# The occurrences that the runs may be short of. With z² of them, the interval is a score interval.
_MISSED = 4
# A variant adds this many occurrences to a run. Chances share a variant if there are many.
_ADDED = 0.5
_MOST_VARIANTS = 6
_MOST_PREPARED = 2_000  # parts, over all variants: a large game gets fewer
_VARIANT_RUNS = 64
_RUNS_PER_CHANCE = 12
_EXTREME_RUNS = 8
_ROUNDING = 1e-9

# A panel asks again each time that its estimate has grown.
_EXTREMES: WeakKeyDictionary[Simulation, Floats] = WeakKeyDictionary()


def widened(
    simulation: Simulation, moments: Moments, gradient: Floats, below: Floats, above: Floats
) -> tuple[Floats, Floats]:
    """How far each interval reaches below and above its mean, with unmet luck allowed for.

    `gradient` is that of the mean in the sums of `moments`.
    """
    played = simulation, moments, gradient
    return with_extremes(*played, *with_rare_chances(*played, below, above))


def with_rare_chances(
    simulation: Simulation, moments: Moments, gradient: Floats, below: Floats, above: Floats
) -> tuple[Floats, Floats]:
    """The first half of `widened`, which settles every interval that then has a width."""
    if (luck := luck_of(simulation)) is None:
        return below, above
    variances = _Probe(simulation, moments, gradient).rare_variances(luck)
    down, up = special.ndtri(1 - TAIL) * np.sqrt(variances)
    return np.hypot(below, down), np.hypot(above, up)


def with_extremes(
    simulation: Simulation, moments: Moments, gradient: Floats, below: Floats, above: Floats
) -> tuple[Floats, Floats]:
    """The second half, for the intervals that have no width."""
    if not (flat := below + above == 0).any():
        return below, above
    unseen, metrics = unseen_share(np.array(moments.runs)), simulation.metrics
    if (luck := luck_of(simulation)) is None:
        # Chance may touch anything, and one run may differ by as much as the metric's scale.
        down = up = unseen * np.where(metrics.kinds == Kind.AMOUNT, metrics.scales, 1.0)
    else:
        down, up = unseen * _Probe(simulation, moments, gradient).reach_of_extremes(luck)
    return np.where(flat, down, below), np.where(flat, up, above)


class _Probe:
    """Plays variants, and tells how far one run of them would move each mean."""

    def __init__(self, simulation: Simulation, moments: Moments, gradient: Floats) -> None:
        self._simulation, self._runs = simulation, moments.runs
        self._gradient = np.nan_to_num(gradient)
        self._noise = _ROUNDING * np.abs(self._gradient * moments.sums).sum(axis=0) / moments.runs

    def rare_variances(self, luck: Luck) -> Floats:
        """What the rare chances add to the variance of each mean: downwards, then upwards."""
        variances = np.zeros((2, len(self._noise)))
        # The interval of a single run says next to nothing already.
        if self._runs == 1 or not (groups := list(self._rare_groups(luck))):
            return variances
        least = min(_VARIANT_RUNS, 4 * self._runs)
        needed = _RUNS_PER_CHANCE * len(groups[0])
        allowed = max(self._simulation.chunk_runs, self._runs // _MOST_VARIANTS)
        runs = max(least, min(needed, allowed))
        # A large game gets fewer runs than its chances need, and so more of them in each run.
        crowding = max(needed / runs, 1)
        added = _ADDED * crowding
        usual = self._shifts(_samples(self._simulation, runs))
        for group in groups:
            variant = luck.oftener(dict.fromkeys(group, added / len(group)))
            moves = self._sided(self._shifts(_samples(variant, runs)) - usual)
            # A chance that seldom matters to a metric is so much the rarer for it.
            touched = (moves > 0).mean(axis=1) / -math.expm1(-added)
            matters = np.clip(touched, 1 / runs, 1)
            expected = self._runs * sum(luck.rates[name] for name in group)
            missed = np.minimum(expected, _MISSED * len(group) / matters)
            squares = moves.var(axis=1) + moves.mean(axis=1) ** 2 / crowding
            variances += missed * squares / added
        return variances

    def reach_of_extremes(self, luck: Luck) -> Floats:
        """How far below and above the mean a run can lie."""
        if self._simulation not in _EXTREMES:
            played = [_samples(variant, _EXTREME_RUNS) for variant in luck.extremes()]
            _EXTREMES[self._simulation] = np.concatenate(played, axis=1)
        return self._runs * self._sided(self._shifts(_EXTREMES[self._simulation])).max(axis=1)

    def _rare_groups(self, luck: Luck) -> Iterator[list[Hashable]]:
        rare = [name for name, rate in luck.rates.items() if 0 < rate * self._runs < _COMMON]
        rare.sort(key=luck.rates.__getitem__)
        variants = min(max(_MOST_PREPARED // max(luck.size, 1), 1), _MOST_VARIANTS)
        size = math.ceil(len(rare) / variants) or 1
        return (rare[first : first + size] for first in range(0, len(rare), size))

    def _shifts(self, samples: Floats) -> Floats:
        """By run and metric. Terms that cancel leave nothing, not their rounding."""
        terms = self._gradient[:, None] * samples
        shifts = terms.sum(axis=0)
        return np.where(np.abs(shifts) > _ROUNDING * np.abs(terms).sum(axis=0), shifts, 0.0)

    def _sided(self, shifts: Floats) -> Floats:
        """The falls, then the rises."""
        both = np.stack([-shifts, shifts])
        return np.where(both > self._noise, both, 0.0)


def _samples(simulation: Simulation, runs: int) -> Floats:
    """Every variant meets the same luck, whatever the user's seed."""
    if simulation.deterministic:
        return np.repeat(simulation.play(0, 0, 1, simulation.new_tallies()), runs, axis=1)
    step = simulation.chunk_runs
    chunks = [
        simulation.play(0, first, min(step, runs - first), simulation.new_tallies())
        for first in range(0, runs, step)
    ]
    return np.concatenate(chunks, axis=1)
