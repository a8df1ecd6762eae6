"""Proves that a plan is the best, by trying every opening that could still lead to a better one.

`Earliest` says which cannot. It plays on from an opening with every doubt settled for the player.
Each building works at its best rate and needs no input, nothing is wasted, and the same savings pay
for every kind of building at once and are still there for the goal. So no real plan is sooner.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from balance import limits
from balance.economy.rules import Rules
from balance.economy.rules.recipes import Amounts
from balance.economy.rules.triggers import Change, SetTech
from balance.economy.rules.units import highest
from balance.economy.strategy.plans import Judge, Plan, Shop
from balance.montecarlo.compiling import helper
from balance.montecarlo.jit import kernel
from balance.montecarlo.moments import Floats

_Item = TypeVar("_Item")

_ROUNDING = 1e-6  # of a price or an output, and far more than that of a sum of floats
_BATCH = 256


class _Opening(NamedTuple):
    plan: Plan
    ticks: tuple[int, ...]  # in which its items are paid


def prove(judge: Judge, simulations: int) -> bool:
    """Whether the judge's best plan is now surely the best. It gives up if that costs more.

    It tries every plan that could still be better, the shortest first. Every plan that starts with
    an opening plays just as the opening does until its last purchase. So an opening is dropped,
    with all that could follow it, if that purchase comes too late, or if `Earliest` shows that the
    rest cannot be in time.
    """
    shop, end = judge.shop, judge.simulations + simulations
    # An item that a script may push to its limit is a way to wait, which openings do not show.
    is_timer = any(shop.room.get(name, np.inf) < np.inf for name in shop.scripted)
    if not judge.race.deterministic or is_timer:
        return False
    earliest = None if shop.scripted else Earliest(shop, judge.race.keys)
    judge.tried([()])
    openings = [_Opening((), ())]
    while openings:
        longer = [(each, item) for each in openings for item in shop.next_items(each.plan)]
        if judge.simulations + 2 * len(longer) > end:
            return False
        # Purchases in one tick have the same effect in any order.
        alike: dict[tuple[tuple[int, str], ...], _Opening] = {}
        for batch in _batches(longer):
            for opening in _in_time(judge, batch):
                alike.setdefault(tuple(sorted(zip(*opening[::-1], strict=True))), opening)
        openings = []
        for found in _batches(list(alike.values())):
            hopeful = list(_hopeful(judge, earliest, found) if earliest else found)
            whole = (each.plan for each in hopeful if not shop.missing(each.plan, certain=True))
            judge.tried(whole, judge.best.tick)
            openings += hopeful
    return True


def _deadline(judge: Judge, purchases: int) -> int:
    """The last tick in which a plan of this many purchases, or more, would be a better one."""
    if not judge.has_reached:
        return judge.ticks
    return int(judge.best.tick) - (purchases >= judge.best.purchases)


def _in_time(judge: Judge, longer: Sequence[tuple[_Opening, str]]) -> Iterator[_Opening]:
    plans = [(*opening.plan, item) for opening, item in longer]
    if deadline := _deadline(judge, len(plans[0])):
        outcome = judge.play(plans, deadline, "stop")
        for place in np.flatnonzero(outcome.used[:, 0] == len(plans[0])).tolist():
            yield _Opening(plans[place], (*longer[place][0].ticks, int(outcome.stopped[place, 0])))


def _hopeful(
    judge: Judge, earliest: "Earliest", openings: Sequence[_Opening]
) -> Iterator[_Opening]:
    deadline = _deadline(judge, len(openings[0].plan))
    eves = np.array([opening.ticks[-1] - 1 for opening in openings])
    levels = judge.play([opening.plan for opening in openings], np.maximum(eves, 1)).levels[:, 0]
    for opening, eve, held in zip(openings, eves.tolist(), levels, strict=True):
        paid = opening.ticks.index(eve + 1)
        if not eve or earliest.tick(opening.plan, paid, held, eve + 1, deadline) <= deadline:
            yield opening


def _batches(items: Sequence[_Item]) -> Iterator[Sequence[_Item]]:
    return (items[first : first + _BATCH] for first in range(0, len(items), _BATCH))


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
