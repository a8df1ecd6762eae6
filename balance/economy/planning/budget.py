"""Supply against demand, if every building ran in every tick."""

import math
from dataclasses import replace

import pandas as pd

from balance.economy.rules import Rules
from balance.economy.scenario import between

_COLUMNS = [
    *("supply", "demand", "net", "start", "ticks_to_empty", "capacity"),
    *("net_upgraded", "net_staffed", "settles_at"),
]


def budget(rules: Rules) -> pd.DataFrame:
    """By key and per tick: `supply, demand, net`, and `ticks_to_empty` from its `start`.

    Every `[[build]]` counts, at its first level and mean efficiency, with its first recipe.
    `net_upgraded` is the net after all of its `upgrade_at`, and `net_staffed` that of the copies
    that get their operators. Events' gifts, purchases and build costs are left out. A key that is
    `supplied` or has no deficit never empties, and a stock's `capacity` is infinite.
    `settles_at` is the level that a surplus reaches, by its capacity or its decay.
    """
    setup, keys = rules.setup, rules.setup.catalogue.keys
    counts = [(entry, between(math.floor(n), math.ceil(n))) for entry, n in rules.staffed()]
    entries = (replace(entry, count=count) for entry, count in counts)
    staffed = Rules(replace(setup, entries=tuple(entries)))
    rows = [_row(rules, staffed, key) for key in keys]
    table = pd.DataFrame(rows, pd.Index(keys, name="key"), _COLUMNS, dtype=float)
    return table.assign(supplied=table.index.isin(setup.supplied))


def _row(rules: Rules, staffed: Rules, key: str) -> tuple[float, ...]:
    flows = rules.flow(key), rules.flow(key, upgraded=True), staffed.flow(key)
    net, *other_nets = (round(supply - demand, 9) for supply, demand in flows)
    capacity, decay = rules.capacity(key), rules.setup.decay.get(key, 0.0)
    start = min(rules.start(key), capacity)
    lasts = net >= 0 or key in rules.setup.supplied
    ticks_to_empty = math.inf if lasts else _ticks_to_empty(start, -net, decay)
    undecayed = start if net == 0 else math.inf
    settles_at = 0.0 if net < 0 else min(net / decay if decay else undecayed, capacity)
    return *flows[0], net, start, ticks_to_empty, capacity, *other_nets, settles_at


def _ticks_to_empty(start: float, deficit: float, decay: float) -> float:
    if decay in (0, 1):
        return (1 - decay) * start / deficit
    return math.log1p(decay * start / deficit) / -math.log1p(-decay)
