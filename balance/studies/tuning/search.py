"""Finds a change that passes, and then makes it as small as it can be.

1. Screen: each lever takes a modest step each way, then goes to its bound unless that did harm.
2. Climb: the levers that help are searched along their length, and the screening is repeated from
   the best point. If a lever meets one target and breaks another, the earlier ones are reset. If
   the climb stalls, several move at once. Then the next kind of change is let in.
3. Shrink: parameters are dropped, drawn back by bisection and swapped for others, until nothing
   smaller passes.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import combinations, islice, permutations
from random import Random

from balance.formatting import rounded
from balance.studies.tuning.aim import Trial
from balance.studies.tuning.lines import PROGRESS, Line, screen, shrink, standing
from balance.studies.tuning.space import STAGES, Axis, Change, Space
from balance.studies.tuning.trials import GROWTH, OutOfBudget, TuningTrials

# Of the levers that a model offers, the likeliest are screened first, then more of them.
_LIKELIEST, _WIDEST = 24, 100
_LIKELY_SWAPS = 4
_LINES_EXPLORED = 6
_STEPS = 6
_SCATTERED = 200
_RECONSIDERED = 6
_ATTEMPTS = 4
_KEPT_FOR_LATER = 0.6
# With chance in the model, neighbours on a longer axis differ by less than the noise.
_LONGEST_WITH_CHANCE = 60
_BATCH = 8


class Search:
    """Everything played is kept in `trials`, so the answer stands whenever the budget ends."""

    def __init__(self, space: Space, trials: TuningTrials, seed: int) -> None:
        self.space, self.trials, self._seed = space, trials, seed
        self.exhaustive = False
        self._helped: dict[str, set[int]] = defaultdict(set)
        self._completed: set[Change] = set()

    @property
    def best(self) -> Trial:
        """The cheapest trial that passes, or else the nearest miss."""
        return min(self.trials.seen.values(), key=lambda trial: standing(self.space, trial))

    def run(self) -> Trial:
        for _ in range(_ATTEMPTS):
            with suppress(OutOfBudget):
                self._search()
            if not self.best.passes or self.trials.verified(self.best.change).passes:
                break
        while self.best.passes and not self.trials.verified(self.best.change).passes:
            continue
        return self._rounded(self.best) if self.best.passes else self._pruned(self._nearest_miss())

    def _nearest_miss(self) -> Trial:
        """The best of the trials that keep every target that the game meets."""
        aim = self.trials.aim
        held = aim.holds(self.trials.original.means)
        keeping = (each for each in self.trials.seen.values() if aim.holds(each.means)[held].all())
        return min(keeping, key=lambda trial: standing(self.space, trial))

    def _search(self) -> None:
        self.exhaustive = False
        self._completed.clear()
        for stage in STAGES if self.space.picked else STAGES[-1:]:
            # The later kinds of change must get their turn before the budget ends.
            reserve = 0 if stage == STAGES[-1] else self.trials.remaining * _KEPT_FOR_LATER
            self.space.stage = stage
            start = self._cures_of(self.best)
            self._climb([start], reserve)
            if start.change:
                self._climb([self.trials.original, self.best], reserve)
            if not self.best.passes:
                self._move_together(reserve)
            if self.best.passes:
                break
        self._settle()
        if not self.best.passes and not self.exhaustive:
            self._scatter()
            self._settle()

    def _cures_of(self, trial: Trial) -> Trial:
        """Without the parameters that meet no target: the next kind may do better alone."""
        for name, _ in trial.change:
            fewer = self.trials(self.space.without(trial.change, name))
            if not fewer.harm and fewer.moments and set(fewer.missed) <= set(trial.missed):
                trial = fewer
        return trial

    def _settle(self) -> None:
        improved = None
        while self.best.passes and improved != self.best.change:
            improved = self.best.change
            self._improve(improved)
            if improved == self.best.change:
                self._reconsider(improved)
        if not self.space.picked:
            self.exhaustive = _try_all_cheaper(self.space, self.trials, improved)

    def _reconsider(self, change: Change) -> None:
        """Give more runs to the cheaper changes that missed most narrowly."""
        cost, seen = self.space.cost(change), self.trials.seen.values()
        narrow = [each for each in seen if each.disputed and self.space.cost(each.change) < cost]
        for trial in sorted(narrow, key=lambda each: each.shortfall)[:_RECONSIDERED]:
            self.trials.appealed(trial.change)

    def _levers(self, trial: Trial, width: int) -> list[Axis]:
        missed = (self.trials.aim.names[target] for target in trial.missed)
        levers = self.space.levers(missed, trial.change)
        own = self._axes(name for name, _ in trial.change)
        return list(dict.fromkeys([*own, *islice(levers, width if self.space.picked else None)]))

    def _axes(self, names: Iterable[str]) -> list[Axis]:
        return [axis for name in names if (axis := self.space.allowed(name))]

    def _climb(self, waiting: list[Trial], reserve: float = 0) -> None:
        """Move one lever at a time from the nearest miss; when stuck, go on from the next."""
        done, widened = set(), False
        for _ in range(max(_STEPS, 0 if self.space.picked else 2 * len(self.space.axes))):
            if self.best.passes or not waiting or self.trials.remaining < reserve:
                return
            trial = min(waiting, key=lambda each: standing(self.space, each))
            done.add(trial.change)
            better = self._extend(trial, self._levers(trial, _LIKELIEST))
            if not better and not widened:
                better = self._extend(trial, self._levers(trial, _WIDEST))
                widened = not better
            waiting += better
            waiting = [each for each in waiting if each.change not in done]

    def _extend(self, start: Trial, axes: list[Axis], *, fix: bool = True) -> list[Trial]:
        """The better trials that are one lever away. Those that pass are drawn back at once."""
        lines = screen(self.space, self.trials, start, axes)
        for line in lines:
            self._helped[line.axis.name] |= line.helped
        lines = [line for line in lines if line.helps]
        lines.sort(key=lambda line: (line.hope, standing(self.space, line.best)))
        for position, line in enumerate(lines):
            if line.hope == 0 or (position < _LINES_EXPLORED and not self.best.passes):
                line.explore(self.trials)
            if line.best.passes:
                self._draw_back(line.best.change, line.axis)
        for line in lines[:_LINES_EXPLORED] if fix and start.change else []:
            self._fix_side_effects(line)
        enough = start.shortfall * (1 - PROGRESS)
        return [line.best for line in lines if line.best.shortfall < enough]

    def _fix_side_effects(self, line: Line) -> None:
        """Where a lever cures what was missed and breaks something else, reset the earlier ones."""
        missed = line.start.missed
        cures = [t for t in line.points.values() if not t.harm and not t.gaps[missed].any()]
        if cures and not self.best.passes:
            earlier = self._axes(name for name, _ in line.start.change)
            self._extend(min(cures, key=lambda trial: trial.shortfall), earlier, fix=False)

    def _draw_back(self, change: Change, axis: Axis) -> None:
        """Shrink the newest lever of a pass, if that can beat the best so far."""
        ranks, distance = self.space.cost(self.best.change)
        if self.space.cost(change)[0] <= ranks:
            reach = distance - self.space.distance(self.space.without(change, axis.name))
            shrink(self.space, self.trials, change, axis, reach + 1e-9)

    def _improve(self, change: Change) -> None:
        """Try for fewer parameters, then for smaller moves, then for other levers."""
        space, trials = self.space, self.trials
        axes = [space.axes[name] for name, _ in change]
        # Bad luck should not put a parameter in the answer, so these get the most runs of all.
        if any(trials.appealed(space.without(change, axis.name), GROWTH).passes for axis in axes):
            return
        for axis in sorted(axes, key=lambda axis: -axis.distance(dict(change)[axis.name])):
            change = shrink(space, trials, change, axis)
        names = [axis.name for axis in axes]
        for dropped in [*combinations(names, 2), *combinations(names, 1)]:
            rest = space.without(change, *dropped)
            if rest and rest not in self._completed:
                self._completed.add(rest)
                self._complete(trials(rest))
            if space.cost(self.best.change)[0] < space.cost(change)[0]:
                return
        if not space.picked:
            self._trade(change, axes)

    def _complete(self, part: Trial) -> None:
        """Finish part of an answer with another lever: a likely one, or one seen to help."""
        if part.moments is not None and not part.passes and not part.harm:
            missed = set(part.missed)
            proven = self._axes(name for name, helped in self._helped.items() if missed <= helped)
            self._extend(part, list(dict.fromkeys(self._levers(part, _LIKELY_SWAPS) + proven)))

    def _trade(self, change: Change, axes: list[Axis]) -> None:
        """Push one lever further, in case that spares more of another."""
        for pushed, spared in permutations(axes, 2):
            value = dict(change)[pushed.name]
            for further in pushed.probes(value, 1 if value > pushed.origin else -1):
                traded = self.space.moved(change, pushed, further)
                if self.trials(traded).passes:
                    traded = shrink(self.space, self.trials, traded, spared)
                    shrink(self.space, self.trials, traded, pushed)

    def _move_together(self, reserve: float) -> None:
        """At a bottleneck that levers share, none helps alone: move them all at once."""
        start = self.best
        lines = screen(self.space, self.trials, start, self._levers(start, _LIKELIEST))
        # Such a lever does harm one way and nothing the other, or may only rise.
        harmful = {line.axis for line in lines if line.harms}
        harmless = [line for line in lines if not line.harms]
        blunt = [line for line in harmless if line.axis in harmful]
        rising = [line for line in harmless if line.axis.low == line.axis.origin]
        groups = blunt, [*rising, *blunt]
        self.trials.many(self._joint(start, group, end) for group in groups for end in (0, -1))
        if self.best is not start:
            self._climb([self.best], reserve)

    def _scatter(self) -> None:
        """Move levers at random, for targets that no other way has met."""
        start = self.best
        axes = self._levers(start, _WIDEST)
        lines = screen(self.space, self.trials, start, axes)
        if not lines:
            return
        random = Random(self._seed)
        live = [line.axis for line in lines if not line.inert or not self.space.picked] or axes
        for _ in range(_SCATTERED):
            if self.trials(self._random_change(random, list(dict.fromkeys(live)))).passes:
                return
        if self.best is not start:
            self._climb([self.best])

    def _joint(self, start: Trial, lines: list[Line], end: int) -> Change:
        change = start.change
        for line in lines:
            change = self.space.moved(change, line.axis, line.probes[end])
        return change

    def _random_change(self, random: Random, axes: list[Axis]) -> Change:
        change: Change = ()
        for axis in random.sample(axes, min(random.randint(1, 4), len(axes))):
            value = random.uniform(axis.low, axis.high)
            value = round(value) if axis.whole else rounded(value, 4)
            change = self.space.moved(change, axis, min(max(value, axis.low), axis.high))
        return change

    def _rounded(self, trial: Trial) -> Trial:
        with suppress(OutOfBudget):
            for name, value in trial.change:
                axis = self.space.axes[name]
                for rounder in [] if axis.whole else axis.roundings(value):
                    tried = self.trials.verified(self.space.moved(trial.change, axis, rounder))
                    if tried.passes:
                        trial = tried
                        break
        return trial

    def _pruned(self, trial: Trial) -> Trial:
        """A nearest miss without the parameters that do next to nothing for it."""
        aim, limit = self.trials.aim, trial.shortfall * (1 + PROGRESS)
        with suppress(OutOfBudget):
            for name, _ in trial.change:
                fewer = self.trials(self.space.without(trial.change, name))
                keeps = (aim.holds(fewer.means) >= aim.holds(trial.means)).all()
                trial = fewer if keeps and fewer.shortfall <= limit else trial
        return trial


def _try_all_cheaper(space: Space, trials: TuningTrials, best: Change | None) -> bool:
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
