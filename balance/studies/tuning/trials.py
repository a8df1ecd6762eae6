"""Plays candidates on one seed, each for no more runs than it takes to judge it.

A candidate gets more runs only while it is a close call, up to `GROWTH` times `runs`. A narrow miss
that would spare a parameter gets `GROWTH` times that. To pass, a mean must be inside its bounds by
two standard errors of the confirmation, or by a quarter of the target's width if that is less. The
untouched game needs half that margin.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from threading import Event

from balance.errors import DataError
from balance.fixes.harm import harm
from balance.montecarlo.estimate import Estimate
from balance.montecarlo.narrowed import Narrowed, chosen_metrics
from balance.montecarlo.progress import Advance
from balance.montecarlo.runner import refine
from balance.studies.study import Playing
from balance.studies.tuning.aim import MARGIN, Trial, TuningAim
from balance.studies.tuning.space import Change, Cost, Space
from balance.targets import Bounds

# A close call is played for this many times `runs`, and a race grows by the same factor.
GROWTH = 4
_LEAST_RUNS = 16
# The first look at a candidate must tell a fifth of the model's own miss from noise.
_MISS_IN_ERRORS = 10
_BATCH = 16


class OutOfBudget(Exception):
    """The search has spent all that it may, or was told to stop."""


class TuningTrials:
    """Every candidate tried so far. One that is asked for again costs nothing."""

    def __init__(
        self,
        space: Space,
        targets: Mapping[str, Bounds],
        playing: Playing,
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
        self.aim = TuningAim(targets, self.metrics, GROWTH * playing.runs, barely_met)
        self.budget, self.runs_played = budget, 0
        self.seen: dict[Change, Trial] = {}
        self._exact: set[Change] = set()
        self._harms: dict[Change, str] = {}
        self._passing_costs: dict[Change, Cost] = {}
        self._first_runs = self._passing_runs = min(_LEAST_RUNS, playing.runs)
        self.original = self.verified(())
        needed = self.aim.runs_to_see(self.original, _MISS_IN_ERRORS)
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
            and self.aim.judge((), moments, exact=False, margin=MARGIN / 2).passes
        )

    def __call__(self, change: Change) -> Trial:
        return self.many([change])[0]

    def many(self, changes: Iterable[Change]) -> list[Trial]:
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

    def verified(self, change: Change) -> Trial:
        """The trial with all the runs asked for, unless it fails sooner.

        Few runs can hide a rare event. Once that has misled, every pass takes more of them.
        """
        passed = self(change).passes
        trial = self._raced(self.seen[change], in_full=True)
        if passed and not trial.passes:
            self._passing_runs = min(self._passing_runs * GROWTH, self._playing.runs)
        return trial

    def appealed(self, change: Change, factor: int = 1) -> Trial:
        """A narrow miss played on, up to `factor` times the runs of a whole race."""
        trial, limit = self(change), factor * self.aim.most_runs
        while trial.disputed and trial.moments is not None and trial.moments.runs < limit:
            runs = min(GROWTH * trial.moments.runs, limit)
            trial = self._played_on(trial, self._prepare(change), runs)
        return trial

    def _prepare(self, change: Change) -> Narrowed:
        return Narrowed(
            self._playing.prepare(self._space.model.replace(dict(change))), self.metrics
        )

    def _start(self, changes: list[Change]) -> None:
        simulations = {}
        for change in changes:
            try:
                simulations[change] = self._prepare(change)
            except DataError:
                self.seen[change] = self.aim.refused(change)
                self._advance(1)
        estimates = replace(self._playing, runs=self._first_runs).play(simulations.values())
        for (change, simulation), estimate in zip(simulations.items(), estimates, strict=True):
            if simulation.deterministic:
                self._exact.add(change)
            self._raced(self._record(change, estimate, 0), simulation)
            self._advance(1)

    def _raced(
        self, trial: Trial, simulation: Narrowed | None = None, *, in_full: bool = False
    ) -> Trial:
        """Play on while it is a close call, or passes on too few runs.

        A change that costs more than a known pass can only point the way, and is not raced.
        """
        change, runs = trial.change, self._playing.runs
        cost = self._space.cost(change)
        outdone = cost > min(self._passing_costs.values(), default=cost)
        if change in self._exact or ((outdone or self._stop.is_set()) and not in_full):
            return trial
        least = runs if in_full else self._passing_runs
        while trial.moments is not None and not trial.harm:
            played = trial.moments.runs
            if trial.decided and (played >= least or (change and not trial.passes)):
                break
            simulation = simulation or self._prepare(change)
            rung = min(played * GROWTH, runs if played < runs else self.aim.most_runs)
            trial = self._played_on(trial, simulation, rung)
        return trial

    def _played_on(self, trial: Trial, simulation: Narrowed, runs: int) -> Trial:
        assert trial.moments is not None
        so_far = Estimate(simulation, self._playing.seed, trial.moments, {})
        more = refine(so_far, runs, workers=self._playing.workers, executor=self._playing.executor)
        return self._record(trial.change, more, so_far.runs)

    def _record(self, change: Change, estimate: Estimate, counted_runs: int) -> Trial:
        self.runs_played += estimate.runs - counted_runs
        trial = self.aim.judge(change, estimate.moments, exact=change in self._exact)
        # The audit is dear, and only what improves on the game can become an answer.
        if change and trial.shortfall < self.seen[()].shortfall:
            trial = replace(trial, harm=self._harm(change))
        self.seen[change] = trial
        self._passing_costs.pop(change, None)
        if trial.passes:
            self._passing_costs[change] = self._space.cost(change)
        return trial

    def _harm(self, change: Change) -> str:
        if change not in self._harms:
            model = self._space.model
            self._harms[change] = harm(model, model.replace(dict(change)))
        return self._harms[change]
