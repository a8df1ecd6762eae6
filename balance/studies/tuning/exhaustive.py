"""Tries every smaller change, where the budget allows it."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations, islice

from balance.studies.tuning.space import Axis, Change, Space
from balance.studies.tuning.trials import TuningTrials

# With chance in the model, neighbours on a longer axis differ by less than the noise.
_LONGEST_WITH_CHANCE = 60
_BATCH = 8


def try_all_cheaper(space: Space, trials: TuningTrials, best: Change | None) -> bool:
    """Try the changes of whole parameters that cost less than `best`, until one passes.

    Returns whether nothing was left out, so that the cheapest pass is the cheapest there is.
    """
    longest = math.inf if trials.deterministic else _LONGEST_WITH_CHANCE
    axes = [axis for axis in space.axes.values() if axis.whole and axis.high - axis.low < longest]
    most, distance = (len(axes), math.inf) if best is None else (len(best), space.distance(best))
    for count in range(1, most + 1):
        reach = distance if count == most else math.inf
        every = (
            tuple(sorted(change))
            for chosen in combinations(axes, count)
            for change in _within(chosen, reach)
        )
        changes = list(islice(every, trials.budget + 1))
        if (
            len(changes) > trials.budget
            or len(set(changes) - trials.seen.keys()) > trials.remaining
        ):
            return False
        changes.sort(key=space.cost)
        for start in range(0, len(changes), _BATCH):
            if any(trial.passes for trial in trials.many(changes[start : start + _BATCH])):
                return len(axes) == len(space.axes)
    return len(axes) == len(space.axes)


def _within(axes: Sequence[Axis], reach: float) -> Iterator[Change]:
    """Each way to move all of these axes by a total relative distance under `reach`."""
    if not axes:
        yield ()
        return
    axis, others = axes[0], axes[1:]
    low = max(axis.low, axis.origin - reach * axis.unit)
    high = min(axis.high, axis.origin + reach * axis.unit)
    for value in range(math.ceil(low), math.floor(high) + 1):
        if 0 < axis.distance(value) < reach:
            for rest in _within(others, reach - axis.distance(value)):
                yield (axis.name, value), *rest
