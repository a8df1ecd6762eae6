"""What the runner hands back."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from balance import formatting
from balance.montecarlo.intervals import interval, linearised, within_range
from balance.montecarlo.metrics import Kind
from balance.montecarlo.moments import Floats, Moments
from balance.montecarlo.simulation import Simulation, Tallies
from balance.montecarlo.surprises import with_extremes, with_rare_chances


@dataclass(frozen=True, eq=False)
class Estimate:
    """Runs 0 to `runs - 1` of a simulation, summed up."""

    simulation: Simulation
    seed: int
    moments: Moments
    tallies: Tallies
    is_rough: bool = False  # its intervals are not widened for rare luck, which takes more runs

    @property
    def runs(self) -> int:
        return self.moments.runs

    @cached_property
    def means(self) -> Floats:
        """In the order of the simulation's metrics. They cost less than `columns`."""
        return linearised(self.moments)[0]

    def mean(self, metric: str) -> float:
        """NaN if this simulation does not measure it."""
        position = self.simulation.metrics.positions.get(metric)
        return math.nan if position is None else float(self.means[position])

    @cached_property
    def columns(self) -> dict[str, Floats]:
        """`mean`, `low` and `high`, in the order of the simulation's metrics."""
        if self.simulation.deterministic:
            return dict.fromkeys(("mean", "low", "high"), self.means)
        mean, *reach = self._spread
        if not self.is_rough:
            gradient = linearised(self.moments)[1]
            reach = list(with_extremes(self.simulation, self.moments, gradient, *reach))
        return self._columns_of(mean, *reach)

    def interval(self, metric: str) -> tuple[float, float, float]:
        """Its mean, low and high. The extremes of luck are played only if it never varied."""
        position = self.simulation.metrics.positions[metric]
        varied = not self.simulation.deterministic and self._spread[1:, position].sum() > 0
        columns = self._columns_without_extremes if varied else self.columns
        mean, low, high = (float(column[position]) for column in columns.values())
        return mean, low, high

    @cached_property
    def _spread(self) -> Floats:
        """The means, and how far their intervals reach below and above, before any extremes."""
        mean, low, high = interval(self.moments, self.simulation.metrics)
        reach = mean - low, high - mean
        if not self.is_rough:
            gradient = linearised(self.moments)[1]
            reach = with_rare_chances(self.simulation, self.moments, gradient, *reach)
        return np.array([mean, *reach])

    @cached_property
    def _columns_without_extremes(self) -> dict[str, Floats]:
        return self._columns_of(*self._spread)

    def _columns_of(self, mean: Floats, below: Floats, above: Floats) -> dict[str, Floats]:
        low, high = within_range(mean - below, mean + above, self.simulation.metrics)
        return {"mean": mean, "low": low, "high": high}

    def describe(self, metric: str, marks: Iterable[float] = ()) -> str:
        """A metric with its interval, never rounded onto or past one of `marks`."""
        metrics, values = self.simulation.metrics, self.interval(metric)
        if metrics.kinds[metrics.positions[metric]] == Kind.LIFT and not math.isnan(values[0]):
            marks_in_points = [100 * mark for mark in (0, *marks)]
            text = formatting.estimate(*(100 * value for value in values), marks=marks_in_points)
            return f"{text} points"
        return formatting.estimate(*values, share=metrics.is_share(metric), marks=marks)

    @property
    def summary(self) -> pd.DataFrame:
        """By metric: `mean, low, high`."""
        names = pd.Index(self.simulation.metrics.names, name="metric")
        return pd.DataFrame(self.columns, index=names)

    def block(self, column: str) -> pd.DataFrame:
        """`mean, low, high` of one column's metrics, by subject."""
        metrics = self.simulation.metrics
        span, subjects = metrics.spans[column], metrics.blocks[column].subjects
        values = {name: numbers[span] for name, numbers in self.columns.items()}
        return pd.DataFrame(values, index=None if subjects is None else pd.Index(list(subjects)))

    def table(self, index_name: str, *columns: str) -> pd.DataFrame:
        """Columns that share their subjects, each with `<column>_low` and `<column>_high`.

        The first column is the table's headline: its interval is called `low` and `high`.
        """
        metrics = self.simulation.metrics
        means: dict[str, Floats] = {}
        bounds: dict[str, Floats] = {}
        for position, column in enumerate(columns):
            mean, low, high = (values[metrics.spans[column]] for values in self.columns.values())
            means[column] = mean
            if position == 0:
                means |= {"low": low, "high": high}
            else:
                bounds |= {f"{column}_low": low, f"{column}_high": high}
        subjects = pd.Index(list(metrics.blocks[columns[0]].subjects or ()), name=index_name)
        return pd.DataFrame(means | bounds, index=subjects)
