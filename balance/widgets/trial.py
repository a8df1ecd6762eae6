"""One version of a game, played a little at a time."""

from dataclasses import replace
from functools import cached_property
from math import ceil
from time import perf_counter
from typing import Any

from balance.model import Model
from balance.montecarlo.runner import play, refine
from balance.montecarlo.simulation import Simulation
from balance.result import Result
from balance.studies.study import Playing

# A slider that moves during a stage waits for its end. A cluster needs longer ones to be of use.
_STAGE_SECONDS = 0.04
_REMOTE_STAGE_SECONDS = 1.0


class LiveTrial:
    """A model and its growing result. Stages end on whole chunks, so the last equals `simulate`."""

    def __init__(self, model: Model[Any], playing: Playing) -> None:
        self.model = model
        self.result: Result | None = None
        self._playing = playing
        self._chunks = 2

    @cached_property
    def unplayable(self) -> str | None:
        return self.model.unplayable

    @cached_property
    def simulation(self) -> Simulation:
        return self.model.prepare(**self._playing.options)

    @property
    def finished(self) -> bool:
        """Whether there is nothing more to play."""
        if self.result is None:
            return bool(self.unplayable)
        return self.result.deterministic or self.result.runs >= self._playing.runs

    def warm_up(self) -> None:
        """Load or compile the engine on this thread, whose notices reach the right cell."""
        if not self.unplayable:
            self.simulation.play(0, 0, 1, self.simulation.new_tallies())

    def start(self) -> None:
        """Make the quick estimate, unless there is one: half a chunk, and rough intervals."""
        if self.result is None and not self.unplayable:
            runs, chunk = self._playing.runs, self.simulation.chunk_runs
            is_rough = runs > chunk
            estimate = play(
                self.simulation, ceil(chunk / 2) if is_rough else runs, self._playing.seed
            )
            self.result = self.model.result(replace(estimate, is_rough=is_rough))

    def advance(self) -> None:
        """Play one more short stage."""
        assert self.result is not None
        playing, began, estimate = self._playing, perf_counter(), self.result.estimate
        if estimate.is_rough:
            estimate = play(self.simulation, self.simulation.chunk_runs, playing.seed)
        runs = min(estimate.runs + self._chunks * self.simulation.chunk_runs, playing.runs)
        self.result = self.model.result(
            refine(estimate, runs, workers=playing.workers, executor=playing.executor)
        )
        aim = _STAGE_SECONDS if playing.executor is None else _REMOTE_STAGE_SECONDS
        if perf_counter() - began < aim:
            self._chunks *= 2
