"""The least change that meets some aims and does no harm.

Directions are screened on few runs. Where none is enough alone, the best is taken as a first step,
and the game is asked again what now stands in the way. What passes is settled on many runs.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from balance.fixes.adviser import Direction, OutOfTrialsError, Trials
from balance.fixes.harm import harm
from balance.fixes.ladders import first_enough, ladder
from balance.montecarlo.estimate import Estimate
from balance.problems import Aim, Changes, aims_of
from balance.targets import Bounds
from balance.tiers import LUCK

# A fix may be this many times the least that cures.
_ROOM = 1.25
_RANKS = range(LUCK.rank + 1)
_MOST_STEPS = 8
# Shares of a trouble that differ by less are a tie.
_TIE = 0.05
# A trouble that the game already has may grow by this share before that counts as worse.
_LEEWAY = 0.25
# Settling looks this many rungs past what the screening found.
_RUNGS_BEYOND = 5
# Below this, one more of a whole amount is too coarse a step.
_FINE_BELOW = 10


class _PartialCure(NamedTuple):
    """Changes that are not yet a cure. `left` is the share of the trouble that remains."""

    left: float
    changes: Changes


class FixSearch:
    """For one set of aims. `spared` must get no worse, and `taken` must not be pulled against."""

    def __init__(
        self, trials: Trials, aims: Sequence[Aim], spared: Sequence[Aim], taken: Changes
    ) -> None:
        self._trials, self._model, self._aims = trials, trials.model, aims
        self._spared, self._taken = spared, taken
        self._confirming = trials.effort.confirming_runs
        self._ends = dict(taken)
        self._kept_by_runs: dict[int, list[Aim]] = {}
        self.tried: dict[str, None] = {}  # parameters, in order
        self.refused: tuple[Changes, str] | None = None  # the first cure that did harm, and which

    def least(self) -> Changes | None:
        """Of the lowest tier of changes that has a cure. Raises `OutOfTrialsError`."""
        if self._meets(self._aims, {}, self._confirming):
            return None
        for rank in _RANKS:
            for changes in self._screened({}, rank, _MOST_STEPS):
                if cure := self.least_part_of(changes):
                    return cure
        return None

    def least_part_of(self, changes: Changes) -> Changes | None:
        """These changes, trimmed to what the aims need. Raises `OutOfTrialsError`."""
        self._ends = {**changes, **self._ends}
        if len(changes) > 1:
            changes = self._trimmed(changes, self._screening)
        changes = self._trimmed(self._topped_up(changes), self._confirming)
        if not self._is_cure(changes):
            return None
        with suppress(OutOfTrialsError):
            if not self._is_sure(changes) and self._is_cure(padded := self._padded(changes)):
                return padded
        return changes

    def completed(self, changes: Changes) -> Changes | None:
        """These changes, and what more it takes. Raises `OutOfTrialsError`."""
        if self._is_cure(changes):
            return changes
        screened = (each for rank in _RANKS for each in self._screened(changes, rank, _MOST_STEPS))
        return next(filter(self._is_cure, map(self._topped_up, screened)), None)

    def is_met_by(self, played: Estimate | None) -> bool:
        """Whether these confirming runs meet the aims, and spoil nothing."""
        return all(aim.holds(played) for aim in (*self._aims, *self._kept(self._confirming)))

    @cached_property
    def _screening(self) -> int:
        """Few runs, unless the trouble is too rare to show in them."""
        runs = self._trials.effort.screening_runs
        return self._confirming if self._meets(self._aims, {}, runs) else runs

    def _screened(self, changes: Changes, rank: int, steps: int) -> Iterator[Changes]:
        """Cures that go on from these changes, as far as few runs can tell."""
        if (played := self._trials.play(changes, self._screening)) is None:
            return
        if not (missed := self._missed(changes, self._screening)):
            yield changes
            return
        first_steps = []
        directions = self._trials.directions(changes, played, missed[0]) if steps else []
        # To go further with a parameter is a smaller change than to bring in another.
        for direction in sorted(directions, key=lambda each: each.parameter not in changes):
            if not self._is_open(direction, changes, rank):
                continue
            if not (step := self._along(direction, changes, missed[0])):
                continue
            if not (still := self._missed(step.changes, self._screening)):
                yield step.changes
                continue
            # A first step may break a target, as a later one can meet it again.
            if not self._harm(step.changes, self._screening) or self._is_sound(step.changes):
                spoilt = any(aim not in missed for aim in still)
                first_steps.append(step._replace(left=step.left + spoilt / 2))
        if first_steps:
            least = min(step.left for step in first_steps)
            best = next(step for step in first_steps if step.left <= least + _TIE)
            yield from self._screened(best.changes, rank, steps - 1)

    def _along(self, direction: Direction, changes: Changes, aim: Aim) -> _PartialCure | None:
        """The least move that gets to the aim or, failing that, the least that does most for it."""
        name = direction.parameter
        self._ends |= {name: direction.end, **direction.also}
        self.tried[name] = None
        now = changes.get(name, self._value(name))
        guess = now + (direction.end - now) / 4 if direction.guess is None else direction.guess
        values = self._ladder(name, now, *[guess] * (direction.guess is not None))
        if not (rungs := range(self._rung(values, now) + 1, len(values))):
            return None
        before = self._gap(aim, changes)
        steps: dict[int, _PartialCure] = {}

        def left_at(rung: int) -> float:
            moved = {**changes, name: values[rung], **direction.also}
            after = self._gap(aim, moved)
            left = 1.0 if math.isnan(before) else after / before
            left = math.inf if math.isnan(after) else max(left, 0) if after else 0.0
            steps[rung] = _PartialCure(left, moved)
            return left

        def gets_there(rung: int) -> bool:
            # Where a move changed nothing, and nor does the furthest, no move between them will.
            lefts = [1.0, *(steps[each].left for each in sorted(steps) if each < rung)]
            has_stalled = len(lefts) > 1 and lefts[-1] == lefts[-2] > 0
            return not (has_stalled and left_at(rungs[-1]) == lefts[-1]) and left_at(rung) == 0

        first = max(self._rung(values, guess), rungs.start)
        if (found := first_enough(gets_there, rungs, first, stride=3)) is not None:
            return steps[found]
        least = min(step.left for step in steps.values())
        if least < 1 - _TIE:
            return next(steps[rung] for rung in sorted(steps) if steps[rung].left <= least + _TIE)
        return None if direction.guess is None or math.isinf(steps[first].left) else steps[first]

    def _topped_up(self, changes: Changes) -> Changes:
        """Many runs may ask for a little more than few did."""
        for name in reversed(list(changes)):
            if self._missed(changes, self._confirming):
                changes = self._refitted(changes, name, self._confirming)
        return changes

    def _trimmed(self, changes: Changes, runs: int) -> Changes:
        """Each change is cut back as far as it can be, or dropped. One cut may allow another."""
        while not self._missed(before := changes, runs):
            for name in before:
                changes = self._refitted(changes, name, runs)
            if changes == before:
                break
        return changes

    def _refitted(self, changes: Changes, name: str, runs: int) -> Changes:
        """With the least move of this parameter that misses nothing; as it is, if there is none."""
        values = self._ladder(name, changes[name])

        def at(rung: int) -> Changes:
            moved = {**changes, name: values[rung]}
            return {each: value for each, value in moved.items() if rung or each != name}

        now = self._rung(values, changes[name])
        if len(changes) > 1 and not self._missed(at(0), runs):
            return at(0)
        rungs = range(1, min(now + _RUNGS_BEYOND + 1, len(values)))
        found = first_enough(lambda rung: not self._missed(at(rung), runs), rungs, now)
        if found is None:
            return changes
        # Luck can make a rung fail between two that pass, so the promise is checked by itself.
        move = abs(values[found] - values[0])
        less = max(rung for rung in range(found) if abs(values[rung] - values[0]) * _ROOM < move)
        if self._is_noisy(runs) and less and not self._missed(at(less), runs):
            return self._refitted(at(less), name, runs)
        return at(found)

    def _is_noisy(self, runs: int) -> bool:
        is_exact = self._trials.adviser.estimate.simulation.deterministic
        return runs == self._confirming and not is_exact

    def _padded(self, changes: Changes) -> Changes:
        """The least cure lies at the edge, where other luck undoes it. This uses the room left."""
        padded = {}
        for name, value in changes.items():
            values = self._ladder(name, value)
            too_little = abs(values[self._rung(values, value) - 1] - values[0])
            room = max(_ROOM * too_little, abs(value - values[0]))
            padded[name] = [each for each in values if abs(each - values[0]) <= room][-1]
        return padded

    def _is_cure(self, changes: Changes) -> bool:
        runs = self._confirming
        return not self._missed(changes, runs) and not self._harm(changes, runs)

    def _is_sure(self, changes: Changes) -> bool:
        played = self._trials.play(changes, self._confirming)
        return played is not None and all(aim.is_sure(played) for aim in self._aims)

    def _harm(self, changes: Changes, runs: int) -> str:
        trials = self._trials
        played = trials.play(changes, runs)
        found = harm(self._model, trials.game(changes), trials.baseline(runs), played)
        if found and not self.refused and self._meets(self._aims, changes, runs):
            self.refused = changes, found
        return found

    def _is_sound(self, changes: Changes) -> bool:
        return not harm(self._model, self._trials.game(changes))

    def _missed(self, changes: Changes, runs: int) -> list[Aim]:
        played = self._trials.play(changes, runs)
        return [aim for aim in (*self._aims, *self._kept(runs)) if not aim.holds(played)]

    def _meets(self, aims: Sequence[Aim], changes: Changes, runs: int) -> bool:
        played = self._trials.play(changes, runs)
        return all(aim.holds(played) for aim in aims)

    def _gap(self, aim: Aim, changes: Changes) -> float:
        played = self._trials.play(changes, self._screening)
        return math.nan if played is None else aim.gap(played)

    def _kept(self, runs: int) -> list[Aim]:
        """The met targets and what is spared, as far as the unchanged game has them in so many."""
        if runs not in self._kept_by_runs:
            baseline, result = self._trials.baseline(runs), self._trials.adviser.estimate
            met = (aim for aim in aims_of(self._model.targets) if aim.holds(result))
            spared = (aim for aim in self._spared if not aim.has_vanished(baseline))
            self._kept_by_runs[runs] = [
                *(_eased(aim, baseline) for aim in met if not aim.has_vanished(baseline)),
                *(_no_worse(aim, baseline) for aim in spared),
            ]
        return self._kept_by_runs[runs]

    def _is_open(self, direction: Direction, changes: Changes, rank: int) -> bool:
        name, end = direction.parameter, direction.end
        moves = {name: end, **direction.also}
        if not all(self._may_move(*move, changes) for move in moves.items()):
            return False
        return self._model.tier(name, end > self._value(name)).rank <= rank

    def _may_move(self, name: str, end: float, changes: Changes) -> bool:
        """Never against an earlier fix or step. A parameter without a value cannot move."""
        if name not in self._model.parameter_specs:
            return False
        start = self._value(name)
        moved = (each[name] - start for each in (self._taken, changes) if name in each)
        is_further = (end - changes.get(name, start)) * (end - start) > 0
        return is_further and all(move * (end - start) > 0 for move in moved)

    def _ladder(self, name: str, *through: float) -> list[float]:
        parameter = self._model.parameter_specs[name]
        start, end = parameter.value, min(max(self._ends[name], parameter.low), parameter.high)
        # An earlier step may have gone past the end, or the other way.
        is_beyond = (through[0] - end) * (through[0] - start) > 0
        end = through[0] if is_beyond else end
        whole = parameter.whole and (parameter.counted or not 0 < start < _FINE_BELOW)
        if parameter.whole and not whole:
            whole = bool(self._model.unwritable({name: start + 0.5}))
        return ladder(start, end, whole=whole, through=through)

    def _value(self, name: str) -> float:
        return self._model.parameter_specs[name].value

    @staticmethod
    def _rung(values: Sequence[float], value: float) -> int:
        return min(range(len(values)), key=lambda rung: abs(values[rung] - value))


def _no_worse(aim: Aim, baseline: Estimate) -> Aim:
    """It fails only where a change makes things clearly worse than they were."""
    _, low, high = baseline.interval(aim.metric)
    eased = _eased(aim, baseline, _LEEWAY, noise=(high - low) / 2)
    return replace(eased, may_vanish=True)


def _eased(aim: Aim, baseline: Estimate, leeway: float = 1e-9, noise: float = 0.0) -> Aim:
    """Where the unchanged game misses the aim, the bound moves out to its value."""
    gap = aim.gap(baseline) * (1 + leeway)
    if gap and aim.apart_from:
        gap /= 1 - baseline.mean(aim.apart_from)
    low, high = aim.bounds.min, aim.bounds.max
    bounds = Bounds.model_construct(
        min=None if low is None else low + min(gap, 0) - noise,
        max=None if high is None else high + max(gap, 0) + noise,
    )
    return replace(aim, bounds=bounds)
