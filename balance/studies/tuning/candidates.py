"""Plays candidates on one seed, each for no more runs than it takes to judge it.

A candidate gets more runs only while it is a close call, up to `GROWTH` times `runs`. A narrow miss
that would spare a parameter gets `GROWTH` times that. To pass, a mean must be inside its bounds by
two standard errors of the confirmation, or by a quarter of the target's width if that is less. The
untouched game needs half that margin.
"""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from threading import Event

import numpy as np

from balance.errors import DataError
from balance.fixes.harm import harm
from balance.montecarlo.estimate import Estimate
from balance.montecarlo.intervals import ratio
from balance.montecarlo.metrics import Kind, Metrics
from balance.montecarlo.moments import Floats, Moments
from balance.montecarlo.narrowed import Narrowed, chosen_metrics
from balance.montecarlo.progress import Advance
from balance.montecarlo.runner import refine
from balance.studies.study import PlayArguments
from balance.studies.tuning.space import Cost, FrozenChanges, Space
from balance.targets import Bounds

# In standard errors: the room kept inside a bound, and the lead that ends a race early.
MARGIN = 2.0
_CLEAR_MISS = 1.5
_CLEAR_HIT = 3.0
# A miss is counted in steps of 5 points of a share, or 5 % of an amount's bound.
_MISS_STEP = 0.05
_SMALL_MISS = 0.5
_NO_VALUE_SHORTFALL = 10.0
# A close call is played for this many times `runs`, and a race grows by the same factor.
GROWTH = 4
_LEAST_RUNS = 16
# The first look at a candidate must tell a fifth of the model's own miss from noise.
_MISS_IN_ERRORS = 10
_BATCH = 16


@dataclass(frozen=True, eq=False)
class Candidate:
    """A change as far as it has been played. All is NaN if the model refused it."""

    change: FrozenChanges
    moments: Moments | None
    means: Floats
    gaps: Floats  # by target: below its bounds (negative), within them (0), or above them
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


def best_between(one: Candidate, other: Candidate) -> float:
    """The least shortfall between two candidates, if each metric runs steadily between them."""
    nearer = np.fmin(np.abs(one.gaps), np.abs(other.gaps))
    return shortfall(np.where(one.gaps * other.gaps < 0, 0.0, nearer))


class Criteria:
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

    def refused(self, change: FrozenChanges) -> Candidate:
        nothing = np.full(len(self.names), np.nan)
        return Candidate(change, None, nothing, nothing, decided=True)

    def judge(
        self, change: FrozenChanges, moments: Moments, *, exact: bool, margin: float = MARGIN
    ) -> Candidate:
        means, variances = ratio(moments)
        errors = np.sqrt(variances)
        final_errors = errors * np.sqrt(moments.runs / self.most_runs)
        room = np.minimum(margin * final_errors, (self.high - self.low) / 4) * self._has_margin
        below, above = self.low + room - means, means - (self.high - room)
        outside = np.maximum(below, above)
        gaps = (np.maximum(above, 0) - np.maximum(below, 0)) / self._steps
        missed = not (outside <= _CLEAR_MISS * errors).all()
        clear = missed or bool((outside <= -_CLEAR_HIT * errors).all())
        decided = exact or clear or moments.runs >= self.most_runs
        disputed = bool(gaps.any() and (outside <= _CLEAR_HIT * errors).all())
        return Candidate(change, moments, means, gaps, decided, disputed)

    def runs_to_see(self, candidate: Candidate, errors_wanted: float) -> float:
        """The runs with which the clearest miss of `candidate` is so many standard errors wide."""
        assert candidate.moments is not None
        variances = ratio(candidate.moments)[1] * candidate.moments.runs
        missed = np.abs(candidate.gaps) > 0
        sizes = np.maximum(np.abs(candidate.gaps), _SMALL_MISS) * self._steps
        needed = variances[missed] * (errors_wanted / sizes[missed]) ** 2
        return float(needed.min()) if len(needed) else 0.0


class OutOfBudget(Exception):
    """The search has spent all that it may, or was told to stop."""


class Candidates:
    """Every candidate tried so far. One that is asked for again costs nothing."""

    def __init__(
        self,
        space: Space,
        targets: Mapping[str, Bounds],
        playing: PlayArguments,
        budget: int,
        advance: Advance = lambda done: None,
        *,
        barely_met: Collection[str] = (),
        stop: Event | None = None,
    ) -> None:
        self._stop = stop or Event()
        self._space, self._playing, self._advance = space, playing, advance
        simulation = playing.prepare(space.model)
        space.model.require_target_metrics(simulation.metrics, targets)
        self.metrics, self.deterministic = (
            chosen_metrics(targets, simulation.metrics),
            simulation.deterministic,
        )
        self.criteria = Criteria(targets, self.metrics, GROWTH * playing.runs, barely_met)
        self.budget, self.runs_played = budget, 0
        self.seen: dict[FrozenChanges, Candidate] = {}
        self._exact: set[FrozenChanges] = set()
        self._harms: dict[FrozenChanges, str] = {}
        self._passing_costs: dict[FrozenChanges, Cost] = {}
        self._first_runs = self._passing_runs = min(_LEAST_RUNS, playing.runs)
        self.original = self.verified(())
        needed = self.criteria.runs_to_see(self.original, _MISS_IN_ERRORS)
        self._first_runs = int(max(self._first_runs, min(needed, playing.runs // GROWTH)))

    @property
    def remaining(self) -> int:
        return 0 if self.seen and self._stop.is_set() else self.budget - len(self.seen)

    @property
    def already_met(self) -> bool:
        """Leaving a game alone takes only half the margin."""
        moments = self.original.moments
        return (
            moments is not None
            and self.criteria.judge((), moments, exact=False, margin=MARGIN / 2).passes
        )

    def __call__(self, change: FrozenChanges) -> Candidate:
        return self.many([change])[0]

    def many(self, changes: Iterable[FrozenChanges]) -> list[Candidate]:
        """Candidates that are asked for together share the workers."""
        wanted = list(changes)
        new = [change for change in dict.fromkeys(wanted) if change not in self.seen]
        for start in range(0, len(new), _BATCH):
            batch = new[start : start + _BATCH]
            allowed = batch[: self.remaining]
            self._start(allowed)
            if allowed != batch:
                raise OutOfBudget
        return [self._raced(self.seen[change]) for change in wanted]

    def verified(self, change: FrozenChanges) -> Candidate:
        """The candidate with all the runs asked for, unless it fails sooner.

        Few runs can hide a rare event. Once that has misled, every pass takes more of them.
        """
        passed = self(change).passes
        candidate = self._raced(self.seen[change], in_full=True)
        if passed and not candidate.passes:
            self._passing_runs = min(self._passing_runs * GROWTH, self._playing.runs)
        return candidate

    def appealed(self, change: FrozenChanges, factor: int = 1) -> Candidate:
        """A narrow miss played on, up to `factor` times the runs of a whole race."""
        candidate, limit = self(change), factor * self.criteria.most_runs
        while (
            candidate.disputed and candidate.moments is not None and candidate.moments.runs < limit
        ):
            runs = min(GROWTH * candidate.moments.runs, limit)
            candidate = self._played_on(candidate, self._prepare(change), runs)
        return candidate

    def _prepare(self, change: FrozenChanges) -> Narrowed:
        return Narrowed(
            self._playing.prepare(self._space.model.replace(dict(change))), self.metrics
        )

    def _start(self, changes: list[FrozenChanges]) -> None:
        simulations = {}
        for change in changes:
            try:
                simulations[change] = self._prepare(change)
            except DataError:
                self.seen[change] = self.criteria.refused(change)
                self._advance(1)
        estimates = replace(self._playing, runs=self._first_runs).play(simulations.values())
        for (change, simulation), estimate in zip(simulations.items(), estimates, strict=True):
            if simulation.deterministic:
                self._exact.add(change)
            self._raced(self._record(change, estimate, 0), simulation)
            self._advance(1)

    def _raced(
        self, candidate: Candidate, simulation: Narrowed | None = None, *, in_full: bool = False
    ) -> Candidate:
        """Play on while it is a close call, or passes on too few runs.

        A change that costs more than a known pass can only point the way, and is not raced.
        """
        change, runs = candidate.change, self._playing.runs
        cost = self._space.cost(change)
        outdone = cost > min(self._passing_costs.values(), default=cost)
        if change in self._exact or ((outdone or self._stop.is_set()) and not in_full):
            return candidate
        least = runs if in_full else self._passing_runs
        while candidate.moments is not None and not candidate.harm:
            played = candidate.moments.runs
            if candidate.decided and (played >= least or (change and not candidate.passes)):
                break
            simulation = simulation or self._prepare(change)
            rung = min(played * GROWTH, runs if played < runs else self.criteria.most_runs)
            candidate = self._played_on(candidate, simulation, rung)
        return candidate

    def _played_on(self, candidate: Candidate, simulation: Narrowed, runs: int) -> Candidate:
        assert candidate.moments is not None
        so_far = Estimate(simulation, self._playing.seed, candidate.moments, {})
        more = refine(so_far, runs, workers=self._playing.workers, executor=self._playing.executor)
        return self._record(candidate.change, more, so_far.runs)

    def _record(self, change: FrozenChanges, estimate: Estimate, counted_runs: int) -> Candidate:
        self.runs_played += estimate.runs - counted_runs
        candidate = self.criteria.judge(change, estimate.moments, exact=change in self._exact)
        # The audit is dear, and only what improves on the game can become an answer.
        if change and candidate.shortfall < self.seen[()].shortfall:
            candidate = replace(candidate, harm=self._harm(change))
        self.seen[change] = candidate
        self._passing_costs.pop(change, None)
        if candidate.passes:
            self._passing_costs[change] = self._space.cost(change)
        return candidate

    def _harm(self, change: FrozenChanges) -> str:
        if change not in self._harms:
            model = self._space.model
            self._harms[change] = harm(model, model.replace(dict(change)))
        return self._harms[change]
