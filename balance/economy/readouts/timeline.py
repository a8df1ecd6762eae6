"""Levels over time, across the runs."""

import numpy as np
import pandas as pd

from balance.economy.engine import bands
from balance.economy.engine.simulation import ColonySimulation
from balance.economy.spec import MILLION
from balance.montecarlo.estimate import Estimate

_PERCENTILES = {"p05": 0.05, "p50": 0.5, "p95": 0.95}


def timeline(simulation: ColonySimulation, estimate: Estimate) -> pd.DataFrame:
    keys, ticks = simulation.plan.subjects.used_keys, simulation.sampled_ticks
    shares = list(_PERCENTILES.values())
    mean, *levels = simulation.level_bands(estimate.seed, estimate.runs, estimate.tallies, shares)
    capacity = bands.mean_of(estimate.tallies["capacities"], estimate.runs)
    capacity[:, [key not in simulation.setup.pools for key in keys]] = np.nan
    amounts = {"mean": mean, **dict(zip(_PERCENTILES, levels, strict=True)), "capacity": capacity}
    return pd.DataFrame(
        {
            "tick": np.repeat(ticks, len(keys)),
            "key": pd.Index(keys, dtype=str).take(np.tile(np.arange(len(keys)), len(ticks))),
            **{column: values.ravel() / MILLION for column, values in amounts.items()},
        }
    )
