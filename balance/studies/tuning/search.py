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
from balance.studies.tuning.candidates import GROWTH, Candidate, Candidates, OutOfBudget
from balance.studies.tuning.lines import PROGRESS, SearchLine, screen, shrink, standing
from balance.studies.tuning.space import STAGES, Axis, FrozenChanges, Space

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


class TuningSearch:
    """Everything played is kept in `candidates`, so the answer stands whenever the budget ends."""

    def __init__(self, space: Space, candidates: Candidates, seed: int) -> None:
        self.space, self.candidates, self._seed = space, candidates, seed
        self.exhaustive = False
        self._helped: dict[str, set[int]] = defaultdict(set)
        self._completed: set[FrozenChanges] = set()

    @property
    def best(self) -> Candidate:
        """The cheapest candidate that passes, or else the nearest miss."""
        return min(
            self.candidates.seen.values(), key=lambda candidate: standing(self.space, candidate)
        )

    def run(self) -> Candidate:
        for _ in range(_ATTEMPTS):
            with suppress(OutOfBudget):
                self._search()
            if not self.best.passes or self.candidates.verified(self.best.change).passes:
                break
        while self.best.passes and not self.candidates.verified(self.best.change).passes:
            continue
        return self._rounded(self.best) if self.best.passes else self._pruned(self._nearest_miss())

    def _nearest_miss(self) -> Candidate:
        """The best of the candidates that keep every target that the game meets."""
        criteria = self.candidates.criteria
        held = criteria.holds(self.candidates.original.means)
        keeping = (
            each for each in self.candidates.seen.values() if criteria.holds(each.means)[held].all()
        )
        return min(keeping, key=lambda candidate: standing(self.space, candidate))

    def _search(self) -> None:
        self.exhaustive = False
        self._completed.clear()
        for stage in STAGES if self.space.picked else STAGES[-1:]:
            # The later kinds of change must get their turn before the budget ends.
            reserve = 0 if stage == STAGES[-1] else self.candidates.remaining * _KEPT_FOR_LATER
            self.space.stage = stage
            start = self._cures_of(self.best)
            self._climb([start], reserve)
            if start.change:
                self._climb([self.candidates.original, self.best], reserve)
            if not self.best.passes:
                self._move_together(reserve)
            if self.best.passes:
                break
        self._settle()
        if not self.best.passes and not self.exhaustive:
            self._scatter()
            self._settle()

    def _cures_of(self, candidate: Candidate) -> Candidate:
        """Without the parameters that meet no target: the next kind may do better alone."""
        for name, _ in candidate.change:
            fewer = self.candidates(self.space.without(candidate.change, name))
            if not fewer.harm and fewer.moments and set(fewer.missed) <= set(candidate.missed):
                candidate = fewer
        return candidate

    def _settle(self) -> None:
        improved = None
        while self.best.passes and improved != self.best.change:
            improved = self.best.change
            self._improve(improved)
            if improved == self.best.change:
                self._reconsider(improved)
        if not self.space.picked:
            self.exhaustive = _try_all_cheaper(self.space, self.candidates, improved)

    def _reconsider(self, change: FrozenChanges) -> None:
        """Give more runs to the cheaper changes that missed most narrowly."""
        cost, seen = self.space.cost(change), self.candidates.seen.values()
        narrow = [each for each in seen if each.disputed and self.space.cost(each.change) < cost]
        for candidate in sorted(narrow, key=lambda each: each.shortfall)[:_RECONSIDERED]:
            self.candidates.appealed(candidate.change)

    def _levers(self, candidate: Candidate, width: int) -> list[Axis]:
        missed = (self.candidates.criteria.names[target] for target in candidate.missed)
        levers = self.space.levers(missed, candidate.change)
        own = self._axes(name for name, _ in candidate.change)
        return list(dict.fromkeys([*own, *islice(levers, width if self.space.picked else None)]))

    def _axes(self, names: Iterable[str]) -> list[Axis]:
        return [axis for name in names if (axis := self.space.allowed(name))]

    def _climb(self, waiting: list[Candidate], reserve: float = 0) -> None:
        """Move one lever at a time from the nearest miss; when stuck, go on from the next."""
        done, widened = set(), False
        for _ in range(max(_STEPS, 0 if self.space.picked else 2 * len(self.space.axes))):
            if self.best.passes or not waiting or self.candidates.remaining < reserve:
                return
            candidate = min(waiting, key=lambda each: standing(self.space, each))
            done.add(candidate.change)
            better = self._extend(candidate, self._levers(candidate, _LIKELIEST))
            if not better and not widened:
                better = self._extend(candidate, self._levers(candidate, _WIDEST))
                widened = not better
            waiting += better
            waiting = [each for each in waiting if each.change not in done]

    def _extend(self, start: Candidate, axes: list[Axis], *, fix: bool = True) -> list[Candidate]:
        """The better candidates that are one lever away. Those that pass are drawn back at once."""
        lines = screen(self.space, self.candidates, start, axes)
        for line in lines:
            self._helped[line.axis.name] |= line.helped
        lines = [line for line in lines if line.helps]
        lines.sort(key=lambda line: (line.hope, standing(self.space, line.best)))
        for position, line in enumerate(lines):
            if line.hope == 0 or (position < _LINES_EXPLORED and not self.best.passes):
                line.explore(self.candidates)
            if line.best.passes:
                self._draw_back(line.best.change, line.axis)
        for line in lines[:_LINES_EXPLORED] if fix and start.change else []:
            self._fix_side_effects(line)
        enough = start.shortfall * (1 - PROGRESS)
        return [line.best for line in lines if line.best.shortfall < enough]

    def _fix_side_effects(self, line: SearchLine) -> None:
        """Where a lever cures what was missed and breaks something else, reset the earlier ones."""
        missed = line.start.missed
        cures = [t for t in line.points.values() if not t.harm and not t.gaps[missed].any()]
        if cures and not self.best.passes:
            earlier = self._axes(name for name, _ in line.start.change)
            self._extend(min(cures, key=lambda candidate: candidate.shortfall), earlier, fix=False)

    def _draw_back(self, change: FrozenChanges, axis: Axis) -> None:
        """Shrink the newest lever of a pass, if that can beat the best so far."""
        ranks, distance = self.space.cost(self.best.change)
        if self.space.cost(change)[0] <= ranks:
            reach = distance - self.space.distance(self.space.without(change, axis.name))
            shrink(self.space, self.candidates, change, axis, reach + 1e-9)

    def _improve(self, change: FrozenChanges) -> None:
        """Try for fewer parameters, then for smaller moves, then for other levers."""
        space, candidates = self.space, self.candidates
        axes = [space.axes[name] for name, _ in change]
        # Bad luck should not put a parameter in the answer, so these get the most runs of all.
        if any(
            candidates.appealed(space.without(change, axis.name), GROWTH).passes for axis in axes
        ):
            return
        for axis in sorted(axes, key=lambda axis: -axis.distance(dict(change)[axis.name])):
            change = shrink(space, candidates, change, axis)
        names = [axis.name for axis in axes]
        for dropped in [*combinations(names, 2), *combinations(names, 1)]:
            rest = space.without(change, *dropped)
            if rest and rest not in self._completed:
                self._completed.add(rest)
                self._complete(candidates(rest))
            if space.cost(self.best.change)[0] < space.cost(change)[0]:
                return
        if not space.picked:
            self._trade(change, axes)

    def _complete(self, part: Candidate) -> None:
        """Finish part of an answer with another lever: a likely one, or one seen to help."""
        if part.moments is not None and not part.passes and not part.harm:
            missed = set(part.missed)
            proven = self._axes(name for name, helped in self._helped.items() if missed <= helped)
            self._extend(part, list(dict.fromkeys(self._levers(part, _LIKELY_SWAPS) + proven)))

    def _trade(self, change: FrozenChanges, axes: list[Axis]) -> None:
        """Push one lever further, in case that spares more of another."""
        for pushed, spared in permutations(axes, 2):
            value = dict(change)[pushed.name]
            for further in pushed.probes(value, 1 if value > pushed.origin else -1):
                traded = self.space.moved(change, pushed, further)
                if self.candidates(traded).passes:
                    traded = shrink(self.space, self.candidates, traded, spared)
                    shrink(self.space, self.candidates, traded, pushed)

    def _move_together(self, reserve: float) -> None:
        """At a bottleneck that levers share, none helps alone: move them all at once."""
        start = self.best
        lines = screen(self.space, self.candidates, start, self._levers(start, _LIKELIEST))
        # Such a lever does harm one way and nothing the other, or may only rise.
        harmful = {line.axis for line in lines if line.harms}
        harmless = [line for line in lines if not line.harms]
        blunt = [line for line in harmless if line.axis in harmful]
        rising = [line for line in harmless if line.axis.low == line.axis.origin]
        groups = blunt, [*rising, *blunt]
        self.candidates.many(self._joint(start, group, end) for group in groups for end in (0, -1))
        if self.best is not start:
            self._climb([self.best], reserve)

    def _scatter(self) -> None:
        """Move levers at random, for targets that no other way has met."""
        start = self.best
        axes = self._levers(start, _WIDEST)
        lines = screen(self.space, self.candidates, start, axes)
        if not lines:
            return
        random = Random(self._seed)
        live = [line.axis for line in lines if not line.inert or not self.space.picked] or axes
        for _ in range(_SCATTERED):
            if self.candidates(self._random_change(random, list(dict.fromkeys(live)))).passes:
                return
        if self.best is not start:
            self._climb([self.best])

    def _joint(self, start: Candidate, lines: list[SearchLine], end: int) -> FrozenChanges:
        change = start.change
        for line in lines:
            change = self.space.moved(change, line.axis, line.probes[end])
        return change

    def _random_change(self, random: Random, axes: list[Axis]) -> FrozenChanges:
        change: FrozenChanges = ()
        for axis in random.sample(axes, min(random.randint(1, 4), len(axes))):
            value = random.uniform(axis.low, axis.high)
            value = round(value) if axis.whole else rounded(value, 4)
            change = self.space.moved(change, axis, min(max(value, axis.low), axis.high))
        return change

    def _rounded(self, candidate: Candidate) -> Candidate:
        with suppress(OutOfBudget):
            for name, value in candidate.change:
                axis = self.space.axes[name]
                for rounder in [] if axis.whole else axis.roundings(value):
                    tried = self.candidates.verified(
                        self.space.moved(candidate.change, axis, rounder)
                    )
                    if tried.passes:
                        candidate = tried
                        break
        return candidate

    def _pruned(self, candidate: Candidate) -> Candidate:
        """A nearest miss without the parameters that do next to nothing for it."""
        criteria, limit = self.candidates.criteria, candidate.shortfall * (1 + PROGRESS)
        with suppress(OutOfBudget):
            for name, _ in candidate.change:
                fewer = self.candidates(self.space.without(candidate.change, name))
                keeps = (criteria.holds(fewer.means) >= criteria.holds(candidate.means)).all()
                candidate = fewer if keeps and fewer.shortfall <= limit else candidate
        return candidate


def _try_all_cheaper(space: Space, candidates: Candidates, best: FrozenChanges | None) -> bool:
    """Try the changes of whole parameters that cost less than `best`, until one passes.

    Returns whether nothing was left out, so that the cheapest pass is the cheapest there is.
    """
    longest = math.inf if candidates.deterministic else _LONGEST_WITH_CHANCE
    axes = [axis for axis in space.axes.values() if axis.whole and axis.high - axis.low < longest]
    most, distance = (len(axes), math.inf) if best is None else (len(best), space.distance(best))
    for count in range(1, most + 1):
        reach = distance if count == most else math.inf
        every = (
            tuple(sorted(change))
            for chosen in combinations(axes, count)
            for change in _within(chosen, reach)
        )
        changes = list(islice(every, candidates.budget + 1))
        if (
            len(changes) > candidates.budget
            or len(set(changes) - candidates.seen.keys()) > candidates.remaining
        ):
            return False
        changes.sort(key=space.cost)
        for start in range(0, len(changes), _BATCH):
            if any(
                candidate.passes for candidate in candidates.many(changes[start : start + _BATCH])
            ):
                return len(axes) == len(space.axes)
    return len(axes) == len(space.axes)


def _within(axes: Sequence[Axis], reach: float) -> Iterator[FrozenChanges]:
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
