"""When each construction and upgrade is ready, and what it waited for."""

from collections import Counter

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from balance.economy.engine.bands import MOST_SAMPLES
from balance.economy.engine.simulation import ColonySimulation
from balance.montecarlo.estimate import Estimate
from balance.montecarlo.intervals import TAIL

Floats = NDArray[np.float64]

_PERCENTILES = {"median": 0.5, "p90": 0.9}
_Z = special.ndtri(1 - TAIL)


class Readiness:
    """The orders that fell due in some run, with the share of their copies ready by each tick."""

    def __init__(self, simulation: ColonySimulation, estimate: Estimate) -> None:
        self._simulation, self._estimate = simulation, estimate
        counts = estimate.tallies["ready"]
        self._rows = np.flatnonzero(counts.any(axis=1))
        self._orders = [simulation.plan.subjects.orders[row] for row in self._rows]
        self._copies = counts[self._rows].sum(axis=1)
        self._ready = counts[self._rows, 1:].cumsum(axis=1) / self._copies[:, None]
        steps = np.arange(1, counts.shape[1])
        self._ticks = np.minimum(steps * simulation.ready_step, simulation.setup.ticks)
        # The copies of one run share their luck, so the runs are the sample.
        span = simulation.metrics.spans["order_built_rate"]
        self._runs = estimate.moments.nonzero[1, span][self._rows, None]

    def orders(self) -> pd.DataFrame:
        built = self._estimate.block("order_built_rate").iloc[self._rows]
        columns = {
            **self._names(1),
            "kind": pd.Index([order.kind for order in self._orders], dtype=str),
            "ordered": np.array([max(order.due.middle, 1.0) for order in self._orders]),
            "built_rate": built["mean"].to_numpy(),
            "low": built["low"].to_numpy(),
            "high": built["high"].to_numpy(),
        }
        low, high = self._interval(self._ready)
        for name, share in _PERCENTILES.items():
            columns[name] = self._first_tick(self._ready >= share)
            columns[f"{name}_low"] = self._first_tick((high >= share) & (self._ready > 0))
            columns[f"{name}_high"] = self._first_tick(low >= share)
        longest = [(waits.most_common(1) or [("", 0)])[0] for waits in self._waits()]
        columns["waited_for"] = pd.Index([key for key, _ in longest], dtype=str)
        columns["waited"] = np.array([ticks for _, ticks in longest]) / self._copies
        return pd.DataFrame(columns)

    def curves(self) -> pd.DataFrame:
        steps = len(self._ticks)
        shown = np.linspace(0, steps - 1, min(steps, MOST_SAMPLES)).round().astype(int)
        ready = self._ready[:, shown]
        low, high = self._interval(ready)
        return pd.DataFrame(
            {
                **self._names(len(shown)),
                "tick": np.tile(self._ticks[shown], len(self._orders)),
                "ready": ready.ravel(),
                "low": low.ravel(),
                "high": high.ravel(),
            }
        )

    def _names(self, repeats: int) -> dict[str, pd.Index]:
        return {
            name: pd.Index([getattr(order, name) for order in self._orders], dtype=str).repeat(
                repeats
            )
            for name in ("entry", "building")
        }

    def _interval(self, share: Floats) -> tuple[Floats, Floats]:
        """Wilson's score interval."""
        if self._simulation.deterministic:
            return share, share
        weight = _Z**2 / self._runs
        middle = (share + weight / 2) / (1 + weight)
        margin = np.sqrt(weight * share * (1 - share) + weight**2 / 4) / (1 + weight)
        return np.clip(middle - margin, 0, share), np.clip(middle + margin, share, 1)

    def _first_tick(self, reached: NDArray[np.bool_]) -> Floats:
        return np.where(reached.any(axis=1), self._ticks[reached.argmax(axis=1)], np.inf)

    def _waits(self) -> list[Counter[str]]:
        """For each order, the ticks that its copies waited for each key in all the runs."""
        blueprints, missed = self._simulation.rules.blueprints, self._estimate.tallies["missed"]
        return [
            +Counter(dict(zip(blueprints[order.building].price, ticks, strict=False)))
            for order, ticks in zip(self._orders, missed[self._rows].tolist(), strict=True)
        ]
