"""The earliest tick in which any plan with a given opening could reach the goal.

It plays on from the opening with every doubt settled for the player. Each building works at its
best rate and needs no input, nothing is wasted, and the same savings pay for every kind of
building at once and are still there for the goal. So no real plan is sooner.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from balance import limits
from balance.economy.rules import Rules
from balance.economy.rules.recipes import Amounts
from balance.economy.rules.triggers import Change, SetTech
from balance.economy.rules.units import highest
from balance.economy.strategy.shop import Plan, Shop
from balance.montecarlo.compiling import helper
from balance.montecarlo.jit import kernel

Floats = NDArray[np.float64]

_ROUNDING = 1e-6  # of a price or an output, and far more than that of a sum of floats


class _Buildings(NamedTuple):
    """By building, and then by resource."""

    rate: Floats  # what a copy makes in a tick, before boosts
    head_start: Floats  # what its cycles under way may deliver at once
    boost: Floats
    price: Floats  # of the first copy
    growth: Floats
    most: Floats  # copies that may be owned; 0 if it is not for sale
    build_ticks: NDArray[np.int64]


class Earliest:
    """For a game without chance, in which the player is the only one who buys."""

    def __init__(self, shop: Shop, keys: Sequence[str]) -> None:
        self.shop, self.keys = shop, keys
        rules = shop.rules
        self.names = list(dict.fromkeys(unit.id for unit in rules.units))
        plans = [rules.blueprints[name] for name in self.names]
        outputs = [_outputs(rules, name) for name in self.names]
        room = (shop.room.get(name, -math.inf) + shop.owned[name] for name in self.names)
        self.buildings = _Buildings(
            self._by_key([per_tick for per_tick, _ in outputs]),
            self._by_key([at_once for _, at_once in outputs]),
            self._by_key([plan.boosts for plan in plans]),
            self._by_key([plan.price for plan in plans]),
            np.array([plan.data.cost_growth for plan in plans], float),
            np.clip(np.fromiter(room, float), 0, limits.INSTANCES),
            np.array([plan.build_ticks for plan in plans], np.int64),
        )
        supplied = rules.setup.supplied
        self.gifts = np.array([math.inf if key in supplied else _gifts(rules, key) for key in keys])

    def tick(self, opening: Plan, paid: int, levels: Floats, tick: int, deadline: int) -> int:
        """Any tick past `deadline` if that is too soon.

        Before `tick`, the opening has bought its first `paid` items and holds `levels`. It buys
        the others in that tick.
        """
        blueprints = self.shop.rules.blueprints
        owned = self.shop.owned + Counter(opening)
        spent = self.shop.price(opening[paid:], opening[:paid])
        missing = self.shop.missing(opening, certain=True)
        spending, price, goal = self._by_key(
            [spent, self.shop.price(missing, opening), self.shop.goal.at_least]
        )
        building = min((blueprints[name].build_ticks for name in missing), default=0)
        copies = np.array([owned[name] for name in self.names], float)
        savings = levels - spending + self.gifts
        needs = (price, price + goal, building)
        return tick + _ticks_to_goal(self.buildings, copies, savings, *needs, deadline - tick + 1)

    def _by_key(self, rows: Sequence[Amounts]) -> Floats:
        table = [[row.get(key, 0.0) for key in self.keys] for row in rows]
        return np.array(table, float).reshape(len(rows), len(self.keys))


def _outputs(rules: Rules, building: str) -> tuple[Amounts, Amounts]:
    """Before boosts, the most that a copy makes in a tick, and that its unfinished cycles hold."""
    tech = max([1.0, *(each.factor.max for _, each in rules.actions(SetTech, building))])
    per_tick, at_once = [], []
    for unit in rules.units_of(building):
        for mode in unit.modes:
            rate: dict[str, float] = defaultdict(float)
            cycle: dict[str, float] = defaultdict(float)
            for recipe in mode:
                for key, amount, _ in recipe.draws:
                    most = amount * unit.best_efficiency * tech + _ROUNDING
                    rate[key] += most * unit.cycles_per_tick(recipe)
                    cycle[key] += most * (unit.is_timed or unit.entry.idle_when_full)
            per_tick.append(rate)
            at_once.append(cycle)
    return highest(per_tick), highest(at_once)


def _gifts(rules: Rules, key: str) -> float:
    """All that events may give in a run."""
    gifts = rules.actions(Change, key)
    return sum(
        max(gift.amount.max, 0) * when.most_firings(rules.setup.ticks) for when, gift in gifts
    )


@helper
def _covers(held: Floats, wanted: Floats) -> bool:
    for key in range(len(held)):  # noqa: SIM110
        if held[key] < wanted[key] * (1 - _ROUNDING) - _ROUNDING:
            return False
    return True


@helper
def _affordable(kinds: _Buildings, kind: int, owned: float, held: Floats) -> float:
    """How many more copies these savings could pay for, if they bought nothing else."""
    copies, growth = max(kinds.most[kind] - owned, 0.0), kinds.growth[kind]
    for key in range(len(held)):
        price = kinds.price[kind, key] * growth**owned * (1 - _ROUNDING) - _ROUNDING
        if copies and price > 0 and growth >= 1 and held[key] < math.inf:
            times = max(held[key], 0.0) / price
            if growth > 1:
                times = math.log1p(times * (growth - 1)) / math.log(growth)
            copies = min(copies, np.floor(times + _ROUNDING))
    return copies


@kernel
def _ticks_to_goal(
    kinds: _Buildings,
    owned: Floats,
    savings: Floats,
    price: Floats,
    total: Floats,
    building: int,
    most_ticks: int,
) -> int:
    """How many ticks pass before the one in which the goal may hold.

    The `price` of the missing buildings is paid `building` ticks before then, at the latest.
    """
    added = np.zeros((max(most_ticks, 0), len(owned)))
    made, held, boost = np.zeros_like(savings), savings.copy(), np.empty_like(savings)
    for kind in range(len(owned)):
        made += owned[kind] * kinds.head_start[kind]
    built = most_ticks
    for tick in range(most_ticks):
        if _covers(held, price):
            built = min(built, tick + building)
        boost[:] = 1
        for kind in range(len(owned)):
            added[tick, kind] = _affordable(kinds, kind, owned[kind], held)
            since = tick - kinds.build_ticks[kind]
            working = owned[kind] + (added[since, kind] if since >= 0 else 0.0)
            for key in range(len(held)):
                made[key] += working * kinds.rate[kind, key]
                boost[key] += working * kinds.boost[kind, key]
        for key in range(len(held)):
            held[key] = savings[key] + made[key] * boost[key]
        if tick >= built and _covers(held, total):
            return tick
    return most_ticks
