"""Searches along one parameter while the others stand still."""

import math
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from balance.studies.tuning.candidates import Candidate, Candidates, best_between
from balance.studies.tuning.space import Axis, Cost, FrozenChanges, Space

# Less than this share of the shortfall is no progress.
PROGRESS = 0.03
_SPLITS = 3
_SPLITS_TOWARDS_A_PASS = 24
# A bisection stops when what is unknown is this share of the change, and of the value.
_PRECISION, _PRECISION_WITH_CHANCE = 0.02, 0.15


@dataclass(eq=False)
class SearchLine:
    """The candidates met when one parameter is moved one way from `start`."""

    space: Space
    start: Candidate
    axis: Axis
    direction: int
    points: dict[float, Candidate] = field(init=False)

    def __post_init__(self) -> None:
        value = dict(self.start.change).get(self.axis.name, self.axis.origin)
        self.points = {value: self.start}
        self.probes = self.axis.probes(value, self.direction)

    def at(self, value: float) -> FrozenChanges:
        return self.space.moved(self.start.change, self.axis, value)

    @property
    def best(self) -> Candidate:
        return min(self.points.values(), key=lambda candidate: standing(self.space, candidate))

    @property
    def hope(self) -> float:
        """The least shortfall that may lie on the line."""
        return min((bound for bound, _, _ in self._stretches()), default=self.start.shortfall)

    @property
    def helps(self) -> bool:
        return self.hope < self.start.shortfall * (1 - PROGRESS)

    @property
    def helped(self) -> set[int]:
        """The positions of the targets that come nearer somewhere on the line."""
        start = np.nan_to_num(self.start.gaps, nan=np.inf)
        gaps = np.array([candidate.gaps for candidate in self.points.values()])
        nearer = (np.abs(gaps) < np.abs(start) * (1 - PROGRESS)) | (gaps * np.sign(start) < 0)
        return set(np.flatnonzero(nearer.any(axis=0)).tolist())

    @property
    def harms(self) -> bool:
        worst = max(candidate.shortfall for candidate in self.points.values())
        return not self.helps and worst > self.start.shortfall * (1 + PROGRESS)

    @property
    def inert(self) -> bool:
        means = self.start.means
        return all(np.array_equal(means, t.means, equal_nan=True) for t in self.points.values())

    def explore(self, candidates: Candidates) -> Candidate:
        """Split the stretches that may hold something better, and return the best candidate."""
        for split in range(_SPLITS_TOWARDS_A_PASS):
            best = self.best
            if best.passes or (split >= _SPLITS and self.hope > 0):
                break
            value = self._next_value(best, candidates.deterministic)
            if value is None:
                break
            self.points[value] = candidates(self.at(value))
        return self.best

    def _stretches(self) -> list[tuple[float, float, float]]:
        pairs = pairwise(sorted(self.points))
        return [(best_between(self.points[a], self.points[b]), a, b) for a, b in pairs]

    def _next_value(self, best: Candidate, exact: bool) -> float | None:
        """Where the metrics cross their targets, or else beside the best: it may be on a hump."""
        for bound, low, high in sorted(self._stretches(), key=lambda s: (s[0], s[1] - s[2])):
            beside = best in (self.points[low], self.points[high]) and best is not self.start
            worthwhile = beside or bound < best.shortfall * (1 - PROGRESS)
            wide = exact or high - low > PROGRESS * max(abs(low), abs(high))
            if worthwhile and wide and (value := self.axis.between(low, high)) is not None:
                return value
        return None


def standing(space: Space, candidate: Candidate) -> tuple[float, Cost, FrozenChanges]:
    """Orders passes by their cost, then misses, among which a large change must earn its place."""
    cost = space.cost(candidate.change)
    penalty = PROGRESS * (len(candidate.change) + min(cost[1], 5) / 5)
    return candidate.shortfall * (1 + penalty), cost, candidate.change


def screen(
    space: Space, candidates: Candidates, start: Candidate, axes: list[Axis]
) -> list[SearchLine]:
    """Probe each axis both ways: a modest step, then the bound unless that step did harm."""
    lines = [SearchLine(space, start, axis, direction) for axis in axes for direction in (1, -1)]
    lines = [line for line in lines if line.probes]
    _probe(candidates, [(line, line.probes[0]) for line in lines])
    helping = {line.axis for line in lines if line.helps}
    further = [
        line
        for line in lines
        if not line.best.passes and (line.helps or not (line.harms or line.axis in helping))
    ]
    _probe(candidates, [(line, line.probes[-1]) for line in further])
    return lines


def _probe(candidates: Candidates, probes: list[tuple[SearchLine, float]]) -> None:
    played = candidates.many(line.at(value) for line, value in probes)
    for (line, value), candidate in zip(probes, played, strict=True):
        line.points[value] = candidate


def shrink(
    space: Space, candidates: Candidates, change: FrozenChanges, axis: Axis, reach: float = math.inf
) -> FrozenChanges:
    """Draw one parameter of a passing change back as far as it still passes.

    Gives up at once if it cannot come within the relative distance `reach`.
    """
    precision = _PRECISION if candidates.deterministic else _PRECISION_WITH_CHANCE
    if axis.whole and candidates.deterministic:
        precision = 0
    failing, passing = axis.origin, dict(change).get(axis.name, axis.origin)
    if axis.distance(passing) > reach:
        limit = _furthest(axis, math.copysign(reach * axis.unit, passing - failing), precision)
        if reach <= 0 or limit is None or not candidates(space.moved(change, axis, limit)).passes:
            return change
        passing = limit
    while (value := axis.between(failing, passing)) is not None:
        moved = abs(passing - axis.origin)
        if abs(passing - failing) <= precision * min(moved, max(abs(failing), moved / 10)):
            break
        if candidates(space.moved(change, axis, value)).passes:
            passing = value
        else:
            failing = value
    return space.moved(change, axis, passing)


def _furthest(axis: Axis, step: float, precision: float) -> float | None:
    """A round value just short of `step` from the origin, if one is allowed."""
    limit = axis.origin + step
    value = axis.between(limit - precision * step, limit)
    if value is None and axis.whole:
        value = math.floor(limit) if step > 0 else math.ceil(limit)
    return value if value is not None and axis.low <= value <= axis.high else None
