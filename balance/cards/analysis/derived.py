"""Matches played again for an answer, and measured in other terms than their own metrics."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from balance.montecarlo.metrics import Block, Kind, Metrics
from balance.montecarlo.moments import Floats
from balance.montecarlo.simulation import Simulation, Tallies


class Measure(NamedTuple):
    """A number made from the `metrics` of each match.

    - `plain`: the one metric as it is.
    - `decided`: the one metric, over the matches that had a winner.
    - `lead`: the first metric less the second.
    - `any`: whether any of the metrics was above 0.
    - `valued`: whether the one metric had a value.
    """

    how: Literal["plain", "decided", "lead", "any", "valued"]
    metrics: tuple[str, ...]

    def block(self, name: str, source: Metrics) -> Block:
        """Its range, under this name."""
        if self.how != "plain":
            return Block(name, None, Kind.LIFT if self.how == "lead" else Kind.SHARE)
        position = source.positions[self.metrics[0]]
        return Block(name, None, Kind(source.kinds[position]), float(source.scales[position]))

    def of(self, samples: Floats, source: Metrics) -> tuple[Floats, Floats | float]:
        """Each match's numerator and denominator."""
        above, below = samples[:, :, [source.positions[name] for name in self.metrics]]
        if self.how == "decided":
            return above[:, 0], 1 - samples[0, :, source.positions["timeout_rate"]]
        if self.how == "lead":
            values = np.divide(above, below, out=np.zeros_like(above), where=below != 0)
            return values[:, 0] - values[:, 1], 1.0
        if self.how == "any":
            return (above > 0).any(axis=1), 1.0
        if self.how == "valued":
            return below[:, 0] != 0, 1.0
        return above[:, 0], below[:, 0]


class Measured:
    """A simulation whose metrics are these measures, named "0", "1" and so on."""

    deterministic = False

    def __init__(self, simulation: Simulation, measures: Sequence[Measure]) -> None:
        self.simulation, self.measures = simulation, measures
        self.chunk_runs = simulation.chunk_runs
        self.metrics = Metrics(
            measure.block(str(at), simulation.metrics) for at, measure in enumerate(measures)
        )

    def new_tallies(self) -> Tallies:
        return {}

    def play(self, seed: int, first: int, count: int, tallies: Tallies) -> Floats:
        played = self.simulation.play(seed, first, count, {})
        samples = np.empty((2, count, len(self.measures)))
        for at, measure in enumerate(self.measures):
            samples[0, :, at], samples[1, :, at] = measure.of(played, self.simulation.metrics)
        return samples
