"""When the goals were reached, and what was bought."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats

from balance.economy.engine.layout import LANES
from balance.economy.engine.measures import GOAL_COLUMNS
from balance.economy.engine.receipts import purchases_table, receipts_of
from balance.economy.engine.simulation import ColonySimulation
from balance.economy.readouts.replay import MOST_ROWS
from balance.errors import DataError
from balance.montecarlo.estimate import Estimate
from balance.montecarlo.intervals import TAIL

_PERCENTILES = {"p10": 0.1, "median": 0.5, "p90": 0.9}
_ENDS = ("", "_low", "_high")


def goals(simulation: ColonySimulation, estimate: Estimate) -> pd.DataFrame:
    """A percentile is one of all the runs, so it is infinite if too few reached the goal."""
    if not simulation.rules.goals:
        ranked = [name + end for name in ("reached_tick", *_PERCENTILES) for end in _ENDS]
        index = pd.Index([], dtype=str, name="goal")
        return pd.DataFrame([], index, ["reached_rate", "low", "high", *ranked], dtype=float)
    table = estimate.table("goal", *GOAL_COLUMNS)
    counts = estimate.tallies["reached"]
    runs, so_far = int(counts[0].sum()), counts[:, 1:].cumsum(axis=1)
    for name, share in _PERCENTILES.items():
        # The runs below the true percentile are binomial, which gives the ranks that bound it.
        low, high = stats.binom.ppf([TAIL, 1 - TAIL], runs, share)
        ranks = (np.ceil(share * runs), low, high + 1)
        for end, rank in zip(_ENDS, ranks, strict=True):
            reached = so_far >= (1 if simulation.deterministic else rank)
            table[name + end] = np.where(reached.any(axis=1), reached.argmax(axis=1) + 1, np.inf)
    return table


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
