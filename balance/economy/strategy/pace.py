"""When a player buys, and how long it waits, over all the runs of a result."""

from typing import Any

import numpy as np
import pandas as pd

from balance.economy.readouts import purchases
from balance.montecarlo.intervals import student

# A wait that fewer runs meet is a player's whim, and no wall of the game.
_LEAST_RATE = 0.1
_MOST_RUNS = 200  # that are played again, for their purchases


def purchases_by_copy(result: Any) -> pd.DataFrame:
    """By building and copy: when the player buys it, and its wait since the purchase before.

    A wait that is not over when the run ends counts too.
    """
    log = purchases(
        result.estimate.simulation, result.seed, range(min(result.runs, _MOST_RUNS))
    ).query("buyer == 'player'")
    log = log.assign(copy=log.groupby(["run", "building"]).cumcount() + 1)
    log = log.assign(paid=log["tick"].where(log["bought"]), since=log["tick"] - log["waited"])
    copies = log.groupby(["building", "copy"], sort=False)
    waited, runs = copies["waited"].mean(), copies.size()
    margin = (student(runs.to_numpy(float)) * copies["waited"].sem()).fillna(0)
    causes = log.groupby(["building", "copy", "waited_for"], sort=False)["waited"].sum()
    causes = causes.sort_values(ascending=False, kind="stable").reset_index("waited_for")
    return pd.DataFrame(
        {
            "tick": copies["paid"].median(),
            "p10": copies["paid"].quantile(0.1),
            "p90": copies["paid"].quantile(0.9),
            "since": copies["since"].median(),
            "waited": waited,
            "low": np.maximum(waited - margin, 0),
            "high": waited + margin,
            "waited_for": causes["waited_for"][~causes.index.duplicated()],
            "rate": runs / max(log["run"].nunique(), 1),
            "bought_rate": copies["bought"].mean(),
        },
        waited.index,
    )


def walls(result: Any) -> pd.DataFrame:
    """The player's waits until it has reached every goal, the longest first.

    Time in which it wants nothing is no wait.
    """
    waits = purchases_by_copy(result).reset_index()
    if result.setup.goals:
        waits = waits[waits["since"] < result.goals["median"].max()]
    waits = waits.query("waited > 0 and waited_for != '' and rate >= @_LEAST_RATE")
    buildings = result.model.catalogue.buildings
    waits = waits.assign(name=[buildings[each].name or each for each in waits["building"]])
    order = np.argsort(-(waits["waited"] * waits["rate"]).to_numpy(), kind="stable")
    columns = ["building", "name", "copy", "since", "waited", "low", "high", "waited_for"]
    return waits.iloc[order][[*columns, "rate", "bought_rate"]].reset_index(drop=True)
