"""A problem that play showed, the aims that would cure it, and a fix that was played."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from balance.findings import Finding
from balance.montecarlo.estimate import Estimate
from balance.montecarlo.simulation import Simulation
from balance.targets import Bounds, with_implied

Changes = dict[str, float]  # new values by parameter, for `replace`


@dataclass(frozen=True)
class Aim:
    """The bounds within which a metric is healthy."""

    metric: str
    bounds: Bounds
    may_vanish: bool = False  # it is as well if the metric has no value
    apart_from: str = ""  # a share of the runs that do not count, such as those with no winner

    def bounds_in(self, played: Estimate) -> Bounds:
        if not self.apart_from:
            return self.bounds
        counted = 1 - played.mean(self.apart_from)
        ends = self.bounds.model_dump(exclude_none=True)
        return Bounds.model_construct(**{side: end * counted for side, end in ends.items()})

    def gap(self, played: Estimate) -> float:
        """How far the mean lies above the bounds, or below them if negative. NaN has no side."""
        value = played.mean(self.metric)
        if math.isnan(value):
            return 0.0 if self.may_vanish else math.nan
        bounds = self.bounds_in(played)
        return max(value - bounds.high, 0.0) + min(value - bounds.low, 0.0)

    def holds(self, played: Estimate | None) -> bool:
        return played is not None and self.gap(played) == 0

    def has_vanished(self, played: Estimate) -> bool:
        return math.isnan(played.mean(self.metric))

    def is_sure(self, played: Estimate) -> bool:
        """Whether the whole interval agrees with the mean."""
        bounds = self.bounds_in(played)
        return self.has_vanished(played) or bounds.is_sure(*played.interval(self.metric))


def aims_of(targets: Mapping[str, Bounds]) -> list[Aim]:
    """What it takes to meet these targets: first all that they imply, then themselves."""
    aims = (Aim(*target) for target in with_implied(targets).items())
    return sorted(aims, key=lambda aim: aim.metric in targets)


class Rewrite(NamedTuple):
    """A change that no parameter can say, such as another order of the buildings."""

    words: str
    prepare: Callable[[], Simulation]


class Problem(NamedTuple):
    """A finding, and the aims that would cure it. Its `fix` is told only if none is found."""

    finding: Finding
    aims: tuple[Aim, ...] = ()
    rewrite: Rewrite | None = None

    def cure(self, played: Estimate) -> dict[str, dict[str, float]]:
        """The aims, written as targets."""
        bounds = {aim.metric: aim.bounds_in(played) for aim in self.aims}
        return {metric: each.model_dump(exclude_none=True) for metric, each in bounds.items()}


@dataclass(frozen=True)
class Fix:
    """Changes for `model.replace` that were played together. `text` says what they gave.

    `fixed` and `left` hold the subjects of the problems that they cure, and of the others.
    """

    changes: Changes | None
    text: str
    fixed: tuple[str, ...] = ()
    left: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.text


def untried(idea: str) -> str:
    """A sentence of advice that no trial stands behind, marked as such."""
    return f"An untried idea: {idea[0].lower()}{idea[1:]}"
