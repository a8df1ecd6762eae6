"""How far a candidate is from the targets, and how sure that is."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from balance.montecarlo.intervals import ratio
from balance.montecarlo.metrics import Kind, Metrics
from balance.montecarlo.moments import Floats, Moments
from balance.studies.tuning.space import Change
from balance.targets import Bounds

# In standard errors: the room kept inside a bound, and the lead that ends a race early.
MARGIN = 2.0
_CLEAR_MISS = 1.5
_CLEAR_HIT = 3.0
# A miss is counted in steps of 5 points of a share, or 5 % of an amount's bound.
_MISS_STEP = 0.05
_SMALL_MISS = 0.5
_NO_VALUE_SHORTFALL = 10.0


@dataclass(frozen=True, eq=False)
class Trial:
    """A change as far as it has been played. All is NaN if the model refused it."""

    change: Change
    moments: Moments | None
    means: Floats
    gaps: Floats  # by target: below its aim (negative), within it (0), or above it
    decided: bool  # whether more runs would hardly alter `passes`
    disputed: bool = False  # whether it misses by so little that bad luck may be all there is to it
    harm: str = ""  # what it does to the game's data, which rules it out whatever it meets

    @cached_property
    def shortfall(self) -> float:
        return math.inf if self.harm else shortfall(self.gaps)

    @property
    def missed(self) -> list[int]:
        """The positions of the targets that it misses."""
        return np.flatnonzero(self.gaps).tolist()

    @property
    def passes(self) -> bool:
        return self.shortfall == 0


def shortfall(gaps: Floats) -> float:
    """The misses as one number. The logarithm keeps one far target from drowning the rest."""
    return float(np.where(np.isnan(gaps), _NO_VALUE_SHORTFALL, np.log1p(np.abs(gaps))).sum())


def best_between(one: Trial, other: Trial) -> float:
    """The least shortfall between two trials, if each metric runs steadily between them."""
    nearer = np.fmin(np.abs(one.gaps), np.abs(other.gaps))
    return shortfall(np.where(one.gaps * other.gaps < 0, 0.0, nearer))


class TuningAim:
    """The targets, drawn in by a margin so that an answer also holds on other luck.

    Those that are `barely_met`, and only to be kept, get no margin: it would ask for a change.
    """

    def __init__(
        self,
        targets: Mapping[str, Bounds],
        metrics: Metrics,
        most_runs: int,
        barely_met: Collection[str] = (),
    ) -> None:
        self.names, self.most_runs = list(targets), most_runs
        self._has_margin = np.array([name not in barely_met for name in targets])
        low, high = np.array([(bounds.low, bounds.high) for bounds in targets.values()]).T
        amount = metrics.kinds == Kind.AMOUNT
        size = np.nan_to_num(np.abs([low, high]), posinf=0).max(axis=0)
        self._steps = _MISS_STEP * np.where(amount & (size > 0), size, 1.0)
        # A bound that no value can cross needs no margin.
        self.low = np.where((low <= 0) & (metrics.kinds != Kind.LIFT), -np.inf, low)
        self.high = np.where((high >= 1) & ~amount, np.inf, high)

    def holds(self, means: Floats) -> np.ndarray:
        """Which targets these values meet, with no margin."""
        return (self.low <= means) & (means <= self.high)

    def refused(self, change: Change) -> Trial:
        nothing = np.full(len(self.names), np.nan)
        return Trial(change, None, nothing, nothing, decided=True)

    def judge(
        self, change: Change, moments: Moments, *, exact: bool, margin: float = MARGIN
    ) -> Trial:
        means, variances = ratio(moments)
        errors = np.sqrt(variances)
        final_errors = errors * np.sqrt(moments.runs / self.most_runs)
        margins = np.minimum(margin * final_errors, (self.high - self.low) / 4) * self._has_margin
        below, above = self.low + margins - means, means - (self.high - margins)
        outside = np.maximum(below, above)
        gaps = (np.maximum(above, 0) - np.maximum(below, 0)) / self._steps
        missed = not (outside <= _CLEAR_MISS * errors).all()
        clear = missed or bool((outside <= -_CLEAR_HIT * errors).all())
        decided = exact or clear or moments.runs >= self.most_runs
        disputed = bool(gaps.any() and (outside <= _CLEAR_HIT * errors).all())
        return Trial(change, moments, means, gaps, decided, disputed)

    def runs_to_see(self, trial: Trial, errors_wanted: float) -> float:
        """The runs with which the clearest miss of `trial` is so many standard errors wide."""
        assert trial.moments is not None
        variances = ratio(trial.moments)[1] * trial.moments.runs
        missed = np.abs(trial.gaps) > 0
        sizes = np.maximum(np.abs(trial.gaps), _SMALL_MISS) * self._steps
        needed = variances[missed] * (errors_wanted / sizes[missed]) ** 2
        return float(needed.min()) if len(needed) else 0.0
