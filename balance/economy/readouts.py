"""The tables of a result that are more than a block of metrics."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from balance.economy.engine.kernels import bands
from balance.economy.engine.kernels.bands import MOST_SAMPLES
from balance.economy.engine.kernels.tables import LANES
from balance.economy.engine.measures import GOAL_COLUMNS
from balance.economy.engine.receipts import purchases_table, receipts_of
from balance.economy.engine.simulation import ColonySimulation
from balance.economy.replay import MOST_ROWS
from balance.economy.spec import MILLION
from balance.errors import DataError
from balance.montecarlo.estimate import Estimate
from balance.montecarlo.intervals import TAIL
from balance.montecarlo.moments import Floats

# The percentiles of levels, of the ticks in which orders are ready, and in which goals are reached.
_LEVELS = {"p05": 0.05, "p50": 0.5, "p95": 0.95}
_READY = {"median": 0.5, "p90": 0.9}
_REACHED = {"p10": 0.1, **_READY}
_ENDS = ("", "_low", "_high")
_Z = special.ndtri(1 - TAIL)


def timeline(simulation: ColonySimulation, estimate: Estimate) -> pd.DataFrame:
    keys, ticks = simulation.subjects.used_keys, simulation.sampled_ticks
    shares = list(_LEVELS.values())
    mean, *levels = simulation.level_bands(estimate.seed, estimate.runs, estimate.tallies, shares)
    capacity = bands.mean_of(estimate.tallies["capacities"], estimate.runs)
    capacity[:, [key not in simulation.setup.pools for key in keys]] = np.nan
    amounts = {"mean": mean, **dict(zip(_LEVELS, levels, strict=True)), "capacity": capacity}
    return pd.DataFrame(
        {
            "tick": np.repeat(ticks, len(keys)),
            "key": pd.Index(keys, dtype=str).take(np.tile(np.arange(len(keys)), len(ticks))),
            **{column: values.ravel() / MILLION for column, values in amounts.items()},
        },
        copy=False,
    )


class Readiness:
    """The orders that fell due in some run, with the share of their copies ready by each tick."""

    def __init__(self, simulation: ColonySimulation, estimate: Estimate) -> None:
        self._simulation, self._estimate = simulation, estimate
        counts = estimate.tallies["ready"]
        self._rows = np.flatnonzero(counts.any(axis=1))
        self._orders = [simulation.subjects.orders[row] for row in self._rows]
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
        for name, share in _READY.items():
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


def goals(simulation: ColonySimulation, estimate: Estimate) -> pd.DataFrame:
    """A percentile is one of all the runs, so it is infinite if too few reached the goal."""
    if not simulation.rules.goals:
        ranked = [name + end for name in ("reached_tick", *_REACHED) for end in _ENDS]
        index = pd.Index([], dtype=str, name="goal")
        return pd.DataFrame([], index, ["reached_rate", "low", "high", *ranked], dtype=float)
    table = estimate.table("goal", *GOAL_COLUMNS)
    counts = estimate.tallies["reached"]
    runs, so_far = int(counts[0].sum()), counts[:, 1:].cumsum(axis=1)
    for name, share in _REACHED.items():
        # The runs below the true percentile are binomial, which gives the ranks that bound it.
        low, high = (_binomial_rank(tail, runs, share) for tail in (TAIL, 1 - TAIL))
        ranks = (np.ceil(share * runs), low, high + 1)
        for end, rank in zip(_ENDS, ranks, strict=True):
            reached = so_far >= (1 if simulation.deterministic else rank)
            table[name + end] = np.where(reached.any(axis=1), reached.argmax(axis=1) + 1, np.inf)
    return table


def _binomial_rank(tail: float, runs: int, share: float) -> int:
    """The least count that a binomial stays within with the probability `tail`."""
    return bisect_left(range(runs), tail, key=lambda count: special.bdtr(count, runs, share))


def purchases(simulation: ColonySimulation, seed: int, runs: Sequence[int]) -> pd.DataFrame:
    """Plays the runs again."""
    found, rows = [], 0
    for first in range(0, len(runs) if simulation.setup.has_purchases else 0, LANES):
        numbers = np.array(runs[first : first + LANES], np.int64)
        market = simulation.stage.play(seed, numbers).market
        assert market is not None
        found.append(receipts_of(market, numbers))
        rows += len(found[-1].runs)
        if rows > MOST_ROWS:
            cause = f"these runs have more purchases than the limit of {MOST_ROWS:,} rows"
            raise DataError(cause, fix="Ask for one run, or simulate fewer.")
    return purchases_table(simulation.rules, found)
