"""The true optimum of a generated game, by playing every plan.

It shares no code with the package, and prunes nothing: only equal states merge.
"""

from fractions import Fraction
from functools import cache
from typing import NamedTuple

MILLION = 10**6


class Optimum(NamedTuple):
    tick: int
    purchases: int


def optimum(game, without=()):
    """The first tick in which any plan reaches the goal, and its fewest purchases; or None."""
    town = _Town(game, without)
    states = {town.start}
    for tick in range(1, game.ticks + 1):
        states = {town.after_turns(choice) for state in states for choice in town.choices(state)}
        if done := [state for state in states if town.has_reached(state)]:
            return Optimum(tick, min(sum(map(len, copies)) - 1 for _, copies, _ in done))
    return None


class _Town:
    """A state is `(levels, copies, passed)`.

    `copies` holds, by kind, the ticks that each copy still needs to be built. A plan buys its next
    item as soon as it can, so that item is none of those `passed` over since the last purchase.
    """

    def __init__(self, game, without):
        self.game, self.kinds = game, game.kinds
        self.places = {kind.id: place for place, kind in enumerate(self.kinds)}
        self.for_sale = [self.places[kind.id] for kind in self.kinds[1:] if kind.id not in without]
        self.keys = sorted({row["key"] for kind in self.kinds for row in kind.rows()})
        levels = tuple(game.start.get(key, 0) * MILLION for key in self.keys)
        self.start = levels, ((0,), *[()] * len(self.kinds[1:])), frozenset()
        self.price, self.working = cache(self._price), cache(self._working)

    def choices(self, state):
        """Every state that the player's purchases in this tick may leave."""
        levels, copies, passed = state
        possible = [place for place in self.for_sale if self._can_buy(place, levels, copies)]
        yield levels, copies, passed.union(possible)
        for place in set(possible) - passed:
            price = self.price(place, len(copies[place]))
            left = tuple(level - cost for level, cost in zip(levels, price, strict=True))
            more = (*copies[place], self.kinds[place].build_time)
            bought = (*copies[:place], more, *copies[place + 1 :])
            yield from self.choices((left, bought, frozenset()))

    def after_turns(self, state):
        levels, copies, passed = state
        levels = list(levels)
        turns, rooms, later = self.working(copies)
        for upkeep, inputs, outputs in turns:
            if _pay(levels, upkeep) and _pay(levels, inputs):
                for key, amount in outputs:
                    levels[key] = min(levels[key] + amount, rooms[key])
        return tuple(levels), later, passed

    def has_reached(self, state):
        levels, copies, _ = state
        goal = self.game.goal
        return all(
            levels[self.keys.index(key)] >= amount * MILLION
            for key, amount in goal.get("at_least", {}).items()
        ) and all(
            copies[self.places[name]].count(-1) >= count
            for name, count in goal.get("built", {}).items()
        )

    def _can_buy(self, place, levels, copies):
        kind, owned = self.kinds[place], len(copies[place])
        if owned == kind.limit:
            return False
        if kind.requires and min(copies[self.places[kind.requires]], default=1) > 0:
            return False
        return all(map(int.__ge__, levels, self.price(place, owned)))

    def _price(self, place, owned):
        kind = self.kinds[place]
        factor = Fraction(str(kind.growth)) ** owned * MILLION
        return [int(kind.cost.get(key, 0) * factor + Fraction(1, 2)) for key in self.keys]

    def _working(self, copies):
        """A tick's turns and capacities, and `copies` a tick later: -1 once one has worked."""
        active = [
            kind for kind, own in zip(self.kinds, copies, strict=True) for left in own if left <= 0
        ]
        rooms = [
            (self.game.capacity[key] + sum(kind.stores.get(key, 0) for kind in active)) * MILLION
            if key in self.game.capacity
            else float("inf")
            for key in self.keys
        ]
        turns = [[*map(self._amounts, (kind.upkeep, kind.inputs, kind.outputs))] for kind in active]
        return turns, rooms, tuple(tuple(max(left - 1, -1) for left in own) for own in copies)

    def _amounts(self, amounts):
        return [(self.keys.index(key), amount * MILLION) for key, amount in amounts.items()]


def _pay(levels, amounts):
    for key, amount in amounts:
        if levels[key] < amount:
            return False
    for key, amount in amounts:
        levels[key] -= amount
    return True
