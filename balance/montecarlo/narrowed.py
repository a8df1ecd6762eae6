"""A simulation seen through a chosen list of metrics."""

from collections.abc import Iterable

import numpy as np

from balance.montecarlo.metrics import Block, Kind, Metrics
from balance.montecarlo.moments import Floats
from balance.montecarlo.simulation import Luck, Simulation, Tallies, luck_of

# Runs times metrics: this keeps what is remembered to a few megabytes.
_REMEMBERED_VALUES = 250_000


def chosen_metrics(names: Iterable[str], *sources: Metrics) -> Metrics:
    """These metrics, each as the first source that has it describes it."""
    blocks = []
    for name in dict.fromkeys(names):
        source = next(each for each in sources if name in each.positions)
        position = source.positions[name]
        kind, scale = Kind(source.kinds[position]), float(source.scales[position])
        blocks.append(Block(name, None, kind, scale))
    return Metrics(blocks)


class Narrowed:
    """Yields `metrics` alone. One that the simulation lacks has no value (NaN).

    With `remember`, the first runs are played once however often they are asked for.
    """

    def __init__(self, simulation: Simulation, metrics: Metrics, *, remember: bool = False) -> None:
        self.simulation, self.metrics = simulation, metrics
        self.deterministic, self.chunk_runs = simulation.deterministic, simulation.chunk_runs
        known = simulation.metrics.positions
        self._columns = np.array([known.get(name, -1) for name in metrics.names], dtype=np.intp)
        self.present = self._columns >= 0
        self._remember = remember or self.deterministic
        self._played: dict[tuple[int, int, int], Floats] = {}

    @property
    def luck(self) -> Luck | None:
        if (luck := luck_of(self.simulation)) is None:
            return None
        return Luck(
            luck.rates,
            lambda added: Narrowed(luck.oftener(added), self.metrics),
            lambda: [Narrowed(each, self.metrics) for each in luck.extremes()],
            luck.size,
        )

    def new_tallies(self) -> Tallies:
        return {}

    def play(self, seed: int, first: int, count: int, tallies: Tallies) -> Floats:
        if self.deterministic:
            return np.repeat(self._samples(0, 0, 1), count, axis=1)
        return self._samples(seed, first, count)

    def _samples(self, seed: int, first: int, count: int) -> Floats:
        samples = self._played.get((seed, first, count))
        if samples is None:
            everything = self.simulation.play(seed, first, count, self.simulation.new_tallies())
            samples = np.zeros((2, count, len(self.metrics)))
            samples[:, :, self.present] = everything[:, :, self._columns[self.present]]
            if self._remember and (first + count) * len(self.metrics) <= _REMEMBERED_VALUES:
                self._played[seed, first, count] = samples
        return samples
