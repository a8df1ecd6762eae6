"""The one thing that the runner needs from a game."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from balance.montecarlo.metrics import Metrics

Tallies = dict[str, NDArray[np.int64]]


class Simulation(Protocol):
    """A game made ready to play. It can be pickled, and played by several threads at once.

    It may also have a property `luck`. Without one, chance is taken to touch every metric.
    """

    @property
    def metrics(self) -> Metrics: ...

    @property
    def deterministic(self) -> bool:
        """Whether every run is the same, so that one is enough."""

    @property
    def chunk_runs(self) -> int:
        """Runs in a chunk: some 20 ms of work, reckoned from the model and never from a clock."""

    def new_tallies(self) -> Tallies:
        """Zeroed counters for what is no metric, such as histograms.

        They are integers, so their sums do not depend on which worker played what.
        """

    def play(self, seed: int, first: int, count: int, tallies: Tallies) -> NDArray[np.float64]:
        """Play `count` runs from run `first` (runs count from 0), adding to `tallies`.

        Returns shape (2, count, metrics): each run's numerators, then its denominators.
        If even the smallest chunk can be long, call `stop_if_abandoned` along the way.
        """


class Luck(NamedTuple):
    """What a game knows of its own chances. Its variants have the same metrics as itself."""

    rates: Mapping[Hashable, float]  # how often each chance comes up in a run
    oftener: Callable[[Mapping[Hashable, float]], Simulation]  # with so many more in a run
    extremes: Callable[[], Sequence[Simulation]]  # with the worst luck, and with the best
    size: int = 1  # the parts of the game, which each variant has to prepare


def luck_of(simulation: Simulation) -> Luck | None:
    if simulation.deterministic:
        return Luck({}, lambda added: simulation, lambda: [simulation])
    return getattr(simulation, "luck", None)
