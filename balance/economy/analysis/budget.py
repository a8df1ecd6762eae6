"""Supply against demand, if every building ran in every tick."""

import math

import pandas as pd

from balance.economy.analysis.plan import Plan
from balance.economy.setup import Setup

_COLUMNS = ["supply", "demand", "net", "start", "ticks_to_empty", "capacity", "net_upgraded"]


def budget(setup: Setup) -> pd.DataFrame:
    """By key and per tick: `supply, demand, net`, and `ticks_to_empty` from its `start`.

    Every `[[build]]` counts, at its first level and mean efficiency; `net_upgraded` is the net
    after all of its `upgrade_at`. Events and build costs are left out. A key that is `supplied`
    or has no deficit never empties, and a stock's `capacity` is infinite.
    """
    plan, keys = Plan(setup), setup.catalogue.keys
    rows = [_row(plan, key) for key in keys]
    table = pd.DataFrame(rows, pd.Index(keys, name="key"), _COLUMNS, dtype=float)
    return table.assign(supplied=table.index.isin(setup.supplied))


def _row(plan: Plan, key: str) -> tuple[float, ...]:
    supply, demand = plan.total("add", key), plan.total("sup", key)
    net = round(supply - demand, 9)
    capacity = plan.capacity(key) if key in plan.setup.pools else math.inf
    start = min(plan.start(key), capacity)
    lasts = net >= 0 or key in plan.setup.supplied
    upgraded = plan.total("add", key, upgraded=True) - plan.total("sup", key, upgraded=True)
    ticks_to_empty = math.inf if lasts else start / -net
    return supply, demand, net, start, ticks_to_empty, capacity, round(upgraded, 9)
